//! Gathers the records that have one key, wherever in the file they stand.

use anyhow::{Result, ensure};
use indexmap::IndexMap;

use super::spill::{MAX_RECORDS, Spill};
use crate::formats::text::MAX_ROW_BYTES;
use crate::values::record::Record;
use crate::words::quoted;

const MAX_ROWS_PER_KEY: u32 = 50_000;

/// The records wait in a file. Memory holds each key, and where each record is.
pub(crate) struct Groups {
    spill: Spill,
    /// For each record: its offset, and the index of the one before it that has its key.
    records: Vec<(u64, Option<u32>)>,
    /// In the order of each key's first record.
    by_key: IndexMap<Box<str>, Group>,
}

/// There may be a million, so it is small, and points to no memory of its own.
#[derive(Default)]
struct Group {
    last_record: Option<u32>,
    rows: u32,
    bytes: u32,
}

impl Groups {
    pub(crate) fn new() -> Result<Self> {
        Ok(Self { spill: Spill::new()?, records: Vec::new(), by_key: IndexMap::new() })
    }

    pub(crate) fn add(&mut self, key: String, record: Record) -> Result<()> {
        let line = record.line;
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
        self.records.push((self.spill.put(record)?, before));
        Ok(())
    }

    pub(crate) fn for_each(
        mut self,
        take: &mut dyn FnMut(String, Vec<Record>) -> Result<()>,
    ) -> Result<()> {
        for (key, group) in self.by_key {
            let (mut records, mut next) = (Vec::new(), group.last_record);
            while let Some(index) = next {
                let (offset, before) = self.records[index as usize];
                records.push(self.spill.get(offset)?);
                next = before;
            }
            records.reverse();
            take(key.into(), records)?;
        }
        Ok(())
    }
}
