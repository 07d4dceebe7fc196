//! From what went wrong to an [`Error`], in the vendor's codes and words.

use std::collections::BTreeMap;
use std::time::SystemTime;

use http::{HeaderMap, StatusCode};
use serde_json::Value;

use super::{ApiKey, retry_after};
use crate::error::{Error, ErrorKind};

/// These last until the monthly reset, or until someone restores access.
const NEVER_RETRIED: [&str; 3] =
    ["QUOTA_EXCEEDED", "OVERAGE_CAP_EXCEEDED", "STORAGE_ACCESS_DENIED"];

pub(crate) fn request_id(headers: &HeaderMap) -> Option<&str> {
    headers.get("x-request-id")?.to_str().ok()
}

/// An answer other than 2xx. The status decides: whatever the body is, this makes an error of it.
pub(super) fn from_answer(
    status: StatusCode,
    headers: &HeaderMap,
    body: &[u8],
    key: &ApiKey,
    now: SystemTime,
) -> Error {
    let json: Option<Value> =
        serde_json::from_str(&key.redact(&String::from_utf8_lossy(body))).ok();
    let first_of = |names: &[&str]| {
        let json = json.as_ref()?;
        names
            .iter()
            .find_map(|name| json[name].as_str().filter(|text| !text.is_empty()))
            .map(str::to_owned)
    };
    let code = if json.is_some() {
        first_of(&["code", "error"])
    } else {
        Some("INTERNAL_ERROR".to_owned())
    };
    let message = first_of(&["detail", "title", "message"])
        .unwrap_or_else(|| format!("HTTP {}", status.as_u16()));
    let is_passing = status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS;
    let is_lasting = code.as_deref().is_some_and(|code| NEVER_RETRIED.contains(&code));

    Error::new(ErrorKind::Api, message).with(|details| {
        details.api_code = code;
        details.status = Some(status);
        details.request_id =
            request_id(headers).map(|id| key.redact(id)).or_else(|| first_of(&["requestId"]));
        details.issues = json.as_ref().and_then(|json| issues(&json["issues"]));
        details.retry_after = retry_after::of(headers, now);
        details.is_retryable = is_passing && !is_lasting;
    })
}

/// Keeps the messages that it can make out.
fn issues(json: &Value) -> Option<BTreeMap<String, Vec<String>>> {
    let fields = json.as_object()?.iter().filter_map(|(field, messages)| {
        let messages = messages.as_array().map_or(std::slice::from_ref(messages), Vec::as_slice);
        let messages: Vec<_> =
            messages.iter().filter_map(Value::as_str).map(str::to_owned).collect();
        (!messages.is_empty()).then(|| (field.clone(), messages))
    });
    Some(fields.collect())
}

pub(crate) fn invalid_response(status: StatusCode, headers: &HeaderMap, problem: &str) -> Error {
    Error::new(
        ErrorKind::InvalidResponse,
        format!("Invalid response: HTTP {} {problem}", status.as_u16()),
    )
    .with(|details| {
        details.status = Some(status);
        details.request_id = request_id(headers).map(str::to_owned);
    })
}

/// Our errors cross the middleware stack inside its own error type.
pub(crate) fn wrap(error: impl Into<Error>) -> reqwest_middleware::Error {
    reqwest_middleware::Error::middleware(error.into())
}

/// Ours comes out whole. Any other is reqwest's, or from the user's middleware.
pub(crate) fn unwrap(error: reqwest_middleware::Error) -> Error {
    let error = match error {
        reqwest_middleware::Error::Reqwest(error) => Ok(error),
        reqwest_middleware::Error::Middleware(error) => error.downcast::<reqwest::Error>(),
    };
    match error {
        Ok(error) if error.is_builder() => {
            Error::invalid("the arguments do not make a valid HTTP request").caused_by_http(error)
        }
        Ok(error) => Error::network().caused_by_http(error),
        Err(error) => error.downcast().unwrap_or_else(|error| {
            Error::new(ErrorKind::Middleware, "Middleware failed").caused_by(error)
        }),
    }
}
