//! Tests that an erasure is permanent, even with concurrent runs and other folders.

use std::time::Duration;

use polipage::testing::Fault;

use crate::support::{Exit, TestCli, until};

#[test]
fn running_batch_neither_renders_an_erased_key_nor_brings_its_pdf_back() {
    let cli = TestCli::with_rows(3);
    cli.api.inject(Fault::latency(Duration::from_secs(5)).on("download"));
    let run = cli.batch_command("rows.csv --concurrency 1").spawn().unwrap();
    until(|| cli.api.requests().iter().any(|request| request.operation == "download"));
    for key in [2, 0] {
        cli.run(&format!("erase out {key} --yes")).expect(0, "");
    }
    Exit::from(run.wait_with_output()).expect(0, "erased, and are not rendered again: 2");
    assert_eq!(Vec::from_iter(cli.pdfs("out").into_keys()), ["1.pdf"]);
    assert_eq!(Vec::from_iter(cli.api.documents().iter().map(|it| it.is_deleted)), [true, false]);
    cli.run("report out").expect(0, "2 erased");
}

#[test]
fn pdf_that_a_killed_run_saved_under_another_name_is_erased() {
    let cli = TestCli::with_rows(1);
    cli.api.inject(Fault::latency(Duration::from_secs(600)).on("download"));
    let run = cli.batch_command("rows.csv --name 'Ada {id}'").spawn().unwrap();
    until(|| cli.api.requests().len() == 2);
    cli.kill(run);
    // This simulates a kill just after the file was renamed.
    cli.write("out/Ada 0.pdf", &cli.api.documents()[0].pdf);
    cli.run("erase out 0 --yes").expect(0, "Deleted");
    assert!(cli.pdfs("out").is_empty() && !cli.report()[0].to_string().contains("Ada"));
}

#[test]
fn erasure_reaches_other_folders_on_the_ledger() {
    let cli = TestCli::with_rows(2);
    let batch =
        |out: &str| cli.batch(&format!("rows.csv --out {out} --ledger sqlite://shared.sqlite"));
    batch("out").expect(0, "2 rendered now");
    batch("theirs").expect(0, "0 rendered now");
    cli.run("erase out 0 --yes").expect(0, "Deleted");

    cli.run("report theirs").expect(1, "it was erased, and its PDF is still here");
    batch("theirs --dry-run").expect(0, "1 erased");
    for out in ["theirs", "new"] {
        let exit = batch(out).expect(0, "key \"0\", was erased");
        assert!(!exit.stdout.contains("Next:"), "{exit:?}");
        assert_eq!(Vec::from_iter(cli.pdfs(out).into_keys()), ["1.pdf"]);
        cli.run(&format!("report {out}")).expect(0, "1 erased");
    }
    assert_eq!(cli.api.documents().len(), 2);
}

#[test]
fn batch_is_incomplete_while_an_erased_keys_document_is_stored() {
    let cli = TestCli::with_rows(2);
    cli.api.inject(Fault::lost_answer());
    cli.batch("rows.csv --concurrency 1").expect(1, "1 in doubt");
    cli.run("erase out 0 --yes").expect(1, "there may be another document");
    cli.resolve("out 0", &format!("--document {}", cli.api.documents()[0].document_id))
        .expect(0, "stays erased");
    cli.api.inject(Fault::error("FORBIDDEN").on("delete_document"));
    cli.run("erase out 1 --yes").expect(1, "Not deleted");
    for key in [0, 1] {
        cli.run("report out")
            .expect(1, &format!("\"{key}\": it was erased, and a document of it is still stored"));
        cli.run(&format!("erase out {key} --yes")).expect(0, "Deleted");
    }
    cli.run("report out").expect(0, "2 erased");
}

#[test]
fn erasing_again_deletes_no_other_keys_pdf() {
    let cli = TestCli::new();
    cli.write("rows.csv", "id,name\na,b\nb,c\n");
    cli.batch("rows.csv --name {name}").expect(0, "2 of 2");
    for _ in 0..2 {
        cli.run("erase out b --yes").expect(0, "Deleted");
    }
    assert_eq!(Vec::from_iter(cli.pdfs("out").into_keys()), ["b.pdf"]);
}

#[test]
fn ledger_that_has_forgotten_an_erasure_is_detected() {
    let cli = TestCli::with_rows(1);
    cli.batch("rows.csv").expect(0, "1 of 1");
    let backup = cli.read("out/ledger.sqlite");
    cli.run("erase out 0 --yes").expect(0, "Deleted");
    for older in [backup, Vec::new()] {
        cli.write("out/ledger.sqlite", older);
        cli.run("report out").expect(1, "`polipage ledger restore out`");
        cli.batch("rows.csv --render-forgotten").expect(0, "(0 rendered now)");
        cli.run("report out").expect(0, "1 erased");
    }
}

/// Runs three months on one ledger. January repeats the key 1, and February has only Bo.
fn quarter() -> TestCli {
    let cli = TestCli::new();
    for (month, rows) in [
        ("december", "1,ada@example.com\n2,bo@example.com\n"),
        ("january", "1,ada@example.com\n3,Ada@Example.com\n"),
        ("february", "4,bo@example.com\n"),
    ] {
        cli.write(&format!("{month}.csv"), format!("id,mail\n{rows}"));
        month_end(&cli, month, "--carry mail").expect(0, "documents done");
    }
    cli
}

fn month_end(cli: &TestCli, month: &str, flags: &str) -> Exit {
    cli.batch(&format!(
        "{month}.csv --out {month} --ledger sqlite://all.sqlite --concurrency 1 {flags}"
    ))
}

fn deleted(cli: &TestCli) -> Vec<bool> {
    cli.api.documents().iter().map(|it| it.is_deleted).collect()
}

#[test]
fn customer_is_erased_in_every_folder_by_a_carried_column_or_by_its_keys() {
    for selection in ["--where Mail=ada@example.com", "1 3"] {
        let cli = quarter();
        let erase = format!("erase december january february {selection}");
        cli.run(&erase)
            .expect(2, r#""1" in december, of "1", "3" in january and the stored documents, 2 of"#);
        assert_eq!(deleted(&cli), [false; 4]);

        let exit = cli.run(&format!("{erase} --yes")).expect(0, "");
        assert_eq!(
            (exit.stdout.lines().count(), deleted(&cli)),
            (2, vec![true, false, true, false])
        );
        let register =
            cli.run("report december january february --check --format csv").expect(0, "");
        // A hash or an id may have these letters too, among others.
        let mut message = register.stdout.split(|c: char| !c.is_alphanumeric());
        assert!(
            !message.any(|it| it.eq_ignore_ascii_case("ada")) && cli.pdfs("january").is_empty()
        );
    }
}

#[test]
fn typo_in_a_folder_a_key_or_a_value_erases_nothing() {
    let cli = quarter();
    for (arguments, message) in [
        ("december januray 1", "no key \"januray\""),
        ("december januray --where mail=ada@example.com", "januray has no report.jsonl"),
        ("december january", "name the keys after the folders"),
        ("december --where mail=ada@example.org", "no key carries"),
        ("december --where email=ada@example.com", "do not carry `email`"),
    ] {
        cli.run(&format!("erase {arguments} --yes")).expect(2, message);
    }
    assert_eq!(deleted(&cli), [false; 4]);
}

#[test]
fn keys_that_cannot_be_searched_or_were_corrected_are_named_and_not_erased() {
    let cli = quarter();
    cli.write("march.csv", "id,mail\n3,Ada@Example.com\n5,ada@example.com\n");
    month_end(&cli, "march", "").expect(0, "1 rendered now");
    cli.run("ledger reissue december 1").expect(0, "");
    cli.write("december.csv", "id,mail\n1,cy@example.com\n2,bo@example.com\n");
    month_end(&cli, "december", "--carry mail").expect(0, "1 rendered now");

    (cli.run("erase december january march --where mail=ada@example.com --yes"))
        .expect(1, "in march that do not carry `mail`, and were not searched: \"5\".")
        .expect(1, "or is in another folder, and that were not erased: \"1\".");
    assert_eq!(deleted(&cli), [false, false, true, false, false, false]);
    assert_eq!(Vec::from_iter(cli.pdfs("march").into_keys()), ["5.pdf"]);
}

#[test]
fn erasure_by_a_value_that_failed_halfway_is_finished_by_the_same_command() {
    let cli = quarter();
    let erase = "erase december --where mail=ada@example.com --yes";
    cli.api.inject(Fault::error("FORBIDDEN").on("delete_document"));
    cli.run(erase).expect(1, "Not deleted");
    cli.run(erase).expect(0, "Deleted");
    assert_eq!(deleted(&cli), [true, false, false, false]);
}

#[test]
fn same_key_of_another_customer_is_not_erased() {
    let cli = quarter();
    cli.write("other.csv", "id,mail\n1,cy@example.com\n");
    cli.batch("other.csv --carry mail --out own").expect(0, "1 rendered now");
    month_end(&cli, "other", "--carry mail").expect(1, "a conflict");

    (cli.run("erase other own --where mail=cy@example.com --yes")).expect(1, "were not erased");
    assert_eq!(deleted(&cli), [false, false, false, false, true]);
    cli.batch("other.csv --carry mail --out own2").expect(0, "1 rendered now");
    cli.run("erase december own2 --where mail=ada@example.com --yes").expect(0, "Deleted");
    assert_eq!(deleted(&cli), [true, false, false, false, true, false]);
}
