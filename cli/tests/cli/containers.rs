//! The command as a container or a shared machine runs it.

use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};

use crate::support::{Desk, Ended};

#[test]
fn database_that_is_down_is_a_failure_and_no_bad_usage() {
    let (desk, url) =
        (Desk::with_rows(1), "postgres://ada:hunter2@127.0.0.1:1/db?connect_timeout=1");
    for ended in [
        desk.batch(&format!("rows.csv --ledger {url}")),
        desk.batch(&format!("rows.csv --ledger {url} --check")),
        desk.run(&format!("ledger list {url}")),
    ] {
        let ended = ended.expect(1, "check that the ledger's database is up");
        assert!(!format!("{ended:?}").contains("hunter2"), "{ended:?}");
    }
}

/// Process 1 ignores a signal that it has no handler for. The exit code shows that there is one.
#[test]
fn sigterm_stops_a_run_that_is_still_reading_its_pipe() {
    let desk = Desk::new();
    let mut run = desk.batch_command("-").stdin(Stdio::piped()).spawn().unwrap();
    let mut pipe = run.stdin.take().unwrap();
    // This is more than a pipe holds, so the run is reading once it is written.
    let rows = (0..50_000).fold("id\n".to_owned(), |text, id| text + &format!("{id}\n"));
    pipe.write_all(rows.as_bytes()).unwrap();
    assert!(Command::new("kill").arg(run.id().to_string()).status().unwrap().success());
    Ended::from(run.wait_with_output()).expect(1, "Stopped by a signal");
    assert!(desk.api.requests().is_empty() && !desk.path("out").exists());
}

#[test]
fn no_temporary_folder_is_needed() {
    let desk = Desk::with_month_end();
    for (command, words) in [
        ("publish billing", "Publishing"),
        ("batch december.xlsx --job month-end.toml --out out", "3 of 3"),
        ("report out --format csv", "Example Café"),
    ] {
        Ended::from(desk.command(command).env("TMPDIR", "/dev/null").output()).expect(0, words);
    }
}

#[test]
fn ledger_report_and_pdfs_follow_the_umask() {
    for (umask, mode) in [("002", 0o664), ("077", 0o600)] {
        let desk = Desk::with_rows(1);
        desk.batch_after(&format!("umask {umask}"), "rows.csv").expect(0, "1 of 1");
        for name in ["out/ledger.sqlite", "out/report.jsonl", "out/0.pdf"] {
            let found = fs::metadata(desk.path(name)).unwrap().permissions().mode();
            assert_eq!(found & 0o777, mode, "{name}");
        }
    }
}
