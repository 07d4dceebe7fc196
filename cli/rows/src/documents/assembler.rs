//! Builds a document's data from the records of one key.

use std::borrow::Cow;
use std::path::Path;

use anyhow::{Context, Error, Result, ensure};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::convert::Converter;
use super::name;
use super::sample::Shape;
use crate::checks::contract::{Contract, Mismatches};
use crate::checks::required::require;
use crate::formats::text::read_to_string;
use crate::options::mapping::{self, Mapping};
use crate::options::read::ReadOptions;
use crate::values::cell::{BLANK, Cell};
use crate::values::columns::Columns;
use crate::values::record::{Record, shared_cell, shared_value};
use crate::values::tree::{self, Members, Node};
use crate::words::quoted;

/// One document to render.
#[derive(Debug, Serialize, Deserialize)]
pub struct Row {
    /// The line on which the document starts, counted from 1.
    pub line: u64,
    /// The key that identifies the document.
    pub key: String,
    /// The document's data, as a JSON object.
    pub data: String,
    /// The language tag from `--locale-column`.
    pub locale: Option<String>,
    /// The PDF's name from `--name`.
    pub name: Option<String>,
    /// The values of the `--carry` columns.
    pub carried: IndexMap<String, String>,
}

pub(crate) struct Assembler<'a> {
    options: &'a ReadOptions,
    key_columns: Columns,
    /// The mappings into each list's elements, by the list's path.
    lists: IndexMap<&'a [String], Vec<&'a Mapping>>,
    contract: Option<&'a dyn Contract>,
    /// The shape of the contract's sample.
    shape: Shape,
    converter: Converter<'a>,
    mismatches: Mismatches,
    common: Option<Node>,
}

impl<'a> Assembler<'a> {
    pub(crate) fn new(
        options: &'a ReadOptions,
        contract: Option<&'a dyn Contract>,
    ) -> Result<Self> {
        mapping::check(&options.map)?;
        ensure!(
            contract.is_some() || options.date_format.is_none(),
            "--date-format needs --like, which says what is a date"
        );
        let shape =
            contract.map_or(Ok(Shape::Any), |it| Shape::of_json(it.sample())).context("--like")?;
        let common = options.with.as_deref().map(read_common).transpose().context("--with")?;
        Ok(Self {
            options,
            key_columns: Columns::new(options.key.clone()),
            lists: options.lists(),
            contract,
            shape,
            converter: Converter::new(options),
            mismatches: Mismatches::default(),
            common,
        })
    }

    /// Returns an error for each way in which documents did not match the contract.
    pub(crate) fn finish(self) -> impl Iterator<Item = Error> {
        self.mismatches.into_errors()
    }

    pub(crate) fn row(&mut self, key: String, records: &[Record]) -> Result<Row> {
        let ReadOptions { map, with, name, locale_column, require: required, carry, .. } =
            self.options;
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

        let is_unchanged = map.is_empty() && self.contract.is_none() && with.is_none();
        let as_written = records[0].json.clone().filter(|_| is_unchanged);
        if let (Some(json), None, []) = (&as_written, name, &required[..]) {
            return Ok(Row { data: json.clone(), ..row });
        }

        let mut data =
            if map.is_empty() { self.unmapped(&records[0])? } else { self.mapped(records)? };
        if let Some(common) = &self.common {
            data.fill_from(common);
        }
        required.iter().try_for_each(|field| require(field, &data, &row.key, line))?;
        self.converter.document(&mut data, &self.shape, records)?;
        row.name = name.as_ref().map(|pattern| name::fill(pattern, &data, records)).transpose()?;
        row.data = as_written.map_or_else(|| serde_json::to_string(&data), Ok)?;
        self.check_fits(data, &row)?;
        Ok(row)
    }

    fn check_fits(&mut self, mut data: Node, row: &Row) -> Result<()> {
        let Some(contract) = self.contract else { return Ok(()) };
        // A mapped list whose cells are all blank is sent empty, but counts as having no value.
        let mut json = Cow::from(&row.data);
        for path in self.lists.keys() {
            let list = data.entry(path);
            if list.is_blank() {
                *list = Node::Leaf(BLANK, row.line);
                json = serde_json::to_string(&data)?.into();
            }
        }
        for mismatch in contract.mismatches(&json)? {
            self.mismatches.add(&mismatch, &data, row.line);
        }
        Ok(())
    }

    /// Builds data without `--map`, sending each column to its field as the sample spells it.
    fn unmapped(&self, record: &Record) -> Result<Node> {
        let mut data = Node::Object(Members::with_capacity(record.cells.len()));
        let is_a_column = |name: &String| {
            record.columns.position(name).is_some_and(|at| record.columns.names()[at] == *name)
        };
        for (column, cell) in record.named_cells() {
            let spelt = self.shape.path_of(column);
            let is_free = |path: &Vec<String>| {
                data.get(path.iter().map(String::as_str)).is_none()
                    && (path[0] == *column || !is_a_column(&path[0]))
            };
            let path = spelt.filter(is_free).unwrap_or_else(|| vec![column.clone()]);
            *data.entry(&path) = self.leaf(column, cell, record.line)?;
        }
        Ok(data)
    }

    fn mapped(&self, records: &[Record]) -> Result<Node> {
        let mut data = Node::empty();
        for Mapping { column, field } in &self.options.map {
            let path = &field.path;
            if field.in_element.is_none() {
                if let Some((cell, line)) = shared_cell(records, column)? {
                    *data.entry(path) = self.leaf(column, cell, line)?;
                }
            } else if data.get(path.iter().map(String::as_str)).is_none() {
                *data.entry(path) = self.list(records, path)?;
            }
        }
        ensure!(
            !data.is_blank(),
            "line {}: none of the columns of --map has a value",
            records[0].line
        );
        Ok(data)
    }

    /// Builds a list with one element for each record that has a value for it.
    fn list(&self, records: &[Record], path: &[String]) -> Result<Node> {
        let mut elements = Vec::new();
        for record in records {
            let mut element = Node::empty();
            for mapping in &self.lists[path] {
                if let (Some(cell), Some(inner)) =
                    (record.get(&mapping.column), &mapping.field.in_element)
                {
                    *element.entry(inner) = self.leaf(&mapping.column, cell, record.line)?;
                }
            }
            elements.extend((!element.is_blank()).then_some(element));
        }
        Ok(Node::List(elements))
    }

    /// Converts a cell to a node. With no contract, a sheet's number in a key column becomes its text.
    fn leaf(&self, column: &str, cell: &Cell, line: u64) -> Result<Node> {
        match cell {
            Cell::Number(_) if self.contract.is_none() && self.key_columns.has(column) => {
                Ok(Node::Leaf(Cell::Text(cell.text(column, line)?.to_owned()), line))
            }
            _ => Node::of(cell.clone(), line),
        }
    }
}

fn carried(records: &[Record], columns: &[String]) -> Result<IndexMap<String, String>> {
    let value = |column: &String| {
        let cell = shared_value(records, column)?;
        Ok((
            column.clone(),
            cell.map_or(Ok(""), |(cell, line)| cell.label(column, line))?.trim().to_owned(),
        ))
    };
    columns.iter().map(value).collect()
}

fn locale(records: &[Record], column: &str) -> Result<Option<String>> {
    let Some((cell, line)) = shared_value(records, column)? else {
        return Ok(None);
    };
    // Many systems write `fr_FR`, but a language tag needs a hyphen.
    let tag = cell.shown().trim().replace('_', "-");
    let language = tag.split('-').next().unwrap_or_default();
    ensure!(
        (2..=3).contains(&language.len())
            && language.chars().all(|c| c.is_ascii_alphabetic())
            && tag.chars().all(|c| c.is_ascii_alphanumeric() || c == '-'),
        "line {line}: `{column}` is {}, which is not a language tag: write one such as fr-FR",
        quoted(&tag)
    );
    Ok(Some(tag))
}

fn read_common(path: &Path) -> Result<Node> {
    let members = tree::members(&read_to_string(path, None)?)
        .with_context(|| format!("{} must be a JSON object", path.display()))?;
    let members = members.into_iter().map(|(name, cell)| Ok((name, Node::of(cell, 0)?)));
    Ok(Node::Object(members.collect::<Result<_>>()?))
}
