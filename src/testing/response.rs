//! The fake API's responses, before they are written to the connection.

use std::collections::BTreeMap;

use bytes::Bytes;
use http::header::{CONTENT_TYPE, RETRY_AFTER};
use http::{HeaderMap, HeaderValue, StatusCode};
use serde::Serialize;

use super::spec::sample;
use crate::types::{ErrorBody, ErrorCode};

#[derive(Clone)]
pub(super) struct FakeResponse {
    pub(super) status: StatusCode,
    pub(super) headers: HeaderMap,
    pub(super) body: Bytes,
}

impl FakeResponse {
    pub(super) fn new(content_type: &'static str, body: impl Into<Bytes>) -> Self {
        let headers =
            HeaderMap::from_iter([(CONTENT_TYPE, HeaderValue::from_static(content_type))]);
        Self { status: StatusCode::OK, headers, body: body.into() }
    }

    pub(super) fn json(body: &impl Serialize) -> Self {
        Self::new("application/json", serde_json::to_vec(body).expect("the API's types are JSON"))
    }

    /// Returns a gateway's error page, which has none of the API's fields or headers.
    pub(super) fn gateway_error(status: StatusCode) -> Self {
        Self { status, ..Self::new("text/html", format!("<html><h1>{status}</h1></html>")) }
    }

    pub(super) fn no_content() -> Self {
        Self { status: StatusCode::NO_CONTENT, headers: HeaderMap::new(), body: Bytes::new() }
    }
}

/// An error response that lacks only its request id.
#[derive(Clone, Debug)]
pub(super) struct ApiError {
    code: ErrorCode,
    status: Option<StatusCode>,
    retry_after: Option<u64>,
    detail: String,
    /// Pairs of a field name and its validation message.
    pub(super) issues: Vec<(String, String)>,
}

impl From<ErrorCode> for ApiError {
    fn from(code: ErrorCode) -> Self {
        let detail = "Refused by the fake API".to_owned();
        Self { code, status: None, retry_after: None, detail, issues: Vec::new() }
    }
}

impl ApiError {
    pub(super) fn invalid(field: &str, problem: &str) -> Self {
        Self::with_issues(vec![(field.to_owned(), problem.to_owned())])
    }

    pub(super) fn with_issues(issues: Vec<(String, String)>) -> Self {
        Self { issues, ..ErrorCode::ValidationError.into() }
    }

    pub(super) fn with_detail(self, detail: String) -> Self {
        Self { detail, ..self }
    }

    /// Sets the status. With `None`, the response has the usual status of its error code.
    pub(super) fn status(self, status: Option<StatusCode>) -> Self {
        Self { status, ..self }
    }

    pub(super) fn retry_after(self, seconds: Option<u64>) -> Self {
        Self { retry_after: seconds, ..self }
    }

    pub(super) fn into_response(self, request_id: &str) -> FakeResponse {
        let mut issues: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (field, problem) in self.issues {
            issues.entry(field).or_default().push(problem);
        }
        let usual_status =
            self.code.usual_status().and_then(|status| StatusCode::from_u16(status).ok());
        let mut response = FakeResponse::json(&ErrorBody {
            error: self.code,
            request_id: request_id.to_owned(),
            detail: Some(self.detail),
            issues: Some(issues).filter(|issues| !issues.is_empty()),
            ..sample()
        });
        response.status = self.status.or(usual_status).unwrap_or(StatusCode::BAD_REQUEST);
        response.headers.extend(self.retry_after.map(|seconds| (RETRY_AFTER, seconds.into())));
        response
    }
}
