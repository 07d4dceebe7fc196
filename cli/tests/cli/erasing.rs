//! `erase` holds, whatever else is at work.

use std::time::Duration;

use polipage::testing::Fault;

use crate::support::{Desk, Ended, until};

#[test]
fn running_batch_neither_renders_an_erased_key_nor_brings_its_pdf_back() {
    let desk = Desk::with_rows(3);
    desk.api.inject(Fault::latency(Duration::from_secs(5)).on("download"));
    let run = desk.batch_command("rows.csv --concurrency 1").spawn().unwrap();
    until(|| desk.api.requests().iter().any(|request| request.operation == "download"));
    for key in [2, 0] {
        desk.run(&format!("erase out {key} --yes")).expect(0, "");
    }
    Ended::from(run.wait_with_output()).expect(0, "erased, and are not rendered again: 2");
    assert_eq!(Vec::from_iter(desk.pdfs("out").into_keys()), ["1.pdf"]);
    assert_eq!(Vec::from_iter(desk.api.documents().iter().map(|it| it.is_deleted)), [true, false]);
    desk.run("report out").expect(0, "2 erased");
}

#[test]
fn pdf_that_a_killed_run_saved_under_another_name_is_erased() {
    let desk = Desk::with_rows(1);
    desk.api.inject(Fault::latency(Duration::from_secs(600)).on("download"));
    let run = desk.batch_command("rows.csv --name 'Ada {id}'").spawn().unwrap();
    until(|| desk.api.requests().len() == 2);
    desk.kill(run);
    // As if the kill had come just after the file was renamed.
    desk.write("out/Ada 0.pdf", &desk.api.documents()[0].pdf);
    desk.run("erase out 0 --yes").expect(0, "Deleted");
    assert!(desk.pdfs("out").is_empty() && !desk.report()[0].to_string().contains("Ada"));
}

#[test]
fn colleagues_folder_learns_of_the_erasure() {
    let desk = Desk::with_rows(2);
    let batch =
        |out: &str| desk.batch(&format!("rows.csv --out {out} --ledger sqlite://shared.sqlite"));
    batch("out").expect(0, "2 rendered now");
    batch("theirs").expect(0, "0 rendered now");
    desk.run("erase out 0 --yes").expect(0, "Deleted");

    desk.run("report theirs").expect(1, "it was erased, and its PDF is still here");
    batch("theirs --dry-run").expect(0, "1 erased");
    for out in ["theirs", "new"] {
        let ended = batch(out).expect(0, "key \"0\", was erased");
        assert!(!ended.stdout.contains("Next:"), "{ended:?}");
        assert_eq!(Vec::from_iter(desk.pdfs(out).into_keys()), ["1.pdf"]);
        desk.run(&format!("report {out}")).expect(0, "1 erased");
    }
    assert_eq!(desk.api.documents().len(), 2);
}

#[test]
fn month_is_not_whole_while_an_erased_keys_document_is_stored() {
    let desk = Desk::with_rows(2);
    desk.api.inject(Fault::lost_answer());
    desk.batch("rows.csv --concurrency 1").expect(1, "1 in doubt");
    desk.run("erase out 0 --yes").expect(1, "there may be another document");
    desk.resolve("out 0", &format!("--document {}", desk.api.documents()[0].document_id))
        .expect(0, "stays erased");
    desk.api.inject(Fault::error("FORBIDDEN").on("delete_document"));
    desk.run("erase out 1 --yes").expect(1, "Not deleted");
    for key in [0, 1] {
        desk.run("report out")
            .expect(1, &format!("\"{key}\": it was erased, and a document of it is still stored"));
        desk.run(&format!("erase out {key} --yes")).expect(0, "Deleted");
    }
    desk.run("report out").expect(0, "2 erased");
}

#[test]
fn erasing_again_deletes_no_other_keys_pdf() {
    let desk = Desk::new();
    desk.write("rows.csv", "id,name\na,b\nb,c\n");
    desk.batch("rows.csv --name {name}").expect(0, "2 of 2");
    for _ in 0..2 {
        desk.run("erase out b --yes").expect(0, "Deleted");
    }
    assert_eq!(Vec::from_iter(desk.pdfs("out").into_keys()), ["b.pdf"]);
}

#[test]
fn ledger_that_has_forgotten_an_erasure_is_found_out() {
    let desk = Desk::with_rows(1);
    desk.batch("rows.csv").expect(0, "1 of 1");
    let backup = desk.read("out/ledger.sqlite");
    desk.run("erase out 0 --yes").expect(0, "Deleted");
    for older in [backup, Vec::new()] {
        desk.write("out/ledger.sqlite", older);
        desk.run("report out").expect(1, "`polipage ledger restore out`");
        desk.batch("rows.csv --render-forgotten").expect(0, "(0 rendered now)");
        desk.run("report out").expect(0, "1 erased");
    }
}

/// Three months on one ledger. January repeats the key 1, and February has only Bo.
fn quarter() -> Desk {
    let desk = Desk::new();
    for (month, rows) in [
        ("december", "1,ada@example.com\n2,bo@example.com\n"),
        ("january", "1,ada@example.com\n3,Ada@Example.com\n"),
        ("february", "4,bo@example.com\n"),
    ] {
        desk.write(&format!("{month}.csv"), format!("id,mail\n{rows}"));
        month_end(&desk, month, "--carry mail").expect(0, "documents done");
    }
    desk
}

fn month_end(desk: &Desk, month: &str, flags: &str) -> Ended {
    desk.batch(&format!(
        "{month}.csv --out {month} --ledger sqlite://all.sqlite --concurrency 1 {flags}"
    ))
}

fn deleted(desk: &Desk) -> Vec<bool> {
    desk.api.documents().iter().map(|it| it.is_deleted).collect()
}

#[test]
fn customer_is_erased_in_every_folder_by_a_carried_column_or_by_its_keys() {
    for selection in ["--where Mail=ada@example.com", "1 3"] {
        let desk = quarter();
        let erase = format!("erase december january february {selection}");
        desk.run(&erase)
            .expect(2, r#""1" in december, of "1", "3" in january and the stored documents, 2 of"#);
        assert_eq!(deleted(&desk), [false; 4]);

        let ended = desk.run(&format!("{erase} --yes")).expect(0, "");
        assert_eq!(
            (ended.stdout.lines().count(), deleted(&desk)),
            (2, vec![true, false, true, false])
        );
        let register =
            desk.run("report december january february --check --format csv").expect(0, "");
        // A hash or an id may have these letters too, among others.
        let mut words = register.stdout.split(|c: char| !c.is_alphanumeric());
        assert!(!words.any(|it| it.eq_ignore_ascii_case("ada")) && desk.pdfs("january").is_empty());
    }
}

#[test]
fn slip_in_a_folder_a_key_or_a_value_erases_nothing() {
    let desk = quarter();
    for (arguments, words) in [
        ("december januray 1", "no key \"januray\""),
        ("december januray --where mail=ada@example.com", "januray has no report.jsonl"),
        ("december january", "name the keys after the folders"),
        ("december --where mail=ada@example.org", "no key carries"),
        ("december --where email=ada@example.com", "do not carry `email`"),
    ] {
        desk.run(&format!("erase {arguments} --yes")).expect(2, words);
    }
    assert_eq!(deleted(&desk), [false; 4]);
}

#[test]
fn keys_that_cannot_be_searched_or_were_corrected_are_named_and_not_erased() {
    let desk = quarter();
    desk.write("march.csv", "id,mail\n3,Ada@Example.com\n5,ada@example.com\n");
    month_end(&desk, "march", "").expect(0, "1 rendered now");
    desk.run("ledger reissue december 1").expect(0, "");
    desk.write("december.csv", "id,mail\n1,cy@example.com\n2,bo@example.com\n");
    month_end(&desk, "december", "--carry mail").expect(0, "1 rendered now");

    (desk.run("erase december january march --where mail=ada@example.com --yes"))
        .expect(1, "in march that do not carry `mail`, and were not searched: \"5\".")
        .expect(1, "or is in another folder, and that were not erased: \"1\".");
    assert_eq!(deleted(&desk), [false, false, true, false, false, false]);
    assert_eq!(Vec::from_iter(desk.pdfs("march").into_keys()), ["5.pdf"]);
}

#[test]
fn erasure_by_a_value_that_failed_halfway_is_finished_by_the_same_command() {
    let desk = quarter();
    let erase = "erase december --where mail=ada@example.com --yes";
    desk.api.inject(Fault::error("FORBIDDEN").on("delete_document"));
    desk.run(erase).expect(1, "Not deleted");
    desk.run(erase).expect(0, "Deleted");
    assert_eq!(deleted(&desk), [true, false, false, false]);
}

#[test]
fn same_key_of_another_customer_is_not_erased() {
    let desk = quarter();
    desk.write("other.csv", "id,mail\n1,cy@example.com\n");
    desk.batch("other.csv --carry mail --out own").expect(0, "1 rendered now");
    month_end(&desk, "other", "--carry mail").expect(1, "a conflict");

    (desk.run("erase other own --where mail=cy@example.com --yes")).expect(1, "were not erased");
    assert_eq!(deleted(&desk), [false, false, false, false, true]);
    desk.batch("other.csv --carry mail --out own2").expect(0, "1 rendered now");
    desk.run("erase december own2 --where mail=ada@example.com --yes").expect(0, "Deleted");
    assert_eq!(deleted(&desk), [true, false, false, false, true, false]);
}
