//! A clerk has paid for November and a part of December, and runs December with one or two slips.
//!
//! The run is refused with nothing sent, or the server has exactly the documents that were meant, and
//! `report` agrees. `POLIPAGE_SLIPS` sets how many seeds to try.

use std::collections::{BTreeMap, BTreeSet};
use std::env;

use fastrand::Rng;
use polipage::testing::{FakeApi, StoredDocument};
use serde_json::Value;

use crate::sheets::{self, Cell, Sheet};
use crate::support::{Desk, Ended, LIVE_KEY};

const JOB: &str = "project = 'billing'\ntemplate = 'invoice'\nledger = 'sqlite://company.sqlite'\n\
    key = 'No'\nlike = 'mock.json'\nskip = 'Status=Void'\nwhere = 'Type=Invoice'\n\
    map = ['No=number', 'Name=name', 'Item=items[].name', 'Price=items[].price']\n";
const MOCK: &str = r#"{"number": "", "name": "", "items": [{"name": "", "price": 1}]}"#;

const NO: usize = 0;
const STATUS: usize = 2;

#[derive(Clone)]
struct Row {
    /// No, Name, Status, Type, Item and Price.
    cells: [String; 6],
    is_hidden: bool,
}

/// All that a clerk gives a run.
#[derive(Clone)]
struct Run {
    rows: Vec<Row>,
    job: String,
    flags: String,
    out: &'static str,
    api_key: &'static str,
    has_other_base_url: bool,
}

/// What a slip is in. Two of a run are in different things.
#[derive(Clone, Copy, PartialEq)]
enum In {
    Flags,
    Job,
    Folder,
    Key,
    Environment,
    Export,
}

type Slip = (In, &'static str, fn(&mut Run));

const NEW_FOLDER: &str = "a misspelt folder";
/// With a new folder too, each of these is a job of its own that nothing can tell from one that is meant.
const NEW_JOBS: [&str; 7] = [
    "another template",
    "another project",
    "the job's template is changed",
    "another column as the key",
    "a period",
    "the keys lose their prefix",
    "the sandbox's API key",
];

const SLIPS: [Slip; 30] = [
    (In::Flags, "another template", |run| run.flags += " --template reminder"),
    (In::Flags, "another project", |run| run.flags += " --project shop"),
    (In::Flags, "one more --skip", |run| run.flags += " --skip Name=Nobody"),
    (In::Flags, "one more --where", |run| run.flags += " --where Status=Final --where Status=Void"),
    (In::Flags, "a wider --where", |run| run.flags += " --where Type=Invoice --where Type=Quote"),
    (In::Flags, "one more --map", |run| run.flags += " --map Name=name"),
    (In::Flags, "another locale", |run| run.flags += " --locale fr-FR"),
    (In::Flags, "the wrong column for a field", |run| run.flags += " --map Type=name"),
    (In::Flags, "a misspelt ledger", |run| run.flags += " --ledger sqlite://compnay.sqlite"),
    (In::Job, "the job's template is changed", |run| run.edit_job("'invoice'", "'note'")),
    (In::Job, "the job has no ledger", |run| run.edit_job("ledger =", "# ledger =")),
    (In::Job, "the job retries doubts", |run| run.job += "retry-in-doubt = true\n"),
    (In::Job, "the job accepts a template", |run| run.job += "accept = 'other-template'\n"),
    (In::Job, "the job maps no price", |run| run.edit_job(", 'Price=items[].price'", "")),
    (In::Job, "the job misspells a field", |run| run.edit_job("Name=name", "Name=nmae")),
    (In::Job, "the job has another paper size", |run| run.job += "page-format = 'A5'\n"),
    (In::Folder, "last month's folder", |run| run.out = "november"),
    (In::Folder, NEW_FOLDER, |run| run.out = "decmeber"),
    (In::Key, "another column as the key", |run| run.flags += " --key Name"),
    (In::Key, "a period", |run| run.flags += " --period 2026-12"),
    (In::Key, "the keys lose their prefix", |run| run.respell("INV-", "")),
    (In::Key, "keys in lower case", |run| run.respell("INV", "inv")),
    (In::Key, "keys with a dash", |run| run.respell("-", "\u{2013}")),
    (In::Key, "keys with a thousands mark", |run| run.respell("-1", "-1,")),
    (In::Environment, "the sandbox's API key", |run| run.api_key = FakeApi::API_KEY),
    (In::Environment, "another base URL", |run| run.has_other_base_url = true),
    (In::Export, "pasted twice", |run| run.rows.extend(run.rows.clone())),
    (In::Export, "a filter hides an invoice", |run| run.add_invoice("INV-1999", true)),
    (In::Export, "cut short", |run| run.remove_invoice(run.rows[0].cells[NO].clone())),
    (In::Export, "sorted otherwise", |run| run.rows.sort_by_key(|row| row.cells[4].clone())),
];

impl Run {
    fn edit_job(&mut self, old: &str, new: &str) {
        assert!(self.job.contains(old));
        self.job = self.job.replace(old, new);
    }

    fn respell(&mut self, old: &str, new: &str) {
        self.rows.iter_mut().for_each(|row| row.cells[NO] = row.cells[NO].replace(old, new));
    }

    fn add_invoice(&mut self, number: &str, is_hidden: bool) {
        let cells = [number, "Draft Ltd", "Final", "Invoice", "Tea", "3"].map(str::to_owned);
        self.rows.push(Row { cells, is_hidden });
    }

    fn remove_invoice(&mut self, number: String) {
        self.rows.retain(|row| row.cells[NO] != number);
    }

    /// The first invoice is final. One of the others is void, and one is a quote.
    fn of_month(first: u32, out: &'static str, dice: &mut Rng) -> Self {
        let count = dice.u32(6..9);
        let (void, quote) = (dice.u32(1..3), dice.u32(3..5));
        let mut rows = Vec::new();
        for index in 0..count {
            for item in &["Cup", "Pot", "Tea"][..dice.usize(1..=3)] {
                let cells = [
                    format!("INV-{}", first + index),
                    format!("Customer {}", first + index),
                    if index == void { "Void" } else { "Final" }.to_owned(),
                    if index == quote { "Quote" } else { "Invoice" }.to_owned(),
                    (*item).to_owned(),
                    // Odd and different, so that no row is the sum of two others.
                    (101 + 2 * rows.len()).to_string(),
                ];
                rows.push(Row { cells, is_hidden: false });
            }
        }
        let (job, flags) = (JOB.to_owned(), String::new());
        Self { rows, job, flags, out, api_key: LIVE_KEY, has_other_base_url: false }
    }

    /// Each as [`describe`] gives it.
    fn documents(&self) -> BTreeSet<String> {
        let mut items = BTreeMap::<_, Vec<_>>::new();
        for Row { cells, .. } in &self.rows {
            if cells[STATUS] == "Final" && cells[3] == "Invoice" {
                items
                    .entry((&cells[NO], &cells[1]))
                    .or_default()
                    .push(format!("{} {}", cells[4], cells[5]));
            }
        }
        let describe =
            |((number, name), items)| format!("billing/invoice {number:?} {name:?} {items:?}");
        items.into_iter().map(describe).collect()
    }

    fn start(&self, desk: &Desk) -> Ended {
        let header = ["No", "Name", "Status", "Type", "Item", "Price"].map(str::to_owned);
        let rows = [Row { cells: header, is_hidden: false }].into_iter().chain(self.rows.clone());
        let rows = rows.map(|row| (row.cells.map(Cell::Text).into(), row.is_hidden));
        sheets::save_xlsx(&desk.path("rows.xlsx"), &[Sheet { name: "One", rows: rows.collect() }]);
        desk.write("job.toml", &self.job);
        let Self { out, flags, .. } = self;
        let mut command =
            desk.command(&format!("batch rows.xlsx --job job.toml --out {out} {flags}"));
        if self.has_other_base_url {
            command.env("POLI_PAGE_BASE_URL", desk.api.url().replace("127.0.0.1", "localhost"));
        }
        command.env("POLI_PAGE_API_KEY", self.api_key).output().into()
    }
}

/// What the server has stored, in order.
fn describe(desk: &Desk) -> Vec<String> {
    let describe = |document: StoredDocument| {
        let request = document.request;
        let data: Value = serde_json::from_str(request.data.as_json()).unwrap();
        let item = |it: &Value| format!("{} {}", it["name"].as_str().unwrap(), it["price"]);
        let items: Vec<_> = data["items"].as_array().unwrap().iter().map(item).collect();
        format!(
            "{}/{} {} {} {items:?}",
            request.project, request.template, data["number"], data["name"]
        )
    };
    let mut all: Vec<_> = desk.api.documents().into_iter().map(describe).collect();
    all.sort();
    all
}

/// Says whether the run was refused.
fn try_slips(slips: &[&Slip], dice: &mut Rng) -> bool {
    let desk = Desk::new();
    desk.write("mock.json", MOCK);
    desk.run("ledger create sqlite://company.sqlite").expect(0, "");
    let (november, december) =
        (Run::of_month(1001, "november", dice), Run::of_month(1020, "december", dice));
    november.start(&desk).expect(0, "documents done");
    let limit = dice.usize(1..=december.documents().len());
    Run { flags: format!("--limit {limit}"), ..december.clone() }
        .start(&desk)
        .expect(0, "documents done");
    let (paid, requests) = (describe(&desk), desk.api.requests().len());
    let meant: Vec<_> = november.documents().union(&december.documents()).cloned().collect();

    let mut run = december.clone();
    slips.iter().for_each(|(_, _, slip)| slip(&mut run));
    let ended = run.start(&desk);
    let story = format!("{:?}: {ended:#?}", Vec::from_iter(slips.iter().map(|it| it.1)));
    let is_refused = ended.code == Some(2);
    if is_refused {
        assert_eq!(desk.api.requests().len(), requests, "{story}");
    } else {
        assert_eq!(describe(&desk), meant, "{story}");
        // With nothing left to pay for, a slip may end in conflicts.
        assert!(ended.code == Some(0) || paid == meant, "{story}");
        assert!(!ended.stderr.contains("warning"), "{story}");
    }

    // The report calls a folder whole only if the server has all that was meant.
    let out = if is_refused { "december" } else { run.out };
    let report = desk.run(&format!("report november {out} --check --json"));
    let is_whole = if is_refused { paid == meant } else { ended.code == Some(0) };
    assert_eq!(report.code == Some(0), is_whole, "{story}{report:#?}");

    // A slip leaves nothing behind that is in the way of the right run.
    december.start(&desk).expect(0, "documents done");
    assert_eq!(describe(&desk), meant, "{story}");
    let is_plain = |it: &StoredDocument| it.request.locale.is_none() && it.request.format.is_none();
    assert!(desk.api.documents().iter().all(is_plain), "{story}");
    let report = desk.run("report november december --check --json").expect(0, "").json();
    let counts = [0, 1].map(|index| report["folders"][index]["documents"].as_u64().unwrap());
    assert_eq!(counts.iter().sum::<u64>(), meant.len() as u64, "{story}");
    is_refused
}

#[test]
#[ignore = "it is slow; .ci/run runs it"]
fn slip_is_refused_or_gives_the_documents_that_were_meant() {
    let seeds = env::var("POLIPAGE_SLIPS").map_or(90, |count| count.parse().unwrap());
    let mut tally = [0; 2];
    for seed in 0..seeds {
        let dice = &mut Rng::with_seed(seed as u64);
        // The first seeds try each slip alone.
        let first = &SLIPS[seed % SLIPS.len()];
        let is_new_job =
            |one: &Slip, other: &Slip| one.1 == NEW_FOLDER && NEW_JOBS.contains(&other.1);
        let others = SLIPS
            .iter()
            .filter(|it| it.0 != first.0 && !is_new_job(first, it) && !is_new_job(it, first));
        let second = dice.choice(Vec::from_iter(others)).filter(|_| seed >= SLIPS.len());
        tally[usize::from(try_slips(&Vec::from_iter([first].into_iter().chain(second)), dice))] +=
            1;
    }
    // Refusing everything would pass too.
    println!("run and refused: {tally:?}");
    assert!(tally.iter().all(|count| *count >= 7), "{tally:?}");
}
