//! Stops the build when `src/generated` was made from another spec than the one beside it.

#[path = "openapi/fingerprint.rs"]
mod fingerprint;

use std::fs;
use std::path::Path;

const SPEC: &str = "openapi";
const STAMP: &str = "src/generated/fingerprint.txt";

fn main() -> Result<(), String> {
    println!("cargo::rerun-if-changed={SPEC}");
    println!("cargo::rerun-if-changed={STAMP}");
    // A missing fingerprint counts as stale, and has the same fix.
    let stamp = fs::read_to_string(STAMP).unwrap_or_default();
    let spec = fingerprint::of(Path::new(SPEC)).map_err(|error| format!("{SPEC}: {error}"))?;
    if stamp.trim() != spec {
        println!(
            "cargo::error=src/generated is out of date with {SPEC}/: run `cargo xtask codegen`"
        );
    }
    Ok(())
}
