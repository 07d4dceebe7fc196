//! Work that goes on when its caller's future is dropped.

use std::panic::{self, AssertUnwindSafe};

use futures_util::FutureExt;
use tokio::sync::oneshot;
use tokio_util::sync::{CancellationToken, DropGuard};
use tracing::instrument::WithSubscriber;
use tracing::subscriber::NoSubscriber;
use tracing::{Dispatch, Instrument};

use crate::error::Error;

/// Runs `work` as a task. Dropping the future before it ends cancels `stop`, and nothing else.
pub(crate) fn in_task<T: Send + 'static>(
    work: impl Future<Output = Result<T, Error>> + Send + 'static,
    stop: Option<CancellationToken>,
) -> impl Future<Output = Result<T, Error>> {
    // A result that nobody awaits is dropped within the task, so its subscriber gets what that logs.
    let (sender, result) = oneshot::channel();
    let task = AssertUnwindSafe(work).catch_unwind().map(|result| _ = sender.send(result));
    // Setting a subscriber, even an empty one, stops `tracing` from forwarding to `log` for good.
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
            // Its runtime has ended, and taken with it what the call knew.
            Err(_) => Err(Error::aborted().with(|details| details.possible_documents = 1)),
        }
    })
}
