//! Tests `polipage batch` from start to end.

use std::time::Duration;
use std::{env, fs};

use polipage::testing::Fault;
use polipage::types::ErrorCode;
use serde_json::{Value, json};
use wiremock::matchers::{method, path};
use wiremock::{Mock, MockServer, ResponseTemplate};

use crate::support::{Exit, TestCli};

fn outcomes(cli: &TestCli) -> Vec<Value> {
    cli.report().into_iter().map(|mut line| line["outcome"].take()).collect()
}

#[test]
fn second_run_sends_nothing_and_reports_the_same() {
    let cli = TestCli::with_rows(30);
    cli.batch("rows.csv").expect(0, "30 of 30 documents done (30 rendered now)");
    let (report, requests) = (cli.report(), cli.api.requests().len());
    let id = cli
        .api
        .documents()
        .into_iter()
        .find(|document| document.idempotency_key.as_deref() == Some("billing/invoice/7"))
        .unwrap()
        .document_id;
    let line = json!({
        "line": 9, "key": "7", "outcome": "done", "file": "7.pdf", "document_id": id,
        "possible_duplicates": 0, "diagnostics": [], "error_code": null, "error": null,
    });
    for (field, value) in line.as_object().unwrap() {
        assert_eq!(report[7].get(field), Some(value));
    }

    cli.batch("rows.csv").expect(0, "30 of 30 documents done (0 rendered now)");
    assert_eq!(
        (cli.report(), cli.api.requests().len(), cli.pdfs("out").len()),
        (report, requests, 30)
    );
}

/// These names and ledger keys are stored, and must never change.
#[test]
fn key_stays_text_inside_the_directory_and_no_two_share_a_file() {
    let (long_a, long_b) = ("é".repeat(600) + "a", "é".repeat(600) + "b");
    let cases = [
        ("INV 1.5", "INV 1.5.pdf", "INV%201.5"),
        ("Zoë", "Zoë.pdf", "Zo%C3%AB"),
        ("2026/001", "2026%2F001.pdf", "2026%2F001"),
        ("2026%2F001", "2026%252F001.pdf", "2026%252F001"),
        ("../x", "%2E.%2Fx.pdf", "..%2Fx"),
        ("..", "%2E..pdf", ".."),
        ("C:\\a\n\0", "C%3A%5Ca%0A%00.pdf", "C%3A%5Ca%0A%00"),
        ("nul", "%6Eul.pdf", "nul"),
        (&long_a, &format!("{}%~4f486096093e2c446bd51dacc13eeacf.pdf", "é".repeat(108)), ""),
        (&long_b, &format!("{}%~62272f0dba77f0774689272de14f2081.pdf", "é".repeat(108)), ""),
    ];
    let cli = TestCli::new();
    cli.write(
        "rows.json",
        cases.iter().map(|(key, ..)| json!({ "id": key })).collect::<Value>().to_string(),
    );
    cli.batch("rows.json --concurrency 1").expect(0, "10 of 10 documents done");

    let pdfs = cli.pdfs("out");
    assert_eq!((pdfs.len(), fs::read_dir(cli.path("")).unwrap().count()), (10, 2));
    for ((_, file, ledger_key), document) in cases.iter().zip(cli.api.documents()) {
        assert_eq!(pdfs[*file], document.pdf);
        assert!(
            ledger_key.is_empty()
                || document.idempotency_key == Some(format!("billing/invoice/{ledger_key}"))
        );
    }
}

#[test]
fn failed_and_in_doubt_rows_exit_with_1_and_name_the_next_step() {
    let cli = TestCli::with_rows(3);
    cli.api.inject(Fault::error(ErrorCode::TemplateError)).inject(Fault::lost_answer());
    cli.batch("rows.csv --concurrency 1")
        .expect(1, "line 2, key \"0\", failed: TEMPLATE_ERROR")
        .expect(1, "add --retry-in-doubt");
    assert_eq!(outcomes(&cli), ["failed", "in_doubt", "done"]);

    cli.batch("rows.csv").expect(1, "2 of 3 documents done (1 rendered now), 0 failed, 1 in doubt");
    cli.batch("rows.csv --retry-in-doubt")
        .expect(0, "Possible duplicates, which may have been paid for too: 1.");
    assert_eq!(
        (&cli.report()[1]["possible_duplicates"], cli.api.documents().len()),
        (&json!(1), 4)
    );
}

#[test]
fn changed_row_is_a_conflict_but_another_template_or_file_format_is_not() {
    let cli = TestCli::with_rows(2);
    cli.batch("rows.csv").expect(0, "2 rendered now");
    cli.write("rows.jsonl", r#"{"total":"0.50","id":"0"} {"id":"1","total":"9.99"}"#);
    cli.batch("rows.jsonl").expect(1, "a conflict is a document that changed");
    assert_eq!(
        (outcomes(&cli), cli.api.documents().len()),
        (vec![json!("done"), json!("failed")], 2)
    );
    let other = "batch rows.csv --project billing --template reminder --key id --out out";
    cli.run(other).expect(2, "has documents of the template billing/invoice");
    (cli.run(&format!("{other} --accept other-template")))
        .expect(0, "2 rendered now")
        .expect(0, "environment or ledger that were replaced: 2.");
}

#[test]
fn report_keeps_the_paid_rows_that_a_later_run_does_not_have_or_reach() {
    let cli = TestCli::with_rows(3);
    cli.api
        .inject(Fault::lost_answer())
        .inject(Fault::error(ErrorCode::TemplateError).on("render"));
    cli.batch("rows.csv --concurrency 1").expect(1, "1 failed, 1 in doubt");
    let mut first = cli.report();
    cli.write("more.csv", "id\nnew\n");
    cli.batch("more.csv")
        .expect(2, "2 of them, such as \"0\", and line 2 adds the new key \"new\"");
    cli.batch("more.csv --accept other-export").expect(0, "this file lacks: \"0\", \"2\".");
    // The earlier lines are marked as missing, and are otherwise unchanged.
    for line in &mut first {
        (line["absent"], line["record"]["absence"]) = (json!("missing"), json!("missing"));
    }
    let second = cli.report();
    assert_eq!((&second[0]["key"], &second[1..]), (&json!("new"), &first[..]));

    cli.api.inject(Fault::error(ErrorCode::InvalidApiKey));
    (cli.batch("rows.csv --concurrency 1 --accept other-export"))
        .expect(1, "check POLI_PAGE_API_KEY");
    assert_eq!(outcomes(&cli), ["in_doubt", "failed", "done", "done"]);
}

#[test]
fn error_for_a_gone_document_suggests_a_reissue() {
    let cli = TestCli::with_rows(1);
    cli.batch("rows.csv").expect(0, "1 rendered now");
    fs::remove_file(cli.path("out/0.pdf")).unwrap();
    cli.api.inject(Fault::error(ErrorCode::DocumentGone));
    cli.batch("rows.csv").expect(1, "`polipage ledger reissue out KEY --unchanged`");
    cli.run("ledger reissue out 0 --unchanged").expect(0, "with the same data");
    cli.batch("rows.csv").expect(0, "1 rendered now");
}

#[test]
fn missing_template_stops_the_run_at_once() {
    let cli = TestCli::with_rows(500);
    cli.api.inject(Fault::error(ErrorCode::TemplateNotFound).always());
    cli.batch("rows.csv --concurrency 4")
        .expect(1, "Stopped early, since the others would fail too: TEMPLATE_NOT_FOUND");
    assert!(cli.api.requests().len() <= 4);
    assert_eq!((cli.report().len(), &outcomes(&cli)[499]), (500, &json!("not_started")));
}

#[test]
fn bad_usage_exits_with_2_and_sends_nothing() {
    let cli = TestCli::with_rows(2);
    for (arguments, message) in [
        ("--rate fast", "120/min"),
        ("--page-format A44", "A4, A5"),
        ("--out rows.csv", "--out must be a directory"),
        ("--concurrency 0", "--concurrency"),
        ("--encoding klingon", "windows-1252"),
        ("--ledger mysql://x", "sqlite:// or postgres://"),
        ("--ledger sqlite://rows.csv", "not a database"),
        ("--out rows.csv/out", "cannot write to rows.csv/out"),
    ] {
        cli.batch(&format!("rows.csv {arguments}")).expect(2, message);
    }
    Exit::from(cli.batch_command("rows.csv").env_remove("POLI_PAGE_API_KEY").output())
        .expect(2, "POLI_PAGE_API_KEY");
    assert!(cli.api.requests().is_empty());
}

#[tokio::test(flavor = "multi_thread")]
async fn report_keeps_the_diagnostics_of_an_earlier_run() {
    let (cli, server) = (TestCli::with_rows(1), MockServer::start().await);
    let diagnostics = json!([{ "kind": "clipped", "message": "The total is cut off" }]);
    let document = json!({
        "documentId": "d", "organizationId": "o", "environment": "e", "format": "A4", "pageCount": 1, "sizeBytes": 1,
        "createdAt": "2026-01-01T00:00:00Z", "expiresAt": "2026-01-01T00:00:00Z",
        "presignedPdfUrl": format!("{}/pdf", server.uri()), "diagnostics": diagnostics,
    });
    Mock::given(method("POST"))
        .respond_with(ResponseTemplate::new(200).set_body_json(document))
        .expect(1)
        .mount(&server)
        .await;
    Mock::given(path("/pdf"))
        .respond_with(ResponseTemplate::new(200).set_body_string("%PDF- %%EOF"))
        .expect(1)
        .mount(&server)
        .await;
    for _ in 0..2 {
        Exit::from(cli.batch_command("rows.csv").env("POLI_PAGE_BASE_URL", server.uri()).output())
            .expect(1, "Documents with diagnostics, such as clipped text: 1.");
        assert_eq!(cli.report()[0]["diagnostics"], diagnostics);
    }
}

#[test]
fn unstated_rate_limit_fails_no_row() {
    // The request count and the duration depend on the machine's load, so `bench/` measures them.
    let cli = TestCli::with_rows(500);
    cli.api.rate_limit(50, Duration::from_secs(1));
    cli.batch("rows.csv --concurrency 256").expect(0, "500 of 500 documents done");
    assert_eq!(cli.api.documents().len(), 500);
}

fn check_sharing(cli: &TestCli, ledger: &str) {
    let runs = ["a", "b", "b"].map(|out| {
        cli.batch_command(&format!("rows.csv --out {out} --ledger {ledger}")).spawn().unwrap()
    });
    for run in runs {
        Exit::from(run.wait_with_output()).expect(0, "200 of 200 documents done");
    }
    assert_eq!((cli.api.documents().len(), cli.pdfs("a").len()), (200, 200));
    assert!(cli.pdfs("a") == cli.pdfs("b"));
}

#[test]
fn runs_that_share_a_sqlite_ledger_each_get_all_files_and_pay_once() {
    check_sharing(&TestCli::with_rows(200), "sqlite://shared.sqlite");
}

#[test]
#[ignore = "needs a server, named by POLIPAGE_TEST_POSTGRES"]
fn runs_that_share_a_postgres_ledger_each_get_all_files_and_pay_once() {
    check_sharing(
        &TestCli::with_rows(200),
        &format!("{}/postgres", env::var("POLIPAGE_TEST_POSTGRES").unwrap()),
    );
}
