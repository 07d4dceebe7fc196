//! Serves a PDF as an axum response.

mod disposition;

use axum_core::body::Body;
use axum_core::response::{IntoResponse, Response};
use bytes::Bytes;
use futures_util::{Stream, stream};
use http::HeaderValue;
use http::header::{
    CACHE_CONTROL, CONTENT_DISPOSITION, CONTENT_LENGTH, CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS,
};

use crate::download::PdfStream;
use crate::error::Error;
use crate::helpers::Pdf;
use disposition::Disposition;

/// A PDF with a file name, for an axum handler to return.
///
/// ```
/// use polipage::{Client, Error, PdfResponse, types::Document};
///
/// async fn send(client: &Client, document: &Document) -> Result<PdfResponse, Error> {
///     Ok(client.download(document).stream().await?.attachment("請求書 42.pdf"))
/// }
/// ```
///
/// The response has `Content-Length` if the length is known, `X-Content-Type-Options: nosniff` and
/// `Cache-Control: private, no-store`. A [`Pdf`] or a [`PdfStream`] can also be returned directly. It
/// is then shown inline, with its document's id as the file name.
///
/// The name may be any text. A slash or a control character in it becomes `_`, and `.pdf` is added if
/// it is missing.
///
/// A stream's last chunk is sent only after the entire PDF has been checked. If the check fails, the
/// connection is aborted, so that no browser accepts a corrupt file as complete.
#[derive(Debug)]
#[must_use]
pub struct PdfResponse {
    body: Body,
    length: Option<u64>,
    disposition: HeaderValue,
}

impl Pdf {
    /// Returns a response that a browser displays, and saves as `file_name` if asked to.
    pub fn inline(&self, file_name: impl AsRef<str>) -> PdfResponse {
        self.respond(Disposition::Inline.header(file_name.as_ref()))
    }

    /// Returns a response that a browser saves as `file_name`.
    pub fn attachment(&self, file_name: impl AsRef<str>) -> PdfResponse {
        self.respond(Disposition::Attachment.header(file_name.as_ref()))
    }

    fn respond(&self, disposition: HeaderValue) -> PdfResponse {
        let length = Some(self.bytes.len() as u64);
        PdfResponse { body: self.bytes.clone().into(), length, disposition }
    }
}

impl PdfStream {
    /// Returns a response that a browser displays, and saves as `file_name` if asked to.
    pub fn inline(self, file_name: impl AsRef<str>) -> PdfResponse {
        self.respond(Disposition::Inline.header(file_name.as_ref()))
    }

    /// Returns a response that a browser saves as `file_name`.
    pub fn attachment(self, file_name: impl AsRef<str>) -> PdfResponse {
        self.respond(Disposition::Attachment.header(file_name.as_ref()))
    }

    fn respond(self, disposition: HeaderValue) -> PdfResponse {
        let length = self.content_length();
        PdfResponse { body: Body::from_stream(one_chunk_behind(self)), length, disposition }
    }
}

/// Delays the stream by one chunk. A hash mismatch is only detected after the last chunk, and a
/// browser that had already received all `Content-Length` bytes would keep the file.
fn one_chunk_behind(pdf: PdfStream) -> impl Stream<Item = Result<Bytes, Error>> {
    stream::try_unfold((pdf, None), |(mut pdf, mut held)| async move {
        while let Some(chunk) = pdf.chunk().await? {
            if !chunk.is_empty()
                && let Some(earlier) = held.replace(chunk)
            {
                return Ok(Some((earlier, (pdf, held))));
            }
        }
        Ok(held.map(|last| (last, (pdf, None))))
    })
}

impl IntoResponse for PdfResponse {
    fn into_response(self) -> Response {
        let mut response = Response::new(self.body);
        let headers = response.headers_mut();
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/pdf"));
        headers.insert(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
        headers.insert(CACHE_CONTROL, HeaderValue::from_static("private, no-store"));
        headers.insert(CONTENT_DISPOSITION, self.disposition);
        headers.extend(self.length.map(|length| (CONTENT_LENGTH, length.into())));
        response
    }
}

impl IntoResponse for Pdf {
    fn into_response(self) -> Response {
        self.inline(&self.document.document_id).into_response()
    }
}

impl IntoResponse for crate::response::Response<Pdf> {
    fn into_response(self) -> Response {
        self.into_inner().into_response()
    }
}

impl IntoResponse for PdfStream {
    fn into_response(self) -> Response {
        let file_name = self.document_id().to_owned();
        self.inline(file_name).into_response()
    }
}
