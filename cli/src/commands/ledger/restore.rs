//! `polipage ledger restore`.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use futures_util::StreamExt;
use polipage::ledger::{Note, Refusal, Section};
use polipage::types::ErrorCode;
use serde::Serialize;

use crate::output::{self, Output, say};
use crate::paid::{Finding, LOOKUPS_AT_ONCE, Reconciler};
use crate::record::{Book, LedgerAt, Line, Mark, Place, Rewrite, names};
use crate::spool::Spool;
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
    lost_reissues: usize,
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
    let is_move = !place.is(&old_place);
    let reconciler = if is_move {
        // The ledger that it leaves may know more than the report: a doubt, or an input's hash.
        Reconciler::or_report_alone(&LedgerAt::of(Some(&old_place), None, &args.folder)?, old_place)
            .await?
    } else {
        Reconciler::new(&target, old_place)?
    };
    let restorer = Restorer::new(&target, place, args.template.as_deref()).await?;

    book.unfinished.iter().try_for_each(|marker| rewrite.add(&restorer.moved(marker.clone())))?;
    let mut lines = reconciler.lines(&mut book, restorer.template).await?;
    restorer.restore_all(&reconciler, &mut lines, |line| rewrite.add(&line)).await?;
    if is_move && !reconciler.is_folders_own {
        // A killed run of an older release may have paid for any of these. Others are colleagues', and do no harm.
        let mut unlisted = Spool::new()?;
        reconciler.add_unlisted(&mut book, restorer.template, &mut unlisted).await?;
        restorer.restore_all(&reconciler, &mut unlisted, |_| Ok(())).await?;
    }
    restorer.section(&restorer.place.environment)?.entries().close().await?;
    drop(book);
    rewrite.finish().context("the ledger has the keys, but the report does not name it yet")?;

    let counts = restorer.counts.into_inner();
    counts.print(&target, output);
    Ok(counts.damaged == 0)
}

/// Writes lines into the ledger, many at once.
struct Restorer<'a> {
    target: &'a LedgerAt,
    place: Place,
    template: Option<&'a str>,
    /// By environment.
    sections: RefCell<BTreeMap<String, Section>>,
    counts: RefCell<Counts>,
}

impl<'a> Restorer<'a> {
    async fn new(target: &'a LedgerAt, place: Place, template: Option<&'a str>) -> Result<Self> {
        let this = Self {
            target,
            place,
            template,
            sections: RefCell::default(),
            counts: RefCell::default(),
        };
        this.section(&this.place.environment)?.entries().lookup("").await?;
        Ok(this)
    }

    fn section(&self, environment: &str) -> Result<Section> {
        let mut sections = self.sections.borrow_mut();
        if !sections.contains_key(environment) {
            sections.insert(
                environment.to_owned(),
                self.target.ledger.section(&self.place.base_url, environment)?,
            );
        }
        Ok(sections[environment].clone())
    }

    /// Gives `keep` each line as it belongs in the report from now on.
    async fn restore_all(
        &self,
        reconciler: &Reconciler,
        lines: &mut Spool<Line>,
        mut keep: impl FnMut(Line) -> Result<()>,
    ) -> Result<()> {
        let restore = async |found: Result<(Line, Finding)>| {
            let (line, finding) = found?;
            self.restore_earlier(&line).await?;
            self.restore(line, finding).await
        };
        let mut restored =
            reconciler.find_all(lines, self.template)?.map(restore).buffered(LOOKUPS_AT_ONCE);
        while let Some(line) = restored.next().await {
            keep(line?)?;
        }
        Ok(())
    }

    fn moved(&self, line: Line) -> Line {
        let Place { environment, base_url, ledger } = self.place.clone();
        let template = line.template.or(self.template.map(str::to_owned));
        Line {
            environment: Some(environment),
            base_url: Some(base_url),
            ledger: Some(ledger),
            template,
            pruned: false,
            ..line
        }
    }

    async fn restore(&self, line: Line, finding: Finding) -> Result<Line> {
        let template = line.template.as_deref().or(self.template);
        let Some(key) = template.and_then(|name| names::ledger_key_in(name, &line.key)) else {
            ensure!(
                !line.is_paid(),
                "the report is too old to name its template: add --template PROJECT/TEMPLATE"
            );
            return Ok(line);
        };
        let (note, awaits_reissue) = match finding {
            Finding::Stands(standing) => (standing.note(), standing.awaits_reissue()),
            Finding::Damaged(_) => (line.note(), false),
            Finding::Elsewhere | Finding::Earlier(_) => {
                self.counts.borrow_mut().elsewhere += usize::from(line.is_paid());
                return Ok(line);
            }
        };
        let section = self.section(&self.place.environment)?;
        let is_written = note != Note::default() && self.write(&section, &key, &note).await?;
        let mut line = self.moved(line).with_note(&note);
        if awaits_reissue && is_written {
            section.entries().reissue(&key).await?;
        } else if line.mark == Some(Mark::Reissued) {
            // The report cannot tell whether it was used since, so it is not enough to allow a render.
            self.counts.borrow_mut().lost_reissues += 1;
            line.mark = None;
        }
        // It keeps its PDF's name, so the next batch deletes the file.
        Ok(if note.is_erased { line.erased() } else { line })
    }

    /// What the key was paid for with another template, or in another environment.
    async fn restore_earlier(&self, line: &Line) -> Result<()> {
        let entries: BTreeSet<_> = line
            .earlier
            .iter()
            .filter_map(|it| it.environment.as_ref().zip(it.template.as_ref()))
            .collect();
        for (environment, template) in entries {
            if let Some((note, key)) = line
                .earlier_note(environment, template)
                .zip(names::ledger_key_in(template, &line.key))
            {
                self.write(&self.section(environment)?, &key, &note).await?;
            }
        }
        Ok(())
    }

    /// Says whether the ledger has the note now.
    async fn write(&self, section: &Section, key: &str, note: &Note) -> Result<bool> {
        let restored = section.entries().restore(key, note).await;
        let counts = &mut *self.counts.borrow_mut();
        match restored {
            Ok(true) => {
                counts.restored += 1;
                counts.without_input_hash +=
                    usize::from(note.input_hash.is_none() && !note.is_erased);
            }
            Ok(false) => counts.unchanged += 1,
            Err(error) if error.refusal() == Some(Refusal::Damaged) => {
                output::error(&error);
                counts.damaged += 1;
                return Ok(false);
            }
            Err(error) => return Err(error.into()),
        }
        Ok(true)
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
    fn print(&self, target: &LedgerAt, output: Output) {
        let Self { restored, unchanged, without_input_hash, elsewhere, lost_reissues, damaged } =
            self;
        output
            .data(self, format!("Keys restored: {restored}. The ledger had {unchanged} already."));
        if *without_input_hash > 0 {
            say!(
                "warning: the report lacks the input's hash of {without_input_hash} of them. \
                 The next batch takes their data as unchanged, so run it with the file that was paid for."
            );
        }
        if *elsewhere > 0 {
            say!("Left out, as they were paid for in another environment or ledger: {elsewhere}.");
        }
        if *lost_reissues > 0 {
            say!(
                "warning: unused reissues that the ledger has lost, and that need `polipage ledger reissue` again: {lost_reissues}."
            );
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
