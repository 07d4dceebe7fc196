//! Keeps renders in job order, even though key lookups take different amounts of time.

use tokio::sync::oneshot;

/// A job's position in the queue. Dropping it lets the next job proceed.
pub(super) struct Ticket {
    previous: Option<oneshot::Receiver<()>>,
    next: Option<oneshot::Sender<()>>,
}

#[derive(Default)]
pub(super) struct JobQueue {
    last: Option<oneshot::Receiver<()>>,
}

impl JobQueue {
    pub(super) fn join(&mut self) -> Ticket {
        let (sender, receiver) = oneshot::channel();
        Ticket { previous: self.last.replace(receiver), next: Some(sender) }
    }
}

impl Ticket {
    /// Waits for the previous job and then for `permit`, before the next job may request one.
    pub(super) async fn then<T>(&mut self, permit: impl Future<Output = T>) -> T {
        self.wait_for_previous().await;
        let permit = permit.await;
        self.next = None;
        permit
    }

    /// Waits for the previous job even if no permit was needed, so the next job cannot overtake it.
    pub(super) async fn leave(mut self) {
        self.wait_for_previous().await;
    }

    async fn wait_for_previous(&mut self) {
        if let Some(previous) = self.previous.take() {
            _ = previous.await;
        }
    }
}
