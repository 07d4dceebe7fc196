//! The manual's commands do what it says.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use polipage::testing::{FakeApi, Fault};

use crate::support::{Desk, Ended, ROOT};

/// Runs a page's shell blocks in turn, in one shell that stops at the first failure.
fn run_page(desk: &Desk, page: &str) -> Ended {
    let text = fs::read_to_string(format!("{ROOT}/docs/{page}")).unwrap();
    let blocks = text.split("```sh\n").skip(1).map(|rest| rest.split("```").next().unwrap());
    let program = Path::new(env!("CARGO_BIN_EXE_polipage"));
    // `.ci/packaged` names the program that it has installed.
    let bin =
        env::var("POLIPAGE_TEST_BIN").unwrap_or(program.parent().unwrap().display().to_string());

    let mut shell = Command::new("bash");
    shell.args(["-euxo", "pipefail", "-c", &blocks.collect::<String>()]).current_dir(desk.path(""));
    shell.env("PATH", format!("{bin}:{}", env::var("PATH").unwrap()));
    shell.env("POLI_PAGE_API_KEY", FakeApi::API_KEY).env("POLI_PAGE_BASE_URL", desk.api.url());
    Ended::from(shell.output()).expect(0, "+ polipage")
}

#[test]
fn month_end_runs_from_the_workbook_to_the_report() {
    let desk = Desk::with_month_end();
    desk.api.inject(Fault::error("RATE_LIMIT_EXCEEDED").on("render"));
    run_page(&desk, "month-end.md").expect(0, "3 of 3 rows done (2 rendered now)");
    let names = ["00041 Example Café.pdf", "00042 Sample & Co.pdf"];
    assert_eq!(Vec::from_iter(desk.pdfs("december").into_keys()), names);
    assert_eq!(fs::read_to_string(desk.path("december.csv")).unwrap().lines().count(), 4);
    assert_eq!(desk.api.documents().len(), 4);
}

#[test]
fn commands_of_the_command_line_page_run() {
    let desk = Desk::with_month_end();
    run_page(&desk, "command-line.md");
    assert!(desk.api.documents().iter().any(|document| document.is_deleted));
}

#[test]
fn commands_of_the_page_on_rows_run() {
    run_page(&Desk::with_month_end(), "rows.md")
        .expect(0, r#""items":[{"name":"Tea","price":4.50}"#);
}
