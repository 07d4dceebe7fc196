//! The report as CSV that a spreadsheet opens cleanly.

use std::io::Write;

use csv::{Terminator, Writer, WriterBuilder};
use polipage::chrono::Month;

use crate::output::Stdout;
use crate::record::Line;

const COLUMNS: [&str; 17] = [
    "line",
    "key",
    "outcome",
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
];
/// A spreadsheet shows a longer number with an exponent, and saves it so.
const MAX_DIGITS: usize = 11;

/// It writes to standard output, which keeps any failure for the end.
pub(super) struct Sheet(Writer<Stdout>);

impl Sheet {
    pub(super) fn start() -> Self {
        // Without the mark, Excel does not take the file for UTF-8.
        _ = Stdout.write_all("\u{feff}".as_bytes());
        let mut writer = WriterBuilder::new().terminator(Terminator::CRLF).from_writer(Stdout);
        _ = writer.write_record(COLUMNS);
        Self(writer)
    }

    pub(super) fn add(&mut self, line: &Line) {
        let text = |field: &Option<String>| field.clone().unwrap_or_default();
        let earlier: Vec<_> =
            line.earlier.iter().filter_map(|it| it.document_id.as_deref()).collect();
        let diagnostics: Vec<_> =
            line.diagnostics.iter().map(|it| format!("{}: {}", it.kind, it.message)).collect();
        let cells: [String; COLUMNS.len()] = [
            line.line.to_string(),
            line.key.clone(),
            serde_json::json!(line.outcome).as_str().unwrap_or_default().to_owned(),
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
            diagnostics.join(" / "),
            text(&line.error_code),
            text(&line.error),
        ];
        _ = self.0.write_record(cells.map(as_text));
    }
}

/// Puts a `'` before what a spreadsheet would run as a formula, or would turn into something else.
fn as_text(cell: String) -> String {
    let is_a_formula =
        cell.trim_start().starts_with(['=', '+', '-', '@']) || cell.starts_with(['\t', '\r']);
    let stays_as_it_is =
        cell.len() <= MAX_DIGITS && cell.parse::<u64>().is_ok_and(|it| it.to_string() == cell);
    if is_a_formula || (may_be_a_number_or_date(&cell) && !stays_as_it_is) {
        format!("'{cell}")
    } else {
        cell
    }
}

/// As `.5`, `50%`, `1E5`, `2026-03` and `MAR-12` may. Which of them are depends on the spreadsheet's locale.
fn may_be_a_number_or_date(cell: &str) -> bool {
    let letters: String = cell.chars().filter(|c| c.is_alphabetic()).collect();
    let has_digit = cell.contains(|c: char| c.is_ascii_digit());
    has_digit
        && (letters.is_empty() || letters.parse::<Month>().is_ok() || cell.parse::<f64>().is_ok())
}
