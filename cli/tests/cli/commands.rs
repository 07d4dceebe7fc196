//! `polipage render` and `polipage fake`.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};

use polipage::testing::Fault;
use polipage::types::PageFormat;

use crate::support::{Desk, Ended};

const RENDER: &str = "render --project billing --template invoice --out a.pdf";

#[test]
fn render_takes_a_file_or_standard_input() {
    let desk = Desk::new();
    desk.write("data.json", "\u{feff}{\"total\": 19.90}\r\n");
    let from_file = desk.command(&format!("{RENDER} data.json --page-format letter")).output();
    let from_input =
        desk.command(RENDER).stdin(File::open(desk.path("data.json")).unwrap()).output();
    for output in [from_file, from_input] {
        assert_eq!(Ended::from(output).expect(0, "Rendered").stdout, "a.pdf\n");
    }
    let documents = desk.api.documents();
    assert_eq!(
        (documents[0].request.data.as_json(), &documents[0].request.format),
        ("{\"total\": 19.90}", &Some(PageFormat::Letter))
    );
    assert_eq!(fs::read(desk.path("a.pdf")).unwrap(), documents[1].pdf);
}

#[test]
fn render_tells_bad_input_from_a_failure_and_never_pays_twice() {
    let desk = Desk::new();
    desk.api.inject(Fault::lost_answer());
    for (data, code, words) in [
        (&b"[1]"[..], 2, "must be a JSON object"),
        (b"{\n,", 2, "line 2"),
        (b"{\"a\":\"\xe9\"}", 2, "--encoding"),
        (b"{}", 1, "may have been stored"),
    ] {
        desk.write("data.json", data);
        Ended::from(desk.command(&format!("{RENDER} data.json")).output()).expect(code, words);
    }
    assert_eq!(desk.api.requests().len(), 1);
}

#[test]
fn render_writes_over_neither_its_data_nor_standard_output() {
    let desk = Desk::new();
    desk.write("data.json", "{}");
    for (out, words) in [("./data.json", "the file with the data"), ("-", "must name a file")] {
        let command = format!("render data.json --project p --template t --out {out}");
        Ended::from(desk.command(&command).output()).expect(2, words);
    }
    assert!(desk.api.requests().is_empty());
}

#[test]
fn fake_prints_the_variables_that_make_a_batch_work() {
    let desk = Desk::with_rows(3);
    let mut fake = desk.command("fake").spawn().unwrap();
    let lines: Vec<_> =
        BufReader::new(fake.stdout.take().unwrap()).lines().take(2).map(Result::unwrap).collect();
    let variables =
        lines.iter().map(|line| line.strip_prefix("export ").unwrap().split_once('=').unwrap());
    let ended = Ended::from(desk.batch_command("rows.csv").envs(variables).output());
    fake.kill().unwrap();
    fake.wait().unwrap();
    ended.expect(0, "3 of 3 documents done");
    assert!(desk.api.requests().is_empty());
}
