//! The limits of each tenant. They are keyed by its name, so that they still apply to a tenant that
//! is recreated for each request.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::time::Instant;

use crate::runtime::admission::fair_queue::Lane;
use crate::runtime::admission::pacing::{Pacer, Pacing};
use crate::runtime::lock;
use crate::runtime::policy::Budget;

/// How long a tenant's limits are kept with no client and no call. This far exceeds both the
/// longest wait that pacing accepts and the time for which it keeps a learnt rate.
const IDLE_TIMEOUT: Duration = Duration::from_hours(1);

pub(in crate::runtime) struct Limits {
    /// The queue in which the tenant's calls wait for an in-flight slot.
    pub(in crate::runtime) lane: Lane,
    pub(in crate::runtime) pacer: Option<Pacer>,
    pub(in crate::runtime) budget: Option<Mutex<Budget>>,
    last_used: Mutex<Instant>,
}

impl Limits {
    pub(super) fn mark_as_used(&self) {
        *lock(&self.last_used) = Instant::now();
    }
}

pub(super) struct LimitsByName {
    pacing: Option<Pacing>,
    retry_budget: Option<u32>,
    known: HashMap<Option<String>, Arc<Limits>>,
    last_lane: Lane,
    last_sweep: Instant,
}

impl LimitsByName {
    pub(super) fn new(pacing: Option<Pacing>, retry_budget: Option<u32>) -> Self {
        let (known, last_sweep) = (HashMap::new(), Instant::now());
        Self { pacing, retry_budget, known, last_lane: 0, last_sweep }
    }

    pub(super) fn get(&mut self, name: Option<String>) -> Arc<Limits> {
        if self.last_sweep.elapsed() >= IDLE_TIMEOUT {
            self.evict_idle();
        }
        let limits = self.known.entry(name).or_insert_with(|| {
            self.last_lane += 1;
            Arc::new(Limits {
                lane: self.last_lane,
                pacer: self.pacing.map(Pacer::new),
                budget: self.retry_budget.map(|retries| Mutex::new(Budget::new(retries))),
                last_used: Mutex::new(Instant::now()),
            })
        });
        Arc::clone(limits)
    }

    fn evict_idle(&mut self) {
        // A configured limit, such as a daily one, still counts the requests of its last period.
        let period = self.pacing.map_or(Duration::ZERO, Pacing::period);
        let long = IDLE_TIMEOUT.saturating_add(period);
        self.known.retain(|_, limits| {
            let is_held = Arc::strong_count(limits) > 1;
            is_held || lock(&limits.last_used).elapsed() < long
        });
        self.known.shrink_to_fit();
        self.last_sweep = Instant::now();
    }
}
