//! The output directory, which several commands may share.

use std::fs::{self, File, TryLockError};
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

/// Whether the file system takes names that differ in letter case for one. macOS and Windows usually do.
pub(crate) fn folds_names(folder: &Path) -> bool {
    let nearest = folder.ancestors().find(|path| path.is_dir()).unwrap_or(Path::new("."));
    temporary(nearest).is_ok_and(|probe| probe.path().with_extension("TMP").exists())
}

/// Each command holds a shared lock on it. One that finds itself alone, at its start or its end,
/// removes the temporary files of runs that were killed.
pub(super) struct Directory {
    path: PathBuf,
    /// `None` where a directory can't be opened, as on Windows.
    lock: Option<File>,
}

impl Directory {
    /// Also says whether no other command is in it.
    pub(super) fn enter(path: &Path) -> io::Result<(Self, bool)> {
        fs::create_dir_all(path)?;
        let this = Self { path: path.to_owned(), lock: File::open(path).ok() };
        let is_alone = this.take_if_alone();
        _ = this.lock.as_ref().map(File::unlock);
        _ = this.lock.as_ref().map(File::lock_shared);
        Ok((this, is_alone))
    }

    /// If this is the last command to leave, no other enters until the result is dropped.
    pub(super) fn leave(self) -> Option<Self> {
        _ = self.lock.as_ref().map(File::unlock);
        self.take_if_alone().then_some(self)
    }

    fn take_if_alone(&self) -> bool {
        match self.lock.as_ref().map(File::try_lock) {
            Some(Ok(())) => self.sweep(),
            Some(Err(TryLockError::WouldBlock)) => return false,
            // With no locks, nobody can tell. Nothing is swept, and the manual says not to share the folder.
            Some(Err(TryLockError::Error(_))) | None => {}
        }
        true
    }

    fn sweep(&self) {
        for entry in fs::read_dir(&self.path).into_iter().flatten().flatten() {
            let name = entry.file_name();
            if name.to_str().is_some_and(|name| name.starts_with(PREFIX) && name.ends_with(SUFFIX))
            {
                remove_if_abandoned(&entry.path());
            }
        }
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
