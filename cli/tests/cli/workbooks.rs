//! .xlsx, .xls and .ods.

use std::fs::{self, File};
use std::io::{self, Read, Write};

use rust_xlsxwriter::{ExcelDateTime, Format, Formula, Workbook};
use serde_json::json;
use zip::write::{SimpleFileOptions, ZipWriter};

use crate::support::{Desk, Ended, ROOT, json_lines};

#[test]
fn each_format_gives_the_same_documents() {
    let desk = Desk::with_month_end();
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
    // LibreOffice saved the other two from the first.
    let fixture = |name| format!("{ROOT}/cli/tests/fixtures/{name}").into();
    for path in [desk.path("december.xlsx"), fixture("december.xls"), fixture("december.ods")] {
        let mut command = desk.command("batch - --job month-end.toml --out out --dry-run");
        let ended =
            Ended::from(command.stdin(File::open(&path).unwrap()).output()).expect(0, "3 new");
        assert_eq!(json_lines(&ended.stdout)[0], expected, "{}", path.display());
    }
}

fn workbook(desk: &Desk, sheets: &[&str], fill: impl Fn(&mut rust_xlsxwriter::Worksheet)) {
    let mut workbook = Workbook::new();
    for name in sheets {
        let sheet = workbook.add_worksheet().set_name(*name).unwrap();
        sheet.write_row(0, 0, ["id", "a", "b"]).unwrap();
        fill(sheet);
    }
    workbook.save(desk.path("rows.xlsx")).unwrap();
}

#[test]
fn number_keeps_its_value_and_a_key_its_digits() {
    let desk = Desk::new();
    let format = |code| Format::new().set_num_format(code);
    workbook(&desk, &["One"], |sheet| {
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
    assert_eq!(desk.data("rows.xlsx"), expected);
}

#[test]
fn merged_cell_is_in_each_of_its_rows() {
    let desk = Desk::new();
    workbook(&desk, &["One"], |sheet| {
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
        fs::copy(format!("{ROOT}/cli/tests/fixtures/{name}"), desk.path(name)).unwrap();
    }
    for name in ["rows.xlsx", "merged.xls", "merged.ods"] {
        assert_eq!(desk.data(&format!("{name} --map a=name --map b=items[]")), expected, "{name}");
    }
}

#[test]
fn header_that_is_two_lines_high_makes_no_document() {
    let desk = Desk::new();
    workbook(&desk, &["One"], |sheet| {
        sheet.merge_range(0, 0, 1, 0, "id", &Format::new()).unwrap();
        sheet.write_row(1, 1, ["net", "gross"]).unwrap();
        sheet.write_row(2, 0, ["A-1", "5", "6"]).unwrap();
    });
    desk.batch("rows.xlsx").expect(2, "line 2: the key `id` is missing");
}

#[test]
fn doubtful_workbook_is_refused_with_the_cause() {
    let desk = Desk::new();
    workbook(&desk, &["One", "Two"], |sheet| {
        sheet
            .write(1, 0, 1)
            .unwrap()
            .write(1, 1, Formula::new("=1/0").set_result("#DIV/0!"))
            .unwrap();
        sheet.write(2, 0, 1e17).unwrap();
    });
    desk.batch("rows.xlsx").expect(2, "choose one with --sheet");
    desk.batch("rows.xlsx --sheet Three").expect(2, "--sheet must be one of [\"One\", \"Two\"]");
    desk.batch("rows.xlsx --sheet two")
        .expect(2, "line 2: `a` shows #DIV/0!")
        .expect(2, "line 3: the key");

    let whole = fs::read(desk.path("rows.xlsx")).unwrap();
    desk.write("rows.xlsx", &whole[..whole.len() / 2]);
    desk.batch("rows.xlsx").expect(2, "the workbook cannot be read");
}

#[test]
fn formula_that_was_never_computed_is_no_blank() {
    let desk = Desk::new();
    workbook(&desk, &["One"], |sheet| {
        sheet.set_formula_result_default("");
        sheet.write(1, 0, 1).unwrap().write(1, 1, Formula::new("=2*3")).unwrap();
    });
    assert_eq!(desk.data("rows.xlsx")[0]["a"], "");

    // That formula's value is empty text. Without its type, it has no value at all.
    let saved = io::Cursor::new(fs::read(desk.path("rows.xlsx")).unwrap());
    let mut saved = zip::ZipArchive::new(saved).unwrap();
    let mut changed = ZipWriter::new(File::create(desk.path("rows.xlsx")).unwrap());
    for index in 0..saved.len() {
        let part = saved.by_index(index).unwrap();
        changed.start_file(part.name().unwrap(), SimpleFileOptions::default()).unwrap();
        let text = io::read_to_string(part).unwrap().replace(r#" t="str""#, "");
        changed.write_all(text.as_bytes()).unwrap();
    }
    changed.finish().unwrap();
    desk.batch("rows.xlsx").expect(2, "line 2: `a` shows no value until");
}

#[test]
fn workbook_that_unpacks_to_too_much_is_refused() {
    let desk = Desk::new();
    let pack = |name: &str, content: &mut dyn Read| {
        let mut archive = ZipWriter::new(File::create(desk.path("rows.ods")).unwrap());
        archive.start_file(name, SimpleFileOptions::default().compression_level(Some(1))).unwrap();
        io::copy(content, &mut archive).unwrap();
        archive.finish().unwrap().flush().unwrap();
    };
    let cells = r#"<table:table><table:table-row table:number-rows-repeated="1000000">
        <table:table-cell office:value="1" table:number-columns-repeated="99"/></table:table-row></table:table>"#;
    pack("content.xml", &mut cells.as_bytes());
    desk.batch("rows.ods").expect(2, "spans over 5000000 cells");

    // The archive's directory says how large a part is, 24 bytes into its entry.
    let mut bytes = fs::read(desk.path("rows.ods")).unwrap();
    let entry = bytes.windows(4).rposition(|it| it == b"PK\x01\x02").unwrap();
    bytes[entry + 24..entry + 28].copy_from_slice(&(1_u32 << 30).to_le_bytes());
    desk.write("rows.ods", bytes);
    desk.batch("rows.ods").expect(2, "unpacks to over 256 MiB");
}
