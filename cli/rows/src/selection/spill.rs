//! Records that wait in a file, so that memory stays small.

use std::rc::Rc;

use anyhow::Result;

use crate::spool::Spool;
use crate::values::columns::Columns;
use crate::values::record::Record;

/// About as many as a spreadsheet can hold.
pub(crate) const MAX_RECORDS: usize = 1_000_000;

/// A record keeps its line, its part and its cells.
pub(crate) struct Spill {
    /// With the names of its columns, unless they are the first record's. Only JSON's may differ.
    records: Spool<(Option<Vec<String>>, Record)>,
    first_columns: Option<Rc<Columns>>,
}

impl Spill {
    pub(crate) fn new() -> Result<Self> {
        Ok(Self { records: Spool::new()?, first_columns: None })
    }

    /// Returns the offset to [`get`](Self::get) it by.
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
