//! Tests that live, sandbox and dry runs all refuse input that does not match their folder.

use std::fs;

use crate::support::{Exit, TestCli};

#[test]
fn sandbox_dry_run_and_check_refuse_what_a_live_run_does() {
    let invoice = "--project billing --template invoice --key id";
    for (arguments, kind) in [
        ("rows.csv --project billing --template note --key id".to_owned(), "other-template"),
        ("rows.csv --project shop --template invoice --key id".to_owned(), "other-template"),
        (format!("next.csv {invoice}"), "other-export"),
        (format!("rows.csv {invoice} --period 2027-01"), "other-export"),
        (format!("rows.csv {invoice} --ledger sqlite://other.sqlite"), "other-ledger"),
        (format!("respelt.csv {invoice}"), "similar-keys"),
        (format!("more.csv {invoice} --locale fr"), "changed-data"),
        (format!("more.csv {invoice}"), "taken-names"),
        (format!("large.csv {invoice}"), "large-requests"),
    ] {
        for is_live in [false, true] {
            let cli = TestCli::with_rows(2);
            cli.write("next.csv", "id,total\n1,1.50\n2,2.50\n");
            cli.write("respelt.csv", "id,total\n0,0.50\n01,1.50\n");
            cli.write("more.csv", "id,total\n0,0.50\n1,1.50\nmine,9\n");
            cli.write("large.csv", format!("id,total\n0,{}\n", "x".repeat(2 << 20)));
            let run = |arguments: &str| {
                let mut command = cli.command(&format!("batch --out out {arguments}"));
                if is_live { cli.live(command) } else { command.output().into() }
            };
            cli.run("ledger create out").expect(0, "");
            run(&format!("rows.csv {invoice}")).expect(0, "2 rendered now");
            cli.write("out/mine.pdf", "somebody's file");

            let (report, requests) = (cli.report(), cli.api.requests().len());
            for mode in ["", "--dry-run", "--check"] {
                run(&format!("{arguments} {mode}")).expect(2, &format!("--accept {kind}"));
            }
            assert_eq!((cli.report(), cli.api.requests().len()), (report, requests));
        }
    }
}

#[test]
fn key_that_a_rule_leaves_out_or_that_was_erased_is_not_lacking() {
    let cli = TestCli::with_rows(3);
    cli.batch("rows.csv").expect(0, "3 rendered now");
    cli.run("erase out 2 --yes").expect(0, "Deleted");
    cli.write("rows.csv", "id,total\n0,0.50\n1,void\n3,3.50\n");
    cli.batch("rows.csv --skip total=void").expect(0, "(1 rendered now)");
}

#[test]
fn live_run_after_a_sandbox_run_names_its_target_and_no_other_template() {
    let cli = TestCli::with_rows(3);
    cli.batch("rows.csv").expect(0, "3 new documents of billing/invoice, in `sandbox`");
    cli.run("ledger create out").expect(0, "");
    cli.write("rows.csv", "id,total\n0,0.50\n1,1.50\n2,void\n");
    let Exit { stdout, stderr, .. } =
        cli.live(cli.batch_command("rows.csv --skip total=void")).expect(0, "2 rendered now");
    let first = format!(
        "This run pays for 2 new documents of billing/invoice, in `live` at {}.\nLedger: out",
        cli.api.url()
    );
    assert!(stderr.starts_with(&first), "{stderr}");
    assert!(!format!("{stdout}{stderr}").contains("template"), "{stdout}{stderr}");
    // The sandbox PDF of the void invoice is gone too.
    assert_eq!(Vec::from_iter(cli.pdfs("out").into_keys()), ["0.pdf", "1.pdf"]);
    cli.run("report out --check").expect(0, "2 done");
}

#[test]
fn folder_that_has_moved_with_its_ledger_is_not_sent_to_the_old_path() {
    let cli = TestCli::with_rows(1);
    fs::create_dir(cli.path("old")).unwrap();
    cli.run("ledger create sqlite://old/all.sqlite").expect(0, "");
    let batch = |root: &str| {
        let flags = format!("rows.csv --out {root}/out --ledger sqlite://{root}/all.sqlite");
        cli.live(cli.batch_command(&flags))
    };
    batch("old").expect(0, "1 rendered now");
    fs::rename(cli.path("old"), cli.path("new")).unwrap();

    let refusal = batch("new").expect(2, "a ledger that is no longer at").stderr;
    let fix = refusal.split('`').find_map(|it| it.strip_prefix("polipage ")).unwrap();
    cli.run(fix).expect(0, "Keys restored: 0.");
    batch("new").expect(0, "0 rendered now");
}

#[test]
fn each_period_is_a_document_of_its_own() {
    let cli = TestCli::new();
    let remind = |due: u32, period: &str| {
        cli.write("due.csv", format!("id,due\nC-1,{due}\n"));
        cli.batch(&format!("due.csv --ledger sqlite://all.sqlite --period {period} --out {period}"))
    };
    remind(5, "2027-01").expect(0, "1 rendered now");
    remind(7, "2027-02").expect(0, "1 rendered now");
    remind(7, "2027-02").expect(0, "0 rendered now");
    remind(7, "2027-2").expect(2, "looks like \"C-1+2027-02\"");
    assert_eq!(Vec::from_iter(cli.pdfs("2027-02").into_keys()), ["C-1+2027-02.pdf"]);
}

#[test]
fn wrong_key_column_is_refused_even_where_other_exports_are_accepted() {
    let cli = TestCli::with_rows(2);
    cli.batch("rows.csv").expect(0, "2 rendered now");
    (cli.batch("rows.csv --key total --accept other-export"))
        .expect(2, "line 2: the new key \"0.50\" has the same data as \"0\"");
}

#[test]
fn dry_run_with_no_api_key_checks_the_folder_too() {
    let cli = TestCli::with_rows(2);
    let dry_run = || {
        Exit::from(cli.batch_command("rows.csv --dry-run").env_remove("POLI_PAGE_API_KEY").output())
    };
    dry_run().expect(0, "2 new, 0 already paid");
    fs::create_dir(cli.path("out")).unwrap();
    cli.write("out/1.pdf", "somebody's file");
    dry_run().expect(2, "--accept taken-names");
}
