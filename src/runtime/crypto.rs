//! SHA-256. It is that of the TLS library, which every user builds anyway.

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

/// In lower case, and without a `sha256:` prefix.
pub(crate) fn normalize_hash(hash: &str) -> String {
    let hash = hash.trim().to_ascii_lowercase();
    hash.strip_prefix("sha256:").unwrap_or(&hash).to_owned()
}
