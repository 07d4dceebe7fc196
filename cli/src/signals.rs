//! Ctrl-C and its kin, once and twice.

use std::io;
use std::time::Duration;

use polipage::CancellationToken;

/// `timeout` signals its child and then the whole group. Two signals this close together are one.
const ECHO: Duration = Duration::from_millis(250);

/// Returns the tokens that the first and the second interruption cancel.
pub(crate) fn watch(
    on_first: impl FnOnce() + Send + 'static,
) -> io::Result<(CancellationToken, CancellationToken)> {
    let (first, second) = (CancellationToken::new(), CancellationToken::new());
    let (tokens, mut signals) = ((first.clone(), second.clone()), Signals::listen()?);
    tokio::spawn(async move {
        signals.next().await;
        first.cancel();
        _ = tokio::time::timeout(ECHO, async {
            loop {
                signals.next().await;
            }
        })
        .await;
        on_first();
        // A terminal that closes may hang up more than once, and nobody is there to insist.
        while signals.next().await == Signal::HangUp {}
        second.cancel();
    });
    Ok(tokens)
}

#[derive(PartialEq)]
enum Signal {
    Stop,
    HangUp,
}

#[cfg(unix)]
struct Signals {
    interrupt: tokio::signal::unix::Signal,
    terminate: tokio::signal::unix::Signal,
    hang_up: Option<tokio::signal::unix::Signal>,
}

#[cfg(unix)]
impl Signals {
    fn listen() -> io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        Ok(Self {
            interrupt: signal(SignalKind::interrupt())?,
            terminate: signal(SignalKind::terminate())?,
            hang_up: (!is_under_nohup()).then(|| signal(SignalKind::hangup())).transpose()?,
        })
    }

    async fn next(&mut self) -> Signal {
        let hang_up = async { self.hang_up.as_mut()?.recv().await };
        tokio::select! {
            _ = self.interrupt.recv() => Signal::Stop,
            _ = self.terminate.recv() => Signal::Stop,
            Some(()) = hang_up => Signal::HangUp,
        }
    }
}

/// Listening for SIGHUP would undo `nohup`. Linux lists the ignored signals, with SIGHUP as the
/// lowest bit. Elsewhere the sign is that `nohup` has taken the terminal away.
#[cfg(unix)]
fn is_under_nohup() -> bool {
    use std::io::IsTerminal;
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    match ignored.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok()) {
        Some(mask) => mask & 1 == 1,
        None => !io::stderr().is_terminal(),
    }
}

#[cfg(windows)]
struct Signals(tokio::signal::windows::CtrlC);

#[cfg(windows)]
impl Signals {
    fn listen() -> io::Result<Self> {
        tokio::signal::windows::ctrl_c().map(Self)
    }

    async fn next(&mut self) -> Signal {
        self.0.recv().await;
        Signal::Stop
    }
}
