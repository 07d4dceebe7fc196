//! Tests `polipage render` and `polipage fake`.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};

use polipage::testing::Fault;
use polipage::types::PageFormat;

use crate::support::{Exit, TestCli};

const RENDER: &str = "render --project billing --template invoice --out a.pdf";

#[test]
fn render_takes_a_file_or_standard_input() {
    let cli = TestCli::new();
    cli.write("data.json", "\u{feff}{\"total\": 19.90}\r\n");
    let from_file = cli.command(&format!("{RENDER} data.json --page-format letter")).output();
    let from_input = cli.command(RENDER).stdin(File::open(cli.path("data.json")).unwrap()).output();
    for output in [from_file, from_input] {
        assert_eq!(Exit::from(output).expect(0, "Rendered").stdout, "a.pdf\n");
    }
    let documents = cli.api.documents();
    assert_eq!(
        (documents[0].request.data.as_json(), &documents[0].request.format),
        ("{\"total\": 19.90}", &Some(PageFormat::Letter))
    );
    assert_eq!(fs::read(cli.path("a.pdf")).unwrap(), documents[1].pdf);
}

#[test]
fn render_distinguishes_bad_input_from_a_failure_and_never_pays_twice() {
    let cli = TestCli::new();
    cli.api.inject(Fault::lost_answer());
    for (data, code, message) in [
        (&b"[1]"[..], 2, "must be a JSON object"),
        (b"{\n,", 2, "line 2"),
        (b"{\"a\":\"\xe9\"}", 2, "--encoding"),
        (b"{}", 1, "may have been stored"),
    ] {
        cli.write("data.json", data);
        Exit::from(cli.command(&format!("{RENDER} data.json")).output()).expect(code, message);
    }
    assert_eq!(cli.api.requests().len(), 1);
}

#[test]
fn render_writes_over_neither_its_data_nor_standard_output() {
    let cli = TestCli::new();
    cli.write("data.json", "{}");
    for (out, message) in [("./data.json", "the file with the data"), ("-", "must name a file")] {
        let command = format!("render data.json --project p --template t --out {out}");
        Exit::from(cli.command(&command).output()).expect(2, message);
    }
    assert!(cli.api.requests().is_empty());
}

#[test]
fn fake_prints_the_variables_that_make_a_batch_work() {
    let cli = TestCli::with_rows(3);
    let mut fake = cli.command("fake").spawn().unwrap();
    let lines: Vec<_> =
        BufReader::new(fake.stdout.take().unwrap()).lines().take(2).map(Result::unwrap).collect();
    let variables =
        lines.iter().map(|line| line.strip_prefix("export ").unwrap().split_once('=').unwrap());
    let exit = Exit::from(cli.batch_command("rows.csv").envs(variables).output());
    fake.kill().unwrap();
    fake.wait().unwrap();
    exit.expect(0, "3 of 3 documents done");
    assert!(cli.api.requests().is_empty());
}
