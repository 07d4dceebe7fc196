//! Tracing spans for HTTP requests, with OpenTelemetry's client fields.
//!
//! Integer fields are signed, because exporters turn unsigned integers into strings.

use std::fmt;

use http::{Method, StatusCode};
use tracing::{Span, field};
use url::{Position, Url};

use crate::error::Error;

/// Creates an HTTP client span. This is a macro because a span's name must be a literal.
macro_rules! client_span {
    ($name:literal, $method:expr, $url:expr, $resends:expr, $($own_fields:tt)*) => {
        tracing::info_span!(
            $name,
            otel.kind = "client",
            otel.status_code = field::Empty,
            http.request.method = $method.as_str(),
            http.request.resend_count = ($resends > 0).then(|| i64::from($resends)),
            http.response.status_code = field::Empty,
            server.address = $url.host_str(),
            server.port = $url.port_or_known_default().map(i64::from),
            url.full = %WithoutSecrets($url),
            error.type = field::Empty,
            $($own_fields)*
        )
    };
}

/// Creates the span of an attempt. `resends` is the number of earlier attempts.
pub(super) fn for_attempt(method: &Method, url: &Url, template: &str, resends: u32) -> Span {
    client_span!(
        "polipage.attempt",
        method,
        url,
        resends,
        otel.name = %format_args!("{method} {template}"),
        url.template = template,
    )
}

/// Creates the span of a download. `resends` is the number of redirects that led to `link`.
pub(crate) fn for_download(link: &Url, resends: u32) -> Span {
    client_span!("polipage.download", Method::GET, link, resends, otel.name = "GET")
}

pub(crate) fn record_status(span: &Span, status: StatusCode) {
    span.record("http.response.status_code", i64::from(status.as_u16()));
}

pub(crate) fn record_error(span: &Span, error: &Error) {
    span.record("error.type", error.code());
    span.record("otel.status_code", "ERROR");
}

/// A URL displayed without its login, query or fragment. A download link's query is its signature,
/// and any other query may contain a token or a customer's name.
struct WithoutSecrets<'a>(&'a Url);

impl fmt::Display for WithoutSecrets<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}://{}", self.0.scheme(), &self.0[Position::BeforeHost..Position::AfterPath])
    }
}
