//! Tests .xlsx, .xlsb, .xls and .ods files.

use std::fs::{self, File};

use rust_xlsxwriter::{
    ConditionalFormatFormula, ExcelDateTime, Format, Formula, IntoExcelData, Workbook,
};
use serde_json::json;

use crate::sheets;
use crate::support::{Exit, ROOT, TestCli, json_lines};

#[test]
fn each_format_gives_the_same_documents() {
    let cli = TestCli::with_month_end();
    let items = json!([
        { "name": "Beans, 1 kg", "quantity": 2, "price": 18.5 },
        { "name": "Filters", "quantity": 4, "price": 3.99 },
    ]);
    let expected = json!({
        "key": "00041", "file": "00041 Example Café.pdf", "locale": "de-DE", "ledger": "new",
        "data": {
            "number": "00041", "date": "2026-12-01", "seller": "Example Roasters", "items": items,
            "customer": { "name": "Example Café", "zip": "01067" },
        },
    });
    // From the first, LibreOffice saved the .xls and the .ods, and SheetJS the .xlsb.
    let fixture = |name| format!("{ROOT}/cli/tests/fixtures/{name}").into();
    for path in [
        cli.path("december.xlsx"),
        fixture("december.xls"),
        fixture("december.ods"),
        fixture("december.xlsb"),
    ] {
        let mut command = cli.command("batch - --job month-end.toml --out out --dry-run");
        let exit =
            Exit::from(command.stdin(File::open(&path).unwrap()).output()).expect(0, "3 new");
        assert_eq!(json_lines(&exit.stdout)[0], expected, "{}", path.display());
    }
}

fn workbook(cli: &TestCli, sheets: &[&str], fill: impl Fn(&mut rust_xlsxwriter::Worksheet)) {
    let mut workbook = Workbook::new();
    for name in sheets {
        let sheet = workbook.add_worksheet().set_name(*name).unwrap();
        sheet.write_row(0, 0, ["id", "a", "b"]).unwrap();
        fill(sheet);
    }
    workbook.save(cli.path("rows.xlsx")).unwrap();
}

#[test]
fn number_keeps_its_value_and_a_key_its_digits() {
    let cli = TestCli::new();
    let format = |code| Format::new().set_num_format(code);
    workbook(&cli, &["One"], |sheet| {
        let moment = ExcelDateTime::from_ymd(2026, 3, 4).unwrap().and_hms(9, 30, 0).unwrap();
        sheet.write_with_format(1, 0, 7, &format("\"INV-\"0000")).unwrap();
        sheet.write_with_format(1, 1, 1234.567, &format("#,##0.0")).unwrap();
        sheet.write_with_format(1, 2, &moment, &format("d/m/yy")).unwrap();
        sheet.write_row(2, 0, [400_123_456_789.0, 0.1 + 0.2]).unwrap();
    });
    let expected = [
        json!({ "id": "INV-0007", "a": 1234.567, "b": "2026-03-04T09:30:00" }),
        json!({ "id": "400123456789", "a": 0.3, "b": "" }),
    ];
    assert_eq!(cli.data("rows.xlsx"), expected);
}

/// Writes `rows.xlsx`, whose column `a` has `value` in the format `code`.
fn formatted(value: impl IntoExcelData + Copy, code: &str) -> TestCli {
    let cli = TestCli::new();
    workbook(&cli, &["One"], |sheet| {
        let format = Format::new().set_num_format(code);
        sheet.write(1, 0, "A-1").unwrap().write_with_format(1, 1, value, &format).unwrap();
        sheet.write_with_format(0, 1, "a", &format).unwrap();
    });
    cli.write("mock.json", r#"{"a": "text"}"#);
    cli
}

#[test]
fn cell_is_sent_as_text_by_its_format() {
    for (value, code, shown) in [
        (7.0, r#""INV-"General"#, "INV-7"),
        (2_026_007.0, r#"0000"/"000"#, "2026/007"),
        (0.19, "0.0%", "19.0%"),
        (46_357.0, "dd.mm.yyyy", "01.12.2026"),
        (46_357.0, "[$-409]mmmm yyyy", "December 2026"),
        (1.5, "[h]:mm", "36:00"),
    ] {
        assert_eq!(formatted(value, code).data("rows.xlsx --like mock.json")[0]["a"], shown);
    }
    assert_eq!(formatted("007", r#""C-"@"#).data("rows.xlsx")[0]["a"], "C-007");
    assert_eq!(formatted(" a", "0.0E+0;0;0;_(@_)").data("rows.xlsx")[0]["a"], " a");
}

#[test]
fn format_outside_the_grammar_is_refused_where_its_text_is_used() {
    for (code, value) in [
        ("#,##0.00 EUR", json!(1.5)),
        ("0.0 h", json!(1.5)),
        ("General DKK", json!(1.5)),
        ("RE-0000", json!(1.5)),
        ("0.0E+00", json!(1.5)),
        ("# ?/?", json!(1.5)),
        ("[>9]0;0.0", json!(1.5)),
    ] {
        let (cli, refusal) =
            (formatted(1.5, code), format!("shows a number by the format `{code}`"));
        assert_eq!(cli.data("rows.xlsx")[0]["a"], value, "{code}");
        cli.write("other.csv", "a,c\n1.5,x\n");
        for flags in [
            "--like mock.json",
            "--key a",
            "--carry a",
            "--name {a}",
            "--skip a=1",
            "--lookup a=other.csv",
        ] {
            cli.batch(&format!("rows.xlsx {flags}")).expect(2, &refusal);
        }
    }
    for (code, value) in [
        ("[s].00", "36:00:00"),
        ("mm:ss.0", "1900-01-01T12:00:00"),
        ("mmmm", "1900-01-01T12:00:00"),
    ] {
        let cli = formatted(1.5, code);
        assert_eq!(cli.data("rows.xlsx --key a")[0]["a"], value, "{code}");
        cli.batch("rows.xlsx --like mock.json")
            .expect(2, &format!("shows a date by the format `{code}`"));
    }
    let cli = formatted("x", "@*-");
    cli.batch("rows.xlsx").expect(2, "line 2: `a` shows text by the format `@*-`");
    assert_eq!(cli.data("rows.xlsx --map id=id").len(), 1);
}

#[test]
fn number_format_that_a_condition_sets_is_refused() {
    let cli = TestCli::new();
    workbook(&cli, &["One"], |sheet| {
        sheet.write(1, 0, "A-1").unwrap().write_row(1, 1, [5, 6]).unwrap();
        for (column, format) in
            [(1, Format::new().set_bold()), (2, Format::new().set_num_format("$0.00"))]
        {
            let rule = ConditionalFormatFormula::new().set_rule("=TRUE").set_format(format);
            sheet.add_conditional_format(1, column, 9, column, &rule).unwrap();
        }
    });
    assert_eq!(cli.data("rows.xlsx --carry a"), [json!({ "id": "A-1", "a": 5, "b": 6 })]);
    cli.batch("rows.xlsx --carry b").expect(2, "`b` shows a number by conditional formatting");
}

#[test]
fn percentage_is_refused_until_a_flag_says_which_number_it_is() {
    let cli = formatted(0.075, "0.0%");
    cli.write("rows.csv", "id;a\nA-1;7,5 %\n");
    cli.write("mock.json", r#"{"a": 1}"#);
    for file in ["rows.xlsx", "rows.xlsx --like mock.json", "rows.csv --like mock.json"] {
        cli.batch(file).expect(2, "%\", which is a percentage");
        assert_eq!(cli.data(&format!("{file} --percent 19 --total a=7.5"))[0]["a"], 7.5);
        assert_eq!(cli.data(&format!("{file} --percent 0.19"))[0]["a"], 0.075);
    }
    assert_eq!(formatted(19, "0\"%\"").data("rows.xlsx --percent 0.19")[0]["a"], 0.19);
    cli.write("rows.csv", "id;a\nA-1;0\nA-2;7%\nA-3;0.19\n");
    cli.batch("rows.csv --like mock.json --percent 19")
        .expect(2, "line 3 and line 4: `a` is a percentage in one");
}

#[test]
fn value_under_a_merged_cell_is_not_read() {
    let cli = TestCli::new();
    workbook(&cli, &["One"], |sheet| {
        sheet.merge_range(1, 0, 2, 0, "A-1", &Format::new()).unwrap();
        sheet.merge_range(3, 1, 3, 2, "Bo", &Format::new()).unwrap();
        sheet
            .write_row(1, 1, ["Ada", "Tea"])
            .unwrap()
            .write_row(2, 0, ["A-9", "Ada", "Pot"])
            .unwrap();
        sheet.write(3, 0, "A-2").unwrap().write(3, 2, "Cup").unwrap();
    });
    let expected =
        [json!({ "name": "Ada", "items": ["Tea", "Pot"] }), json!({ "name": "Bo", "items": [] })];
    assert_eq!(cli.data("rows.xlsx --map a=name --map b=items[]"), expected);
}

#[test]
fn stray_cell_beside_the_table_is_left_out_and_counted() {
    let cli = TestCli::new();
    let save = |column| {
        workbook(&cli, &["One"], |sheet| {
            sheet.write_row(1, 0, ["A-1", "x", "y"]).unwrap();
            sheet.write_column(1, column, ["call first", "ask Bo"]).unwrap();
        });
    };
    save(4);
    cli.batch("rows.xlsx --dry-run")
        .expect(0, "(1 by being a remark), 1 document.\nLeft out: 2 cells");
    assert_eq!(cli.data("rows.xlsx"), [json!({ "id": "A-1", "a": "x", "b": "y" })]);
    save(3);
    cli.batch("rows.xlsx").expect(2, "line 2: column 4 has a value, but no name");
    assert_eq!(cli.data("rows.xlsx --map a=a"), [json!({ "a": "x" })]);

    workbook(&cli, &["One"], |sheet| _ = sheet.write_row(1, 0, [1, 2, 12, 50]).unwrap());
    cli.batch("rows.xlsx --map b=price").expect(2, "line 2: column 4 has a number, but no name");
}

#[test]
fn merged_cell_is_in_each_of_its_rows() {
    let cli = TestCli::new();
    workbook(&cli, &["One"], |sheet| {
        sheet.merge_range(1, 0, 2, 0, "A-1", &Format::new()).unwrap();
        sheet.merge_range(1, 1, 3, 1, "Ada", &Format::new()).unwrap();
        sheet.write_column(3, 0, ["A-2", "A-3"]).unwrap();
        sheet.write_column(1, 2, ["Tea", "Pot", "Cup", "Jug"]).unwrap();
    });
    let expected = [
        json!({ "name": "Ada", "items": ["Tea", "Pot"] }),
        json!({ "name": "Ada", "items": ["Cup"] }),
        json!({ "name": "", "items": ["Jug"] }),
    ];
    // LibreOffice saved the other two from such a workbook.
    for name in ["merged.xls", "merged.ods"] {
        fs::copy(format!("{ROOT}/cli/tests/fixtures/{name}"), cli.path(name)).unwrap();
    }
    for name in ["rows.xlsx", "merged.xls", "merged.ods"] {
        assert_eq!(cli.data(&format!("{name} --map a=name --map b=items[]")), expected, "{name}");
    }
}

#[test]
fn header_that_is_two_lines_high_makes_no_document() {
    let cli = TestCli::new();
    workbook(&cli, &["One"], |sheet| {
        sheet.merge_range(0, 0, 1, 0, "id", &Format::new()).unwrap();
        sheet.write_row(1, 1, ["net", "gross"]).unwrap();
        sheet.write_row(2, 0, ["A-1", "5", "6"]).unwrap();
    });
    cli.batch("rows.xlsx").expect(2, "line 2: the key `id` is missing");
}

#[test]
fn ambiguous_or_damaged_workbook_is_refused_with_the_cause() {
    let cli = TestCli::new();
    workbook(&cli, &["One", "Two"], |sheet| {
        sheet
            .write(1, 0, 1)
            .unwrap()
            .write(1, 1, Formula::new("=1/0").set_result("#DIV/0!"))
            .unwrap();
        sheet.write(2, 0, 1e17).unwrap();
    });
    cli.batch("rows.xlsx").expect(2, "choose one with --sheet");
    cli.batch("rows.xlsx --sheet Three").expect(2, "--sheet must be one of [\"One\", \"Two\"]");
    cli.batch("rows.xlsx --sheet two")
        .expect(2, "line 2: `a` shows #DIV/0!")
        .expect(2, "line 3: the key");

    let bytes = fs::read(cli.path("rows.xlsx")).unwrap();
    cli.write("rows.xlsx", &bytes[..bytes.len() / 2]);
    cli.batch("rows.xlsx").expect(2, "the workbook cannot be read");
}

#[test]
fn formula_that_was_never_computed_is_neither_blank_nor_zero() {
    let (cli, refusal) =
        (TestCli::new(), "line 2: `a` shows no value until its formula is computed");
    let save = |results: [&str; 2]| {
        workbook(&cli, &["One"], |sheet| {
            sheet.set_formula_result_default(results[0]);
            sheet.write(1, 0, 1).unwrap().write(1, 1, Formula::new("=2*3")).unwrap();
            sheet.write(1, 2, Formula::new("=2*4").set_result(results[1])).unwrap();
        });
    };
    let edit = |from, to| sheets::edit_parts(&cli.path("rows.xlsx"), from, to);
    for placeholder in ["", "0"] {
        save([placeholder, placeholder]);
        cli.batch("rows.xlsx --accept zero-formulas").expect(2, refusal);
        edit("<calcPr", "<other");
        cli.batch("rows.xlsx").expect(2, refusal);
        // These edits make the file look as if a spreadsheet had saved it.
        edit("<other", "<calcPr");
        edit(r#" fullCalcOnLoad="1""#, "");
        assert_eq!(cli.data("rows.xlsx")[0]["a"].to_string().trim_matches('"'), placeholder);
    }

    save(["0", "8"]);
    cli.batch("rows.xlsx")
        .expect(2, "line 2: `a` shows a formula's 0 that a script may not have computed");
    assert_eq!(cli.data("rows.xlsx --accept zero-formulas")[0]["a"], 0);

    // Without its type, empty text is no value at all.
    save(["", "8"]);
    edit(r#" t="str""#, "");
    cli.batch("rows.xlsx --accept zero-formulas").expect(2, refusal);

    // xlwt wrote this.
    fs::copy(format!("{ROOT}/cli/tests/fixtures/uncomputed.xls"), cli.path("rows.xls")).unwrap();
    cli.batch("rows.xls").expect(2, refusal);
}

/// Writes an .ods with only a content part. The header is `id` and `a`, and `cells` are its one row.
fn bare_ods(cli: &TestCli, cells: &str) {
    let text = |it| {
        format!(
            r#"<table:table-cell office:value-type="string"><text:p>{it}</text:p></table:table-cell>"#
        )
    };
    let row = |cells: &str| format!("<table:table-row>{cells}</table:table-row>");
    let rows = row(&(text("id") + &text("a"))) + &row(cells);
    let content = format!(r#"<table:table table:name="One">{rows}</table:table>"#);
    sheets::pack(&cli.path("rows.ods"), [("content.xml", content.into_bytes())]);
}

const SEVEN: &str = r#"<table:table-cell office:value="7"><text:p>R&amp;D<text:s/>&#48;7</text:p></table:table-cell>"#;

#[test]
fn cell_of_an_ods_is_what_it_shows() {
    let cli = TestCli::new();
    bare_ods(&cli, SEVEN);
    assert_eq!(cli.data("rows.ods"), [json!({ "id": "R&D 07", "a": "" })]);

    let boxed = "<table:table-cell><office:annotation><text:p>no</text:p></office:annotation><text:p>Ada</text:p>
        <draw:frame><draw:text-box><text:p>PAID</text:p></draw:text-box></draw:frame></table:table-cell>";
    bare_ods(&cli, &format!("{SEVEN}{boxed}"));
    assert_eq!(cli.data("rows.ods")[0]["a"], "Ada");
    bare_ods(&cli, &SEVEN.replace("R&amp;D", "###"));
    cli.batch("rows.ods").expect(2, "`id` shows a number by a column that is too narrow");

    for (rest, shows) in [
        (r#" office:value="0"><text:p>#DIV/0!</text:p></table:table-cell>"#, "#DIV/0!"),
        (r#" office:value="0"><text:p>Err:502</text:p></table:table-cell>"#, "Err:502"),
        (r#" office:value="0"/>"#, "no value"),
        ("/>", "no value"),
    ] {
        bare_ods(&cli, &format!(r#"{SEVEN}<table:table-cell table:formula="of:=1/0"{rest}"#));
        cli.batch("rows.ods").expect(2, &format!("line 2: `a` shows {shows}"));
    }
}

#[test]
fn key_that_an_earlier_release_misread_is_not_paid_for_again() {
    let key_in = |cli: &TestCli, value: f64, code: &str| {
        workbook(cli, &["One"], |sheet| {
            sheet.write_with_format(1, 0, value, &Format::new().set_num_format(code)).unwrap();
            sheet.write(1, 1, "x").unwrap();
        });
    };
    // Each first spelling is what e6e03ac or 75615cd reads in such a cell.
    for (misread, right, saved, flags) in [
        ("RD7", "R&D 07", None, ""),
        ("1.00", "1.01", Some((1.005, "0.00")), ""),
        ("1,234", "1.234", Some((1234.0, "#,##0")), "--decimal-mark ,"),
        ("INV-", "INV-7", Some((7.0, r#""INV-"General"#)), ""),
        ("2026-12-01T23:59:59", "2026-12-02", Some((46_357.999_999, "yyyy-mm-dd hh:mm:ss")), ""),
    ] {
        let cli = TestCli::new();
        match saved {
            Some((value, code)) => key_in(&cli, value, code),
            None => bare_ods(&cli, SEVEN),
        }
        let file = if saved.is_some() { "rows.xlsx" } else { "rows.ods" };
        let rest = format!("--map id=id --accept odd-keys {flags}");
        let exit = cli.batch(&format!("{file} {rest} --dry-run"));
        assert_eq!(exit.json()["key"], right);

        cli.write("paid.json", json!({ "id": misread }).to_string());
        cli.batch(&format!("paid.json {rest}")).expect(0, "1 rendered now");
        cli.batch(&format!("{file} {rest}")).expect(2, &format!("{misread:?}"));
        assert_eq!(cli.api.documents().len(), 1, "{right}");
    }
}

#[test]
fn archive_whose_two_timestamps_differ_is_read() {
    let cli = TestCli::new();
    workbook(&cli, &["One"], |sheet| _ = sheet.write_row(1, 0, ["A-1", "x", "y"]).unwrap());
    let mut bytes = cli.read("rows.xlsx");
    // A part's own header has the time 10 bytes in.
    let headers: Vec<_> =
        (0..bytes.len()).filter(|at| bytes[*at..].starts_with(b"PK\x03\x04")).collect();
    headers.into_iter().for_each(|at| bytes[at + 10] ^= 1);
    cli.write("rows.xlsx", bytes);
    assert_eq!(cli.data("rows.xlsx"), [json!({ "id": "A-1", "a": "x", "b": "y" })]);
}

#[test]
#[ignore = "it is slow; .ci/run runs it"]
fn workbook_that_unpacks_to_too_much_is_refused() {
    let cli = TestCli::new();
    let cells = r#"<table:table><table:table-row table:number-rows-repeated="1000000">
        <table:table-cell office:value="1" table:number-columns-repeated="99"/></table:table-row></table:table>"#;
    sheets::pack(&cli.path("rows.ods"), [("content.xml", cells.into())]);
    cli.batch("rows.ods").expect(2, "has over 5000000 cells");
    for note in [
        format!("<table:table-cell><text:p>{}</text:p></table:table-cell>", "x".repeat(4000)),
        format!(r#"<table:table-cell office:string-value="{}"/>"#, " ".repeat(100_000)),
    ] {
        let text = |it| format!("<table:table-cell><text:p>{it}</text:p></table:table-cell>");
        let content = format!(
            r#"<table:table><table:table-row>{}</table:table-row>
            <table:table-row table:number-rows-repeated="1000000">{}{note}</table:table-row></table:table>"#,
            text("id"),
            text("A-1")
        );
        sheets::pack(&cli.path("rows.ods"), [("content.xml", content.into())]);
        cli.batch("rows.ods --map id=id --skip id=A-1").expect(2, "unpacks to over 256 MiB");
    }

    // Every cell refers to the one text.
    workbook(&cli, &["One"], |sheet| {
        let note = "x".repeat(30_000);
        (1..10_000)
            .for_each(|row| _ = sheet.write(row, 0, row).unwrap().write(row, 1, &note).unwrap());
    });
    cli.batch("rows.xlsx --map id=id").expect(2, "unpacks to over 256 MiB");

    // The archive's directory says how large a part is, 24 bytes into its entry.
    let mut bytes = fs::read(cli.path("rows.ods")).unwrap();
    let entry = bytes.windows(4).rposition(|it| it == b"PK\x01\x02").unwrap();
    bytes[entry + 24..entry + 28].copy_from_slice(&(1_u32 << 30).to_le_bytes());
    cli.write("rows.ods", bytes);
    cli.batch("rows.ods").expect(2, "unpacks to over 256 MiB");
}

#[test]
fn workbook_of_excel_95_is_refused() {
    let cli = TestCli::new();
    let mut bytes = fs::read(format!("{ROOT}/cli/tests/fixtures/december.xls")).unwrap();
    // The first record has the version.
    let start = bytes.windows(8).position(|it| it == b"\x09\x08\x10\x00\x00\x06\x05\x00").unwrap();
    bytes[start + 5] = 5;
    cli.write("rows.xls", bytes);
    cli.batch("rows.xls").expect(2, "it is from Excel 95 or older");
}
