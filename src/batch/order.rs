//! Keeps renders in the order of their jobs, though looking up their keys takes unequal times.

use tokio::sync::oneshot;

/// A job's place in line. Dropping it lets the next job go.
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
    /// Waits for the job ahead, and then for `place`, before the job behind may ask for one.
    pub(super) async fn then<T>(&mut self, place: impl Future<Output = T>) -> T {
        self.wait_for_job_ahead().await;
        let place = place.await;
        self.behind = None;
        place
    }

    /// A job that needs no place waits its turn too. Else the job behind would overtake the one ahead.
    pub(super) async fn leave(mut self) {
        self.wait_for_job_ahead().await;
    }

    async fn wait_for_job_ahead(&mut self) {
        if let Some(ahead) = self.ahead.take() {
            _ = ahead.await;
        }
    }
}
