//! Tests how an export's columns become a template's data.

use polipage::testing::Fault;
use serde_json::json;

use crate::support::{TestCli, json_lines};

const MOCK: &str = r#"{"locale": "en", "data": {"id": "1", "due": "2026-01-31", "paid": false,
    "to": {"zip": "0"}, "items": [{"name": "x", "price": 1.5}]}}"#;
const MAP: &str =
    "--map No=id --map Zip=to.zip --map 'Item name=items[].name' --map Price=items[].price";
const OPTIONAL: &str = "--optional due --optional paid";

fn cli(rows: &str) -> TestCli {
    let cli = TestCli::new();
    cli.write("mock.json", MOCK);
    cli.write("rows.csv", rows);
    cli
}

#[test]
fn rows_with_one_key_are_one_document_with_their_digits_kept() {
    let cli = cli(
        "no,zip,item name,price,Secret\n7,,Tea,4.50,s\n8,02,,,s\n7,01,Pot,\"1,280.00\",s\n7,01,Cup,,s\n",
    );
    let run = format!("rows.csv --key No --like mock.json {MAP}");
    (cli.batch(&run))
        .expect(2, "line 2, line 3: `due` is missing: give it a value, or pass --optional due")
        .expect(2, "line 3: `items` is blank")
        .expect(2, "line 5: `items[].price` is missing");
    cli.batch(&format!("{run} {OPTIONAL} --optional items --optional items[].price"))
        .expect(0, "2 of 2");
    let mut sent: Vec<_> =
        cli.api.documents().iter().map(|it| it.request.data.as_json().to_owned()).collect();
    sent.sort();
    let items = r#"[{"name":"Tea","price":4.50},{"name":"Pot","price":1280.00},{"name":"Cup"}]"#;
    let first = format!(r#"{{"id":"7","to":{{"zip":"01"}},"items":{items}}}"#);
    assert_eq!(sent, [&first, r#"{"id":"8","to":{"zip":"02"},"items":[]}"#]);
    assert_eq!(cli.api.documents()[0].request.locale, None);
}

#[test]
fn sample_types_json_and_unmapped_columns_too() {
    let cli = cli("ID;Due;PAID;to.zip\n1;03/04/2026;Nein;007\n");
    let expected = json!({ "id": "1", "due": "2026-04-03", "paid": false, "to": { "zip": "007" } });
    assert_eq!(
        cli.data("rows.csv --like mock.json --date-format %d/%m/%Y --optional items"),
        [expected]
    );
    cli.write("rows.jsonl", r#"{"id":1,"paid":"true","due":null,"items":[{"price":"2,5"}]}"#);
    let expected = json!({ "id": "1", "paid": true, "due": null, "items": [{ "price": 2.5 }] });
    assert_eq!(
        cli.data(
            "rows.jsonl --like mock.json --optional due --optional to --optional items[].name"
        ),
        [expected]
    );
}

#[test]
fn mock_is_unwrapped_whenever_its_data_is_an_object() {
    let cli = cli("id,n\n1,2\n");
    for mock in [r#"{"_note": "x", "data": {"n": 0}}"#, r#"{"n": 0, "data": null}"#] {
        cli.write("mock.json", mock);
        assert_eq!(cli.data("rows.csv --like mock.json")[0]["n"], 2, "{mock}");
        cli.run("render --mock mock.json --project p --template t --out a.pdf").expect(0, "");
        assert!(cli.api.documents().pop().unwrap().request.data.as_json().starts_with(r#"{"n""#));
    }
}

#[test]
fn blank_text_and_null_are_refused_unless_their_field_is_optional() {
    let cli = cli("id,name\n1,Ada\n2, \n");
    cli.write("mock.json", r#"{"id": "1", "name": "Ada"}"#);
    cli.write("rows.jsonl", "{\"id\":\"1\",\"name\":\"Ada\"}\n\n{\"id\":\"2\",\"name\":null}");
    for (file, problem, sent) in
        [("rows.csv", "blank", json!(" ")), ("rows.jsonl", "null", json!(null))]
    {
        let run = format!("{file} --like mock.json");
        cli.batch(&run).expect(2, &format!("line 3: `name` is {problem}: give it a value"));
        assert_eq!(cli.data(&format!("{run} --optional name"))[1]["name"], sent);
    }
    (cli.batch("rows.csv --like mock.json --optional name --map id=id --map name=nmae"))
        .expect(2, "`nmae` is not in the mock, and looks like a misspelt `name`");
    cli.batch("rows.csv --like mock.json --optional nmae").expect(2, "the mock has no such field");
    assert!(cli.api.requests().is_empty());
}

#[test]
fn render_checks_its_data_against_the_mock() {
    let (cli, run) =
        (cli(""), "render data.json --like mock.json --project p --template t --out a.pdf");
    cli.write(
        "data.json",
        r#"{"id": "7", "to": {"zip": "1"}, "items": [{"name": "a", "price": "5"}]}"#,
    );
    (cli.run(run))
        .expect(2, "`due` is missing: give it a value, or pass --optional due")
        .expect(2, "`items[0].price` is text, and the mock has a number");
    assert!(cli.api.requests().is_empty());
    cli.write("data.json", r#"{"id": "7", "to": {"zip": "1"}, "items": []}"#);
    cli.run(&format!("{run} {OPTIONAL}")).expect(0, "Rendered");
}

#[test]
fn mistake_is_named_before_anything_is_paid_for() {
    let header = "No,Zip,Item name,Price\n";
    for (rows, flags, message) in [
        (
            "7,01,a,1\n8,02,b,1\n7,03,c,5\n",
            "",
            "line 2 and line 4 have the same key, but `Zip` is \"01\" in one and \"03\"",
        ),
        (
            "7,01,a,1\n7,,b,twenty\n",
            "",
            "line 3: `items[].price` is \"twenty\", which is not a number",
        ),
        ("7,01,a,\"1,234\"\n", "", "pass --decimal-mark"),
        ("7,01,a,1\n", "--map Zip=due", "say how it is written, as in --date-format"),
        ("7,02,a,1\n", "--map Zip=paid", "neither true nor false"),
        ("7,01,a,1\n", "--map Town=town", "no column is called `Town`: there are [\"No\""),
        ("7,01,a,1\n", "--map Zip=to", "fields that overlap"),
        ("7,01,a,1\n", "--map Zip=items.zip", "fields that overlap"),
        ("7,01,a,1\n", "--map Zip=a[].b[]", "only one []"),
        ("7,01,a,1\n", "--locale-column Zip", "not a language tag"),
        (
            "7,01,a,1\n8,01,a,2\n",
            "--name {to.zip}",
            "line 3: the file \"01.pdf\" is that of line 2 too",
        ),
        ("7,01,a,1\n", "--name {nothing}", "--name has {nothing}"),
        ("7,01,a,1\n", "--only 9", "no document has the key \"9\""),
    ] {
        let cli = cli(&format!("{header}{rows}"));
        cli.batch(&format!("rows.csv --key No --like mock.json {MAP} {OPTIONAL} {flags}"))
            .expect(2, message);
        assert!(cli.api.requests().is_empty() && !cli.path("out").exists());
    }
}

#[test]
fn two_columns_make_a_key_and_common_data_fills_only_gaps() {
    let cli = cli("year,no,lang,note\n2026,1+1,fr_FR,own\n2026+1,1,,\n");
    cli.write("common.json", r#"{"note": "usual", "from": {"vat": 19.0}}"#);
    let flags =
        "--key year --key no --with common.json --locale-column lang --locale en --concurrency 1";
    cli.batch(&format!("rows.csv {flags}")).expect(0, "2 of 2");
    assert_eq!(
        Vec::from_iter(cli.pdfs("out").into_keys()),
        ["2026%252B1+1.pdf", "2026+1%252B1.pdf"]
    );
    for (document, (locale, note)) in
        cli.api.documents().iter().zip([("fr-FR", "own"), ("en", "usual")])
    {
        assert_eq!(document.request.locale.as_deref(), Some(locale));
        assert!(
            document
                .request
                .data
                .as_json()
                .ends_with(&format!(r#""note":"{note}","from":{{"vat":19.0}}}}"#))
        );
    }
}

#[test]
fn changed_name_moves_the_pdf_and_takes_no_other_keys_place() {
    let cli = cli("id,to\n1,A/B\n");
    cli.batch("rows.csv").expect(0, "1 rendered now");
    let requests = cli.api.requests().len();
    cli.batch("rows.csv --name '{TO}.pdf'").expect(0, "0 rendered now");
    assert_eq!(Vec::from_iter(cli.pdfs("out").into_keys()), ["A%2FB.pdf"]);
    assert_eq!(
        (cli.api.requests().len(), &cli.report()[0]["file"]),
        (requests, &json!("A%2FB.pdf"))
    );

    cli.write("rows.csv", "id,to\n2,A/B\n");
    cli.batch("rows.csv --name {to} --accept other-export")
        .expect(2, "is the PDF of the key \"1\"");
}

#[test]
fn dry_run_counts_by_the_ledger_and_finds_a_row_that_is_too_large() {
    let cli = cli("id,n\n1,a\n2,b\n3,c\n");
    cli.api.inject(Fault::lost_answer());
    cli.batch("rows.csv --concurrency 1").expect(1, "1 in doubt");
    cli.write("rows.csv", "id,n\n1,a\n2,b\n3,changed\n4,d\n5,e\n");
    let (requests, report) = (cli.api.requests().len(), cli.report());

    let mut without_key = cli.batch_command("rows.csv --dry-run");
    let exit = crate::support::Exit::from(without_key.env_remove("POLI_PAGE_API_KEY").output());
    assert!(
        exit.stderr.ends_with("2 new, 1 already paid, 1 in conflict, 1 in doubt.\n"),
        "{exit:?}"
    );
    assert_eq!(json_lines(&exit.stdout)[2]["ledger"], "conflict");
    assert_eq!((cli.api.requests().len(), cli.report()), (requests, report));

    cli.write("rows.csv", format!("id,n\n1,a\n6,{}\n", "x".repeat(2 << 20)));
    cli.batch("rows.csv --dry-run").expect(2, "line 3: the request has 2097");
}

#[test]
fn document_with_diagnostics_fails_each_run_until_one_accepts_it() {
    let cli = TestCli::with_rows(3);
    cli.api.inject(Fault::diagnostic("clipped", "The total is cut"));
    cli.batch("rows.csv --only 1").expect(1, "--accept diagnostics");
    cli.batch("rows.csv").expect(1, "3 of 3 documents done (2 rendered now)");
    cli.batch("rows.csv --only 1 --accept diagnostics").expect(0, "(0 rendered now)");
    cli.batch("rows.csv").expect(0, "with diagnostics, such as clipped text: 1.");
}

#[test]
fn attempt_that_outlasts_the_timeout_is_in_doubt() {
    let cli = TestCli::with_rows(1);
    cli.api.inject(Fault::latency(std::time::Duration::from_secs(600)));
    cli.batch("rows.csv --timeout 2s").expect(1, "is in doubt: timeout");
}
