//! What a clerk, a script and an auditor ask once documents are paid for.

use std::fs;

use polipage::testing::Fault;
use serde_json::{Value, json};

use crate::support::{Desk, Ended, json_lines};

const SHARED: &str = "--ledger sqlite://all.sqlite";

/// Some columns of a report's CSV, with `|` between the rows.
fn register(desk: &Desk, folders: &str, columns: &[&str]) -> String {
    desk.write("register.csv", desk.run(&format!("report {folders} --format csv")).stdout);
    let mut reader = csv::Reader::from_path(desk.path("register.csv")).unwrap();
    let header = reader.headers().unwrap().clone();
    let index = |name: &&str| header.iter().position(|it| it == *name).unwrap();
    let rows = reader.records().map(Result::unwrap);
    let rows =
        rows.map(|row| Vec::from_iter(columns.iter().map(|name| &row[index(name)])).join(" "));
    Vec::from_iter(rows).join("|")
}

#[test]
fn carried_values_are_those_of_the_paid_document_and_go_with_an_erasure() {
    let desk = Desk::new();
    let run = |rows: &str, flags: &str| {
        desk.write("rows.csv", format!("id,mail,total,file\n{rows}"));
        desk.batch(&format!("rows.csv --map total=total --name {{mail}} {flags}"))
    };
    let carry = "--carry mail --carry total --carry file";
    run("1,ada@example.com,-5.50,=1+1\n2,bo@example.com,7,01067\n", "").expect(0, "2 rendered now");
    run("1,ada@example.com,-5.50,=1+1\n2,bo@example.com,7,01067\n", carry)
        .expect(0, "0 rendered now");
    run("1,ada@example.com,-5.50,\n2,bo@example.com,7,\n", "").expect(0, "0 rendered now");
    run("2,bo@example.com,8,\n", carry)
        .expect(1, "it has changed since it was paid for, in `total`");
    assert_eq!(
        register(&desk, "out", &["key", "mail", "total", "file (carried)"]),
        "2 bo@example.com 7 '01067|1 ada@example.com -5.50 '=1+1"
    );

    desk.run("ledger reissue out 2").expect(0, "");
    run("2,bo@example.com,8,\n", carry).expect(0, "1 rendered now");
    desk.run("erase out 1 --yes").expect(0, "Deleted");
    run("1,ada@example.com,-5.50,\n2,bo@example.com,8,\n", carry).expect(0, "0 rendered now");
    assert_eq!(register(&desk, "out", &["key", "mail", "total"]), "1  |2 bo@example.com 8");
    let erased = desk.report().remove(0);
    assert!(!erased.to_string().contains("ada@") && erased.get("fields").is_none(), "{erased}");
}

#[test]
fn erasure_through_another_folder_keeps_the_values_out_of_the_register() {
    let desk = Desk::new();
    desk.write("rows.csv", "id,name\n1,Ada\n");
    for out in ["out", "theirs"] {
        desk.batch(&format!("rows.csv --carry name --name {{name}} {SHARED} --out {out}"))
            .expect(0, "");
    }
    desk.run("erase theirs 1 --yes").expect(0, "Deleted");
    assert!(!desk.run("report out theirs --format csv").expect(1, "").stdout.contains("Ada"));
    fs::remove_file(desk.path("out/Ada.pdf")).unwrap();
    desk.run("report out").expect(1, "the report still carries its values");
    desk.run("erase out 1 --yes").expect(0, "");
    assert!(!desk.report()[0].to_string().contains("Ada"));
}

#[test]
fn conflict_names_its_fields_though_the_report_has_no_data() {
    let desk = Desk::new();
    desk.write(
        "rows.jsonl",
        r#"{"id":1,"to":{"name":"Zoë Lovelace"},"items":[{"a":1,"b":2},{"a":3,"b":4}],"n":1}"#,
    );
    desk.batch("rows.jsonl").expect(0, "");
    desk.write(
        "rows.jsonl",
        r#"{"items":[{"b":2,"a":3},{"a":1,"b":4}],"id":1,"to":{"name":"Zo\u00eb Lovelace"},"m":1}"#,
    );
    let words = "it has changed since it was paid for, in `--locale`, `items[].a`, `m`, `n`";
    desk.batch("rows.jsonl --locale de --dry-run").expect(0, words);
    assert!(!desk.batch("rows.jsonl --locale de").expect(1, words).stderr.contains("new key"));
    desk.run("report out").expect(1, "Changed: --locale, items[].a, m, n.");
    assert!(!desk.report()[0].to_string().contains("Lovelace"));
    (desk.batch("rows.jsonl --out other --ledger sqlite://out/ledger.sqlite"))
        .expect(1, "does not know where");
}

#[test]
fn correction_keeps_the_old_pdf_until_the_key_is_erased() {
    let desk = Desk::with_rows(3);
    let batch = |out: &str| desk.batch(&format!("rows.csv {SHARED} --out {out} --concurrency 1"));
    batch("out").expect(0, "3 rendered now");
    batch("theirs").expect(0, "0 rendered now");

    desk.run("ledger reissue out 0 9").expect(2, "no key \"9\"");
    desk.run("report out").expect(0, "3 done");
    assert_eq!(
        json_lines(&desk.run("ledger reissue out 0 1 0 --json").expect(0, "").stdout).len(),
        2
    );
    desk.write("rows.csv", "id,total\n0,7\n1,8\n2,2.50\n");
    let old = desk.api.documents().into_iter().take(2);
    let old = old.map(|it| (format!("{}.pdf", it.document_id), it.pdf.into())).collect();
    for (out, rendered) in [("theirs", "2 rendered now"), ("out", "0 rendered now")] {
        let ended = batch(out).expect(0, rendered);
        assert!(!format!("{ended:?}").contains("another template"), "{ended:?}");
        assert!(desk.pdfs(&format!("{out}/superseded")) == old);
        assert_eq!(desk.read(&format!("{out}/0.pdf")), desk.api.documents()[3].pdf);
    }

    desk.run("erase out 0 9 --yes").expect(2, "no key \"9\"");
    assert!(desk.api.documents().iter().all(|it| !it.is_deleted));
    desk.run("erase out 0 1 --yes").expect(0, "Deleted");
    batch("theirs").expect(0, "erased");
    for out in ["out", "theirs"] {
        assert!(!desk.path(&format!("{out}/superseded")).exists());
        assert_eq!(Vec::from_iter(desk.pdfs(out).into_keys()), ["2.pdf"]);
    }
}

#[test]
fn report_of_several_folders_finds_double_payments_and_gaps() {
    let desk = Desk::new();
    for (out, ledger, rows) in
        [("oct", SHARED, "7,a\n8,b"), ("nov", SHARED, "8,b\n11,c"), ("own", "", "11,c\n12,d")]
    {
        desk.write("rows.csv", format!("id,n\n{rows}"));
        desk.batch(&format!("rows.csv --out {out} {ledger} --carry n")).expect(0, "");
    }
    desk.run("report oct nov")
        .expect(0, "paid for once: \"8\" in oct and nov")
        .expect(0, "numbering: 9 to 10.");
    let all = desk.run("report oct nov own --json").expect(1, "").json();
    assert_eq!(all["paid_twice"], json!([{ "key": "11", "folders": ["nov", "own"] }]));
    assert_eq!(
        [&all["folders"][2]["folder"], &all["folders"][2]["done"]],
        [&json!("own"), &json!(2)]
    );
    let columns = ["key", "folder", "n"];
    assert_eq!(
        register(&desk, "oct nov own", &columns),
        "7 oct a|8 oct b|11 nov c|11 own c|12 own d"
    );
    desk.run("report oct ./oct").expect(2, "is named twice");

    // The folder that has the correction stands for the key.
    desk.run("ledger reissue nov 8").expect(0, "");
    desk.write("rows.csv", "id,n\n8,corrected");
    (desk.batch(&format!("rows.csv --out nov {SHARED} --carry n")))
        .expect(0, "Keys that were paid for, and that this file lacks: \"11\"");
    assert_eq!(register(&desk, "oct nov", &columns), "7 oct a|8 nov corrected|11 nov c");
}

#[test]
fn check_is_a_gate_with_one_line_of_json() {
    let desk = Desk::with_rows(3);
    let check = |code| desk.batch("rows.csv --check --json").expect(code, "").json();
    assert_eq!([&check(0)["new"], &check(0)["is_ready"]], [&json!(3), &json!(true)]);
    assert!(desk.api.requests().is_empty() && !desk.path("out").exists());

    desk.api.inject(Fault::lost_answer());
    desk.batch("rows.csv --concurrency 1").expect(1, "1 in doubt");
    desk.write("rows.csv", "id,total\n0,0.50\n1,9\n");
    let summary = check(1);
    let decisions = json!([
        { "line": 2, "key": "0", "ledger": "in_doubt", "changed": [] },
        { "line": 3, "key": "1", "ledger": "conflict", "changed": ["total"] },
    ]);
    assert_eq!([&summary["decisions"], &summary["missing"]], [&decisions, &json!(["2"])]);

    let mut without_key =
        desk.batch_command("rows.csv --check --out new --ledger sqlite://out/ledger.sqlite");
    Ended::from(without_key.env_remove("POLI_PAGE_API_KEY").output())
        .expect(2, "cannot be consulted");

    desk.write("rows.csv", "id,total\n0,1\n0,2\n,4\n");
    let problems = check(2)["problems"].take();
    let lines = problems.as_array().unwrap().iter().filter_map(Value::as_str).map(|it| &it[..6]);
    assert_eq!(Vec::from_iter(lines), ["line 3", "line 4"]);
}

#[test]
fn register_starts_with_the_key_and_quotes_its_text_and_no_output_has_a_control_character() {
    let desk = Desk::new();
    let rows = [("1", "Ada;=6*7"), ("2\u{9b}2J", "\u{1b}[2J\u{7}\u{7f}\rBo")];
    desk.write(
        "rows.json",
        json!(rows.map(|(id, name)| json!({ "id": id, "name": name }))).to_string(),
    );
    let outputs = [
        desk.batch("rows.json --carry name --dry-run"),
        desk.batch("rows.json --carry name --json"),
        desk.run("ledger list out"),
        desk.run("ledger list out --json"),
        desk.run("report out --format '\u{1b}[2J\u{9b}'"),
        desk.run("report out --format csv"),
    ];
    for Ended { stdout, stderr, .. } in &outputs {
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
    let desk = Desk::new();
    let run = |rows: &str| {
        desk.write("rows.csv", format!("id,status\n{rows}"));
        desk.batch("rows.csv --skip status=void").expect(0, "");
        desk.run("report out").expect(0, "3 done");
        register(&desk, "out", &["key", "export"])
    };
    assert_eq!(run("1,ok\n2,ok\n3,ok\n"), "1 present|2 present|3 present");
    assert_eq!(run("1,ok\n2,void\n"), "1 present|2 left_out|3 missing");
    assert_eq!(run("1,ok\n2,ok\n3,ok\n"), "1 present|2 present|3 present");
}
