//! Tests irregular files. Each must give the clean file's rows, or an error that names the line.

use serde_json::json;

use crate::files::utf16;
use crate::support::TestCli;

#[test]
fn unambiguous_irregularity_changes_nothing() {
    let clean = [
        json!({ "id": "A-1", "name": "Zoë", "sum": "5" }),
        json!({ "id": "A-2", "name": "Bo", "sum": "7" }),
    ];
    let (header, first, second) = ("id,name,sum\n", "A-1,Zoë,5\n", "A-2,Bo,7\n");
    for (text, flags) in [
        (format!("{header}---,---,---\n{first}=====\n{second}"), ""),
        (format!("\u{feff}{header}{first}\u{feff}{header}{second}"), ""),
        (format!("{header}{first}\u{feff}\"ID\",\"Name\",\"Sum\"\n{second}"), ""),
        (format!("Sorted by,id,\n{header}{first}{second}"), ""),
        (format!("Sorted by,id,up\n{header}{first}{second}"), "--header-line 2"),
        (
            format!("Sorted by,id,up\n{header}{first}{second}"),
            "--map id=id --map name=name --map sum=sum",
        ),
        (format!("{header}A-1,Zoë,5,\nA-2,Bo,7,\n"), ""),
        (format!("{header}{first}{second}"), "--key ID"),
        (format!("\u{feff}{header}{first}{second}"), "--encoding windows-1252"),
        (format!("{header}{first}小計,,5\n{second},,12\nPrinted today\n"), "--skip-totals"),
    ] {
        let cli = TestCli::new();
        cli.write("rows.csv", &text);
        assert_eq!(cli.data(&format!("rows.csv {flags}")), clean, "{text}");
    }
}

#[test]
fn quote_in_tab_separated_text_is_text() {
    let cli = TestCli::new();
    cli.write("rows.tsv", "id\tname\n1\t\"Big\" Ada\n2\t\"a\"\"b\"\n3\t\"Open\n4\tBo\n");
    let names: Vec<_> =
        cli.data("rows.tsv").into_iter().map(|mut row| row["name"].take()).collect();
    assert_eq!(names, ["\"Big\" Ada", "a\"b", "\"Open", "Bo"]);
}

#[test]
fn suspicious_row_is_refused_by_its_line_and_can_be_accepted() {
    for (text, message) in [
        ("id,n\nA-1,a\nA-1 ,a\n", "line 3: the key \"A-1 \" has a space"),
        ("id,n\nA 1,a\nA\u{a0}1,a\n", "line 3: the key \"A\\u{a0}1\" looks like that of line 2"),
        ("id,n\né1,a\ne\u{301}1,a\n", "has an accent"),
        ("id,n\n001,a\n1,b\n", "line 3: the key \"1\" looks like that of line 2"),
        ("id,n\ninv-1,a\nINV–1,b\n", "line 3: the key \"INV–1\" looks like that of line 2"),
        (
            "id,n\nA-1,a\n\u{200b}A-2,b\n",
            "line 3: the key \"\\u{200b}A-2\" has a no-break space or an invisible",
        ),
        ("id,n\n\"4,00123E+11\",a\n", "line 2: the key \"4,00123E+11\" looks like a long number"),
        (
            "id;n;sum\nA-1;a;1.000,50\nA-2;b;7\nИтого;всего;1.007,50\n",
            "line 4: the row looks like a total",
        ),
        ("id,n,sum\nA-1,a,5\nSubtotal A-1,,5\nA-2,b,7\n", "line 3: the row looks like a total"),
        ("id,n,sum\nA-1,a,5\nA-2,b,7\nTotal 2026,,12\n", "line 4: the row looks like a total"),
        ("id,n,sum\nA-1,a,5\nA-2,b,7\nAverage,,6\n", "line 4: the row looks like a total"),
        ("id,n,sum\nYhteensä,,12\nA-1,a,5\nA-2,b,7\n", "line 2: the row looks like a total"),
        ("id,sum\nAda,5\nBo,7\nRazem,12\n", "line 4: the row looks like a total"),
        ("id,n,sum\nA-1,a,5\nPage 1 of 1,,\n", "line 3: the row looks like a total"),
        (
            "id,sum\nAda,10\nBo,5\nTotal for Bo,$5\nCy,1\n",
            "line 4: the row looks like the total of a section",
        ),
        (
            "id,sum\nAda,1\nBo,2\nNord,3\nCy,4\nDi,5\nSüd,9\n",
            "line 4: the row looks like the total of a section",
        ),
        (
            "id,n,sum\nAcme (2),,30\nA/1,Acme,10\nA/2,Acme,20\n",
            "line 2: the row looks like the heading of a group",
        ),
        (
            "id,n,sum\nA/0,x,1\nTeam 7,,10\nA/1,Bo,10\n",
            "line 3: the row looks like the heading of a group",
        ),
        (
            "id,n,sum\nNorth,,\nA/1,Ada,1\nSouth,,\nA/2,Bo,2\n",
            "line 2: the row looks like the heading of a group",
        ),
        (
            "id,n,sum\nNorth,,3\nAda,a,1\nBo,b,2\n",
            "line 2: the row looks like the heading of a group",
        ),
        (
            "id,zip\nA-1,=\"01067\"\n",
            "line 2: `zip` shows \"=\\\"01067\\\"\", with a spreadsheet's text marker",
        ),
        (
            "id,sum\nAda,1\nBo,2\nNord,3\nCy,4\nSüd,4\nAlle,7\n",
            "line 4: the row looks like the total of a section",
        ),
        (
            "id,n,sum\nA1,a,1\nA2,b,2\nQuarter 1,c,3\nA3,d,9\n",
            "line 4: the row looks like the total of a section",
        ),
        (
            "id,n,sum\nQ1,,\n1001,a,1\nQ2,,\n1002,b,2\n",
            "line 2: the row looks like the heading of a group",
        ),
        (
            "id,sum\nNorth,\nAda,1\nSouth,\nBo,2\n",
            "line 2: the row looks like the heading of a group",
        ),
        ("id,n\n=\"007\",a\n", "a spreadsheet's text marker"),
        ("id,n\n'007,a\n", "a spreadsheet's text marker"),
        ("Sorted by,id,up\nid,n,sum\nA-1,a,5\n", "line 1 and line 2 could each be the header"),
        ("id,n,sum\nA-1,\"a,5\nA-2,b\",7\n", "line 2: a quote opens a cell that seems to swallow"),
        ("id,n\nA-1, \"a\"\n", "line 2: there is a space before an opening quote"),
    ] {
        let cli = TestCli::new();
        cli.write("rows.csv", text);
        let refusal = cli.batch("rows.csv").expect(2, message).stderr;
        assert!(cli.api.requests().is_empty());
        // Only the `--accept` kinds that the error names override it.
        let kinds =
            refusal.split("--accept ").skip(1).filter_map(|it| it.split_whitespace().next());
        let flags: String = kinds.map(|kind| format!(" --accept {kind}")).collect();
        assert!(!cli.data(&format!("rows.csv {flags}")).is_empty());
        cli.batch("rows.csv --accept hidden-rows --accept other-export").expect(2, message);
    }
}

#[test]
fn ordinary_rows_are_not_taken_for_mistakes() {
    for text in [
        "id,n,sum\n1,a,5\n2,b,7\n3,c,12\n",
        "id,note,n\nA-1,x,1\nA-2,y,1\nA-3,,2\n",
        "id,n,sum\nA-1,a,5\nB2,b,5\nSPECIAL,c,8\n",
        "id,n,sum\nAda,a,5\nTotal,Energies,9\nBo,b,14\n",
        "id,to,sum\nA-1,\"Main St, 5\nLeeds, UK\",9\nA-2,x,1\nA-3,y,2\n",
        "id,state\nA-1,ID\nA-2,WA\n12E45,OR\n",
        "id,note,sum\nf3a9,x,4\n7b21,,5\nc0de,y,5\n",
        "id,note,sum\nAda Lovelace,,5\nBo,x,5\nCy Young,y,7\n",
        "id,order,sum\n1001,,20\n1002,PO-7,10\n1003,,10\n",
        "id,sum\nAcme,50\nAcme GmbH,50\nBo,7\n",
        "id,n\n007,a\n70,b\n0,c\n",
    ] {
        let cli = TestCli::new();
        cli.write("rows.csv", text);
        assert_eq!(cli.data("rows.csv").len(), 3, "{text}");
    }
}

#[test]
fn line_item_is_never_left_out_as_a_total() {
    let run = "rows.csv --skip-totals --map item=items[].name --map price=items[].price";
    let with = |rows: &str| {
        let cli = TestCli::new();
        cli.write("rows.csv", format!("id,name,item,count,price\n1,Ada,Tea,1,10\n{rows}"));
        cli
    };
    for (rows, items) in [
        ("2,Bo,Pot,1,80\n2,,Cup,2,4\n", 3),
        ("2,Bo,Pot,1,10\n2,,Cup,1,20\n", 3),
        ("1,,Pot,1,5\n1,,Cup,2,4\n", 3),
        ("1,,Pot,1,5\n1,,,2,15\n", 2),
    ] {
        let documents = with(rows).data(run);
        let sent: usize = documents.iter().map(|it| it["items"].as_array().unwrap().len()).sum();
        assert_eq!(sent, items, "{rows}");
    }
    with(",,Pot,1,5\n").batch(run).expect(2, "line 3: the key `id` is missing");
    with("1,,Pot,2,5\n1,,Subtotal,3,15\n").batch(run).expect(2, "line 4: the row adds up");
}

#[test]
fn cell_that_has_split_and_broken_utf16_are_refused() {
    let text = utf16("\u{feff}id,n\n1,a\n2,", u16::to_le_bytes);
    for (bytes, message) in [
        (
            b"id,sum,note\n1,5,\n2,12,50,\n".to_vec(),
            "line 3: the header has 3 cells, but the row has 4",
        ),
        ([&text[..], &[0x00, 0xd8, b'\n', 0]].concat(), "line 3: the text is not UTF-16LE"),
        ([&text[..], b"b"].concat(), "line 3: the text is not UTF-16LE"),
    ] {
        let cli = TestCli::new();
        cli.write("rows.csv", bytes);
        cli.batch("rows.csv --accept quotes").expect(2, message);
    }
}

#[test]
fn key_that_an_earlier_run_spelt_otherwise_is_not_paid_for_again() {
    let spellings = [
        ("00123", "123"),
        ("B-1 ", "B-1"),
        ("Inv-7a", "iNV-7A"),
        ("1,001", "1001"),
        ("2002", "2.002"),
        ("C–3", "C-3"),
        ("D-4", "D‑4"),
        ("Özgür", "ÖZGÜR"),
        ("e\u{301}5", "é5"),
    ];
    let cli = TestCli::new();
    let run = |keys: &[&str], flags: &str| {
        cli.write("rows.tsv", format!("id\tn\n{}\tx\n", keys.join("\tx\n")));
        cli.batch(&format!("rows.tsv --ledger sqlite://all.sqlite {flags}"))
    };
    let (paid, others): (Vec<_>, Vec<_>) = spellings.into_iter().unzip();
    run(&paid, "--accept odd-keys").expect(0, "9 rendered now");
    run(&paid, "").expect(0, "0 rendered now");

    let mut exit = run(&others, "--out other");
    for (line, (paid, other)) in (2..).zip(spellings) {
        exit = exit.expect(2, &format!("line {line}: the key {other:?} looks like {paid:?}"));
    }
    assert_eq!(cli.api.documents().len(), 9);
    // The ledger's index finds these too, but they are different keys.
    run(&["1230", "10001", "C.3"], "--out other").expect(0, "3 rendered now");
    run(&others, "--out third --accept similar-keys").expect(0, "9 rendered now");
}

#[test]
fn exports_that_overlap_or_are_pasted_twice_do_not_double_the_items() {
    let (cli, run) = (TestCli::new(), "rows.csv --map item=items[].name");
    let count = |flags| cli.data(&format!("{run} {flags}"))[0]["items"].as_array().unwrap().len();
    for (rows, message, items) in [
        ("1,Tea 1,Pot id,item 1,Tea 2,Cup", "line 5: the row repeats line 2", 3),
        ("1,Tea 1,Pot 2,Cup 1,Tea 1,Pot 2,Cup", "line 5: the row repeats line 2", 4),
        ("1,Tea 1,Pot 1,Tea 1,Pot", "line 4: the row repeats line 2", 4),
        ("1,Tea 2,Cup 1,Tea 3,Lid", "line 4: the row repeats line 2", 2),
        ("1,Tea 1,Tea 2,Cup 2,Cup", "line 3: the row repeats line 2", 2),
    ] {
        cli.write("rows.csv", format!("id,item\n{}\n", rows.replace(' ', "\n")));
        cli.batch(run).expect(2, message);
        assert_eq!(count("--accept repeated-rows"), items, "{rows}");
    }

    // An item may occur twice in one export, and a document may continue after a page's header.
    for rows in ["1,Tea 2,Cup 1,Tea id,item 1,Pot", "1,Tea 1,Tea 1,Tea 2,Cup"] {
        cli.write("rows.csv", format!("id,item\n{}\n", rows.replace(' ', "\n")));
        assert_eq!(count(""), 3, "{rows}");
    }
    cli.write("rows.csv", "id,item,n\n1,Tea,5\n1,Tea,5\n");
    assert_eq!(count("--total n=10"), 2);
}

#[test]
fn text_marker_is_refused_only_in_a_column_that_is_used() {
    let cli = TestCli::new();
    cli.write("rows.csv", "id,zip,n\n=\"007\",'01067,a\n");
    assert_eq!(
        cli.data("rows.csv --accept text-marks"),
        [json!({ "id": "007", "zip": "01067", "n": "a" })]
    );
    let run = "rows.csv --map n=n --ledger sqlite://all.sqlite";
    cli.batch(&format!("{run} --accept odd-keys")).expect(0, "1 rendered now");
    (cli.batch(&format!("{run} --accept text-marks --out other")))
        .expect(2, "the key \"007\" looks like");
}
