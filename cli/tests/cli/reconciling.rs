//! Tests how the report and the ledger are merged. A document that either one records is kept.

use std::fs;
use std::time::Duration;

use polipage::testing::Fault;
use serde_json::Value;

use crate::support::{TestCli, json_lines, until};

const LEDGER: &str = "out/ledger.sqlite";

#[track_caller]
fn totals<const N: usize>(cli: &TestCli, code: i32, names: [&str; N]) -> [Value; N] {
    let report = cli.run("report out --json").expect(code, "").json();
    names.map(|name| report[name].clone())
}

#[test]
fn ledger_that_has_forgotten_pays_for_nothing_until_it_is_restored() {
    let cli = TestCli::with_rows(4);
    cli.batch("rows.csv --limit 1").expect(0, "1 of 1");
    let backup = cli.read(LEDGER);
    cli.batch("rows.csv --limit 3").expect(0, "3 of 3");
    cli.write("changed.csv", "id,total\n2,7\n");

    for (older, forgotten) in [(Some(backup), 2), (Some(Vec::new()), 3), (None, 3)] {
        match older {
            Some(older) => cli.write(LEDGER, older),
            None => fs::remove_file(cli.path(LEDGER)).unwrap(),
        }
        for flags in ["", "--dry-run", "--retry-in-doubt"] {
            let exit = cli
                .batch(&format!("rows.csv {flags}"))
                .expect(2, &format!("has forgotten: {forgotten}"));
            exit.expect(2, "`polipage ledger restore out`");
        }
        cli.run("ledger restore out").expect(0, &format!("Keys restored: {forgotten}."));
        cli.batch("changed.csv --dry-run").expect(0, "1 in conflict");
    }
    assert_eq!(cli.api.documents().len(), 3);
    cli.batch("rows.csv").expect(0, "4 of 4 documents done (1 rendered now)");
    cli.write(LEDGER, "");
    assert_eq!(totals(&cli, 1, ["done", "forgotten"]), [4, 4]);
}

#[test]
fn ledger_from_before_a_reissue_does_not_allow_it_twice() {
    let cli = TestCli::with_rows(1);
    cli.batch("rows.csv").expect(0, "1 of 1");
    cli.run("ledger reissue out 0").expect(0, "");
    let backup = cli.read(LEDGER);
    cli.write("rows.csv", "id,total\n0,7\n");
    cli.batch("rows.csv").expect(0, "1 rendered now");
    cli.write(LEDGER, backup);
    cli.batch("rows.csv").expect(2, "has forgotten: 1");
    cli.run("ledger restore out").expect(0, "Keys restored: 1.");
    cli.batch("rows.csv").expect(0, "0 rendered now");
    assert_eq!(totals(&cli, 0, ["documents", "doubts"]), [2, 0]);
}

#[test]
fn key_that_was_pruned_on_purpose_renders_by_a_flag_and_keeps_its_old_id() {
    let cli = TestCli::with_rows(2);
    cli.batch("rows.csv").expect(0, "2 of 2");
    cli.run("ledger prune out --older-than 0s --yes").expect(0, "forgotten: 2");
    cli.run("report out").expect(0, "2 done");
    cli.batch("rows.csv").expect(2, "--render-forgotten");
    cli.batch("rows.csv --only 1 --render-forgotten --dry-run").expect(0, "1 new");
    cli.batch("rows.csv --only 1 --render-forgotten").expect(0, "1 rendered now");
    assert_eq!(totals(&cli, 0, ["documents", "doubts"]), [3, 0]);
    cli.batch("rows.csv").expect(2, "has forgotten: 1");
}

#[test]
fn restore_moves_a_folder_onto_a_shared_ledger_with_its_doubts() {
    let cli = TestCli::with_rows(2);
    cli.api.inject(Fault::lost_answer());
    cli.batch("rows.csv --concurrency 1").expect(1, "1 in doubt");
    cli.run("ledger restore out --ledger sqlite://shared.sqlite").expect(0, "Keys restored: 2.");
    fs::remove_file(cli.path(LEDGER)).unwrap();

    assert_eq!(totals(&cli, 1, ["done", "doubts", "forgotten"]), [1, 1, 0]);
    for out in ["out", "colleague"] {
        cli.batch(&format!("rows.csv --out {out} --ledger sqlite://shared.sqlite"))
            .expect(1, "(0 rendered now), 0 failed, 1 in doubt");
    }
    cli.resolve("out 0", "--none").expect(0, "new again");
}

#[test]
fn id_reaches_the_report_while_the_ledger_stalls_and_ends_its_doubt() {
    let cli = TestCli::with_rows(4);
    cli.api.inject(Fault::latency(Duration::from_secs(2)).on("render").times(4));
    let mut run = cli.batch_command("rows.csv").spawn().unwrap();
    cli.wait_for_documents(4);
    let stall = cli.sql("BEGIN EXCLUSIVE");
    let has = |id: &String| String::from_utf8_lossy(&cli.read("out/report.jsonl")).contains(id);
    until(|| cli.api.documents().iter().all(|document| has(&document.document_id)));
    run.kill().unwrap();
    run.wait().unwrap();
    drop(stall);
    cli.sql("UPDATE polipage_ledger SET lease_until = 0");

    assert_eq!(json_lines(&cli.run("ledger list out --in-doubt --json").stdout).len(), 4);
    assert_eq!(totals(&cli, 1, ["documents", "doubts"]), [4, 0]);
    cli.batch("rows.csv --dry-run").expect(0, "4 already paid");
    cli.batch("rows.csv --retry-in-doubt").expect(0, "4 of 4 documents done (0 rendered now)");
    assert_eq!(totals(&cli, 0, ["documents", "doubts"]), [4, 0]);
}

#[test]
fn report_of_a_killed_run_has_its_doubts_and_what_is_left_even_without_the_ledger() {
    let cli = TestCli::with_rows(10);
    cli.api.inject(Fault::latency(Duration::from_secs(600)).on("render").times(2));
    let run = cli.batch_command("rows.csv --concurrency 2").spawn().unwrap();
    cli.wait_for_documents(2);
    cli.kill(run);
    assert_eq!(totals(&cli, 1, ["rows", "in_doubt", "not_started"]), [10, 2, 8]);
    cli.write(LEDGER, "");
    cli.batch("rows.csv").expect(2, "has forgotten: 2");
}

#[test]
fn report_counts_every_attempt_in_doubt_and_a_decision_covers_only_those_seen() {
    let cli = TestCli::with_rows(1);
    cli.api.inject(Fault::lost_request()).inject(Fault::lost_answer().on("render").times(5));
    cli.batch("rows.csv").expect(1, "1 in doubt");
    let seen = cli.run("ledger show out 0 --json").json()["stamp"].take();
    cli.batch("rows.csv --retry-in-doubt").expect(1, "1 in doubt");
    assert_eq!(totals(&cli, 1, ["in_doubt", "doubts"]), [1, 2]);
    cli.run(&format!("ledger resolve out 0 --none --seen {seen}"))
        .expect(2, "changed since you saw it");
}

#[test]
fn unused_reissue_is_listed_and_can_be_cancelled() {
    let cli = TestCli::with_rows(1);
    cli.batch("rows.csv").expect(0, "1 of 1");
    cli.run("ledger reissue out 0").expect(0, "");
    cli.batch("rows.csv").expect(0, "0 rendered now");
    cli.run("report out").expect(1, "`polipage ledger reissue out 0 --cancel`");
    cli.run("ledger reissue out 0 --cancel").expect(0, "is cancelled");
    cli.run("report out").expect(0, "1 done");
    cli.write("rows.csv", "id,total\n0,7\n");
    cli.batch("rows.csv").expect(1, "a conflict");
}

#[test]
fn damaged_entry_fails_its_row_and_is_restored_from_the_report() {
    let cli = TestCli::with_rows(3);
    cli.batch("rows.csv --limit 1").expect(0, "1 of 1");
    cli.sql("UPDATE polipage_ledger SET facts = '['");
    cli.batch("rows.csv")
        .expect(1, "2 of 3 documents done")
        .expect(1, "billing/invoice/0\" is damaged");
    cli.run("ledger list out").expect(0, "damaged");
    cli.run("report out").expect(1, "`polipage ledger forget`");
    cli.run("ledger forget out 0 --yes").expect(0, "Keys forgotten: 1.");
    cli.run("ledger restore out").expect(0, "Keys restored: 1.");
    cli.batch("rows.csv").expect(0, "3 of 3 documents done (0 rendered now)");
}

#[test]
fn document_that_another_template_has_replaced_is_not_paid_for_again() {
    let cli = TestCli::with_rows(2);
    cli.batch("rows.csv").expect(0, "2 of 2");
    cli.write(LEDGER, "");
    cli.run("batch rows.csv --project billing --template note --key id --out out --accept other-template")
        .expect(0, "2 rendered now");
    cli.batch("rows.csv --accept other-template").expect(2, "has forgotten: 2");
    cli.run("ledger restore out").expect(0, "Keys restored: 2.");
    cli.batch("rows.csv --accept other-template").expect(0, "0 rendered now");
    assert_eq!(totals(&cli, 0, ["documents", "doubts"]), [4, 0]);
}

#[test]
fn move_takes_an_unused_reissue_and_the_doubts_that_the_report_lacks_along() {
    let cli = TestCli::with_rows(2);
    let batch = |ledger: &str, flags: &str| {
        cli.batch(&format!("rows.csv --ledger sqlite://{ledger} {flags}"))
    };
    batch("old.sqlite", "--limit 1").expect(0, "1 of 1");
    cli.api.inject(Fault::lost_answer());
    batch("old.sqlite", "").expect(1, "1 in doubt");
    cli.run("ledger reissue out 0").expect(0, "");
    // This simulates an older copy of the report.
    cli.write("out/report.jsonl", format!("{}\n", cli.report()[0]));

    cli.run("ledger restore out --ledger sqlite://new.sqlite").expect(0, "Keys restored: 2.");
    cli.run("report out").expect(1, "its reissue is not rendered yet");
    batch("new.sqlite", "").expect(1, "(0 rendered now), 0 failed, 1 in doubt");
    cli.write("new.sqlite", "");
    cli.run("ledger restore out").expect(0, "that this folder knows as unused: 1");
}
