//! Checks that a field's numbers share one currency, since a number is sent without its currency.

use std::collections::HashMap;

use anyhow::{Context, Result};

use crate::options::accept::Risk;
use crate::options::read::ReadOptions;
use crate::values::cell::Cell;
use crate::values::columns::fold;
use crate::values::currency::Currency;
use crate::values::record::{Record, shared_value};
use crate::words::quoted;

pub(crate) struct CurrencyCheck<'a> {
    options: &'a ReadOptions,
    /// The current document's currency, from `--currency-column`.
    stated: Option<Currency>,
    is_column_sent: bool,
    /// Each field's first currency, its spelling and its line, or `None` after a conflict.
    firsts: HashMap<String, Option<(Currency, String, u64)>>,
}

/// Returns a document's currency from `--currency-column`, and the line that states it.
pub(crate) fn stated(records: &[Record], options: &ReadOptions) -> Result<Option<(Currency, u64)>> {
    let Some(column) = &options.currency_column else { return Ok(None) };
    let cell = shared_value(records, column)?;
    let (text, line) = cell.map_or(("", records[0].line), |(cell, line)| (cell.value(), line));
    let currency = Currency::known(text)
        .or_else(|| Currency::known(&text.to_uppercase()))
        .with_context(|| {
            format!(
                "line {line}: `{column}` is {}, which is not a currency: write one such as EUR",
                quoted(text)
            )
        })?;
    Ok(Some((currency, line)))
}

impl<'a> CurrencyCheck<'a> {
    pub(crate) fn new(options: &'a ReadOptions) -> Self {
        let matches =
            |column: &str| options.currency_column.as_deref().map(fold) == Some(fold(column));
        let is_column_sent =
            options.map.is_empty() || options.map.iter().any(|it| matches(&it.column));
        Self { options, stated: None, is_column_sent, firsts: HashMap::new() }
    }

    pub(crate) fn start_document(&mut self, records: &[Record]) -> Result<()> {
        let stated = stated(records, self.options)?;
        self.stated = stated.clone().map(|(currency, _)| currency);
        match (stated, &self.options.currency_column) {
            (Some((currency, line)), Some(column)) if !self.is_column_sent => {
                self.compare_with_first(column, currency.clone(), currency.code(), line)
            }
            _ => Ok(()),
        }
    }

    /// Checks the currency of a cell that is sent as a number.
    pub(crate) fn add(&mut self, field: &str, cell: &Cell, line: u64) -> Result<()> {
        let Some(spelling) = cell.currency() else { return Ok(()) };
        let currency = Currency::of(spelling);
        match &self.stated {
            None => self.compare_with_first(field, currency, spelling, line),
            Some(stated) if currency.overlaps(stated) => Ok(()),
            Some(stated) => self.options.accepted.require(
                Risk::MixedCurrencies,
                format!("line {line}: `{field}` is in {spelling}, and its document in {}: make them agree", stated.code()),
            ),
        }
    }

    fn compare_with_first(
        &mut self,
        name: &str,
        currency: Currency,
        spelling: &str,
        line: u64,
    ) -> Result<()> {
        let Some(first) = self.firsts.get_mut(name) else {
            self.firsts.insert(name.to_owned(), Some((currency, spelling.to_owned(), line)));
            return Ok(());
        };
        let Some((_, other, first_line)) = first.take_if(|it| it.0.code() != currency.code())
        else {
            return Ok(());
        };
        let problem = format!(
            "line {line}: `{name}` has {spelling}, and {other} on line {first_line}, but no currency would be sent: \
             name the column with each document's currency in --currency-column, and --map it"
        );
        self.options.accepted.require(Risk::MixedCurrencies, problem)
    }
}
