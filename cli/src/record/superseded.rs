//! The PDFs that corrections have replaced. Each is kept under its document's id, which tells nothing of a customer.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::line::Line;
use super::{directory, hash_file, names};

pub(super) const FOLDER: &str = "superseded";

fn path(folder: &Path, document_id: &str) -> PathBuf {
    folder.join(FOLDER).join(names::file(document_id))
}

impl Line {
    /// Those that are there.
    pub(crate) fn superseded_pdfs(&self, folder: &Path) -> Vec<PathBuf> {
        self.documents().map(|(id, _)| path(folder, id)).filter(|path| path.exists()).collect()
    }

    /// Copies its PDF, which another document is about to replace.
    pub(crate) fn keep_superseded(&self, folder: &Path) -> Result<()> {
        let (Some(id), Some(pdf)) = (&self.document_id, self.pdf(folder)) else { return Ok(()) };
        let keep = || -> io::Result<()> {
            let hash = hash_file(&pdf)?;
            // A file that is damaged, or that is still an earlier document's, must not get this id.
            let is_kept = |kept: &PathBuf| hash_file(kept).is_ok_and(|it| it == hash);
            if self.sha256.as_ref().is_some_and(|it| *it != hash)
                || self.superseded_pdfs(folder).iter().any(is_kept)
            {
                return Ok(());
            }
            let mut copy = directory::temporary(folder)?;
            io::copy(&mut File::open(&pdf)?, &mut copy)?;
            copy.as_file().sync_all()?;
            fs::create_dir_all(folder.join(FOLDER))?;
            copy.persist(path(folder, id)).map(drop).map_err(io::Error::from)
        };
        match keep() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            kept => kept.with_context(|| format!("cannot keep a copy of {}", pdf.display())),
        }
    }
}
