//! Records that wait in a file, so that memory stays small.

use std::rc::Rc;

use anyhow::Result;

use super::cell::Record;
use super::columns::Columns;
use crate::spool::Spool;

/// About as many as a spreadsheet can hold.
pub(super) const MAX_RECORDS: usize = 1_000_000;

/// A record keeps its line, its part and its cells.
pub(super) struct Shelf {
    /// With the names of its columns, unless they are the first record's. Only JSON's may differ.
    records: Spool<(Option<Vec<String>>, Record)>,
    first_columns: Option<Rc<Columns>>,
}

impl Shelf {
    pub(super) fn new() -> Result<Self> {
        Ok(Self { records: Spool::new()?, first_columns: None })
    }

    /// Returns the offset to [`get`](Self::get) it by.
    pub(super) fn put(&mut self, record: Record) -> Result<u64> {
        let first = self.first_columns.get_or_insert_with(|| Rc::clone(&record.columns));
        let names = (!Rc::ptr_eq(first, &record.columns)).then(|| record.columns.names().to_vec());
        self.records.push(&(names, record))
    }

    pub(super) fn get(&mut self, offset: u64) -> Result<Record> {
        let (names, record) = self.records.get(offset)?;
        let own = names.map(|names| Rc::new(Columns::new(names)));
        Ok(Record { columns: own.or(self.first_columns.clone()).unwrap_or_default(), ..record })
    }
}
