//! The output directory, which several commands may share.

use std::fs::{self, File, TryLockError};
use std::path::Path;
use std::time::{Duration, Instant};
use std::{io, thread};

use anyhow::{Result, ensure};
use tempfile::{Builder, NamedTempFile, TempDir};

use super::REPORT;
use crate::output::say;

/// The prefix that the library's temporary files have too, so that one sweep finds both.
const PREFIX: &str = ".polipage-";
const SUFFIX: &str = ".tmp";
/// The file that a run keeps locked in its staging directory.
const LOCK: &str = "lock";

/// How long another command may take to rewrite the report.
const LOCK_TIMEOUT: Duration = Duration::from_mins(1);
const NOTICEABLE_WAIT: Duration = Duration::from_secs(2);
const PAUSE: Duration = Duration::from_millis(1);

pub(super) fn temporary(directory: &Path) -> io::Result<NamedTempFile> {
    Builder::new().prefix(PREFIX).suffix(SUFFIX).make_in(directory, |path| File::create_new(path))
}

/// The directory for a run's PDFs until they are renamed. Its lock shows that the run is active.
pub(crate) struct Staging {
    _lock: File,
    pub(crate) directory: TempDir,
}

impl Staging {
    pub(super) fn new(folder: &Path) -> io::Result<Self> {
        let directory = Builder::new().prefix(PREFIX).suffix(SUFFIX).tempdir_in(folder)?;
        let lock = File::create(directory.path().join(LOCK))?;
        _ = lock.try_lock();
        Ok(Self { _lock: lock, directory })
    }
}

/// Removes the temporary files of killed processes, and returns whether a run is active.
pub(super) fn remove_stale(folder: &Path) -> bool {
    let mut is_in_use = false;
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let (name, path) = (entry.file_name(), entry.path());
        if name.to_str().is_some_and(|name| name.starts_with(PREFIX) && name.ends_with(SUFFIX)) {
            let lock = File::open(if path.is_dir() { path.join(LOCK) } else { path.clone() });
            if lock
                .map_or_else(|it| it.kind() == io::ErrorKind::NotFound, |it| it.try_lock().is_ok())
            {
                _ = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
            } else {
                is_in_use |= path.is_dir();
            }
        }
    }
    is_in_use
}

/// Returns whether file names in `folder` are case-insensitive, as is usual on macOS and Windows.
pub(crate) fn ignores_case(folder: &Path) -> bool {
    let nearest = folder.ancestors().find(|path| path.is_dir()).unwrap_or(Path::new("."));
    temporary(nearest).is_ok_and(|probe| probe.path().with_extension("TMP").exists())
}

/// Locks the report, except where files cannot be locked and on Windows, where a lock blocks
/// readers. The manual says not to share a folder on those systems.
pub(super) fn lock(report: &File) -> Result<()> {
    let (started, mut has_warned) = (Instant::now(), false);
    while cfg!(unix) && matches!(report.try_lock(), Err(TryLockError::WouldBlock)) {
        let waited = started.elapsed();
        ensure!(
            waited < LOCK_TIMEOUT,
            "another program has kept {REPORT} locked for {LOCK_TIMEOUT:?}"
        );
        if waited > NOTICEABLE_WAIT && !std::mem::replace(&mut has_warned, true) {
            say!("Waiting for another program to unlock {REPORT}, for up to {LOCK_TIMEOUT:?}.");
        }
        thread::sleep(PAUSE);
    }
    Ok(())
}

/// Returns whether `path` still refers to `file`.
pub(super) fn is_same(file: &File, path: &Path) -> io::Result<bool> {
    let (held, named) = (file.metadata()?, fs::metadata(path)?);
    #[cfg(unix)]
    let identity = |it: &fs::Metadata| {
        use std::os::unix::fs::MetadataExt;
        (it.dev(), it.ino())
    };
    #[cfg(not(unix))]
    let identity = fs::Metadata::len;
    Ok(identity(&held) == identity(&named))
}
