//! A file that appears whole or not at all.

use std::fs::{self, File, Permissions, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;
use tempfile::{NamedTempFile, TempPath};
use tokio::task::JoinHandle;

use crate::error::Error;

/// How much to gather for one trip to a blocking thread.
const WRITE_SIZE: usize = 1 << 20;
/// A small chunk keeps the whole of a larger read buffer alive, so their number counts too.
const MAX_CHUNKS: usize = 64;

/// A path that could be written when it was checked.
#[derive(Clone)]
pub(crate) struct Target {
    path: PathBuf,
    /// Of the file that will be replaced.
    permissions: Option<Permissions>,
}

impl Target {
    /// Finds out now what would make the write fail later, when the document is paid for.
    pub(crate) async fn check(path: PathBuf) -> Result<Self, Error> {
        let given = path.clone();
        let checked = unblock(move || {
            let target = Self::resolve(path)?;
            // Dropped at once: a process killed while it waits for the render leaves nothing behind.
            target.temporary()?;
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
        fs::create_dir_all(directory(&path))?;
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

    fn temporary(&self) -> io::Result<NamedTempFile> {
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

    pub(super) async fn create(&self) -> Result<Draft<'_>, Error> {
        let target = self.clone();
        let created = unblock(move || target.temporary()).await;
        let (file, path) = created.map_err(|error| failed(&self.path, error))?.into_parts();
        let file = Arc::new(file);
        Ok(Draft { target: &self.path, path, file, writing: None, gathered: Vec::new() })
    }
}

/// A temporary file beside its target. Dropping it removes the file.
pub(super) struct Draft<'a> {
    target: &'a Path,
    /// Stays on this side of the blocking thread, so that a dropped future removes it at once.
    path: TempPath,
    file: Arc<File>,
    /// The write that goes on while the next chunks arrive and are hashed.
    writing: Option<JoinHandle<io::Result<()>>>,
    gathered: Vec<Bytes>,
}

impl Draft<'_> {
    pub(super) async fn write(&mut self, chunk: Bytes) -> Result<(), Error> {
        self.gathered.push(chunk);
        let bytes: usize = self.gathered.iter().map(Bytes::len).sum();
        if self.gathered.len() >= MAX_CHUNKS || bytes >= WRITE_SIZE {
            self.start_writing(|_| Ok(())).await?;
        }
        Ok(())
    }

    /// Comes before the commit, or a power cut could leave the new name on an empty file.
    pub(super) async fn sync(&mut self) -> Result<(), Error> {
        self.start_writing(File::sync_all).await?;
        self.finish_writing().await
    }

    pub(super) async fn commit(self) -> Result<(), Error> {
        let Self { target, path, file, .. } = self;
        let to = target.to_owned();
        let renamed = unblock(move || {
            path.persist(to)?;
            drop(file);
            Ok(())
        });
        renamed.await.map_err(|error| failed(target, error))
    }

    async fn start_writing(&mut self, then: fn(&File) -> io::Result<()>) -> Result<(), Error> {
        self.finish_writing().await?;
        let (file, chunks) = (Arc::clone(&self.file), std::mem::take(&mut self.gathered));
        self.writing = Some(tokio::task::spawn_blocking(move || {
            chunks.iter().try_for_each(|chunk| (&*file).write_all(chunk))?;
            then(&file)
        }));
        Ok(())
    }

    async fn finish_writing(&mut self) -> Result<(), Error> {
        let Some(writing) = self.writing.take() else { return Ok(()) };
        let written = writing.await.map_err(io::Error::from).flatten();
        written.map_err(|error| failed(self.target, error))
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

fn failed(path: &Path, error: io::Error) -> Error {
    Error::io(format_args!("Failed to write PDF: {}", path.display()), error)
}

/// Runs file I/O off the async threads.
pub(super) async fn unblock<T: Send + 'static>(
    work: impl FnOnce() -> io::Result<T> + Send + 'static,
) -> io::Result<T> {
    tokio::task::spawn_blocking(work).await?
}
