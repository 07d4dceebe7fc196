//! The seeded random numbers of a simulation.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::runtime::{Random, lock};

/// The random number generator that an entire simulation shares.
#[derive(Clone)]
pub(super) struct SharedRng(Arc<Mutex<Xoshiro256PlusPlus>>);

impl SharedRng {
    pub(super) fn new(seed: u64) -> Self {
        Self(Arc::new(Mutex::new(Xoshiro256PlusPlus::seed_from_u64(seed))))
    }

    pub(super) fn below(&self, end: u64) -> u64 {
        lock(&self.0).random_range(0..end)
    }

    /// Returns a generator for a client's ids and jitter. Calls are woken in the order of their ids.
    pub(super) fn for_a_client(&self) -> Random {
        Random::new(Xoshiro256PlusPlus::from_rng(&mut *lock(&self.0)))
    }

    pub(super) fn one_in(&self, cases: u64) -> bool {
        self.below(cases) == 0
    }

    /// Returns a random duration. All magnitudes are about equally likely, to hit each step of a call.
    pub(super) fn time(&self, longest_in_millis: u64) -> Duration {
        let ceiling = longest_in_millis >> self.below(longest_in_millis.ilog2().into());
        Duration::from_millis(self.below(ceiling + 1))
    }
}
