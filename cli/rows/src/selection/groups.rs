//! Groups records by key, wherever they are in the file.

use anyhow::{Result, ensure};
use indexmap::IndexMap;

use super::spill::{MAX_RECORDS, Spill};
use crate::formats::text::MAX_ROW_BYTES;
use crate::values::record::Record;
use crate::words::quoted;

const MAX_ROWS_PER_KEY: u32 = 50_000;

/// Records grouped by key. They are stored in a file, with only keys and offsets in memory.
pub(crate) struct Groups {
    spill: Spill,
    /// Each record's offset, and the index of the previous record with the same key.
    records: Vec<(u64, Option<u32>)>,
    /// The groups, in the order of each key's first record.
    by_key: IndexMap<Box<str>, Group>,
}

/// One key's records. There may be a million groups, so each is small and allocates nothing.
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
            "line {line}: the file is over the limit of {MAX_RECORDS} rows to group or to look up: split it"
        );

        let group = self.by_key.entry(key.as_str().into()).or_default();
        let bytes = record.cells.iter().map(|cell| cell.shown().len()).sum::<usize>();
        let bytes = bytes + group.bytes as usize;
        ensure!(
            group.rows < MAX_ROWS_PER_KEY && bytes <= MAX_ROW_BYTES,
            "line {line}: the key {} is over the limit of {MAX_ROWS_PER_KEY} rows or {} MiB: is it in the right column?",
            quoted(&key),
            MAX_ROW_BYTES >> 20
        );
        (group.rows, group.bytes) = (group.rows + 1, bytes.try_into()?);
        let before = group.last_record.replace(self.records.len().try_into()?);
        self.records.push((self.spill.put(record)?, before));
        Ok(())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.records.is_empty()
    }

    /// Returns up to `most` of the last records with `key`, in their original order.
    pub(crate) fn get(&mut self, key: &str, most: usize) -> Result<Vec<Record>> {
        self.records_up_to(self.by_key.get(key).and_then(|group| group.last_record), most)
    }

    pub(crate) fn for_each(
        mut self,
        take: &mut dyn FnMut(String, Vec<Record>) -> Result<()>,
    ) -> Result<()> {
        for (key, group) in std::mem::take(&mut self.by_key) {
            take(key.into(), self.records_up_to(group.last_record, usize::MAX)?)?;
        }
        Ok(())
    }

    fn records_up_to(&mut self, mut next: Option<u32>, most: usize) -> Result<Vec<Record>> {
        let mut records = Vec::new();
        while let Some(index) = next.filter(|_| records.len() < most) {
            let (offset, before) = self.records[index as usize];
            records.push(self.spill.get(offset)?);
            next = before;
        }
        records.reverse();
        Ok(records)
    }
}
