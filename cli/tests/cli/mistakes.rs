//! Simulates a user who has paid for November and part of December, and reruns it with mistakes.
//!
//! The run must be refused with nothing sent, or leave exactly the intended documents on the server, and
//! `report` must agree. `POLIPAGE_SLIPS` sets how many seeds to try.

use std::collections::{BTreeMap, BTreeSet};
use std::env;

use fastrand::Rng;
use polipage::testing::{FakeApi, StoredDocument};
use serde_json::Value;

use crate::sheets::{self, Cell, Sheet};
use crate::support::{Exit, LIVE_KEY, TestCli};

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

/// All the inputs of a run.
#[derive(Clone)]
struct Run {
    rows: Vec<Row>,
    job: String,
    flags: String,
    out: &'static str,
    api_key: &'static str,
    has_other_base_url: bool,
}

/// The input that a mistake affects. The two mistakes of a run are in different areas.
#[derive(Clone, Copy, PartialEq)]
enum Area {
    Flags,
    Job,
    Folder,
    Key,
    Environment,
    Export,
}

type Mistake = (Area, &'static str, fn(&mut Run));

const NEW_FOLDER: &str = "a misspelt folder";
/// Combined with a new folder, each of these is indistinguishable from an intended new job.
const NEW_JOBS: [&str; 7] = [
    "another template",
    "another project",
    "the job's template is changed",
    "another column as the key",
    "a period",
    "the keys lose their prefix",
    "the sandbox's API key",
];

const MISTAKES: [Mistake; 30] = [
    (Area::Flags, "another template", |run| run.flags += " --template reminder"),
    (Area::Flags, "another project", |run| run.flags += " --project shop"),
    (Area::Flags, "one more --skip", |run| run.flags += " --skip Name=Nobody"),
    (Area::Flags, "one more --where", |run| {
        run.flags += " --where Status=Final --where Status=Void"
    }),
    (Area::Flags, "a wider --where", |run| run.flags += " --where Type=Invoice --where Type=Quote"),
    (Area::Flags, "one more --map", |run| run.flags += " --map Name=name"),
    (Area::Flags, "another locale", |run| run.flags += " --locale fr-FR"),
    (Area::Flags, "the wrong column for a field", |run| run.flags += " --map Type=name"),
    (Area::Flags, "a misspelt ledger", |run| run.flags += " --ledger sqlite://compnay.sqlite"),
    (Area::Job, "the job's template is changed", |run| run.edit_job("'invoice'", "'note'")),
    (Area::Job, "the job has no ledger", |run| run.edit_job("ledger =", "# ledger =")),
    (Area::Job, "the job retries doubts", |run| run.job += "retry-in-doubt = true\n"),
    (Area::Job, "the job accepts a template", |run| run.job += "accept = 'other-template'\n"),
    (Area::Job, "the job maps no price", |run| run.edit_job(", 'Price=items[].price'", "")),
    (Area::Job, "the job misspells a field", |run| run.edit_job("Name=name", "Name=nmae")),
    (Area::Job, "the job has another paper size", |run| run.job += "page-format = 'A5'\n"),
    (Area::Folder, "last month's folder", |run| run.out = "november"),
    (Area::Folder, NEW_FOLDER, |run| run.out = "decmeber"),
    (Area::Key, "another column as the key", |run| run.flags += " --key Name"),
    (Area::Key, "a period", |run| run.flags += " --period 2026-12"),
    (Area::Key, "the keys lose their prefix", |run| run.respell("INV-", "")),
    (Area::Key, "keys in lower case", |run| run.respell("INV", "inv")),
    (Area::Key, "keys with a dash", |run| run.respell("-", "\u{2013}")),
    (Area::Key, "keys with a thousands mark", |run| run.respell("-1", "-1,")),
    (Area::Environment, "the sandbox's API key", |run| run.api_key = FakeApi::API_KEY),
    (Area::Environment, "another base URL", |run| run.has_other_base_url = true),
    (Area::Export, "pasted twice", |run| run.rows.extend(run.rows.clone())),
    (Area::Export, "a filter hides an invoice", |run| run.add_invoice("INV-1999", true)),
    (Area::Export, "cut short", |run| run.remove_invoice(run.rows[0].cells[NO].clone())),
    (Area::Export, "sorted otherwise", |run| run.rows.sort_by_key(|row| row.cells[4].clone())),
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
    fn of_month(first: u32, out: &'static str, rng: &mut Rng) -> Self {
        let count = rng.u32(6..9);
        let (void, quote) = (rng.u32(1..3), rng.u32(3..5));
        let mut rows = Vec::new();
        for index in 0..count {
            for item in &["Cup", "Pot", "Tea"][..rng.usize(1..=3)] {
                let cells = [
                    format!("INV-{}", first + index),
                    format!("Customer {}", first + index),
                    if index == void { "Void" } else { "Final" }.to_owned(),
                    if index == quote { "Quote" } else { "Invoice" }.to_owned(),
                    (*item).to_owned(),
                    // The prices are odd and distinct, so that no row is the sum of two others.
                    (101 + 2 * rows.len()).to_string(),
                ];
                rows.push(Row { cells, is_hidden: false });
            }
        }
        let (job, flags) = (JOB.to_owned(), String::new());
        Self { rows, job, flags, out, api_key: LIVE_KEY, has_other_base_url: false }
    }

    /// Returns the intended documents, in the form of [`describe`].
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

    fn start(&self, cli: &TestCli) -> Exit {
        let header = ["No", "Name", "Status", "Type", "Item", "Price"].map(str::to_owned);
        let rows = [Row { cells: header, is_hidden: false }].into_iter().chain(self.rows.clone());
        let rows = rows.map(|row| (row.cells.map(Cell::Text).into(), row.is_hidden));
        sheets::save_xlsx(&cli.path("rows.xlsx"), &[Sheet { name: "One", rows: rows.collect() }]);
        cli.write("job.toml", &self.job);
        let Self { out, flags, .. } = self;
        let mut command =
            cli.command(&format!("batch rows.xlsx --job job.toml --out {out} {flags}"));
        if self.has_other_base_url {
            command.env("POLI_PAGE_BASE_URL", cli.api.url().replace("127.0.0.1", "localhost"));
        }
        command.env("POLI_PAGE_API_KEY", self.api_key).output().into()
    }
}

/// Describes the documents that the server has stored, sorted.
fn describe(cli: &TestCli) -> Vec<String> {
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
    let mut all: Vec<_> = cli.api.documents().into_iter().map(describe).collect();
    all.sort();
    all
}

/// Returns whether the run was refused.
fn try_mistakes(mistakes: &[&Mistake], rng: &mut Rng) -> bool {
    let cli = TestCli::new();
    cli.write("mock.json", MOCK);
    cli.run("ledger create sqlite://company.sqlite").expect(0, "");
    let (november, december) =
        (Run::of_month(1001, "november", rng), Run::of_month(1020, "december", rng));
    november.start(&cli).expect(0, "documents done");
    let limit = rng.usize(1..=december.documents().len());
    Run { flags: format!("--limit {limit}"), ..december.clone() }
        .start(&cli)
        .expect(0, "documents done");
    let (paid, requests) = (describe(&cli), cli.api.requests().len());
    let expected: Vec<_> = november.documents().union(&december.documents()).cloned().collect();

    let mut run = december.clone();
    mistakes.iter().for_each(|(_, _, mistake)| mistake(&mut run));
    let exit = run.start(&cli);
    let context = format!("{:?}: {exit:#?}", Vec::from_iter(mistakes.iter().map(|it| it.1)));
    let is_refused = exit.code == Some(2);
    if is_refused {
        assert_eq!(cli.api.requests().len(), requests, "{context}");
    } else {
        assert_eq!(describe(&cli), expected, "{context}");
        // With nothing left to pay for, a mistake may end in conflicts.
        assert!(exit.code == Some(0) || paid == expected, "{context}");
        assert!(!exit.stderr.contains("warning"), "{context}");
    }

    // The report calls a folder complete only if the server has all the intended documents.
    let out = if is_refused { "december" } else { run.out };
    let report = cli.run(&format!("report november {out} --check --json"));
    let is_complete = if is_refused { paid == expected } else { exit.code == Some(0) };
    assert_eq!(report.code == Some(0), is_complete, "{context}{report:#?}");

    // A mistake leaves nothing behind that blocks the correct run.
    december.start(&cli).expect(0, "documents done");
    assert_eq!(describe(&cli), expected, "{context}");
    let is_plain = |it: &StoredDocument| it.request.locale.is_none() && it.request.format.is_none();
    assert!(cli.api.documents().iter().all(is_plain), "{context}");
    let report = cli.run("report november december --check --json").expect(0, "").json();
    let counts = [0, 1].map(|index| report["folders"][index]["documents"].as_u64().unwrap());
    assert_eq!(counts.iter().sum::<u64>(), expected.len() as u64, "{context}");
    is_refused
}

#[test]
#[ignore = "it is slow; .ci/run runs it"]
fn mistake_is_refused_or_gives_the_intended_documents() {
    let seeds = env::var("POLIPAGE_SLIPS").map_or(90, |count| count.parse().unwrap());
    let mut tally = [0; 2];
    for seed in 0..seeds {
        let rng = &mut Rng::with_seed(seed as u64);
        // The first seeds try each mistake alone.
        let first = &MISTAKES[seed % MISTAKES.len()];
        let is_new_job =
            |one: &Mistake, other: &Mistake| one.1 == NEW_FOLDER && NEW_JOBS.contains(&other.1);
        let others = MISTAKES
            .iter()
            .filter(|it| it.0 != first.0 && !is_new_job(first, it) && !is_new_job(it, first));
        let second = rng.choice(Vec::from_iter(others)).filter(|_| seed >= MISTAKES.len());
        tally
            [usize::from(try_mistakes(&Vec::from_iter([first].into_iter().chain(second)), rng))] +=
            1;
    }
    // Refusing everything would pass too.
    println!("run and refused: {tally:?}");
    assert!(tally.iter().all(|count| *count >= 7), "{tally:?}");
}
