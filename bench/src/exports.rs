//! Measures how long `polipage batch --check` takes to read and check an export.

use std::fmt::Write as _;
use std::fs;

use anyhow::Result;
use serde_json::{Map, Value};

use crate::batch;
use crate::settings::DISK;

const CUSTOMERS: usize = 50_000;
/// A URL where nothing listens, which is enough because `--check` sends no requests.
const URL: &str = "http://127.0.0.1:1";

pub fn run() -> Result<()> {
    batch::build()?;
    println!("| Rows | Documents | Seconds | Peak MiB |\n| --: | --: | --: | --: |");
    for (rows, documents) in
        [(250_000, 62_500), (500_000, 125_000), (1_000_000, 250_000), (500_000, 500_000)]
    {
        let cost = long(rows, documents)?;
        println!("| {rows} | {documents} | {:.1} | {:.0} |", cost.seconds, cost.peak_mib);
    }
    println!("\n| Columns | Seconds |\n| --: | --: |");
    for columns in [4_000, 8_000, 16_000] {
        println!("| {columns} | {:.1} |", wide(columns)?.seconds);
    }
    Ok(())
}

/// Checks an export whose keys have scattered rows, with a lookup, a skip rule and a total.
fn long(rows: usize, documents: usize) -> Result<batch::Cost> {
    let folder = tempfile::tempdir_in(DISK)?;
    let mut csv = String::from("number,customer,status,item,price\n");
    for row in 0..rows {
        let number = row % documents;
        writeln!(csv, "INV-{number:06},C-{},Final,Item {row},2.50", number % CUSTOMERS)?;
    }
    fs::write(folder.path().join("rows.csv"), csv)?;
    let mut csv = String::from("customer,name,street\n");
    (0..CUSTOMERS).try_for_each(|n| writeln!(csv, "C-{n},Customer {n},{n} Example Street"))?;
    fs::write(folder.path().join("customers.csv"), csv)?;

    let flags = format!(
        "--check --lookup=customer=customers.csv --skip=status=Void --total=price={} \
         --map=name=to.name --map=street=to.street --map=item=items[].name --map=price=items[].price",
        rows / 2 * 5
    );
    batch::timed(URL, &folder, &Vec::from_iter(flags.split(' ').map(String::from)))
}

/// Checks an export of 100 rows, with every column mapped and typed.
fn wide(columns: usize) -> Result<batch::Cost> {
    let folder = tempfile::tempdir_in(DISK)?;
    let names: Vec<_> = (0..columns).map(|column| format!("c{column}")).collect();
    let mut csv = format!("number,{}\n", names.join(","));
    (0..100).try_for_each(|row| writeln!(csv, "INV-{row}{}", ",1.50".repeat(columns)))?;
    fs::write(folder.path().join("rows.csv"), csv)?;
    let mock = Map::from_iter(names.iter().map(|name| (name.clone(), 1.into())));
    fs::write(folder.path().join("mock.json"), Value::from(mock).to_string())?;

    let mapped = names.iter().map(|name| format!("--map={name}={name}"));
    let flags = ["--check", "--like=mock.json"].map(String::from).into_iter().chain(mapped);
    batch::timed(URL, &folder, &Vec::from_iter(flags))
}
