//! From the records of one key to a document's data.

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::cell::{self, Cell, Record, quoted};
use super::mapping::{self, Mapping};
use super::sample::Sample;
use super::tree::{Members, Node};
use super::{Reading, Row, read_whole};

pub(super) struct Assembler<'a> {
    reading: &'a Reading,
    sample: Option<Sample>,
    common: Option<Node>,
}

impl<'a> Assembler<'a> {
    pub(super) fn new(reading: &'a Reading) -> Result<Self> {
        mapping::check(&reading.map)?;
        let sample = reading.like.as_deref().map(Sample::read).transpose().context("--like")?;
        let common = reading.with.as_deref().map(read_common).transpose().context("--with")?;
        Ok(Self { reading, sample, common })
    }

    /// Whether records with the same key make one document.
    pub(super) fn has_lists(&self) -> bool {
        self.reading.map.iter().any(|mapping| mapping.in_element.is_some())
    }

    pub(super) fn warnings(&self) -> Vec<String> {
        self.sample.iter().flat_map(Sample::warnings).collect()
    }

    pub(super) fn row(&mut self, key: String, records: &[Record]) -> Result<Row> {
        let Reading { map, like, with, name, locale_column, .. } = self.reading;
        let line = records[0].line;
        let locale = locale_column.as_deref().map(|column| locale(records, column)).transpose()?;
        let mut row = Row { line, key, data: String::new(), locale: locale.flatten(), name: None };

        let is_unchanged = map.is_empty() && like.is_none() && with.is_none();
        let as_written = records[0].json.clone().filter(|_| is_unchanged);
        if let (Some(json), None) = (&as_written, name) {
            return Ok(Row { data: json.clone(), ..row });
        }

        let mut data =
            if map.is_empty() { self.unmapped(&records[0])? } else { self.mapped(records)? };
        if let Some(common) = &self.common {
            data.fill_from(common);
        }
        if let Some(sample) = &mut self.sample {
            sample.apply(&mut data, line, self.reading)?;
        }
        row.name = name.as_ref().map(|pattern| pattern.fill(&data, records)).transpose()?;
        row.data = as_written.map_or_else(|| serde_json::to_string(&data), Ok)?;
        Ok(row)
    }

    /// Each column goes to the field of its name, as the sample spells that.
    fn unmapped(&self, record: &Record) -> Result<Node> {
        let mut data = Node::Object(Members::with_capacity(record.cells.len()));
        let names = || record.cells.iter().map(|(name, _)| name.as_str());
        for (column, cell) in &record.cells {
            let spelt = self.sample.as_ref().and_then(|sample| sample.path_of(column));
            let is_free = |path: &Vec<String>| {
                data.get(path.iter().map(String::as_str)).is_none()
                    && !names().any(|other| other != column && *other == path[0])
            };
            let path = spelt.filter(is_free).unwrap_or_else(|| vec![column.clone()]);
            *data.at(&path) = self.leaf(column, cell, record.line)?;
        }
        Ok(data)
    }

    fn mapped(&self, records: &[Record]) -> Result<Node> {
        let mut data = Node::empty();
        for (index, Mapping { column, path, in_element }) in self.reading.map.iter().enumerate() {
            let is_same_list = |other: &Mapping| other.path == *path;
            if in_element.is_none() {
                if let Some((cell, line)) = shared_cell(records, column)? {
                    *data.at(path) = self.leaf(column, cell, line)?;
                }
            } else if !self.reading.map[..index].iter().any(is_same_list) {
                *data.at(path) = self.list(records, path)?;
            }
        }
        ensure!(
            !data.is_blank(),
            "line {}: none of the columns of --map has a value",
            records[0].line
        );
        Ok(data)
    }

    /// One element for each record that has anything to put in one.
    fn list(&self, records: &[Record], path: &[String]) -> Result<Node> {
        let mut elements = Vec::new();
        for record in records {
            let mut element = Node::empty();
            for mapping in self.reading.map.iter().filter(|mapping| mapping.path == path) {
                if let (Some(cell), Some(inner)) =
                    (record.get(&mapping.column), &mapping.in_element)
                {
                    *element.at(inner) = self.leaf(&mapping.column, cell, record.line)?;
                }
            }
            elements.extend((!element.is_blank()).then_some(element));
        }
        Ok(Node::List(elements))
    }

    /// A workbook's number in the key's column is text, with the digits that the sheet shows.
    fn leaf(&self, column: &str, cell: &Cell, line: u64) -> Result<Node> {
        let is_key =
            || cell::position(self.reading.key.iter().map(String::as_str), column).is_some();
        match cell {
            Cell::Number { shown, .. } if self.sample.is_none() && is_key() => {
                Ok(Node::Leaf(Cell::Text(shown.clone()), line))
            }
            _ => Node::of(cell.clone(), line),
        }
    }
}

/// The one value that a document's records give a column. They may repeat it, or leave it blank.
pub(super) fn shared_cell<'a>(
    records: &'a [Record],
    column: &str,
) -> Result<Option<(&'a Cell, u64)>> {
    let cells = || records.iter().filter_map(|record| Some((record.get(column)?, record.line)));
    let mut filled = cells().filter(|(cell, _)| !cell.is_blank());
    let Some((first, first_line)) = filled.next() else { return Ok(cells().next()) };
    let value = |cell: &'a Cell| match cell {
        Cell::Number { json, .. } => json.as_str(),
        other => other.shown().trim(),
    };
    if let Some((other, line)) = filled.find(|(other, _)| value(other) != value(first)) {
        bail!(
            "line {first_line} and line {line} have one key, but `{column}` is {} in one and {} in the other: make them agree",
            quoted(value(first)),
            quoted(value(other))
        );
    }
    Ok(Some((first, first_line)))
}

fn locale(records: &[Record], column: &str) -> Result<Option<String>> {
    let Some((cell, line)) = shared_cell(records, column)?.filter(|it| !it.0.is_blank()) else {
        return Ok(None);
    };
    // Many systems write `fr_FR`.
    let tag = cell.shown().trim().replace('_', "-");
    let language = tag.split('-').next().unwrap_or_default();
    ensure!(
        (2..=3).contains(&language.len())
            && language.chars().all(|c| c.is_ascii_alphabetic())
            && tag.chars().all(|c| c.is_ascii_alphanumeric() || c == '-'),
        "line {line}: `{column}` is {}, which is no language tag: write one such as fr-FR",
        quoted(&tag)
    );
    Ok(Some(tag))
}

fn read_common(path: &Path) -> Result<Node> {
    let json = polipage::Data::from_json(read_whole(path, None)?);
    let json = json.map_err(|error| anyhow!("{}: {}", path.display(), error.message()))?;
    Node::of(Cell::Json(json.as_json().to_owned()), 0)
}
