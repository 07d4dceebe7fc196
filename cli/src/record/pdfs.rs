//! Manages a folder's PDFs. They move only under the report's lock, as the key's record dictates.
//!
//! A replaced PDF is kept in `superseded/`, named by its document id, which reveals no customer data.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};

use super::key::{KeyRecord, Pdf};
use super::names;
use super::report::ReportGuard;

const SUPERSEDED: &str = "superseded";

/// Returns a file's SHA-256 in hex.
pub(crate) fn hash_file(path: &Path) -> io::Result<String> {
    let (mut file, mut hasher, mut buffer) = (File::open(path)?, Sha256::new(), [0; 1 << 16]);
    while let length @ 1.. = file.read(&mut buffer)? {
        hasher.update(&buffer[..length]);
    }
    Ok(hex::encode(hasher.finalize()))
}

fn superseded(folder: &Path, document_id: &str) -> PathBuf {
    folder.join(SUPERSEDED).join(names::file(document_id))
}

fn delete(path: &Path) -> Result<()> {
    fs::remove_file(path).with_context(|| format!("cannot delete {}", path.display()))
}

impl Pdf {
    /// Returns the PDF's path, or `None` if its name is not that of a PDF directly in `folder`.
    pub(crate) fn path(&self, folder: &Path) -> Option<PathBuf> {
        let name = &self.name;
        (name.ends_with(".pdf") && !name.contains(['/', '\\', ':'])).then(|| folder.join(name))
    }
}

impl KeyRecord {
    /// Returns the PDFs of erased documents that are still on disk.
    pub(crate) fn erased_pdfs(&self, folder: &Path) -> Vec<PathBuf> {
        let mut paths = Vec::new();
        for id in
            self.payments().filter(|(_, it)| it.is_erased).filter_map(|(_, it)| it.document_id)
        {
            paths.extend(
                self.pdf
                    .as_ref()
                    .filter(|pdf| pdf.document_id == id)
                    .and_then(|it| it.path(folder)),
            );
            paths.push(superseded(folder, &id));
        }
        paths.retain(|path| path.exists());
        paths
    }

    pub(super) fn delete_erased_pdfs(&mut self, folder: &Path) -> Result<()> {
        for path in self.erased_pdfs(folder) {
            delete(&path)?;
            // Removing the directory fails harmlessly if it contains other PDFs.
            _ = fs::remove_dir(folder.join(SUPERSEDED));
        }
        let is_erased = |pdf: &Pdf| {
            self.payments()
                .any(|(_, it)| it.is_erased && it.document_id.as_ref() == Some(&pdf.document_id))
        };
        self.pdf = self.pdf.clone().filter(|pdf| !is_erased(pdf));
        Ok(())
    }

    /// Moves a file out of the way of the document `new_id`. Returns whether the file was unknown or
    /// another account's. A sandbox PDF that a live one replaces is expected, and does not count.
    fn set_aside(&self, folder: &Path, path: &Path, new_id: &str) -> Result<bool> {
        let Ok(hash) = hash_file(path) else { return Ok(false) };
        // After a kill, the file may not be the recorded document, so its hash is checked first.
        let recorded = self.pdf.as_ref().filter(|pdf| pdf.path(folder).as_deref() == Some(path));
        let found =
            self.payments().find(|(_, it)| it.pdf_sha256.as_ref() == Some(&hash)).or_else(|| {
                self.payments().find(|(_, it)| {
                    recorded.is_some_and(|pdf| it.document_id.as_ref() == Some(&pdf.document_id))
                })
            });
        let Some((account, payment)) = found else { return Ok(true) };
        let id = payment.document_id.unwrap_or_default();
        let (kept, is_foreign) = (superseded(folder, &id), !std::ptr::eq(account, &self.account));
        let is_sandbox = is_foreign && !account.target.is_live();
        if id == new_id || payment.is_erased || is_sandbox || kept.exists() {
            delete(path)?;
        } else {
            let moved =
                fs::create_dir_all(folder.join(SUPERSEDED)).and_then(|()| fs::rename(path, kept));
            moved.with_context(|| format!("cannot move {} to {SUPERSEDED}", path.display()))?;
        }
        Ok(is_foreign && account.target.applies_to(&self.account.target))
    }
}

impl ReportGuard<'_> {
    /// Makes `from` the key's PDF. Returns whether it replaced an unknown or another account's file.
    pub(crate) fn save(&mut self, record: &mut KeyRecord, from: &Path, pdf: Pdf) -> Result<bool> {
        let (folder, mut has_replaced) = (self.folder.clone(), false);
        let (to, old) =
            (folder.join(&pdf.name), record.pdf.as_ref().and_then(|it| it.path(&folder)));
        // If another key has this name, its PDF is set aside and its line no longer says done.
        if let Some(mut other) = self.owner(&pdf.name)?.filter(|other| other.key != record.key) {
            other.set_aside(&folder, &to, "")?;
            other.pdf = None;
            self.put(other)?;
        }
        // A name that differs only in letter case may be the file itself.
        let is_from =
            |path: &Path| path == from || path.canonicalize().ok() == from.canonicalize().ok();
        for path in old.iter().chain([&to]).filter(|path| !is_from(path)) {
            has_replaced |= record.set_aside(&folder, path, &pdf.document_id)?;
        }
        if from != to {
            fs::rename(from, &to).with_context(|| format!("cannot write {}", to.display()))?;
        }
        record.pdf = Some(pdf);
        Ok(has_replaced)
    }

    /// Deletes unowned PDFs with these hashes, which a kill or an older copy of the report can leave.
    pub(super) fn delete_orphans(&self, hashes: &HashSet<String>) -> Result<()> {
        if hashes.is_empty() {
            return Ok(());
        }
        for entry in fs::read_dir(&self.folder)? {
            let (name, path) =
                entry.map(|it| (it.file_name().to_string_lossy().into_owned(), it.path()))?;
            if name.ends_with(".pdf")
                && self.owner(&name)?.is_none()
                && hash_file(&path).is_ok_and(|hash| hashes.contains(&hash))
            {
                delete(&path)?;
            }
        }
        Ok(())
    }
}
