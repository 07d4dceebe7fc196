//! Where keys, ids and jitter get their chance from.

use std::sync::{Arc, Mutex};

use rand::rand_core::UnwrapErr;
use rand::rngs::SysRng;
use rand::{Rng, RngExt};

use super::lock;

/// A generator that is passed to whoever needs one, so that a simulation can give a seeded one.
#[derive(Clone)]
pub(crate) struct Random(Arc<Mutex<dyn Rng + Send>>);

impl Random {
    pub(crate) fn new(generator: impl Rng + Send + 'static) -> Self {
        Self(Arc::new(Mutex::new(generator)))
    }

    /// Asks the system each time. Rand's own generator would repeat itself in a forked process.
    ///
    /// It panics if the system has no random numbers, without which there is no TLS either.
    pub(crate) fn of_the_system() -> Self {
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

    /// Uniform in `0.0..1.0`.
    pub(super) fn chance(&self) -> f64 {
        lock(&self.0).random()
    }
}
