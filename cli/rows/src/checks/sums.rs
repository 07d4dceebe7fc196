//! `--total` and `--sum`: what the user says must hold. Sums are exact.

use anyhow::{Result, anyhow, ensure};
use bigdecimal::BigDecimal;

use crate::options::pair::Pair;
use crate::options::reading::{Reading, Scope};
use crate::values::cell::Cell;
use crate::values::number::{self, Unread};
use crate::values::record::{Record, shared_value};
use crate::words::quoted;

/// No amount has more digits, before or after its mark. An exponent could ask for billions.
const MAX_DIGITS: usize = 200;

pub(crate) struct Checks<'a> {
    reading: &'a Reading,
    totals: Vec<Total<'a>>,
}

struct Total<'a> {
    column: &'a str,
    is_once_for_each_document: bool,
    stated: BigDecimal,
    found: BigDecimal,
}

impl<'a> Checks<'a> {
    pub(crate) fn new(reading: &'a Reading) -> Result<Self> {
        let total = |pair: &'a Pair| {
            // A job file may be shared by exports with different marks.
            let json = number::read(&pair.value, None)
                .or_else(|_| number::read(&pair.value, reading.decimal_mark));
            let stated = json.and_then(|json| exact(&json)).map_err(|problem| {
                anyhow!("--total says that `{}` is {}, {problem}", pair.column, quoted(&pair.value))
            })?;
            let is_once_for_each_document = reading.scope(&pair.column) == Scope::Document;
            let found = BigDecimal::default();
            Ok(Total { column: &pair.column, is_once_for_each_document, stated, found })
        };
        Ok(Self { reading, totals: reading.total.iter().map(total).collect::<Result<_>>()? })
    }

    /// Checks a document's own sums, and counts it for the file's.
    pub(crate) fn add(&mut self, key: &str, records: &[Record]) -> Result<()> {
        let mark = self.reading.decimal_mark;
        for total in &mut self.totals {
            total.found += if total.is_once_for_each_document {
                shared_amount(records, total.column, mark)?.unwrap_or_default()
            } else {
                sum(records, total.column, mark)?
            };
        }
        for Pair { column, value: own_total } in &self.reading.sum {
            let found = sum(records, column, mark)?;
            let stated = shared_amount(records, own_total, mark)?;
            ensure!(
                stated.as_ref() == Some(&found),
                "line {}, key {}: `{column}` adds up to {}, but `{own_total}` is {}",
                records[0].line,
                quoted(key),
                found.to_plain_string(),
                stated.map_or("blank".to_owned(), |it| it.to_plain_string())
            );
        }
        Ok(())
    }

    /// Once every document is counted. It gives the checks that held, in words.
    pub(crate) fn finish(self) -> Vec<Result<String>> {
        let totals = self.totals.into_iter().map(|Total { column, stated, found, .. }| {
            let [found_text, stated_text] = [&found, &stated].map(BigDecimal::to_plain_string);
            ensure!(
                found == stated,
                "`{column}` adds up to {found_text}, but --total says {stated_text}: they are {} apart",
                (&found - &stated).abs().to_plain_string()
            );
            Ok(format!("`{column}` adds up to {stated_text}"))
        });
        let sums = (self.reading.sum.iter())
            .map(|it| Ok(format!("each document's `{}` adds up to its `{}`", it.column, it.value)));
        let required = self.reading.require.iter().map(|field| format!("`{field}`"));
        let required = Some(Vec::from_iter(required).join(", ")).filter(|it| !it.is_empty());
        totals.chain(sums).chain(required.map(|it| Ok(format!("no document lacks {it}")))).collect()
    }
}

/// A blank cell adds nothing.
fn sum(records: &[Record], column: &str, mark: Option<char>) -> Result<BigDecimal> {
    let cells = records.iter().filter_map(|record| Some((record.filled(column)?, record.line)));
    cells.map(|(cell, line)| amount(cell, column, line, mark)).sum()
}

fn shared_amount(
    records: &[Record],
    column: &str,
    mark: Option<char>,
) -> Result<Option<BigDecimal>> {
    let cell = shared_value(records, column)?;
    cell.map(|(cell, line)| amount(cell, column, line, mark)).transpose()
}

fn amount(cell: &Cell, column: &str, line: u64, mark: Option<char>) -> Result<BigDecimal> {
    let amount = cell.number(mark).and_then(|json| exact(&json));
    amount.map_err(|problem| {
        anyhow!("line {line}: `{column}` is {}, {problem}", quoted(cell.shown()))
    })
}

fn exact(json: &str) -> Result<BigDecimal, Unread> {
    let is_in_range =
        |it: &BigDecimal| it.fractional_digit_count().unsigned_abs() <= MAX_DIGITS as u64;
    let number =
        Some(json).filter(|json| json.len() <= MAX_DIGITS).and_then(|json| json.parse().ok());
    number.filter(is_in_range).ok_or(Unread::NoNumber)
}
