//! Gathers the records that have one key, wherever in the file they stand.

use std::collections::HashMap;

use anyhow::{Result, ensure};
use indexmap::IndexMap;

use super::Reading;
use super::cell::{Cell, Record, quoted};
use super::key::Key;
use super::shelf::{MAX_RECORDS, Shelf};
use super::text::MAX_ROW_BYTES;

const MAX_ROWS_PER_KEY: u32 = 50_000;

/// The records wait in a file. Memory holds each key, and where each record is.
pub(super) struct Groups {
    shelf: Shelf,
    /// For each record: its offset, and the index of the one before it that has its key.
    records: Vec<(u64, Option<u32>)>,
    /// In the order of each key's first record.
    by_key: IndexMap<Box<str>, Group>,
    /// As [`Key::former`], for the few keys that have one.
    former_keys: HashMap<String, String>,
}

/// There may be a million, so it is small, and points to no memory of its own.
#[derive(Default)]
struct Group {
    last_record: Option<u32>,
    rows: u32,
    bytes: u32,
}

impl Groups {
    pub(super) fn new() -> Result<Self> {
        let (records, by_key, former_keys) = Default::default();
        Ok(Self { shelf: Shelf::new()?, records, by_key, former_keys })
    }

    pub(super) fn add(&mut self, key: Key, record: Record) -> Result<()> {
        let (Key { text: key, former }, line) = (key, record.line);
        self.former_keys.extend(former.map(|former| (key.clone(), former)));
        ensure!(
            self.records.len() < MAX_RECORDS,
            "line {line}: over {MAX_RECORDS} rows cannot be grouped: split the file"
        );

        let group = self.by_key.entry(key.as_str().into()).or_default();
        let bytes = record.cells.iter().map(|cell| cell.shown().len()).sum::<usize>();
        let bytes = bytes + group.bytes as usize;
        ensure!(
            group.rows < MAX_ROWS_PER_KEY && bytes <= MAX_ROW_BYTES,
            "line {line}: the key {} is over the limit of {MAX_ROWS_PER_KEY} rows or {} MiB: is --key the right column?",
            quoted(&key),
            MAX_ROW_BYTES >> 20
        );
        (group.rows, group.bytes) = (group.rows + 1, bytes.try_into()?);
        let before = group.last_record.replace(self.records.len().try_into()?);
        self.records.push((self.shelf.put(record)?, before));
        Ok(())
    }

    pub(super) fn for_each(
        mut self,
        take: &mut dyn FnMut(Key, Vec<Record>) -> Result<()>,
    ) -> Result<()> {
        for (key, group) in self.by_key {
            let (mut records, mut next) = (Vec::new(), group.last_record);
            while let Some(index) = next {
                let (offset, before) = self.records[index as usize];
                records.push(self.shelf.get(offset)?);
                next = before;
            }
            records.reverse();
            take(Key { former: self.former_keys.remove(&*key), text: key.into() }, records)?;
        }
        Ok(())
    }
}

/// Refuses a key's record that an earlier part of a joined file has too. Two exports that overlap
/// would double the items of their documents.
pub(super) fn check_overlap(records: &[Record], reading: &Reading) -> Result<()> {
    if reading.as_is || records.iter().all(|record| record.part == records[0].part) {
        return Ok(());
    }
    let mut firsts = HashMap::new();
    for record in records {
        let cells: Vec<_> = record.cells.iter().map(Cell::shown).collect();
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
