//! Counts the crates that a cold build compiles.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use anyhow::Result;

use crate::process::output;
use crate::settings::{PEER, ROOT};

/// The dependencies that any program needs to call the API.
const COMMON: &str = r#"
    serde = { version = "1", features = ["derive"] }
    tokio = { version = "1", features = ["macros", "rt"] }
"#;
const FLOOR: &str = r#"reqwest = { version = "0.13", default-features = false, features = ["http2", "json", "rustls", "system-proxy"] }"#;

pub fn run() -> Result<()> {
    let [floor, peer, ours] =
        [FLOOR, r#"poli-page = "=0.11.0""#, &format!("polipage.path = {ROOT:?}")].map(crates);
    let (floor, peer, ours) = (floor?, peer?, ours?);
    println!("| Floor | {PEER} | polipage |\n| --: | --: | --: |");
    println!("| {} | {} | {} |", floor.len(), peer.len(), ours.len());
    let more: Vec<_> = ours.difference(&floor).filter_map(|name| name.split(' ').next()).collect();
    println!("\nBeyond the floor's: {}.", more.join(", "));
    let testing = crates(&format!("polipage = {{ path = {ROOT:?}, features = ['testing'] }}"))?;
    println!("\nThe feature `testing` adds {}.", testing.len() - ours.len());
    Ok(())
}

/// Returns the name and version of every crate that a new project with this dependency compiles.
fn crates(dependency: &str) -> Result<BTreeSet<String>> {
    let directory = tempfile::tempdir()?;
    let manifest = format!(
        "package = {{ name = 'user', edition = '2024' }}\nlib.path = 'lib.rs'\n[dependencies]{COMMON}{dependency}"
    );
    fs::write(directory.path().join("Cargo.toml"), manifest)?;
    fs::copy(format!("{ROOT}/bench/Cargo.lock"), directory.path().join("Cargo.lock"))?;
    let tree = ["tree", "--edges=normal,build", "--prefix=none", "--no-dedupe"];
    let (list, _) = output(Command::new(env!("CARGO")).args(tree).current_dir(&directory))?;
    Ok(list.lines().skip(1).map(str::to_owned).collect())
}
