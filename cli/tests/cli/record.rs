//! Tests that the report loses nothing, and that a live folder stays bound to its target.

use std::fs;
use std::time::Duration;

use polipage::testing::{FakeApi, Fault};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::{Exit, LIVE_KEY, TestCli};

fn live(cli: &TestCli, arguments: &str) -> Exit {
    cli.live(cli.batch_command(arguments))
}

/// Converts the report to that of ledger format 1, which has only these fields.
fn downgrade_report(cli: &TestCli) {
    let fields =
        "line key outcome file document_id possible_duplicates diagnostics error_code error";
    let old = |line: &Value| fields.split(' ').map(|it| (it, line[it].clone())).collect::<Value>();
    cli.write(
        "out/report.jsonl",
        cli.report().iter().map(|it| format!("{}\n", old(it))).collect::<String>(),
    );
}

#[test]
fn line_has_what_an_auditor_asks_for_even_if_the_report_was_lost() {
    let cli = TestCli::with_rows(1);
    for _ in 0..2 {
        cli.batch("rows.csv --locale fr-FR").expect(0, "1 of 1");
        let (line, pdf) = (cli.report().remove(0), &cli.api.documents()[0].pdf);
        assert_eq!(line["sha256"], hex::encode(Sha256::digest(pdf)));
        let facts = ["environment", "template", "locale", "request_id"].map(|field| &line[field]);
        assert_eq!(facts, ["sandbox", "billing/invoice", "fr-FR", "req_1"]);
        assert!(line["time"].as_str().unwrap().ends_with('Z'));
        fs::remove_file(cli.path("out/report.jsonl")).unwrap();
    }
}

#[test]
fn conflict_and_a_broken_ledger_keep_the_id_and_the_doubt() {
    let cli = TestCli::with_rows(2);
    cli.api.inject(Fault::lost_answer());
    cli.batch("rows.csv --concurrency 1").expect(1, "1 in doubt");
    let id = cli.report()[1]["document_id"].clone();

    cli.write("changed.csv", "id,total\n0,8\n1,9\n");
    cli.batch("changed.csv").expect(1, "a conflict");
    let report = cli.report();
    assert_eq!([&report[0]["outcome"], &report[1]["outcome"]], ["in_doubt", "failed"]);
    assert_eq!((&report[1]["document_id"], &report[1]["saved_as"]), (&id, &json!("1.pdf")));

    cli.write("out/ledger.sqlite", "no database, and long enough to be looked at".repeat(99));
    cli.batch("rows.csv").expect(2, "not a database");
    assert_eq!(cli.report(), report);
}

#[test]
fn two_runs_in_one_folder_keep_each_others_lines() {
    let cli = TestCli::new();
    cli.api.inject(Fault::latency(Duration::from_millis(20)).on("render").always());
    let runs = [("a", 100), ("b", 160)].map(|(name, rows)| {
        cli.write(
            name,
            (0..rows).fold("id\n".to_owned(), |text, id| text + &format!("{name}{id}\n")),
        );
        cli.batch_command(&format!("{name} --accept other-export")).spawn().unwrap()
    });
    for run in runs {
        Exit::from(run.wait_with_output()).expect(0, "documents done");
    }
    let report = cli.report();
    assert_eq!(
        (report.len(), report.iter().filter(|it| it["outcome"] == "done").count()),
        (260, 260)
    );
}

#[test]
fn partial_line_does_not_affect_other_lines() {
    let cli = TestCli::with_rows(2);
    cli.batch("rows.csv").expect(0, "2 of 2");
    let text = fs::read_to_string(cli.path("out/report.jsonl")).unwrap();
    cli.write("out/report.jsonl", format!("{{\"line\":7,\"ke{text}{{\"line\":8,\"key\":\"torn"));
    cli.write("more.csv", "id\n5\n");
    cli.batch("more.csv --accept other-export").expect(0, "1 of 1");
    assert_eq!(Vec::from_iter(cli.report().iter().map(|line| &line["key"])), ["5", "0", "1"]);
}

#[test]
#[cfg(unix)]
fn id_that_the_disk_has_no_room_for_is_printed() {
    let cli = TestCli::with_rows(30);
    cli.batch("rows.csv --limit 1").expect(0, "1 of 1");
    // A limit on the size of files stands in for a full disk. The report lists its rows, and has no room for more.
    let text = fs::read_to_string(cli.path("out/report.jsonl")).unwrap();
    cli.write("out/report.jsonl", text.clone() + &"\n".repeat(1000 * 512 - text.len()));
    let exit = cli.batch_after("trap '' XFSZ; ulimit -f 1000", "rows.csv");

    let exit = exit.expect(1, "the report is incomplete");
    let (documents, report) =
        (cli.api.documents(), fs::read_to_string(cli.path("out/report.jsonl")).unwrap());
    let unwritten: Vec<_> =
        documents.iter().filter(|it| !report.contains(&it.document_id)).collect();
    assert!(!unwritten.is_empty(), "{exit:?}");
    assert!(unwritten.iter().all(|it| exit.stderr.contains(&it.document_id)), "{exit:?}");
}

#[test]
fn live_folder_refuses_another_environment_server_or_ledger() {
    let (cli, other) = (TestCli::with_rows(2), FakeApi::start().unwrap());
    let shared = "rows.csv --ledger sqlite://shared.sqlite";
    cli.batch("rows.csv").expect(0, "2 rendered now");
    for ledger in ["out", "sqlite://shared.sqlite"] {
        cli.run(&format!("ledger create {ledger}")).expect(0, "is created");
    }
    live(&cli, shared).expect(0, "2 rendered now");
    let pdfs = cli.pdfs("out");

    cli.batch(shared)
        .expect(2, "this key is for `sandbox`")
        .expect(2, "--accept other-environment");
    live(&cli, "rows.csv").expect(2, "add --ledger sqlite://");
    let mut elsewhere = cli.batch_command(shared);
    elsewhere.env("POLI_PAGE_API_KEY", LIVE_KEY).env("POLI_PAGE_BASE_URL", other.url());
    Exit::from(elsewhere.output()).expect(2, "set POLI_PAGE_BASE_URL");
    live(&cli, "rows.csv --ledger sqlite://./out/../shared.sqlite").expect(0, "0 rendered now");
    fs::remove_file(cli.path("shared.sqlite")).unwrap();
    live(&cli, shared).expect(2, "`polipage ledger restore out`");
    assert!(
        cli.pdfs("out") == pdfs && cli.api.documents().len() == 4 && other.requests().is_empty()
    );

    live(&cli, "rows.csv --accept other-ledger").expect(0, "2 rendered now");
    assert_eq!(cli.run("report out --json").json()["documents"], 6);
}

#[test]
fn run_that_was_killed_at_once_binds_its_folder_and_one_that_stored_nothing_does_not() {
    let cli = TestCli::with_rows(1);
    for ledger in ["wrong", "shared"] {
        cli.run(&format!("ledger create sqlite://{ledger}.sqlite")).expect(0, "");
    }
    cli.api.inject(Fault::error("INVALID_API_KEY"));
    live(&cli, "rows.csv --ledger sqlite://wrong.sqlite").expect(1, "INVALID_API_KEY");

    cli.api.inject(Fault::latency(Duration::from_secs(600)));
    let mut command = cli.batch_command("rows.csv --ledger sqlite://shared.sqlite");
    let mut run = command.env("POLI_PAGE_API_KEY", LIVE_KEY).spawn().unwrap();
    cli.wait_for_documents(1);
    run.kill().unwrap();
    run.wait().unwrap();
    live(&cli, "rows.csv").expect(2, "shared.sqlite");
}

#[test]
fn folder_of_ledger_format_1_is_guarded_and_resumed() {
    let cli = TestCli::with_rows(2);
    cli.run("ledger create out").expect(0, "");
    live(&cli, "rows.csv").expect(0, "2 rendered now");
    downgrade_report(&cli);
    cli.batch("rows.csv").expect(2, "this key is for `sandbox`");
    live(&cli, "rows.csv").expect(0, "0 rendered now");
    assert_eq!(cli.run("report out --check --json").expect(0, "").json()["intact"], 2);
}

#[test]
fn folder_of_ledger_format_1_keeps_its_sandbox_and_other_template_documents() {
    let cli = TestCli::with_rows(1);
    cli.batch("rows.csv").expect(0, "1 rendered now");
    let sandbox_pdf = cli.read("out/0.pdf");
    cli.run("ledger create out").expect(0, "");
    live(&cli, "rows.csv").expect(0, "1 rendered now");
    let run = |command| cli.live(cli.command(command));
    run("batch rows.csv --project billing --template note --key id --out out --accept other-template").expect(0, "1 of 1");
    downgrade_report(&cli);
    cli.write("out/left.pdf", sandbox_pdf);

    assert_eq!(run("report out --json").json()["documents"], 3);
    run("erase out 0 --yes").expect(1, "is in `sandbox`");
    assert_eq!(
        Vec::from_iter(cli.api.documents().iter().map(|it| it.is_deleted)),
        [false, true, true]
    );
    assert!(cli.pdfs("out").is_empty() && !cli.path("out/superseded").exists());
}

#[test]
fn api_key_of_an_unknown_shape_counts_as_live() {
    let cli = TestCli::with_rows(1);
    let odd = |arguments| {
        Exit::from(
            cli.batch_command(arguments).env("POLI_PAGE_API_KEY", "sk-0123456789abcdef").output(),
        )
    };
    odd("rows.csv").expect(2, "`polipage ledger create out`");
    cli.run("ledger create out").expect(0, "");
    odd("rows.csv").expect(0, "1 rendered now");
    odd("rows.csv --ledger sqlite://other.sqlite").expect(2, "has documents of its own ledger");
    live(&cli, "rows.csv").expect(2, "an unknown environment");
    assert_eq!(cli.api.documents().len(), 1);
}

/// The test takes the lock that `flock DIR polipage batch --out DIR` would.
#[test]
#[cfg(unix)]
fn lock_on_the_folder_does_not_block_a_run() {
    let cli = TestCli::with_rows(2);
    fs::create_dir(cli.path("out")).unwrap();
    let folder = fs::File::open(cli.path("out")).unwrap();
    folder.lock().unwrap();
    let mut run = cli.batch_command("rows.csv").spawn().unwrap();
    crate::support::until(|| run.try_wait().unwrap().is_some());
    Exit::from(run.wait_with_output()).expect(0, "2 of 2");
    assert_eq!(cli.report().len(), 2);
}

#[test]
fn line_that_was_damaged_and_not_torn_is_refused_by_its_number() {
    let cli = TestCli::with_rows(2);
    cli.batch("rows.csv").expect(0, "2 of 2");
    let text = fs::read_to_string(cli.path("out/report.jsonl")).unwrap();
    let utf16 = Vec::from_iter(format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes));
    for (damaged, number) in [
        (text.replace(r#""line":3"#, r#""line":"3""#).into_bytes(), 2),
        (text.replace('\n', "\r").into_bytes(), 1),
        (utf16, 1),
    ] {
        cli.write("out/report.jsonl", &damaged);
        cli.batch("rows.csv").expect(2, &format!("line {number} of report.jsonl"));
        assert_eq!(cli.read("out/report.jsonl"), damaged);
    }
    for torn in [100, 101, 200] {
        cli.write("out/report.jsonl", format!("\u{feff}{text}{}\0\0\0\n", &text[..torn]));
        cli.run("report out").expect(0, "2 done");
    }
}
