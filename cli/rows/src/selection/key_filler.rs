//! `--accept blank-keys`: a row with no key is a further item of the document above.

use std::rc::Rc;

use anyhow::{Result, bail};

use crate::options::accept::Risk;
use crate::options::read::ReadOptions;
use crate::values::record::Record;

pub(super) struct KeyFiller<'a> {
    options: &'a ReadOptions,
    /// The latest row that has a key.
    first: Option<Record>,
}

impl<'a> KeyFiller<'a> {
    pub(super) fn new(options: &'a ReadOptions) -> Self {
        Self { options, first: None }
    }

    /// Copies the key from the row above into a row that has none, and returns whether it did.
    pub(super) fn fill_key(&mut self, record: &mut Record) -> bool {
        if !self.options.accepted.has(Risk::BlankKeys) || !self.options.has_lists() {
            return false;
        }
        let keys = || self.options.key.iter().map(|column| column.trim());
        if keys().any(|column| record.filled(column).is_some()) {
            let (columns, cells) = (Rc::clone(&record.columns), record.cells.clone());
            self.first = Some(Record { line: record.line, columns, cells, ..Record::default() });
            return false;
        }
        let Some(first) = &self.first else { return false };
        for column in keys() {
            if let (Some(at), Some(cell)) = (record.columns.position(column), first.get(column)) {
                record.cells[at].clone_from(cell);
            }
        }
        true
    }

    /// Rejects a keyless row that adds a document-level value, since it may be a heading or a
    /// footer whose text must not become the document's name.
    pub(super) fn check_is_an_item(&self, record: &Record) -> Result<()> {
        let Some(first) = &self.first else { return Ok(()) };
        let is_new =
            |column: &&String| record.filled(column).is_some() && first.filled(column).is_none();
        let Some(column) = self.options.document_columns().find(is_new) else { return Ok(()) };
        bail!(
            "line {}: the row has no key, and has a `{column}` that line {} lacks: \
             if it belongs to that document, write the key on it",
            record.line,
            first.line
        )
    }
}
