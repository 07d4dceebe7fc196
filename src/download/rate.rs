//! Tells a slow download from one that drips.

use std::time::Duration;

/// A rate is judged over one timeout, but over no less than this. A link may hesitate for a moment.
const SHORTEST_PERIOD: Duration = Duration::from_secs(5);

/// Counts only the time spent waiting for the server, so a slow reader or a slow disk is no drip.
pub(super) struct Rate {
    /// In bytes a second.
    least: u32,
    period: Duration,
    waited: Duration,
    bytes: usize,
}

impl Rate {
    pub(super) fn new(least: u32, timeout: Duration) -> Self {
        Self { least, period: timeout.max(SHORTEST_PERIOD), waited: Duration::ZERO, bytes: 0 }
    }

    /// Takes a chunk of `bytes` that came after `wait`. An error is the reason to end the download.
    pub(super) fn add(&mut self, bytes: usize, wait: Duration) -> Result<(), String> {
        // A reader may have left in the middle of one wait, so one alone decides nothing.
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
