//! Runs one job of a batch, from looking up its key to saving its file.

use std::path::Path;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use tokio::time::{sleep, timeout};

use super::attempt::{JobSupervisor, OnAttempt};
use super::control::Control;
use super::job::Job;
use super::order::Ticket;
use super::outcome::{Delivery, Outcome};
use crate::client::{Client, Pending, Scope};
use crate::download::{self, Target};
use crate::error::{Error, ErrorKind};
use crate::ledger::{Entry, EntryState, Payment, entry_after, input_hash};
use crate::response::Response;
use crate::runtime::crypto::normalize_hash;
use crate::runtime::ledger::{check_key, erased, forgotten};
use crate::runtime::policy::health::Step;
use crate::runtime::policy::{Duplicates, Event, Facts, Id, Receipt, Verdict};
use crate::runtime::{CallOptions, Random, lock};
use crate::types::Document;

/// The delays before each download retry, in milliseconds. The first is zero, since the usual cause
/// is an expired link. The rest outlast a storage failure of a few seconds.
const DOWNLOAD_WAITS: [u64; 5] = [0, 100, 300, 1000, 3000];
/// The time after which a download is reported as delaying the batch.
const SLOW_DOWNLOAD: Duration = Duration::from_secs(3);
/// The timeout of the final ledger lookup, which a job makes after it has its result.
const LAST_LOOKUP_TIMEOUT: Duration = Duration::from_secs(5);

pub(super) async fn run(
    job: &Job,
    index: usize,
    ticket: &mut Ticket,
    client: &Client,
    control: &Arc<Control>,
    on_attempt: Option<Arc<OnAttempt>>,
    mut options: CallOptions,
) -> Outcome {
    let mut outcome = Outcome::not_started(index, job.key.clone());
    let known = &mut outcome;
    let result = async {
        let entry = first_lookup(job, client, options.clone()).await?;
        let state = entry.as_ref().map(|entry| entry.state);
        let supervisor = JobSupervisor {
            index,
            key: job.key.clone(),
            known: job.noted.as_ref().map_or_else(Facts::default, |own| own.stored.facts.clone()),
            accepted_doubts: job.accepted_doubts.clone(),
            control: Arc::clone(control),
            on_attempt,
        };
        options.supervisor = Some(Arc::new(supervisor));
        options.idempotency_key = Some(job.key.clone());
        options.is_key_new = state == Some(EntryState::Free);
        known.entry = entry;
        if job.allows_duplicates {
            options.duplicates = Duplicates::Allowed;
        }
        Pending::new(client, "batch", options, move |scope| async move {
            let mut work = RunningJob { job, client, control, scope, outcome: known };
            let delivered = work.deliver(ticket).await;
            work.last_lookup(delivered).await
        })
        .await
    };
    let result = result.await;
    outcome.end(result);
    outcome
}

/// Returns the key's ledger entry, if the job has a record to merge or its file may already be saved.
async fn first_lookup(
    job: &Job,
    client: &Client,
    options: CallOptions,
) -> Result<Option<Entry>, Error> {
    let (keys, event) = match (client.ledger_keys(), &job.noted) {
        (_, Some(own)) if own.key != job.key => {
            return Err(Error::invalid("a job was given the record of another key"));
        }
        (Some(keys), Some(own)) => {
            (keys, check_key(&job.key).map(|()| Event::Merge(own.stored.facts.clone()))?)
        }
        (Some(keys), None) if job.path.is_some() => (keys, Event::Read),
        (None, Some(_)) => {
            return Err(Error::invalid(
                "a job with a record of its key needs a client with a ledger",
            ));
        }
        (_, None) => return Ok(None),
    };
    Pending::new(client, "batch.lookup", options, |scope| async move {
        let reply = scope.call.waiting(async { keys.submit(&job.key, event).await }).await??;
        if reply.verdict == Verdict::Forgotten {
            return Err(forgotten(&job.key));
        }
        Ok(Some(entry_after(keys, &job.key, reply)))
    })
    .await
}

/// A running job. It writes each result into `outcome` immediately, so a later failure loses nothing.
struct RunningJob<'a> {
    job: &'a Job,
    client: &'a Client,
    control: &'a Control,
    scope: Scope,
    outcome: &'a mut Outcome,
}

impl RunningJob<'_> {
    async fn deliver(&mut self, ticket: &mut Ticket) -> Result<Delivery, Error> {
        let Some(path) = &self.job.path else {
            return Ok(delivery(&self.render(ticket).await?));
        };
        if let Some(entry) = self.outcome.entry.as_ref().filter(|it| it.document_id.is_some())
            && let Ok(Some(paid)) = entry.document_for(&input_hash(&self.job.request))
            && self.scope.call.waiting(is_saved(path, &paid)).await?
        {
            self.outcome.possible_duplicates = entry.possible_duplicates;
            self.outcome.stored_at = Some(paid.sent_at());
            self.outcome.document_id = paid.document_id;
            self.outcome.pdf_sha256 = paid.pdf_sha256;
            self.outcome.request_id = paid.request_id;
            return Ok(Delivery::AlreadySaved);
        }

        let checked = Target::check_after(path.clone(), lock(&self.control.last_saved).clone());
        let target = self.scope.call.waiting(checked).await??;
        let document = self.render(ticket).await?;
        let saved = self.save(&document, &target).await;
        *lock(&self.control.last_saved) = saved.is_ok().then_some(target);
        saved.map_err(|error| error.with_document_id(&document.document_id))?;
        self.record_hash(&document, path).await;
        Ok(delivery(&document))
    }

    async fn render(&mut self, ticket: &mut Ticket) -> Result<Response<Document>, Error> {
        let Self { job, client, control, scope, outcome, .. } = self;
        let is_claimed =
            outcome.entry.as_ref().is_some_and(|entry| entry.state == EntryState::Held);
        let _counted = is_claimed.then(|| CounterGuard::new(&control.claimed));
        let render = || client.render(&job.request).within(scope);
        let _permit = scope.call.waiting(ticket.then(control.permits.acquire())).await?;
        let document = control.make(Step::Render, client, scope, render).await?;

        outcome.document_id = Some(document.document_id.clone());
        outcome.possible_duplicates = document.possible_duplicates();
        outcome.diagnostics.clone_from(&document.diagnostics);
        outcome.stored_at = Some(document.created_at);
        outcome.request_id = if document.replayed() {
            let mut known = outcome.entry.iter().flat_map(Entry::payments);
            known.find(|it| it.document_id == outcome.document_id).and_then(|it| it.request_id)
        } else {
            document.request_id().map(str::to_owned)
        };
        outcome.response = Some(document.clone());
        Ok(document)
    }

    async fn save(&self, rendered: &Response<Document>, target: &Target) -> Result<(), Error> {
        let Self { client, control, scope, .. } = self;
        let mut progress = rendered.progress;
        let mut result = self.download(rendered, target).await;
        for wait in DOWNLOAD_WAITS.map(Duration::from_millis) {
            let has_failed = result.as_ref().is_err_and(|it| it.kind() == ErrorKind::Download);
            if !has_failed || scope.call.waiting(sleep(wait)).await.is_err() {
                break;
            }
            let fetch = || client.get_document(&rendered.document_id).within(scope);
            let fresh = control.make(Step::Fetch, client, scope, fetch).await;
            progress.attempts += fresh.as_ref().map_or_else(Error::attempts, Response::attempts);
            result = match fresh {
                Ok(fresh) => self.download(&fresh, target).await,
                Err(error) => Err(error),
            };
        }
        result.map_err(|error| error.after(progress))
    }

    async fn download(&self, document: &Document, target: &Target) -> Result<(), Error> {
        let mut saved = pin!(download::to_file(&self.scope, document, target));
        if let Ok(result) = timeout(SLOW_DOWNLOAD, &mut saved).await {
            return result;
        }
        let _counted = CounterGuard::new(&self.control.slow_downloads);
        saved.await
    }

    /// Reads the key's entry again, since the key may have been erased while its PDF was downloading.
    async fn last_lookup(&mut self, result: Result<Delivery, Error>) -> Result<Delivery, Error> {
        let needs_lookup = match &result {
            Ok(delivery) => *delivery != Delivery::AlreadySaved && self.job.path.is_some(),
            Err(error) => error.may_have_stored() || error.kind() == ErrorKind::Erased,
        };
        let Some(keys) = self.client.ledger_keys().filter(|_| needs_lookup) else { return result };
        let lookup = timeout(LAST_LOOKUP_TIMEOUT, keys.submit(&self.job.key, Event::Read));
        // If the ledger has failed in the meantime, the result is kept. The next run checks again.
        let Ok(Ok(Ok(reply))) = self.scope.call.finishing(lookup).await else { return result };
        let entry = self.outcome.entry.insert(entry_after(keys, &self.job.key, reply));
        if entry.state != EntryState::Erased {
            return result;
        }
        if let (Ok(_), Some(path)) = (&result, &self.job.path) {
            download::remove_file(path).await?;
        }
        Err(erased(&self.job.key).with(|details| {
            details.document_id = entry.document_id.clone();
            details.possible_documents = entry.stored.state().possible_documents();
        }))
    }

    /// Records the PDF's hash, which the API may omit. The next run uses it to recognize a saved file.
    async fn record_hash(&mut self, document: &Response<Document>, path: &Path) {
        let given = document.sha256.as_deref().map(normalize_hash);
        self.outcome.pdf_sha256 = given.filter(|hash| !hash.is_empty());
        let is_recorded = !document.replayed() && self.outcome.pdf_sha256.is_some();
        if self.outcome.pdf_sha256.is_none() {
            let hashed = self.scope.call.finishing(download::hash_file(path)).await;
            self.outcome.pdf_sha256 = hashed.ok().and_then(Result::ok);
        }
        if let Some(hash) = self.outcome.pdf_sha256.clone()
            && let Some(keys) = self.client.ledger_keys()
            && !is_recorded
        {
            let receipt =
                Receipt { document_id: document.document_id.clone(), pdf_sha256: Some(hash) };
            // If this write fails, the only cost is that the next run downloads the PDF again.
            let hashed = Event::Hashed(Id(Random::from_os().id()), receipt);
            _ = self.scope.call.finishing(keys.submit(&self.job.key, hashed)).await;
        }
    }
}

fn delivery(document: &Response<Document>) -> Delivery {
    if document.replayed() { Delivery::Replayed } else { Delivery::Rendered }
}

/// Checks the file's hash, since an existing file may be damaged or from other data or environments.
async fn is_saved(path: &Path, paid: &Payment) -> bool {
    paid.pdf_sha256.is_some() && download::hash_file(path).await.ok() == paid.pdf_sha256
}

/// A guard that increments a counter, and decrements it when dropped.
struct CounterGuard<'a>(&'a AtomicUsize);

impl<'a> CounterGuard<'a> {
    fn new(count: &'a AtomicUsize) -> Self {
        count.fetch_add(1, Ordering::Relaxed);
        Self(count)
    }
}

impl Drop for CounterGuard<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::Relaxed);
    }
}
