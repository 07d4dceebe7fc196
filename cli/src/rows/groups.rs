//! Gathers the records that have one key, wherever in the file they stand.

use std::collections::HashMap;

use anyhow::{Result, ensure};

use super::cell::{Record, quoted};
use super::text::MAX_ROW_BYTES;
use crate::spool::Spool;

/// About as many as a spreadsheet can hold.
const MAX_ROWS: usize = 1_000_000;
const MAX_ROWS_PER_KEY: usize = 50_000;

/// The records wait in a file. Memory holds each key, and an offset for each record.
pub(super) struct Groups {
    records: Spool<Record>,
    rows: usize,
    by_key: HashMap<Box<str>, Group>,
}

#[derive(Default)]
struct Group {
    offsets: Vec<u64>,
    bytes: usize,
}

impl Groups {
    pub(super) fn new() -> Result<Self> {
        Ok(Self { records: Spool::new()?, rows: 0, by_key: HashMap::new() })
    }

    pub(super) fn add(&mut self, key: String, record: &Record) -> Result<()> {
        let line = record.line;
        self.rows += 1;
        ensure!(
            self.rows <= MAX_ROWS,
            "line {line}: over {MAX_ROWS} rows cannot be grouped: split the file"
        );

        let group = self.by_key.entry(key.as_str().into()).or_default();
        group.offsets.push(self.records.push(record)?);
        group.bytes += record.cells.iter().map(|(_, cell)| cell.shown().len()).sum::<usize>();
        ensure!(
            group.offsets.len() <= MAX_ROWS_PER_KEY && group.bytes <= MAX_ROW_BYTES,
            "line {line}: the key {} is over the limit of {MAX_ROWS_PER_KEY} rows or {} MiB: is --key the right column?",
            quoted(&key),
            MAX_ROW_BYTES >> 20
        );
        Ok(())
    }

    /// In the order of each key's first record.
    pub(super) fn for_each(
        mut self,
        take: &mut dyn FnMut(String, Vec<Record>) -> Result<()>,
    ) -> Result<()> {
        let mut groups: Vec<_> = self.by_key.into_iter().collect();
        groups.sort_unstable_by_key(|(_, group)| group.offsets[0]);
        for (key, group) in groups {
            let records = group.offsets.into_iter().map(|offset| self.records.get(offset));
            take(key.into(), records.collect::<Result<_>>()?)?;
        }
        Ok(())
    }
}

/// Refuses a key's record that an earlier part of a joined file has too. Two exports that overlap
/// would double the items of their documents.
pub(super) fn check_overlap(records: &[Record]) -> Result<()> {
    if records.iter().all(|record| record.part == records[0].part) {
        return Ok(());
    }
    let mut firsts = HashMap::new();
    for record in records {
        let cells: Vec<_> = record.cells.iter().map(|(_, cell)| cell.shown()).collect();
        let first = *firsts.entry(cells).or_insert(record);
        ensure!(
            first.part == record.part,
            "line {}: the row repeats line {} under a new header, as if two exports overlap: remove one, or pass --as-is to keep both items",
            record.line,
            first.line
        );
    }
    Ok(())
}
