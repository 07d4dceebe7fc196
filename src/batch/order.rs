//! Keeps renders in job order, even though key lookups take different amounts of time.

use tokio::sync::oneshot;

/// A job's position in the queue. Dropping it lets the next job proceed.
pub(super) struct InLine {
    ahead: Option<oneshot::Receiver<()>>,
    behind: Option<oneshot::Sender<()>>,
}

#[derive(Default)]
pub(super) struct Line {
    last: Option<oneshot::Receiver<()>>,
}

impl Line {
    pub(super) fn join(&mut self) -> InLine {
        let (sender, receiver) = oneshot::channel();
        InLine { ahead: self.last.replace(receiver), behind: Some(sender) }
    }
}

impl InLine {
    /// Waits for the previous job and then for the permit `place`, before the next job may request one.
    pub(super) async fn then<T>(&mut self, place: impl Future<Output = T>) -> T {
        self.wait_for_job_ahead().await;
        let place = place.await;
        self.behind = None;
        place
    }

    /// Waits for the previous job even if no permit was needed, so the next job cannot overtake it.
    pub(super) async fn leave(mut self) {
        self.wait_for_job_ahead().await;
    }

    async fn wait_for_job_ahead(&mut self) {
        if let Some(ahead) = self.ahead.take() {
            _ = ahead.await;
        }
    }
}
