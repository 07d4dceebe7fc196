//! `--like`: a template's sample says which fields are numbers, booleans and dates.
//!
//! Only its shape is used. No value of it ever reaches a document.

use anyhow::{Result, anyhow, bail};
use indexmap::IndexMap;
use serde_json::Value;

use crate::options::reading::Reading;
use crate::values::cell::Cell;
use crate::values::columns::Columns;
use crate::values::date;
use crate::values::tree::Node;
use crate::words::quoted;

/// What spreadsheets and exports write, in lower case, in the commonest languages.
const TRUE: [&str; 13] =
    ["true", "yes", "y", "1", "wahr", "ja", "vrai", "oui", "verdadero", "sí", "si", "vero", "waar"];
const FALSE: [&str; 11] =
    ["false", "no", "n", "0", "falsch", "nein", "faux", "non", "falso", "onwaar", "nee"];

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

pub(crate) struct Sample {
    shape: Shape,
}

impl Sample {
    pub(crate) fn new(json: &str) -> Result<Self> {
        Ok(Self { shape: Shape::of(&[&serde_json::from_str(json)?]) })
    }

    /// The field that a column's name spells, in any letter case, with dots between its parts.
    pub(crate) fn path_of(&self, column: &str) -> Option<Vec<String>> {
        let (mut shape, mut path) = (&self.shape, Vec::new());
        for part in column.split('.') {
            let Shape::Object(fields, names) = shape else { return None };
            let (name, inner) = fields.get_index(names.position(part)?)?;
            path.push(name.clone());
            shape = inner;
        }
        Some(path)
    }

    pub(crate) fn apply(&self, data: &mut Node, reading: &Reading) -> Result<()> {
        Typist { reading }.node(data, &self.shape, "")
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
}

/// Gives one document's cells their types.
struct Typist<'a> {
    reading: &'a Reading,
}

impl Typist<'_> {
    fn node(&mut self, node: &mut Node, shape: &Shape, path: &str) -> Result<()> {
        match (node, shape) {
            (_, Shape::Any) => {}
            (Node::Leaf(cell, _), _) if cell.is_blank() => {}
            (Node::Object(members), Shape::Object(fields, _)) => {
                let inner =
                    |name: &str| format!("{path}.{name}").trim_start_matches('.').to_owned();
                // A blank cell is no number, and a template takes "" for false. So it is left out.
                members.retain(|name, member| {
                    let is_blank_cell =
                        matches!(member, Node::Leaf(cell @ Cell::Text(_), _) if cell.is_blank());
                    !is_blank_cell
                        || matches!(fields.get(name), None | Some(Shape::Text | Shape::Any))
                });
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
            // The contract refuses it.
            _ => {}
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
