//! The paths and names that several benchmarks use.

/// The directories for output files: one in memory, and one on disk that git ignores.
pub const TMPFS: &str = "/dev/shm";
pub const DISK: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/target");
pub const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");
pub const MB: usize = 1_000_000;
/// The vendor's crate, at the version that `Cargo.toml` pins.
pub const PEER: &str = "poli-page 0.11.0";
