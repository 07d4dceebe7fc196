//! Tests folders that releases wrote. Never regenerate a fixture: each release adds a new one.
//!
//! In each, the keys 0 and 1 are done and 2 is in doubt. In all but 32ede2a's, 1 was reissued and 3 erased.

use std::path::{Path, PathBuf};
use std::{env, fs};

use polipage::testing::Fault;

use crate::support::{ROOT, TestCli, copy, json_lines};

/// The base URL in the fixtures. The fake's port always has the same number of digits.
pub(crate) const FIXTURES_URL: &str = "http://127.0.0.1:40404";

pub(crate) fn fixtures() -> PathBuf {
    Path::new(ROOT).join("cli/tests/fixtures")
}

/// The base URL is in the report and in the ledger's scopes.
pub(crate) fn replace_base_url(folder: &Path, old: &str, new: &str) {
    let (old, new) = (old.as_bytes(), new.as_bytes());
    for path in ["report.jsonl", "ledger.sqlite"].map(|name| folder.join(name)) {
        let Ok(mut bytes) = fs::read(&path) else { continue };
        let starts: Vec<_> = (0..bytes.len()).filter(|at| bytes[*at..].starts_with(old)).collect();
        starts.into_iter().for_each(|at| bytes[at..at + old.len()].copy_from_slice(new));
        fs::write(path, bytes).unwrap();
    }
}

fn open(release: &str, rows: usize) -> TestCli {
    open_folder(&fixtures().join(format!("folder-{release}")), rows)
}

fn open_folder(folder: &Path, rows: usize) -> TestCli {
    let cli = TestCli::with_rows(rows);
    copy(folder, &cli.path("out"));
    replace_base_url(&cli.path("out"), FIXTURES_URL, cli.api.url());
    cli
}

fn assert_opens(folder: &Path, rows: usize, documents: usize) {
    let cli = open_folder(folder, rows);
    let pdfs = cli.pdfs("out");
    for _ in 0..2 {
        let report = cli.run("report out --json").expect(1, "").json();
        assert_eq!([&report["documents"], &report["doubts"], &report["done"]], [documents, 1, 2]);
        cli.batch("rows.csv")
            .expect(1, "2 of 3 documents done (0 rendered now), 0 failed, 1 in doubt");
    }
    assert!(cli.pdfs("out") == pdfs && cli.api.requests().is_empty(), "{folder:?}");
    assert!(cli.report()[..3].iter().all(|line| line["input_hash"].is_string()), "{folder:?}");
}

#[test]
fn folder_of_each_release_opens_intact_and_pays_for_nothing() {
    let paths = fs::read_dir(fixtures()).unwrap().map(|entry| entry.unwrap().path());
    let folders: Vec<_> = paths
        .filter(|path| path.file_name().unwrap().to_string_lossy().starts_with("folder-"))
        .collect();
    assert!(folders.len() >= 3, "{folders:?}");
    for folder in folders {
        let (rows, documents) = if folder.ends_with("folder-32ede2a") { (3, 2) } else { (4, 4) };
        assert_opens(&folder, rows, documents);
    }
}

/// `cargo xtask release` sets `POLIPAGE_RELEASE`, and the folder is then kept as that release's.
#[test]
fn folder_of_this_version_opens_whole_too() {
    let cli = TestCli::with_rows(4);
    cli.write("first.csv", "id,total\n0,0.50\n1,9.50\n3,3.50\n");
    cli.batch("first.csv --carry total").expect(0, "3 of 3");
    cli.run("ledger reissue out 1").expect(0, "");
    cli.write("corrected.csv", "id,total\n0,0.50\n1,1.50\n3,3.50\n");
    cli.batch("corrected.csv --carry total").expect(0, "1 rendered now");
    cli.run("erase out 3 --yes").expect(0, "Deleted");
    cli.api.inject(Fault::lost_answer().on("render"));
    cli.batch("rows.csv --carry total").expect(1, "1 in doubt");

    let folder = cli.path("out");
    replace_base_url(&folder, cli.api.url(), FIXTURES_URL);
    assert_opens(&folder, 4, 4);
    if let Ok(release) = env::var("POLIPAGE_RELEASE") {
        copy(&folder, &fixtures().join(format!("folder-{release}")));
    }
}

#[test]
fn older_report_has_no_input_hash_and_still_pays_for_nothing() {
    let cli = open("e6e03ac", 4);
    cli.write("out/ledger.sqlite", "");
    cli.batch("rows.csv").expect(2, "has forgotten: 3");
    cli.run("ledger restore out").expect(0, "Keys restored: 3.").expect(0, "the input's hash of 3");
    cli.batch("rows.csv").expect(1, "2 of 3 documents done (0 rendered now), 0 failed, 1 in doubt");
    let listed = json_lines(&cli.run("ledger list out --json").stdout);
    assert_eq!(
        Vec::from_iter(listed.iter().map(|it| &it["state"])),
        ["done", "done", "in_doubt", "erased"]
    );

    // The first run has recorded the input's hash in the ledger.
    cli.write("changed.csv", "id,total\n0,7\n");
    cli.batch("changed.csv").expect(1, "a conflict");
    assert!(cli.api.requests().is_empty());
}

#[test]
fn report_of_format_1_is_restored_with_its_template() {
    let cli = open("32ede2a", 3);
    fs::remove_file(cli.path("out/ledger.sqlite")).unwrap();
    cli.batch("rows.csv").expect(2, "`polipage ledger restore out`");
    // This fake has none of the folder's documents, like an API in another environment.
    cli.run("ledger restore out --template billing/invoice")
        .expect(1, "cannot fetch the folder's documents");
    cli.api.inject(Fault::error("DOCUMENT_GONE").times(2));
    cli.run("ledger restore out").expect(2, "with --template");
    cli.run("ledger restore out --template billing/invoice").expect(0, "Keys restored: 3.");
    cli.batch("rows.csv --dry-run").expect(0, "0 new, 2 already paid, 0 in conflict, 1 in doubt");
}

/// Those releases wrote no line for a row until it had finished.
#[test]
fn killed_run_of_a_release_is_incomplete_and_stays_in_doubt_after_a_move() {
    for (release, template) in [("32ede2a", "--template billing/invoice"), ("e6e03ac", "")] {
        let cli = open(release, 3);
        let lines = cli.report().into_iter().filter(|line| line["key"] != "2");
        cli.write("out/report.jsonl", lines.map(|line| format!("{line}\n")).collect::<String>());
        cli.run("report out").expect(1, "1 in doubt");
        cli.api.inject(Fault::error("DOCUMENT_GONE"));
        cli.run(&format!("ledger restore out --ledger sqlite://new.sqlite {template}"))
            .expect(0, "Keys restored");
        cli.batch("rows.csv --ledger sqlite://new.sqlite --dry-run")
            .expect(0, "0 new, 2 already paid, 0 in conflict, 1 in doubt");
    }
}

#[test]
fn mark_of_a_run_that_did_not_end_outlasts_other_commands() {
    let cli = open("e6e03ac", 2);
    let done = cli.report().remove(0);
    let mut marker = done.clone();
    (marker["mark"], marker["outcome"], marker["document_id"]) =
        ("started".into(), "not_started".into(), ().into());
    cli.write("out/report.jsonl", format!("{marker}\n{done}\n"));
    for command in ["ledger reissue out 0", "ledger reissue out 0 --cancel", "ledger restore out"] {
        cli.run(command).expect(0, "");
    }
    cli.run("report out").expect(1, "has not come to its end");
    cli.batch("rows.csv").expect(0, "2 of 2");
    cli.run("report out").expect(1, "2 done, 0 failed");
}

#[test]
fn pdf_that_an_older_line_does_not_name_is_erased() {
    let cli = open("e6e03ac", 3);
    let mut line = cli.report().remove(0);
    for field in ["file", "saved_as", "sha256", "document_id"] {
        line[field] = ().into();
    }
    line["outcome"] = "not_started".into();
    cli.write("out/report.jsonl", format!("{line}\n"));
    cli.api.inject(Fault::error("DOCUMENT_GONE").always());
    cli.run("erase out 0 --yes").expect(0, "Deleted");
    assert_eq!(Vec::from_iter(cli.pdfs("out").into_keys()), ["1.pdf"]);
}
