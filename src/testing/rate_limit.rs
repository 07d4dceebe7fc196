//! The fake API's rate limit.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

/// The API's limit on renders per API key, as of API 0.10.
pub(super) const RENDER_LIMIT: (u32, Duration) = (120, Duration::from_secs(60));

/// A sliding window of the times at which recent requests were admitted.
#[derive(Default)]
pub(super) struct Window(VecDeque<Instant>);

impl Window {
    /// Admits a request, or returns the seconds, rounded up, until one will be admitted.
    pub(super) fn admit(&mut self, (requests, period): (u32, Duration)) -> Result<(), u64> {
        let now = Instant::now();
        while self.0.pop_front_if(|oldest| now - *oldest >= period).is_some() {}
        if self.0.len() < requests as usize {
            self.0.push_back(now);
            return Ok(());
        }
        let wait = period - self.0.front().map_or(Duration::ZERO, |&oldest| now - oldest);
        Err(wait.as_secs_f64().ceil() as u64)
    }
}
