//! The path that a PDF is saved to, and the temporary files beside it.

use std::fs::{self, File, Permissions, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::error::Error;

/// A path that could be written when it was checked.
#[derive(Clone)]
pub(crate) struct Target {
    pub(super) path: PathBuf,
    /// The permissions of the file that will be replaced, if there is one.
    permissions: Option<Permissions>,
}

impl Target {
    /// Checks that `path` can be written, so that a bad path fails before the document is paid for.
    pub(crate) async fn check(path: PathBuf) -> Result<Self, Error> {
        Self::check_after(path, None).await
    }

    /// Checks `path` like `check`, but creates no test file if `saved` is in the same directory.
    pub(crate) async fn check_after(path: PathBuf, saved: Option<Self>) -> Result<Self, Error> {
        let given = path.clone();
        let checked = run_blocking(move || {
            let target = Self::resolve(path)?;
            if saved.is_none_or(|saved| directory(&saved.path) != directory(&target.path)) {
                // The test file is removed now, so a kill during the render leaves nothing behind.
                target.temporary()?;
            }
            Ok(target)
        });
        checked.await.map_err(|error| failed(&given, error))
    }

    fn resolve(path: PathBuf) -> io::Result<Self> {
        let refuse = |reason| Err(io::Error::new(io::ErrorKind::InvalidInput, reason));
        let names_a_file = path.file_name().is_some_and(|name| {
            path.as_os_str().as_encoded_bytes().ends_with(name.as_encoded_bytes())
        });
        if !names_a_file {
            return refuse("the path has no file name");
        }
        // The directory is created first, so that `metadata` can report a file name that is too long.
        if !directory(&path).is_dir() {
            fs::create_dir_all(directory(&path))?;
        }
        match fs::metadata(&path) {
            Ok(old) if !old.is_file() => refuse("it is a directory or a device, not a file"),
            Ok(old) if old.permissions().readonly() => refuse("the file is read-only"),
            // Symbolic links are followed, as they would be by a plain write.
            Ok(old) => {
                Ok(Self { path: fs::canonicalize(path)?, permissions: Some(old.permissions()) })
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                Ok(Self { path, permissions: None })
            }
            Err(error) => Err(error),
        }
    }

    pub(super) fn temporary(&self) -> io::Result<NamedTempFile> {
        // `tempfile_in` is not used, because only the owner can read the files that it creates.
        let create = |path: &Path| {
            let file = File::create_new(path)?;
            // The lock shows a cleanup process that this file's writer is alive. If the cleanup got
            // there first, tempfile tries another name. Some file systems have no locks.
            let is_taken = matches!(file.try_lock(), Err(TryLockError::WouldBlock));
            if is_taken || !path.exists() {
                return Err(io::ErrorKind::AlreadyExists.into());
            }
            Ok(file)
        };
        let file = tempfile::Builder::new()
            .prefix(".polipage-")
            .suffix(".tmp")
            .make_in(directory(&self.path), create)?;
        if let Some(permissions) = &self.permissions {
            file.as_file().set_permissions(permissions.clone())?;
        }
        Ok(file)
    }
}

/// Removes a file, and succeeds if the file is already gone.
pub(crate) async fn remove_file(path: &Path) -> Result<(), Error> {
    let owned = path.to_owned();
    match run_blocking(move || fs::remove_file(owned)).await {
        Err(error) if error.kind() != io::ErrorKind::NotFound => {
            Err(Error::io(format_args!("Failed to delete PDF: {}", path.display()), error))
        }
        _ => Ok(()),
    }
}

fn directory(file: &Path) -> &Path {
    file.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

pub(super) fn failed(path: &Path, error: io::Error) -> Error {
    Error::io(format_args!("Failed to write PDF: {}", path.display()), error)
}

/// Runs file I/O off the async threads.
pub(super) async fn run_blocking<T: Send + 'static>(
    work: impl FnOnce() -> io::Result<T> + Send + 'static,
) -> io::Result<T> {
    tokio::task::spawn_blocking(work).await?
}
