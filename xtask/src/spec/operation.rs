//! One operation in normal form, and the questions that can be asked of it.

use std::collections::BTreeMap;

use serde_json::Value;

use super::body::Body;
use super::document::Document;
use super::json::{members, text_of};
use super::keys::Findings;
use super::schema::is_required;
use crate::model::{self, Credentials, is_success};

/// The request headers that are never the caller's to give.
const OWN_HEADERS: [&str; 6] =
    ["accept", "authorization", "content-length", "host", "transfer-encoding", "user-agent"];

#[derive(Clone, Debug, Default)]
pub(crate) struct Operation {
    /// As written, or empty.
    pub(crate) id: String,
    /// The name of its method on `Client`.
    pub(crate) name: String,
    /// In upper case.
    pub(crate) method: String,
    /// With any fixed query.
    pub(crate) path: String,
    pub(crate) parameters: Vec<Value>,
    pub(crate) body: Option<Value>,
    pub(crate) responses: BTreeMap<String, Value>,
    /// The name of its answer's enum, if its successes have different bodies.
    pub(crate) answer_enum: Option<String>,
    /// The operation object without the parts above.
    pub(crate) rest: Value,
    pub(crate) credentials: Credentials,
    pub(crate) findings: Findings,
}

impl Operation {
    pub(crate) fn route(&self) -> String {
        format!("{} {}", self.method, self.path)
    }

    /// The route as the server sees it: what a path parameter is called makes no difference there.
    pub(crate) fn wire_route(&self) -> String {
        format!("{} {}", self.method, model::without_placeholder_names(&self.path))
    }

    /// The names between braces in the path, in order.
    pub(crate) fn placeholders(&self) -> impl Iterator<Item = &str> {
        model::placeholders(&self.path)
    }

    /// Where it stands in the spec's files.
    pub(super) fn place_in(&self, document: &Document) -> usize {
        document.order.of(if self.id.is_empty() { &self.path } else { &self.id })
    }

    /// The parameters that the caller gives.
    pub(crate) fn arguments(&self) -> impl Iterator<Item = &Value> {
        self.parameters.iter().filter(|parameter| !self.sets_itself(parameter))
    }

    /// Whether a parameter is a header that the SDK sets.
    pub(crate) fn sets_itself(&self, parameter: &Value) -> bool {
        let name = text_of(&parameter["name"]).to_lowercase();
        let has_key = ["POST", "PATCH"].contains(&self.method.as_str())
            || self.rest["x-effect"] == "deduplicates";
        let is_own = match name.as_str() {
            "content-type" => !self.request().is_some_and(|body| body.needs_media_type()),
            "idempotency-key" => has_key,
            _ => {
                OWN_HEADERS.contains(&name.as_str())
                    || self.credentials == Credentials::Header(name)
            }
        };
        parameter["in"] == "header" && is_own
    }

    /// The 2xx answers, each with its status.
    pub(crate) fn successes(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.responses.iter().filter(|(status, _)| is_success(status))
    }

    pub(crate) fn request(&self) -> Option<Body<'_>> {
        Body::of(self.body.as_ref()?)
    }

    pub(crate) fn requires_body(&self) -> bool {
        self.body.as_ref().is_some_and(is_required)
    }

    /// The body that all its successes have.
    pub(crate) fn answer(&self) -> Option<Body<'_>> {
        let (_, first) = self.successes().next().filter(|_| self.answer_enum.is_none())?;
        Body::of_answer(first)
    }

    /// The schemas of what users send.
    pub(crate) fn inputs(&self) -> impl Iterator<Item = &Value> {
        let body = self.request().and_then(|body| body.typed());
        self.arguments().map(|parameter| &parameter["schema"]).chain(body)
    }

    /// The schemas of what users get back from a call that succeeds.
    pub(crate) fn outputs(&self) -> impl Iterator<Item = &Value> {
        self.successes().filter_map(|(_, answer)| Body::of_answer(answer)?.typed())
    }

    /// The schema of each other answer that has one.
    pub(crate) fn errors(&self) -> impl Iterator<Item = &Value> {
        let errors = self.responses.iter().filter(|(status, _)| !is_success(status));
        errors.filter_map(|(_, answer)| Body::of_answer(answer)?.typed())
    }

    /// The headers of all its answers, each with its name.
    pub(crate) fn headers(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.responses.values().flat_map(|answer| members(&answer["headers"]))
    }

    /// All the schemas that become Rust types.
    pub(crate) fn schemas(&self) -> impl Iterator<Item = &Value> {
        let headers = self.headers().map(|(_, header)| &header["schema"]);
        self.inputs().chain(self.outputs()).chain(self.errors()).chain(headers)
    }
}
