//! `--lookup`.

use std::fs;

use serde_json::json;

use crate::support::Desk;

const CUSTOMERS: &str = "Customers\nno;name;land\n007;Ada;DE\n008;Bo;FR\n007;Ada;DE\n010;Cy;DE\n010;Cy;AT\nPrinted today\n";
const RUN: &str = "rows.csv --lookup No=customers.csv --map name=name --map item=items[]";

fn desk(rows: &str) -> Desk {
    let desk = Desk::new();
    desk.write("customers.csv", CUSTOMERS);
    desk.write("rows.csv", rows);
    desk
}

#[test]
fn columns_of_the_matching_row_are_added() {
    let desk = desk("id,no,item\n1,007,Tea\n2, 008 ,Pot\n1,,Cup\n");
    let (ada, bo) = (
        json!({ "name": "Ada", "items": ["Tea", "Cup"] }),
        json!({ "name": "Bo", "items": ["Pot"] }),
    );
    assert_eq!(desk.data(RUN), [ada.clone(), bo]);
    assert_eq!(desk.data(&format!("{RUN} --where land=DE")), [ada]);

    desk.write("rows.jsonl", r#"{"id":1,"no":"008"}"#);
    desk.write("lands.json", r#"[{"land":"FR","vat":20.0}]"#);
    assert_eq!(
        desk.data("rows.jsonl --lookup no=customers.csv --lookup land=lands.json"),
        [json!({ "id": 1, "no": "008", "name": "Bo", "land": "FR", "vat": 20.0 })]
    );
}

#[test]
fn row_with_no_one_match_is_refused() {
    for (rows, words) in [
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
        let desk = desk(rows);
        desk.batch(RUN).expect(2, words);
        assert!(desk.api.requests().is_empty());
    }
    let desk = desk("id,no,item\n1,007,Tea\n1,,Pot\n");
    desk.batch("rows.csv --lookup no=customers.csv --map name=items[]")
        .expect(2, "line 3: `no` is blank");
    desk.batch("rows.csv --lookup no=absent.csv")
        .expect(2, "--lookup 'no=absent.csv': there is no such file");
    desk.batch("rows.csv --lookup no=customers.csv,key=no").expect(2, "only ,column= ,as=");
    desk.batch("rows.csv --lookup item=customers.csv").expect(2, "or its ,column=, must be one of");
    desk.write("customers.csv", "no,name\n007,Ada, Ltd\n");
    desk.batch(RUN).expect(2, "line 2: the header has 2 cells, but the row has 3");
}

#[test]
fn source_is_a_file_or_a_sheet_and_goes_from_the_job_files_folder() {
    let desk = Desk::with_month_end();
    fs::create_dir(desk.path("jobs")).unwrap();
    desk.write("jobs/names.csv", "Customer,Name\nC-1,a\nC-2,b\nC-3,c\n");
    for (source, name) in [
        ("names.csv", "c"),
        ("customers", "Test Bakery"),
        ("../december.xlsx/Customers", "Test Bakery"),
    ] {
        desk.write(
            "jobs/job.toml",
            format!("skip-totals = true\nmap = 'Name=n'\n[lookup]\nCustomer = '{source}'"),
        );
        assert_eq!(desk.data("january.xlsx --job jobs/job.toml --key Invoice")[0]["n"], name);
    }
    desk.batch("january.xlsx --lookup Customer=december.xlsx")
        .expect(2, "choose one as FILE/SHEET");
    desk.batch("january.xlsx --lookup Customer=Clients").expect(2, "no sheet is called `Clients`");
    // The sheet of the lookup has the key's column too.
    assert_eq!(
        desk.data("january.xlsx --lookup Customer=Customers --key Customer --skip Customer=").len(),
        3
    );
}

#[test]
fn other_table_may_have_other_names_and_the_same_ones() {
    let desk = desk("id,bill to,ship to,name\n1,007,008,Tea\n");
    let (bill, ship) = (
        "--lookup 'bill to=customers.csv,column=no",
        "--lookup 'ship to=customers.csv, as=Ship, column=no'",
    );
    assert_eq!(desk.data(&format!("rows.csv {bill}' --map land=land")), [json!({ "land": "DE" })]);
    desk.batch(&format!("rows.csv {bill}' --map name=item")).expect(2, "with ,as=PREFIX");
    assert_eq!(
        desk.data(&format!(
            "rows.csv {bill},as=Bill' {ship} --map name=item --map bill.name=a --map Ship.name=b"
        )),
        [json!({ "item": "Tea", "a": "Ada", "b": "Bo" })]
    );
}

#[test]
fn lookup_has_an_encoding_of_its_own() {
    let desk = desk("");
    desk.write("rows.csv", b"id,no,item\n1,007,Th\xe9\n");
    let expected = [json!({ "name": "Zoë", "items": ["Thé"] })];
    let run = format!("{RUN} --encoding windows-1252");
    desk.write("customers.csv", "no,name\n007,Zoë\n");
    assert_eq!(desk.data(&run), expected);
    desk.write("customers.csv", b"no,name\n007,Zo\x91\n");
    desk.batch(&run).expect(2, "line 2: the text is not Unicode").expect(2, "FILE,encoding=");
    assert_eq!(
        desk.data(&run.replace("customers.csv", "customers.csv,encoding=macintosh")),
        expected
    );
}

#[test]
fn lookup_by_a_documents_own_column_fills_a_list() {
    let desk = desk("id,item,tax\n1,Tea,2.60\n2,Pot,0\n1,Cup,\n");
    desk.write("vat.csv", "id,rate,vat\n1,7,0.70\n3,7,1\n1,19,1.90\n");
    desk.write("mock.json", r#"{"items": ["a"], "vat": [{"rate": 1, "amount": 1}]}"#);
    let run = "rows.csv --lookup id=vat.csv --map item=items[] --map rate=vat[].rate --map vat=vat[].amount";
    desk.batch(run).expect(2, "line 3: `id` is \"2\", and no row of vat.csv has that");
    let run = format!("{run} --like mock.json --sum vat=tax --total vat=2.60");
    desk.batch(&run).expect(2, "line 3: `vat` is blank");
    let vat = json!([{ "rate": 7, "amount": 0.7 }, { "rate": 19, "amount": 1.9 }]);
    assert_eq!(
        desk.data(&format!("{run} --optional vat")),
        [json!({ "items": ["Tea", "Cup"], "vat": vat }), json!({ "items": ["Pot"], "vat": [] })]
    );

    desk.batch(&format!("{run} --skip rate=7")).expect(2, "no rule or other lookup can use it");
    for (key, words) in [("", "its line 3 has no `id`"), ("=\"1\"", "its line 3 shows")] {
        desk.write("vat.csv", format!("id,rate,vat\n1,7,0.70\n{key},19,1.90\n"));
        desk.batch(&run).expect(2, words);
    }
    desk.write("vat.csv", "id,rate,vat\n1,7,1.30\n1,7,1.30\n");
    desk.batch(&run).expect(2, "line 3 of vat.csv repeats another");
    desk.write("rows.csv", "id,item,tax,rate\n1,Tea,1,7\n");
    desk.batch(&run).expect(2, "the row and vat.csv each have `rate`");
}
