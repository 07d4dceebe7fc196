//! Tests `polipage init`.

use crate::sheets::{self, Cell, Sheet};
use crate::support::TestCli;

const MOCK: &str = r#"{"number": "1", "due": "2026-01-31", "to": {"name": "a", "zip": "1"},
    "items": [{"name": "a", "unitPrice": 1, "quantity": 1}]}"#;

/// Returns the settings of a draft that are not commented out, and its full text.
fn draft(cli: &TestCli, file: &str) -> (Vec<String>, String) {
    cli.write("mock.json", MOCK);
    let text = cli.run(&format!("init {file} --like mock.json")).expect(0, "map = [").stdout;
    let table: toml::Table = toml::from_str(&text).unwrap();
    let values = table.iter().filter(|(flag, _)| *flag != "like").flat_map(|(flag, value)| {
        let all = value.as_array().cloned().unwrap_or(vec![value.clone()]);
        all.into_iter().map(move |it| format!("{flag} {}", it.as_str().unwrap_or("true")))
    });
    (values.collect(), text)
}

fn draft_of(rows: &str) -> (Vec<String>, String) {
    let cli = TestCli::new();
    cli.write("rows.txt", rows);
    draft(&cli, "rows.txt")
}

#[test]
fn five_edited_lines_give_the_documents_of_the_manual() {
    let cli = TestCli::with_month_end();
    let mut job = cli.run("init december.xlsx --like billing/templates/invoice/mock.json").stdout;
    let run = |job: &str| cli.run(&format!("batch december.xlsx --job {job} --out out --dry-run"));
    cli.write("job.toml", &job);
    run("job.toml").expect(2, "`number` is missing");

    for (line, edited) in [
        ("# locale-column = \"Language\"", "locale-column = \"Language\""),
        ("# name = \"{FIELD} {FIELD}\"", "name = \"{number} {customer.name}\""),
        ("# with = \"common.json\"", "with = \"common.json\""),
        ("# \"COLUMN=items[].name\",", "\"Item=items[].name\","),
        ("# \"COLUMN=number\",", "\"Invoice=number\","),
    ] {
        job = job.replacen(line, edited, 1);
    }
    cli.write("job.toml", job);
    let documents = |job| crate::support::json_lines(&run(job).expect(0, "3 new").stdout);
    assert_eq!(documents("job.toml"), documents("month-end.toml"));
}

#[test]
fn column_is_mapped_only_by_a_name_that_no_other_field_could_claim() {
    let (lines, text) =
        draft_of("Sales, December\nNo.;Name;Postal code;Unit price;QTY;Item\n7;Ada;1;4;1;Tea\n");
    let expected = [
        "key No.",
        "map QTY=items[].quantity",
        "map Unit price=items[].unitPrice",
        "map No.=number",
        "map Postal code=to.zip",
    ];
    assert_eq!(lines, expected);
    assert!(
        text.contains("# \"COLUMN=to.name\",") && text.contains("columns: \"Name\", \"Item\"."),
        "{text}"
    );

    let json =
        r#"{"number": 1, "from": {"zip": 1}, "to": {"name": "a"}, "lines": [{"quantity": 1}]}"#;
    let expected = [
        "key number",
        "map lines[].quantity=items[].quantity",
        "map number=number",
        "map to.name=to.name",
    ];
    assert_eq!(draft_of(json).0, expected);
    assert_eq!(draft_of("zip,ZIP code,\"a\"\"\u{7f}\nkey = 'x'\"\n1,2,3\n").0, [""; 0]);
}

#[test]
fn name_that_may_mean_something_else_is_left_to_the_user() {
    let cli = TestCli::new();
    std::fs::create_dir_all(cli.path("templates/invoice")).unwrap();
    for (mock, rows, expected) in [
        (r#"{"customer": {"name": "a"}}"#, "Name,Billing Name\nx,y", &[][..]),
        (r#"{"number": "1"}"#, "Number,Invoice\n1,A-7", &[]),
        (r#"{"items": [{"vatRate": 1}], "vat": [{"rate": 1}]}"#, "VAT rate\n7", &[]),
        (
            r#"{"invoiceNo": "1", "tax": 1}"#,
            "Invoice No,Tax\nA-1,2\nA-1,3",
            &["key = \"Invoice No\"", "  \"Invoice No=invoiceNo\","],
        ),
    ] {
        cli.write("templates/invoice/mock.json", mock);
        cli.write("rows.csv", rows);
        let text = cli
            .run("init rows.csv --like templates/invoice/mock.json")
            .expect(0, "template = \"invoice\"")
            .stdout;
        let set = text.lines().filter(|line| line.starts_with("key") || line.starts_with("  \""));
        assert_eq!(Vec::from_iter(set), expected, "{rows}");
    }
}

#[test]
fn marks_and_dates_are_set_where_the_file_proves_them_and_else_asked() {
    let (lines, _) = draft_of("a;b;c\n1.234;03/04/2026;x\n4,50;25/04/2026;y\n");
    assert_eq!(lines, ["date-format %d/%m/%Y", "decimal-mark ,"]);

    let (lines, text) = draft_of("a;b;c;to.zip\n1.234;03/04/2026;19%;4,5\n");
    assert_eq!(lines, ["map to.zip=to.zip"]);
    for asked in ["# decimal-mark = \",\"", "# date-format = \"%m/%d/%Y\"", "# percent = \"0.19\""]
    {
        assert!(text.contains(asked), "{text}");
    }
    assert_eq!(draft_of("a;b;c\n1,5;1.5;31.12.99\n").0, [""; 0]);

    let (lines, text) = draft_of("number,quantity\nA-1,1\n,2\nTotal,3\n");
    assert_eq!(lines, ["key number", "map quantity=items[].quantity", "map number=number"]);
    assert!(text.contains("# accept = \"blank-keys\"") && text.contains("# skip-totals"), "{text}");
}

#[test]
fn sheet_is_looked_up_only_if_it_has_one_row_for_each_value() {
    let cli = TestCli::new();
    let sheet = |name, rows: &str| {
        let row = |row: &str| (row.split(',').map(|it| Cell::Text(it.to_owned())).collect(), false);
        Sheet { name, rows: rows.split('|').map(row).collect() }
    };
    let sheets = [
        sheet("People", "To,Name,Due|C1,Ada,x|C2,Bo,y"),
        sheet("Sales", "Number,To,Name|A-1,C1,Tea|A-2,C1,Pot"),
        sheet("Calls", "To,Zip|C1,x|C1,y"),
    ];
    sheets::save_xlsx(&cli.path("rows.xlsx"), &sheets);
    let expected = [
        "key Number",
        "lookup To=People,as=To",
        "map Number=number",
        "map To.Name=to.name",
        "sheet Sales",
    ];
    assert_eq!(draft(&cli, "rows.xlsx").0, expected);

    cli.write("empty.csv", "a,b\n");
    cli.run("init empty.csv --like mock.json").expect(2, "empty.csv: there are no rows");
    cli.run("init - --like mock.json").expect(2, "- is not a file");
}
