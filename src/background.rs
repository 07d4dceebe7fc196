//! A tokio runtime on a dedicated thread.

use std::{io, thread};

use tokio::runtime::{Builder, Handle};
use tokio::sync::oneshot;

/// A runtime that keeps running while the caller's runtime is blocked, paused or absent.
///
/// Dropping it only signals the thread, which is safe anywhere, unlike dropping a tokio runtime.
#[derive(Debug)]
pub(crate) struct Background {
    pub(crate) handle: Handle,
    _running: oneshot::Sender<()>,
}

impl Background {
    pub(crate) fn start(name: &str) -> io::Result<Self> {
        let (running, stopped) = oneshot::channel();
        let (started, handle) = std::sync::mpsc::channel();
        thread::Builder::new().name(name.to_owned()).spawn(move || {
            let runtime = Builder::new_current_thread().enable_all().build();
            match runtime {
                Ok(runtime) => {
                    _ = started.send(Ok(runtime.handle().clone()));
                    _ = runtime.block_on(stopped);
                }
                Err(error) => _ = started.send(Err(error)),
            }
        })?;
        Ok(Self { handle: handle.recv().map_err(io::Error::other)??, _running: running })
    }

    /// Polls `future` on the calling thread, while this runtime drives its sockets and timers.
    #[cfg(feature = "blocking")]
    pub(crate) fn block_on<T>(&self, future: impl Future<Output = T>) -> T {
        let _entered = self.handle.enter();
        // Inside a task, tokio would make the future yield to a scheduler that this thread is blocking.
        pollster::block_on(tokio::task::unconstrained(future))
    }
}
