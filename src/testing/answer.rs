//! The fake API's answers, before they meet the connection.

use bytes::Bytes;
use http::header::{CONTENT_TYPE, RETRY_AFTER};
use http::{HeaderMap, HeaderValue, StatusCode};
use serde_json::{Value, json};

use crate::types::ErrorCode;

pub(super) struct Answer {
    pub(super) status: StatusCode,
    pub(super) headers: HeaderMap,
    pub(super) body: Bytes,
}

impl Answer {
    pub(super) fn new(content_type: &'static str, body: impl Into<Bytes>) -> Self {
        let headers =
            HeaderMap::from_iter([(CONTENT_TYPE, HeaderValue::from_static(content_type))]);
        Self { status: StatusCode::OK, headers, body: body.into() }
    }

    pub(super) fn json(body: &Value) -> Self {
        Self::new("application/json", body.to_string())
    }

    pub(super) fn no_content() -> Self {
        Self { status: StatusCode::NO_CONTENT, headers: HeaderMap::new(), body: Bytes::new() }
    }
}

/// An error answer that lacks only its request id.
pub(super) struct Refusal {
    pub(super) code: ErrorCode,
    pub(super) status: Option<StatusCode>,
    pub(super) retry_after: Option<u64>,
    /// A field, and what is wrong with it.
    issue: Option<(String, String)>,
}

impl From<ErrorCode> for Refusal {
    fn from(code: ErrorCode) -> Self {
        Self { code, status: None, retry_after: None, issue: None }
    }
}

impl Refusal {
    pub(super) fn invalid(field: &str, problem: &str) -> Self {
        Self {
            issue: Some((field.to_owned(), problem.to_owned())),
            ..ErrorCode::ValidationError.into()
        }
    }

    pub(super) fn scripted(
        code: &ErrorCode,
        status: Option<StatusCode>,
        retry_after: Option<u64>,
    ) -> Self {
        Self { code: code.clone(), status, retry_after, issue: None }
    }

    pub(super) fn into_answer(self, request_id: &str) -> Answer {
        let mut body = json!({
            "error": self.code,
            "requestId": request_id,
            "detail": "Refused by the fake API",
        });
        if let Some((field, problem)) = self.issue {
            body["issues"] = json!({ field: [problem] });
        }
        let usual_status =
            self.code.usual_status().and_then(|status| StatusCode::from_u16(status).ok());
        let mut answer = Answer::json(&body);
        answer.status = self.status.or(usual_status).unwrap_or(StatusCode::BAD_REQUEST);
        answer.headers.extend(self.retry_after.map(|seconds| (RETRY_AFTER, seconds.into())));
        answer
    }
}
