//! The crate's only error type. It depends on no other module, and never contains a secret.

mod serialize;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;
use std::{error, fmt, io, iter};

use bytes::Bytes;
use http::{HeaderMap, StatusCode};
use serde::{Deserialize, Serialize};

/// Why a call failed, and whether it may have stored a document anyway.
///
/// `Display` includes the relevant details, so logging it is enough. No output shows the API key or a
/// presigned URL.
///
/// It serializes as a flat object, for a log or a job queue, and deserializes again.
#[derive(Clone)]
pub struct Error(pub(crate) Box<Details>);

/// Where an [`Error`] came from. Each kind except `Api` has one fixed [`code`](Error::code).
///
/// `Display` and serde write the kind's name in snake case, such as `in_doubt`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ErrorKind {
    /// The API responded with a status other than 2xx. See [`Error::api_code`].
    Api,
    /// `network_error`: the connection failed, or was lost before the response was complete.
    Network,
    /// `timeout`: an attempt exceeded the timeout, or the call exceeded its deadline.
    Timeout,
    /// `aborted`: the call was cancelled.
    Aborted,
    /// `invalid_options`: an option or an argument was rejected before anything was sent.
    InvalidOptions,
    /// `invalid_response`: a 2xx response did not match the spec, or was over the size limit.
    InvalidResponse,
    /// `DOWNLOAD_FAILED`: the document is stored, but its PDF did not arrive intact.
    Download,
    /// `io_error`: a local file could not be read or written.
    Io,
    /// `middleware_error`: middleware of your own failed. The cause is the error's source.
    Middleware,
    /// `ledger_error`: the ledger could not be opened, read or written, or gave a [`refusal`](Error::refusal).
    Ledger,
    /// `idempotency_conflict`: the ledger has already recorded the key with different input.
    Conflict,
    /// `in_doubt`: an earlier call with this key may have stored a document, whose id is unknown.
    InDoubt,
    /// `erased`: an operator has [erased](crate::ledger::Entries::erase) the key.
    Erased,
}

/// Why a working ledger refused an operation. See [`Error::refusal`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Refusal {
    /// Only a key in doubt can be resolved.
    NotInDoubt,
    /// Only a key that is done can be reissued, or kept for other input.
    NotDone,
    /// The key has no unused reissue to cancel.
    NotReissued,
    /// The key has an unused reissue, which would render the input that is to be kept.
    Reissued,
    /// A running call has claimed the key.
    Held,
    /// The entry has changed since the caller read it.
    Changed,
    /// The document belongs to another key.
    OtherKeysDocument,
    /// The document predates the attempt in doubt: one that was to be replaced, say, or its duplicate.
    KnownDocument,
    /// The key's entry cannot be read. It can be forgotten.
    Damaged,
    /// Your [record](crate::batch::Job::noted) shows the key as paid for, but the ledger has lost that.
    Forgotten,
    /// The ledger was not [created](crate::ledger::Entries::create) for this base URL.
    NotCreated,
    /// The keys of this base URL have [moved](crate::ledger::Entries::move_from) to another, or are not all here yet.
    Moved,
    /// The database is not a ledger, or is one that this version cannot read or upgrade.
    Unusable,
}

impl fmt::Display for ErrorKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone)]
pub(crate) struct Details {
    pub(crate) kind: ErrorKind,
    pub(crate) refusal: Option<Refusal>,
    pub(crate) api_code: Option<String>,
    pub(crate) message: String,
    /// Extra advice from this SDK, kept apart because `message` may have to match the vendor's.
    pub(crate) hint: Option<String>,
    pub(crate) status: Option<StatusCode>,
    pub(crate) request_id: Option<String>,
    pub(crate) issues: Option<BTreeMap<String, Vec<String>>>,
    pub(crate) retry_after: Option<Duration>,
    pub(crate) is_retryable: bool,
    /// The headers and the body of the response that failed the call, with secrets redacted.
    pub(crate) response: Option<Arc<(HeaderMap, Bytes)>>,
    pub(crate) document_id: Option<String>,
    pub(crate) attempts: u32,
    /// The number of attempts in doubt, plus one if a document is known to be stored.
    pub(crate) possible_documents: u32,
    source: Option<Arc<dyn error::Error + Send + Sync>>,
}

impl Error {
    /// Returns where the error came from.
    #[must_use]
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// Returns the same code as the vendor's SDKs: the API's own, or one such as `timeout`.
    #[must_use]
    pub fn code(&self) -> &str {
        match self.0.kind {
            ErrorKind::Api => self.0.api_code.as_deref().unwrap_or("unknown_error"),
            ErrorKind::Network => "network_error",
            ErrorKind::Timeout => "timeout",
            ErrorKind::Aborted => "aborted",
            ErrorKind::InvalidOptions => "invalid_options",
            ErrorKind::InvalidResponse => "invalid_response",
            ErrorKind::Download => "DOWNLOAD_FAILED",
            ErrorKind::Io => "io_error",
            ErrorKind::Middleware => "middleware_error",
            ErrorKind::Ledger => "ledger_error",
            ErrorKind::Conflict => "idempotency_conflict",
            ErrorKind::InDoubt => "in_doubt",
            ErrorKind::Erased => "erased",
        }
    }

    /// Returns why the ledger refused, for a `ledger_error`. It is `None` if the ledger itself failed.
    #[must_use]
    pub fn refusal(&self) -> Option<Refusal> {
        self.0.refusal
    }

    /// Returns only the message, as the vendor's SDKs word it. `Display` includes more detail.
    #[must_use]
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Returns the HTTP status of the failed response, from the API or, for a download, from storage.
    #[must_use]
    pub fn status(&self) -> Option<StatusCode> {
        self.0.status
    }

    /// Returns the request id of the last attempt, to quote to the vendor's support.
    #[must_use]
    pub fn request_id(&self) -> Option<&str> {
        self.0.request_id.as_deref()
    }

    /// Returns the validation messages from the API or a [`Template`](crate::Template), by field.
    #[must_use]
    pub fn issues(&self) -> Option<&BTreeMap<String, Vec<String>>> {
        self.0.issues.as_ref()
    }

    /// Returns the first 64 KiB of the API's error body, or all of a 2xx body that failed to decode.
    /// [`body`](Self::body) decodes them.
    ///
    /// The API key and the query of any link are redacted. The result is `None` for any other
    /// error, and for one that was deserialized.
    #[must_use]
    pub fn raw_body(&self) -> Option<&[u8]> {
        self.0.response.as_deref().map(|(_, body)| &body[..])
    }

    /// Returns the headers of the API's response, if the error has a [`raw_body`](Self::raw_body).
    ///
    /// The API key, link queries, cookies and credentials are redacted.
    #[must_use]
    pub fn headers(&self) -> Option<&HeaderMap> {
        self.0.response.as_deref().map(|(headers, _)| headers)
    }

    /// Returns the server's requested wait, unclamped. For a quota, it ends at the monthly reset.
    #[must_use]
    pub fn retry_after(&self) -> Option<Duration> {
        self.0.retry_after
    }

    /// Returns the id of the document that was rendered, and paid for, before the call failed.
    ///
    /// Fetch it with [`get_document`](crate::Client::get_document) rather than render it again.
    #[must_use]
    pub fn document_id(&self) -> Option<&str> {
        self.0.document_id.as_deref()
    }

    /// Returns how many attempts the call made on the API, not counting downloads.
    #[must_use]
    pub fn attempts(&self) -> u32 {
        self.0.attempts
    }

    /// Returns whether any attempt, not only the last, may have stored and billed a document.
    ///
    /// If not, sending the call again cannot make a duplicate. It is always `false` for an operation
    /// that stores nothing.
    #[must_use]
    pub fn may_have_stored(&self) -> bool {
        self.0.possible_documents > 0
    }

    /// Counts the attempts that may have stored a document besides [`document_id`](Self::document_id).
    ///
    /// Without an id, all such attempts count: each is a duplicate once you render again.
    #[must_use]
    pub fn possible_duplicates(&self) -> u32 {
        self.0.possible_documents.saturating_sub(self.0.document_id.is_some().into())
    }

    /// Returns whether a later attempt might succeed.
    ///
    /// For a call that is [at most once](crate::Call::at_most_once), that attempt must be safe too:
    /// an error that [`may_have_stored`](Self::may_have_stored) is not retryable.
    #[must_use]
    pub fn is_retryable(&self) -> bool {
        self.0.is_retryable
    }

    /// Returns whether the status is 401 or 403.
    #[must_use]
    pub fn is_auth_error(&self) -> bool {
        matches!(self.0.status, Some(StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN))
    }

    /// Returns whether the status is 429, which means the rate limit or a quota.
    #[must_use]
    pub fn is_rate_limit_error(&self) -> bool {
        self.0.status == Some(StatusCode::TOO_MANY_REQUESTS)
    }

    /// Returns whether the status is 400.
    #[must_use]
    pub fn is_validation_error(&self) -> bool {
        self.0.status == Some(StatusCode::BAD_REQUEST)
    }

    /// Returns whether the API could not be reached, or did not respond in time.
    #[must_use]
    pub fn is_network_error(&self) -> bool {
        matches!(self.0.kind, ErrorKind::Network | ErrorKind::Timeout)
    }
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            kind,
            refusal: None,
            api_code: None,
            message: message.into(),
            hint: None,
            status: None,
            request_id: None,
            issues: None,
            retry_after: None,
            is_retryable: matches!(kind, ErrorKind::Network | ErrorKind::Timeout),
            response: None,
            document_id: None,
            attempts: 0,
            possible_documents: 0,
            source: None,
        }))
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidOptions, message)
    }

    pub(crate) fn refused(refusal: Refusal, message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Ledger, message).with(|details| details.refusal = Some(refusal))
    }

    /// Returns the error for an invalid header. It does not quote the value, which may be a secret.
    pub(crate) fn invalid_header(what: impl fmt::Display) -> Self {
        Self::invalid(format!(
            "{what} has a line break, or another character that is not plain ASCII"
        ))
    }

    pub(crate) fn aborted() -> Self {
        Self::new(ErrorKind::Aborted, "Request was aborted")
    }

    pub(crate) fn timeout(after: Duration) -> Self {
        Self::new(ErrorKind::Timeout, format!("Request timed out after {}ms", after.as_millis()))
    }

    pub(crate) fn network() -> Self {
        Self::new(ErrorKind::Network, "Network request failed")
    }

    /// Returns an I/O error whose message is `what`, followed by the cause.
    pub(crate) fn io(what: impl fmt::Display, cause: io::Error) -> Self {
        Self::new(ErrorKind::Io, format!("{what}: {cause}")).caused_by(cause)
    }

    pub(crate) fn with(mut self, edit: impl FnOnce(&mut Details)) -> Self {
        edit(&mut self.0);
        self
    }

    pub(crate) fn hint(self, hint: impl Into<String>) -> Self {
        self.with(|details| details.hint = Some(hint.into()))
    }

    pub(crate) fn with_document_id(self, id: &str) -> Self {
        self.with(|details| details.document_id = Some(id.to_owned()))
    }

    pub(crate) fn caused_by(self, cause: impl Into<Box<dyn error::Error + Send + Sync>>) -> Self {
        self.with(|details| details.source = Some(cause.into().into()))
    }

    /// Returns the chain of causes, for the kinds whose message alone does not say what went wrong.
    fn causes(&self) -> impl Iterator<Item = &(dyn error::Error + 'static)> {
        let kinds = [ErrorKind::Network, ErrorKind::Download, ErrorKind::InvalidOptions];
        let first = error::Error::source(self).filter(|_| kinds.contains(&self.kind()));
        iter::successors(first, |cause| cause.source())
    }

    /// Sets a reqwest error as the cause, without its URL, whose query may contain a signature.
    pub(crate) fn caused_by_http(self, cause: reqwest::Error) -> Self {
        let error = self.caused_by(cause.without_url());
        match error.unknown_ca_hint() {
            Some(hint) => error.hint(hint),
            None => error,
        }
    }

    /// Returns a hint for an untrusted CA, by rustls's or OpenSSL's message: reqwest hides the types.
    pub(crate) fn unknown_ca_hint(&self) -> Option<&'static str> {
        let cause: String = self.causes().map(ToString::to_string).collect();
        let unknown_ca = ["UnknownIssuer", "self-signed certificate", "unable to get local issuer"];
        if unknown_ca.iter().any(|phrase| cause.contains(phrase)) {
            return Some("if you trust the CA of that certificate, set SSL_CERT_FILE to its file");
        }
        cause.contains("CaUsedAsEndEntity").then_some(
            "the server presents a CA's own certificate: give it one with CA:FALSE, and set \
             SSL_CERT_FILE to the file of its CA",
        )
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let details = &self.0;
        write!(f, "{}: {}", self.code(), details.message)?;
        if let Some(cause) = self.causes().last() {
            write!(f, ": {cause}")?;
        }
        for (field, messages) in details.issues.iter().flatten() {
            write!(f, " [{field}: {}]", messages.join("; "))?;
        }
        let status = details.status.map(|status| format!("HTTP {}", status.as_u16()));
        let facts = [
            status.filter(|status| !details.message.contains(status)),
            details.request_id.as_ref().map(|id| format!("request {id}")),
            (details.attempts > 1).then(|| format!("{} attempts", details.attempts)),
        ];
        let facts: Vec<_> = facts.into_iter().flatten().collect();
        if !facts.is_empty() {
            write!(f, " ({})", facts.join(", "))?;
        }
        if let Some(hint) = &details.hint {
            write!(f, "; {hint}")?;
        }
        match (&details.document_id, self.possible_duplicates()) {
            (Some(id), 0) => write!(f, "; the document was stored as {id}"),
            (Some(id), more) => {
                write!(f, "; the document was stored as {id}, and {more} more may have been")
            }
            (None, 0) => Ok(()),
            (None, _) => f.write_str("; a document may have been stored"),
        }
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Error");
        fields.field("kind", &self.0.kind).field("message", &self.to_string());
        if let Some(source) = &self.0.source {
            fields.field("source", source);
        }
        fields.finish_non_exhaustive()
    }
}

impl error::Error for Error {
    fn source(&self) -> Option<&(dyn error::Error + 'static)> {
        Some(self.0.source.as_deref()?)
    }
}
