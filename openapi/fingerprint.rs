//! The spec's fingerprint, shared by `build.rs` and `xtask`.

use std::path::{Path, PathBuf};
use std::{fs, io};

/// Returns the fingerprint of the spec's files in `folder`, including its overlay.
///
/// It uses FNV-1a to avoid a build dependency, and skips CR, which git may add on checkout.
pub(crate) fn of(folder: &Path) -> io::Result<String> {
    let mut hash = 0xcbf2_9ce4_8422_2325_u64;
    for file in files(folder)? {
        for byte in fs::read(file)?.into_iter().filter(|&byte| byte != b'\r') {
            hash = (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
        }
    }
    Ok(format!("{hash:016x}"))
}

/// Returns whether a file in that folder is part of the spec.
pub(crate) fn covers(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let has_extension = [".yaml", ".yml", ".json"].iter().any(|it| name.ends_with(it));
    has_extension && !name.starts_with('.') && name != "intended-drift.yaml"
}

fn files(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            found.extend(files(&path)?);
        } else if covers(&path) {
            found.push(path);
        }
    }
    found.sort();
    Ok(found)
}
