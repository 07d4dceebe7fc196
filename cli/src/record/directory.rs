//! The output directory, which several commands may share.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{io, thread};

use tempfile::NamedTempFile;

use super::REPORT;
use crate::output::say;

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

/// How long another command may take to rewrite the report.
const REPORT_PATIENCE: Duration = Duration::from_mins(1);
/// An older release rewrites a usual report well within this.
const DIRECTORY_PATIENCE: Duration = Duration::from_secs(2);
const PAUSE: Duration = Duration::from_millis(20);

/// Each command holds a shared lock on the report. One that finds itself alone, at its start or its
/// end, removes the temporary files of runs that were killed.
///
/// Older releases lock the directory instead, so that is locked too, where it can be. It cannot under
/// `flock DIR polipage …`, but then that keeps the older releases out.
pub(super) struct Directory {
    path: PathBuf,
    /// Both are `None` where a lock would keep others from writing, as on Windows.
    report: Option<File>,
    directory: Option<File>,
}

impl Directory {
    /// Also says whether no other command is in it.
    pub(super) fn enter(path: &Path) -> io::Result<(Self, bool)> {
        fs::create_dir_all(path)?;
        let mut this = Self { path: path.to_owned(), report: None, directory: None };
        while cfg!(unix) && !this.holds_the_report() {
            this.report = Some(File::options().append(true).create(true).open(path.join(REPORT))?);
            if !lock_shared(&this.report, REPORT_PATIENCE) {
                let problem =
                    format!("another program has kept {REPORT} locked for {REPORT_PATIENCE:?}");
                return Err(io::Error::new(io::ErrorKind::TimedOut, problem));
            }
            this.directory = File::open(path).ok();
            if !lock_shared(&this.directory, DIRECTORY_PATIENCE) {
                this.directory = None;
            }
        }
        let is_alone = this.take_if_alone();
        // Between two locks, another program may have taken one, or have rewritten the report.
        let is_in = this
            .locks()
            .all(|file| !matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)));
        if cfg!(unix) && !(is_in && this.holds_the_report()) {
            drop(this);
            return Self::enter(path);
        }
        Ok((this, is_alone))
    }

    /// If this is the last command to leave, no other enters until the result is dropped.
    pub(super) fn leave(self) -> Option<Self> {
        self.take_if_alone().then_some(self)
    }

    fn locks(&self) -> impl Iterator<Item = &File> {
        self.report.iter().chain(&self.directory)
    }

    /// Whether the file that is locked still has the report's name.
    fn holds_the_report(&self) -> bool {
        #[cfg(unix)]
        if let (Some(Ok(held)), Ok(named)) =
            (self.report.as_ref().map(File::metadata), fs::metadata(self.path.join(REPORT)))
        {
            use std::os::unix::fs::MetadataExt;
            return (held.dev(), held.ino()) == (named.dev(), named.ino());
        }
        false
    }

    /// If it is not alone, it is left with no lock.
    fn take_if_alone(&self) -> bool {
        let unlock = || self.locks().for_each(|file| _ = file.unlock());
        unlock();
        for file in self.locks() {
            match file.try_lock() {
                Ok(()) => {}
                Err(TryLockError::WouldBlock) => {
                    unlock();
                    return false;
                }
                // With no locks, nobody can tell. Nothing is swept, and the manual says not to share the folder.
                Err(TryLockError::Error(_)) => return true,
            }
        }
        if self.holds_the_report() {
            self.sweep();
            return true;
        }
        unlock();
        self.report.is_none()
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

/// Says whether it got the lock, or there is none to get. It tells of a wait that a person would notice.
fn lock_shared(file: &Option<File>, patience: Duration) -> bool {
    let (started, mut has_told) = (Instant::now(), false);
    while let Some(Err(TryLockError::WouldBlock)) = file.as_ref().map(File::try_lock_shared) {
        if started.elapsed() >= patience {
            return false;
        }
        if started.elapsed() > DIRECTORY_PATIENCE && !std::mem::replace(&mut has_told, true) {
            say!("Waiting for another program to unlock {REPORT}, for up to {patience:?}.");
        }
        thread::sleep(PAUSE);
    }
    true
}
