//! The report as CSV that a spreadsheet opens cleanly.

use std::io::Write;
use std::iter::once;
use std::path::PathBuf;

use anyhow::Result;
use csv::{QuoteStyle, Terminator, WriterBuilder};
use indexmap::IndexSet;
use polipage::chrono::{Month, NaiveDate};
use polipage_rows::spelling::is_digits;
use polipage_rows::spool::Spool;

use super::across::KeyIndex;
use crate::output::{Stdout, printable};
use crate::record::{Absence, KeyRecord, ReportLine};

/// The columns that follow the key and the carried columns.
const COLUMNS: [&str; 17] = [
    "outcome",
    "export",
    "file",
    "document_id",
    "possible_duplicates",
    "earlier_documents",
    "time",
    "environment",
    "template",
    "template_version",
    "locale",
    "request_id",
    "sha256",
    "diagnostics",
    "error_code",
    "error",
    "line",
];
const FORMULA_STARTS: [char; 4] = ['=', '+', '-', '@'];
/// The most digits that a spreadsheet shows and saves without an exponent.
const MAX_DIGITS: usize = 11;

/// The CSV output. Lines are spooled, since the header names every column that any of them carries.
pub(super) struct CsvReport {
    /// The records, each with the index of its folder.
    lines: Spool<(usize, KeyRecord)>,
    carried: IndexSet<String>,
    /// Whether a key was corrected through another folder. Only then is there a column for that.
    has_corrected: bool,
}

impl CsvReport {
    pub(super) fn new() -> Result<Self> {
        Ok(Self { lines: Spool::new()?, carried: IndexSet::new(), has_corrected: false })
    }

    pub(super) fn add(&mut self, folder: usize, record: KeyRecord) -> Result<()> {
        let line = ReportLine::of(&record);
        self.has_corrected |= line.corrected_by.is_some();
        self.carried.extend(line.carried.into_keys());
        self.lines.push(&(folder, record)).map(drop)
    }

    /// Writes the CSV to standard output, whose failures are reported at exit.
    pub(super) fn print(mut self, folders: &[PathBuf], keys: &KeyIndex) -> Result<()> {
        // Without a byte order mark, Excel does not read the file as UTF-8.
        Stdout.write_all("\u{feff}".as_bytes())?;
        // A spreadsheet may split at `;` too, which would cut an unquoted cell in two.
        let mut writer = WriterBuilder::new()
            .quote_style(QuoteStyle::NonNumeric)
            .terminator(Terminator::CRLF)
            .from_writer(Stdout);
        let are_several = folders.len() > 1;
        let more = [are_several.then_some("folder"), self.has_corrected.then_some("corrected_by")];
        let own: Vec<_> = COLUMNS.into_iter().chain(more.into_iter().flatten()).collect();
        let carried = self.carried.iter().map(|name| {
            if name == "key" || own.contains(&name.as_str()) {
                format!("{name} (carried)")
            } else {
                escape(name.clone())
            }
        });
        let own = own.iter().map(|name| (*name).to_owned());
        writer.write_record(once("key".to_owned()).chain(carried).chain(own))?;

        for listed in self.lines.iter()? {
            let (folder, record) = listed?;
            if keys.is_repeat(folder, &record) {
                continue;
            }
            let line = ReportLine::of(&record);
            let folder = are_several.then(|| folders[folder].display().to_string());
            let carried =
                self.carried.iter().map(|name| line.carried.get(name).cloned().unwrap_or_default());
            let carried = carried.map(|cell| {
                if is_an_amount(&cell) || is_iso_date(&cell) { cell } else { escape(cell) }
            });
            let last = self.has_corrected.then(|| line.corrected_by.clone().unwrap_or_default());
            let own = cells(&line).into_iter().chain(folder).chain(last).map(escape);
            writer.write_record(once(escape(line.key.clone())).chain(carried).chain(own))?;
        }
        Ok(writer.flush()?)
    }
}

fn cells(line: &ReportLine) -> [String; COLUMNS.len()] {
    let text = |field: &Option<String>| field.clone().unwrap_or_default();
    let earlier: Vec<_> = line.earlier.iter().filter_map(|it| it.document_id.as_deref()).collect();
    let export = match line.absent {
        None => "present",
        Some(Absence::Missing) => "missing",
        Some(Absence::LeftOut) => "left_out",
    };
    [
        serde_json::json!(line.outcome).as_str().unwrap_or_default().to_owned(),
        export.to_owned(),
        text(&line.saved_as),
        text(&line.document_id),
        line.possible_duplicates.to_string(),
        earlier.join(" "),
        text(&line.time),
        text(&line.environment),
        text(&line.template),
        text(&line.template_version),
        text(&line.locale),
        text(&line.request_id),
        text(&line.sha256),
        line.diagnostics_text(),
        text(&line.error_code),
        text(&line.error),
        line.line.to_string(),
    ]
}

/// Matches amounts such as `-1280.50`, `1,280.50` and `1.280,50`, which stay numbers for summing.
fn is_an_amount(cell: &str) -> bool {
    let Some((integer, cents)) = cell.strip_prefix('-').unwrap_or(cell).rsplit_once(['.', ','])
    else {
        return false;
    };
    let mut groups = integer.split(['.', ',']);
    cents.len() == 2
        && is_digits(cents)
        && groups
            .next()
            .is_some_and(|first| is_digits(first) && (integer == "0" || !first.starts_with('0')))
        && groups.all(|group| group.len() == 3 && is_digits(group))
}

/// Returns whether `cell` is an ISO 8601 date, which every spreadsheet reads correctly.
fn is_iso_date(cell: &str) -> bool {
    cell.parse::<NaiveDate>()
        .is_ok_and(|day| day.to_string() == cell && !cell.starts_with(['+', '-']))
}

/// Puts a `'` before what a spreadsheet would run as a formula or convert. Control characters other
/// than newlines are replaced, since the CSV may be shown in a terminal.
fn escape(cell: String) -> String {
    let cell = printable(&cell.replace("\r\n", "\n").replace('\t', " "));
    // A spreadsheet that splits only at `;` ignores quotes, so each `;` and newline starts a cell.
    let parts = cell.split_inclusive([';', '\n']).enumerate().map(|(index, part)| {
        if index > 0 && part.starts_with(FORMULA_STARTS) {
            format!("'{part}")
        } else {
            part.to_owned()
        }
    });
    let cell: String = parts.collect();
    let is_a_formula = cell.trim_start().starts_with(FORMULA_STARTS);
    let stays_as_it_is =
        cell.len() <= MAX_DIGITS && cell.parse::<u64>().is_ok_and(|it| it.to_string() == cell);
    if is_a_formula || (may_be_a_number_or_date(&cell) && !stays_as_it_is) {
        format!("'{cell}")
    } else {
        cell
    }
}

/// Matches what some locale may read as a number or date: `.5`, `50%`, `1E5`, `2026-03`, `MAR-12`.
fn may_be_a_number_or_date(cell: &str) -> bool {
    let letters: String = cell.chars().filter(|c| c.is_alphabetic()).collect();
    let has_digit = cell.contains(|c: char| c.is_ascii_digit());
    has_digit
        && (letters.is_empty() || letters.parse::<Month>().is_ok() || cell.parse::<f64>().is_ok())
}
