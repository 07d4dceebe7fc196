//! Converts failures into an [`Error`], using the API's own error codes and messages.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::SystemTime;

use http::header::{DATE, RETRY_AFTER};
use http::{HeaderMap, StatusCode};
use serde_json::Value;

use super::secrets::{redact_bytes, redact_headers};
use super::text::decode_text;
use crate::error::{Error, ErrorKind};
use crate::runtime::call::api_key::ApiKey;
use crate::runtime::call::conventions::Conventions;
use crate::runtime::policy::{self, Codes, Ending, Progress};

impl Error {
    /// Adds the call's progress at the time of the failure to the error.
    pub(crate) fn after(self, progress: Progress) -> Self {
        self.with(|details| {
            details.attempts = progress.attempts;
            details.possible_documents = progress.possible_documents;
            details.is_retryable &= !progress.forbids_another_call();
        })
    }

    /// Classifies an attempt's error for the policy.
    pub(crate) fn ending(&self, codes: Codes) -> Ending {
        match (self.kind(), self.status()) {
            (ErrorKind::Api, Some(status)) => Ending::Status {
                status: status.as_u16(),
                facts: codes.facts(self.code()),
                retry_after: self.retry_after(),
            },
            (ErrorKind::Network | ErrorKind::Timeout, _) => Ending::Lost,
            (ErrorKind::Aborted, _) => Ending::Cancelled,
            _ => Ending::Faulty,
        }
    }
}

/// Returns the response's `Date`, or else the local time. The local clock may be wrong.
pub(crate) fn time_of(headers: &HeaderMap) -> SystemTime {
    let date =
        headers.get(DATE).and_then(|date| httpdate::parse_http_date(date.to_str().ok()?).ok());
    date.unwrap_or_else(SystemTime::now)
}

/// Converts a non-2xx response into an error, whatever its body contains.
pub(in crate::runtime) fn from_response(
    status: StatusCode,
    headers: &HeaderMap,
    body: &[u8],
    key: &ApiKey,
    conventions: &Conventions,
    codes: Codes,
) -> Error {
    let headers = redact_headers(headers, key);
    let (text, problem) = decode_text(&headers, body);
    let json: Option<Value> = serde_json::from_slice(&redact_bytes(text.as_bytes(), key)).ok();
    // The error code decides whether to retry, so it is kept even if the message is garbled.
    let is_intact = |text: &str| problem.is_none() || !text.contains(char::REPLACEMENT_CHARACTER);
    let first_of = |pointers: &[&str]| {
        let json = json.as_ref()?;
        let mut texts = pointers.iter().filter_map(|pointer| json.pointer(pointer)?.as_str());
        texts.find(|text| !text.is_empty() && is_intact(text)).map(str::to_owned)
    };
    let code = if json.is_some() {
        first_of(conventions.error_code)
    } else {
        conventions.code_if_not_json.map(str::to_owned)
    };
    let message =
        first_of(conventions.error_message).unwrap_or_else(|| format!("HTTP {}", status.as_u16()));
    let hint = match (&problem, &json) {
        (Some(problem), _) => Some(format!("the {problem}")),
        (None, None) => Some("the body is not JSON, so it may be from a proxy or a gateway".into()),
        (None, Some(_)) => None,
    };
    let retry_after = headers.get(RETRY_AFTER).and_then(|value| value.to_str().ok());
    let retry_after =
        retry_after.and_then(|value| policy::parse_retry_after(value, time_of(&headers)));

    let error = Error::new(ErrorKind::Api, message).with(|details| {
        details.api_code = code;
        details.hint = hint;
        details.status = Some(status);
        let in_the_header = conventions.request_id(&headers).map(str::to_owned);
        details.request_id = in_the_header.or_else(|| first_of(conventions.error_request_id));
        details.issues = json.as_ref().filter(|_| problem.is_none()).and_then(|json| {
            conventions.error_issues.iter().find_map(|pointer| issues(json.pointer(pointer)?))
        });
        details.retry_after = retry_after;
        details.response = Some(Arc::new((headers, redact_bytes(body, key))));
    });
    let is_retryable = policy::is_retryable(error.ending(codes));
    error.with(|details| details.is_retryable = is_retryable)
}

/// Collects each field's validation messages, skipping any that are not strings.
fn issues(json: &Value) -> Option<BTreeMap<String, Vec<String>>> {
    let fields = json.as_object()?.iter().filter_map(|(field, messages)| {
        let messages = messages.as_array().map_or(std::slice::from_ref(messages), Vec::as_slice);
        let messages: Vec<_> =
            messages.iter().filter_map(Value::as_str).map(str::to_owned).collect();
        (!messages.is_empty()).then(|| (field.clone(), messages))
    });
    Some(fields.collect())
}

pub(crate) fn invalid_response(
    status: StatusCode,
    request_id: Option<&str>,
    problem: &str,
) -> Error {
    Error::new(
        ErrorKind::InvalidResponse,
        format!("Invalid response: HTTP {} {problem}", status.as_u16()),
    )
    .with(|details| {
        details.status = Some(status);
        details.request_id = request_id.map(str::to_owned);
    })
}

/// Wraps an error in reqwest-middleware's error type, so that it can cross the middleware stack.
pub(crate) fn wrap(error: impl Into<Error>) -> reqwest_middleware::Error {
    reqwest_middleware::Error::middleware(error.into())
}

/// Recovers a wrapped error unchanged, or converts one from reqwest or the user's middleware.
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
