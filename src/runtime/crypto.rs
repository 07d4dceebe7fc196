//! Hashes and random numbers. The hash is that of the TLS library, which every user builds anyway.

use aws_lc_rs::digest::{Context, SHA256};

pub(crate) struct Sha256(Context);

impl Sha256 {
    pub(crate) fn new() -> Self {
        Self(Context::new(&SHA256))
    }

    /// The hash of `bytes`, in hex.
    pub(crate) fn of(bytes: impl AsRef<[u8]>) -> String {
        let mut hasher = Self::new();
        hasher.update(bytes);
        hasher.finish()
    }

    pub(crate) fn update(&mut self, bytes: impl AsRef<[u8]>) {
        self.0.update(bytes.as_ref());
    }

    /// In hex.
    pub(crate) fn finish(self) -> String {
        hex::encode(self.0.finish())
    }
}

/// From the system, so that no two processes get the same, even after a fork.
pub(crate) fn random_bytes<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("TLS needs the system's random numbers too");
    bytes
}

pub(crate) fn random_id() -> i64 {
    // Calls are woken in the order of their ids, so the simulation has to be able to seed them.
    if cfg!(test) { fastrand::i64(..) } else { i64::from_ne_bytes(random_bytes()) }
}
