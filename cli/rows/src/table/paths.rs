//! Adds a column for each nested JSON value that a flag names, such as `staff.no` or `lines[].price`.

use std::rc::Rc;

use super::spec::TableSpec;
use crate::values::cell::Cell;
use crate::values::columns::{Columns, fold};
use crate::values::record::Record;
use crate::values::tree::{self, Node};

pub(super) struct Paths<'a> {
    paths: Vec<&'a str>,
    /// The columns of the latest record, which most records share.
    columns: Rc<Columns>,
}

impl<'a> Paths<'a> {
    pub(super) fn new(spec: &'a TableSpec<'a>) -> Self {
        let names = spec.columns().chain(spec.optional.iter().copied());
        let mut paths: Vec<_> = names.filter(|name| name.contains(['.', '['])).collect();
        paths.sort_unstable();
        paths.dedup();
        Self { paths, columns: Rc::default() }
    }

    pub(super) fn add_to(&mut self, mut record: Record) -> Record {
        let paths = self.paths.iter().filter(|path| !record.columns.has(path));
        let found = paths.filter_map(|path| {
            let (first, rest) = path.split_at(path.find(['.', '['])?);
            Some((*path, within(record.get(first)?, rest)?))
        });
        let (names, cells): (Vec<_>, Vec<_>) = found.unzip();
        if names.is_empty() {
            return record;
        }
        let all = || record.columns.names().iter().map(String::as_str).chain(names.iter().copied());
        if !self.columns.names().iter().eq(all()) {
            self.columns = Rc::new(Columns::new(all().map(String::from).collect()));
        }
        record.paths = record.cells.len()..record.cells.len() + cells.len();
        record.cells.extend(cells);
        Record { columns: Rc::clone(&self.columns), ..record }
    }
}

/// Follows a path such as `.no` or `[].price` from `cell`. With `[]`, it lists each element's value.
fn within(cell: &Cell, path: &str) -> Option<Cell> {
    if path.is_empty() {
        return Some(cell.clone());
    }
    let json = if let Cell::Json(json) = cell { json.as_str() } else { "" };
    if let Some(rest) =
        path.strip_prefix("[]").filter(|rest| !rest.contains("[]") && !cell.is_blank())
    {
        let Ok(elements) = tree::elements(json) else {
            return Some(Cell::Error(
                "one value where a list is expected: put it in [ ]".to_owned(),
            ));
        };
        let values: Vec<_> = elements.iter().map(|it| within(it, rest)).collect();
        values.iter().find(|value| value.is_some())?;
        let leaves: Vec<_> =
            values.into_iter().map(|it| it.map(|cell| Node::Leaf(cell, 0))).collect();
        return serde_json::to_string(&leaves).ok().map(Cell::Json);
    }
    let path = path.strip_prefix('.')?;
    let (name, rest) = path.split_at(path.find(['.', '[']).unwrap_or(path.len()));
    let members = tree::members(json).ok()?;
    let exact = members.iter().find(|(own, _)| own == name);
    within(&exact.or_else(|| members.iter().find(|(own, _)| fold(own) == fold(name)))?.1, rest)
}
