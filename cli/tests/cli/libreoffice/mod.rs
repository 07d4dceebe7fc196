//! Tests that we read a sheet as LibreOffice shows it.

mod formats;
mod grammar;

use std::fs;

use rust_xlsxwriter::{Formula, Workbook};
use serde_json::json;

use crate::sheets;
use crate::support::TestCli;

#[test]
#[ignore = "needs LibreOffice"]
fn formula_that_libreoffice_has_computed_is_trusted() {
    let (cli, mut workbook) = (TestCli::new(), Workbook::new());
    let sheet = workbook.add_worksheet().set_formula_result_default("");
    sheet.write_row(0, 0, ["id", "zero", "empty", "error"]).unwrap().write(1, 0, "A-1").unwrap();
    sheet.write_row(1, 1, ["=2-2", "=IF(1>2,1,\"\")", "=1/0"].map(Formula::new)).unwrap();
    workbook.save(cli.path("rows.xlsx")).unwrap();
    sheets::edit_parts(&cli.path("rows.xlsx"), r#" t="str""#, "");
    sheets::edit_parts(&cli.path("rows.xlsx"), "<v></v>", "");

    fs::create_dir(cli.path("saved")).unwrap();
    for kind in ["xlsx", "ods"] {
        sheets::convert(&[cli.path("rows.xlsx")], kind, &cli.path("saved"));
        let data = cli.data(&format!("saved/rows.{kind} --map zero=zero --map empty=empty"));
        assert_eq!(data, [json!({ "zero": 0, "empty": "" })], "{kind}");
        cli.batch(&format!("saved/rows.{kind}")).expect(2, "`error` shows #DIV/0!");
    }
    sheets::convert(&[cli.path("rows.xlsx")], "xls", &cli.path("saved"));
    assert_eq!(cli.data("saved/rows.xls --map zero=zero"), [json!({ "zero": 0 })]);
}

#[test]
#[ignore = "needs LibreOffice"]
fn register_has_no_formula_whatever_separates_its_cells() {
    let cli = TestCli::new();
    let names =
        ["=6*7", "Ada;=6*7", "Ada;=6*7;", ";=6*7;", "Ada\n=6*7;", "Ada\t=6*7\t", "a\";=6*7;"];
    let rows =
        names.iter().enumerate().map(|(id, name)| serde_json::json!({ "id": id, "name": name }));
    cli.write("rows.json", rows.collect::<serde_json::Value>().to_string());
    cli.batch("rows.json --carry name").expect(0, "7 of 7");
    cli.write("register.csv", cli.run("report out --format csv").stdout);
    cli.write("bare.csv", "key,name\n1,=6*7\n2,Ada;=6*7;\n");

    // These are the character codes of `,`, of `;`, and of both with a tab.
    for separators in ["44", "59", "44/59/9"] {
        let profile = format!("-env:UserInstallation=file://{}", cli.path("profile").display());
        let mut office = std::process::Command::new("soffice");
        office.args([&profile, "--headless", &format!("--infilter=CSV:{separators},34,76")]);
        office.args(["--convert-to", "fods", "register.csv", "bare.csv"]);
        assert!(office.current_dir(cli.path("")).output().unwrap().status.success());
        let has_formula =
            |name| String::from_utf8(cli.read(name)).unwrap().contains("table:formula=");
        assert_eq!(["register.fods", "bare.fods"].map(has_formula), [false, true], "{separators}");
    }
}

#[test]
#[ignore = "needs LibreOffice"]
fn text_that_many_cells_of_an_xls_share_counts_for_each() {
    let cli = TestCli::new();
    // The long one spans several records, in two bytes for each character, and follows others.
    let (short, long) = ("é".repeat(9_000), "ж".repeat(30_000));
    for (name, rows) in [("small", 100), ("large", 10_000)] {
        let mut workbook = Workbook::new();
        let sheet = workbook.add_worksheet();
        sheet
            .write_row(0, 0, ["id", "a"])
            .unwrap()
            .write(1, 0, "A-0")
            .unwrap()
            .write(1, 1, &short)
            .unwrap();
        (2..rows)
            .for_each(|row| _ = sheet.write_row(row, 0, [&format!("A-{row}"), &long]).unwrap());
        workbook.save(cli.path(&format!("{name}.xlsx"))).unwrap();
    }
    sheets::convert(&["small.xlsx", "large.xlsx"].map(|it| cli.path(it)), "xls", &cli.path(""));
    assert_eq!(cli.data("small.xls")[98]["a"], long);
    // The size is checked before any row is read, or the error would be about the sheet.
    cli.batch("large.xls --sheet Absent").expect(2, "unpacks to over 256 MiB");
}
