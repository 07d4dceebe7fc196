//! An operation in normal form, and its accessors.

use std::collections::BTreeMap;

use serde_json::Value;

use super::body::Body;
use super::document::Document;
use super::json::{members, text_of};
use super::keys::Findings;
use super::schema::is_required;
use crate::model::{self, Credentials, is_success};

/// The request headers that are never exposed to the caller as parameters.
const SDK_HEADERS: [&str; 6] =
    ["accept", "authorization", "content-length", "host", "transfer-encoding", "user-agent"];

#[derive(Clone, Debug, Default)]
pub(crate) struct Operation {
    /// The `operationId` as written, or an empty string.
    pub(crate) id: String,
    /// The name of its method on `Client`.
    pub(crate) name: String,
    /// The HTTP method, in upper case.
    pub(crate) method: String,
    /// The path template, including any fixed query string.
    pub(crate) path: String,
    pub(crate) parameters: Vec<Value>,
    pub(crate) body: Option<Value>,
    pub(crate) responses: BTreeMap<String, Value>,
    /// The name of the response enum, if the successful responses have different bodies.
    pub(crate) response_enum: Option<String>,
    /// The operation object without the parts above.
    pub(crate) rest: Value,
    pub(crate) credentials: Credentials,
    pub(crate) findings: Findings,
}

impl Operation {
    pub(crate) fn route(&self) -> String {
        format!("{} {}", self.method, self.path)
    }

    /// Returns the route without the names of its path parameters, which the server never sees.
    pub(crate) fn wire_route(&self) -> String {
        format!("{} {}", self.method, model::without_placeholder_names(&self.path))
    }

    /// Returns the names between braces in the path, in order.
    pub(crate) fn placeholders(&self) -> impl Iterator<Item = &str> {
        model::placeholders(&self.path)
    }

    /// Returns the operation's position in the spec's files.
    pub(super) fn place_in(&self, document: &Document) -> usize {
        document.order.of(if self.id.is_empty() { &self.path } else { &self.id })
    }

    /// Returns the parameters that the caller supplies.
    pub(crate) fn arguments(&self) -> impl Iterator<Item = &Value> {
        self.parameters.iter().filter(|parameter| !self.is_set_by_sdk(parameter))
    }

    /// Returns whether a parameter is a header that the SDK sets.
    pub(crate) fn is_set_by_sdk(&self, parameter: &Value) -> bool {
        let name = text_of(&parameter["name"]).to_lowercase();
        let has_key = ["POST", "PATCH"].contains(&self.method.as_str())
            || self.rest["x-effect"] == "deduplicates";
        let is_own = match name.as_str() {
            "content-type" => !self.request().is_some_and(|body| body.needs_media_type()),
            "idempotency-key" => has_key,
            _ => {
                SDK_HEADERS.contains(&name.as_str())
                    || self.credentials == Credentials::Header(name)
            }
        };
        parameter["in"] == "header" && is_own
    }

    /// Returns the 2xx responses, each with its status.
    pub(crate) fn successes(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.responses.iter().filter(|(status, _)| is_success(status))
    }

    pub(crate) fn request(&self) -> Option<Body<'_>> {
        Body::of(self.body.as_ref()?)
    }

    pub(crate) fn requires_body(&self) -> bool {
        self.body.as_ref().is_some_and(is_required)
    }

    /// Returns the body that all the successful responses share, if there is one.
    pub(crate) fn response(&self) -> Option<Body<'_>> {
        let (_, first) = self.successes().next().filter(|_| self.response_enum.is_none())?;
        Body::of_response(first)
    }

    /// Returns the schemas of the values that users send.
    pub(crate) fn inputs(&self) -> impl Iterator<Item = &Value> {
        let body = self.request().and_then(|body| body.typed());
        self.arguments().map(|parameter| &parameter["schema"]).chain(body)
    }

    /// Returns the schemas of the successful responses' bodies.
    pub(crate) fn outputs(&self) -> impl Iterator<Item = &Value> {
        self.successes().filter_map(|(_, response)| Body::of_response(response)?.typed())
    }

    /// Returns the schemas of the unsuccessful responses' bodies.
    pub(crate) fn errors(&self) -> impl Iterator<Item = &Value> {
        let errors = self.responses.iter().filter(|(status, _)| !is_success(status));
        errors.filter_map(|(_, response)| Body::of_response(response)?.typed())
    }

    /// Returns the headers of all the responses, each with its name.
    pub(crate) fn headers(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.responses.values().flat_map(|response| members(&response["headers"]))
    }

    /// Returns all the schemas that become Rust types.
    pub(crate) fn schemas(&self) -> impl Iterator<Item = &Value> {
        let headers = self.headers().map(|(_, header)| &header["schema"]);
        self.inputs().chain(self.outputs()).chain(self.errors()).chain(headers)
    }
}
