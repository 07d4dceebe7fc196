//! Generates months with known invoices in every layout and format. Each must give them or be refused.
//!
//! `POLIPAGE_MONTHS` says how many to make.

mod export;
mod files;

use std::collections::BTreeMap;
use std::env;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::inputs::sorted;
use crate::sheets;
use crate::support::{TestCli, json_lines};
use export::Export;

const MOCK: &str = r#"{"no": "1", "date": "2026-01-31", "to": {"name": "a", "zip": "1"},
    "items": [{"name": "a", "count": 1, "price": 1, "vat": 1}]}"#;
const MAP: &str = "--key No --like mock.json --map No=no --map Date=date --map Name=to.name --map Zip=to.zip \
    --map Item=items[].name --map Count=items[].count --map Price=items[].price \
    --map VAT=items[].vat --optional items[].count";

const CUSTOMERS: [(&str, u32); 4] =
    [("Ada & Co", 1067), ("Zoë, \"Z\" Ltd", 75001), ("Bo; Sons", 30), ("Total", 20095)];
/// Prices in cents. There are only a few, so that rows often add up by chance.
const PRICES: [i64; 7] = [1000, 1000, 2000, 3000, 450, 128_000, -1000];

struct Invoice {
    number: u32,
    day: u32,
    /// An index of `CUSTOMERS`.
    customer: usize,
    items: Vec<Item>,
    /// The export has it, and a rule leaves it out.
    is_void: bool,
}

struct Item {
    name: &'static str,
    count: Option<u32>,
    cents: i64,
}

impl Invoice {
    fn any(number: u32, rng: &mut Rng) -> Self {
        let names = &["Tea", "Cup, large", "Pot", "Lid"][..rng.usize(1..=4)];
        let item = |name: &&'static str| Item {
            name,
            count: Some(rng.u32(1..=2)),
            cents: rng.choice(PRICES).unwrap(),
        };
        let items = names.iter().map(item).collect();
        let (day, customer) = (rng.u32(1..=28), rng.usize(..CUSTOMERS.len()));
        let mut this =
            Self { number, day, customer, items, is_void: number > 8 && rng.u8(..5) == 0 };
        // If it were on every invoice, it would be a subtotal by the manual's rule.
        if number > 8 && rng.u8(..4) == 0 {
            let cents = if rng.u8(..3) == 0 { this.cents() } else { 490 };
            this.items.push(Item { name: "Freight", count: None, cents });
        } else if number == 8 {
            this.items.push(Item { name: "Box", count: Some(3), cents: 77 });
        }
        this
    }

    fn cents(&self) -> i64 {
        self.items.iter().map(|item| item.cents).sum()
    }

    /// Returns the VAT rate of all its items, in percent.
    fn vat(&self) -> u32 {
        if self.day.is_multiple_of(2) { 19 } else { 7 }
    }

    fn data(&self) -> Value {
        let items = self.items.iter().map(|item| {
            let mut data =
                json!({ "name": item.name, "price": item.cents as f64 / 100.0, "vat": self.vat() });
            item.count.inspect(|count| data["count"] = json!(count));
            data
        });
        let (name, zip) = CUSTOMERS[self.customer];
        json!({
            "no": format!("R&D-{:04}", self.number),
            "date": format!("2026-12-{:02}", self.day),
            "to": { "name": name, "zip": format!("{zip:05}") },
            "items": Vec::from_iter(items),
        })
    }
}

fn months(usual_count: u64) -> Vec<(Vec<Invoice>, Export)> {
    let count = env::var("POLIPAGE_MONTHS").map_or(usual_count, |count| count.parse().unwrap());
    let month = |seed| {
        let rng = &mut Rng::with_seed(seed);
        let invoices: Vec<_> =
            (8..rng.u32(9..16)).map(|number| Invoice::any(number, rng)).collect();
        let export = Export::of(&invoices, rng);
        (invoices, export)
    };
    (0..count).map(month).collect()
}

/// The number of files that were read and that were refused, for each file type.
#[derive(Default)]
struct Tally(BTreeMap<String, [usize; 2]>);

impl Tally {
    /// `arguments` start with the file, whose name is its month's seed.
    fn check(
        &mut self,
        cli: &TestCli,
        arguments: &str,
        (invoices, export): &(Vec<Invoice>, Export),
    ) {
        let arguments = format!("{arguments} {MAP} {} --dry-run", export.flags);
        let exit = cli.batch(&arguments);
        let kind = arguments.split(['.', ' ']).nth(1).unwrap().to_owned();
        self.0.entry(kind).or_default()[usize::from(exit.code != Some(0))] += 1;
        if exit.code == Some(2) && export.may_be_refused {
            exit.expect(2, "cannot be used");
            return;
        }
        assert_eq!(exit.code, Some(0), "{arguments}\n{}\n{}", exit.stderr, files::as_text(export));
        let found = sorted(json_lines(&exit.stdout).into_iter().map(|mut row| row["data"].take()));
        let known = sorted(invoices.iter().filter(|it| !it.is_void).map(Invoice::data));
        assert_eq!(found, known, "{arguments}\n{}", files::as_text(export));
    }

    /// Guards against a reader that passes the test by refusing everything.
    fn assert_most_were_read(self) {
        println!("read and refused: {:?}", self.0);
        assert!(self.0.values().all(|[read, refused]| read > refused), "{:?}", self.0);
    }
}

#[test]
#[ignore = "it is slow; .ci/run runs it"]
fn month_gives_its_invoices_or_a_refusal() {
    let (cli, mut tally) = (TestCli::new(), Tally::default());
    cli.write("mock.json", MOCK);
    for (seed, month) in (0..).zip(months(100)) {
        for arguments in files::save_all(&cli, seed, &month.1) {
            tally.check(&cli, &arguments, &month);
        }
    }
    tally.assert_most_were_read();
}

#[test]
#[ignore = "needs LibreOffice"]
fn month_that_libreoffice_has_saved_gives_its_invoices_or_a_refusal() {
    let (cli, mut tally, months) = (TestCli::new(), Tally::default(), months(50));
    cli.write("mock.json", MOCK);
    let saved = (0..).zip(&months).map(|(seed, month)| {
        let path = cli.path(&format!("{seed}.xlsx"));
        sheets::save_xlsx(&path, &month.1.sheets);
        path
    });
    let saved: Vec<_> = saved.collect();
    for kind in ["xls", "ods"] {
        sheets::convert(&saved, kind, &cli.path(""));
        for (seed, month) in months.iter().enumerate() {
            tally.check(&cli, &format!("{seed}.{kind} {}", files::workbook_flags(&month.1)), month);
        }
    }
    tally.assert_most_were_read();
}
