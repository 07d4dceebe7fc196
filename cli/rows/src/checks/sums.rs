//! `--total` and `--sum`: checks the sums that the user states, with exact arithmetic.

use anyhow::{Result, anyhow, ensure};
use bigdecimal::{BigDecimal, Zero};
use indexmap::IndexMap;

use super::currencies;
use crate::options::pair::Pair;
use crate::options::read::{ReadOptions, Scope};
use crate::values::cell::Cell;
use crate::values::columns::fold;
use crate::values::currency::{self, Currency};
use crate::values::number::{self, Notation, NumberError};
use crate::values::record::{Record, shared_value};
use crate::words::{quoted, shell_quote};

pub(crate) struct SumChecks<'a> {
    options: &'a ReadOptions,
    totals: Vec<Total<'a>>,
}

/// The `--total` of one column, or one for each of its currencies.
struct Total<'a> {
    column: &'a str,
    is_once_for_each_document: bool,
    stated: Vec<(BigDecimal, Option<Currency>)>,
    found: Amounts,
}

/// The sum of some cells in each currency. Currencies are few, so a `Vec` is enough.
#[derive(Default)]
struct Amounts {
    by_currency: Vec<(Currency, BigDecimal)>,
    /// The sum of the cells that have no currency.
    no_currency: BigDecimal,
}

impl<'a> SumChecks<'a> {
    pub(crate) fn new(options: &'a ReadOptions) -> Result<Self> {
        let mut totals = IndexMap::new();
        for Pair { column, value } in &options.total {
            // The mark is inferred first, since exports with different marks may share a job file.
            let json = Notation::default().read(value).or_else(|_| options.notation().read(value));
            let amount = json.and_then(|json| number::to_decimal(&json)).map_err(|problem| {
                anyhow!("--total says that `{column}` is {}, {problem}", quoted(value))
            })?;
            let total = totals.entry(fold(column)).or_insert_with(|| Total {
                column,
                is_once_for_each_document: options.scope(column) == Scope::Document,
                stated: Vec::new(),
                found: Amounts::default(),
            });
            total.stated.push((amount, currency::find(value).map(Currency::of)));
        }
        Ok(Self { options, totals: totals.into_values().collect() })
    }

    /// Checks a document's own sums, and adds it to the file's totals.
    pub(crate) fn add(&mut self, key: &str, records: &[Record]) -> Result<()> {
        let notation = self.options.notation();
        let stated = currencies::stated(records, self.options)?.map(|(currency, _)| currency);
        let add = |amounts: &mut Amounts, column: &str, is_once: bool| {
            let shared = if is_once { shared_value(records, column)? } else { None };
            let each = records
                .iter()
                .filter(|_| !is_once)
                .filter_map(|it| Some((it.filled(column)?, it.line)));
            shared.into_iter().chain(each).try_for_each(|(cell, line)| {
                amounts.add(cell, notation, stated.as_ref()).map_err(|problem| {
                    anyhow!("line {line}: `{column}` is {}, {problem}", quoted(cell.shown()))
                })
            })
        };
        for total in &mut self.totals {
            add(&mut total.found, total.column, total.is_once_for_each_document)?;
        }
        for Pair { column, value: own_total } in &self.options.sum {
            let (mut found, mut own) = (Amounts::default(), Amounts::default());
            add(&mut found, column, false)?;
            add(&mut own, own_total, true)?;
            let place = || format!("line {}, key {}", records[0].line, quoted(key));
            let is_alike = |(one, _): &(Currency, _)| {
                own.by_currency.iter().all(|(other, _)| one.overlaps(other))
            };
            ensure!(
                found.by_currency.len() < 2 && found.by_currency.iter().all(is_alike),
                "{}: `{column}` and `{own_total}` are not all in one currency, so they cannot be added up",
                place()
            );
            let (found, own) = (found.sum(), shared_value(records, own_total)?.map(|_| own.sum()));
            ensure!(
                own.as_ref() == Some(&found),
                "{}: `{column}` adds up to {}, but `{own_total}` is {}",
                place(),
                found.to_plain_string(),
                own.map_or("blank".to_owned(), |it| it.to_plain_string())
            );
        }
        Ok(())
    }

    /// Checks the file's totals after the last document, and describes each check that passed.
    pub(crate) fn finish(self) -> Vec<Result<String>> {
        let totals = self.totals.iter().flat_map(|total| match total.check_currencies() {
            Ok(()) => total
                .stated
                .iter()
                .map(|(amount, currency)| total.check(amount, currency.as_ref()))
                .collect(),
            Err(error) => vec![Err(error)],
        });
        let sums = (self.options.sum.iter())
            .map(|it| Ok(format!("each document's `{}` adds up to its `{}`", it.column, it.value)));
        let required = self.options.require.iter().map(|field| format!("`{field}`"));
        let required = Some(Vec::from_iter(required).join(", ")).filter(|it| !it.is_empty());
        totals.chain(sums).chain(required.map(|it| Ok(format!("no document lacks {it}")))).collect()
    }
}

impl Total<'_> {
    /// Rejects amounts in several currencies, unless each has a currency with its own `--total`.
    fn check_currencies(&self) -> Result<()> {
        let Self { column, stated, found, .. } = self;
        let codes: Vec<_> = found.by_currency.iter().map(|(currency, _)| currency.code()).collect();
        let stated: Vec<_> =
            stated.iter().map(|(_, currency)| currency.as_ref().map(Currency::code)).collect();
        let is_each_stated =
            !stated.contains(&None) && codes.iter().all(|it| stated.contains(&Some(it)));
        ensure!(
            codes.len() < 2 || is_each_stated,
            "`{column}` has amounts in {}: give a --total for each, as in {}",
            codes.join(" and "),
            shell_quote(&format!("{column}=100 {}", codes[0]))
        );
        ensure!(
            codes.len() < 2 || found.no_currency.is_zero(),
            "`{column}` has amounts in {}, and some in no currency: write it beside each, or pass --currency-column",
            codes.join(" and ")
        );
        Ok(())
    }

    fn check(&self, stated: &BigDecimal, currency: Option<&Currency>) -> Result<String> {
        let found = match (&self.found.by_currency[..], currency) {
            ([(only, _)], Some(wanted)) if only.overlaps(wanted) => self.found.sum(),
            ([], _) | (_, None) => self.found.sum(),
            (several, Some(wanted)) => several
                .iter()
                .filter(|(it, _)| it.code() == wanted.code())
                .map(|(_, sum)| sum)
                .sum(),
        };
        let unit = currency.map(|it| format!(" {}", it.code())).unwrap_or_default();
        let [found_text, stated_text] = [&found, stated].map(|it| it.to_plain_string() + &unit);
        let column = self.column;
        ensure!(
            found == *stated,
            "`{column}` adds up to {found_text}, but --total says {stated_text}: they differ by {}",
            (&found - stated).abs().to_plain_string()
        );
        Ok(format!("`{column}` adds up to {stated_text}"))
    }
}

impl Amounts {
    /// Adds a cell to the sum of its currency. `stated` is the currency of the cell's document.
    fn add(
        &mut self,
        cell: &Cell,
        notation: Notation,
        stated: Option<&Currency>,
    ) -> Result<(), NumberError> {
        let amount = number::to_decimal(&cell.number(notation)?)?;
        let own = cell.currency().map(Currency::of);
        let Some(currency) =
            stated.filter(|it| own.as_ref().is_none_or(|own| own.overlaps(it))).cloned().or(own)
        else {
            self.no_currency += amount;
            return Ok(());
        };
        match self.by_currency.iter_mut().find(|(known, _)| known.code() == currency.code()) {
            Some((_, sum)) => *sum += amount,
            None => self.by_currency.push((currency, amount)),
        }
        Ok(())
    }

    fn sum(&self) -> BigDecimal {
        self.by_currency.iter().map(|(_, sum)| sum).sum::<BigDecimal>() + &self.no_currency
    }
}
