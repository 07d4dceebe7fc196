//! A PDF in chunks.

use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll};

use bytes::Bytes;
use futures_util::stream::{self, BoxStream, Stream, StreamExt};

use super::fetch::Fetch;
use crate::error::Error;

/// The chunks of a PDF, as they arrive.
///
/// Truncation or a hash mismatch is only reported at the end, as the last item. The PDF is valid only
/// if the stream ends without an error.
#[must_use = "streams do nothing unless polled"]
pub struct PdfStream(Parts);

struct Parts {
    chunks: BoxStream<'static, Result<Bytes, Error>>,
    document_id: String,
    length: Option<u64>,
}

impl PdfStream {
    pub(super) fn new(fetch: Fetch) -> Self {
        let (document_id, length) = (fetch.document_id.clone(), fetch.length());
        let chunks = stream::try_unfold(fetch, |mut fetch| async move {
            Ok(fetch.next().await?.map(|chunk| (chunk, fetch)))
        });
        Self(Parts { chunks: chunks.fuse().boxed(), document_id, length })
    }

    /// Returns the id of the document that this PDF belongs to.
    #[must_use]
    pub fn document_id(&self) -> &str {
        &self.0.document_id
    }

    /// Returns the length of the entire PDF, if the storage server sent it.
    #[must_use]
    pub fn content_length(&self) -> Option<u64> {
        self.0.length
    }

    /// Returns the next chunk, or `None` at the end, without needing a `Stream` extension trait.
    ///
    /// # Errors
    /// `DOWNLOAD_FAILED` or `aborted`, after which the stream has ended.
    pub async fn chunk(&mut self) -> Result<Option<Bytes>, Error> {
        self.0.chunks.next().await.transpose()
    }
}

impl Stream for PdfStream {
    type Item = Result<Bytes, Error>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        self.0.chunks.poll_next_unpin(context)
    }
}

impl fmt::Debug for PdfStream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PdfStream").finish_non_exhaustive()
    }
}

#[cfg(feature = "blocking")]
pub use reader::PdfReader;

#[cfg(feature = "blocking")]
mod reader {
    use std::fmt;
    use std::io::{self, Read};
    use std::sync::Arc;

    use bytes::{Buf, Bytes};

    use super::PdfStream;
    use crate::background::Background;
    use crate::error::Error;

    /// A blocking reader of a PDF as it arrives. Its `io::Error`s wrap an [`Error`].
    pub struct PdfReader {
        stream: PdfStream,
        runtime: Arc<Background>,
        /// The unread part of a chunk. An error is kept, so a later read cannot look like end of file.
        rest: Result<Bytes, Error>,
    }

    impl PdfReader {
        pub(in crate::download) fn new(stream: PdfStream, runtime: Arc<Background>) -> Self {
            Self { stream, runtime, rest: Ok(Bytes::new()) }
        }
    }

    impl fmt::Debug for PdfReader {
        fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.debug_struct("PdfReader").finish_non_exhaustive()
        }
    }

    impl Read for PdfReader {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            while self.rest.as_ref().is_ok_and(Bytes::is_empty) {
                match self.runtime.block_on(self.stream.chunk()).transpose() {
                    Some(chunk) => self.rest = chunk,
                    None => return Ok(0),
                }
            }
            self.rest
                .as_mut()
                .map_err(|error| io::Error::other(error.clone()))?
                .reader()
                .read(buffer)
        }
    }
}
