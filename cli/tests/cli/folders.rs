//! Tests that a folder's files match its records, even with concurrent commands.

use std::fs;
use std::process::Command;
use std::time::Duration;

use polipage::testing::Fault;

use crate::support::{Exit, TestCli, until};

fn names(cli: &TestCli) -> Vec<String> {
    cli.pdfs("out").into_keys().collect()
}

fn report(cli: &TestCli) -> String {
    fs::read_to_string(cli.path("out/report.jsonl")).unwrap()
}

#[test]
fn conflict_renames_no_pdf_and_a_correction_keeps_the_old_one() {
    let cli = TestCli::new();
    let run = |name: &str| {
        cli.write("rows.csv", format!("id,name\n1,{name}\n"));
        cli.batch("rows.csv --name '{id} {name}' --carry name")
    };
    run("Ada").expect(0, "1 rendered now");
    run("Bob").expect(1, "a conflict");
    assert!(names(&cli) == ["1 Ada.pdf"] && !report(&cli).contains("Bob"));

    // A correction that is refused changes nothing either.
    cli.run("ledger reissue out 1").expect(0, "");
    cli.api.inject(Fault::error("TEMPLATE_ERROR"));
    run("Bob").expect(1, "1 failed, 0 in doubt");
    assert!(names(&cli) == ["1 Ada.pdf"] && cli.report()[0]["carried"]["name"] == "Ada");

    run("Bob").expect(0, "1 rendered now");
    let old = &cli.api.documents()[0];
    assert_eq!(cli.read(&format!("out/superseded/{}.pdf", old.document_id)), old.pdf);
    assert_eq!(names(&cli), ["1 Bob.pdf"]);
    cli.run("erase out 1 --yes").expect(0, "Deleted");
    assert!(names(&cli).is_empty() && !cli.path("out/superseded").exists());
    assert!(!report(&cli).contains("Ada") && !report(&cli).contains("Bob"));
}

#[test]
fn erasing_a_key_in_doubt_deletes_no_other_keys_pdf() {
    let cli = TestCli::new();
    cli.api.inject(Fault::lost_answer());
    for (id, code) in [(1, 1), (2, 0)] {
        cli.write("rows.csv", format!("id,name\n{id},Ada\n"));
        cli.batch("rows.csv --name {name} --accept other-export").expect(code, "");
    }
    cli.run("erase out 1 --yes").expect(1, "there may be another document");
    assert_eq!(names(&cli), ["Ada.pdf"]);
}

#[test]
fn another_organizations_erasure_marks_nothing() {
    let cli = TestCli::with_rows(1);
    cli.api.strict(true);
    let batch = "batch rows.csv --project getting-started --template welcome --key id --ledger sqlite://all.sqlite";
    let theirs = |command: &str| {
        let api_key = format!("pp_sandbox_{}", "7".repeat(32));
        Exit::from(cli.command(command).env("POLI_PAGE_API_KEY", api_key).output())
    };
    cli.run(&format!("{batch} --out out")).expect(0, "1 rendered now");
    theirs(&format!("{batch} --out theirs")).expect(1, "FORBIDDEN");
    theirs("erase theirs 0 --yes").expect(1, "nothing was erased");
    cli.run(&format!("{batch} --out out")).expect(0, "1 of 1");
    assert_eq!(names(&cli), ["0.pdf"]);
}

#[test]
#[cfg(unix)]
fn erasure_beside_a_run_leaves_no_data_and_the_report_keeps_its_mode() {
    use std::os::unix::fs::PermissionsExt;

    let cli = TestCli::new();
    cli.write("rows.csv", "id,name\n1,Ada\n2,Bob\n3,Cyd\n");
    let batch = "rows.csv --name {name} --carry name --concurrency 1";
    cli.batch(&format!("{batch} --limit 1")).expect(0, "");
    let path = cli.path("out/report.jsonl");
    fs::set_permissions(&path, fs::Permissions::from_mode(0o600)).unwrap();
    cli.api.inject(Fault::latency(Duration::from_secs(600)).on("render"));
    let run = cli.batch_command(batch).spawn().unwrap();
    cli.wait_for_documents(2);

    cli.run("erase out 1 3 --yes").expect(0, "Deleted");
    assert!(!report(&cli).contains("Ada") && !report(&cli).contains("Cyd"));
    cli.kill(run);
    cli.batch(batch).expect(1, "1 in doubt");
    assert_eq!(fs::metadata(path).unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn folder_that_is_moved_away_stops_its_run() {
    let cli = TestCli::with_rows(3);
    cli.api.inject(Fault::latency(Duration::from_secs(2)).on("render"));
    let mut run = cli.batch_command("rows.csv --concurrency 1 --ledger sqlite://all.sqlite");
    let run = run.spawn().unwrap();
    cli.wait_for_documents(1);
    fs::rename(cli.path("out"), cli.path("moved")).unwrap();
    let id = &cli.api.documents()[0].document_id;
    Exit::from(run.wait_with_output())
        .expect(1, "was moved or deleted")
        .expect(1, "its new path as --out")
        .expect(1, id);
    assert_eq!(cli.api.documents().len(), 1);
    cli.batch("rows.csv --out moved --ledger sqlite://all.sqlite").expect(0, "(2 rendered now)");
}

#[test]
#[cfg(unix)]
fn run_that_is_stopped_while_it_waits_leaves_the_other_runs_key_done() {
    let cli = TestCli::with_rows(1);
    cli.api.inject(Fault::latency(Duration::from_secs(3)).on("render"));
    let first = cli.batch_command("rows.csv").spawn().unwrap();
    cli.wait_for_documents(1);
    let second = cli.batch_command("rows.csv").spawn().unwrap();
    until(|| {
        fs::read_dir(cli.path("out")).unwrap().flatten().filter(|it| it.path().is_dir()).count()
            == 2
    });
    // The first run gets its response, but the ledger is locked, so the second run cannot see it.
    let busy = cli.sql("PRAGMA busy_timeout = 9000; BEGIN EXCLUSIVE");
    until(|| report(&cli).contains(&cli.api.documents()[0].document_id));
    assert!(Command::new("kill").arg(second.id().to_string()).status().unwrap().success());
    drop(busy);
    Exit::from(first.wait_with_output()).expect(0, "1 of 1");
    second.wait_with_output().unwrap();

    cli.run("ledger restore out").expect(0, "Keys restored: 0.");
    let totals = cli.run("report out --check --json").expect(0, "").json();
    assert_eq!([&totals["documents"], &totals["doubts"]], [1, 0]);
    assert_eq!(cli.run("ledger show out 0 --json").json()["history"].as_array().unwrap().len(), 1);
}

#[test]
fn name_is_guarded_though_another_differs_from_it_only_in_letter_case() {
    let cli = TestCli::new();
    cli.write("rows.csv", "id,name\n1,smith\n2,Smith\n");
    cli.batch("rows.csv --name {name} --concurrency 1").expect(0, "2 of 2");
    cli.write("rows.csv", "id,name\n3,smith\n");
    cli.batch("rows.csv --name {name} --accept other-export").expect(2, "the PDF of the key \"1\"");

    cli.batch("rows.csv --name {name} --accept taken-names --accept other-export")
        .expect(0, "1 of 1");
    assert_eq!(cli.pdfs("out/superseded").len(), 1);
    cli.run("report out").expect(1, "1 not started");
}

#[test]
fn new_name_of_a_paid_key_overwrites_no_unknown_file() {
    let cli = TestCli::new();
    cli.write("rows.csv", "id,name\n1,smith\n");
    cli.batch("rows.csv").expect(0, "1 of 1");
    cli.write("out/smith.pdf", "somebody's file");
    cli.batch("rows.csv --name {name}").expect(2, "--accept taken-names");
    assert_eq!(cli.read("out/smith.pdf"), b"somebody's file");

    cli.write("out/smith.pdf", cli.read("out/1.pdf"));
    cli.batch("rows.csv --name {name}").expect(0, "1 of 1");
}

#[test]
fn key_whose_erasure_was_lifted_elsewhere_is_paid_for_once_with_another_template() {
    let cli = TestCli::with_rows(1);
    cli.batch("rows.csv").expect(0, "1 of 1");
    cli.run("erase out 0 --yes").expect(0, "Deleted");
    cli.run("ledger reissue sqlite://out/ledger.sqlite 0").expect(0, "");
    for rendered in ["(1 rendered now)", "(0 rendered now)"] {
        cli.run("batch rows.csv --project billing --template note --key id --out out")
            .expect(0, rendered);
    }
    assert_eq!(cli.api.documents()[1].idempotency_key.as_deref(), Some("billing/note/0"));
}

#[test]
fn document_of_another_template_that_comes_after_the_erasure_is_counted_and_deleted() {
    let cli = TestCli::with_rows(2);
    cli.batch("rows.csv").expect(0, "2 of 2");
    let batch = "batch rows.csv --project billing --template note --key id --out out --rate 1/3s --accept other-template";
    let run = cli.command(batch).spawn().unwrap();
    cli.wait_for_documents(3);
    cli.run("erase out 1 --yes").expect(0, "Deleted");
    Exit::from(run.wait_with_output()).expect(0, "");

    let totals = cli.run("report out --json").json();
    assert_eq!(totals["documents"], cli.api.documents().len());
    cli.run("erase out 1 --yes").expect(0, "Deleted");
    let kept = cli.api.documents().into_iter().filter(|it| !it.is_deleted);
    assert_eq!((kept.count(), names(&cli)), (2, vec!["0.pdf".to_owned()]));
}
