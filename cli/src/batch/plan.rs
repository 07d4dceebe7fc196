//! The rows to render, all checked before anything is paid for.

use std::collections::HashMap;
use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::{BufRead, BufReader, BufWriter, Seek, Write};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use unicode_normalization::UnicodeNormalization;

use super::{directory, names};
use crate::args::BatchArgs;
use crate::rows::{self, Row};

const PROBLEMS_SHOWN: usize = 20;

/// Kept in a temporary file with no name. That keeps memory flat, and what runs is what was checked,
/// even if the input is a pipe or is edited meanwhile.
pub(super) struct Plan {
    file: File,
    pub(super) len: usize,
}

impl Plan {
    pub(super) fn check(args: &BatchArgs) -> Result<Self> {
        let mut file =
            BufWriter::new(tempfile::tempfile().context("cannot make a temporary file")?);
        let mut keys = Keys { folds_names: folds_names(&args.out), ..Keys::default() };
        let (mut len, mut problems) = (0, Vec::new());
        let read = rows::read(&args.rows, args.encoding, &args.key, &mut |row| {
            match row.and_then(|row| keys.admit(&row, &args.key).map(|()| row)) {
                Ok(row) => {
                    len += 1;
                    writeln!(file, "{}", serde_json::to_string(&row)?)
                        .context("cannot write a temporary file")?;
                }
                Err(problem) => problems.push(problem.to_string()),
            }
            ensure!(problems.len() < PROBLEMS_SHOWN, "there may be more: the check stopped here");
            Ok(())
        });
        problems.extend(read.err().map(|error| format!("{error:#}")));
        if problems.is_empty() && len == 0 {
            problems.push("there are no rows".to_owned());
        }
        ensure!(
            problems.is_empty(),
            "{} cannot be used, so nothing was sent:\n  {}",
            rows::name(&args.rows),
            problems.join("\n  ")
        );
        Ok(Self { file: file.into_inner()?, len })
    }

    pub(super) fn rows(&mut self) -> Result<impl Iterator<Item = Result<Row>> + Send + '_> {
        self.file.rewind()?;
        Ok(BufReader::new(&self.file).lines().map(|line| Ok(serde_json::from_str(&line?)?)))
    }
}

/// The keys so far, as hashes of 128 bits.
#[derive(Default)]
struct Keys {
    hashers: [RandomState; 2],
    lines: HashMap<[u64; 2], u64>,
    /// Whether the output's file system takes names that differ in case for one.
    folds_names: bool,
}

impl Keys {
    fn admit(&mut self, Row { line, key, .. }: &Row, field: &str) -> Result<()> {
        ensure!(!key.trim().is_empty(), "line {line}: the key `{field}` is missing");
        let hash = |text: &str| self.hashers.each_ref().map(|hasher| hasher.hash_one(text));
        let name =
            if self.folds_names { &names::file(key).to_lowercase().nfc().collect() } else { key };
        if let Some(first) = self.lines.insert(hash(name), *line) {
            let shown: String = key.chars().take(80).collect();
            let caveat = if self.folds_names {
                " (letter case doesn't count in the output's file names)"
            } else {
                ""
            };
            bail!("line {line}: the key {shown:?} is repeated from line {first}{caveat}");
        }
        Ok(())
    }
}

/// Tries it, in the nearest directory that exists. macOS and Windows usually do.
fn folds_names(out: &Path) -> bool {
    let nearest = out.ancestors().find(|path| path.is_dir()).unwrap_or(Path::new("."));
    directory::temporary(nearest).is_ok_and(|probe| probe.path().with_extension("TMP").exists())
}
