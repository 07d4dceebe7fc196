//! Ctrl-C, once and twice.

use std::io;

use polipage::CancellationToken;

/// Returns the tokens that the first and the second interruption cancel.
pub(crate) fn watch(
    on_first: impl FnOnce() + Send + 'static,
) -> io::Result<(CancellationToken, CancellationToken)> {
    let (first, second) = (CancellationToken::new(), CancellationToken::new());
    let (tokens, mut interruptions) = ((first.clone(), second.clone()), Interruptions::listen()?);
    tokio::spawn(async move {
        interruptions.next().await;
        first.cancel();
        on_first();
        interruptions.next().await;
        second.cancel();
    });
    Ok(tokens)
}

/// SIGINT and SIGTERM, which is how a service manager asks.
#[cfg(unix)]
struct Interruptions([tokio::signal::unix::Signal; 2]);

#[cfg(unix)]
impl Interruptions {
    fn listen() -> io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        Ok(Self([signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?]))
    }

    async fn next(&mut self) {
        let [interrupt, terminate] = &mut self.0;
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    }
}

#[cfg(windows)]
struct Interruptions(tokio::signal::windows::CtrlC);

#[cfg(windows)]
impl Interruptions {
    fn listen() -> io::Result<Self> {
        tokio::signal::windows::ctrl_c().map(Self)
    }

    async fn next(&mut self) {
        self.0.recv().await;
    }
}
