//! `polipage ledger restore`.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use futures_util::StreamExt;
use polipage::ledger::{Entries, Note, Refusal};
use polipage::types::ErrorCode;
use serde::Serialize;

use crate::output::{self, Output, say};
use crate::paid::{Finding, LOOKUPS_AT_ONCE, Reconciler};
use crate::record::{Book, LedgerAt, Line, Place, Rewrite, names};
use crate::{advice, connect};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  polipage ledger restore december
  polipage ledger restore december --ledger postgres://billing@db/ledger")]
pub(crate) struct Args {
    /// The batch's folder
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The ledger to write to, which the folder keeps to from then on [default: the folder's]
    #[arg(long, value_name = "URL")]
    ledger: Option<String>,
    /// What the rows were rendered with, if the report is too old to say
    #[arg(long, value_name = "PROJECT/TEMPLATE")]
    template: Option<String>,
}

#[derive(Default, Serialize)]
struct Counts {
    /// The keys that the ledger lacked something of.
    restored: usize,
    unchanged: usize,
    /// Of those restored.
    without_input_hash: usize,
    /// Paid for in another environment, or through another ledger.
    elsewhere: usize,
    damaged: usize,
}

pub(super) async fn run(args: &Args, output: Output) -> Result<bool> {
    Book::check_exists(&args.folder)?;
    let mut rewrite = Rewrite::of(&args.folder)?;
    let mut book = Book::read(&args.folder)?;
    let target = LedgerAt::of(book.likely_place(), args.ledger.as_deref(), &args.folder)?;
    let old_place = match book.likely_place() {
        Some(place) => place.clone(),
        None => place_of_an_old_report(args, &book).await?,
    };
    let place = Place { ledger: target.name.clone(), ..old_place.clone() };
    let reconciler = if place.is(&old_place) {
        Reconciler::new(&target, old_place)?
    } else {
        // The ledger that it leaves may know more than the report: a doubt, or an input's hash.
        Reconciler::or_report_alone(&LedgerAt::of(Some(&old_place), None, &args.folder)?, old_place)
            .await?
    };
    let section = target.ledger.section(&place.base_url, &place.environment)?;
    section.entries().lookup("").await?;

    let (mut counts, mut lines) = (Counts::default(), reconciler.lines(&mut book).await?);
    let findings = reconciler.find_all(&mut lines, args.template.as_deref())?;
    let restore = async |found: Result<(Line, Finding)>| {
        let (line, finding) = found?;
        restore(section.entries(), line, finding, &place, args).await
    };
    let mut restored = findings.map(restore).buffered(LOOKUPS_AT_ONCE);
    while let Some((line, fate)) = restored.next().await.transpose()? {
        counts.add(&line, fate);
        rewrite.add(&line)?;
    }
    section.entries().close().await?;
    drop(book);
    rewrite.finish().context("the ledger has the keys, but the report does not name it yet")?;
    counts.print(&target, output);
    Ok(counts.damaged == 0)
}

#[derive(Clone, Copy)]
enum Fate {
    Restored,
    Unchanged,
    NothingPaid,
    Elsewhere,
    Damaged,
}

/// Gives the line as it belongs in the report from now on.
async fn restore(
    entries: Entries<'_>,
    line: Line,
    finding: Finding,
    place: &Place,
    args: &Args,
) -> Result<(Line, Fate)> {
    let template = line.template.clone().or(args.template.clone());
    let key = template.as_deref().and_then(|name| names::ledger_key_in(name, &line.key));
    let (note, key) = match (finding, key) {
        (_, None) if line.is_paid() => {
            bail!("the report is too old to name its template: add --template PROJECT/TEMPLATE")
        }
        (Finding::Stands(standing), Some(key)) => (standing.note(), key),
        (Finding::Damaged(_), Some(key)) => (line.note(), key),
        _ if line.is_paid() => return Ok((line, Fate::Elsewhere)),
        _ => return Ok((line, Fate::NothingPaid)),
    };
    let Place { environment, base_url, ledger } = place.clone();
    let (environment, base_url, ledger) = (Some(environment), Some(base_url), Some(ledger));
    let line = Line { environment, base_url, ledger, template, pruned: false, ..line };
    let line = line.with_note(&note);
    // It keeps its PDF's name, so the next batch deletes the file.
    let line = if note.is_erased { line.erased() } else { line };
    if note == Note::default() {
        return Ok((line, Fate::NothingPaid));
    }
    match entries.restore(&key, &note).await {
        Ok(true) => Ok((line, Fate::Restored)),
        Ok(false) => Ok((line, Fate::Unchanged)),
        Err(error) if error.refusal() == Some(Refusal::Damaged) => {
            output::error(&error);
            Ok((line, Fate::Damaged))
        }
        Err(error) => Err(error.into()),
    }
}

/// A report of ledger format 1 names no place, so the API key does. The API confirms it by a document.
async fn place_of_an_old_report(args: &Args, book: &Book) -> Result<Place> {
    let client = connect::client().context("the report is too old to name its environment")?;
    if let Some(id) = book.first_paid.as_ref().and_then(|line| line.document_id.as_ref()) {
        match client.get_document(id).await {
            Ok(document) => {
                let given = format!(
                    "{}/{}",
                    document.project_slug.as_deref().unwrap_or_default(),
                    document.template_slug.as_deref().unwrap_or_default()
                );
                ensure!(
                    document.template_slug.is_none() || args.template.as_ref() == Some(&given),
                    "the report is too old to name its template: add --template {given}"
                );
            }
            Err(error) if error.api_code() == Some(ErrorCode::DocumentGone) => {}
            Err(error) => {
                return Err(error).context("this API key cannot fetch the folder's documents");
            }
        }
    }
    Ok(Place::of(&client, &LedgerAt::new(None, &args.folder)?))
}

impl Counts {
    fn add(&mut self, line: &Line, fate: Fate) {
        match fate {
            Fate::Restored => {
                self.restored += 1;
                self.without_input_hash +=
                    usize::from(line.input_hash.is_none() && !line.note().is_erased);
            }
            Fate::Unchanged => self.unchanged += 1,
            Fate::Elsewhere => self.elsewhere += 1,
            Fate::Damaged => self.damaged += 1,
            Fate::NothingPaid => {}
        }
    }

    fn print(&self, target: &LedgerAt, output: Output) {
        let Self { restored, unchanged, without_input_hash, elsewhere, damaged } = self;
        output
            .data(self, format!("Keys restored: {restored}. The ledger had {unchanged} already."));
        if *without_input_hash > 0 {
            say!(
                "warning: the report is too old to have the input's hash of {without_input_hash} of them. \
                 The next batch takes their rows as unchanged, so run it with the file that was paid for."
            );
        }
        if *elsewhere > 0 {
            say!("Left out, as they were paid for in another environment or ledger: {elsewhere}.");
        }
        if *damaged > 0 {
            say!("Next: {}", advice::FOR_DAMAGE);
        } else if target.is_folders_own() {
            say!("Next: run the batch again.");
        } else {
            say!("Next: run the batch again, with --ledger {}.", output::shell_word(&target.name));
        }
    }
}
