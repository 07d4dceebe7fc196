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
    desk.batch("rows.csv --lookup item=customers.csv").expect(2, "that of --lookup must be one of");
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
