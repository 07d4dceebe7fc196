//! Runs many renders with idempotency keys, a few at a time.
//!
//! A batch adds little of its own. Give its client a [ledger](crate::ledger), so that running it
//! again pays for nothing twice, and [pacing](crate::Pacing), so that no job fails on the rate limit.
//!
//! ```
//! use polipage::batch::Job;
//! use polipage::ledger::Ledger;
//! use polipage::types::RenderRequest;
//! use polipage::{Data, Pacing};
//!
//! # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let (api, directory) = (polipage::testing::FakeApi::start()?, tempfile::tempdir()?);
//! # let (builder, out) = (api.builder(), directory.path());
//! let client = builder.ledger(Ledger::in_memory()).pacing(Pacing::learn()).build()?;
//!
//! let mut jobs = Vec::new();
//! for number in 1..=3 {
//!     let data = Data::new(&serde_json::json!({ "number": number }))?;
//!     let job = Job::new(format!("invoice-{number}"), RenderRequest::new("billing", "invoice", data));
//!     jobs.push(job.save_to(out.join(format!("{number}.pdf"))));
//! }
//! let mut outcomes = client.batch(jobs).concurrency(4).run();
//! while let Some(outcome) = outcomes.next().await {
//!     match outcome.result {
//!         Ok(delivery) => println!("{}: {delivery:?}", outcome.key),
//!         Err(error) => eprintln!("{} failed: {error}", outcome.key),
//!     }
//! }
//! if let Some(error) = outcomes.stopped_by() {
//!     eprintln!("the other jobs were not started: {error}");
//! }
//! client.ledger().close().await?;
//! # assert_eq!(api.documents().len(), 3); Ok(()) }
//! ```

mod attempt;
mod control;
mod job;
mod jobs;
mod order;
mod outcome;
mod work;

use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use futures_util::stream::{BoxStream, Stream, StreamExt};
use tokio::task::JoinError;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;
use tracing::Instrument;

use crate::client::Client;
use crate::error::Error;
use crate::runtime::CallOptions;
pub use attempt::AttemptEvent;
use attempt::OnAttempt;
use control::Control;
#[doc(hidden)]
pub use control::Wait;
pub use job::Job;
pub use jobs::Jobs;
pub use outcome::{Delivery, Outcome};

/// Enough to reach the API's rate limit, yet few enough that a kill leaves few renders in doubt.
const DEFAULT_CONCURRENCY: usize = 8;
/// Long enough for a server to restart.
const DEFAULT_WAIT_FOR_API: Duration = Duration::from_mins(1);

impl Client {
    /// Prepares to render each of `jobs`: a `Vec` or a `Stream`. See [`batch`](crate::batch).
    pub fn batch<'a, Kind>(&self, jobs: impl Jobs<'a, Kind>) -> Batch<'a> {
        Batch {
            client: self.clone(),
            jobs: jobs.into_job_stream(),
            concurrency: DEFAULT_CONCURRENCY,
            overlap: 0,
            timeout: DEFAULT_WAIT_FOR_API,
            on_attempt: None,
            options: self.call_options(),
        }
    }
}

/// A batch that has not started.
#[must_use = "nothing is rendered until `run` is polled"]
pub struct Batch<'a> {
    client: Client,
    jobs: BoxStream<'a, Job>,
    concurrency: usize,
    overlap: usize,
    timeout: Duration,
    on_attempt: Option<Arc<OnAttempt>>,
    options: CallOptions,
}

impl<'a> Batch<'a> {
    /// Sets how many jobs may run, or be in memory, at once: 8 by default, and at least 1.
    pub fn concurrency(mut self, jobs: usize) -> Self {
        self.concurrency = jobs.max(1);
        self
    }

    /// Lets this many extra jobs run at once, to look up their keys or to save their files.
    ///
    /// This speeds up a batch with a ledger and files. The renders in flight, which a kill or an outage
    /// can leave in doubt, are still limited to [`concurrency`](Self::concurrency).
    pub fn overlap(mut self, jobs: usize) -> Self {
        self.overlap = jobs;
        self
    }

    /// Sets how long to wait for an outage to end, one minute by default.
    ///
    /// At the first failure that may be an outage, the batch stops sending renders. It polls an
    /// unbilled route until the API responds, and then tries one job before the rest. A job that
    /// failed and cannot have stored anything is sent again.
    ///
    /// The batch also stops if the rate limit rejects every attempt for `timeout` longer than the wait
    /// that the API asked for.
    pub fn wait_for_api(mut self, timeout: Duration) -> Self {
        self.timeout = timeout;
        self
    }

    /// Calls `hook` before each render is sent and when it ends, so you can keep a record of each key.
    ///
    /// The hook sees a document as soon as the response arrives, before the ledger write and the
    /// download. The job waits for the hook, so keep it short. It requires a ledger.
    pub fn on_attempt(mut self, hook: impl Fn(&AttemptEvent<'_>) + Send + Sync + 'static) -> Self {
        self.on_attempt = Some(Arc::new(hook));
        self
    }

    /// Stops gracefully when `token` is cancelled: renders in flight finish, with their downloads, and
    /// no further attempt starts. A job that was waiting ends with `aborted`.
    pub fn stop_on(mut self, token: CancellationToken) -> Self {
        self.options.stop = Some(token);
        self
    }

    /// Stops at once when `token` is cancelled. Renders in flight are then in doubt.
    pub fn cancel_on(mut self, token: CancellationToken) -> Self {
        self.options.cancel = Some(token);
        self
    }

    /// Returns a stream with an outcome for each job that is started, in order of completion.
    ///
    /// Jobs are tokio tasks, so a slow reader causes no timeouts. A panic in your middleware fails only
    /// that job, with `middleware_error`. Dropping the stream ends the jobs like any dropped
    /// [call](crate::Call). To end early and still get their outcomes and files, use [`stop_on`](Self::stop_on).
    pub fn run(self) -> Outcomes<'a> {
        let Self { client, jobs, concurrency, overlap, timeout, on_attempt, mut options } = self;
        // A child token lets a failing batch stop itself without cancelling the caller's token.
        let stop = options.stop.unwrap_or_default().child_token();
        options.stop = Some(stop.clone());
        let control = Arc::new(Control::new(stop.clone(), timeout, concurrency));

        let jobs = jobs
            .take_until(stop.cancelled_owned())
            .take_until(options.cancel.clone().unwrap_or_default().cancelled_owned());
        let shared = Arc::clone(&control);
        let mut queue = order::JobQueue::default();
        let tasks = jobs.enumerate().map(move |(index, job)| {
            let mut ticket = queue.join();
            let (client, options, control) = (client.clone(), options.clone(), Arc::clone(&shared));
            let on_attempt = on_attempt.clone();
            let task = async move {
                let outcome =
                    work::run(&job, index, &mut ticket, &client, &control, on_attempt, options)
                        .await;
                control.job_ended(&outcome.result);
                ticket.leave().await;
                outcome
            };
            AbortOnDropHandle::new(tokio::spawn(task.in_current_span()))
        });
        let ended = tasks.buffer_unordered(concurrency.saturating_add(overlap));
        let outcomes = ended.filter_map(async |task| outcome_of(task));
        Outcomes { outcomes: outcomes.boxed(), control }
    }
}

/// Returns a task's outcome, or `None` if its runtime shut down. Propagates a panic in the SDK's code.
fn outcome_of(task: Result<Outcome, JoinError>) -> Option<Outcome> {
    match task {
        Ok(outcome) => Some(outcome),
        Err(error) if error.is_panic() => std::panic::resume_unwind(error.into_panic()),
        Err(_) => None,
    }
}

/// The outcomes of a batch's jobs, in the order that they end.
#[must_use = "streams do nothing unless polled"]
pub struct Outcomes<'a> {
    outcomes: BoxStream<'a, Outcome>,
    control: Arc<Control>,
}

impl Outcomes<'_> {
    /// Returns the next outcome, or `None` at the end, without needing a `Stream` extension trait.
    pub async fn next(&mut self) -> Option<Outcome> {
        self.outcomes.next().await
    }

    /// Returns the error that stopped the batch because it would have failed every job, if any.
    ///
    /// The causes are a rejected API key, a quota, a missing project or template, a broken ledger, a
    /// full disk, a certificate from an unknown CA, an outage that outlasts [`Batch::wait_for_api`],
    /// and 25 failed jobs in a row beyond those in flight.
    #[must_use]
    pub fn stopped_by(&self) -> Option<&Error> {
        self.control.stopped_by()
    }

    /// Returns what the batch is currently waiting for, to show beside its progress.
    #[doc(hidden)]
    #[must_use]
    pub fn waiting_for(&self) -> Option<Wait> {
        self.control.waiting_for()
    }
}

impl Stream for Outcomes<'_> {
    type Item = Outcome;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Outcome>> {
        self.outcomes.poll_next_unpin(context)
    }
}

impl fmt::Debug for Batch<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Batch").field("concurrency", &self.concurrency).finish_non_exhaustive()
    }
}

impl fmt::Debug for Outcomes<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Outcomes").field("stopped_by", &self.stopped_by()).finish_non_exhaustive()
    }
}
