//! Flags name the values deep in a JSON row by their paths.

use serde_json::json;

use crate::support::{TestCli, json_lines};

const ROWS: &str = r#"{"staff": {"no": 7, "Name": "Ada", "team": "T1", "lang": "fr"}, "pay": {"net": 5}, "lines": [{"a": {"n": 2}, "b": "x"}, {"a": {"n": 3}}]}
{"staff": {"no": 8, "Name": "Bo", "team": "T2"}, "pay": {"net": 4.50}, "lines": [{"a": {"n": 4.50}}]}
"#;

fn cli() -> TestCli {
    let cli = TestCli::new();
    cli.write("rows.jsonl", ROWS);
    cli
}

#[test]
fn every_flag_takes_a_path() {
    let cli = cli();
    cli.write("teams.json", r#"[{"id": {"code": "T1"}, "site": {"town": "Ulm"}}]"#);
    let flags = "rows.jsonl --key staff.no --map staff.name=name --map site.town=town --map lines[].a.n=items[].price \
        --map lines[].b=items[].note --lookup staff.team=teams.json,column=id.code --skip staff.team=T2 --carry pay.net \
        --locale-column staff.lang --name {staff.name} --total pay.net=5 --sum lines[].a.n=pay.net --dry-run";
    let row = cli.batch(flags).expect(0, "1 new").json();
    let items = json!([{ "price": 2, "note": "x" }, { "price": 3, "note": "" }]);
    assert_eq!(row["data"], json!({ "name": "Ada", "town": "Ulm", "items": items }));
    assert_eq!([&row["key"], &row["file"], &row["locale"]], ["7", "Ada.pdf", "fr"]);
}

#[test]
fn path_adds_nothing_to_an_unmapped_row() {
    let cli = cli();
    cli.write("common.json", "{}");
    let flags = "rows.jsonl --key staff.no --total lines[].a.n=9.5 --with common.json";
    assert_eq!(cli.data(flags), json_lines(ROWS));
}

#[test]
fn name_that_no_row_has_is_refused() {
    for (flags, message) in [
        ("--map staff.no=no --map pay.nett=net", "no row has a field called `pay.nett`"),
        ("--map staff.no=no --map pai=pay", "no row has a field called `pai`"),
        ("--locale-column lang", "no row has a field called `lang`"),
        ("--total lines[].c=0", "no row has a field called `lines[].c`"),
        ("--total pay[].net=0", "line 1: `pay[].net` shows one value where a list is expected"),
        ("--skip lines[].b=x", "`lines[].b` has a value for each element"),
        ("--map lines[].b=items[].b --map pay.net=items[].net", "are not from one list"),
    ] {
        cli().batch(&format!("rows.jsonl --key staff.no {flags}")).expect(2, message);
    }
}
