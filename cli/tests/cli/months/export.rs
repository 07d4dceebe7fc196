//! Generates a month's export in a random layout, and the flags that its user would pass.

use fastrand::Rng;

use super::{CUSTOMERS, Invoice};
use crate::sheets::{Cell, Sheet};

pub(super) const KEY: &str = "\"R&D-\"0000";
pub(super) const DATE: &str = "dd.mm.yyyy";
pub(super) const ZIP: &str = "00000";
pub(super) const AMOUNT: &str = "#,##0.00 \"EUR\"";
pub(super) const RATE: &str = "0%";
/// The serial number of the day before the month's first.
pub(super) const DAY_ZERO: u32 = 46_356;

const HEADER: [&str; 11] =
    ["No", "Date", "Customer", "Status", "Due", "Item", "Count", "Price", "VAT", "Name", "Zip"];
const CUSTOMER_COLUMNS: usize = 2;

pub(super) struct Export {
    /// The invoices and, if they have their own sheet, the customers.
    pub(super) sheets: Vec<Sheet>,
    pub(super) flags: String,
    /// Whether the flags leave something to a heuristic, or the export is faulty.
    pub(super) may_be_refused: bool,
    /// Whether it has lines that only a table can have.
    pub(super) is_decorated: bool,
}

struct Layout {
    /// Whether an invoice's own cells are on all of its rows, or on its first only.
    repeats: bool,
    /// If they are not repeated, these say whether the key is blank too, and whether cells are merged.
    has_blank_keys: bool,
    merges: bool,
    has_subtotals: bool,
    /// Whether void invoices are hidden, or have that status.
    hides: bool,
}

fn text(text: &str) -> Cell {
    Cell::Text(text.to_owned())
}

fn amount(cents: i64) -> Cell {
    Cell::Number(cents as f64 / 100.0, AMOUNT)
}

fn customer(index: usize) -> [Cell; 3] {
    let (name, zip) = CUSTOMERS[index];
    [Cell::Number(index as f64 + 1.0, ZIP), text(name), Cell::Number(zip.into(), ZIP)]
}

fn total(label: &str, cents: i64) -> (Vec<Cell>, bool) {
    let mut cells = vec![text(""); HEADER.len()];
    (cells[0], cells[7]) = (text(label), amount(cents));
    (cells, false)
}

impl Layout {
    fn rows(&self, invoice: &Invoice) -> Vec<(Vec<Cell>, bool)> {
        let count =
            |count: Option<u32>| count.map_or(text(""), |it| Cell::Number(it.into(), "General"));
        let rate = Cell::Number(f64::from(invoice.vat()) / 100.0, RATE);
        let items = invoice.items.iter();
        let items =
            items.map(|it| [text(it.name), count(it.count), amount(it.cents), rate.clone()]);
        let subtotal = [text("Subtotal"), text(""), amount(invoice.cents()), text("")];
        let rows =
            items.chain(self.has_subtotals.then_some(subtotal)).enumerate().map(|(index, item)| {
                let below = if self.merges { Cell::Covered } else { text("") };
                let own =
                    |cell: Cell| if self.repeats || index == 0 { cell } else { below.clone() };
                let key = Cell::Number(invoice.number.into(), KEY);
                let [number, name, zip] = customer(invoice.customer).map(own);
                let status =
                    own(text(if invoice.is_void && !self.hides { "Void" } else { "Final" }));
                let day = own(Cell::Number((DAY_ZERO + invoice.day).into(), DATE));
                let start = [
                    if self.has_blank_keys { own(key) } else { key },
                    day,
                    number,
                    status,
                    own(amount(invoice.cents())),
                ];
                ([&start[..], &item, &[name, zip]].concat(), invoice.is_void && self.hides)
            });
        rows.collect()
    }

    /// Groups the rows by customer, with a heading above each group or a total below it.
    fn sections(&self, invoices: &[Invoice], has_headings: bool) -> Vec<(Vec<Cell>, bool)> {
        let mut rows = Vec::new();
        for (customer, (name, _)) in CUSTOMERS.iter().enumerate() {
            let own: Vec<_> = invoices.iter().filter(|it| it.customer == customer).collect();
            let label = if has_headings {
                format!("{name} ({})", own.len())
            } else {
                format!("Total for {name}")
            };
            let sum =
                (!own.is_empty()).then(|| total(&label, own.iter().map(|it| it.cents()).sum()));
            rows.extend(sum.clone().filter(|_| has_headings));
            rows.extend(own.iter().flat_map(|invoice| self.rows(invoice)));
            rows.extend(sum.filter(|_| !has_headings));
        }
        rows
    }
}

impl Export {
    pub(super) fn of(invoices: &[Invoice], rng: &mut Rng) -> Self {
        let repeats = rng.bool();
        let layout = Layout {
            repeats,
            has_blank_keys: !repeats && rng.bool(),
            merges: !repeats && rng.bool(),
            has_subtotals: rng.u8(..3) == 0,
            hides: rng.bool(),
        };
        let (has_sections, is_adjacent) =
            (rng.u8(..6) == 0, layout.has_blank_keys || layout.merges);
        let mut rows: Vec<_> = invoices.iter().flat_map(|invoice| layout.rows(invoice)).collect();
        if has_sections {
            rows = layout.sections(invoices, rng.bool());
        } else if !layout.has_subtotals && !is_adjacent && rng.u8(..4) == 0 {
            // Sorting by item separates the rows of an invoice.
            let order = ["Tea", "Cup, large", "Pot", "Lid", "Box", "Freight"].map(text);
            rows.sort_by_key(|(cells, _)| order.iter().position(|name| *name == cells[5]));
        }

        let mut flags = vec![
            ["--skip Status=Void --carry Status", "--where Status=Final --carry Status"]
                [rng.usize(..2)]
            .to_owned(),
        ];
        let (has_total, has_sum, names_subtotals) = (rng.bool(), rng.bool(), rng.bool());
        let cents: i64 = invoices.iter().filter(|it| !it.is_void).map(Invoice::cents).sum();
        flags.extend(has_total.then(|| format!("--total Price={:.2}", cents as f64 / 100.0)));
        flags.extend(has_sum.then(|| "--sum Price=Due".to_owned()));
        flags.extend(names_subtotals.then(|| "--skip Item=Subtotal".to_owned()));

        flags.extend(layout.has_blank_keys.then(|| "--accept blank-keys".to_owned()));
        let names_percent = rng.u8(..12) > 0;
        flags.extend(names_percent.then(|| "--percent 19".to_owned()));

        // An item's name, price or rate is blank.
        let has_blank = rng.u8(..10) == 0;
        if has_blank {
            let row = rng.usize(..rows.len());
            rows[row].0[rng.choice([5, 7, 8]).unwrap()] = text("");
        }
        // Only `--total` can detect this mistake.
        let has_error = has_total && !layout.merges && rng.u8(..6) == 0;
        if has_error && rng.bool() {
            rows.extend(rows.clone());
        } else if has_error {
            rows.remove(rng.usize(..rows.len()));
        }

        let header = (HEADER.map(text).to_vec(), false);
        let is_decorated = rng.bool();
        let has_bare_total = is_decorated && rng.u8(..4) == 0;
        if is_decorated {
            let is_apart =
                |at: &usize| rows.get(*at).is_none_or(|(cells, _)| !cells.contains(&Cell::Covered));
            let place = (rng.usize(..=rows.len())..).find(is_apart).unwrap();
            rows.insert(place, header.clone());
            let total = total(
                if has_bare_total { "" } else { "Total" },
                invoices.iter().map(Invoice::cents).sum(),
            );
            rows.extend([(vec![], false), total, (vec![text("Page 1 of 1")], false)]);
        }
        flags.extend((is_decorated || rng.bool()).then(|| "--skip-totals".to_owned()));
        let title = is_decorated.then(|| (vec![text("Invoices, December")], false));
        let mut sheets = vec![Sheet {
            name: "Invoices",
            rows: title.into_iter().chain([header]).chain(rows).collect(),
        }];

        if rng.bool() {
            sheets[0]
                .rows
                .iter_mut()
                .for_each(|(cells, _)| cells.truncate(HEADER.len() - CUSTOMER_COLUMNS));
            let rows = [["Customer", "Name", "Zip"].map(text)]
                .into_iter()
                .chain((0..CUSTOMERS.len()).map(customer));
            sheets.push(Sheet {
                name: "Customers",
                rows: rows.map(|cells| (cells.into(), false)).collect(),
            });
        }
        // The heuristics do not apply to JSON, so its user has to name the subtotals.
        let is_decorated =
            is_decorated || has_sections || (layout.has_subtotals && !names_subtotals);
        let is_declared = (has_total || has_sum) && (names_subtotals || !layout.has_subtotals);
        Self {
            sheets,
            flags: flags.join(" "),
            may_be_refused: has_bare_total
                || has_error
                || has_blank
                || has_sections
                || !names_percent
                || !is_declared,
            is_decorated,
        }
    }
}
