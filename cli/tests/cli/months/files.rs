//! Saves an export in each format.

use fastrand::Rng;
use serde_json::{Map, Value};

use super::export::{AMOUNT, DATE, DAY_ZERO, Export, KEY, RATE, ZIP};
use crate::files::utf16;
use crate::sheets::{self, Cell, Sheet};
use crate::support::TestCli;

/// How a country writes an amount.
#[derive(Clone, Copy)]
enum Style {
    Plain,
    English,
    German,
    Swiss,
}

/// Returns the arguments that read each file.
pub(super) fn save_all(cli: &TestCli, seed: u64, export: &Export) -> Vec<String> {
    let mut rng = Rng::with_seed(seed);
    sheets::save_xlsx(&cli.path(&format!("{seed}.xlsx")), &export.sheets);
    sheets::save_xlsb(&cli.path(&format!("{seed}.xlsb")), &export.sheets);
    let mut all =
        ["xlsx", "xlsb"].map(|kind| format!("{seed}.{kind} {}", workbook_flags(export))).to_vec();

    let style = rng.choice([Style::Plain, Style::English, Style::German, Style::Swiss]).unwrap();
    let separator = rng.choice(*b",;|").unwrap();
    let kinds =
        if export.is_decorated { &["csv", "tsv"][..] } else { &["csv", "tsv", "json", "jsonl"] };
    for kind in kinds {
        let names = [format!("{seed}.{kind}"), format!("customers.{kind}")];
        for (sheet, name) in export.sheets.iter().zip(&names) {
            let bytes = match *kind {
                "csv" => delimited(sheet, separator, style).into(),
                "tsv" => {
                    utf16(&format!("\u{feff}{}", delimited(sheet, b'\t', style)), u16::to_le_bytes)
                }
                "json" => serde_json::to_vec_pretty(&objects(sheet, style)).unwrap(),
                _ => String::from_iter(objects(sheet, style).iter().map(|it| format!("{it}\n")))
                    .into(),
            };
            cli.write(name, bytes);
        }
        let lookup = if export.sheets.len() > 1 {
            format!("--lookup Customer={}", names[1])
        } else {
            String::new()
        };
        all.push(format!("{} {lookup} --date-format %d.%m.%Y", names[0]));
    }
    all
}

pub(super) fn workbook_flags(export: &Export) -> &'static str {
    if export.sheets.len() > 1 {
        "--skip-hidden --lookup Customer=Customers"
    } else {
        "--skip-hidden"
    }
}

/// Formats the export for a failure's message.
pub(super) fn as_text(export: &Export) -> String {
    delimited(&export.sheets[0], b';', Style::Plain)
}

/// Returns the rows that are not hidden, as saving a filtered view does.
fn visible(sheet: &Sheet, style: Style) -> impl Iterator<Item = Vec<String>> {
    let rows = sheet.rows.iter().filter(|(_, is_hidden)| !is_hidden);
    rows.map(move |(cells, _)| cells.iter().map(|cell| shown(cell, style)).collect())
}

fn delimited(sheet: &Sheet, separator: u8, style: Style) -> String {
    let mut writer =
        csv::WriterBuilder::new().delimiter(separator).flexible(true).from_writer(Vec::new());
    visible(sheet, style).for_each(|row| writer.write_record(row).unwrap());
    String::from_utf8(writer.into_inner().unwrap()).unwrap()
}

fn objects(sheet: &Sheet, style: Style) -> Vec<Value> {
    let mut rows = visible(sheet, style);
    let header = rows.next().unwrap();
    rows.map(|row| {
        Map::from_iter(header.iter().cloned().zip(row.into_iter().map(Value::from))).into()
    })
    .collect()
}

fn shown(cell: &Cell, style: Style) -> String {
    match cell {
        Cell::Text(text) => text.clone(),
        Cell::Formatted(text, _) => (*text).to_owned(),
        Cell::Covered => String::new(),
        Cell::Number(value, RATE) => format!("{:.0}%", value * 100.0),
        Cell::Number(value, KEY) => format!("R&D-{value:04}"),
        Cell::Number(value, ZIP) => format!("{value:05}"),
        Cell::Number(value, DATE) => format!("{:02}.12.2026", *value as u32 - DAY_ZERO),
        Cell::Number(value, AMOUNT) => amount((value * 100.0).round() as i64, style),
        Cell::Number(value, _) => value.to_string(),
    }
}

fn amount(cents: i64, style: Style) -> String {
    let (minus, integer, cents) =
        (if cents < 0 { "-" } else { "" }, cents.abs() / 100, cents.abs() % 100);
    let grouped = |mark| match integer / 1000 {
        0 => integer.to_string(),
        thousands => format!("{thousands}{mark}{:03}", integer % 1000),
    };
    let or_dash = if cents == 0 { "-".to_owned() } else { format!("{cents:02}") };
    match style {
        Style::Plain => format!("{minus}{integer}.{cents:02}"),
        Style::English if minus.is_empty() => format!("${}.{cents:02}", grouped(',')),
        Style::English => format!("(${}.{cents:02})", grouped(',')),
        Style::German => format!("{minus}{},{or_dash} EUR", grouped('.')),
        Style::Swiss => format!("CHF {minus}{}.{or_dash}", grouped('\'')),
    }
}
