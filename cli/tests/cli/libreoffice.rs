//! LibreOffice says what a sheet shows, and our reading must agree.

use std::fs;

use rust_xlsxwriter::{Formula, Workbook};
use serde_json::json;

use crate::sheets::{self, Cell, Sheet};
use crate::support::Desk;

/// As it is shown, in UTF-8.
const AS_CSV: &str = "csv:Text - txt - csv (StarCalc):44,34,76";

const NUMBER_FORMATS: [&str; 24] = [
    "General",
    "0",
    "0.0",
    "0.00",
    "0.000",
    "00000",
    "#,##0",
    "#,##0.00",
    "#,##0.0#",
    "0%",
    "0.0%",
    "0.00%",
    "$#,##0.00",
    "#,##0.00\\ [$€-809]",
    "[$£-809]#,##0.00",
    "#,##0.00 \"EUR\"",
    "\"CHF\" #,##0.00",
    "\"R&D-\"0000",
    "\"No.  \"0",
    "#,##0.00;(#,##0.00)",
    "#,##0.00;[Red]-#,##0.00",
    "#,##0.00_);(#,##0.00);\"-\"",
    "#,##0,\"k\"",
    "000\\-000",
];
const NUMBERS: [f64; 20] = [
    0.0,
    1.0,
    7.0,
    0.5,
    2.5,
    1.005,
    10.155,
    2.675,
    8.345,
    0.285,
    0.145,
    1.45,
    999.995,
    1280.5,
    1500.0,
    1_234_567.891,
    -1.005,
    -9.5,
    -1280.0,
    -0.004,
];
/// Days since 1899: midnight, a morning, and the last second of a day.
const MOMENTS: [f64; 6] =
    [46_357.0, 46_357.375, 46_357.999_99, 46_357.999_996, 46_357.999_999_9, 46_387.999_999];

/// Has LibreOffice and us read each value in each format, in every kind of workbook.
/// `sample` is the sample's value for the field, and `ours` turns what we send into the text that is shown.
fn compare(formats: &[&'static str], values: &[f64], sample: &str, ours: fn(&str, &str) -> String) {
    let desk = Desk::new();
    let cases: Vec<_> =
        formats.iter().flat_map(|code| values.iter().map(move |it| (*it, *code))).collect();
    let rows = (1..)
        .zip(&cases)
        .map(|(id, (value, code))| vec![Cell::Text(format!("A{id}")), Cell::Number(*value, code)]);
    let header = ["id", "a"].map(|name| Cell::Text(name.to_owned())).into();
    let sheets = [Sheet {
        name: "One",
        rows: [header].into_iter().chain(rows).map(|it| (it, false)).collect(),
    }];
    sheets::save_xlsx(&desk.path("a.xlsx"), &sheets);
    sheets::save_xlsb(&desk.path("b.xlsb"), &sheets);
    for filter in ["xls", "ods"] {
        sheets::convert(&[desk.path("a.xlsx")], filter, &desk.path(""));
    }
    sheets::convert(&[desk.path("a.xlsx"), desk.path("b.xlsb")], AS_CSV, &desk.path(""));

    desk.write("mock.json", json!({ "a": sample }).to_string());
    let mut differences = Vec::new();
    for (file, judged) in
        [("a.xlsx", "a.csv"), ("a.xls", "a.csv"), ("a.ods", "a.csv"), ("b.xlsb", "b.csv")]
    {
        let (sent, shown) = (desk.data(&format!("{file} --like mock.json")), desk.data(judged));
        assert_eq!([sent.len(), shown.len()], [cases.len(); 2], "{file}");
        for ((sent, shown), (value, code)) in sent.iter().zip(&shown).zip(&cases) {
            let (sent, shown) =
                (ours(sent["a"].as_str().unwrap(), code), shown["a"].as_str().unwrap().trim());
            if sent != shown {
                differences
                    .push(format!("{file}: {value} as {code} is {shown:?}, and we read {sent:?}"));
            }
        }
    }
    assert!(differences.is_empty(), "{differences:#?}");
}

#[test]
#[ignore = "needs LibreOffice"]
fn number_is_read_as_libreoffice_shows_it() {
    compare(&NUMBER_FORMATS, &NUMBERS, "text", |sent, _| sent.to_owned());
}

#[test]
#[ignore = "needs LibreOffice"]
fn date_is_read_as_libreoffice_shows_it() {
    let as_long_as_its_format = |sent: &str, code: &str| {
        format!("{} 00:00:00", sent.replace('T', " "))[..code.len()].to_owned()
    };
    let formats = ["yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss"];
    compare(&formats, &MOMENTS, "2026-01-31T10:00:00", as_long_as_its_format);
}

#[test]
#[ignore = "needs LibreOffice"]
fn formula_that_libreoffice_has_computed_is_believed() {
    let (desk, mut workbook) = (Desk::new(), Workbook::new());
    let sheet = workbook.add_worksheet().set_formula_result_default("");
    sheet.write_row(0, 0, ["id", "zero", "empty", "error"]).unwrap().write(1, 0, "A-1").unwrap();
    sheet.write_row(1, 1, ["=2-2", "=IF(1>2,1,\"\")", "=1/0"].map(Formula::new)).unwrap();
    workbook.save(desk.path("rows.xlsx")).unwrap();
    sheets::edit_parts(&desk.path("rows.xlsx"), r#" t="str""#, "");
    sheets::edit_parts(&desk.path("rows.xlsx"), "<v></v>", "");

    fs::create_dir(desk.path("saved")).unwrap();
    for kind in ["xlsx", "ods"] {
        sheets::convert(&[desk.path("rows.xlsx")], kind, &desk.path("saved"));
        let data = desk.data(&format!("saved/rows.{kind} --map zero=zero --map empty=empty"));
        assert_eq!(data, [json!({ "zero": 0, "empty": "" })], "{kind}");
        desk.batch(&format!("saved/rows.{kind}")).expect(2, "`error` shows #DIV/0!");
    }
    sheets::convert(&[desk.path("rows.xlsx")], "xls", &desk.path("saved"));
    assert_eq!(desk.data("saved/rows.xls --map zero=zero"), [json!({ "zero": 0 })]);
}

#[test]
#[ignore = "needs LibreOffice"]
fn register_has_no_formula_whatever_separates_its_cells() {
    let desk = Desk::new();
    let names =
        ["=6*7", "Ada;=6*7", "Ada;=6*7;", ";=6*7;", "Ada\n=6*7;", "Ada\t=6*7\t", "a\";=6*7;"];
    let rows =
        names.iter().enumerate().map(|(id, name)| serde_json::json!({ "id": id, "name": name }));
    desk.write("rows.json", rows.collect::<serde_json::Value>().to_string());
    desk.batch("rows.json --carry name").expect(0, "7 of 7");
    desk.write("register.csv", desk.run("report out --format csv").stdout);
    desk.write("bare.csv", "key,name\n1,=6*7\n2,Ada;=6*7;\n");

    // The codes of `,`, of `;`, and of both with a tab.
    for separators in ["44", "59", "44/59/9"] {
        let profile = format!("-env:UserInstallation=file://{}", desk.path("profile").display());
        let mut office = std::process::Command::new("soffice");
        office.args([&profile, "--headless", &format!("--infilter=CSV:{separators},34,76")]);
        office.args(["--convert-to", "fods", "register.csv", "bare.csv"]);
        assert!(office.current_dir(desk.path("")).output().unwrap().status.success());
        let has_formula =
            |name| String::from_utf8(desk.read(name)).unwrap().contains("table:formula=");
        assert_eq!(["register.fods", "bare.fods"].map(has_formula), [false, true], "{separators}");
    }
}
