//! Tests the rules that leave rows out, and the heuristics that detect totals.

use crate::sheets::{self, Cell, Sheet};
use crate::support::TestCli;

const MAP: &str = "--map name=name --map zip=zip --map item=items[].name --map count=items[].count --map price=items[].price";

/// Returns the items of each document, as in `Tea Cup / Pot`, or the error. `|` ends a row.
fn outcome(rows: &str, flags: &str) -> Result<String, String> {
    let cli = TestCli::new();
    cli.write(
        "rows.csv",
        format!("id,name,zip,kind,item,count,price\n{}", rows.replace('|', "\n")),
    );
    let exit = cli.batch(&format!("rows.csv {MAP} {flags} --dry-run"));
    if exit.code != Some(0) {
        return Err(exit.expect(2, "error").stderr);
    }
    let documents = crate::support::json_lines(&exit.stdout).into_iter().map(|row| {
        let items = row["data"]["items"].as_array().unwrap().iter();
        Vec::from_iter(items.map(|item| item["name"].as_str().unwrap())).join(" ")
    });
    Ok(Vec::from_iter(documents).join(" / "))
}

#[track_caller]
fn assert_outcomes(cases: &[(&str, &str, Result<&str, &str>)]) {
    for (rows, flags, expected) in cases {
        let found = outcome(rows, flags);
        let is_right = match (&found, expected) {
            (Ok(items), Ok(expected)) => items == expected,
            (Err(refusal), Err(message)) => refusal.contains(message),
            _ => false,
        };
        assert!(is_right, "{rows} with {flags}: expected {expected:?}, and found {found:?}");
    }
}

#[test]
fn rules_choose_rows_by_their_values() {
    let rows =
        "1,Ada,,Sale,Tea,1,5|1,Ada,,Sale,Gift,1,0|2,Bo,,Credit note,Pot,1,7|3,Cy,,Draft,Cup,1,9";
    assert_outcomes(&[
        (rows, "--skip 'ITEM= gift' --skip kind=Draft", Ok("Tea / Pot")),
        (rows, "--where 'kind=credit note'", Ok("Pot")),
        (rows, "--where kind=Sale --where kind=Draft", Ok("Tea Gift / Cup")),
        (rows, "--where kind=Sale --where price=5", Ok("Tea")),
        (
            rows,
            "--where kind=Sal",
            Err("no row is left: 4 lines read, 4 left out (4 by --where 'kind=Sal')"),
        ),
        (rows, "--skip sort=Sale", Err("no column is called `sort`")),
        (
            &format!("{rows}|Total,,,,,,21|Printed today"),
            "--skip id=Total --skip 'id=Printed today'",
            Ok("Tea Gift / Pot / Cup"),
        ),
        // The total counts the row that is left out.
        (&format!("{rows}|,,,,,,21"), "--skip kind=Draft --skip-totals", Ok("Tea Gift / Pot")),
    ]);
}

#[test]
fn rule_never_takes_half_a_document_by_a_blank_cell() {
    let rows = "1,Ada,,Sale,Tea,1,5|2,Bo,,Void,Pot,1,7|1,,,,Cup,1,9|2,,,,Lid,1,2";
    assert_outcomes(&[
        (rows, "--where name=Ada", Ok("Tea Cup")),
        (rows, "--skip name=Ada", Ok("Pot Lid")),
        (rows, "--skip kind=Void --carry kind", Ok("Tea Cup")),
        (rows, "--skip kind=Void", Err("line 5: `kind` is blank, and line 3 has its key")),
        (rows, "--where kind=Sale", Err("line 4: `kind` is blank, and line 2 has its key")),
        (rows, "--skip kind=Void --accept partial-documents", Ok("Tea Cup / Lid")),
        (rows, "--skip kind=", Ok("Tea / Pot")),
        (
            "1,,,,Tea,1,5|1,Ada,,,Cup,1,9",
            "--where name=Ada",
            Err("line 3: `name` is blank on line 2"),
        ),
        ("1,Ada,,,Tea,1,5|,,,,Cup,1,9", "--where name=Ada", Err("line 3: the key `id` is missing")),
        (
            "1,Ada,,Sale,Tea,1,5|2,Bo, Ltd,,Sale,Cup,1,9",
            "--where kind=Sale",
            Err("line 3: the header has 7 cells"),
        ),
    ]);
}

#[test]
fn subtotals_are_left_out_only_where_every_document_has_one() {
    let first = "1,Ada,10115,,Tea,1,20|1,Ada,10115,,Cup,1,10";
    let second = "2,Bo,20095,,Pot,1,40|2,Bo,20095,,Lid,1,5";
    let (ends_first, ends_second) = ("1,Ada,10115,,Subtotal,,30", "2,Bo,20095,,Subtotal,,45");
    let all = format!("{first}|{ends_first}|{second}|{ends_second}");
    let freight = format!("{first}|1,,,,Freight,,30|{second}");
    let (items, with_freight) = (Ok("Tea Cup / Pot Lid"), Ok("Tea Cup Freight / Pot Lid"));
    let refusal = Err("line 4: the row adds up the others of its key");
    assert_outcomes(&[
        (&all, "--skip-totals", items),
        (&format!("{all}|,,,,,,75"), "--skip-totals", items),
        (&all, "--skip item=Subtotal", items),
        (
            "1,Ada,,,Tea,1,5|1,,,,Cup,1,5|1,,,,Subtotal,,10|2,Bo,,,Pot,1,7|,,,,,,17",
            "--skip-totals",
            Ok("Tea Cup / Pot"),
        ),
        (&all, "", Err("leave such rows out with --skip 'item=Subtotal'")),
        (&all, "--total price=75", Err("adds up to 150")),
        (&all, "--total count=4", refusal),
        (
            &format!("{all}|3,Cy,,,Jug,1,8|3,Cy,,,Subtotal,,8|4,Di,,,Mug,1,3"),
            "--skip-totals",
            Ok("Tea Cup / Pot Lid / Jug / Mug"),
        ),
        (
            &all.replace("Subtotal,,30", "Sum of 1,,30").replace("Subtotal", "Sum of 2"),
            "--skip-totals",
            items,
        ),
        (&freight, "--skip-totals", refusal),
        (&freight, "--skip-totals --accept totals", refusal),
        (&freight, "--accept totals", with_freight),
        (&freight, "--skip-totals --total price=105", with_freight),
        (&format!("{freight}|{ends_second}"), "--skip-totals", refusal),
        (
            &format!("{all}|1,,,,Jug,1,8"),
            "--skip-totals",
            Err("line 2: this document does not end in one subtotal"),
        ),
        (&format!("{first}|1,Ada,10115,,Subtotal,2,30"), "", refusal),
        (&format!("{first}|1,Ada,10115,,Jug,2,30|{second}"), "", Ok("Tea Cup Jug / Pot Lid")),
        // Only the file's pattern distinguishes these rows from items.
        (&all.replace("Subtotal,,", "Subtotal,1,"), "--skip-totals", refusal),
        ("1,Ada,,,Tea,1,20|1,Ada,,,Subtotal,,20", "--skip-totals", Err("line 3: the row adds up")),
        (
            "1,Ada,,,,,30|1,,,,Tea,1,20|1,,,,Cup,1,10",
            "--skip-totals",
            Err("line 2: the row adds up"),
        ),
    ]);
}

#[test]
fn items_that_add_up_by_chance_are_items() {
    assert_outcomes(&[
        ("1,Ada,,,Tea,1,10|1,,,,Cup,1,10", "--skip-totals", Ok("Tea Cup")),
        ("1,Ada,,,Tea,1,10|1,,,,Cup,1,10|1,,,,Pot,1,20", "--skip-totals", Ok("Tea Cup Pot")),
        (
            "1,Ada,,,Tea,1,5|1,,,,Freight,,5|2,Bo,,,Pot,1,7",
            "--skip-totals",
            Ok("Tea Freight / Pot"),
        ),
    ]);
}

#[test]
fn total_is_neither_a_document_nor_part_of_one() {
    let unclear = Err("line 3: the row looks like a total, but may be a document");
    assert_outcomes(&[
        ("1,Ada,,,Tea,1,5|CASH,,,,Cup,2,4", "--skip-totals", unclear),
        ("1,Ada,,,Tea,1,5|CASH,Bo,,,Cup,1,4", "--skip-totals", unclear),
        ("1,Ada,,,Tea,1,5|CASH,Bo,,,Cup,1,5", "--skip-totals", unclear),
        (
            "1,Ada,30,,Tea,1,5|1,Ada,30,,Cup,1,4|Total 1,Ada,30,,,,9|Average,,,,,,4.5",
            "--skip-totals",
            Ok("Tea Cup"),
        ),
    ]);
    let alone = Err("line 2: the file's only rows look like totals");
    assert_outcomes(&[
        ("Total,,,,,,0", "", alone),
        ("Total 2026,,,,,,1250", "--skip-totals --accept totals", alone),
        ("Net,,,,,0,0.00|Gross,,,,,0,0.00", "--skip-totals", alone),
        (
            "1,Ada,,,Tea,1,5|B-2,,,,Cup,1,5|B-2,Bo,,,Pot,2,7",
            "--skip-totals",
            Err("is the key of a document too"),
        ),
    ]);
}

#[test]
fn hidden_rows_are_refused_until_a_flag_counts_them_or_leaves_them_out() {
    let cli = TestCli::new();
    let rows = [("id", false), ("A-1", true), ("A-2", false), ("A-3", true)];
    let rows = rows.map(|(text, is_hidden)| (vec![Cell::Text(text.to_owned())], is_hidden));
    let sheets = [Sheet { name: "R&D", rows: rows.into() }];
    sheets::save_xlsx(&cli.path("rows.xlsx"), &sheets);
    sheets::save_xlsb(&cli.path("rows.xlsb"), &sheets);
    for file in ["rows.xlsx", "rows.xlsb"] {
        cli.batch(file).expect(2, "line 2: the row is hidden, as are 2 in all");
        assert_eq!(cli.data(&format!("{file} --accept hidden-rows")).len(), 3);
        assert_eq!(
            cli.data(&format!("{file} --skip-hidden")),
            [serde_json::json!({ "id": "A-2" })]
        );
    }

    let rows = [("id", false), ("A-1", false), ("A-1", true)];
    let rows = rows.map(|(text, is_hidden)| (vec![Cell::Text(text.to_owned())], is_hidden));
    sheets::save_xlsx(&cli.path("rows.xlsx"), &[Sheet { name: "One", rows: rows.into() }]);
    (cli.batch("rows.xlsx --skip-hidden --map id=items[] --dry-run"))
        .expect(2, "line 3: only some rows of the key \"A-1\" are hidden");
    assert_eq!(
        cli.data("rows.xlsx --skip-hidden --map id=items[] --accept partial-documents").len(),
        1
    );
}

#[test]
fn row_with_no_key_continues_the_document_above_only_if_accepted() {
    let (rows, accept) =
        ("1,Ada,,Sale,Tea,1,10|,,,,Cup,1,10|2,Bo,,Void,Pot,1,7|,,,,Lid,1,2", "--accept blank-keys");
    let skipping = "--accept blank-keys --skip-totals";
    assert_outcomes(&[
        (
            rows,
            "",
            Err(
                "line 3: the key `id` is missing: write it on every row, or pass --accept blank-keys",
            ),
        ),
        // The second item equals the first, but is not its total.
        ("1,Ada,,,Tea,1,10|,,,,Cup,1,10", "--skip-totals", Err("line 3: the key `id` is missing")),
        (rows, accept, Ok("Tea Cup / Pot Lid")),
        (rows, "--accept blank-keys --skip kind=Void --carry kind", Ok("Tea Cup")),
        (&format!("{rows}|,,,,,,29"), accept, Err("line 6: the row looks like a total")),
        (
            &format!("{rows}|,,,,,,50"),
            skipping,
            Err("line 6: the row has no key, and may be a total"),
        ),
        (&format!("{rows}|,,,,Total,,29"), skipping, Ok("Tea Cup / Pot Lid")),
        (
            &format!("{rows}|,,,,Jug,4,29"),
            skipping,
            Err("line 6: the row looks like a total, but may be"),
        ),
        (
            &format!("{rows}|,Cy,,,Jug,1,3"),
            accept,
            Err("`name` is \"Bo\" in one and \"Cy\" in the other"),
        ),
        (
            "1,,,,Tea,1,5|,Bo,,,Pot,2,7|2,,,,Cup,1,6",
            accept,
            Err("line 3: the row has no key, and has a `name`"),
        ),
        (
            &format!("{rows}|,,,,Total with VAT,1,35"),
            skipping,
            Err("line 6: the row has no key, and may be"),
        ),
        (
            &format!("{rows}|,,,,Printed today,,"),
            skipping,
            Err("line 6: the row has no key, and may be"),
        ),
        (",,,,Tea,1,5|1,Ada,,,Cup,1,6", accept, Err("line 2: the key `id` is missing")),
    ]);
}
