//! Tests `--total`, `--sum`, `--require` and the summary of a file.

use serde_json::json;

use crate::sheets::{self, Cell, Sheet};
use crate::support::TestCli;

const RUN: &str =
    "rows.csv --map name=to.name --map due=due --map item=items[].name --map price=items[].price";

fn cli(rows: &str) -> TestCli {
    let cli = TestCli::new();
    cli.write("rows.csv", format!("id;name;item;price;due\n{rows}"));
    cli
}

#[test]
fn passing_checks_are_listed_and_sums_are_exact() {
    let cli = cli("1;Ada;Tea;0,10;0,30 €\n2;Bo;Pot;1.280,- EUR;1280\n1;;Cup;0,20;0,30 €\n");
    let checks = "--total price=1280.30 --total 'due=1.280,3' --sum price=due --require to.name --require items[].price";
    (cli.batch(&format!("{RUN} {checks} --decimal-mark ,")))
        .expect(0, "rows.csv: 3 lines read, 0 left out, 2 documents.")
        .expect(0, "Checked: `price` adds up to 1280.30.")
        .expect(0, "Checked: `due` adds up to 1280.3.")
        .expect(0, "Checked: each document's `price` adds up to its `due`.")
        .expect(0, "Checked: no document lacks `to.name`, `items[].price`.");
}

#[test]
fn check_that_fails_names_the_place_and_both_figures_and_nothing_is_sent() {
    let rows = "1;Ada;Tea;20;25\n1;;Cup;5;\n";
    for (more, flags, message) in [
        (
            rows,
            "--total price=25.00",
            "`price` adds up to 50, but --total says 25.00: they differ by 25.00",
        ),
        // As doubles, these two sums would be equal.
        (
            "2;Bo;Pot;9007199254740968;\n",
            "--total price=9007199254740992",
            "adds up to 9007199254740993",
        ),
        ("2;Bo;Pot;7;7\n", "--total price=25 --limit 1", "adds up to 32"),
        (
            "2;Bo;Pot;7;7.01\n",
            "--sum price=due",
            "line 4, key \"2\": `price` adds up to 7, but `due` is 7.01",
        ),
        ("2;Bo;Pot;0;\n", "--sum price=due", "but `due` is blank"),
        (
            "2;Bo;Pot;19%;\n",
            "--total price=25",
            "line 4: `price` is \"19%\", which is a percentage",
        ),
        ("2;Bo;Pot;1,234;\n", "--total price=25", "pass --decimal-mark"),
        ("2; ;Pot;7;7\n", "--require to.name", "line 4, key \"2\": `to.name` has no value"),
        (
            "1;;Lid;;\n",
            "--require items[].price",
            "line 4, key \"1\": `items[].price` has no value",
        ),
        ("2;Bo;;;\n", "--require items[].price", "line 4, key \"2\""),
        ("", "--require to.nmae", "`to.nmae` has no value"),
        ("", "--total prize=25", "no column is called `prize`"),
        ("", "--total price=much", "--total says that `price` is \"much\", which is not a number"),
    ] {
        let cli = cli(&format!("{rows}{more}"));
        cli.batch(&format!("{RUN} {flags} --accept totals")).expect(2, message);
        assert!(cli.api.requests().is_empty() && !cli.path("out").exists());
    }
}

#[test]
fn checks_apply_to_json_too() {
    let cli = TestCli::new();
    cli.write(
        "rows.jsonl",
        "{\"id\":1,\"n\":1e2,\"items\":[{\"a\":1}]}\n{\"id\":2,\"items\":[{\"a\":null}]}\n",
    );
    assert_eq!(cli.data("rows.jsonl --total n=100").len(), 2);
    cli.batch("rows.jsonl --require items[].a").expect(2, "line 2, key \"2\"");
    cli.batch("rows.jsonl --skip m=1").expect(2, "no row has a field called `m`");
    cli.write("rows.jsonl", "{\"id\":1,\"n\":1e999999999}");
    cli.batch("rows.jsonl --total n=1").expect(2, "which is not a number");
}

#[test]
fn every_line_is_accounted_for() {
    let cli = cli(
        "1;Ada;Tea;5;\n\n---;---\nid;name;item;price;due\n2;Bo;Gift;0;\n3;Cy;Pot;7;\nTotal;;;12;\n",
    );
    cli.write(
        "job.toml",
        "skip-totals = true\n[skip]\nitem = 'gift'\nname = 'Nobody'\n[total]\nprice = '12'",
    );
    let file = cli.batch(&format!("{RUN} --job job.toml --json")).json()["file"].take();
    let left_out = [
        ("--skip 'item=gift'", 1),
        ("--skip 'name=Nobody'", 0),
        ("--skip-totals", 1),
        ("repeating the header", 1),
        ("being a row of dashes", 1),
    ];
    let left_out = left_out.map(|(rule, lines)| json!({ "rule": rule, "lines": lines }));
    assert_eq!(
        file,
        json!({ "lines": 6, "left_out": left_out, "totals": [8], "remarks": 0, "documents": 2, "checks": ["`price` adds up to 12"] })
    );
}

#[test]
fn two_currencies_are_never_added_up() {
    let cli = cli("1;Ada;Tea;$100;\n2;Bo;Pot;90 €;\n3;Cy;Cup;5 USD;\n4;Di;Lid; $-  ;\n");
    let with = |flags: &str| cli.batch(&format!("{RUN} {flags} --dry-run"));
    for flags in ["--total price=195", "--total 'price=105 USD'"] {
        with(flags).expect(2, "`price` has amounts in USD and EUR: give a --total for each");
    }
    with("--total 'price=105 USD' --total price=€90").expect(0, "`price` adds up to 90 EUR");
    with("--total 'price=90 USD' --total price=€105")
        .expect(2, "adds up to 105 USD, but --total says 90 USD");
    with("--skip id=2 --total price=€105").expect(2, "adds up to 0 EUR");

    cli.write("rows.csv", "id;name;item;price;due\n1;Ada;Tea;$5;$7\n1;;Pot;2 €;\n2;Bo;Cup;3;3\n");
    with("--sum price=due").expect(2, "are not all in one currency");
    with("--total 'price=$5' --total price=€2").expect(2, "and some in no currency");
}

#[test]
fn currency_is_dropped_only_where_it_is_one_or_is_sent_beside() {
    let cli = TestCli::new();
    cli.write("mock.json", r#"{"price": 1}"#);
    cli.write("rows.csv", "id;price;in\n1;$100;cad\n2;90 €;EUR\n3;7;EUR\n");
    let with = |flags: &str| {
        cli.batch(&format!("rows.csv --like mock.json --map price=price {flags} --dry-run"))
    };
    with("").expect(2, "line 3: `price` has €, and $ on line 2, but no currency would be sent");
    with("--accept mixed-currencies").expect(0, r#"{"price":90}"#);
    with("--currency-column in").expect(2, "line 3: `in` has EUR, and CAD on line 2");
    let stated = "--currency-column in --map in=currency";
    with(&format!("{stated} --total 'price=97 EUR' --total 'price=100 CAD'")).expect(0, "3 new");

    cli.write("rows.csv", "id;price;in\n1;£5;EUR\n2;5;\n");
    with(stated)
        .expect(2, "line 2: `price` is in £, and its document in EUR")
        .expect(2, "line 3: `in` is \"\"");

    cli.write("rows.csv", "id;price\n1;$5 CAD\n2;$5 USD\n");
    with("").expect(2, "`price` has USD, and CAD on line 2");
}

#[test]
fn currency_of_a_workbooks_number_is_in_its_format() {
    for (codes, message) in [
        (["0.00\\ [$€-407]", "\"CHF\" 0.0E+0"], "CHF, and €"),
        (["\"$\"0\" CAD\"", "$0"], "$, and CAD"),
        (["0 \"Ft\"", "[$R-1C09] 0"], "R, and Ft"),
        (["[$$-409]0", "[$$-1009]0"], "[$$-1009], and $"),
        (["built-in 7", "0 €"], "€, and the local currency"),
    ] {
        in_formats(codes)
            .batch("rows.xlsx")
            .expect(2, &format!("line 3: `price` has {message} on line 2"));
    }
    assert_eq!(in_formats(["0 [$€-407]", "0 \"EUR\""]).data("rows.xlsx").len(), 2);
}

fn in_formats(codes: [&'static str; 2]) -> TestCli {
    let (cli, rows) = (TestCli::new(), [("A-1", codes[0]), ("A-2", codes[1])]);
    let rows = rows.map(|(id, code)| vec![Cell::Text(id.to_owned()), Cell::Number(5.0, code)]);
    let header = ["id", "price"].map(|name| Cell::Text(name.to_owned())).into();
    let rows = [header].into_iter().chain(rows).map(|cells| (cells, false)).collect();
    sheets::save_xlsx(&cli.path("rows.xlsx"), &[Sheet { name: "One", rows }]);
    cli
}
