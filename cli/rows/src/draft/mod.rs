//! Drafts the flags that read an export, as the lines of a job file.
//!
//! A column is mapped only by its name, and a decimal mark or date format is set only if the data
//! proves it. Everything else becomes a question for the user.

mod export;
mod job;
mod names;
mod notation;
mod profile;

use std::path::Path;

use anyhow::{Context, Result};
use encoding_rs::Encoding;

use crate::documents::sample::Shape;
use crate::values::columns::fold;
use crate::words::quoted;
use export::{Export, RowStats};
use job::Job;
pub use job::toml_string;
use names::{Candidate, Leaf};
use profile::{ColumnProfile, Profile};

/// The most unmapped columns that a comment lists.
const COLUMNS_SHOWN: usize = 40;

/// The inputs for drafting a job file.
#[derive(Debug)]
pub struct Draft<'a> {
    /// The export's path. The file is read more than once.
    pub export: &'a Path,
    /// The encoding of a text file that is not Unicode.
    pub encoding: Option<&'static Encoding>,
    /// The sample data, as [`Contract::sample`](crate::Contract::sample) returns it.
    pub sample: &'a str,
    /// The template's name, which may be empty. A column's name may include it, as in `Invoice date`.
    pub template: &'a str,
}

impl Draft<'_> {
    /// Returns the lines of the job file, in TOML.
    pub fn text(&self) -> Result<String> {
        let shape = Shape::of_json(self.sample)?;
        let leaves = names::leaves("", &shape);
        let export = Export { path: self.export, encoding: self.encoding };
        let mut others = export.profiles()?;
        let score = |profile: &Profile| {
            let columns = own_columns(profile);
            let matches = names::matches(&leaves, &columns, self.template);
            (self.key(&leaves, &columns, &matches).is_some(), matches.iter().flatten().count())
        };
        let best = (0..others.len()).rev().max_by_key(|at| score(&others[*at]));
        let main = others.remove(best.context("there are no rows")?);

        let mut job = Job::default();
        if let Some(encoding) = self.encoding {
            job.set("From --encoding.", "encoding", encoding.name());
        }
        let mut columns = own_columns(&main);
        add_lookups(&mut job, &main, &others, &mut columns);
        let mut matches = names::matches(&leaves, &columns, self.template);
        let key = self.key(&leaves, &columns, &matches);
        let question = "The column that tells documents apart.";
        match key {
            Some(key) => {
                job.set(question, "key", key);
                let stats = export.stats(main.sheet.as_deref(), key)?;
                ask_about_rows(&mut job, &stats);
                // A column that differs within a document describes its items, whatever its name.
                for (_, column) in
                    leaves.iter().zip(&mut matches).filter(|(leaf, _)| !leaf.path.contains("[]"))
                {
                    column.take_if(|at| stats.item_columns.contains(&columns[*at].name));
                }
            }
            None => job.ask(question, "key", &["COLUMN"]),
        }
        if main.has_hidden_rows {
            job.lines("Should the hidden rows be left out?", ["# skip-hidden = true".to_owned()]);
        }

        // A column mapped to a text field is no evidence of how numbers or dates are written.
        let is_text = |at: usize| {
            leaves
                .iter()
                .zip(&matches)
                .any(|(leaf, it)| *it == Some(at) && matches!(leaf.shape, Shape::Text))
        };
        let typed: Vec<_> =
            (0..columns.len()).filter(|at| !is_text(*at)).map(|at| columns[at].column).collect();
        if leaves.iter().any(|leaf| matches!(leaf.shape, Shape::Number)) {
            notation::decimal_mark(&mut job, &typed);
        }
        if leaves.iter().any(|leaf| matches!(leaf.shape, Shape::Date | Shape::DateAndTime)) {
            notation::date_format(&mut job, &typed);
        }
        ask_about_columns(&mut job, &columns);
        add_map(&mut job, &leaves, &columns, &matches);
        Ok(job.text)
    }

    /// Picks the key: the column with the document's number, or the one named after the template.
    fn key<'a>(
        &self,
        leaves: &[Leaf<'_>],
        columns: &'a [Candidate<'_>],
        matches: &[Option<usize>],
    ) -> Option<&'a str> {
        let template = names::simplify(self.template);
        let is_the_number =
            |leaf: &Leaf<'_>| names::simplify(&leaf.path).trim_start_matches(&template) == "number";
        let by_field =
            leaves.iter().zip(matches).find(|(leaf, _)| is_the_number(leaf)).and_then(|it| *it.1);
        let by_name = || {
            columns
                .iter()
                .position(|it| !template.is_empty() && names::simplify(&it.name) == template)
        };
        let is_ambiguous = columns.iter().any(|it| names::simplify(&it.name) == "number");
        let column =
            &columns[by_field.or_else(by_name).filter(|_| by_field.is_some() || !is_ambiguous)?];
        column.full_name.is_none().then_some(&column.name)
    }
}

fn own_columns(profile: &Profile) -> Vec<Candidate<'_>> {
    let candidate =
        |(name, column): (&String, _)| Candidate { name: name.clone(), full_name: None, column };
    profile.columns.iter().map(candidate).collect()
}

/// Adds a lookup for each other sheet that has one row for each value of a column of the same name.
fn add_lookups<'a>(
    job: &mut Job,
    main: &Profile,
    others: &'a [Profile],
    columns: &mut Vec<Candidate<'a>>,
) {
    let (mut lookups, mut unused) = (Vec::new(), Vec::new());
    for other in others {
        let sheet = other.sheet.as_deref().unwrap_or_default();
        let shared = other.columns.iter().filter(|(name, theirs)| {
            let own = main.columns.iter().find(|(own, _)| fold(own) == fold(name));
            own.is_some_and(|(_, own)| {
                !own.values.is_empty() && own.values.is_subset(&theirs.values)
            }) && !theirs.has_repeats
        });
        let Some(by) = shared.map(|(name, _)| name).next() else {
            unused.push(sheet);
            continue;
        };
        let added = || other.columns.iter().filter(|(name, _)| *name != by);
        let has_clash =
            added().any(|(name, _)| columns.iter().any(|it| fold(&it.name) == fold(name)));
        let (setting, prefix) =
            if has_clash { (format!(",as={by}"), format!("{by}.")) } else { Default::default() };
        lookups.push(toml_string(&format!("{by}={sheet}{setting}")));
        columns.extend(added().map(|(name, column)| Candidate {
            name: format!("{prefix}{name}"),
            full_name: Some(format!("{by} {name}")),
            column,
        }));
    }
    if let Some(sheet) = main.sheet.as_deref().filter(|_| !unused.is_empty()) {
        job.set(&format!("These sheets are not read: {unused:?}."), "sheet", sheet);
    }
    if !lookups.is_empty() {
        job.lines(
            "Each value has one row in that sheet.",
            [format!("lookup = [{}]", lookups.join(", "))],
        );
    }
}

fn ask_about_rows(job: &mut Job, stats: &RowStats) {
    match stats.last_total.filter(|_| !stats.has_blank_keys) {
        Some(line) => job.lines(
            &format!("Line {line} is a total, or a note."),
            ["skip-totals = true".to_owned()],
        ),
        None if stats.has_totals => {
            job.lines("Are some rows totals?", ["# skip-totals = true".to_owned()])
        }
        None => {}
    }
    if stats.has_blank_keys {
        job.ask("Does a row with no key belong to the document above?", "accept", &["blank-keys"]);
    }
}

fn ask_about_columns(job: &mut Job, columns: &[Candidate<'_>]) {
    let named = |matches: fn(&ColumnProfile) -> Option<bool>| {
        Vec::from_iter(
            columns.iter().filter(|it| matches(it.column) == Some(true)).map(|it| it.name.as_str()),
        )
    };
    for (question, flag, names) in [
        ("Is this each document's language?", "locale-column", named(|it| it.has_only_languages)),
        (
            "Is this each document's currency?",
            "currency-column",
            named(|it| it.has_only_currencies),
        ),
    ] {
        if !names.is_empty() {
            job.ask(question, flag, &names);
        }
    }
    job.ask("Which rows should be left out?", "skip", &["COLUMN=VALUE"]);
    job.ask("How are the PDFs named? Without this, by the key.", "name", &["{FIELD} {FIELD}"]);
}

fn add_map(
    job: &mut Job,
    leaves: &[Leaf<'_>],
    columns: &[Candidate<'_>],
    matches: &[Option<usize>],
) {
    if matches.contains(&None) {
        job.ask(
            "A field with no column may have one value for all, from a JSON file.",
            "with",
            &["common.json"],
        );
    }
    job.ask("Which fields may be missing or blank?", "optional", &["FIELD"]);

    let left_over = (0..columns.len()).filter(|at| !matches.contains(&Some(*at)));
    let left_over: Vec<_> =
        left_over.map(|at| quoted(&columns[at].name)).take(COLUMNS_SHOWN).collect();
    let comment = if left_over.is_empty() {
        "Each column has its field.".to_owned()
    } else {
        format!("No field has the name of these columns: {}.", left_over.join(", "))
    };
    let lines = leaves.iter().zip(matches).map(|(leaf, column)| match column {
        Some(at) => format!("  {},", toml_string(&format!("{}={}", columns[*at].name, leaf.path))),
        None => format!("  # {},", toml_string(&format!("COLUMN={}", leaf.path))),
    });
    job.lines(&comment, ["map = [".to_owned()].into_iter().chain(lines).chain(["]".to_owned()]));
}
