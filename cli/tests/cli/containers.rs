//! Tests the command under the conditions of a container or a shared machine.

use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};

use crate::support::{Exit, TestCli};

#[test]
fn unreachable_database_is_a_failure_and_not_a_usage_error() {
    let (cli, url) =
        (TestCli::with_rows(1), "postgres://ada:hunter2@127.0.0.1:1/db?connect_timeout=1");
    for exit in [
        cli.batch(&format!("rows.csv --ledger {url}")),
        cli.batch(&format!("rows.csv --ledger {url} --check")),
        cli.run(&format!("ledger list {url}")),
    ] {
        let exit = exit.expect(1, "check that the ledger's database is up");
        assert!(!format!("{exit:?}").contains("hunter2"), "{exit:?}");
    }
}

/// Process 1 ignores a signal that it has no handler for. The exit code shows that there is one.
#[test]
fn sigterm_stops_a_run_that_is_still_reading_its_pipe() {
    let cli = TestCli::new();
    let mut run = cli.batch_command("-").stdin(Stdio::piped()).spawn().unwrap();
    let mut pipe = run.stdin.take().unwrap();
    // This is more than a pipe holds, so the run is reading once it is written.
    let rows = (0..50_000).fold("id\n".to_owned(), |text, id| text + &format!("{id}\n"));
    pipe.write_all(rows.as_bytes()).unwrap();
    assert!(Command::new("kill").arg(run.id().to_string()).status().unwrap().success());
    Exit::from(run.wait_with_output()).expect(1, "Stopped by a signal");
    assert!(cli.api.requests().is_empty() && !cli.path("out").exists());
}

#[test]
fn no_temporary_folder_is_needed() {
    let cli = TestCli::with_month_end();
    for (command, message) in [
        ("publish billing", "Publishing"),
        ("batch december.xlsx --job month-end.toml --out out", "3 of 3"),
        ("report out --format csv", "Example Café"),
    ] {
        Exit::from(cli.command(command).env("TMPDIR", "/dev/null").output()).expect(0, message);
    }
}

#[test]
fn ledger_report_and_pdfs_follow_the_umask() {
    for (umask, mode) in [("002", 0o664), ("077", 0o600)] {
        let cli = TestCli::with_rows(1);
        cli.batch_after(&format!("umask {umask}"), "rows.csv").expect(0, "1 of 1");
        for name in ["out/ledger.sqlite", "out/report.jsonl", "out/0.pdf"] {
            let found = fs::metadata(cli.path(name)).unwrap().permissions().mode();
            assert_eq!(found & 0o777, mode, "{name}");
        }
    }
}
