//! Tests `--lookup`.

use std::fs;

use serde_json::json;

use crate::support::TestCli;

const CUSTOMERS: &str = "Customers\nno;name;land\n007;Ada;DE\n008;Bo;FR\n007;Ada;DE\n010;Cy;DE\n010;Cy;AT\nPrinted today\n";
const RUN: &str = "rows.csv --lookup No=customers.csv --map name=name --map item=items[]";

fn cli(rows: &str) -> TestCli {
    let cli = TestCli::new();
    cli.write("customers.csv", CUSTOMERS);
    cli.write("rows.csv", rows);
    cli
}

#[test]
fn columns_of_the_matching_row_are_added() {
    let cli = cli("id,no,item\n1,007,Tea\n2, 008 ,Pot\n1,,Cup\n");
    let (ada, bo) = (
        json!({ "name": "Ada", "items": ["Tea", "Cup"] }),
        json!({ "name": "Bo", "items": ["Pot"] }),
    );
    assert_eq!(cli.data(RUN), [ada.clone(), bo]);
    assert_eq!(cli.data(&format!("{RUN} --where land=DE")), [ada]);

    cli.write("rows.jsonl", r#"{"id":1,"no":"008"}"#);
    cli.write("lands.json", r#"[{"land":"FR","vat":20.0}]"#);
    assert_eq!(
        cli.data("rows.jsonl --lookup no=customers.csv --lookup land=lands.json"),
        [json!({ "id": 1, "no": "008", "name": "Bo", "land": "FR", "vat": 20.0 })]
    );
}

#[test]
fn row_without_exactly_one_match_is_refused() {
    for (rows, message) in [
        ("id,no,item\n1,7,Tea\n", "line 2: `No` is \"7\", and no row of customers.csv has that"),
        ("id,no,item\n1,010,Tea\n", "line 6 and line 7 of customers.csv have that and differ"),
        ("id,no,item\n1,007,Tea\n2,,Pot\n", "line 3: `No` is blank"),
        ("id,no,item\n1,007,Tea\n1,008,Pot\n", "`name` is \"Ada\" in one and \"Bo\" in the other"),
        (
            "id,no,name,item\n1,007,Ida,Tea\n",
            "line 2: `name` is \"Ida\", and \"Ada\" on line 3 of customers.csv",
        ),
        ("id,number,item\n1,007,Tea\n", "no column is called `No`"),
    ] {
        let cli = cli(rows);
        cli.batch(RUN).expect(2, message);
        assert!(cli.api.requests().is_empty());
    }
    let cli = cli("id,no,item\n1,007,Tea\n1,,Pot\n");
    cli.batch("rows.csv --lookup no=customers.csv --map name=items[]")
        .expect(2, "line 3: `no` is blank");
    cli.batch("rows.csv --lookup no=absent.csv")
        .expect(2, "--lookup 'no=absent.csv': there is no such file");
    cli.batch("rows.csv --lookup no=customers.csv,key=no").expect(2, "only ,column= ,as=");
    cli.batch("rows.csv --lookup item=customers.csv").expect(2, "or its ,column=, must be one of");
    cli.write("customers.csv", "no,name\n007,Ada, Ltd\n");
    cli.batch(RUN).expect(2, "line 2: the header has 2 cells, but the row has 3");
}

#[test]
fn source_is_a_file_or_a_sheet_relative_to_the_job_file() {
    let cli = TestCli::with_month_end();
    fs::create_dir(cli.path("jobs")).unwrap();
    cli.write("jobs/names.csv", "Customer,Name\nC-1,a\nC-2,b\nC-3,c\n");
    for (source, name) in [
        ("names.csv", "c"),
        ("customers", "Test Bakery"),
        ("../december.xlsx/Customers", "Test Bakery"),
    ] {
        cli.write(
            "jobs/job.toml",
            format!("skip-totals = true\nmap = 'Name=n'\n[lookup]\nCustomer = '{source}'"),
        );
        assert_eq!(cli.data("january.xlsx --job jobs/job.toml --key Invoice")[0]["n"], name);
    }
    cli.batch("january.xlsx --lookup Customer=december.xlsx").expect(2, "choose one as FILE/SHEET");
    cli.batch("january.xlsx --lookup Customer=Clients").expect(2, "no sheet is called `Clients`");
    // The sheet of the lookup has the key's column too.
    assert_eq!(
        cli.data("january.xlsx --lookup Customer=Customers --key Customer --skip Customer=").len(),
        3
    );
}

#[test]
fn other_table_may_have_other_names_and_the_same_ones() {
    let cli = cli("id,bill to,ship to,name\n1,007,008,Tea\n");
    let (bill, ship) = (
        "--lookup 'bill to=customers.csv,column=no",
        "--lookup 'ship to=customers.csv, as=Ship, column=no'",
    );
    assert_eq!(cli.data(&format!("rows.csv {bill}' --map land=land")), [json!({ "land": "DE" })]);
    cli.batch(&format!("rows.csv {bill}' --map name=item")).expect(2, "with ,as=PREFIX");
    assert_eq!(
        cli.data(&format!(
            "rows.csv {bill},as=Bill' {ship} --map name=item --map bill.name=a --map Ship.name=b"
        )),
        [json!({ "item": "Tea", "a": "Ada", "b": "Bo" })]
    );
}

#[test]
fn lookup_has_an_encoding_of_its_own() {
    let cli = cli("");
    cli.write("rows.csv", b"id,no,item\n1,007,Th\xe9\n");
    let expected = [json!({ "name": "Zoë", "items": ["Thé"] })];
    let run = format!("{RUN} --encoding windows-1252");
    cli.write("customers.csv", "no,name\n007,Zoë\n");
    assert_eq!(cli.data(&run), expected);
    cli.write("customers.csv", b"no,name\n007,Zo\x91\n");
    cli.batch(&run).expect(2, "line 2: the text is not Unicode").expect(2, "FILE,encoding=");
    assert_eq!(
        cli.data(&run.replace("customers.csv", "customers.csv,encoding=macintosh")),
        expected
    );
}

#[test]
fn lookup_by_a_documents_own_column_fills_a_list() {
    let cli = cli("id,item,tax\n1,Tea,2.60\n2,Pot,0\n1,Cup,\n");
    cli.write("vat.csv", "id,rate,vat\n1,7,0.70\n3,7,1\n1,19,1.90\n");
    cli.write("mock.json", r#"{"items": ["a"], "vat": [{"rate": 1, "amount": 1}]}"#);
    let run = "rows.csv --lookup id=vat.csv --map item=items[] --map rate=vat[].rate --map vat=vat[].amount";
    cli.batch(run).expect(2, "line 3: `id` is \"2\", and no row of vat.csv has that");
    let run = format!("{run} --like mock.json --sum vat=tax --total vat=2.60");
    cli.batch(&run).expect(2, "line 3: `vat` is blank");
    let vat = json!([{ "rate": 7, "amount": 0.7 }, { "rate": 19, "amount": 1.9 }]);
    assert_eq!(
        cli.data(&format!("{run} --optional vat")),
        [json!({ "items": ["Tea", "Cup"], "vat": vat }), json!({ "items": ["Pot"], "vat": [] })]
    );

    cli.batch(&format!("{run} --skip rate=7")).expect(2, "no rule or other lookup can use it");
    for (key, message) in [("", "its line 3 has no `id`"), ("=\"1\"", "its line 3 shows")] {
        cli.write("vat.csv", format!("id,rate,vat\n1,7,0.70\n{key},19,1.90\n"));
        cli.batch(&run).expect(2, message);
    }
    cli.write("vat.csv", "id,rate,vat\n1,7,1.30\n1,7,1.30\n");
    cli.batch(&run).expect(2, "line 3 of vat.csv repeats another");
    cli.write("rows.csv", "id,item,tax,rate\n1,Tea,1,7\n");
    cli.batch(&run).expect(2, "the row and vat.csv each have `rate`");
}
