//! One job of a batch, from its key to its file.

use std::path::{Path, PathBuf};
use std::time::Duration;

use tokio::time::sleep;

use crate::client::{Client, Pending, Scope};
use crate::download::{self, Target};
use crate::error::{Error, ErrorKind};
use crate::ledger::Entry;
use crate::response::Response;
use crate::runtime::CallOptions;
use crate::types::{Diagnostic, Document, RenderRequest};

/// The waits before each further download, in milliseconds.
const DOWNLOAD_WAITS: [u64; 5] = [0, 100, 300, 1000, 3000];

/// A render with its idempotency key.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Job {
    key: String,
    request: RenderRequest,
    path: Option<PathBuf>,
}

/// How a job got its document.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Delivery {
    /// It was rendered now.
    Rendered,
    /// The ledger knew it, and it was fetched.
    Replayed,
    /// The ledger knew it, and its file was in place. Nothing was sent.
    AlreadySaved,
}

/// How a job ended.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// The job's place in the stream, from 0.
    pub index: usize,
    /// The job's key.
    pub key: String,
    /// Whether the job got all that it asked for.
    pub result: Result<Delivery, Error>,
    /// The stored document. A job that then failed to save it has one too.
    pub document_id: Option<String>,
    /// The diagnostics, if it was rendered now.
    pub diagnostics: Vec<Diagnostic>,
    /// As [`Response::possible_duplicates`](crate::Response::possible_duplicates), if there is a document.
    pub possible_duplicates: u32,
}

impl Job {
    /// A job that renders, and downloads nothing. The key must be plain ASCII.
    pub fn new(key: impl Into<String>, request: RenderRequest) -> Self {
        Self { key: key.into(), request, path: None }
    }

    /// Also saves the PDF, as [`Download::save`](crate::Download::save) does.
    ///
    /// A failed download is tried up to five more times, each with a fresh link, and never rendered again.
    pub fn save_to(mut self, path: impl Into<PathBuf>) -> Self {
        self.path = Some(path.into());
        self
    }

    pub(super) async fn run(
        self,
        index: usize,
        client: &Client,
        mut options: CallOptions,
    ) -> Outcome {
        options.idempotency_key = Some(self.key.clone());
        let mut outcome = Outcome {
            index,
            key: self.key.clone(),
            result: Err(Error::aborted()),
            document_id: None,
            diagnostics: Vec::new(),
            possible_duplicates: 0,
        };
        outcome.result = Pending::new(client, "batch", options, |scope| {
            self.deliver(client, scope, &mut outcome)
        })
        .await;
        if let Err(error) = &outcome.result {
            outcome.document_id = error.document_id().map(str::to_owned);
            outcome.possible_duplicates =
                error.document_id().map_or(0, |_| error.possible_duplicates());
        }
        outcome
    }

    async fn deliver(
        &self,
        client: &Client,
        scope: Scope,
        outcome: &mut Outcome,
    ) -> Result<Delivery, Error> {
        let mut target = None;
        if let Some(path) = &self.path {
            if let Some(entry) = scope.call.waiting(self.already_saved(client, path)).await?? {
                (outcome.document_id, outcome.possible_duplicates) =
                    (entry.document_id, entry.unaccounted);
                return Ok(Delivery::AlreadySaved);
            }
            target = Some((path, scope.call.waiting(Target::check(path.clone())).await??));
        }
        let document = client.render(&self.request).within(&scope).await?;
        let (id, delivery) = (
            document.document_id.clone(),
            if document.replayed() { Delivery::Replayed } else { Delivery::Rendered },
        );
        (outcome.document_id, outcome.possible_duplicates) =
            (Some(id.clone()), document.possible_duplicates());
        outcome.diagnostics.clone_from(&document.diagnostics);
        if let Some((path, target)) = target {
            let is_hash_recorded = !document.replayed()
                && document.sha256.as_ref().is_some_and(|hash| !hash.is_empty());
            save(client, &scope, document, &target)
                .await
                .map_err(|error| error.about_document(&id))?;
            if client.account().is_some() && !is_hash_recorded {
                // Without it, the next run only downloads the PDF again.
                _ = scope.call.finishing(self.record_hash(client, id, path)).await;
            }
        }
        Ok(delivery)
    }

    /// A file alone proves nothing: it may be damaged, or from another environment or other data.
    async fn already_saved(&self, client: &Client, path: &Path) -> Result<Option<Entry>, Error> {
        if client.account().is_none() {
            return Ok(None);
        }
        let entry = client.ledger().lookup(&self.key).await?;
        let Some(entry) = entry.filter(|entry| entry.is_for(&self.request)) else {
            return Ok(None);
        };
        let Some(recorded) = entry.pdf_sha256.as_deref().map(download::normalize_hash) else {
            return Ok(None);
        };
        let is_saved = download::hash_file(path).await.is_ok_and(|hash| hash == recorded);
        Ok(is_saved.then_some(entry))
    }

    /// The API need not give a PDF's hash, and `already_saved` goes by that.
    async fn record_hash(
        &self,
        client: &Client,
        document_id: String,
        path: &Path,
    ) -> Result<(), Error> {
        let hash = download::hash_file(path).await?;
        client.ledger().record_hash(&self.key, document_id, hash).await
    }
}

async fn save(
    client: &Client,
    scope: &Scope,
    rendered: Response<Document>,
    target: &Target,
) -> Result<(), Error> {
    let (mut progress, mut document) = (rendered.progress, rendered.into_inner());
    let mut waits = DOWNLOAD_WAITS.into_iter().map(Duration::from_millis);
    loop {
        let Err(error) = download::to_file(scope, &document, target).await else { return Ok(()) };
        let Some(wait) = waits.next().filter(|_| error.kind() == ErrorKind::Download) else {
            return Err(error.after(progress));
        };
        scope.call.waiting(sleep(wait)).await.map_err(|_| error.after(progress))?;
        let fresh = client.get_document(&document.document_id).within(scope).await;
        progress.attempts += fresh.as_ref().map_or_else(Error::attempts, Response::attempts);
        document = fresh.map_err(|error| error.after(progress))?.into_inner();
    }
}
