//! Keeps renders in the order of their jobs, though looking up their keys takes unequal times.

use tokio::sync::oneshot;

/// A job's place in line. Dropping it lets the next job go.
pub(super) struct InLine {
    ahead: Option<oneshot::Receiver<()>>,
    _behind: oneshot::Sender<()>,
}

#[derive(Default)]
pub(super) struct Line {
    last: Option<oneshot::Receiver<()>>,
}

impl Line {
    pub(super) fn join(&mut self) -> InLine {
        let (sender, receiver) = oneshot::channel();
        InLine { ahead: self.last.replace(receiver), _behind: sender }
    }
}

impl InLine {
    /// Waits for the job ahead, and then for `place`, before the job behind may ask for one.
    pub(super) async fn then<T>(mut self, place: impl Future<Output = T>) -> T {
        if let Some(ahead) = self.ahead.take() {
            _ = ahead.await;
        }
        place.await
    }
}
