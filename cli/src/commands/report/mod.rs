//! `polipage report`. It reads the folder alone, so it needs no API key and no ledger.

mod sheet;

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;

use crate::output::{Output, say, shell_word, table};
use crate::record::{self, Book, Line, Mark, Status};
use sheet::Sheet;

/// How many decisions are printed as text. JSON has all.
const MAX_LISTED: usize = 50;
/// The error code of a row that has changed since it was paid for.
const CONFLICT: &str = "idempotency_conflict";
const REFETCH: &str = "run the batch again, which fetches it for free";

#[derive(clap::Args)]
#[command(after_help = "Examples:
  polipage report december --check
  polipage report december --format csv > december.csv")]
pub(crate) struct Args {
    /// The batch's folder
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// With csv, a row for each key, for a spreadsheet
    #[arg(long, value_enum, default_value_t = Format::Text, conflicts_with = "json")]
    format: Format,
    /// Compare every PDF with its recorded hash
    #[arg(long)]
    check: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    Csv,
}

#[derive(Default, Serialize)]
struct Totals {
    rows: usize,
    done: usize,
    failed: usize,
    in_doubt: usize,
    not_started: usize,
    erased: usize,
    /// All whose id is known, replaced and erased ones too.
    documents: usize,
    /// How many more may be stored.
    doubts: u32,
    environments: BTreeSet<String>,
    /// With `--check`, how many PDFs have their recorded hash.
    intact: Option<usize>,
    decisions: Vec<Decision>,
}

#[derive(Serialize)]
struct Decision {
    key: String,
    problem: String,
    next: String,
}

pub(super) fn run(args: &Args, output: Output) -> Result<bool> {
    let mut book = Book::of_a_batch(&args.folder)?;
    let environment = book.place().map(|place| place.environment.clone());
    let mut totals = Totals { intact: args.check.then_some(0), ..Totals::default() };
    let mut sheet = (args.format == Format::Csv).then(Sheet::start);
    book.for_each(|line| {
        totals.add(&line);
        if let Some((problem, next)) = decision(&line, &args.folder, environment.as_ref()) {
            totals.decisions.push(Decision { key: line.key.clone(), problem, next });
        }
        if let (Some(intact), Some(pdf)) = (&mut totals.intact, line.pdf(&args.folder)) {
            match flaw(&pdf, line.sha256.as_deref()) {
                Some((problem, next)) => {
                    totals.decisions.push(Decision { key: line.key.clone(), problem, next })
                }
                None => *intact += 1,
            }
        }
        sheet.iter_mut().for_each(|sheet| sheet.add(&line));
        Ok(())
    })?;

    if sheet.take().is_some() {
        say!("{}", totals.text());
    } else {
        output.data(&totals, totals.text());
    }
    Ok(totals.decisions.is_empty())
}

/// What is wrong with a PDF, and what to do.
fn flaw(pdf: &Path, recorded_hash: Option<&str>) -> Option<(String, String)> {
    let problem = match (record::hash_file(pdf), recorded_hash) {
        (Ok(hash), Some(recorded)) if hash == recorded => return None,
        (Ok(_), Some(_)) => "its PDF differs from its recorded hash",
        (Ok(_), None) => "its PDF has no recorded hash",
        (Err(error), _) if error.kind() == ErrorKind::NotFound => "its PDF is missing",
        (Err(error), _) => {
            return Some((
                format!("its PDF cannot be read: {error}"),
                "mend that, and check again".into(),
            ));
        }
    };
    Some((problem.into(), REFETCH.into()))
}

/// What is wrong with a row, and what to do. `environment` is the folder's.
fn decision(line: &Line, folder: &Path, environment: Option<&String>) -> Option<(String, String)> {
    let target = format!("{} {}", shell_word(&folder.to_string_lossy()), shell_word(&line.key));
    let other_environment =
        line.environment.as_ref().filter(|own| environment.is_some_and(|it| it != *own));
    let (problem, next) = match (line.outcome, line.error_code.as_deref(), other_environment) {
        (Status::InDoubt, ..) => (
            "it is in doubt".into(),
            format!(
                "`polipage ledger show {target}`, and then `polipage ledger resolve {target}` with --document ID or --none"
            ),
        ),
        (Status::Failed, Some(CONFLICT), _) if line.mark == Some(Mark::Reissued) => {
            ("its reissue is not rendered yet".into(), "run the batch again".into())
        }
        (Status::Failed, Some(CONFLICT), _) => (
            "it has changed since it was paid for".into(),
            format!(
                "undo the change, or `polipage ledger reissue {target}`, and run the batch again"
            ),
        ),
        (Status::Failed, ..) => (
            format!("it failed: {}", line.error.as_deref().unwrap_or_default()),
            "mend the cause, and run the batch again".into(),
        ),
        (Status::Done, _, Some(other)) => (
            format!("it has a PDF from `{other}` only"),
            "run the batch again, with this row".into(),
        ),
        _ => return None,
    };
    Some((problem, next))
}

impl Totals {
    fn add(&mut self, line: &Line) {
        self.rows += 1;
        *match line.outcome {
            Status::Done => &mut self.done,
            Status::Failed => &mut self.failed,
            Status::InDoubt => &mut self.in_doubt,
            Status::NotStarted => &mut self.not_started,
            Status::Erased => &mut self.erased,
        } += 1;
        self.documents += line.documents().count();
        self.doubts += line.doubts();
        self.environments.extend(line.documents().filter_map(|(_, it)| Some(it?.to_owned())));
    }

    fn text(&self) -> String {
        let Self { rows, done, failed, in_doubt, not_started, erased, .. } = self;
        let mut text = table(&[
            (
                "Rows",
                format!(
                    "{rows}: {done} done, {failed} failed, {in_doubt} in doubt, {not_started} not started, {erased} erased"
                ),
            ),
            ("Documents stored", self.documents.to_string()),
            ("Doubts", self.doubts.to_string()),
            ("Environment", Vec::from_iter(self.environments.iter().cloned()).join(", ")),
            ("PDFs intact", self.intact.iter().map(ToString::to_string).collect()),
        ]);
        for Decision { key, problem, next } in self.decisions.iter().take(MAX_LISTED) {
            text += &format!("\n\nKey {key:?}: {problem}.\nNext: {next}.");
        }
        if let Some(more @ 1..) = self.decisions.len().checked_sub(MAX_LISTED) {
            text += &format!("\n\n{more} more need a decision. --json lists all.");
        }
        text
    }
}
