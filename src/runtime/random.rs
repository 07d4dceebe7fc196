//! The source of randomness for idempotency keys, ids and jitter.

use std::sync::{Arc, Mutex};

use rand::rand_core::UnwrapErr;
use rand::rngs::SysRng;
use rand::{Rng, RngExt};

use super::lock;

/// A random number generator that is passed explicitly, so that a simulation can seed it.
#[derive(Clone)]
pub(crate) struct Random(Arc<Mutex<dyn Rng + Send>>);

impl Random {
    pub(crate) fn new(generator: impl Rng + Send + 'static) -> Self {
        Self(Arc::new(Mutex::new(generator)))
    }

    /// Uses the OS for every value, since rand's own generator would repeat itself in a forked process.
    ///
    /// Drawing a value panics if the OS has no random numbers, in which case TLS cannot work either.
    pub(crate) fn from_os() -> Self {
        Self::new(UnwrapErr(SysRng))
    }

    pub(crate) fn id(&self) -> i64 {
        lock(&self.0).random()
    }

    pub(super) fn uuid(&self) -> uuid::Uuid {
        let mut bytes = [0; 16];
        lock(&self.0).fill_bytes(&mut bytes);
        uuid::Builder::from_random_bytes(bytes).into_uuid()
    }

    /// Returns a uniformly distributed number in `0.0..1.0`.
    pub(super) fn fraction(&self) -> f64 {
        lock(&self.0).random()
    }
}
