//! Work that continues when its caller's future is dropped.

use std::panic::{self, AssertUnwindSafe};

use futures_util::FutureExt;
use tokio::sync::oneshot;
use tokio_util::sync::{CancellationToken, DropGuard};
use tracing::instrument::WithSubscriber;
use tracing::subscriber::NoSubscriber;
use tracing::{Dispatch, Instrument};

use crate::error::Error;

/// Runs `work` as a task. Dropping the future before it ends cancels `stop`, and nothing else.
pub(crate) fn spawn_call<T: Send + 'static>(
    work: impl Future<Output = Result<T, Error>> + Send + 'static,
    stop: Option<CancellationToken>,
) -> impl Future<Output = Result<T, Error>> {
    // An unawaited result is dropped inside the task, so the task's subscriber gets what the drop logs.
    let (sender, result) = oneshot::channel();
    let task = AssertUnwindSafe(work).catch_unwind().map(|result| _ = sender.send(result));
    // Setting a subscriber, even an empty one, permanently stops `tracing` from forwarding to `log`.
    if tracing::dispatcher::get_default(Dispatch::is::<NoSubscriber>) {
        tokio::spawn(task);
    } else {
        tokio::spawn(task.in_current_span().with_current_subscriber());
    }

    let stop_on_drop = stop.map(CancellationToken::drop_guard);
    result.map(|result| {
        stop_on_drop.map(DropGuard::disarm);
        match result {
            Ok(Ok(result)) => result,
            Ok(Err(panic)) => panic::resume_unwind(panic),
            // The task's runtime shut down and its state is lost, so a document may have been stored.
            Err(_) => Err(Error::aborted().with(|details| details.possible_documents = 1)),
        }
    })
}
