//! Tests the reports, corrections and erasures that follow once documents are paid for.

use std::fs;

use polipage::testing::Fault;
use serde_json::{Value, json};

use crate::support::{Exit, TestCli, json_lines};

const SHARED: &str = "--ledger sqlite://all.sqlite";

/// Returns some columns of a report's CSV, with `|` between the rows.
fn register(cli: &TestCli, folders: &str, columns: &[&str]) -> String {
    cli.write("register.csv", cli.run(&format!("report {folders} --format csv")).stdout);
    let mut reader = csv::Reader::from_path(cli.path("register.csv")).unwrap();
    let header = reader.headers().unwrap().clone();
    let index = |name: &&str| header.iter().position(|it| it == *name).unwrap();
    let rows = reader.records().map(Result::unwrap);
    let rows =
        rows.map(|row| Vec::from_iter(columns.iter().map(|name| &row[index(name)])).join(" "));
    Vec::from_iter(rows).join("|")
}

#[test]
fn carried_values_belong_to_the_paid_document_and_are_erased_with_it() {
    let cli = TestCli::new();
    let run = |rows: &str, flags: &str| {
        cli.write("rows.csv", format!("id,mail,total,file\n{rows}"));
        cli.batch(&format!("rows.csv --map total=total --name {{mail}} {flags}"))
    };
    let carry = "--carry mail --carry total --carry file";
    run("1,ada@example.com,-5.50,=1+1\n2,bo@example.com,7,01067\n", "").expect(0, "2 rendered now");
    run("1,ada@example.com,-5.50,=1+1\n2,bo@example.com,7,01067\n", carry)
        .expect(0, "0 rendered now");
    run("1,ada@example.com,-5.50,\n2,bo@example.com,7,\n", "").expect(0, "0 rendered now");
    run("2,bo@example.com,8,\n", carry)
        .expect(1, "it has changed since it was paid for, in `total`");
    assert_eq!(
        register(&cli, "out", &["key", "mail", "total", "file (carried)"]),
        "2 bo@example.com 7 '01067|1 ada@example.com -5.50 '=1+1"
    );

    cli.run("ledger reissue out 2").expect(0, "");
    run("2,bo@example.com,8,\n", carry).expect(0, "1 rendered now");
    cli.run("erase out 1 --yes").expect(0, "Deleted");
    run("1,ada@example.com,-5.50,\n2,bo@example.com,8,\n", carry).expect(0, "0 rendered now");
    assert_eq!(register(&cli, "out", &["key", "mail", "total"]), "1  |2 bo@example.com 8");
    let erased = cli.report().remove(0);
    assert!(!erased.to_string().contains("ada@") && erased.get("fields").is_none(), "{erased}");
}

#[test]
fn erasure_through_another_folder_keeps_the_values_out_of_the_register() {
    let cli = TestCli::new();
    cli.write("rows.csv", "id,name\n1,Ada\n");
    for out in ["out", "theirs"] {
        cli.batch(&format!("rows.csv --carry name --name {{name}} {SHARED} --out {out}"))
            .expect(0, "");
    }
    cli.run("erase theirs 1 --yes").expect(0, "Deleted");
    assert!(!cli.run("report out theirs --format csv").expect(1, "").stdout.contains("Ada"));
    fs::remove_file(cli.path("out/Ada.pdf")).unwrap();
    cli.run("report out").expect(1, "the report still carries its values");
    cli.run("erase out 1 --yes").expect(0, "");
    assert!(!cli.report()[0].to_string().contains("Ada"));
}

#[test]
fn conflict_names_its_fields_though_the_report_has_no_data() {
    let cli = TestCli::new();
    cli.write(
        "rows.jsonl",
        r#"{"id":1,"to":{"name":"Zoë Lovelace"},"items":[{"a":1,"b":2},{"a":3,"b":4}],"n":1}"#,
    );
    cli.batch("rows.jsonl").expect(0, "");
    cli.write(
        "rows.jsonl",
        r#"{"items":[{"b":2,"a":3},{"a":1,"b":4}],"id":1,"to":{"name":"Zo\u00eb Lovelace"},"m":1}"#,
    );
    let message = "it has changed since it was paid for, in `--locale`, `items[].a`, `m`, `n`";
    cli.batch("rows.jsonl --locale de --dry-run").expect(0, message);
    assert!(!cli.batch("rows.jsonl --locale de").expect(1, message).stderr.contains("new key"));
    cli.run("report out").expect(1, "Changed: --locale, items[].a, m, n.");
    assert!(!cli.report()[0].to_string().contains("Lovelace"));
    (cli.batch("rows.jsonl --out other --ledger sqlite://out/ledger.sqlite"))
        .expect(1, "does not know where");
}

#[test]
fn correction_keeps_the_old_pdf_until_the_key_is_erased() {
    let cli = TestCli::with_rows(3);
    let batch = |out: &str| cli.batch(&format!("rows.csv {SHARED} --out {out} --concurrency 1"));
    batch("out").expect(0, "3 rendered now");
    batch("theirs").expect(0, "0 rendered now");

    cli.run("ledger reissue out 0 9").expect(2, "no key \"9\"");
    cli.run("report out").expect(0, "3 done");
    assert_eq!(
        json_lines(&cli.run("ledger reissue out 0 1 0 --json").expect(0, "").stdout).len(),
        2
    );
    cli.write("rows.csv", "id,total\n0,7\n1,8\n2,2.50\n");
    let old = cli.api.documents().into_iter().take(2);
    let old = old.map(|it| (format!("{}.pdf", it.document_id), it.pdf.into())).collect();
    for (out, rendered) in [("theirs", "2 rendered now"), ("out", "0 rendered now")] {
        let exit = batch(out).expect(0, rendered);
        assert!(!format!("{exit:?}").contains("another template"), "{exit:?}");
        assert!(cli.pdfs(&format!("{out}/superseded")) == old);
        assert_eq!(cli.read(&format!("{out}/0.pdf")), cli.api.documents()[3].pdf);
    }

    cli.run("erase out 0 9 --yes").expect(2, "no key \"9\"");
    assert!(cli.api.documents().iter().all(|it| !it.is_deleted));
    cli.run("erase out 0 1 --yes").expect(0, "Deleted");
    batch("theirs").expect(0, "erased");
    for out in ["out", "theirs"] {
        assert!(!cli.path(&format!("{out}/superseded")).exists());
        assert_eq!(Vec::from_iter(cli.pdfs(out).into_keys()), ["2.pdf"]);
    }
}

#[test]
fn report_of_several_folders_finds_double_payments_and_gaps() {
    let cli = TestCli::new();
    for (out, ledger, rows) in
        [("oct", SHARED, "7,a\n8,b"), ("nov", SHARED, "8,b\n11,c"), ("own", "", "11,c\n12,d")]
    {
        cli.write("rows.csv", format!("id,n\n{rows}"));
        cli.batch(&format!("rows.csv --out {out} {ledger} --carry n")).expect(0, "");
    }
    cli.run("report oct nov")
        .expect(0, "paid for once: \"8\" in oct and nov")
        .expect(0, "numbering: 9 to 10.");
    let all = cli.run("report oct nov own --json").expect(1, "").json();
    assert_eq!(all["paid_twice"], json!([{ "key": "11", "folders": ["nov", "own"] }]));
    assert_eq!(
        [&all["folders"][2]["folder"], &all["folders"][2]["done"]],
        [&json!("own"), &json!(2)]
    );
    let columns = ["key", "folder", "n"];
    assert_eq!(
        register(&cli, "oct nov own", &columns),
        "7 oct a|8 oct b|11 nov c|11 own c|12 own d"
    );
    cli.run("report oct ./oct").expect(2, "is named twice");

    // The key is listed with the folder that has the correction.
    cli.run("ledger reissue nov 8").expect(0, "");
    cli.write("rows.csv", "id,n\n8,corrected");
    (cli.batch(&format!("rows.csv --out nov {SHARED} --carry n")))
        .expect(0, "Keys that were paid for, and that this file lacks: \"11\"");
    assert_eq!(register(&cli, "oct nov", &columns), "7 oct a|8 nov corrected|11 nov c");
}

#[test]
fn check_fails_on_blocked_rows_and_prints_one_line_of_json() {
    let cli = TestCli::with_rows(3);
    let check = |code| cli.batch("rows.csv --check --json").expect(code, "").json();
    assert_eq!([&check(0)["new"], &check(0)["is_ready"]], [&json!(3), &json!(true)]);
    assert!(cli.api.requests().is_empty() && !cli.path("out").exists());

    cli.api.inject(Fault::lost_answer());
    cli.batch("rows.csv --concurrency 1").expect(1, "1 in doubt");
    cli.write("rows.csv", "id,total\n0,0.50\n1,9\n");
    let summary = check(1);
    let decisions = json!([
        { "line": 2, "key": "0", "ledger": "in_doubt", "changed": [] },
        { "line": 3, "key": "1", "ledger": "conflict", "changed": ["total"] },
    ]);
    assert_eq!([&summary["decisions"], &summary["missing"]], [&decisions, &json!(["2"])]);

    let mut without_key =
        cli.batch_command("rows.csv --check --out new --ledger sqlite://out/ledger.sqlite");
    Exit::from(without_key.env_remove("POLI_PAGE_API_KEY").output())
        .expect(2, "cannot be consulted");

    cli.write("rows.csv", "id,total\n0,1\n0,2\n,4\n");
    let problems = check(2)["problems"].take();
    let lines = problems.as_array().unwrap().iter().filter_map(Value::as_str).map(|it| &it[..6]);
    assert_eq!(Vec::from_iter(lines), ["line 3", "line 4"]);
}

#[test]
fn register_starts_with_the_key_and_quotes_its_text_and_no_output_has_a_control_character() {
    let cli = TestCli::new();
    let rows = [("1", "Ada;=6*7"), ("2\u{9b}2J", "\u{1b}[2J\u{7}\u{7f}\rBo")];
    cli.write(
        "rows.json",
        json!(rows.map(|(id, name)| json!({ "id": id, "name": name }))).to_string(),
    );
    let outputs = [
        cli.batch("rows.json --carry name --dry-run"),
        cli.batch("rows.json --carry name --json"),
        cli.run("ledger list out"),
        cli.run("ledger list out --json"),
        cli.run("report out --format '\u{1b}[2J\u{9b}'"),
        cli.run("report out --format csv"),
    ];
    for Exit { stdout, stderr, .. } in &outputs {
        let text = format!("{stdout}{stderr}").replace("\r\n", "\n");
        assert!(
            !text.is_empty() && !text.contains(|c: char| c.is_control() && c != '\n'),
            "{text:?}"
        );
    }
    assert_eq!(json_lines(&outputs[0].stdout)[1]["data"]["name"], rows[1].1);
    let lines: Vec<_> = outputs[5].stdout.lines().collect();
    assert!(
        lines[0].starts_with("\u{feff}\"key\",\"name\",\"outcome\",\"export\","),
        "{}",
        lines[0]
    );
    assert!(lines[1].starts_with(r#"1,"Ada;'=6*7","done","present","#), "{}", lines[1]);
}

#[test]
fn register_marks_an_invoice_that_the_latest_export_lacks_or_voids() {
    let cli = TestCli::new();
    let run = |rows: &str| {
        cli.write("rows.csv", format!("id,status\n{rows}"));
        cli.batch("rows.csv --skip status=void").expect(0, "");
        cli.run("report out").expect(0, "3 done");
        register(&cli, "out", &["key", "export"])
    };
    assert_eq!(run("1,ok\n2,ok\n3,ok\n"), "1 present|2 present|3 present");
    assert_eq!(run("1,ok\n2,void\n"), "1 present|2 left_out|3 missing");
    assert_eq!(run("1,ok\n2,ok\n3,ok\n"), "1 present|2 present|3 present");
}
