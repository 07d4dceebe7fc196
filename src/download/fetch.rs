//! Sends the GET for a presigned URL, and reads the body into memory or a file.

use std::sync::Arc;
use std::time::SystemTime;

use bytes::Bytes;
use http::header::LOCATION;
use tokio::time::Instant;
use tracing::{Instrument, Span};
use url::Url;

use super::atomic_file::AtomicFile;
use super::check::Validator;
use super::failure::{cutoff_error, failed, on_disk};
use super::file::Target;
use super::rate::RateMeter;
use crate::client::Scope;
use crate::error::Error;
use crate::runtime::{Buffer, CallState, Limit, compression, is_close_delimited, span, time_of};
use crate::types::Document;

const NOT_A_URL: &str = "the link is not an HTTP URL";
const MAX_REDIRECTS: u32 = 5;

/// A download whose response headers have arrived.
pub(super) struct Fetch {
    call: Arc<CallState>,
    pub(super) document_id: String,
    response: reqwest::Response,
    check: Validator,
    rate: RateMeter,
    span: Span,
}

impl Fetch {
    pub(super) async fn open(
        scope: &Scope,
        document: &Document,
        limit: Limit,
    ) -> Result<Self, Error> {
        let response = get(scope, document, limit).await;
        let (response, span) =
            response.map_err(|error| error.with_document_id(&document.document_id))?;
        // A batch never downloads a saved PDF again, so a PDF with no hash must have its end marker.
        let needs_eof_marker =
            is_close_delimited(&response) || scope.call.options.supervisor.is_some();
        let min_rate = scope.transport.settings.downloads.min_rate;
        Ok(Self {
            call: Arc::clone(&scope.call),
            document_id: document.document_id.clone(),
            check: Validator::new(document.sha256.as_deref(), needs_eof_marker),
            rate: RateMeter::new(min_rate, scope.call.options.timeout),
            response,
            span,
        })
    }

    /// Returns how many bytes remain, if the storage server sent a length.
    pub(super) fn length(&self) -> Option<u64> {
        self.response.content_length()
    }

    /// Returns the next chunk, restarting the timeout. `None` means that the PDF is complete and valid.
    pub(super) async fn next(&mut self) -> Result<Option<Bytes>, Error> {
        let since = Instant::now();
        let Some(chunk) = self.next_within(self.call.limit()).await? else { return Ok(None) };
        self.rate.add(chunk.len(), since.elapsed()).map_err(|reason| self.fail(failed(&reason)))?;
        Ok(Some(chunk))
    }

    async fn next_within(&mut self, limit: Limit) -> Result<Option<Bytes>, Error> {
        let chunk = step(&self.call, limit, self.response.chunk()).await.and_then(|chunk| {
            match &chunk {
                Some(chunk) => self.check.update(chunk),
                None => self.check.finish(),
            }
            .map_err(|reason| {
                let hint = compression(self.response.headers()).map(|it| format!("the {it}"));
                failed(reason).with(|details| details.hint = hint)
            })?;
            Ok(chunk)
        });
        chunk.map_err(|error| self.fail(error))
    }

    fn fail(&self, error: Error) -> Error {
        span::record_error(&self.span, &error);
        error.with_document_id(&self.document_id)
    }
}

/// Sends the GET and follows a few redirects, which storage sends for another region. No request has
/// a secret other than its own link. Each has a span, and the last span lasts while the body is read.
async fn get(
    scope: &Scope,
    document: &Document,
    limit: Limit,
) -> Result<(reqwest::Response, Span), Error> {
    let link = document.presigned_pdf_url.as_str();
    let mut link: Url = link.parse().map_err(|error| failed(NOT_A_URL).caused_by(error))?;
    let mut redirects = 0;
    loop {
        let span = span::for_download(&link, redirects);
        let record = |error: &Error| span::record_error(&span, error);
        let response = send(scope, &link, limit).instrument(span.clone()).await;
        let response = response.inspect_err(record)?;
        span::record_status(&span, response.status());
        if response.status().is_success() {
            return Ok((response, span));
        }
        let next = next_link(&link, &response, redirects).inspect_err(record);
        link = next.map_err(|error| with_expiry(error, document, &response))?;
        redirects += 1;
    }
}

async fn send(scope: &Scope, link: &Url, limit: Limit) -> Result<reqwest::Response, Error> {
    let pool = scope.transport.pool_for(link)?;
    let request = pool.http.get(link.clone()).build();
    step(&scope.call, limit, async { pool.send(request?).await }).await
}

/// Returns the URL that a non-2xx response redirects to, or an error if it cannot be followed.
fn next_link(link: &Url, response: &reqwest::Response, redirects: u32) -> Result<Url, Error> {
    let status = response.status();
    let reason = match redirect(link, response) {
        None => "",
        Some(_) if redirects == MAX_REDIRECTS => ", after too many redirects",
        Some(next) if link.scheme() == "https" && next.scheme() != "https" => {
            ", which redirects from https to another scheme"
        }
        Some(next) => return Ok(next),
    };
    let error = failed(&format!("HTTP {}{reason}", status.as_u16()));
    Err(error.with(|details| details.status = Some(status)))
}

/// Adds a hint to a 400 or 403 that an expired link may explain. The message must match the vendor's.
fn with_expiry(error: Error, document: &Document, response: &reqwest::Response) -> Error {
    let has_expired = SystemTime::from(document.expires_at) <= time_of(response.headers());
    let cause = match (response.status().as_u16(), has_expired) {
        (400 | 403, true) => "the link has expired",
        (403, false) => "the storage server rejected the link, which may have expired early",
        _ => return error,
    };
    error.hint(format!("{cause}: fetch the document again for a fresh one, which is free"))
}

fn redirect(from: &Url, response: &reqwest::Response) -> Option<Url> {
    let is_redirect = matches!(response.status().as_u16(), 301..=303 | 307 | 308);
    let location = response.headers().get(LOCATION).filter(|_| is_redirect)?;
    from.join(location.to_str().ok()?).ok()
}

pub(crate) async fn to_memory(scope: &Scope, document: &Document) -> Result<Bytes, Error> {
    let (limit, max_bytes) = (scope.call.limit(), scope.transport.settings.downloads.max_pdf_bytes);
    let too_large = || {
        failed(&format!("the body is over the limit of {max_bytes} bytes"))
            .hint("stream or save it, or raise `max_pdf_bytes`")
    };
    let mut fetch = Fetch::open(scope, document, limit).await?;
    let mut buffer =
        Buffer::for_length(fetch.length(), max_bytes).map_err(|_| fetch.fail(too_large()))?;
    while let Some(chunk) = fetch.next_within(limit).await? {
        buffer.push(&chunk).map_err(|_| fetch.fail(too_large()))?;
    }
    Ok(buffer.finish())
}

pub(crate) async fn to_file(
    scope: &Scope,
    document: &Document,
    target: &Target,
) -> Result<(), Error> {
    let save = async {
        let limits = scope.transport.settings.downloads;
        let max_bytes = limits.max_file_bytes.max(document.size_bytes);
        let too_large =
            || failed(&format!("the body is over the limit of {max_bytes} bytes for a file"));
        let mut fetch = Fetch::open(scope, document, scope.call.limit()).await?;
        if fetch.length().is_some_and(|length| length > max_bytes) {
            return Err(fetch.fail(too_large()));
        }
        let (mut file, mut bytes) = (AtomicFile::new(target), 0);
        while let Some(chunk) = fetch.next().await? {
            bytes += chunk.len() as u64;
            if bytes > max_bytes {
                return Err(fetch.fail(too_large()));
            }
            on_disk(&scope.call, file.write(chunk)).await?;
        }
        file.commit(&scope.call).await
    };
    save.await.map_err(|error| error.with_document_id(&document.document_id))
}

async fn step<T>(
    call: &CallState,
    limit: Limit,
    step: impl Future<Output = reqwest::Result<T>>,
) -> Result<T, Error> {
    match call.bounded(limit, step).await {
        Ok(Ok(value)) => Ok(value),
        Ok(Err(error)) if error.is_builder() => Err(failed(NOT_A_URL).caused_by_http(error)),
        Ok(Err(error)) => Err(failed("network error").caused_by_http(error)),
        Err(cutoff) => Err(cutoff_error(cutoff)),
    }
}
