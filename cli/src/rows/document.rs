//! From the records of one key to a document's data.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Error, Result, anyhow, ensure};
use indexmap::IndexMap;

use super::cell::{Cell, Record, quoted, shared_cell, shared_value};
use super::columns::Columns;
use super::mapping::{self, Mapping};
use super::sample::Sample;
use super::tree::{Members, Node};
use super::{Reading, Row, checks, read_whole};

pub(super) struct Assembler<'a> {
    reading: &'a Reading,
    key_columns: Columns,
    /// By the path of a list: the mappings into its elements.
    lists: HashMap<&'a [String], Vec<&'a Mapping>>,
    sample: Option<Sample>,
    common: Option<Node>,
}

impl<'a> Assembler<'a> {
    pub(super) fn new(reading: &'a Reading) -> Result<Self> {
        mapping::check(&reading.map)?;
        let mut lists = HashMap::<_, Vec<_>>::new();
        for mapping in reading.map.iter().filter(|it| it.field.in_element.is_some()) {
            lists.entry(&mapping.field.path[..]).or_default().push(mapping);
        }
        let sample = reading.like.as_deref().map(Sample::read).transpose().context("--like")?;
        let common = reading.with.as_deref().map(read_common).transpose().context("--with")?;
        Ok(Self { reading, key_columns: Columns::new(reading.key.clone()), lists, sample, common })
    }

    /// One error for each field of the sample that some document lacks.
    pub(super) fn lacking_fields(&self) -> impl Iterator<Item = Error> {
        self.sample.iter().flat_map(Sample::lacking_fields)
    }

    pub(super) fn row(&mut self, key: String, records: &[Record]) -> Result<Row> {
        let Reading { map, like, with, name, locale_column, require, carry, .. } = self.reading;
        let line = records[0].line;
        let locale = locale_column.as_deref().map(|column| locale(records, column)).transpose()?;
        let mut row = Row {
            line,
            key,
            data: String::new(),
            locale: locale.flatten(),
            name: None,
            carried: carried(records, carry)?,
        };

        let is_unchanged = map.is_empty() && like.is_none() && with.is_none();
        let as_written = records[0].json.clone().filter(|_| is_unchanged);
        if let (Some(json), None, []) = (&as_written, name, &require[..]) {
            return Ok(Row { data: json.clone(), ..row });
        }

        let mut data =
            if map.is_empty() { self.unmapped(&records[0])? } else { self.mapped(records)? };
        if let Some(common) = &self.common {
            data.fill_from(common);
        }
        require.iter().try_for_each(|field| checks::require(field, &data, &row.key, line))?;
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
        let is_a_column = |name: &String| {
            record.columns.position(name).is_some_and(|at| record.columns.names()[at] == *name)
        };
        for (column, cell) in record.named_cells() {
            let spelt = self.sample.as_ref().and_then(|sample| sample.path_of(column));
            let is_free = |path: &Vec<String>| {
                data.get(path.iter().map(String::as_str)).is_none()
                    && (path[0] == *column || !is_a_column(&path[0]))
            };
            let path = spelt.filter(is_free).unwrap_or_else(|| vec![column.clone()]);
            *data.at(&path) = self.leaf(column, cell, record.line)?;
        }
        Ok(data)
    }

    fn mapped(&self, records: &[Record]) -> Result<Node> {
        let mut data = Node::empty();
        for Mapping { column, field } in &self.reading.map {
            let path = &field.path;
            if field.in_element.is_none() {
                if let Some((cell, line)) = shared_cell(records, column)? {
                    *data.at(path) = self.leaf(column, cell, line)?;
                }
            } else if data.get(path.iter().map(String::as_str)).is_none() {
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
            for mapping in &self.lists[path] {
                if let (Some(cell), Some(inner)) =
                    (record.get(&mapping.column), &mapping.field.in_element)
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
        match cell {
            Cell::Number { shown, .. } if self.sample.is_none() && self.key_columns.has(column) => {
                Ok(Node::Leaf(Cell::Text(shown.clone()), line))
            }
            _ => Node::of(cell.clone(), line),
        }
    }
}

fn carried(records: &[Record], columns: &[String]) -> Result<IndexMap<String, String>> {
    let value = |column: &String| {
        let cell = shared_value(records, column)?;
        Ok((column.clone(), cell.map_or("", |(cell, _)| cell.shown().trim()).to_owned()))
    };
    columns.iter().map(value).collect()
}

fn locale(records: &[Record], column: &str) -> Result<Option<String>> {
    let Some((cell, line)) = shared_value(records, column)? else {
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
