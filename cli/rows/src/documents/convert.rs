//! Converts each cell of a document to the type that it is sent as.

use std::collections::HashMap;

use anyhow::{Result, anyhow, bail, ensure};

use super::sample::Shape;
use crate::checks::currencies::CurrencyCheck;
use crate::options::read::ReadOptions;
use crate::values::cell::{Cell, Number};
use crate::values::date;
use crate::values::record::Record;
use crate::values::tree::Node;
use crate::words::quoted;

/// The lower-case words for booleans that spreadsheets and exports write in common languages.
const TRUE: [&str; 13] =
    ["true", "yes", "y", "1", "wahr", "ja", "vrai", "oui", "verdadero", "sí", "si", "vero", "waar"];
const FALSE: [&str; 11] =
    ["false", "no", "n", "0", "falsch", "nein", "faux", "non", "falso", "onwaar", "nee"];

pub(super) struct Converter<'a> {
    options: &'a ReadOptions,
    currencies: CurrencyCheck<'a>,
    /// Whether each field's first number was a percentage, and its line. Only `--percent` fills this.
    percentages: HashMap<String, (bool, u64)>,
    /// The field of the current node, such as `items[].price`.
    field: String,
}

impl<'a> Converter<'a> {
    pub(super) fn new(options: &'a ReadOptions) -> Self {
        Self {
            options,
            currencies: CurrencyCheck::new(options),
            percentages: HashMap::new(),
            field: String::new(),
        }
    }

    /// Converts the cells of `data`, which was built from `records`, to the types in `shape`.
    pub(super) fn document(
        &mut self,
        data: &mut Node,
        shape: &Shape,
        records: &[Record],
    ) -> Result<()> {
        self.currencies.start_document(records)?;
        self.apply(data, shape)
    }

    /// Converts a node's cells. A node with the wrong shape is left for the contract to reject.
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
                // A blank cell is omitted, since it is not a number and a template treats "" as false.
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

    /// Rejects a field that mixes 7% with a bare 0.19 or 19, whose scale is unknown. Zero is exempt.
    fn check_percentage(&mut self, cell: &Cell, number: &Cell, line: u64) -> Result<()> {
        if self.options.percent.is_none() || number.value().parse() == Ok(0.0) {
            return Ok(());
        }
        let is_percentage = cell.is_percentage();
        let (is_first, first_line) =
            *self.percentages.entry(self.field.clone()).or_insert((is_percentage, line));
        ensure!(
            is_first == is_percentage,
            "line {first_line} and line {line}: `{}` is a percentage in one and a bare number in the other: write them the same way",
            self.field
        );
        Ok(())
    }

    /// Converts a cell to a number. A workbook's number keeps its displayed text, for `--name`.
    fn number(&self, cell: &Cell) -> Result<Cell> {
        let json = cell.number(self.options.notation())?;
        Ok(match cell {
            Cell::Number(number) => Cell::Number(Box::new(Number { json, ..*number.clone() })),
            _ => Cell::Json(json),
        })
    }

    fn date(&self, cell: &Cell, shape: &Shape) -> Result<Cell> {
        let (day, time) = date::read(cell.shown().trim(), self.options.date_format.as_deref())?;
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
