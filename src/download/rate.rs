//! Enforces the minimum download rate.

use std::time::Duration;

/// The lower bound on the averaging period, which is otherwise one timeout. It allows for brief stalls.
const SHORTEST_PERIOD: Duration = Duration::from_secs(5);

/// A rate meter that counts only time spent waiting for the server, not for a slow reader or disk.
pub(super) struct Rate {
    /// The minimum rate, in bytes per second.
    least: u32,
    period: Duration,
    waited: Duration,
    bytes: usize,
}

impl Rate {
    pub(super) fn new(least: u32, timeout: Duration) -> Self {
        Self { least, period: timeout.max(SHORTEST_PERIOD), waited: Duration::ZERO, bytes: 0 }
    }

    /// Records a chunk of `bytes` that arrived after `wait`. Fails if the rate is too low.
    pub(super) fn add(&mut self, bytes: usize, wait: Duration) -> Result<(), String> {
        // The reader may have stopped polling during a wait, so no single wait can fail the download.
        self.waited += wait.min(self.period / 2);
        self.bytes = self.bytes.saturating_add(bytes);
        if self.waited < self.period {
            return Ok(());
        }
        if (self.bytes as f64) < self.waited.as_secs_f64() * f64::from(self.least) {
            return Err(format!("it is slower than {} bytes a second", self.least));
        }
        (self.waited, self.bytes) = (Duration::ZERO, 0);
        Ok(())
    }
}
