//! The output directory, which several runs may share.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

const PREFIX: &str = ".polipage-";
const SUFFIX: &str = ".tmp";

/// Named as the library names its own, so that one sweep finds both.
pub(super) fn temporary(directory: &Path) -> io::Result<NamedTempFile> {
    tempfile::Builder::new()
        .prefix(PREFIX)
        .suffix(SUFFIX)
        .make_in(directory, |path| File::create_new(path))
}

/// Each run holds a shared lock on it. A run that finds itself alone, at its start or its end,
/// removes the temporary files of runs that were killed.
pub(super) struct Directory {
    path: PathBuf,
    /// `None` where a directory can't be opened, as on Windows. Nothing is swept there.
    lock: Option<File>,
}

impl Directory {
    pub(super) fn enter(path: &Path) -> io::Result<Self> {
        fs::create_dir_all(path)?;
        let this = Self { path: path.to_owned(), lock: File::open(path).ok() };
        this.sweep_if_alone();
        // A file system that has no locks grants no exclusive one either, so nobody sweeps.
        _ = this.lock.as_ref().map(File::lock_shared);
        Ok(this)
    }

    fn sweep_if_alone(&self) {
        let Some(lock) = self.lock.as_ref().filter(|lock| lock.try_lock().is_ok()) else { return };
        for entry in fs::read_dir(&self.path).into_iter().flatten().flatten() {
            let name = entry.file_name();
            if name.to_str().is_some_and(|name| name.starts_with(PREFIX) && name.ends_with(SUFFIX))
            {
                remove_if_abandoned(&entry.path());
            }
        }
        _ = lock.unlock();
    }
}

/// Any program on the library may be saving a PDF here, and keeps that file locked meanwhile.
fn remove_if_abandoned(path: &Path) {
    if let Ok(file) = File::open(path)
        && file.try_lock().is_ok()
    {
        _ = fs::remove_file(path);
    }
}

impl Drop for Directory {
    fn drop(&mut self) {
        _ = self.lock.as_ref().map(File::unlock);
        self.sweep_if_alone();
    }
}
