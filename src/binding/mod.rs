//! What generated methods call to make a request and to read its answer. It knows no operation.
//!
//! A method gathers its parameters and its body in a [`Binding`]. Progenitor's function adds the
//! route, and hands the request back through the hooks in `progenitor`.
#![allow(dead_code, unused_imports, reason = "the spec decides which parts are used")]

mod answer;
mod multipart;
mod parameter;
mod progenitor;
mod raw;

use bytes::Bytes;
use http::header::{ACCEPT, CONTENT_TYPE, COOKIE};
use http::{Extensions, HeaderName, HeaderValue};
use serde::Serialize;
use serde_json::Value;

pub(crate) use answer::{json, text};
pub(crate) use parameter::{Parameter, Place, Style, segment};
pub(crate) use progenitor::{ByteStream, ClientHooks, Error, OperationInfo, ResponseValue};
pub use raw::RawAnswer;

use crate::client::Scope;
use crate::error;
pub(crate) use crate::runtime::encode_path;
use crate::runtime::{self, Current, Operation};
use crate::wire::to_body;

type Result<T> = std::result::Result<T, error::Error>;

/// All of a request but its route. The body is in memory, so that a retry can send it again.
pub(crate) struct Binding {
    scope: Scope,
    operation: &'static Operation,
    /// Each is `name=value`, encoded.
    query: Vec<String>,
    cookies: Vec<String>,
    headers: Vec<(HeaderName, HeaderValue)>,
    /// With its media type.
    body: Option<(HeaderValue, Bytes)>,
}

impl Binding {
    /// `optional` has the operation's optional parameters, each with the name of its setter.
    pub(crate) fn new(
        scope: Scope,
        operation: &'static Operation,
        optional: &[(&str, Parameter)],
    ) -> Result<Self> {
        let given = scope.call.options.extras.given.clone();
        let mut binding = Self::empty(scope, operation);
        for (setter, json) in given {
            let Some((_, parameter)) = optional.iter().find(|(name, _)| *name == setter) else {
                let problem = format!("`{}` has no parameter `{setter}`", operation.id);
                return Err(error::Error::invalid(problem));
            };
            binding.add(parameter, &serde_json::from_slice(&json?).map_err(not_json)?)?;
        }
        Ok(binding)
    }

    fn empty(scope: Scope, operation: &'static Operation) -> Self {
        let (query, cookies, headers) = Default::default();
        Self { scope, operation, query, cookies, headers, body: None }
    }

    pub(crate) fn argument(mut self, parameter: Parameter, value: &impl Serialize) -> Result<Self> {
        self.add(&parameter, &to_value(value)?)?;
        Ok(self)
    }

    fn add(&mut self, parameter: &Parameter, value: &Value) -> Result<()> {
        match parameter.place {
            Place::Query => self.query.extend(parameter.pairs(value)?),
            Place::Cookie => self.cookies.extend(parameter.pairs(value)?),
            Place::Header => self.headers.push(parameter.header(value)?),
        }
        Ok(())
    }

    pub(crate) fn json(self, media: &'static str, body: &impl Serialize) -> Result<Self> {
        Ok(self.bytes(media, to_body(body).map_err(not_json)?.into()))
    }

    /// `styled` has the fields that the spec gives a style of their own.
    pub(crate) fn form(self, body: &impl Serialize, styled: &[Parameter]) -> Result<Self> {
        let form = parameter::form(&to_value(body)?, styled)?;
        Ok(self.bytes("application/x-www-form-urlencoded", form.into()))
    }

    pub(crate) fn multipart(mut self, body: &impl Serialize) -> Result<Self> {
        self.body = Some(multipart::write(&to_value(body)?)?);
        Ok(self)
    }

    pub(crate) fn text(self, media: &'static str, body: &str) -> Self {
        self.bytes(media, body.to_owned().into())
    }

    pub(crate) fn bytes(mut self, media: &'static str, body: Bytes) -> Self {
        self.body = Some((HeaderValue::from_static(media), body));
        self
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
    async fn send(&self, mut request: reqwest::Request) -> Result<reqwest::Response> {
        if !self.query.is_empty() {
            request.url_mut().set_query(Some(&self.query.join("&")));
        }
        if !self.cookies.is_empty() {
            let cookies = parameter::header_value("a cookie", self.cookies.join("; "))?;
            request.headers_mut().insert(COOKIE, cookies);
        }
        for (name, value) in &self.headers {
            request.headers_mut().insert(name, value.clone());
        }
        if let Some((media, body)) = self.body.clone() {
            request.headers_mut().insert(CONTENT_TYPE, media);
            *request.body_mut() = Some(body.into());
        }

        let (Scope { transport, call }, operation) = (self.scope.clone(), self.operation);
        let send = async move {
            let mut extensions = Extensions::new();
            extensions.insert(Current { call, operation });
            let result = transport.api.execute_with_extensions(request, &mut extensions).await;
            result.map_err(runtime::unwrap)
        };
        self.scope.outliving(send).await
    }
}

/// By way of a body, which leaves out the fields that only answers have.
fn to_value(value: &impl Serialize) -> Result<Value> {
    to_body(value).and_then(|json| serde_json::from_slice(&json)).map_err(not_json)
}

fn not_json(error: serde_json::Error) -> error::Error {
    error::Error::invalid(format!("the request is not valid as JSON: {error}"))
}
