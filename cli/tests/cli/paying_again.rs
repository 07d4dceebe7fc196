//! Tests that a key is paid for again only after an explicit decision.

use polipage::testing::Fault;

use crate::support::{Exit, LIVE_KEY, TestCli};

const SHARED: &str = "--ledger sqlite://all.sqlite";

fn live(cli: &TestCli, base_url: &str, command: &str) -> Exit {
    let mut command = match command.strip_prefix("batch ") {
        Some(flags) => cli.batch_command(&format!("rows.csv {flags}")),
        None => cli.command(command),
    };
    command.env("POLI_PAGE_API_KEY", LIVE_KEY).env("POLI_PAGE_BASE_URL", base_url).output().into()
}

#[test]
fn live_run_starts_no_ledger() {
    let cli = TestCli::with_rows(1);
    let live = |command: &str| live(&cli, cli.api.url(), command);
    cli.write("data.json", "{}");
    let render = "render data.json --project p --template t --out a.pdf --key k";
    for command in ["batch --limit 1", "batch --dry-run", "batch --check", render] {
        live(&format!("{command} {SHARED}")).expect(2, "run `polipage ledger create sqlite:///");
    }
    live("batch --out own").expect(2, "run `polipage ledger create own`");
    assert_eq!(std::fs::read_dir(cli.path("")).unwrap().count(), 2);

    // A sandbox run creates the file, but not the ledger for live documents.
    cli.batch(&format!("rows.csv {SHARED}")).expect(0, "1 rendered now");
    live(&format!("batch {SHARED}")).expect(2, "has no ledger for live documents");
    live("ledger create sqlite://all.sqlite").expect(0, "is created");
    live(&format!("batch {SHARED}")).expect(0, "1 rendered now");
    live(&format!("batch {SHARED} --out next")).expect(0, "0 rendered now");
    live("batch --ledger sqlite://al.sqlite --out misspelt").expect(2, "ledger create");
    assert_eq!(cli.api.documents().len(), 2);
}

#[test]
fn every_folder_follows_when_the_api_has_moved() {
    let cli = TestCli::with_rows(2);
    let (old, new) = (cli.api.url(), &cli.api.url().replace("127.0.0.1", "localhost"));
    live(&cli, old, "ledger create sqlite://all.sqlite").expect(0, "");
    for out in ["out", "theirs"] {
        live(&cli, old, &format!("batch {SHARED} --out {out}")).expect(0, "2 of 2");
    }
    live(&cli, new, &format!("batch {SHARED}")).expect(2, "`polipage ledger move`");
    live(&cli, new, &format!("batch {SHARED} --out next")).expect(2, &format!("--from {old}`"));
    live(&cli, new, "ledger create sqlite://all.sqlite").expect(2, "`polipage ledger move`");

    live(&cli, new, "ledger move out").expect(0, &format!("to {new}: 2."));
    live(&cli, new, "report out theirs").expect(0, "paid for once");
    for out in ["out", "theirs", "next"] {
        live(&cli, new, &format!("batch {SHARED} --out {out}")).expect(0, "(0 rendered now)");
    }
    live(&cli, old, &format!("batch {SHARED} --out late")).expect(2, &format!("is for {new}"));
    assert_eq!(
        (&cli.report()[0]["base_url"], cli.api.documents().len()),
        (&new.as_str().into(), 2)
    );
}

#[test]
fn retry_in_doubt_pays_once_more_for_each_key_that_was_in_doubt_and_for_no_other() {
    let cli = TestCli::with_rows(2);
    cli.api.inject(Fault::lost_answer().on("render").always());
    cli.batch("rows.csv --only 0").expect(1, "1 in doubt");
    cli.batch("rows.csv --retry-in-doubt").expect(1, "2 in doubt");
    assert_eq!(Vec::from_iter(cli.stored().values().map(Vec::len)), [2, 1]);
}

#[test]
fn unchanged_row_is_rendered_once_more_and_its_old_pdf_is_kept() {
    let cli = TestCli::with_rows(2);
    cli.batch("rows.csv --concurrency 1").expect(0, "2 rendered now");
    cli.run("ledger reissue out 0 --unchanged").expect(0, "with the same data");
    cli.batch("rows.csv --check").expect(0, "1 new, 1 already paid");
    for rendered in ["(1 rendered now)", "(0 rendered now)"] {
        cli.batch("rows.csv").expect(0, rendered);
    }
    let documents = cli.api.documents();
    assert_eq!(cli.read("out/0.pdf"), documents[2].pdf);
    assert_eq!(
        cli.read(&format!("out/superseded/{}.pdf", documents[0].document_id)),
        documents[0].pdf
    );
    cli.run("report out --check").expect(0, "2 done");
}

#[test]
fn kept_document_keeps_its_name_and_values_and_a_further_change_is_a_conflict() {
    let cli = TestCli::new();
    let run = |town: &str| {
        cli.write("rows.csv", format!("id,town\n1,{town}\n"));
        cli.batch("rows.csv --name '{id} {town}' --carry town")
    };
    run("Bath").expect(0, "1 rendered now");
    cli.run("ledger keep out 1").expect(2, "had no conflict in the last run");
    run("York").expect(1, "`polipage ledger keep out KEY`");
    cli.run("ledger keep out 1").expect(0, "keeps its document");
    cli.run("report out").expect(0, "1 done");

    std::fs::remove_file(cli.path("out/1 Bath.pdf")).unwrap();
    for _ in 0..2 {
        run("York").expect(0, "(0 rendered now)");
        assert_eq!(Vec::from_iter(cli.pdfs("out").into_keys()), ["1 Bath.pdf"]);
        assert_eq!(cli.report()[0]["carried"]["town"], "Bath");
    }
    let other = "rows.csv --name '{id} {town}' --ledger sqlite://out/ledger.sqlite --out next";
    cli.batch(other).expect(0, "(0 rendered now)");
    assert_eq!(Vec::from_iter(cli.pdfs("next").into_keys()), ["1.pdf"]);
    run("Hull").expect(1, "in `town`");
    assert_eq!(cli.api.documents().len(), 1);
}

#[test]
fn key_that_was_corrected_through_another_folder_is_done_and_its_old_row_never_pays() {
    let cli = TestCli::with_rows(1);
    cli.write("corrected.csv", "id,total\n0,7\n");
    let batch = |rows: &str, out: &str| cli.batch(&format!("{rows}.csv {SHARED} --out {out}"));
    batch("rows", "out").expect(0, "1 rendered now");
    batch("corrected", "january").expect(1, "a conflict");
    cli.run("ledger reissue january 0").expect(0, "");
    batch("corrected", "january").expect(0, "1 rendered now");

    let new = &cli.api.documents()[1].document_id;
    cli.run("report out --check --format csv")
        .expect(0, "corrected through another folder")
        .expect(0, new);
    cli.run("ledger reissue out 0").expect(0, "");
    std::fs::remove_file(cli.path("out/0.pdf")).unwrap();
    batch("rows", "out").expect(0, "(0 rendered now)").expect(0, "through another folder");
    batch("rows", "january").expect(1, "the data from before its correction");
    assert_eq!(
        (cli.api.documents().len(), &cli.report()[0]["corrected_by"]),
        (2, &new.as_str().into())
    );

    cli.run("ledger reissue january 0 --revert").expect(0, "");
    batch("rows", "january").expect(0, "1 rendered now");
    cli.run("report out --check").expect(0, "through another folder");
    batch("rows", "out").expect(0, "(0 rendered now)");
    cli.run("report out january --check").expect(0, "paid for once");
}

#[test]
fn payment_after_a_rollback_is_reported_as_a_second_one() {
    let cli = TestCli::with_rows(2);
    let batch = |flags: &str| cli.batch(&format!("rows.csv {SHARED} {flags}"));
    batch("--only 0").expect(0, "1 rendered now");
    let backup = cli.read("all.sqlite");
    batch("").expect(0, "1 rendered now");
    cli.write("all.sqlite", backup);
    batch("--out january").expect(0, "1 rendered now");

    let twice = "paid for in more than one folder: \"1\" in out and january";
    cli.run("report out january").expect(1, twice).expect(1, "has forgotten: 1");
    batch("").expect(2, "has forgotten: 1");
    for out in ["out", "january"] {
        cli.run(&format!("ledger restore {out}")).expect(0, "");
        batch(&format!("--out {out}")).expect(0, "(0 rendered now)");
    }
    cli.run("report out january").expect(1, twice);
    assert_eq!(cli.run("report january --json").json()["documents"], 3);
}

#[test]
fn pruning_or_forgetting_hides_no_rollback() {
    let cli = TestCli::with_rows(2);
    cli.batch("rows.csv --only 0").expect(0, "");
    let backup = cli.read("out/ledger.sqlite");
    cli.batch("rows.csv").expect(0, "");
    cli.write("out/ledger.sqlite", backup);
    cli.run("ledger prune out --older-than 400d --yes").expect(2, "`polipage ledger restore out`");
    for key in [0, 1] {
        cli.run(&format!("ledger forget out {key} --yes")).expect(0, "");
    }
    assert_eq!(cli.run("report out --json").expect(1, "").json()["forgotten"], 1);
}

#[test]
fn changed_row_of_a_key_in_doubt_is_sent_to_resolve() {
    let cli = TestCli::with_rows(1);
    cli.api.inject(Fault::lost_answer());
    cli.batch("rows.csv").expect(1, "1 in doubt");
    cli.write("rows.csv", "id,total\n0,7\n");
    let exit = cli
        .batch("rows.csv --retry-in-doubt --accept changed-data")
        .expect(1, "0 failed, 1 in doubt");
    assert!(!exit.stdout.contains("reissue") && cli.api.documents().len() == 1, "{exit:?}");
}

#[test]
fn conflict_with_a_doubt_ends_when_another_folder_clears_that() {
    let cli = TestCli::with_rows(1);
    cli.api.inject(Fault::lost_request());
    cli.batch(&format!("rows.csv {SHARED}")).expect(1, "1 in doubt");
    cli.write("rows.csv", "id,total\n0,7\n");
    cli.batch(&format!("rows.csv {SHARED} --out next")).expect(1, "1 in doubt");
    cli.resolve("out 0", "--none").expect(0, "");
    let exit = cli.run("report next --check").expect(1, "not started");
    assert!(!exit.stdout.contains("reissue"), "{exit:?}");
}

#[test]
fn duplicate_from_before_a_correction_cannot_resolve_the_correction() {
    let cli = TestCli::with_rows(1);
    cli.api.inject(Fault::lost_answer());
    cli.batch("rows.csv").expect(1, "1 in doubt");
    cli.batch("rows.csv --retry-in-doubt").expect(0, "1 rendered now");
    cli.run("ledger reissue out 0").expect(0, "");
    cli.write("rows.csv", "id,total\n0,7\n");
    cli.api.inject(Fault::lost_answer());
    cli.batch("rows.csv").expect(1, "1 in doubt");

    let stored = cli.api.documents();
    let resolve =
        |index: usize| cli.resolve("out 0", &format!("--document {}", stored[index].document_id));
    resolve(0).expect(2, "from before this doubt");
    resolve(2).expect(0, "The key has the document");
}
