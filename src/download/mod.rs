//! Downloads a stored document's PDF from its presigned URL. It never sends the API key or renders.

mod atomic_file;
mod check;
mod failure;
mod fetch;
mod file;
mod rate;
mod stream;

use std::path::PathBuf;
use std::time::Duration;

use bytes::Bytes;
use tokio_util::sync::CancellationToken;

pub(crate) use check::hash_file;
pub(crate) use fetch::{to_file, to_memory};
pub(crate) use file::{Target, remove_file};
#[cfg(feature = "blocking")]
pub use stream::PdfReader;
pub use stream::PdfStream;

use crate::client::{Client, Pending};
use crate::runtime::CallOptions;
use crate::types::Document;

impl Client {
    /// Prepares to fetch the PDF of a stored document. Nothing is rendered or billed.
    ///
    /// The link in `document` lasts 15 minutes. [`get_document`](Self::get_document) gets a new one.
    pub fn download<'a>(&'a self, document: &'a Document) -> Download<'a> {
        Download { client: self, document, options: self.call_options() }
    }
}

/// A download that has not started: choose [`bytes`](Self::bytes), [`stream`](Self::stream) or [`save`](Self::save).
///
/// It sends no API key, is never retried, and follows up to five redirects. It fails with
/// `DOWNLOAD_FAILED` if the body is truncated, is not a PDF, or differs from the document's `sha256`.
#[derive(Debug)]
#[must_use = "nothing is fetched until `bytes`, `stream` or `save` is awaited"]
pub struct Download<'a> {
    client: &'a Client,
    document: &'a Document,
    options: CallOptions,
}

impl<'a> Download<'a> {
    /// Replaces the client's timeout. It limits all of `bytes`, or each wait for data in `stream`
    /// and `save`. Those two also have a [minimum rate](crate::ClientBuilder::min_download_rate).
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.options.timeout = timeout;
        self
    }

    /// Replaces the client's [`deadline`](crate::ClientBuilder::deadline) for the entire download.
    pub fn deadline(mut self, deadline: Duration) -> Self {
        self.options.deadline = Some(deadline);
        self
    }

    /// Ends the download with `aborted` as soon as `token` is cancelled.
    pub fn cancel_on(mut self, token: CancellationToken) -> Self {
        self.options.cancel = Some(token);
        self
    }

    /// Reads the PDF into memory, up to [`max_pdf_bytes`](crate::ClientBuilder::max_pdf_bytes).
    pub fn bytes(self) -> Pending<'a, Bytes> {
        let Self { client, document, options } = self;
        Pending::new(client, "download", options, move |scope| async move {
            to_memory(&scope, document).await
        })
    }

    /// Returns the PDF as a stream of chunks, as they arrive.
    pub fn stream(self) -> Pending<'a, PdfStream> {
        let Self { client, document, options } = self;
        Pending::new(client, "download", options, move |scope| async move {
            Ok(PdfStream::new(fetch::Fetch::open(&scope, document, scope.call.limit()).await?))
        })
    }

    /// Blocks until the PDF starts to arrive, and returns a reader for it.
    ///
    /// This is [`stream`](Self::stream) for blocking code.
    #[cfg(feature = "blocking")]
    pub fn reader(self) -> Result<PdfReader, crate::error::Error> {
        let runtime = std::sync::Arc::clone(&self.client.blocking()?.runtime);
        Ok(PdfReader::new(self.stream().wait()?, runtime))
    }

    /// Writes the PDF to `path`, creating any missing parent directories.
    ///
    /// The file appears complete and synced to disk, or not at all. A failure keeps any old file.
    /// Only a killed process can leave its temporary file, `.polipage-*.tmp`, in the same directory.
    /// A live process keeps that file locked.
    pub fn save(self, path: impl Into<PathBuf>) -> Pending<'a, ()> {
        let (Self { client, document, options }, path) = (self, path.into());
        Pending::new(client, "download", options, move |scope| async move {
            let checked = failure::on_disk(&scope.call, Target::check(path)).await;
            let target = checked.map_err(|error| error.with_document_id(&document.document_id))?;
            to_file(&scope, document, &target).await
        })
    }
}
