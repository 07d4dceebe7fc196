//! Enforces the minimum download rate.

use std::time::Duration;

/// The lower bound on the averaging period, which is otherwise one timeout. It allows for brief stalls.
const MIN_PERIOD: Duration = Duration::from_secs(5);

/// A rate meter that counts only time spent waiting for the server, not for a slow reader or disk.
pub(super) struct RateMeter {
    /// The minimum rate, in bytes per second.
    min_rate: u32,
    period: Duration,
    waited: Duration,
    bytes: usize,
}

impl RateMeter {
    pub(super) fn new(min_rate: u32, timeout: Duration) -> Self {
        Self { min_rate, period: timeout.max(MIN_PERIOD), waited: Duration::ZERO, bytes: 0 }
    }

    /// Records a chunk of `bytes` that arrived after `wait`. Fails if the rate is too low.
    pub(super) fn add(&mut self, bytes: usize, wait: Duration) -> Result<(), String> {
        // The reader may have stopped polling during a wait, so no single wait can fail the download.
        self.waited += wait.min(self.period / 2);
        self.bytes = self.bytes.saturating_add(bytes);
        if self.waited < self.period {
            return Ok(());
        }
        if (self.bytes as f64) < self.waited.as_secs_f64() * f64::from(self.min_rate) {
            return Err(format!("the download is slower than {} bytes per second", self.min_rate));
        }
        (self.waited, self.bytes) = (Duration::ZERO, 0);
        Ok(())
    }
}
