//! Tests that `report` exits with 0 only if the batch is complete.

use std::fs;

use polipage::testing::Fault;

use crate::support::TestCli;

#[test]
fn report_fails_if_the_ledger_is_missing_or_unreadable() {
    let cli = TestCli::with_rows(1);
    cli.batch("rows.csv --ledger sqlite://all.sqlite").expect(0, "1 of 1");
    fs::rename(cli.path("all.sqlite"), cli.path("away.sqlite")).unwrap();
    cli.run("report out").expect(1, "may be incomplete: there is no ledger at sqlite://");
    cli.write("all.sqlite", "no database, and long enough to be looked at".repeat(99));
    let report = cli.run("report out --json").expect(1, "").json();
    assert!(report["ledger_problem"].is_string() && report["is_whole"] == false, "{report}");
    fs::rename(cli.path("away.sqlite"), cli.path("all.sqlite")).unwrap();
    cli.run("report out").expect(0, "1 done");
}

#[test]
fn report_fails_if_a_later_run_lacked_an_unpaid_row() {
    let full = "id,status\n0,ok\n1,ok\n";
    for (rows, flags, code) in [
        ("id,status\n0,ok\n", "", 1),
        (full, "--where id=0", 1),
        ("id,status\n0,ok\n1,void\n", "--skip status=void", 0),
        ("id,status\n0,ok\n", "--accept dropped-rows", 0),
    ] {
        let cli = TestCli::new();
        cli.write("full.csv", full);
        cli.batch("full.csv --limit 1").expect(0, "1 of 1");
        cli.write("later.csv", rows);
        let message = if code == 0 { "" } else { "--accept dropped-rows" };
        for _ in 0..2 {
            cli.batch(&format!("later.csv {flags}")).expect(0, message);
            cli.run("report out").expect(code, message);
        }
        cli.batch("full.csv").expect(0, "2 of 2");
        cli.run("report out").expect(0, "2 done");
    }
}

#[test]
fn report_fails_until_diagnostics_are_accepted() {
    let cli = TestCli::with_rows(2);
    cli.api.inject(Fault::diagnostic("clipped", "The total is cut"));
    cli.batch("rows.csv --concurrency 1").expect(1, "2 of 2");
    cli.run("report out")
        .expect(1, "Key \"0\": the API warns of its PDF: clipped: The total is cut");
    cli.batch("rows.csv --accept diagnostics").expect(0, "(0 rendered now)");
    cli.run("report out").expect(0, "2 done");

    // The acceptance applies to that document, and not to its correction.
    cli.run("ledger reissue out 0 --unchanged").expect(0, "");
    cli.api.inject(Fault::diagnostic("clipped", "The name is cut"));
    cli.batch("rows.csv").expect(1, "(1 rendered now)");
    cli.run("report out").expect(1, "The name is cut");
}

#[test]
fn report_fails_if_a_pdf_is_missing() {
    let cli = TestCli::with_rows(1);
    cli.batch("rows.csv").expect(0, "1 of 1");
    fs::remove_file(cli.path("out/0.pdf")).unwrap();
    cli.run("report out").expect(1, "its PDF is missing");
}

#[test]
fn report_fails_if_sandbox_and_live_folders_are_mixed() {
    let cli = TestCli::with_rows(1);
    cli.run("ledger create out").expect(0, "");
    cli.live(cli.batch_command("rows.csv")).expect(0, "1 of 1");
    cli.batch("rows.csv --out trial").expect(0, "1 of 1");
    cli.run("report trial").expect(0, "1 done");
    cli.run("report out trial").expect(1, "of several environments: {\"live\", \"sandbox\"}");
}

#[test]
fn batch_can_be_completed_after_a_paid_invoice_is_voided_or_dropped() {
    let cli = TestCli::new();
    cli.write("rows.csv", "id,status\n0,ok\n1,ok\n2,ok\n3,ok\n");
    cli.api.inject(Fault::diagnostic("clipped", "The total is cut"));
    cli.batch("rows.csv --limit 2 --concurrency 1").expect(1, "2 of 2");
    cli.api.inject(Fault::error("Forbidden").on("download").always());
    cli.batch("rows.csv --only 2").expect(1, "1 failed");
    cli.api.clear_faults();
    fs::remove_file(cli.path("out/1.pdf")).unwrap();

    cli.write("rows.csv", "id,status\n0,void\n1,void\n3,ok\n");
    cli.batch("rows.csv --skip status=void --accept other-export").expect(0, "1 of 1");
    let report = cli.run("report out --json").expect(1, "").json();
    let advice = |index: usize| report["decisions"][index]["next"].as_str().unwrap();
    assert!(
        advice(0).contains("--accept diagnostics") && advice(2).contains("--accept dropped-rows"),
        "{report}"
    );
    cli.run(advice(1).split('`').nth(1).unwrap().strip_prefix("polipage ").unwrap()).expect(0, "");
    cli.batch("rows.csv --skip status=void --accept diagnostics --accept dropped-rows")
        .expect(0, "");
    cli.batch("rows.csv --skip status=void").expect(0, "");
    assert_eq!(cli.run("report out --check --json").expect(0, "").json()["documents"], 4);
}
