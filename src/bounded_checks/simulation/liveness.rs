//! Whether a process runs, is frozen, or has died.

use std::future;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::time::{Instant, sleep_until};

use crate::runtime::lock;

/// A simulated process's state. While frozen or dead, its tasks run but reach no store or server.
#[derive(Clone, Default)]
pub(super) struct Liveness(Arc<Mutex<State>>);

#[derive(Clone, Copy, Default)]
enum State {
    #[default]
    Running,
    FrozenUntil(Instant),
    Dead,
}

impl Liveness {
    pub(super) fn freeze(&self, time: Duration) {
        if !self.is_over() {
            *lock(&self.0) = State::FrozenUntil(Instant::now() + time);
        }
    }

    pub(super) fn kill(&self) {
        *lock(&self.0) = State::Dead;
    }

    pub(super) fn is_over(&self) -> bool {
        matches!(*lock(&self.0), State::Dead)
    }

    pub(super) async fn wait_until_it_runs(&self) {
        loop {
            let state = *lock(&self.0);
            match state {
                State::FrozenUntil(end) if end > Instant::now() => sleep_until(end).await,
                State::Dead => future::pending().await,
                _ => return,
            }
        }
    }
}
