//! Stores records in a file, so that memory use stays small.

use std::rc::Rc;

use anyhow::Result;

use crate::spool::Spool;
use crate::values::columns::Columns;
use crate::values::record::Record;

/// A limit on records, which is about the number of rows that a spreadsheet can contain.
pub(crate) const MAX_RECORDS: usize = 1_000_000;

/// A file of records, which keeps only each record's line, part and cells.
pub(crate) struct Spill {
    /// Each record, with its column names unless they are the first record's. Only JSON rows differ.
    records: Spool<(Option<Vec<String>>, Record)>,
    first_columns: Option<Rc<Columns>>,
}

impl Spill {
    pub(crate) fn new() -> Result<Self> {
        Ok(Self { records: Spool::new()?, first_columns: None })
    }

    /// Stores a record, and returns the offset to pass to [`get`](Self::get).
    pub(crate) fn put(&mut self, record: Record) -> Result<u64> {
        let first = self.first_columns.get_or_insert_with(|| Rc::clone(&record.columns));
        let names = (!Rc::ptr_eq(first, &record.columns)).then(|| record.columns.names().to_vec());
        self.records.push(&(names, record))
    }

    pub(crate) fn get(&mut self, offset: u64) -> Result<Record> {
        let (names, record) = self.records.get(offset)?;
        let own = names.map(|names| Rc::new(Columns::new(names)));
        Ok(Record { columns: own.or(self.first_columns.clone()).unwrap_or_default(), ..record })
    }
}
