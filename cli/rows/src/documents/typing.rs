//! Gives each cell of a document the type that it is sent as.

use std::collections::HashMap;

use anyhow::{Result, anyhow, bail, ensure};

use super::sample::Shape;
use crate::checks::currencies::Currencies;
use crate::options::reading::Reading;
use crate::values::cell::{Cell, Number};
use crate::values::date;
use crate::values::record::Record;
use crate::values::tree::Node;
use crate::words::quoted;

/// What spreadsheets and exports write, in lower case, in the commonest languages.
const TRUE: [&str; 13] =
    ["true", "yes", "y", "1", "wahr", "ja", "vrai", "oui", "verdadero", "sí", "si", "vero", "waar"];
const FALSE: [&str; 11] =
    ["false", "no", "n", "0", "falsch", "nein", "faux", "non", "falso", "onwaar", "nee"];

pub(super) struct Typist<'a> {
    reading: &'a Reading,
    currencies: Currencies<'a>,
    /// With `--percent`, by field: whether its first number was a percentage, and the line of that.
    percentages: HashMap<String, (bool, u64)>,
    /// The field of the node in hand, as in `items[].price`.
    field: String,
}

impl<'a> Typist<'a> {
    pub(super) fn new(reading: &'a Reading) -> Self {
        Self {
            reading,
            currencies: Currencies::new(reading),
            percentages: HashMap::new(),
            field: String::new(),
        }
    }

    /// `data` is made of `records`.
    pub(super) fn document(
        &mut self,
        data: &mut Node,
        shape: &Shape,
        records: &[Record],
    ) -> Result<()> {
        self.currencies.start_document(records)?;
        self.apply(data, shape)
    }

    /// A node that does not have its shape is left for the contract to refuse.
    fn apply(&mut self, node: &mut Node, shape: &Shape) -> Result<()> {
        let length = self.field.len();
        let typed = match node {
            Node::Leaf(cell, _) if cell.is_blank() => Ok(()),
            Node::Leaf(cell, line) => self.cell(cell, *line, shape),
            Node::List(elements) => {
                self.field += "[]";
                elements.iter_mut().try_for_each(|element| self.apply(element, shape.element()))
            }
            Node::Object(members) => {
                // A blank cell is no number, and a template takes "" for false. So it is left out.
                members.retain(|name, member| {
                    !matches!(member, Node::Leaf(cell @ Cell::Text(_), _) if cell.is_blank())
                        || matches!(shape.field(name), Shape::Text | Shape::Any)
                });
                members.iter_mut().try_for_each(|(name, member)| {
                    self.field.truncate(length);
                    self.field.extend([if length > 0 { "." } else { "" }, name]);
                    self.apply(member, shape.field(name))
                })
            }
        };
        self.field.truncate(length);
        typed
    }

    fn cell(&mut self, cell: &mut Cell, line: u64, shape: &Shape) -> Result<()> {
        let typed = match (shape, &*cell) {
            (Shape::Number, _) | (Shape::Any, Cell::Number(_)) => {
                let number = self.number(cell);
                if let Ok(number) = &number {
                    self.check_percentage(cell, number, line)?;
                    self.currencies.add(&self.field, cell, line)?;
                }
                number
            }
            (Shape::Bool, _) => boolean(cell),
            (Shape::Date | Shape::DateAndTime, _) => self.date(cell, shape),
            (Shape::Text, Cell::Text(_)) => return Ok(()),
            (Shape::Text, _) => Ok(Cell::Text(cell.text(&self.field, line)?.to_owned())),
            (Shape::Any | Shape::Object(..) | Shape::List(_), _) => return Ok(()),
        };
        *cell = typed.map_err(|problem| {
            let place = if line == 0 { "--with".to_owned() } else { format!("line {line}") };
            anyhow!("{place}: `{}` is {}, {problem}", self.field, quoted(cell.shown()))
        })?;
        Ok(())
    }

    /// Beside 7%, a bare 0.19 or 19 may be on either scale. Zero is the same on both.
    fn check_percentage(&mut self, cell: &Cell, number: &Cell, line: u64) -> Result<()> {
        if self.reading.percent.is_none() || number.value().parse() == Ok(0.0) {
            return Ok(());
        }
        let is_percentage = cell.is_percentage();
        let (is_first, first_line) =
            *self.percentages.entry(self.field.clone()).or_insert((is_percentage, line));
        ensure!(
            is_first == is_percentage,
            "line {first_line} and line {line}: `{}` is a percentage in one and a bare number in the other: write them alike",
            self.field
        );
        Ok(())
    }

    /// A workbook's number keeps its look, for `--name`.
    fn number(&self, cell: &Cell) -> Result<Cell> {
        let json = cell.number(self.reading.notation())?;
        Ok(match cell {
            Cell::Number(number) => Cell::Number(Box::new(Number { json, ..*number.clone() })),
            _ => Cell::Json(json),
        })
    }

    fn date(&self, cell: &Cell, shape: &Shape) -> Result<Cell> {
        let (day, time) = date::read(cell.shown().trim(), self.reading.date_format.as_deref())?;
        let has_time = matches!(shape, Shape::DateAndTime) && !time.is_empty();
        Ok(Cell::Text(if has_time { format!("{day}T{time}") } else { day.to_string() }))
    }
}

fn boolean(cell: &Cell) -> Result<Cell> {
    match &*cell.shown().trim().to_lowercase() {
        word if TRUE.contains(&word) => Ok(Cell::Bool(true)),
        word if FALSE.contains(&word) => Ok(Cell::Bool(false)),
        _ => bail!("which is neither true nor false"),
    }
}
