//! One job of a batch, from its key to its file.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use tokio::time::sleep;

use super::order::InLine;
use super::outcome::{Delivery, Outcome};
use super::watch::Watch;
use crate::client::{Client, Pending, Scope};
use crate::download::{self, Target};
use crate::error::{Error, ErrorKind};
use crate::ledger::{Entry, EntryState};
use crate::response::Response;
use crate::runtime::CallOptions;
use crate::runtime::policy::outage::Step;
use crate::types::{Document, RenderRequest};

/// The waits before each further download, in milliseconds. The first is none, since the usual cause
/// is a link that has expired. The rest outlast a fault of a few seconds at the storage.
const DOWNLOAD_WAITS: [u64; 5] = [0, 100, 300, 1000, 3000];

/// A render with its idempotency key.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Job {
    key: String,
    request: RenderRequest,
    path: Option<PathBuf>,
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
        in_line: &mut InLine,
        client: &Client,
        watch: &Watch,
        mut options: CallOptions,
    ) -> Outcome {
        options.idempotency_key = Some(self.key.clone());
        let mut outcome = Outcome::not_started(index, self.key.clone());
        let (job, known) = (&self, &mut outcome);
        let result = async {
            let entry = job.entry(client, options.clone()).await?;
            options.is_key_new = job.path.is_some() && entry.is_none();
            let entry = entry.filter(|entry| entry.is_for(&job.request));
            Pending::new(client, "batch", options, move |scope| async move {
                Work { job, client, watch, scope, outcome: known }.deliver(entry, in_line).await
            })
            .await
        };
        let result = result.await;
        outcome.end(result);
        outcome
    }

    /// What the ledger knows of the key, if there is a ledger and a file that may be saved already.
    async fn entry(&self, client: &Client, options: CallOptions) -> Result<Option<Entry>, Error> {
        if client.keys().is_none() || self.path.is_none() {
            return Ok(None);
        }
        Pending::new(client, "batch.lookup", options, |scope| async move {
            scope.call.waiting(client.ledger().lookup(&self.key).into_future()).await?
        })
        .await
    }
}

/// A job under way. It writes what it learns into `outcome` at once, so that no failure loses it.
struct Work<'a> {
    job: &'a Job,
    client: &'a Client,
    watch: &'a Watch,
    scope: Scope,
    outcome: &'a mut Outcome,
}

impl Work<'_> {
    /// `entry` is the ledger's, if the key was used with this input.
    async fn deliver(
        mut self,
        entry: Option<Entry>,
        in_line: &mut InLine,
    ) -> Result<Delivery, Error> {
        let Some(path) = &self.job.path else {
            return Ok(delivery(&self.render(None, in_line).await?));
        };
        if let Some(entry) = &entry
            && self.scope.call.waiting(is_saved(entry, path)).await?
        {
            self.outcome.document_id.clone_from(&entry.document_id);
            self.outcome.possible_duplicates = entry.unaccounted;
            self.outcome.pdf_sha256 = entry.pdf_sha256.as_deref().map(download::normalize_hash);
            self.outcome.request_id.clone_from(&entry.request_id);
            self.outcome.stored_at = Some(entry.updated_at);
            return Ok(Delivery::AlreadySaved);
        }

        let target = self.scope.call.waiting(Target::check(path.clone())).await??;
        let document = self.render(entry, in_line).await?;
        let saved = self.save(&document, &target).await;
        saved.map_err(|error| error.about_document(&document.document_id))?;
        self.note_hash(&document, path).await;
        Ok(delivery(&document))
    }

    async fn render(
        &mut self,
        entry: Option<Entry>,
        in_line: &mut InLine,
    ) -> Result<Response<Document>, Error> {
        let Self { job, client, watch, scope, outcome } = self;
        let is_claimed = entry.as_ref().is_some_and(|entry| entry.state == EntryState::Held);
        let _counted = is_claimed.then(|| Counted::new(&watch.claimed));
        let render = || client.render(&job.request).within(scope);
        let _place = scope.call.waiting(in_line.then(watch.places.acquire())).await?;
        let rendered = watch.make(Step::Render, client, scope, render).await;
        // Before the place goes to the next job.
        let document = rendered.inspect_err(|error| watch.doom.stop_if_doomed_by(error))?;

        outcome.document_id = Some(document.document_id.clone());
        outcome.possible_duplicates = document.possible_duplicates();
        outcome.diagnostics.clone_from(&document.diagnostics);
        outcome.stored_at = Some(document.created_at);
        outcome.request_id = if document.replayed() {
            entry.and_then(|entry| entry.request_id)
        } else {
            document.request_id().map(str::to_owned)
        };
        outcome.response = Some(document.clone());
        Ok(document)
    }

    async fn save(&self, rendered: &Response<Document>, target: &Target) -> Result<(), Error> {
        let Self { client, watch, scope, .. } = self;
        let mut progress = rendered.progress;
        let mut result = download::to_file(scope, rendered, target).await;
        for wait in DOWNLOAD_WAITS.map(Duration::from_millis) {
            let has_failed = result.as_ref().is_err_and(|it| it.kind() == ErrorKind::Download);
            if !has_failed || scope.call.waiting(sleep(wait)).await.is_err() {
                break;
            }
            let fetch = || client.get_document(&rendered.document_id).within(scope);
            let fresh = watch.make(Step::Fetch, client, scope, fetch).await;
            progress.attempts += fresh.as_ref().map_or_else(Error::attempts, Response::attempts);
            result = match fresh {
                Ok(fresh) => download::to_file(scope, &fresh, target).await,
                Err(error) => Err(error),
            };
        }
        result.map_err(|error| error.after(progress))
    }

    /// The API need not give a PDF's hash, and the next run tells by that whether the file is saved.
    async fn note_hash(&mut self, document: &Response<Document>, path: &Path) {
        let given = document.sha256.as_deref().map(download::normalize_hash);
        self.outcome.pdf_sha256 = given.filter(|hash| !hash.is_empty());
        let is_recorded = !document.replayed() && self.outcome.pdf_sha256.is_some();
        if self.outcome.pdf_sha256.is_none() {
            let hashed = self.scope.call.finishing(download::hash_file(path)).await;
            self.outcome.pdf_sha256 = hashed.ok().and_then(Result::ok);
        }
        if let Some(hash) = self.outcome.pdf_sha256.clone()
            && self.client.keys().is_some()
            && !is_recorded
        {
            let id = document.document_id.clone();
            let recorded = self.client.ledger().record_hash(&self.job.key, id, hash);
            // Should this fail, the next run only downloads the PDF again.
            _ = self.scope.call.finishing(recorded.into_future()).await;
        }
    }
}

fn delivery(document: &Response<Document>) -> Delivery {
    if document.replayed() { Delivery::Replayed } else { Delivery::Rendered }
}

/// A file alone proves nothing: it may be damaged, or from another environment or other data.
async fn is_saved(entry: &Entry, path: &Path) -> bool {
    let Some(recorded) = entry.pdf_sha256.as_deref() else { return false };
    download::hash_file(path).await.is_ok_and(|hash| hash == download::normalize_hash(recorded))
}

/// Adds one to a count, for as long as it lives.
struct Counted<'a>(&'a AtomicUsize);

impl<'a> Counted<'a> {
    fn new(count: &'a AtomicUsize) -> Self {
        count.fetch_add(1, Ordering::Relaxed);
        Self(count)
    }
}

impl Drop for Counted<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::Relaxed);
    }
}
