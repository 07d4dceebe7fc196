//! The retry budget.

/// The cost of a retry, in successes. In the long run, retries add at most a fifth to the load.
const RETRY_COST: u64 = 5;

/// Retries that a client's calls share. An outage spends them, and successes earn them back.
#[derive(Debug)]
pub(crate) struct Budget {
    balance: u64,
    capacity: u64,
}

impl Budget {
    pub(crate) fn new(retries: u32) -> Self {
        let capacity = u64::from(retries) * RETRY_COST;
        Self { balance: capacity, capacity }
    }

    pub(crate) fn can_retry(&self) -> bool {
        self.balance >= RETRY_COST
    }

    pub(crate) fn spend(&mut self) {
        self.balance = self.balance.saturating_sub(RETRY_COST);
    }

    pub(crate) fn earn(&mut self) {
        self.balance = self.capacity.min(self.balance + 1);
    }
}
