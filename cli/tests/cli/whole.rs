//! `report` exits with 0 only if it has proved the month whole.

use std::fs;

use polipage::testing::Fault;

use crate::support::Desk;

#[test]
fn not_with_a_ledger_that_is_missing_or_silent() {
    let desk = Desk::with_rows(1);
    desk.batch("rows.csv --ledger sqlite://all.sqlite").expect(0, "1 of 1");
    fs::rename(desk.path("all.sqlite"), desk.path("away.sqlite")).unwrap();
    desk.run("report out").expect(1, "may be incomplete: there is no ledger at sqlite://");
    desk.write("all.sqlite", "no database, and long enough to be looked at".repeat(99));
    let report = desk.run("report out --json").expect(1, "").json();
    assert!(report["ledger_problem"].is_string() && report["is_whole"] == false, "{report}");
    fs::rename(desk.path("away.sqlite"), desk.path("all.sqlite")).unwrap();
    desk.run("report out").expect(0, "1 done");
}

#[test]
fn not_with_an_unpaid_row_that_a_later_run_did_not_have() {
    let whole = "id,status\n0,ok\n1,ok\n";
    for (rows, flags, code) in [
        ("id,status\n0,ok\n", "", 1),
        (whole, "--where id=0", 1),
        ("id,status\n0,ok\n1,void\n", "--skip status=void", 0),
        ("id,status\n0,ok\n", "--accept dropped-rows", 0),
    ] {
        let desk = Desk::new();
        desk.write("whole.csv", whole);
        desk.batch("whole.csv --limit 1").expect(0, "1 of 1");
        desk.write("later.csv", rows);
        let words = if code == 0 { "" } else { "--accept dropped-rows" };
        for _ in 0..2 {
            desk.batch(&format!("later.csv {flags}")).expect(0, words);
            desk.run("report out").expect(code, words);
        }
        desk.batch("whole.csv").expect(0, "2 of 2");
        desk.run("report out").expect(0, "2 done");
    }
}

#[test]
fn not_with_diagnostics_that_nobody_has_accepted() {
    let desk = Desk::with_rows(2);
    desk.api.inject(Fault::diagnostic("clipped", "The total is cut"));
    desk.batch("rows.csv --concurrency 1").expect(1, "2 of 2");
    desk.run("report out")
        .expect(1, "Key \"0\": the API warns of its PDF: clipped: The total is cut");
    desk.batch("rows.csv --accept diagnostics").expect(0, "(0 rendered now)");
    desk.run("report out").expect(0, "2 done");

    // The acceptance is that document's, and not its correction's.
    desk.run("ledger reissue out 0 --unchanged").expect(0, "");
    desk.api.inject(Fault::diagnostic("clipped", "The name is cut"));
    desk.batch("rows.csv").expect(1, "(1 rendered now)");
    desk.run("report out").expect(1, "The name is cut");
}

#[test]
fn not_with_a_pdf_that_is_gone() {
    let desk = Desk::with_rows(1);
    desk.batch("rows.csv").expect(0, "1 of 1");
    fs::remove_file(desk.path("out/0.pdf")).unwrap();
    desk.run("report out").expect(1, "its PDF is missing");
}

#[test]
fn not_with_a_rehearsal_among_the_live_folders() {
    let desk = Desk::with_rows(1);
    desk.run("ledger create out").expect(0, "");
    desk.live(desk.batch_command("rows.csv")).expect(0, "1 of 1");
    desk.batch("rows.csv --out trial").expect(0, "1 of 1");
    desk.run("report trial").expect(0, "1 done");
    desk.run("report out trial").expect(1, "of several environments: {\"live\", \"sandbox\"}");
}

#[test]
fn paid_invoice_that_is_then_void_or_dropped_can_be_made_whole() {
    let desk = Desk::new();
    desk.write("rows.csv", "id,status\n0,ok\n1,ok\n2,ok\n3,ok\n");
    desk.api.inject(Fault::diagnostic("clipped", "The total is cut"));
    desk.batch("rows.csv --limit 2 --concurrency 1").expect(1, "2 of 2");
    desk.api.inject(Fault::error("Forbidden").on("download").always());
    desk.batch("rows.csv --only 2").expect(1, "1 failed");
    desk.api.clear_faults();
    fs::remove_file(desk.path("out/1.pdf")).unwrap();

    desk.write("rows.csv", "id,status\n0,void\n1,void\n3,ok\n");
    desk.batch("rows.csv --skip status=void --accept other-export").expect(0, "1 of 1");
    let report = desk.run("report out --json").expect(1, "").json();
    let advice = |index: usize| report["decisions"][index]["next"].as_str().unwrap();
    assert!(
        advice(0).contains("--accept diagnostics") && advice(2).contains("--accept dropped-rows"),
        "{report}"
    );
    desk.run(advice(1).split('`').nth(1).unwrap().strip_prefix("polipage ").unwrap()).expect(0, "");
    desk.batch("rows.csv --skip status=void --accept diagnostics --accept dropped-rows")
        .expect(0, "");
    desk.batch("rows.csv --skip status=void").expect(0, "");
    assert_eq!(desk.run("report out --check --json").expect(0, "").json()["documents"], 4);
}
