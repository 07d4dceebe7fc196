//! The elements of a JSON row's own lists, which flags name as in `lines[].price`.

use std::rc::Rc;

use anyhow::{Result, bail, ensure};
use indexmap::IndexMap;

use crate::options::mapping::Mapping;
use crate::options::read::ReadOptions;
use crate::values::cell::{BLANK, Cell};
use crate::values::columns::{Columns, fold};
use crate::values::record::Record;
use crate::values::tree;

pub(crate) struct Elements<'a> {
    options: &'a ReadOptions,
    lists: Vec<Rc<Columns>>,
}

impl<'a> Elements<'a> {
    pub(crate) fn new(options: &'a ReadOptions) -> Self {
        let mut lists = IndexMap::<_, Vec<_>>::new();
        for column in options.columns() {
            let Some(list) = list_of(column) else { continue };
            let columns = lists.entry(list).or_default();
            columns.extend((!columns.iter().any(|it| it == column)).then(|| column.to_owned()));
        }
        Self { options, lists: lists.into_values().map(|it| Rc::new(Columns::new(it))).collect() }
    }

    /// Rejects the flags that cannot take a name with `[]`. In a table, such a name is not special.
    pub(crate) fn check_flags(&self) -> Result<()> {
        if let Some(column) = self.options.single_columns().find(|it| list_of(it).is_some()) {
            bail!(
                "`{column}` has a value for each element: only --total, --sum and a --map into a list take that"
            );
        }
        for mappings in self.options.lists().values() {
            let first = &mappings[0].column;
            for Mapping { column, .. } in mappings {
                ensure!(
                    list_of(column) == list_of(first),
                    "--map sends `{first}` and `{column}` to one list, and they are not from one list"
                );
            }
        }
        Ok(())
    }

    /// Adds a record to a document for each element of its lists.
    pub(crate) fn expand(&self, records: &mut Vec<Record>) -> Result<()> {
        let mut added = Vec::new();
        for columns in &self.lists {
            for record in records.iter_mut() {
                let first = added.len();
                for (column, name) in columns.names().iter().enumerate() {
                    let Some(at) = record.columns.position(name) else { continue };
                    record.check_cell(at)?;
                    let Cell::Json(json) = &record.cells[at] else { continue };
                    for (index, value) in (first..).zip(tree::elements(json)?) {
                        added.extend((index == added.len()).then(|| Record {
                            line: record.line,
                            columns: Rc::clone(columns),
                            cells: vec![BLANK; columns.names().len()],
                            ..Record::default()
                        }));
                        added[index].cells[column] = if value.is_blank() { BLANK } else { value };
                    }
                    record.cells[at] = BLANK;
                }
            }
        }
        records.extend(added);
        Ok(())
    }
}

fn list_of(column: &str) -> Option<String> {
    column.split_once("[]").map(|(list, _)| fold(list))
}
