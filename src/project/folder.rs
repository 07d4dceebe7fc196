//! Walks a project's folder. It follows no symbolic links, so it reads nothing outside the folder.

use std::fs;
use std::path::Path;

use super::rules::{self, ROOT_FOLDERS, SKIPPED_FOLDERS, Totals};
use crate::error::Error;
use crate::types::{Blob, FileEncoding, ProjectFile};

#[derive(Default)]
pub(super) struct Walk {
    pub(super) files: Vec<ProjectFile>,
    pub(super) skipped: Vec<String>,
    pub(super) totals: Totals,
}

impl Walk {
    /// Visits `folder` recursively. `prefix` is its path in the project, and is empty or ends in `/`.
    pub(super) fn visit(&mut self, folder: &Path, prefix: &str) -> Result<(), Error> {
        let cannot_list = |error| Error::io(format!("Failed to read {}", folder.display()), error);
        for entry in fs::read_dir(folder).map_err(cannot_list)? {
            let entry = entry.map_err(cannot_list)?;
            let (kind, name) = (entry.file_type().map_err(cannot_list)?, entry.file_name());
            let name = name.to_string_lossy();
            let path = format!("{prefix}{name}");

            let may_contain_files = !prefix.is_empty() || ROOT_FOLDERS.contains(&&*name);
            if kind.is_dir() && may_contain_files && !SKIPPED_FOLDERS.contains(&&*name) {
                self.visit(&entry.path(), &format!("{path}/"))?;
            } else if kind.is_file() && rules::is_published(&path) {
                self.take(&entry.path(), path)?;
            } else {
                self.skipped.push(if kind.is_dir() { path + "/" } else { path });
            }
        }
        Ok(())
    }

    fn take(&mut self, file: &Path, path: String) -> Result<(), Error> {
        if path.contains(char::REPLACEMENT_CHARACTER) {
            return Err(Error::invalid(format!("the name {path} is not Unicode: rename the file")));
        }
        let cannot_read = |error| Error::io(format!("Failed to read {}", file.display()), error);
        // The size is checked first, so that a huge file is rejected without being read.
        let size = usize::try_from(fs::metadata(file).map_err(cannot_read)?.len());
        self.totals.add(&path, size.unwrap_or(usize::MAX)).map_err(Error::invalid)?;

        let bytes = fs::read(file).map_err(cannot_read)?;
        let (encoding, content) = if rules::is_asset(&path) {
            (FileEncoding::Base64, Blob::encode(&bytes))
        } else {
            let text = str::from_utf8(&bytes).ok().filter(|text| !text.contains('\0'));
            let text = text
                .ok_or_else(|| Error::invalid(format!("{path} is not UTF-8: save it as UTF-8")))?;
            (FileEncoding::Utf8, text.trim_start_matches('\u{feff}').to_owned())
        };
        self.files.push(ProjectFile::new(path, encoding, content));
        Ok(())
    }
}
