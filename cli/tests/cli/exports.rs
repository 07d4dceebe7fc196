//! From an export's columns to a template's data.

use polipage::testing::Fault;
use serde_json::json;

use crate::support::{Desk, json_lines};

const MOCK: &str = r#"{"locale": "en", "data": {"id": "1", "due": "2026-01-31", "paid": false,
    "to": {"zip": "0"}, "items": [{"name": "x", "price": 1.5}]}}"#;
const MAP: &str =
    "--map No=id --map Zip=to.zip --map 'Item name=items[].name' --map Price=items[].price";
const OPTIONAL: &str = "--optional due --optional paid";

fn desk(rows: &str) -> Desk {
    let desk = Desk::new();
    desk.write("mock.json", MOCK);
    desk.write("rows.csv", rows);
    desk
}

#[test]
fn rows_with_one_key_are_one_document_with_their_digits_kept() {
    let desk = desk(
        "no,zip,item name,price,Secret\n7,,Tea,4.50,s\n8,02,,,s\n7,01,Pot,\"1,280.00\",s\n7,01,Cup,,s\n",
    );
    let run = format!("rows.csv --key No --like mock.json {MAP}");
    (desk.batch(&run))
        .expect(2, "line 2, line 3: `due` is missing: give it a value, or pass --optional due")
        .expect(2, "line 3: `items` is blank")
        .expect(2, "line 5: `items[].price` is missing");
    desk.batch(&format!("{run} {OPTIONAL} --optional items --optional items[].price"))
        .expect(0, "2 of 2");
    let mut sent: Vec<_> =
        desk.api.documents().iter().map(|it| it.request.data.as_json().to_owned()).collect();
    sent.sort();
    let items = r#"[{"name":"Tea","price":4.50},{"name":"Pot","price":1280.00},{"name":"Cup"}]"#;
    let first = format!(r#"{{"id":"7","to":{{"zip":"01"}},"items":{items}}}"#);
    assert_eq!(sent, [&first, r#"{"id":"8","to":{"zip":"02"},"items":[]}"#]);
    assert_eq!(desk.api.documents()[0].request.locale, None);
}

#[test]
fn sample_types_json_and_unmapped_columns_too() {
    let desk = desk("ID;Due;PAID;to.zip\n1;03/04/2026;Nein;007\n");
    let expected = json!({ "id": "1", "due": "2026-04-03", "paid": false, "to": { "zip": "007" } });
    assert_eq!(
        desk.data("rows.csv --like mock.json --date-format %d/%m/%Y --optional items"),
        [expected]
    );
    desk.write("rows.jsonl", r#"{"id":1,"paid":"true","due":null,"items":[{"price":"2,5"}]}"#);
    let expected = json!({ "id": "1", "paid": true, "due": null, "items": [{ "price": 2.5 }] });
    assert_eq!(
        desk.data(
            "rows.jsonl --like mock.json --optional due --optional to --optional items[].name"
        ),
        [expected]
    );
}

#[test]
fn mock_is_unwrapped_whenever_its_data_is_an_object() {
    let desk = desk("id,n\n1,2\n");
    for mock in [r#"{"_note": "x", "data": {"n": 0}}"#, r#"{"n": 0, "data": null}"#] {
        desk.write("mock.json", mock);
        assert_eq!(desk.data("rows.csv --like mock.json")[0]["n"], 2, "{mock}");
        desk.run("render --mock mock.json --project p --template t --out a.pdf").expect(0, "");
        assert!(desk.api.documents().pop().unwrap().request.data.as_json().starts_with(r#"{"n""#));
    }
}

#[test]
fn blank_text_and_null_are_refused_unless_their_field_is_optional() {
    let desk = desk("id,name\n1,Ada\n2, \n");
    desk.write("mock.json", r#"{"id": "1", "name": "Ada"}"#);
    desk.write("rows.jsonl", "{\"id\":\"1\",\"name\":\"Ada\"}\n\n{\"id\":\"2\",\"name\":null}");
    for (file, problem, sent) in
        [("rows.csv", "blank", json!(" ")), ("rows.jsonl", "null", json!(null))]
    {
        let run = format!("{file} --like mock.json");
        desk.batch(&run).expect(2, &format!("line 3: `name` is {problem}: give it a value"));
        assert_eq!(desk.data(&format!("{run} --optional name"))[1]["name"], sent);
    }
    (desk.batch("rows.csv --like mock.json --optional name --map id=id --map name=nmae"))
        .expect(2, "`nmae` is not in the mock, and looks like a misspelt `name`");
    desk.batch("rows.csv --like mock.json --optional nmae").expect(2, "the mock has no such field");
    assert!(desk.api.requests().is_empty());
}

#[test]
fn render_checks_its_data_against_the_mock() {
    let (desk, run) =
        (desk(""), "render data.json --like mock.json --project p --template t --out a.pdf");
    desk.write(
        "data.json",
        r#"{"id": "7", "to": {"zip": "1"}, "items": [{"name": "a", "price": "5"}]}"#,
    );
    (desk.run(run))
        .expect(2, "`due` is missing: give it a value, or pass --optional due")
        .expect(2, "`items[0].price` is text, and the mock has a number");
    assert!(desk.api.requests().is_empty());
    desk.write("data.json", r#"{"id": "7", "to": {"zip": "1"}, "items": []}"#);
    desk.run(&format!("{run} {OPTIONAL}")).expect(0, "Rendered");
}

#[test]
fn mistake_is_named_before_anything_is_paid_for() {
    let header = "No,Zip,Item name,Price\n";
    for (rows, flags, words) in [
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
        let desk = desk(&format!("{header}{rows}"));
        desk.batch(&format!("rows.csv --key No --like mock.json {MAP} {OPTIONAL} {flags}"))
            .expect(2, words);
        assert!(desk.api.requests().is_empty() && !desk.path("out").exists());
    }
}

#[test]
fn two_columns_make_a_key_and_common_data_fills_only_gaps() {
    let desk = desk("year,no,lang,note\n2026,1+1,fr_FR,own\n2026+1,1,,\n");
    desk.write("common.json", r#"{"note": "usual", "from": {"vat": 19.0}}"#);
    let flags =
        "--key year --key no --with common.json --locale-column lang --locale en --concurrency 1";
    desk.batch(&format!("rows.csv {flags}")).expect(0, "2 of 2");
    assert_eq!(
        Vec::from_iter(desk.pdfs("out").into_keys()),
        ["2026%252B1+1.pdf", "2026+1%252B1.pdf"]
    );
    for (document, (locale, note)) in
        desk.api.documents().iter().zip([("fr-FR", "own"), ("en", "usual")])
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
    let desk = desk("id,to\n1,A/B\n");
    desk.batch("rows.csv").expect(0, "1 rendered now");
    let requests = desk.api.requests().len();
    desk.batch("rows.csv --name '{TO}.pdf'").expect(0, "0 rendered now");
    assert_eq!(Vec::from_iter(desk.pdfs("out").into_keys()), ["A%2FB.pdf"]);
    assert_eq!(
        (desk.api.requests().len(), &desk.report()[0]["file"]),
        (requests, &json!("A%2FB.pdf"))
    );

    desk.write("rows.csv", "id,to\n2,A/B\n");
    desk.batch("rows.csv --name {to} --accept other-export")
        .expect(2, "is the PDF of the key \"1\"");
}

#[test]
fn dry_run_counts_by_the_ledger_and_finds_a_row_that_is_too_large() {
    let desk = desk("id,n\n1,a\n2,b\n3,c\n");
    desk.api.inject(Fault::lost_answer());
    desk.batch("rows.csv --concurrency 1").expect(1, "1 in doubt");
    desk.write("rows.csv", "id,n\n1,a\n2,b\n3,changed\n4,d\n5,e\n");
    let (requests, report) = (desk.api.requests().len(), desk.report());

    let mut without_key = desk.batch_command("rows.csv --dry-run");
    let ended = crate::support::Ended::from(without_key.env_remove("POLI_PAGE_API_KEY").output());
    assert!(
        ended.stderr.ends_with("2 new, 1 already paid, 1 in conflict, 1 in doubt.\n"),
        "{ended:?}"
    );
    assert_eq!(json_lines(&ended.stdout)[2]["ledger"], "conflict");
    assert_eq!((desk.api.requests().len(), desk.report()), (requests, report));

    desk.write("rows.csv", format!("id,n\n1,a\n6,{}\n", "x".repeat(2 << 20)));
    desk.batch("rows.csv --dry-run").expect(2, "line 3: the request has 2097");
}

#[test]
fn document_with_diagnostics_fails_each_run_until_one_accepts_it() {
    let desk = Desk::with_rows(3);
    desk.api.inject(Fault::diagnostic("clipped", "The total is cut"));
    desk.batch("rows.csv --only 1").expect(1, "--accept diagnostics");
    desk.batch("rows.csv").expect(1, "3 of 3 documents done (2 rendered now)");
    desk.batch("rows.csv --only 1 --accept diagnostics").expect(0, "(0 rendered now)");
    desk.batch("rows.csv").expect(0, "with diagnostics, such as clipped text: 1.");
}

#[test]
fn attempt_that_outlasts_the_timeout_is_in_doubt() {
    let desk = Desk::with_rows(1);
    desk.api.inject(Fault::latency(std::time::Duration::from_secs(600)));
    desk.batch("rows.csv --timeout 2s").expect(1, "is in doubt: timeout");
}
