//! The serialized form of an error. Users store it, so fields may be added, but none may change.

use std::collections::BTreeMap;
use std::time::Duration;

use http::StatusCode;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Error, ErrorKind, Refusal};

#[derive(Serialize, Deserialize)]
struct Fields {
    kind: ErrorKind,
    code: String,
    message: String,
    cause: Option<String>,
    hint: Option<String>,
    status: Option<u16>,
    request_id: Option<String>,
    issues: Option<BTreeMap<String, Vec<String>>>,
    retry_after_ms: Option<u64>,
    is_retryable: bool,
    document_id: Option<String>,
    attempts: u32,
    may_have_stored: bool,
    possible_duplicates: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    refusal: Option<Refusal>,
}

impl Serialize for Error {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let millis = |wait: Duration| u64::try_from(wait.as_millis()).unwrap_or(u64::MAX);
        let fields = Fields {
            kind: self.kind(),
            code: self.code().to_owned(),
            message: self.message().to_owned(),
            cause: self.causes().last().map(ToString::to_string),
            hint: self.0.hint.clone(),
            status: self.status().map(|status| status.as_u16()),
            request_id: self.0.request_id.clone(),
            issues: self.0.issues.clone(),
            retry_after_ms: self.retry_after().map(millis),
            is_retryable: self.is_retryable(),
            document_id: self.0.document_id.clone(),
            attempts: self.attempts(),
            may_have_stored: self.may_have_stored(),
            possible_duplicates: self.possible_duplicates(),
            refusal: self.refusal(),
        };
        fields.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Error {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let fields = Fields::deserialize(deserializer)?;
        let has_document = fields.document_id.is_some() && fields.may_have_stored;
        let error = Self::new(fields.kind, fields.message).with(|details| {
            details.api_code = Some(fields.code);
            details.refusal = fields.refusal;
            details.hint = fields.hint;
            details.status = fields.status.and_then(|status| StatusCode::from_u16(status).ok());
            details.request_id = fields.request_id;
            details.issues = fields.issues;
            details.retry_after = fields.retry_after_ms.map(Duration::from_millis);
            details.is_retryable = fields.is_retryable;
            details.document_id = fields.document_id;
            details.attempts = fields.attempts;
            details.possible_documents =
                fields.possible_duplicates.saturating_add(has_document.into());
        });
        Ok(match fields.cause {
            Some(cause) => error.caused_by(cause),
            None => error,
        })
    }
}
