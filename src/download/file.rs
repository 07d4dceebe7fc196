//! Where a PDF is to be saved, and the temporary files beside it.

use std::fs::{self, File, Permissions, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::error::Error;

/// A path that could be written when it was checked.
#[derive(Clone)]
pub(crate) struct Target {
    pub(super) path: PathBuf,
    /// Of the file that will be replaced.
    permissions: Option<Permissions>,
}

impl Target {
    /// Finds out now what would make the write fail later, when the document is paid for.
    pub(crate) async fn check(path: PathBuf) -> Result<Self, Error> {
        Self::check_after(path, None).await
    }

    /// As `check`, but the directory of a file that has just been `saved` needs no trial.
    pub(crate) async fn check_after(path: PathBuf, saved: Option<Self>) -> Result<Self, Error> {
        let given = path.clone();
        let checked = unblock(move || {
            let target = Self::resolve(path)?;
            if saved.is_none_or(|saved| directory(&saved.path) != directory(&target.path)) {
                // Dropped at once: a process killed while it waits for the render leaves nothing behind.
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
        // First, so that a name too long for the file system shows below.
        if !directory(&path).is_dir() {
            fs::create_dir_all(directory(&path))?;
        }
        match fs::metadata(&path) {
            Ok(old) if !old.is_file() => refuse("it is a directory or a device, not a file"),
            Ok(old) if old.permissions().readonly() => refuse("the file is read-only"),
            // Through a symbolic link, as a plain write would go.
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
        // Not `tempfile_in`, whose files only their owner can read.
        let create = |path: &Path| {
            let file = File::create_new(path)?;
            // The lock tells whoever cleans up that this file's writer is alive. If a cleaner was
            // faster, tempfile tries another name. Some file systems have no locks.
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

/// It is no error if the file is gone already.
pub(crate) async fn remove_file(path: &Path) -> Result<(), Error> {
    let owned = path.to_owned();
    match unblock(move || fs::remove_file(owned)).await {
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
pub(super) async fn unblock<T: Send + 'static>(
    work: impl FnOnce() -> io::Result<T> + Send + 'static,
) -> io::Result<T> {
    tokio::task::spawn_blocking(work).await?
}
