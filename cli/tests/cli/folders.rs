//! A folder's files follow from its facts, whatever else is at work in it.

use std::fs;
use std::process::Command;
use std::time::Duration;

use polipage::testing::Fault;

use crate::support::{Desk, Ended, until};

fn names(desk: &Desk) -> Vec<String> {
    desk.pdfs("out").into_keys().collect()
}

fn report(desk: &Desk) -> String {
    fs::read_to_string(desk.path("out/report.jsonl")).unwrap()
}

#[test]
fn conflict_renames_no_pdf_and_a_correction_keeps_the_old_one() {
    let desk = Desk::new();
    let run = |name: &str| {
        desk.write("rows.csv", format!("id,name\n1,{name}\n"));
        desk.batch("rows.csv --name '{id} {name}' --carry name")
    };
    run("Ada").expect(0, "1 rendered now");
    run("Bob").expect(1, "a conflict");
    assert!(names(&desk) == ["1 Ada.pdf"] && !report(&desk).contains("Bob"));

    // A correction that is refused changes nothing either.
    desk.run("ledger reissue out 1").expect(0, "");
    desk.api.inject(Fault::error("TEMPLATE_ERROR"));
    run("Bob").expect(1, "1 failed, 0 in doubt");
    assert!(names(&desk) == ["1 Ada.pdf"] && desk.report()[0]["carried"]["name"] == "Ada");

    run("Bob").expect(0, "1 rendered now");
    let old = &desk.api.documents()[0];
    assert_eq!(desk.read(&format!("out/superseded/{}.pdf", old.document_id)), old.pdf);
    assert_eq!(names(&desk), ["1 Bob.pdf"]);
    desk.run("erase out 1 --yes").expect(0, "Deleted");
    assert!(names(&desk).is_empty() && !desk.path("out/superseded").exists());
    assert!(!report(&desk).contains("Ada") && !report(&desk).contains("Bob"));
}

#[test]
fn erasing_a_key_in_doubt_deletes_no_other_keys_pdf() {
    let desk = Desk::new();
    desk.api.inject(Fault::lost_answer());
    for (id, code) in [(1, 1), (2, 0)] {
        desk.write("rows.csv", format!("id,name\n{id},Ada\n"));
        desk.batch("rows.csv --name {name} --accept other-export").expect(code, "");
    }
    desk.run("erase out 1 --yes").expect(1, "there may be another document");
    assert_eq!(names(&desk), ["Ada.pdf"]);
}

#[test]
fn another_organizations_erasure_marks_nothing() {
    let desk = Desk::with_rows(1);
    desk.api.strict(true);
    let batch = "batch rows.csv --project getting-started --template welcome --key id --ledger sqlite://all.sqlite";
    let theirs = |command: &str| {
        let api_key = format!("pp_sandbox_{}", "7".repeat(32));
        Ended::from(desk.command(command).env("POLI_PAGE_API_KEY", api_key).output())
    };
    desk.run(&format!("{batch} --out out")).expect(0, "1 rendered now");
    theirs(&format!("{batch} --out theirs")).expect(1, "FORBIDDEN");
    theirs("erase theirs 0 --yes").expect(1, "nothing was erased");
    desk.run(&format!("{batch} --out out")).expect(0, "1 of 1");
    assert_eq!(names(&desk), ["0.pdf"]);
}

#[test]
#[cfg(unix)]
fn erasure_beside_a_run_leaves_no_data_and_the_report_keeps_its_mode() {
    use std::os::unix::fs::PermissionsExt;

    let desk = Desk::new();
    desk.write("rows.csv", "id,name\n1,Ada\n2,Bob\n3,Cyd\n");
    let batch = "rows.csv --name {name} --carry name --concurrency 1";
    desk.batch(&format!("{batch} --limit 1")).expect(0, "");
    let path = desk.path("out/report.jsonl");
    fs::set_permissions(&path, fs::Permissions::from_mode(0o600)).unwrap();
    desk.api.inject(Fault::latency(Duration::from_secs(600)).on("render"));
    let run = desk.batch_command(batch).spawn().unwrap();
    desk.wait_for_documents(2);

    desk.run("erase out 1 3 --yes").expect(0, "Deleted");
    assert!(!report(&desk).contains("Ada") && !report(&desk).contains("Cyd"));
    desk.kill(run);
    desk.batch(batch).expect(1, "1 in doubt");
    assert_eq!(fs::metadata(path).unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn folder_that_is_moved_away_stops_its_run() {
    let desk = Desk::with_rows(3);
    desk.api.inject(Fault::latency(Duration::from_secs(2)).on("render"));
    let mut run = desk.batch_command("rows.csv --concurrency 1 --ledger sqlite://all.sqlite");
    let run = run.spawn().unwrap();
    desk.wait_for_documents(1);
    fs::rename(desk.path("out"), desk.path("moved")).unwrap();
    let id = &desk.api.documents()[0].document_id;
    Ended::from(run.wait_with_output())
        .expect(1, "was moved or deleted")
        .expect(1, "its new path as --out")
        .expect(1, id);
    assert_eq!(desk.api.documents().len(), 1);
    desk.batch("rows.csv --out moved --ledger sqlite://all.sqlite").expect(0, "(2 rendered now)");
}

#[test]
#[cfg(unix)]
fn run_that_is_stopped_while_it_waits_leaves_the_other_runs_key_done() {
    let desk = Desk::with_rows(1);
    desk.api.inject(Fault::latency(Duration::from_secs(3)).on("render"));
    let first = desk.batch_command("rows.csv").spawn().unwrap();
    desk.wait_for_documents(1);
    let second = desk.batch_command("rows.csv").spawn().unwrap();
    until(|| {
        fs::read_dir(desk.path("out")).unwrap().flatten().filter(|it| it.path().is_dir()).count()
            == 2
    });
    // The first run has the answer, and the ledger is too busy to tell the second of it.
    let busy = desk.sql("PRAGMA busy_timeout = 9000; BEGIN EXCLUSIVE");
    until(|| report(&desk).contains(&desk.api.documents()[0].document_id));
    assert!(Command::new("kill").arg(second.id().to_string()).status().unwrap().success());
    drop(busy);
    Ended::from(first.wait_with_output()).expect(0, "1 of 1");
    second.wait_with_output().unwrap();

    desk.run("ledger restore out").expect(0, "Keys restored: 0.");
    let totals = desk.run("report out --check --json").expect(0, "").json();
    assert_eq!([&totals["documents"], &totals["doubts"]], [1, 0]);
    assert_eq!(desk.run("ledger show out 0 --json").json()["history"].as_array().unwrap().len(), 1);
}

#[test]
fn name_is_guarded_though_another_differs_from_it_only_in_letter_case() {
    let desk = Desk::new();
    desk.write("rows.csv", "id,name\n1,smith\n2,Smith\n");
    desk.batch("rows.csv --name {name} --concurrency 1").expect(0, "2 of 2");
    desk.write("rows.csv", "id,name\n3,smith\n");
    desk.batch("rows.csv --name {name} --accept other-export")
        .expect(2, "the PDF of the key \"1\"");

    desk.batch("rows.csv --name {name} --accept taken-names --accept other-export")
        .expect(0, "1 of 1");
    assert_eq!(desk.pdfs("out/superseded").len(), 1);
    desk.run("report out").expect(1, "1 not started");
}

#[test]
fn new_name_of_a_paid_key_overwrites_no_unknown_file() {
    let desk = Desk::new();
    desk.write("rows.csv", "id,name\n1,smith\n");
    desk.batch("rows.csv").expect(0, "1 of 1");
    desk.write("out/smith.pdf", "somebody's file");
    desk.batch("rows.csv --name {name}").expect(2, "--accept taken-names");
    assert_eq!(desk.read("out/smith.pdf"), b"somebody's file");

    desk.write("out/smith.pdf", desk.read("out/1.pdf"));
    desk.batch("rows.csv --name {name}").expect(0, "1 of 1");
}

#[test]
fn key_whose_erasure_was_lifted_elsewhere_is_paid_for_once_with_another_template() {
    let desk = Desk::with_rows(1);
    desk.batch("rows.csv").expect(0, "1 of 1");
    desk.run("erase out 0 --yes").expect(0, "Deleted");
    desk.run("ledger reissue sqlite://out/ledger.sqlite 0").expect(0, "");
    for rendered in ["(1 rendered now)", "(0 rendered now)"] {
        desk.run("batch rows.csv --project billing --template note --key id --out out")
            .expect(0, rendered);
    }
    assert_eq!(desk.api.documents()[1].idempotency_key.as_deref(), Some("billing/note/0"));
}

#[test]
fn document_of_another_template_that_comes_after_the_erasure_is_counted_and_deleted() {
    let desk = Desk::with_rows(2);
    desk.batch("rows.csv").expect(0, "2 of 2");
    let batch = "batch rows.csv --project billing --template note --key id --out out --rate 1/3s --accept other-template";
    let run = desk.command(batch).spawn().unwrap();
    desk.wait_for_documents(3);
    desk.run("erase out 1 --yes").expect(0, "Deleted");
    Ended::from(run.wait_with_output()).expect(0, "");

    let totals = desk.run("report out --json").json();
    assert_eq!(totals["documents"], desk.api.documents().len());
    desk.run("erase out 1 --yes").expect(0, "Deleted");
    let kept = desk.api.documents().into_iter().filter(|it| !it.is_deleted);
    assert_eq!((kept.count(), names(&desk)), (2, vec!["0.pdf".to_owned()]));
}
