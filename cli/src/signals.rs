//! Handles Ctrl-C and other stop signals. The first stops a run gracefully, and the second at once.

use std::sync::OnceLock;
use std::time::Duration;
use std::{io, process};

use polipage::CancellationToken;

use crate::output::{EXIT_FAILURE, say};

/// Signals this close together count as one, because `timeout` signals its child and then its group.
const DEBOUNCE: Duration = Duration::from_millis(250);

/// The watcher of a command that has work in flight, and so handles its own shutdown.
static WATCHER: OnceLock<Watcher> = OnceLock::new();

struct Watcher {
    first: CancellationToken,
    second: CancellationToken,
    on_first: Box<dyn Fn() + Send + Sync>,
}

/// Makes a signal end the program, even as PID 1 of a container, until a command calls [`watch`].
pub(crate) fn listen() -> io::Result<()> {
    let mut signals = Signals::listen()?;
    tokio::spawn(async move {
        signals.next().await;
        let Some(Watcher { first, second, on_first }) = WATCHER.get() else {
            say!("Stopped by a signal.");
            process::exit(EXIT_FAILURE.into());
        };
        first.cancel();
        _ = tokio::time::timeout(DEBOUNCE, async {
            loop {
                signals.next().await;
            }
        })
        .await;
        on_first();
        // A closing terminal may send SIGHUP more than once, which is no request to stop at once.
        while signals.next().await == Signal::HangUp {}
        second.cancel();
    });
    Ok(())
}

/// Returns the tokens that the first and the second interruption cancel.
pub(crate) fn watch(
    on_first: impl Fn() + Send + Sync + 'static,
) -> (CancellationToken, CancellationToken) {
    let (first, second) = Default::default();
    let watcher = WATCHER.get_or_init(|| Watcher { first, second, on_first: Box::new(on_first) });
    (watcher.first.clone(), watcher.second.clone())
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

/// Returns whether SIGHUP is ignored, as listening for it would undo `nohup`. On Linux it is the
/// lowest bit of `SigIgn`. Elsewhere, this assumes `nohup` if standard error is not a terminal.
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
