//! The spans of HTTP requests, with OpenTelemetry's fields for a client.
//!
//! Its integers are signed: exporters turn an unsigned one into text.

use std::fmt;

use http::{Method, StatusCode};
use tracing::{Span, field};
use url::{Position, Url};

use crate::error::Error;

/// A span's name has to be a literal, so a function cannot do this.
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

/// `resends` is how many attempts came before.
pub(super) fn of_attempt(method: &Method, url: &Url, template: &str, resends: u32) -> Span {
    client_span!(
        "polipage.attempt",
        method,
        url,
        resends,
        otel.name = %format_args!("{method} {template}"),
        url.template = template,
    )
}

/// `resends` is how many redirects led to `link`.
pub(crate) fn of_download(link: &Url, resends: u32) -> Span {
    client_span!("polipage.download", Method::GET, link, resends, otel.name = "GET")
}

pub(crate) fn record_status(span: &Span, status: StatusCode) {
    span.record("http.response.status_code", i64::from(status.as_u16()));
}

pub(crate) fn record_error(span: &Span, error: &Error) {
    span.record("error.type", error.code());
    span.record("otel.status_code", "ERROR");
}

/// A URL with no user, query or fragment. A link's query is its signature, and any other may hold a
/// token or a customer's name.
struct WithoutSecrets<'a>(&'a Url);

impl fmt::Display for WithoutSecrets<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}://{}", self.0.scheme(), &self.0[Position::BeforeHost..Position::AfterPath])
    }
}
