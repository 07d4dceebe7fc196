//! Handwritten helpers on top of the generated operations and types. They contain no retry logic.

use std::fmt;
use std::path::PathBuf;

use bytes::Bytes;
use http::Method;

use crate::binding::{RawResponse, UnknownRoutes};
use crate::client::{Call, Client, Scope, spawn_call};
use crate::download::{self, Target};
use crate::error::{Error, ErrorKind};
use crate::generated::methods::USUAL_CREDENTIALS;
use crate::ledger::{Entry, input_hash};
use crate::response::Response;
use crate::runtime::crypto::Sha256;
use crate::runtime::crypto::normalize_hash;
use crate::types::{
    Blob, Document, ErrorCode, FileEncoding, Html, IntegrityMatches, IntegrityRequest, ProjectFile,
    RenderRequest,
};

/// A rendered PDF, in memory.
#[derive(Clone, PartialEq)]
#[non_exhaustive]
pub struct Pdf {
    /// The file's contents.
    pub bytes: Bytes,
    /// The stored document, with its id and the render's diagnostics.
    pub document: Document,
}

impl fmt::Debug for Pdf {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pdf")
            .field("bytes", &self.bytes.len())
            .field("document", &self.document)
            .finish()
    }
}

impl Client {
    /// Calls a route that this version does not know, under the same policy as the others.
    ///
    /// `path` starts with `/` and is appended to the base URL. It is sent unchanged, so percent-encode
    /// any text that you put in it. A POST or a PATCH is assumed to be able to store a document.
    /// A ledger does not cover this call.
    pub fn request(&self, method: Method, path: impl Into<String>) -> Call<'_, RawResponse> {
        static ROUTES: UnknownRoutes = UnknownRoutes::new(USUAL_CREDENTIALS);
        ROUTES.call(self, method, path.into())
    }
}

/// Calls made of several steps. Their options apply to all the steps.
impl Client {
    /// Renders a template and downloads the PDF into memory.
    ///
    /// If only the download fails, the document is paid for and [`Error::document_id`] returns its id.
    pub fn render_pdf<'a>(&'a self, request: &'a RenderRequest) -> Call<'a, Pdf> {
        Call::new(self, "render_pdf", move |scope| async move {
            let document = self.render(request).within(&scope).await?;
            let bytes = download::to_memory(&scope, &document).await;
            let bytes = bytes.map_err(|error| error.after(document.progress))?;
            Ok(document.map(|document| Pdf { bytes, document }))
        })
    }

    /// Renders a template and saves the PDF, as [`Download::save`](crate::Download::save) does.
    ///
    /// The path is checked first, so no render is billed for a path that cannot be written.
    pub fn render_to_file<'a>(
        &'a self,
        request: &'a RenderRequest,
        path: impl Into<PathBuf>,
    ) -> Call<'a, Document> {
        let path = path.into();
        Call::new(self, "render_to_file", move |scope| async move {
            if !scope.call.options.is_detached {
                return self.render_and_save(request, path, &scope).await;
            }
            // The file is part of the result, so the download must also outlive the caller.
            let (client, request, inner) = (self.clone(), request.clone(), scope.clone());
            spawn_call(async move { client.render_and_save(&request, path, &inner).await }, None)
                .await
        })
    }

    async fn render_and_save(
        &self,
        request: &RenderRequest,
        path: PathBuf,
        scope: &Scope,
    ) -> Result<Response<Document>, Error> {
        let target = scope.call.waiting(Target::check(path)).await??;
        let document = self.render(request).within(scope).await?;
        let saved = download::to_file(scope, &document, &target).await;
        saved.map_err(|error| error.after(document.progress))?;
        Ok(document)
    }

    /// Finds the stored documents with this SHA-256: 64 hex digits in either case, with or without `sha256:`.
    pub fn verify_hash<'a>(&'a self, sha256: &'a str) -> Call<'a, IntegrityMatches> {
        const SHA256_BYTES: usize = 32;
        Call::new(self, "verify_hash", move |scope| async move {
            let hash = normalize_hash(sha256);
            hex::decode_to_slice(&hash, &mut [0; SHA256_BYTES])
                .map_err(|_| Error::invalid("a SHA-256 must be 64 hex digits"))?;
            self.verify(hash, &scope).await
        })
    }

    /// Finds the stored documents whose content matches these bytes. Only the hash is sent.
    pub fn verify_bytes<'a>(&'a self, pdf: &'a [u8]) -> Call<'a, IntegrityMatches> {
        Call::new(self, "verify_bytes", move |scope| async move {
            self.verify(Sha256::of(pdf), &scope).await
        })
    }

    /// Finds the stored documents whose content matches this file. Only the hash is sent.
    pub fn verify_file(&self, path: impl Into<PathBuf>) -> Call<'_, IntegrityMatches> {
        let path = path.into();
        Call::new(self, "verify_file", move |scope| async move {
            let hash = scope.call.waiting(download::hash_file(&path)).await??;
            self.verify(hash, &scope).await
        })
    }

    async fn verify(
        &self,
        hash: String,
        scope: &Scope,
    ) -> Result<Response<IntegrityMatches>, Error> {
        self.verify_integrity(&IntegrityRequest::new(hash)).within(scope).await
    }
}

impl Response<Html> {
    /// Returns the page count of the previewed document, if the API sent one.
    #[must_use]
    pub fn page_count(&self) -> Option<u32> {
        self.headers().get("x-document-page-count")?.to_str().ok()?.parse().ok()
    }
}

impl ProjectFile {
    /// Creates a file with any contents. Text is sent unchanged, and anything else in base64.
    #[must_use]
    pub fn from_bytes(path: impl Into<String>, contents: impl AsRef<[u8]>) -> Self {
        match str::from_utf8(contents.as_ref()) {
            Ok(text) if !text.contains('\0') => Self::new(path, FileEncoding::Utf8, text),
            _ => Self::new(path, FileEncoding::Base64, Blob::encode(contents.as_ref())),
        }
    }
}

impl Error {
    /// Returns the API's error code, if the error came from the API.
    #[must_use]
    pub fn api_code(&self) -> Option<ErrorCode> {
        (self.kind() == ErrorKind::Api).then(|| self.code().into())
    }
}

impl Entry {
    /// Returns whether the key was used with this input. A render with different input is a conflict.
    #[must_use]
    pub fn is_for(&self, request: &RenderRequest) -> bool {
        self.has_input(&input_hash(request))
    }
}
