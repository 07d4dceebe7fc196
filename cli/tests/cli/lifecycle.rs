//! Tests a document's lifecycle, with the built binary against the strict fake.

use std::fs;

use polipage::testing::Fault;
use serde_json::Value;

use crate::support::{TestCli, json_lines};

const BATCH: &str = "batch december.xlsx --job month-end.toml --out out --concurrency 1";

/// The report must account for every document that the fake has stored.
#[track_caller]
fn assert_accounted(cli: &TestCli, documents: u64, doubts: u64) {
    let report = cli.run("report out --json").json();
    assert_eq!([&report["documents"], &report["doubts"]], [documents, doubts]);
    assert_eq!(cli.api.documents().len() as u64, documents + doubts);
}

fn id_of(cli: &TestCli, index: usize) -> String {
    cli.api.documents()[index].document_id.clone()
}

/// Compares the commands' output with a snapshot, after removing what differs between runs.
fn assert_transcript(name: &str, cli: &TestCli, commands: &[&str]) {
    let mut transcript = String::new();
    for command in commands {
        let exit = cli.run(command);
        transcript += &format!("$ polipage {command}\n{}", exit.stdout);
        transcript.extend(exit.stderr.lines().map(|line| format!("! {line}\n")));
        transcript += &format!("[{}]\n\n", exit.code.unwrap());
    }
    let filters = vec![
        (r"doc_[0-9a-f]{16}", "DOCUMENT"),
        (r"[0-9a-f]{64}", "HASH"),
        (r"--seen [0-9a-f]{8}", "--seen STAMP"),
        (r"eyJ[\w.-]+", "JWS"),
        (r"req_\d+", "REQUEST"),
        (r"\d{4}-\d\d-\d\dT[\d:.]+Z", "TIME"),
        (r"sqlite://\S+[/\\]", "sqlite://FOLDER/"),
        (r"127\.0\.0\.1:\d+", "ADDRESS"),
        (r"! \d+/\d+ documents.*\n|! Waiting for.*\n|\u{feff}|\r", ""),
        (r"Network request failed[^;]*", "…"),
    ];
    insta::with_settings!({ filters => filters, prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!(name, transcript);
    });
}

#[test]
fn from_publishing_to_the_exported_report() {
    let cli = TestCli::with_month_end();
    let proof = format!("{BATCH} --limit 1");
    assert_transcript(
        "proof",
        &cli,
        &["whoami", &proof, "publish billing --dry-run", "publish billing", &proof],
    );
    assert_accounted(&cli, 1, 0);

    cli.api.inject(Fault::lost_answer().on("render").times(2));
    assert_transcript(
        "doubts",
        &cli,
        &[BATCH, "report out", "ledger list out", "ledger show out 00042"],
    );
    assert_accounted(&cli, 1, 2);
    for (key, index) in [("00042", 1), ("00043", 2)] {
        cli.resolve(&format!("out {key}"), "--document doc_none").expect(1, "DOCUMENT_NOT_FOUND");
        cli.resolve(&format!("out {key}"), &format!("--document {}", id_of(&cli, 0)))
            .expect(2, "is the document of the key");
        cli.resolve(&format!("out {key}"), &format!("--document {}", id_of(&cli, index)))
            .expect(0, "for free");
    }
    assert_accounted(&cli, 3, 0);
    cli.run(BATCH).expect(0, "3 of 3 documents done (0 rendered now)");
    assert_accounted(&cli, 3, 0);

    let corrected = BATCH.replace("december", "december-corrected");
    assert_transcript(
        "reissue",
        &cli,
        &[
            &corrected,
            "ledger reissue out 00041",
            "report out",
            &corrected,
            "ledger show out 00041",
        ],
    );
    assert_accounted(&cli, 4, 0);

    let commands =
        ["erase out 00041", "erase out 00041 --yes", &corrected, "report out --check --format csv"];
    cli.run("erase out 00041").expect(2, "add --yes");
    cli.run("erase out 00041 --yes").expect(0, &format!("Deleted {}", id_of(&cli, 0)));
    assert_transcript("erase", &cli, &commands);
    assert_accounted(&cli, 4, 0);
    let deleted: Vec<_> = cli.api.documents().iter().map(|it| it.is_deleted).collect();
    assert_eq!((deleted, cli.pdfs("out").len()), (vec![true, false, false, true], 2));
    assert!(!fs::read_to_string(cli.path("out/report.jsonl")).unwrap().contains("Café"));
}

#[test]
fn stored_document_can_be_looked_at_and_deleted() {
    let cli = TestCli::with_month_end();
    cli.run("publish billing").expect(0, "");
    let render = "render --mock billing/templates/invoice/mock.json --project billing --template invoice \
        --out a.pdf --key 'no 1' --ledger sqlite://ledger.sqlite";
    cli.run(render).expect(0, "Rendered");
    let id = id_of(&cli, 0);
    let commands =
        ["get", "download", "thumbnails --format png", "proof", "delete", "delete --yes", "get"];
    let commands = commands.map(|command| format!("documents {command} {id}"));
    let before =
        [render, "verify a.pdf", "verify common.json", "ledger show sqlite://ledger.sqlite 'no 1'"];
    cli.run(&format!("documents preview {id}")).expect(0, "seller: Example Seller");
    assert!(!cli.run(&format!("documents get {id} --json")).stdout.contains("signature"));
    assert_transcript(
        "documents",
        &cli,
        &Vec::from_iter(before.into_iter().chain(commands.iter().map(String::as_str))),
    );

    assert_eq!(fs::read(cli.path(&format!("{id}.pdf"))).unwrap(), cli.api.documents()[0].pdf);
    assert!(fs::read(cli.path(&format!("{id}-1.png"))).unwrap().starts_with(b"\x89PNG"));
    assert_eq!(cli.api.documents().len(), 1);
}

#[test]
fn erased_key_in_doubt_is_reported_and_never_retried() {
    let cli = TestCli::with_rows(1);
    cli.api.inject(Fault::lost_answer());
    cli.batch("rows.csv").expect(1, "1 in doubt");
    cli.run("erase out 0 --yes").expect(1, "there may be another document");
    cli.batch("rows.csv --retry-in-doubt").expect(0, "erased, and are not rendered again: 1");
    assert_accounted(&cli, 0, 1);

    cli.resolve("out 0", &format!("--document {}", id_of(&cli, 0))).expect(0, "");
    cli.batch("rows.csv").expect(0, "erased, and are not rendered again: 1");
    cli.run("erase out 0 --yes").expect(0, "Deleted");
    assert!(cli.api.documents()[0].is_deleted);
}

#[test]
fn doubt_that_stored_nothing_is_rendered_and_pruning_asks_first() {
    let cli = TestCli::with_rows(2);
    cli.api.inject(Fault::lost_request());
    cli.batch("rows.csv --concurrency 1").expect(1, "1 in doubt");
    assert_eq!(cli.run("ledger list out --in-doubt --json").json()["key"], "0");
    cli.resolve("out 1", "--none").expect(2, "only a key in doubt");
    cli.run("ledger resolve out 0 --none").expect(2, "may have stored").expect(2, "add --seen ");
    cli.resolve("out 0", "--none").expect(0, "new again");
    assert_accounted(&cli, 1, 0);
    cli.batch("rows.csv").expect(0, "1 rendered now");

    cli.run("ledger prune out --older-than 0s").expect(2, "add --yes");
    assert_eq!(json_lines(&cli.run("ledger list out --json").stdout).len(), 2);
    cli.run("ledger prune out --older-than 0s --yes").expect(0, "Keys forgotten: 2.");
    cli.run("ledger show out 0").expect(2, "no key \"0\"");
    cli.run("ledger list sqlite://typo.sqlite").expect(2, "there is no ledger");
}

#[test]
fn key_stays_text_in_the_ledger_commands_and_in_a_spreadsheet() {
    let cli = TestCli::new();
    let keys = ["=1+1", "-2", "@a", "00123", "2026/é 1", "7", "2026-03", "50%", "MAR-12"];
    cli.write(
        "rows.json",
        keys.map(|id| serde_json::json!({ "id": id })).into_iter().collect::<Value>().to_string(),
    );
    cli.batch("rows.json").expect(0, "9 of 9");
    for key in keys {
        assert_eq!(
            cli.run(&format!("ledger show --json sqlite://out/ledger.sqlite '{key}'")).json()["key"],
            key
        );
    }
    let sheet = cli.run("report out --format csv").expect(0, "9 done").stdout;
    let cells = sheet.lines().map(|line| line.split(',').next().unwrap());
    let cells: Vec<_> = cells.map(|cell| cell.trim_matches(['\u{feff}', '"'])).collect();
    assert_eq!(
        cells,
        ["key", "'=1+1", "'-2", "'@a", "'00123", "2026/é 1", "7", "'2026-03", "'50%", "'MAR-12"]
    );

    cli.write("out/7.pdf", "changed");
    fs::remove_file(cli.path("out/@a.pdf")).unwrap();
    fs::remove_file(cli.path("out/MAR-12.pdf")).unwrap();
    fs::create_dir(cli.path("out/MAR-12.pdf")).unwrap();
    cli.run("report out --check")
        .expect(1, "cannot be read")
        .expect(1, "differs from its recorded hash")
        .expect(1, "is missing");
}

#[test]
fn decision_on_another_templates_key_leaves_the_report_alone() {
    let cli = TestCli::with_rows(1);
    cli.batch("rows.csv").expect(0, "1 of 1");
    cli.api.inject(Fault::lost_request());
    cli.run("batch rows.csv --project billing --template note --key id -o notes --ledger sqlite://out/ledger.sqlite")
        .expect(1, "1 in doubt");
    let before = cli.report();
    cli.resolve("out 0 --template note", "--none").expect(0, "new again");
    assert_eq!(cli.report(), before);
}

#[test]
fn thumbnail_that_is_paid_for_and_cannot_be_written_is_no_usage_error() {
    let cli = TestCli::with_rows(1);
    cli.batch("rows.csv").expect(0, "1 of 1");
    let id = id_of(&cli, 0);
    fs::create_dir(cli.path(&format!("{id}-1.png"))).unwrap();
    cli.run(&format!("documents thumbnails {id} --format png")).expect(1, "cannot write");
}
