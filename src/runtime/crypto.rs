//! Hex-encoded SHA-256 hashes.

use sha2::Digest;

pub(crate) struct Sha256(sha2::Sha256);

impl Sha256 {
    pub(crate) fn new() -> Self {
        Self(sha2::Sha256::new())
    }

    /// Returns the hex-encoded hash of `bytes`.
    pub(crate) fn of(bytes: impl AsRef<[u8]>) -> String {
        let mut hasher = Self::new();
        hasher.update(bytes);
        hasher.finish()
    }

    pub(crate) fn update(&mut self, bytes: impl AsRef<[u8]>) {
        self.0.update(bytes);
    }

    /// Returns the hex-encoded hash.
    pub(crate) fn finish(self) -> String {
        hex::encode(self.0.finalize())
    }
}

/// Returns `hash` trimmed, in lower case and without a `sha256:` prefix.
pub(crate) fn normalize_hash(hash: &str) -> String {
    let hash = hash.trim().to_ascii_lowercase();
    hash.strip_prefix("sha256:").unwrap_or(&hash).to_owned()
}
