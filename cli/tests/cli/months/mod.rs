//! Months with known invoices, in every layout and format. Each gives those invoices, or a refusal.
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
use crate::support::{Desk, json_lines};
use export::Export;

const MOCK: &str = r#"{"no": "1", "date": "2026-01-31", "to": {"name": "a", "zip": "1"},
    "items": [{"name": "a", "count": 1, "price": 1, "vat": 1}]}"#;
const MAP: &str = "--key No --like mock.json --map No=no --map Date=date --map Name=to.name --map Zip=to.zip \
    --map Item=items[].name --map Count=items[].count --map Price=items[].price \
    --map VAT=items[].vat --optional items[].count";

const CUSTOMERS: [(&str, u32); 4] =
    [("Ada & Co", 1067), ("Zoë, \"Z\" Ltd", 75001), ("Bo; Sons", 30), ("Total", 20095)];
/// In cents. They are few, so that rows often add up by chance.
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

    /// In percent. All its items have it.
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

/// By kind of file: how many gave their invoices, and how many were refused.
#[derive(Default)]
struct Tally(BTreeMap<String, [usize; 2]>);

impl Tally {
    /// `arguments` start with the file, whose name is its month's seed.
    fn judge(&mut self, desk: &Desk, arguments: &str, (invoices, export): &(Vec<Invoice>, Export)) {
        let arguments = format!("{arguments} {MAP} {} --dry-run", export.flags);
        let ended = desk.batch(&arguments);
        let kind = arguments.split(['.', ' ']).nth(1).unwrap().to_owned();
        self.0.entry(kind).or_default()[usize::from(ended.code != Some(0))] += 1;
        if ended.code == Some(2) && export.may_be_refused {
            ended.expect(2, "cannot be used");
            return;
        }
        assert_eq!(
            ended.code,
            Some(0),
            "{arguments}\n{}\n{}",
            ended.stderr,
            files::as_text(export)
        );
        let found = sorted(json_lines(&ended.stdout).into_iter().map(|mut row| row["data"].take()));
        let known = sorted(invoices.iter().filter(|it| !it.is_void).map(Invoice::data));
        assert_eq!(found, known, "{arguments}\n{}", files::as_text(export));
    }

    /// Refusing everything would pass too.
    fn assert_most_were_read(self) {
        println!("read and refused: {:?}", self.0);
        assert!(self.0.values().all(|[read, refused]| read > refused), "{:?}", self.0);
    }
}

#[test]
#[ignore = "it is slow; .ci/run runs it"]
fn month_gives_its_invoices_or_a_refusal() {
    let (desk, mut tally) = (Desk::new(), Tally::default());
    desk.write("mock.json", MOCK);
    for (seed, month) in (0..).zip(months(100)) {
        for arguments in files::save_all(&desk, seed, &month.1) {
            tally.judge(&desk, &arguments, &month);
        }
    }
    tally.assert_most_were_read();
}

#[test]
#[ignore = "needs LibreOffice"]
fn month_that_libreoffice_has_saved_gives_its_invoices_or_a_refusal() {
    let (desk, mut tally, months) = (Desk::new(), Tally::default(), months(50));
    desk.write("mock.json", MOCK);
    let saved = (0..).zip(&months).map(|(seed, month)| {
        let path = desk.path(&format!("{seed}.xlsx"));
        sheets::save_xlsx(&path, &month.1.sheets);
        path
    });
    let saved: Vec<_> = saved.collect();
    for kind in ["xls", "ods"] {
        sheets::convert(&saved, kind, &desk.path(""));
        for (seed, month) in months.iter().enumerate() {
            tally.judge(
                &desk,
                &format!("{seed}.{kind} {}", files::workbook_flags(&month.1)),
                month,
            );
        }
    }
    tally.assert_most_were_read();
}
