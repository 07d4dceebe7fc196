//! Damaged files, through every step of reading. None may panic, and all data must be valid JSON.
//!
//! `PROPTEST_CASES` makes it longer.

use std::fs;

use clap::{Parser, ValueEnum};
use polipage_rows::{Contract, Mismatch, Problems, ReadOptions, Risk};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};

const EXAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/month-end");
const CSV: &str = "Title\nInvoice;Date;Item;Price\n41;25.12.2026;\"Tea\n\"\"x\"\"\";1.280,50\n41;;Cup;(3)\nSum;;;1277,5\n";
const JSON: &str = r#"[{"Invoice":41,"Date":"2026-12-25","Item":{"a":[1,null]},"Price":"4,5"}]"#;
const PIECES: [&str; 16] = [
    "\"", ";", ",", "\t", "\n", "\r", " ", "é", "\u{feff}", "Invoice", "-", "E+9", "{", "]", "9",
    "\u{a0}",
];

#[derive(Parser)]
struct Flags {
    #[command(flatten)]
    options: ReadOptions,
}

/// It gives cells their types, and refuses nothing.
struct AnyData;

impl Contract for AnyData {
    fn sample(&self) -> &str {
        r#"{"date": "2026-01-31", "name": "Ada", "Date": "text", "items": [{"price": 1}]}"#
    }

    fn mismatches(&self, _: &str) -> anyhow::Result<Vec<Mismatch>> {
        Ok(Vec::new())
    }
}

fn files() -> Vec<Vec<u8>> {
    let fixture =
        |name| format!("{}/../tests/fixtures/december.{name}", env!("CARGO_MANIFEST_DIR"));
    let workbooks =
        [format!("{EXAMPLE}/december.xlsx"), fixture("xls"), fixture("ods"), fixture("xlsb")];
    let texts = [CSV.to_owned(), CSV.replace(';', "\t"), JSON.to_owned()].map(String::into_bytes);
    texts.into_iter().chain(workbooks.map(|path| fs::read(path).unwrap())).collect()
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_file_panics_or_gives_bad_data(
        file in any::<Index>(),
        edits in prop::collection::vec((any::<Index>(), select(&PIECES[..]), any::<Option<u8>>()), 0..6),
        flags in select(&["", "--skip-totals --name {Item}", "--lookup Customer=Customers --skip-hidden --where Status=Final --map Name=name", "--skip Item=Cup --total Price=1 --sum Price=Price --skip-totals --map Item=items[] --require items[]", "--map Date=date --map Price=items[].price"][..]),
        (has_contract, accepts_all) in any::<(bool, bool)>(),
    ) {
        let mut bytes = file.get(&files()).clone();
        for (place, piece, byte) in edits {
            let at = place.index(bytes.len());
            match byte {
                Some(byte) => bytes[at] = byte,
                None => drop(bytes.splice(at..at, piece.bytes())),
            }
        }
        let path = tempfile::NamedTempFile::new()?.into_temp_path();
        fs::write(&path, bytes)?;
        let words = ["fuzz", "--key", "Invoice"].into_iter().chain(flags.split_whitespace());
        let Flags { mut options } = Flags::parse_from(words);
        options.accepted.0.extend(Risk::value_variants().iter().filter(|_| accepts_all));
        let contract = has_contract.then_some(&AnyData as &dyn Contract);

        _ = polipage_rows::read(&path, &options, contract, &Problems::default(), &mut |row| {
            assert!(row.data.starts_with('{'));
            serde_json::from_str::<serde::de::IgnoredAny>(&row.data).unwrap();
            Ok(())
        });
    }
}
