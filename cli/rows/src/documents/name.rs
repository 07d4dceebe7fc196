//! Builds a document's name from the pattern of `--name`.

use anyhow::{Result, bail, ensure};

use crate::options::pattern::Pattern;
use crate::values::record::Record;
use crate::values::tree::Node;

/// Fills in the pattern. A name in braces is a field of `data` or, failing that, a column.
pub(super) fn fill(pattern: &Pattern, data: &Node, records: &[Record]) -> Result<String> {
    let (line, mut name) = (records[0].line, String::new());
    for (before, field) in &pattern.parts {
        let cells = || records.iter().filter_map(|record| record.get(field));
        let cell = match data.get(field.split('.')) {
            Some(Node::Leaf(cell, _)) => Some(cell),
            Some(_) => None,
            None => cells().find(|cell| !cell.is_blank()).or(cells().next()),
        };
        let Some(cell) = cell else {
            bail!(
                "line {line}: --name has {{{field}}}, but no field or column of that name has a single value"
            );
        };
        name.extend([
            before.as_str(),
            if cell.is_blank() { "" } else { cell.label(field, line)?.trim() },
        ]);
    }
    name += &pattern.end;
    ensure!(!name.trim().is_empty(), "line {line}: --name gives a blank name");
    Ok(name.trim().to_owned())
}
