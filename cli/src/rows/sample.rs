//! `--like`: a template's sample says which fields are numbers, booleans and dates.
//!
//! Only its shape is used. No value of it ever reaches a document.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use anyhow::{Context, Error, Result, anyhow, bail};
use indexmap::IndexMap;
use polipage::Data;
use serde_json::Value;
use serde_json::value::RawValue;

use super::cell::{Cell, quoted};
use super::columns::Columns;
use super::tree::Node;
use super::{Reading, date, read_whole};
use crate::output::shell_word;

/// What spreadsheets and exports write, in lower case, in the commonest languages.
const TRUE: [&str; 13] =
    ["true", "yes", "y", "1", "wahr", "ja", "vrai", "oui", "verdadero", "sí", "si", "vero", "waar"];
const FALSE: [&str; 11] =
    ["false", "no", "n", "0", "falsch", "nein", "faux", "non", "falso", "onwaar", "nee"];

/// A template's mock file.
pub(crate) struct Mock {
    pub(crate) locale: Option<String>,
    pub(crate) data: Data,
}

impl Mock {
    /// As the vendor's tool has it: a file whose `data` is an object is an envelope, whatever else it
    /// has. Any other is the data itself.
    pub(crate) fn parse(json: &str) -> Result<Self> {
        let whole = Data::from_json(json)?;
        let members: HashMap<String, &RawValue> = serde_json::from_str(json)?;
        let Some(data) = members.get("data").filter(|data| data.get().starts_with('{')) else {
            return Ok(Self { locale: None, data: whole });
        };
        let locale = members.get("locale").map(|locale| serde_json::from_str(locale.get()));
        let locale: Option<Option<String>> = locale.transpose().context("`locale` must be text")?;
        Ok(Self { locale: locale.flatten(), data: Data::from_json(data.get())? })
    }
}

enum Shape {
    Any,
    Text,
    Number,
    Bool,
    Date,
    DateAndTime,
    /// With the fields' names, to find one in any letter case.
    Object(IndexMap<String, Shape>, Box<Columns>),
    List(Box<Shape>),
}

pub(super) struct Sample {
    shape: Shape,
    /// Its fields that a document lacks, each with the first line where one does.
    lacking: BTreeMap<String, u64>,
}

impl Sample {
    /// Reads a mock file, or the bare data of one.
    pub(super) fn read(path: &Path) -> Result<Self> {
        let text = read_whole(path, None)?;
        let data = Mock::parse(&text).and_then(|it| Ok(serde_json::from_str(it.data.as_json())?));
        let data = data.with_context(|| path.display().to_string())?;
        Ok(Self { shape: Shape::of(&[&Value::Object(data)]), lacking: BTreeMap::new() })
    }

    /// The field that a column's name spells, in any letter case, with dots between its parts.
    pub(super) fn path_of(&self, column: &str) -> Option<Vec<String>> {
        let (mut shape, mut path) = (&self.shape, Vec::new());
        for part in column.split('.') {
            let Shape::Object(fields, names) = shape else { return None };
            let (name, inner) = fields.get_index(names.position(part)?)?;
            path.push(name.clone());
            shape = inner;
        }
        Some(path)
    }

    pub(super) fn apply(&mut self, data: &mut Node, line: u64, reading: &Reading) -> Result<()> {
        Typist { reading, line, lacking: &mut self.lacking }.node(data, &self.shape, "")
    }

    pub(super) fn lacking_fields(&self) -> impl Iterator<Item = Error> {
        self.lacking.iter().map(|(field, line)| {
            anyhow!(
                "line {line}: the sample has `{field}`, and the row has no value for it: map it and fill it in, or pass --optional {}",
                shell_word(field)
            )
        })
    }
}

impl Shape {
    /// The shape of several samples of one field, such as the elements of a list.
    fn of(samples: &[&Value]) -> Self {
        match samples.iter().find(|sample| !sample.is_null()) {
            Some(Value::Bool(_)) => Self::Bool,
            Some(Value::Number(_)) => Self::Number,
            Some(Value::String(text)) => match date::split_iso(text) {
                Some((_, "")) => Self::Date,
                Some(_) => Self::DateAndTime,
                None => Self::Text,
            },
            Some(Value::Array(_)) => {
                let elements = samples.iter().filter_map(|sample| sample.as_array()).flatten();
                Self::List(Box::new(Self::of(&Vec::from_iter(elements))))
            }
            Some(Value::Object(_)) => {
                let mut fields: IndexMap<&String, Vec<&Value>> = IndexMap::new();
                for (name, value) in
                    samples.iter().filter_map(|sample| sample.as_object()).flatten()
                {
                    fields.entry(name).or_default().push(value);
                }
                let names = Columns::new(fields.keys().map(|name| (*name).clone()).collect());
                let fields = fields.into_iter().map(|(name, it)| (name.clone(), Self::of(&it)));
                Self::Object(fields.collect(), Box::new(names))
            }
            Some(Value::Null) | None => Self::Any,
        }
    }

    fn name(&self) -> &'static str {
        match self {
            Self::Object(..) => "an object",
            Self::List(_) => "a list",
            _ => "one value",
        }
    }
}

/// Gives one document's cells their types.
struct Typist<'a> {
    reading: &'a Reading,
    line: u64,
    lacking: &'a mut BTreeMap<String, u64>,
}

impl Typist<'_> {
    fn node(&mut self, node: &mut Node, shape: &Shape, path: &str) -> Result<()> {
        match (node, shape) {
            (_, Shape::Any) => {}
            (Node::Leaf(cell, _), _) if cell.is_blank() => {}
            (Node::Object(members), Shape::Object(fields, _)) => {
                let inner =
                    |name: &str| format!("{path}.{name}").trim_start_matches('.').to_owned();
                let line = members.values().find_map(Node::first_line).unwrap_or(self.line);
                // A blank cell is no number, and a template takes "" for false. So it is left out.
                members.retain(|name, member| {
                    let is_blank_cell =
                        matches!(member, Node::Leaf(cell @ Cell::Text(_), _) if cell.is_blank());
                    !is_blank_cell
                        || matches!(fields.get(name), None | Some(Shape::Text | Shape::Any))
                });
                for name in fields.keys().filter(|name| !members.contains_key(*name)) {
                    let field = inner(name);
                    if !self.reading.optional.iter().any(|it| it.to_string() == field) {
                        self.lacking.entry(field).or_insert(line);
                    }
                }
                // A template ignores a field that it does not know. If that is misspelt, another is lacking.
                for (name, member) in members {
                    if let Some(field) = fields.get(name) {
                        self.node(member, field, &inner(name))?;
                    }
                }
            }
            (Node::List(elements), Shape::List(element)) => {
                let path = format!("{path}[]");
                elements.iter_mut().try_for_each(|node| self.node(node, element, &path))?;
            }
            (Node::Leaf(cell, line), _) if !matches!(shape, Shape::Object(..) | Shape::List(_)) => {
                let place = if *line == 0 { "--with".to_owned() } else { format!("line {line}") };
                *cell = self.cell(cell, shape).map_err(|problem| {
                    anyhow!("{place}: `{path}` is {}, {problem}", quoted(cell.shown()))
                })?;
            }
            _ => bail!(
                "line {}: `{path}` must be {}, as in the sample: see --map",
                self.line,
                shape.name()
            ),
        }
        Ok(())
    }

    fn cell(&self, cell: &Cell, shape: &Shape) -> Result<Cell> {
        let text = cell.shown().trim();
        Ok(match (shape, cell) {
            (Shape::Number, Cell::Number { .. }) => cell.clone(),
            (Shape::Number, _) => Cell::Json(cell.number(self.reading.decimal_mark)?),
            (Shape::Bool, _) if TRUE.contains(&&*text.to_lowercase()) => Cell::Bool(true),
            (Shape::Bool, _) if FALSE.contains(&&*text.to_lowercase()) => Cell::Bool(false),
            (Shape::Bool, _) => bail!("which is neither true nor false"),
            (Shape::Date | Shape::DateAndTime, _) => {
                let (day, time) = date::read(text, self.reading.date_format.as_deref())?;
                let has_time = matches!(shape, Shape::DateAndTime) && !time.is_empty();
                Cell::Date(if has_time { format!("{day}T{time}") } else { day.to_string() })
            }
            _ => Cell::Text(cell.shown().to_owned()),
        })
    }
}
