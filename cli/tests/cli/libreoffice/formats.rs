//! A cell is sent as LibreOffice shows it, or is refused by its format's name.
//!
//! `POLIPAGE_FORMATS` says how many formats to make.

use std::collections::BTreeMap;
use std::env;

use fastrand::Rng;
use serde_json::json;

use super::grammar::{self, MOMENTS, NUMBERS};
use crate::sheets::{self, Cell, Sheet};
use crate::support::{TestCli, json_lines};

/// The filter that saves cells as they are shown, in UTF-8.
const AS_CSV: &str = "csv:Text - txt - csv (StarCalc):44,34,76";
/// LibreOffice keeps only so many formats of one workbook.
const FORMATS_PER_WORKBOOK: usize = 400;

/// Returns the field `a` of each row by line, without the rows that are refused for their format.
fn read(cli: &TestCli, arguments: &str) -> BTreeMap<usize, String> {
    let mut arguments = format!("{arguments} --accept totals --dry-run");
    loop {
        let exit = cli.batch(&arguments);
        if exit.code == Some(0) {
            let pair = |row: serde_json::Value| {
                (
                    row["key"].as_str().unwrap()[1..].parse().unwrap(),
                    row["data"]["a"].as_str().unwrap().to_owned(),
                )
            };
            return json_lines(&exit.stdout).into_iter().map(pair).collect();
        }
        let exit = exit.expect(2, "which cannot be read reliably");
        for line in exit.stderr.lines().filter_map(|line| line.strip_prefix("  line ")) {
            assert!(line.contains("the format `") || line.contains("built-in format"), "{line}");
            arguments += &format!(" --skip id=A{}", line.split(':').next().unwrap());
        }
    }
}

/// Compares our reading with LibreOffice's in each of `kinds` of workbook. Returns the refused cells.
///
/// `sample` is the mock's value for their field, and `ours` turns what we send into the text that is shown.
fn compare(
    cells: &[Cell],
    kinds: &[&str],
    sample: &str,
    ours: fn(&str, &Cell) -> String,
) -> Vec<Cell> {
    let cli = TestCli::new();
    let rows =
        (2..).zip(cells).map(|(line, cell)| vec![Cell::Text(format!("A{line}")), cell.clone()]);
    let header = ["id", "a"].map(|name| Cell::Text(name.to_owned())).into();
    let rows = [header].into_iter().chain(rows).map(|it| (it, false)).collect();
    let sheets = [Sheet { name: "One", rows }];
    cli.write("mock.json", json!({ "a": sample }).to_string());

    let (mut differences, mut refused) = (Vec::new(), Vec::new());
    sheets::save_xlsx(&cli.path("xlsx.xlsx"), &sheets);
    for kind in kinds {
        let name = format!("{kind}.{kind}");
        if *kind == "xlsb" {
            sheets::save_xlsb(&cli.path(&name), &sheets);
        } else if *kind != "xlsx" {
            sheets::convert(&[cli.path("xlsx.xlsx")], kind, &cli.path(""));
            std::fs::rename(cli.path(&format!("xlsx.{kind}")), cli.path(&name)).unwrap();
        }
        // An .ods holds the text that was shown when it was saved.
        let source = if *kind == "ods" { "xlsx" } else { kind };
        sheets::convert(&[cli.path(&format!("{source}.{source}"))], AS_CSV, &cli.path(""));
        let mut shown = csv::Reader::from_path(cli.path(&format!("{source}.csv"))).unwrap();
        let shown: Vec<_> = shown.records().map(|row| row.unwrap()[1].trim().to_owned()).collect();
        assert_eq!(shown.len(), cells.len(), "{kind}");

        let sent = read(&cli, &format!("{name} --like mock.json --optional a"));
        for (line, (cell, shown)) in (2..).zip(cells.iter().zip(shown)) {
            match sent.get(&line).map(|sent| ours(sent, cell)) {
                Some(sent) if sent == shown => {}
                Some(sent) => {
                    differences.push(format!("{kind}: {cell:?} is {shown:?}, and we read {sent:?}"))
                }
                None if *kind == "xlsx" => refused.push(cell.clone()),
                None => {}
            }
        }
        assert!(sent.len() * 5 > cells.len(), "{kind}: nearly all were refused");
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
    refused
}

fn compare_text(cells: &[Cell], kinds: &[&str]) -> Vec<Cell> {
    compare(cells, kinds, "text", |sent, _| sent.to_owned())
}

/// Generates the cells of each workbook.
fn seeded(usual_count: usize, make: fn(&mut Rng) -> Vec<Cell>) -> Vec<Vec<Cell>> {
    let count = env::var("POLIPAGE_FORMATS").map_or(usual_count, |count| count.parse().unwrap());
    let formats: Vec<_> = (0..count as u64).map(|seed| make(&mut Rng::with_seed(seed))).collect();
    formats.chunks(FORMATS_PER_WORKBOOK).map(<[_]>::concat).collect()
}

#[test]
#[ignore = "needs LibreOffice"]
fn format_of_the_grammar_is_shown_as_libreoffice_shows_it() {
    for cells in seeded(400, grammar::cells) {
        assert_eq!(compare_text(&cells, &["xlsx", "xlsb", "xls", "ods"]), []);
    }
}

#[test]
#[ignore = "needs LibreOffice"]
fn format_near_the_grammar_matches_libreoffice_or_is_refused() {
    for cells in seeded(200, grammar::cells_near_the_grammar) {
        assert!(!compare_text(&cells, &["xlsx"]).is_empty());
    }
}

#[test]
#[ignore = "needs LibreOffice"]
fn built_in_format_matches_libreoffice_or_is_refused() {
    let codes = (1..=58).map(|id| &*format!("built-in {id}").leak());
    let cells = codes.flat_map(|code| {
        [Cell::Number(MOMENTS[1], code), Cell::Number(-1280.5, code), Cell::Formatted("007", code)]
    });
    let refused = compare_text(&Vec::from_iter(cells), &["xlsx", "xlsb"]);
    let is_refused = |code| refused.contains(&Cell::Number(MOMENTS[1], code));
    assert_eq!(["built-in 4", "built-in 14"].map(is_refused), [false, true]);
}

#[test]
#[ignore = "needs LibreOffice"]
fn usual_formats_of_money_are_in_the_grammar() {
    let codes = [
        "General",
        "\"INV-\"General",
        "0000\"/\"000",
        "#,##0.00\\ [$€-407]",
        "_(\"$\"* #,##0.00_);_(\"$\"* \\(#,##0.00\\);_(\"$\"* \"-\"??_);_(@_)",
        "_-* #,##0.00\\ \"€\"_-;\\-* #,##0.00\\ \"€\"_-;_-* \"-\"??\\ \"€\"_-;_-@_-",
        "#,##0.00\\ _€",
    ];
    let cells = codes.iter().flat_map(|code| NUMBERS.map(|value| Cell::Number(value, code)));
    let refused = compare_text(&Vec::from_iter(cells), &["xlsx", "xls"]);
    assert_eq!(refused, [codes[4], codes[5]].map(|code| Cell::Number(-0.004, code)));
}

#[test]
#[ignore = "needs LibreOffice"]
fn date_is_sent_as_the_moment_that_libreoffice_shows() {
    let as_long_as_its_format = |sent: &str, cell: &Cell| {
        let Cell::Number(_, code) = cell else { unreachable!() };
        format!("{} 00:00:00", sent.replace('T', " "))[..code.len()].to_owned()
    };
    // These times cover midnight, a morning, and the last second of a day.
    let moments =
        [46_357.0, 46_357.375, 46_357.999_99, 46_357.999_996, 46_357.999_999_9, 46_387.999_999];
    let cells =
        ["yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss"].map(|code| moments.map(|it| Cell::Number(it, code)));
    let kinds = ["xlsx", "xlsb", "xls", "ods"];
    assert_eq!(compare(&cells.concat(), &kinds, "2026-01-31T10:00:00", as_long_as_its_format), []);
}
