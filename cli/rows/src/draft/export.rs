//! Reads the tables of an export before any flags describe it.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Result, bail};
use encoding_rs::Encoding;

use super::profile::Profile;
use crate::formats::input::Input;
use crate::options::accept::{Accepted, Risk};
use crate::options::read::ReadOptions;
use crate::problems::Problems;
use crate::selection::heuristics::Heuristics;
use crate::table::sheet;
use crate::table::source;
use crate::table::spec::TableSpec;
use crate::values::cell::Cell;
use crate::values::record::{Record, Sink};

pub(super) struct Export<'a> {
    pub(super) path: &'a Path,
    pub(super) encoding: Option<&'static Encoding>,
}

/// The facts about a table's rows that can be found once its key is known.
#[derive(Default)]
pub(super) struct RowStats {
    pub(super) has_totals: bool,
    /// The line of the last row, if that is a total.
    pub(super) last_total: Option<u64>,
    pub(super) has_blank_keys: bool,
    /// The columns that differ between two adjacent rows with the same key.
    pub(super) item_columns: HashSet<String>,
}

impl Export<'_> {
    /// Profiles the file's only table, or each visible sheet that has a table.
    pub(super) fn profiles(&self) -> Result<Vec<Profile>> {
        let mut profiles = Vec::new();
        let Input::Workbook(mut workbook) = Input::open(self.path)? else {
            let mut profile = Profile::default();
            self.read(None, &mut |record| profile.add(&record))?;
            return Ok(Vec::from_iter(Some(profile).filter(|it| !it.columns.is_empty())));
        };
        let mut failure = None;
        for name in workbook.visible_sheets() {
            let mut profile = Profile { sheet: Some(name.clone()), ..Profile::default() };
            let spec = self.spec(Some(&name));
            match sheet::read(&mut workbook, &spec, &Problems::default(), &mut |it| {
                profile.add(&it)
            }) {
                Ok(_) => profiles.extend((!profile.columns.is_empty()).then_some(profile)),
                // A sheet of notes has no table, so its error matters only if no other sheet has one.
                Err(error) => failure = failure.or(Some(error)),
            }
        }
        match failure {
            Some(error) if profiles.is_empty() => bail!(error),
            _ => Ok(profiles),
        }
    }

    /// Reads a table again, as a batch with `--skip-totals` would.
    pub(super) fn stats(&self, sheet: Option<&str>, key: &str) -> Result<RowStats> {
        let options =
            ReadOptions { key: vec![key.to_owned()], skip_totals: true, ..ReadOptions::default() };
        let (mut stats, mut heuristics) = (RowStats::default(), None);
        let mut above = Record::default();
        self.read(sheet, &mut |record| {
            let heuristics =
                heuristics.get_or_insert_with(|| Heuristics::for_file_of(&record, &options));
            let Some(heuristics) = heuristics else { return Ok(()) };
            let (key, key_above) =
                (record.filled(key).map(Cell::shown), above.filled(key).map(Cell::shown));
            // A row that the heuristics would reject is left for the batch to report.
            let is_total = heuristics.leave_out(&record, key, false).unwrap_or(false);
            stats.has_totals |= is_total;
            stats.last_total = is_total.then_some(record.line);
            stats.has_blank_keys |= key.is_none() && !is_total;
            if key.is_some() && key == key_above {
                let pairs = record.named_cells().zip(&above.cells);
                let differing = pairs.filter(|((_, own), other)| {
                    !own.is_blank() && !other.is_blank() && own.value() != other.value()
                });
                stats.item_columns.extend(differing.map(|((name, _), _)| name.clone()));
            }
            above = record;
            Ok(())
        })?;
        Ok(stats)
    }

    fn read(&self, sheet: Option<&str>, sink: Sink<'_, Record>) -> Result<()> {
        source::read(Input::open(self.path)?, &self.spec(sheet), &Problems::default(), sink)
            .map(drop)
    }

    fn spec<'a>(&self, sheet: Option<&'a str>) -> TableSpec<'a> {
        // The draft accepts these risks, since the batch will reject each and name its fix.
        let accepted = Accepted(vec![Risk::Quotes, Risk::TextMarks]);
        TableSpec { sheet, encoding: self.encoding, accepted, ..TableSpec::default() }
    }
}
