//! The manual's commands do what it says.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use polipage::testing::{FakeApi, Fault};

use crate::support::{Exit, ROOT, TestCli};

/// Runs a page's shell blocks in turn, in one shell that stops at the first failure.
fn run_page(cli: &TestCli, page: &str) -> Exit {
    let text = fs::read_to_string(format!("{ROOT}/cli/{page}")).unwrap();
    let blocks = text.split("```sh\n").skip(1).map(|rest| rest.split("```").next().unwrap());
    let program = Path::new(env!("CARGO_BIN_EXE_polipage"));
    // `.ci/packaged` names the program that it has installed.
    let bin =
        env::var("POLIPAGE_TEST_BIN").unwrap_or(program.parent().unwrap().display().to_string());

    let mut shell = Command::new("bash");
    shell.args(["-euxo", "pipefail", "-c", &blocks.collect::<String>()]).current_dir(cli.path(""));
    shell.env("PATH", format!("{bin}:{}", env::var("PATH").unwrap()));
    shell.env("POLI_PAGE_API_KEY", FakeApi::API_KEY).env("POLI_PAGE_BASE_URL", cli.api.url());
    Exit::from(shell.output()).expect(0, "+ polipage")
}

#[test]
fn three_months_run_from_the_workbooks_to_the_register() {
    let cli = TestCli::with_month_end();
    cli.api.inject(Fault::error("RATE_LIMIT_EXCEEDED").on("render"));
    run_page(&cli, "docs/month-end.md")
        .expect(0, "3 of 3 documents done (2 rendered now)")
        .expect(0, "(0 by --skip 'Status=Void', 1 by --skip-totals), 3 documents.")
        .expect(0, "paid for once: \"00043\" in december and january.")
        .expect(0, "Gaps in the numbering: 00047.");
    let names = ["00041 Example Café.pdf", "00042 Sample & Co.pdf"];
    assert_eq!(Vec::from_iter(cli.pdfs("december").into_keys()), names);
    assert_eq!(cli.pdfs("december/superseded").len(), 1);
    assert_eq!(fs::read_to_string(cli.path("december.csv")).unwrap().lines().count(), 4);
    // Seven invoices, one correction and three reminders. One invoice and one reminder are erased.
    let documents = cli.api.documents();
    assert_eq!((documents.len(), documents.iter().filter(|it| it.is_deleted).count()), (11, 2));
    assert_eq!(Vec::from_iter(cli.pdfs("reminders-01").into_keys()), ["C-2+2027-01.pdf"]);

    let mut register = csv::Reader::from_path(cli.path("register.csv")).unwrap();
    let rows = register.records().map(|row| {
        let row = row.unwrap();
        Vec::from_iter(row.iter().take(7).chain(row.iter().next_back())).join("|")
    });
    let expected = [
        "'00041|2026-12-01|Example Café|cafe@example.com|Final|71.46|done|december",
        "'00042|2026-12-02|Sample & Co|sample@example.com|Final|1,280.00|done|december",
        "'00043||||||erased|december",
        "'00044|2027-01-05|Example Café|cafe@example.com|Final|74.00|done|january",
        "'00045|2027-01-12|Sample & Co|sample@example.com|Final|39.90|done|january",
        "'00046|2027-02-02|Sample & Co|sample@example.com|Final|111.00|done|february",
        "'00048|2027-02-09|Example Café|cafe@example.com|Final|7.98|done|february",
    ];
    assert_eq!(Vec::from_iter(rows), expected);

    let page = fs::read_to_string(format!("{ROOT}/cli/docs/month-end.md")).unwrap();
    for job in ["month-end.toml", "reminders.toml"] {
        assert!(page.contains(&fs::read_to_string(cli.path(job)).unwrap()), "{job}");
    }
}

#[test]
fn commands_of_the_readme_run() {
    let cli = TestCli::with_month_end();
    run_page(&cli, "README.md");
    assert!(cli.api.documents().iter().any(|document| document.is_deleted));
}

#[test]
fn commands_of_the_page_on_rows_run() {
    run_page(&TestCli::with_month_end(), "docs/rows.md")
        .expect(0, r#""items":[{"name":"Tea","price":4.50}"#);
}

#[test]
fn page_on_checks_has_every_kind_that_can_be_accepted() {
    let page = fs::read_to_string(format!("{ROOT}/cli/docs/checks.md")).unwrap();
    let completions = TestCli::new().run("completions bash").stdout;
    let kinds = completions.split('"').find(|list| list.contains("hidden-rows")).unwrap();
    assert_eq!(kinds.split(' ').find(|kind| !page.contains(&format!("`{kind}`"))), None);
}
