//! Tests the text formats and encodings in which people save files.

use serde_json::{Value, json};

use crate::support::TestCli;

const CSV: &str = "name,id,total\nZoë,00123,\"12,50\"\n\"a \"\"b\"\"\nc\",2026/001,\n";
const JSONL: &str = "{\"name\":\"Zoë\",\"id\":\"00123\",\"total\":\"12,50\"}\n{\"name\":\"a \\\"b\\\"\\nc\",\"id\":\"2026/001\",\"total\":\"\"}\n";

pub(crate) fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

fn latin1(text: &str) -> Vec<u8> {
    text.chars().map(|character| character as u8).collect()
}

#[track_caller]
fn read(name: &str, contents: &[u8], options: &str) -> Vec<Value> {
    let cli = TestCli::new();
    cli.write(name, contents);
    let data = cli.data(&format!("{name} {options}"));
    assert!(cli.api.requests().is_empty() && !cli.path("out").exists());
    data
}

fn expected() -> [Value; 2] {
    [
        json!({ "name": "Zoë", "id": "00123", "total": "12,50" }),
        json!({ "name": "a \"b\"\nc", "id": "2026/001", "total": "" }),
    ]
}

#[test]
fn every_format_gives_the_same_rows_however_it_is_saved() {
    let array = serde_json::to_string_pretty(&expected()).unwrap();
    let semicolons = "name;id;total\nZoë;00123;12,50\n\"a \"\"b\"\"\nc\";2026/001;\n";
    let formats = [
        ("rows.csv", CSV),
        ("rows.csv", semicolons),
        ("rows.tsv", &semicolons.replace(';', "\t")),
        ("rows.jsonl", JSONL),
        ("rows.json", &array),
        ("rows.json", &json!(expected()).to_string()),
    ];
    for (name, text) in formats {
        let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let spaced_out = format!("\n\n{text}\n\n");
        for contents in [
            text.into(),
            text.trim_end_matches('\n').into(),
            windows.clone().into(),
            spaced_out.into(),
            utf16(&windows, u16::to_le_bytes),
            utf16(&windows, u16::to_be_bytes),
        ] {
            assert_eq!(
                read(name, &contents, ""),
                expected(),
                "{}",
                String::from_utf8_lossy(&contents)
            );
        }
        for name in [&name.to_uppercase(), "rows.txt", "rows"] {
            assert_eq!(read(name, text.as_bytes(), ""), expected(), "{name}");
        }
        assert_eq!(read(name, &latin1(text), "--encoding windows-1252"), expected());
        assert_eq!(read(name, &utf16(text, u16::to_le_bytes), "--encoding utf-16le"), expected());
    }
}

#[test]
fn titles_empty_rows_and_empty_columns_change_nothing() {
    for title in [
        "Invoices, December; final\n\n",
        "id\n",
        "sep=,\n",
        "\"Unclosed title\n",
        "[Draft],,\n,,\n",
    ] {
        assert_eq!(read("rows.csv", format!("{title}{CSV}").as_bytes(), ""), expected(), "{title}");
    }
    for text in [
        CSV.replace("50\"\n", "50\"\n,,\n \n\n"),
        ",name, id ,total,\n,Zoë,00123,\"12,50\",\n,\"a \"\"b\"\"\nc\",2026/001,\n".to_owned(),
        "name,id,total\rZoë,00123,\"12,50\"\r\"a \"\"b\"\"\nc\",2026/001,\r".to_owned(),
    ] {
        assert_eq!(read("rows.csv", text.as_bytes(), ""), expected(), "{text}");
    }
}

#[test]
fn total_is_a_key_like_any_other_above_the_last_row() {
    assert_eq!(read("rows.csv", b"id\nTotal\nOther\n", "").len(), 2);
}

#[test]
fn key_column_determines_the_separator() {
    assert_eq!(
        read("rows.csv", b"price, net, due;id\n1,5;a\n", ""),
        [json!({ "price, net, due": "1,5", "id": "a" })]
    );
    assert_eq!(read("rows.csv", b"id\n1;2\n", ""), [json!({ "id": "1;2" })]);
    assert_eq!(
        read("rows.csv", b"id, size\n1, 5\" disk\n", ""),
        [json!({ "id": "1", "size": "5\" disk" })]
    );
}

#[test]
fn json_numbers_keep_their_digits_as_data_and_as_keys() {
    let (cli, row) = (TestCli::new(), r#"{"id":123456789012345678901234,"total":19.90}"#);
    cli.write("rows.jsonl", row);
    cli.batch("rows.jsonl").expect(0, "1 of 1 documents done");
    assert_eq!(cli.api.documents()[0].request.data.as_json(), row);
    assert!(cli.path("out/123456789012345678901234.pdf").exists());
}

#[test]
fn header_is_read_completely_up_to_its_limits() {
    let table = |columns: usize, padding: usize| {
        let names: String = (1..columns).map(|number| format!(",{number:0padding$}")).collect();
        format!("id{names}\nA-1{}\n", ",x".repeat(columns - 1))
    };
    let data = read("rows.csv", table(16_384, 20).as_bytes(), "");
    assert_eq!(data[0].as_object().unwrap().len(), 16_384);
    assert_eq!(data[0]["00000000000000016383"], "x");

    let cli = TestCli::new();
    for (text, message) in
        [(table(16_385, 1), "limit of 16384 columns"), (table(100, 50_000), "first 4 MiB")]
    {
        cli.write("rows.csv", text);
        cli.batch("rows.csv").expect(2, message);
    }
}

#[test]
fn markup_with_a_workbook_extension_is_identified() {
    let cli = TestCli::new();
    for (text, kind) in [
        ("\u{feff}\n<HTML><table><tr><td>id</td></tr></table>", "HTML"),
        ("<meta charset=utf-8>\n<table border=1>", "HTML"),
        ("<?xml version=\"1.0\"?>\n<Workbook><Table>", "XML"),
    ] {
        cli.write("rows.xls", text);
        cli.batch("rows.xls --sheet One").expect(2, &format!("the file is {kind}"));
    }
    assert_eq!(read("rows.csv", b"<b>,id\n1,A-1\n", "").len(), 1);
}

#[test]
fn bad_file_is_refused_by_its_line_with_nothing_sent() {
    let huge = "x".repeat(5 << 20);
    let cases: [(&str, Vec<u8>, &str); 29] = [
        (
            "a.csv",
            "Invoices;;\nno;n;m\n1;a;b\n".into(),
            "--key must be one of [\"no\", \"n\", \"m\"]",
        ),
        (
            "a.csv",
            "id;n\n1;5\nTotal;5\nPrinted today;\n".into(),
            "line 3: the row looks like a total",
        ),
        ("a.json", "{\"invoices\":[{\"id\":1}]}".into(), "the row's fields are [\"invoices\"]"),
        ("a.csv", "id,n\n1,a\n,b\n".into(), "line 3: the key `id` is missing"),
        (
            "a.csv",
            "Title\r\n\r\nid,n\r\n1,\"a\r\nb\"\r\n\r\n1,c\r\n".into(),
            "line 7: the key \"1\" is repeated from line 4",
        ),
        (
            "a.csv",
            "id,n\n1,12,50\n2\n".into(),
            "line 2: the header has 2 cells, but the row has 3\n  line 3: the header has 2 cells, but the row has 1",
        ),
        ("a.csv", "id,n\n1,\"open\n2,b\n".into(), "line 2: a quote is not closed"),
        ("a.csv", "id,n\n1,\"open\n2,\"b\"\n".into(), "line 2: a quote is not closed"),
        ("a.csv", "id,n\n1,a\nn,id\n".into(), "line 3: the header is repeated"),
        ("a.csv", "id,n\n1,5\nTotal:,5\n,\n".into(), "line 3: the row looks like a total"),
        ("a.csv", "id, n\n1, \"a\"\n".into(), "line 2: there is a space before an opening quote"),
        ("a.csv", "id,n,n\n1,a,b\n".into(), "line 1: two columns are called `n`"),
        ("a.csv", "id,\n1,a\n".into(), "line 2: column 2 has a value, but no name"),
        (
            "a.csv",
            format!("id,n\n1,a\n2,{huge}\n").into(),
            "line 3: the row is over the limit of 4 MiB",
        ),
        (
            "a.csv",
            format!("id,n\r\n1,a\r\n\r\n2,{huge}\r\n").into(),
            "line 4: the row is over the limit of 4 MiB",
        ),
        (
            "a.csv",
            latin1("id,n\n1,a\n2,Zoë\n"),
            "line 3: the text is not Unicode: save it as UTF-8, or name its encoding, as in --encoding",
        ),
        ("a.csv", utf16(CSV, u16::to_le_bytes), "--encoding utf-16le"),
        ("a.csv", "id,n\n".into(), "there are no rows"),
        ("a.csv", "".into(), "there are no rows"),
        ("a.xlsx", "PK\x03\x04".into(), "the workbook cannot be read"),
        (
            "a.jsonl",
            "{\"id\":1}\n\n{\"id\":2\n{\"id\":3}\n".into(),
            "line 3: bad JSON: expected `,` or `}`, noticed on line 4",
        ),
        (
            "a.jsonl",
            "{\"id\":1}\n{\"id\":\"1\"}\n".into(),
            "line 2: the key \"1\" is repeated from line 1",
        ),
        (
            "a.jsonl",
            "{\"id\":null}\n{\"id\":[]}\n".into(),
            "line 1: the key `id` is missing: write it on every row\n  line 2: the key `id` must be text or a number",
        ),
        ("a.jsonl", latin1("{\"id\":1}\n{\"id\":\"ë\"}"), "line 2: the text is not Unicode"),
        (
            "a.jsonl",
            format!("{{\"id\":1}}\n{{\"id\":\"{huge}\"}}").into(),
            "line 2: the row is over the limit",
        ),
        ("a.json", "[\n{\"id\":1},\n7]".into(), "line 3: bad JSON: expected a row"),
        ("a.json", "[\n{\"id\":1}\n".into(), "line 3: bad JSON: expected `,` or `]`"),
        ("a.json", "[{\"id\":1}]\n[{\"id\":2}]".into(), "line 2: bad JSON: there is more after"),
        ("a.json", "[]".into(), "there are no rows"),
    ];
    let cli = TestCli::new();
    for (name, contents, message) in cases {
        cli.write(name, contents);
        cli.batch(name).expect(2, message);
    }
    cli.batch("absent.csv").expect(2, "absent.csv cannot be used");
    assert!(cli.api.requests().is_empty() && !cli.path("out").exists());
}
