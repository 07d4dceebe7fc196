//! Files that would be paid for wrongly. Each gives the clean file's rows, or a refusal by its line.

use serde_json::json;

use crate::files::utf16;
use crate::support::Desk;

#[test]
fn slip_with_one_meaning_changes_nothing() {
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
        let desk = Desk::new();
        desk.write("rows.csv", &text);
        assert_eq!(desk.data(&format!("rows.csv {flags}")), clean, "{text}");
    }
}

#[test]
fn quote_in_tab_separated_text_is_text() {
    let desk = Desk::new();
    desk.write("rows.tsv", "id\tname\n1\t\"Big\" Ada\n2\t\"a\"\"b\"\n3\t\"Open\n4\tBo\n");
    let names: Vec<_> =
        desk.data("rows.tsv").into_iter().map(|mut row| row["name"].take()).collect();
    assert_eq!(names, ["\"Big\" Ada", "a\"b", "\"Open", "Bo"]);
}

#[test]
fn guess_is_refused_by_its_line_and_can_be_overruled() {
    for (text, words) in [
        (
            "id,n\nA-1,a\nA-1 ,a\n",
            "line 3: the key \"A-1 \" is repeated from line 2, but has a space",
        ),
        ("id,n\nA 1,a\nA\u{a0}1,a\n", "line 3: the key \"A\\u{a0}1\" is repeated from line 2"),
        ("id,n\né1,a\ne\u{301}1,a\n", "is repeated from line 2, but has an accent"),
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
        ("id,n\n=\"007\",a\n", "a spreadsheet's mark for text"),
        ("id,n\n'007,a\n", "a spreadsheet's mark for text"),
        ("Sorted by,id,up\nid,n,sum\nA-1,a,5\n", "line 1 and line 2 could each be the header"),
        ("id,n,sum\nA-1,\"a,5\nA-2,b\",7\n", "line 2: a quote opens a cell that seems to swallow"),
        ("id,n\nA-1, \"a\"\n", "line 2: a space stands before an opening quote"),
    ] {
        let desk = Desk::new();
        desk.write("rows.csv", text);
        desk.batch("rows.csv").expect(2, words);
        assert!(desk.api.requests().is_empty());
        assert!(!desk.data("rows.csv --as-is").is_empty());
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
        "id,n\n007,a\n7,b\n0,c\n",
    ] {
        let desk = Desk::new();
        desk.write("rows.csv", text);
        assert_eq!(desk.data("rows.csv").len(), 3, "{text}");
    }
}

#[test]
fn line_item_is_never_left_out_as_a_total() {
    let run = "rows.csv --skip-totals --map item=items[].name --map price=items[].price";
    let with = |rows: &str| {
        let desk = Desk::new();
        desk.write("rows.csv", format!("id,name,item,count,price\n1,Ada,Tea,1,10\n{rows}"));
        desk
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
    for (bytes, words) in [
        (
            b"id,sum,note\n1,5,\n2,12,50,\n".to_vec(),
            "line 3: the header has 3 cells, but the row has 4",
        ),
        ([&text[..], &[0x00, 0xd8, b'\n', 0]].concat(), "line 3: the text is not UTF-16LE"),
        ([&text[..], b"b"].concat(), "line 3: the text is not UTF-16LE"),
    ] {
        let desk = Desk::new();
        desk.write("rows.csv", bytes);
        desk.batch("rows.csv --as-is").expect(2, words);
    }
}

#[test]
fn key_that_an_earlier_run_spelt_otherwise_is_not_paid_for_again() {
    let desk = Desk::new();
    desk.write("rows.csv", "id,n\n00123,a\nB-1 ,b\n");
    desk.batch("rows.csv --as-is --ledger sqlite://all.sqlite").expect(0, "2 rendered now");
    desk.batch("rows.csv --ledger sqlite://all.sqlite").expect(0, "0 rendered now");

    desk.write("rows.csv", "id,n\n123,a\nB-1,b\n");
    (desk.batch("rows.csv --ledger sqlite://all.sqlite --out other"))
        .expect(2, "line 2: the key \"123\" looks like \"00123\"")
        .expect(2, "line 3: the key \"B-1\" looks like \"B-1 \"");
    assert_eq!(desk.api.documents().len(), 2);
}

#[test]
fn keys_that_differ_in_zeros_or_letter_case_are_two_with_a_warning() {
    for keys in [["001", "1"], ["inv-1", "INV-1"]] {
        let desk = Desk::new();
        desk.write("rows.csv", format!("id,n\n{},a\n{},b\n", keys[0], keys[1]));
        let warning = format!("line 3: the key {:?} is that of line 2, but for", keys[1]);
        // With a name of their own, since a file system may take the two keys for one.
        desk.batch("rows.csv --name {n} --dry-run").expect(0, &warning).expect(0, "2 new");
    }
}

#[test]
fn exports_that_overlap_do_not_double_the_items() {
    let (desk, run) = (Desk::new(), "rows.csv --map item=items[].name");
    let count = |flags| desk.data(&format!("{run} {flags}"))[0]["items"].as_array().unwrap().len();

    desk.write("rows.csv", "id,item\n1,Tea\n1,Pot\nid,item\n1,Tea\n1,Pot\n2,Cup\n");
    desk.batch(run).expect(2, "line 5: the row repeats line 2");
    assert_eq!(count("--as-is"), 4);

    // The same item twice in one export, and a document that goes on after a page's header.
    desk.write("rows.csv", "id,item\n1,Tea\n2,Cup\n1,Tea\nid,item\n1,Pot\n");
    assert_eq!(count(""), 3);
}
