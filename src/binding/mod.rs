//! The helpers that generated methods use to build a request and read its response, for any operation.
//!
//! A method gathers its parameters and its body in a [`Binding`]. Progenitor's function adds the
//! route, and hands the request back through the hooks in `progenitor`.
#![allow(dead_code, unused_imports, reason = "the spec decides which parts are used")]

mod decode;
mod multipart;
mod node;
mod parameter;
mod progenitor;
mod raw;
mod replay;

use bytes::Bytes;
use futures_util::future::{self, BoxFuture};
use http::header::{ACCEPT, CONTENT_TYPE, COOKIE};
use http::{Extensions, HeaderName, HeaderValue};
use serde::Serialize;

pub(crate) use decode::{html, json, secret, text};
pub(crate) use node::parse;
use node::{Node, not_json, to_node};
pub(crate) use parameter::{Encoding, Location, Parameter, Style, json_segment, segment};
pub(crate) use progenitor::{ByteStream, ClientHooks, Error, OperationInfo, ResponseValue};
pub use raw::RawResponse;
pub(crate) use raw::UnknownRoutes;
pub(crate) use replay::fetch_receipt;

use crate::client::{Scope, spawn_call};
use crate::error;
pub(crate) use crate::runtime::encode_path;
use crate::runtime::policy::{self, OnDrop};
use crate::runtime::{self, CurrentCall, Operation, Payload};
use crate::wire::to_payload;

type Result<T> = std::result::Result<T, error::Error>;

/// The name of the setter of an optional body.
pub(crate) const BODY: &str = "body";

/// Every part of a request except its route. The body is in memory, so that a retry can resend it.
pub(crate) struct Binding {
    scope: Scope,
    operation: &'static Operation,
    /// The query parameters, each encoded as `name=value`.
    query: Vec<String>,
    cookies: Vec<String>,
    headers: Vec<(HeaderName, HeaderValue)>,
    /// The media type and the content of the body.
    body: Option<(HeaderValue, Payload)>,
}

impl Binding {
    /// Creates a binding with the `optional` parameters that were set. Each is listed by setter name.
    pub(crate) fn new(
        scope: Scope,
        operation: &'static Operation,
        optional: &[(&str, Parameter)],
    ) -> Result<Self> {
        let given = scope.call.options.extras.given.clone();
        let mut binding = Self::empty(scope, operation);
        for (setter, json) in given {
            if let Some((_, parameter)) = optional.iter().find(|(name, _)| *name == setter) {
                binding.add(parameter, &parse(&json?)?)?;
            }
        }
        Ok(binding)
    }

    fn empty(scope: Scope, operation: &'static Operation) -> Self {
        let (query, cookies, headers) = Default::default();
        Self { scope, operation, query, cookies, headers, body: None }
    }

    pub(crate) fn argument(mut self, parameter: Parameter, value: &impl Serialize) -> Result<Self> {
        self.add(&parameter, &to_node(value)?)?;
        Ok(self)
    }

    fn add(&mut self, parameter: &Parameter, value: &Node) -> Result<()> {
        match parameter.place {
            Location::Query => self.query.extend(parameter.pairs(value)?),
            Location::Cookie => self.cookies.extend(parameter.pairs(value)?),
            // A null header is omitted, like a null query parameter.
            Location::Header if value.is_null() && parameter.style != Style::Json => {}
            Location::Header => self.headers.push(parameter.header(value)?),
        }
        Ok(())
    }

    pub(crate) fn json(mut self, media: &'static str, body: &impl Serialize) -> Result<Self> {
        self.body = Some((HeaderValue::from_static(media), to_payload(body).map_err(not_json)?));
        Ok(self)
    }

    pub(crate) fn form(
        self,
        media: &'static str,
        body: &impl Serialize,
        encodings: &[Encoding],
    ) -> Result<Self> {
        let form = parameter::form(&to_node(body)?, encodings)?;
        Ok(self.bytes(media, form.into()))
    }

    pub(crate) fn multipart(
        mut self,
        media: &'static str,
        body: &impl Serialize,
        encodings: &[Encoding],
    ) -> Result<Self> {
        let (media, bytes) = multipart::write(media, &to_node(body)?, encodings)?;
        self.body = Some((media, Payload::Contiguous(bytes)));
        Ok(self)
    }

    pub(crate) fn text(self, media: &'static str, body: &str) -> Self {
        self.bytes(media, body.to_owned().into())
    }

    pub(crate) fn bytes(mut self, media: &'static str, body: Bytes) -> Self {
        self.body = Some((HeaderValue::from_static(media), Payload::Contiguous(body)));
        self
    }

    /// Calls `write` to add the optional body, if the body's setter was called.
    pub(crate) fn optional_body(
        self,
        write: impl FnOnce(Self, Bytes) -> Result<Self>,
    ) -> Result<Self> {
        match self.scope.call.options.extras.given(BODY) {
            Some(body) => write(self, body?),
            None => Ok(self),
        }
    }

    pub(crate) fn accept(mut self, media: &'static str) -> Self {
        self.headers.push((ACCEPT, HeaderValue::from_static(media)));
        self
    }

    pub(crate) fn base_url(&self) -> &str {
        self.scope.transport.settings.base_url.as_str()
    }

    pub(crate) fn http(&self) -> &reqwest::Client {
        &self.scope.transport.http
    }

    /// Completes a request that has only its route, and sends it through the runtime.
    ///
    /// This is not an `async fn`, so that a waiting call stores the request once and not at each layer.
    fn send(&self, mut request: reqwest::Request) -> BoxFuture<'static, Result<reqwest::Response>> {
        if let Err(error) = self.complete(&mut request) {
            return Box::pin(future::err(error));
        }
        let (Scope { transport, call }, operation) = (self.scope.clone(), self.operation);
        let mut extensions = Extensions::new();
        extensions.insert(CurrentCall {
            call,
            operation,
            payload: self.body.clone().map(|it| it.1),
        });
        let send = async move {
            let result = transport.api.execute_with_extensions(request, &mut extensions).await;
            result.map_err(runtime::unwrap)
        };
        let (call, options) = (&self.scope.call, &self.scope.call.options);
        match policy::on_drop(options.is_detached, call.coverage(operation).is_some()) {
            // The user's hooks stay on the blocked thread, where they may block in turn.
            _ if options.is_blocking => Box::pin(send),
            OnDrop::Abort => Box::pin(send),
            OnDrop::FinishAttempt => Box::pin(spawn_call(send, options.stop.clone())),
            OnDrop::Continue => Box::pin(spawn_call(send, None)),
        }
    }

    fn complete(&self, request: &mut reqwest::Request) -> Result<()> {
        if !self.query.is_empty() {
            // The path may have a fixed query of its own.
            let pairs =
                request.url().query().into_iter().chain(self.query.iter().map(String::as_str));
            let query = Vec::from_iter(pairs).join("&");
            request.url_mut().set_query(Some(&query));
        }
        let headers = request.headers_mut();
        // The media type is set first, since a parameter overrides it where the spec has only a range.
        if let Some((media, _)) = &self.body {
            headers.insert(CONTENT_TYPE, media.clone());
        }
        if !self.cookies.is_empty() {
            headers.insert(COOKIE, parameter::header_value("a cookie", self.cookies.join("; "))?);
        }
        for (name, value) in &self.headers {
            headers.insert(name, value.clone());
        }
        Ok(())
    }
}
