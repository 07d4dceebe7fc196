//! `--name`: a file's name, made of a document's fields.

use anyhow::{Result, bail, ensure};

use super::cell::Record;
use super::tree::Node;

#[derive(Clone, Debug)]
pub(crate) struct Pattern {
    /// Each `{field}`, with the text before it.
    parts: Vec<(String, String)>,
    end: String,
}

impl Pattern {
    pub(super) fn parse(text: &str) -> Result<Self, &'static str> {
        const FORM: &str = "write each field in braces, as in '{number} {customer.name}'";
        let (mut rest, mut parts) = (text.strip_suffix(".pdf").unwrap_or(text), Vec::new());
        while let Some((before, opened)) = rest.split_once('{') {
            let (field, after) = opened.split_once('}').ok_or(FORM)?;
            parts.push((before.to_owned(), field.trim().to_owned()));
            rest = after;
        }
        if parts.is_empty() || rest.contains('}') {
            return Err(FORM);
        }
        Ok(Self { parts, end: rest.to_owned() })
    }

    pub(super) fn fields(&self) -> impl Iterator<Item = &str> {
        self.parts.iter().map(|(_, field)| field.as_str())
    }

    /// A name in braces is a field of `data` or, failing that, a column.
    pub(super) fn fill(&self, data: &Node, records: &[Record]) -> Result<String> {
        let (line, mut name) = (records[0].line, String::new());
        for (before, field) in &self.parts {
            let cells = || records.iter().filter_map(|record| record.get(field));
            let cell = match data.get(field.split('.')) {
                Some(Node::Leaf(cell, _)) => Some(cell),
                Some(_) => None,
                None => cells().find(|cell| !cell.is_blank()).or(cells().next()),
            };
            let Some(cell) = cell else {
                bail!(
                    "line {line}: --name has {{{field}}}, but no field or column has that one value"
                );
            };
            name.extend([before.as_str(), if cell.is_blank() { "" } else { cell.shown().trim() }]);
        }
        name += &self.end;
        ensure!(!name.trim().is_empty(), "line {line}: --name gives a blank name");
        Ok(name.trim().to_owned())
    }
}
