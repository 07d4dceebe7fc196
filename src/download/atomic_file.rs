//! A file that is written atomically: it appears complete or not at all.
//!
//! Each handoff to a blocking thread costs more than writing a small PDF. So chunks are buffered, and
//! most PDFs are created, written, synced and renamed in one blocking task.

use std::fs::File;
use std::io::{self, Write};
use std::mem;
use std::sync::Arc;

use bytes::Bytes;
use tempfile::TempPath;
use tokio::sync::oneshot;
use tokio::task::{JoinHandle, spawn_blocking};

use super::failure::on_disk;
use super::file::{Target, failed, run_blocking};
use crate::error::Error;
use crate::runtime::CallState;

/// How many bytes to buffer for one blocking write.
const WRITE_SIZE: usize = 1 << 20;
/// The most chunks to buffer, since a small chunk can keep a much larger read buffer allocated.
const MAX_CHUNKS: usize = 64;

/// A file that is being written. Dropping it before `commit` leaves the target unchanged.
pub(super) struct AtomicFile<'a> {
    target: &'a Target,
    buffered: Vec<Bytes>,
    /// The temporary file, which is created on the first write.
    temporary: Option<Temporary>,
    /// The write that runs while the next chunks arrive and are hashed.
    writing: Option<JoinHandle<io::Result<()>>>,
}

/// A temporary file that is removed as soon as it is dropped, even during a write.
struct Temporary {
    path: TempPath,
    file: Arc<File>,
}

impl Temporary {
    fn beside(target: &Target) -> io::Result<Self> {
        let (file, path) = target.temporary()?.into_parts();
        Ok(Self { path, file: Arc::new(file) })
    }
}

impl<'a> AtomicFile<'a> {
    pub(super) fn new(target: &'a Target) -> Self {
        Self { target, buffered: Vec::new(), temporary: None, writing: None }
    }

    pub(super) async fn write(&mut self, chunk: Bytes) -> Result<(), Error> {
        self.buffered.push(chunk);
        let bytes: usize = self.buffered.iter().map(Bytes::len).sum();
        if self.buffered.len() < MAX_CHUNKS && bytes < WRITE_SIZE {
            return Ok(());
        }
        self.finish_writing().await?;
        let (file, chunks) = (self.file().await?, mem::take(&mut self.buffered));
        self.writing = Some(spawn_blocking(move || write_all(&file, &chunks)));
        Ok(())
    }

    async fn file(&mut self) -> Result<Arc<File>, Error> {
        if let Some(temporary) = &self.temporary {
            return Ok(Arc::clone(&temporary.file));
        }
        let target = self.target.clone();
        let created = run_blocking(move || Temporary::beside(&target)).await;
        let created = created.map_err(|error| failed(&self.target.path, error))?;
        Ok(Arc::clone(&self.temporary.insert(created).file))
    }

    async fn finish_writing(&mut self) -> Result<(), Error> {
        let Some(writing) = self.writing.take() else { return Ok(()) };
        let written = writing.await.map_err(io::Error::from).flatten();
        written.map_err(|error| failed(&self.target.path, error))
    }

    /// Writes the remaining chunks and renames the file into place. An error keeps any old file.
    pub(super) async fn commit(mut self, call: &CallState) -> Result<(), Error> {
        on_disk(call, self.finish_writing()).await?;
        let Self { target, buffered, temporary, .. } = self;
        let (renaming, mut is_renaming) = oneshot::channel();
        let owned = target.clone();
        let mut task = spawn_blocking(move || finish(&owned, temporary, &buffered, renaming));

        let ended = match on_disk(call, async { Ok((&mut task).await) }).await {
            Ok(ended) => ended,
            Err(cutoff_error) => {
                // Closing the channel prevents a rename. One that has already begun decides the result.
                is_renaming.close();
                is_renaming.try_recv().map_err(|_| cutoff_error)?;
                task.await
            }
        };
        ended.map_err(io::Error::from).flatten().map_err(|error| failed(&target.path, error))
    }
}

/// Writes and syncs the file, and renames it only if the receiver of `renaming` is still open.
fn finish(
    target: &Target,
    temporary: Option<Temporary>,
    chunks: &[Bytes],
    renaming: oneshot::Sender<()>,
) -> io::Result<()> {
    let Temporary { path, file } = temporary.map_or_else(|| Temporary::beside(target), Ok)?;
    write_all(&file, chunks)?;
    // Without a sync before the rename, a power cut could leave an empty file under the new name.
    file.sync_all()?;
    if renaming.send(()).is_ok() {
        path.persist(&target.path)?;
    }
    Ok(())
}

fn write_all(mut file: &File, chunks: &[Bytes]) -> io::Result<()> {
    chunks.iter().try_for_each(|chunk| file.write_all(chunk))
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[tokio::test]
    async fn abandoned_commit_leaves_the_old_file_and_no_other() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.pdf");
        fs::write(&path, "old").unwrap();
        let target = Target::check(path.clone()).await.unwrap();

        for (is_awaited, content) in [(false, "old"), (true, "new")] {
            let (renaming, mut is_renaming) = oneshot::channel();
            if !is_awaited {
                is_renaming.close();
            }
            finish(&target, None, &["new".into()], renaming).unwrap();
            assert_eq!(is_renaming.try_recv().is_ok(), is_awaited);
            assert_eq!(fs::read_to_string(&path).unwrap(), content);
            assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
        }
    }
}
