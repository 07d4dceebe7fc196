//! Tests runs that are interrupted by signals, kills and outages.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use polipage::testing::Fault;

use crate::support::{Exit, TestCli};

fn signal(child: &Child, names: &[&str]) {
    let commands: String =
        names.iter().map(|name| format!("kill -{name} {};", child.id())).collect();
    assert!(Command::new("sh").args(["-c", &commands]).status().unwrap().success());
}

fn interrupt(child: &mut Child) {
    signal(child, &["INT"]);
}

#[test]
fn hang_up_and_the_two_signals_of_timeout_stop_as_cleanly_as_ctrl_c() {
    for names in [&["HUP"][..], &["TERM", "TERM", "CONT"], &["INT", "INT"]] {
        let cli = TestCli::with_rows(20);
        cli.api.inject(Fault::latency(Duration::from_secs(2)).on("render").times(4));
        let run = cli.batch_command("rows.csv --concurrency 4").spawn().unwrap();
        cli.wait_for_documents(4);
        signal(&run, names);
        let exit = Exit::from(run.wait_with_output());
        assert!(exit.stdout.contains("0 failed, 0 in doubt"), "{exit:?}");
        // Under `nohup`, which a test runner may be, a hang-up stops nothing.
        assert!(names == ["HUP"] || exit.stdout.contains("16 not started"), "{exit:?}");
    }
}

/// The first failure holds back the rows that have not left yet. So how many of the four meet an
/// outage depends on the machine's load.
#[test]
fn run_waits_out_an_outage_or_gives_up_with_few_doubts() {
    let cli = TestCli::with_rows(60);
    let renders = || cli.api.requests().iter().filter(|it| it.operation == "render").count();
    cli.api.inject(Fault::outage(Duration::from_secs(600)));
    let exit = cli.batch("rows.csv --concurrency 4 --wait-for-api 2s").expect(1, "Stopped early");
    let lost = renders();
    assert!((1..=4).contains(&lost), "{lost} renders met the outage");
    let counts = format!("0 failed, {lost} in doubt, {} not started", 60 - lost);
    exit.expect(1, &counts).expect(1, "Waiting for the API");

    let mut command = cli.batch_command("rows.csv --concurrency 4 --wait-for-api 5m --json");
    let mut run = command.spawn().unwrap();
    let mut log = BufReader::new(run.stderr.take().unwrap()).lines();
    assert!(log.any(|line| line.unwrap().contains("Waiting for the API")));
    cli.api.clear_faults();
    let summary = Exit::from(run.wait_with_output()).expect(1, "in_doubt").json();
    let stored = cli.api.documents().len();
    let lost_in_all = renders() - stored;
    assert!((1..=4).contains(&(lost_in_all - lost)), "{lost_in_all} renders met the outage");
    assert_eq!(
        [&summary["done"], &summary["in_doubt"], &summary["failed"], &summary["not_started"]],
        [stored, lost_in_all, 0, 0]
    );
}

#[test]
fn ctrl_c_finishes_what_is_in_flight_and_the_next_run_resumes() {
    let cli = TestCli::with_rows(20);
    cli.api.inject(Fault::latency(Duration::from_secs(2)).on("render").times(4));
    let mut run = cli.batch_command("rows.csv --concurrency 4").spawn().unwrap();
    cli.wait_for_documents(4);
    interrupt(&mut run);
    Exit::from(run.wait_with_output())
        .expect(1, "4 of 20 documents done (4 rendered now), 0 failed, 0 in doubt, 16 not started")
        .expect(1, "again to resume");

    cli.batch("rows.csv").expect(0, "20 of 20 documents done (16 rendered now)");
}

#[test]
fn second_ctrl_c_stops_at_once_and_reports_the_rows_in_flight() {
    let cli = TestCli::with_rows(20);
    cli.api.inject(Fault::latency(Duration::from_secs(600)).always());
    let mut run = cli.batch_command("rows.csv --concurrency 4").spawn().unwrap();
    cli.wait_for_documents(4);
    interrupt(&mut run);
    let mut log = BufReader::new(run.stderr.take().unwrap()).lines();
    assert!(log.any(|line| line.unwrap().contains("Ctrl-C again")));
    interrupt(&mut run);
    Exit::from(run.wait_with_output()).expect(1, "0 failed, 4 in doubt, 16 not started");
    assert_eq!(cli.report()[0]["outcome"], "in_doubt");
}

#[test]
fn ctrl_c_during_one_render_says_that_it_may_be_stored() {
    let cli = TestCli::new();
    cli.write("data.json", "{}");
    cli.api.inject(Fault::latency(Duration::from_secs(600)));
    let mut run =
        cli.command("render data.json --project p --template t -o a.pdf").spawn().unwrap();
    cli.wait_for_documents(1);
    interrupt(&mut run);
    Exit::from(run.wait_with_output()).expect(1, "may pay for a second document");
}

#[test]
#[ignore = "it is slow; .ci/run runs it"]
fn five_kills_under_faults_pay_for_no_row_twice_and_leave_no_bad_file() {
    const ROWS: usize = 5000;
    let cli = TestCli::with_rows(ROWS);
    cli.api.inject(Fault::lost_answer().on("render").sometimes(0.02));
    for fault in [Fault::cut_body(), Fault::error("Forbidden")] {
        cli.api.inject(fault.on("download").sometimes(0.04));
    }
    for kill in 1..=5 {
        let mut run =
            cli.batch_command("rows.csv --concurrency 64").stderr(Stdio::null()).spawn().unwrap();
        cli.wait_for_documents(kill * 800);
        run.kill().unwrap();
        assert_eq!(run.wait().unwrap().code(), None, "the run had ended");
    }
    cli.write("out/.polipage-left.tmp", "%PDF-");
    cli.batch("rows.csv --concurrency 64").expect(1, "--retry-in-doubt");

    let (stored, pdfs, report) = (cli.stored(), cli.pdfs("out"), cli.report());
    assert!(stored.values().all(|documents| documents.len() == 1));
    assert_eq!(report.len(), ROWS);
    for (id, line) in report.iter().enumerate() {
        match pdfs.get(&format!("{id}.pdf")) {
            Some(pdf) => {
                assert!(*pdf == stored[&id.to_string()][0] && line["outcome"] == "done", "{line}")
            }
            None => assert_eq!(line["outcome"], "in_doubt", "{line}"),
        }
    }

    cli.api.clear_faults();
    cli.batch("rows.csv --retry-in-doubt").expect(0, "5000 of 5000 documents done");
    let (stored, pdfs) = (cli.stored(), cli.pdfs("out"));
    for (id, line) in cli.report().iter().enumerate() {
        let documents = &stored[&id.to_string()];
        assert!(
            documents.contains(&pdfs[&format!("{id}.pdf")])
                && documents.len() as u64 <= 1 + line["possible_duplicates"].as_u64().unwrap(),
            "{line}"
        );
    }
}

#[test]
fn temporary_file_of_a_running_program_is_not_removed() {
    let cli = TestCli::with_rows(1);
    std::fs::create_dir(cli.path("out")).unwrap();
    let [live, dead] = ["out/.polipage-live.tmp", "out/.polipage-dead.tmp"].map(|it| cli.path(it));
    let [writer, _] = [&live, &dead].map(|path| std::fs::File::create(path).unwrap());
    writer.lock().unwrap();
    cli.batch("rows.csv").expect(0, "1 of 1");
    assert_eq!((live.exists(), dead.exists()), (true, false));
}

#[test]
fn lasting_rate_limit_is_reported_and_stops_the_run() {
    let cli = TestCli::with_rows(3);
    cli.api
        .inject(Fault::error("RATE_LIMIT_EXCEEDED").retry_after(Duration::from_secs(1)).always());
    let exit = cli.batch("rows.csv --wait-for-api 2s").expect(1, "Waiting for the rate limit");
    exit.expect(1, "would fail too: RATE_LIMIT_EXCEEDED").expect(1, "0 in doubt");
    assert_eq!(cli.run("report out --json").expect(1, "").json()["doubts"], 0);
}
