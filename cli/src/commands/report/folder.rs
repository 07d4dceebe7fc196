//! One folder's totals, and what in it needs a decision.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, bail};
use futures_util::StreamExt;
use serde::Serialize;

use super::{Args, decision};
use crate::output::table;
use crate::paid::{self, Finding, Reconciler};
use crate::record::{Book, LedgerAt, Line, Mark, Place, Status};
use crate::{advice, connect};

/// How many decisions are printed as text. JSON has all.
const MAX_LISTED: usize = 50;

#[derive(Default, Serialize)]
pub(super) struct Totals {
    pub(super) folder: String,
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
    /// The rows that the report knows as paid or in doubt, and the ledger does not.
    forgotten: usize,
    #[serde(skip)]
    may_lack_rows: bool,
    decisions: Vec<Decision>,
    /// Whether every row is done or erased, and nothing needs a decision.
    pub(super) is_whole: bool,
}

#[derive(Serialize)]
struct Decision {
    key: String,
    problem: String,
    next: String,
    /// Of a conflict: the fields, if the folder knows them.
    changed: Vec<String>,
}

/// Gives `visit` each line as it stands by the ledger too, and whether the folder itself knew its document.
pub(super) async fn read(
    args: &Args,
    folder: &Path,
    mut visit: impl FnMut(Line, bool) -> Result<()>,
) -> Result<Totals> {
    let mut book = Book::of_a_batch(folder)?;
    let environment = book.place().map(|place| place.environment.clone());
    let (reconciler, template) = reconciler(args, folder, &book).await?;

    let mut totals = Totals {
        folder: folder.display().to_string(),
        intact: args.check.then_some(0),
        may_lack_rows: book.unfinished.is_some(),
        ..Totals::default()
    };
    let mut lines = reconciler.lines(&mut book, template.as_deref()).await?;
    let mut findings = reconciler.find_all(&mut lines, template.as_deref())?;
    while let Some((mut line, finding)) = findings.next().await.transpose()? {
        let (mut is_held, own_document) = (false, line.document_id.clone());
        match finding {
            Finding::Stands(standing) if reconciler.entries().is_some() => {
                totals.forgotten += usize::from(standing.is_forgotten() && !line.pruned);
                is_held = standing.is_held();
                line = line.with_note(&standing.note());
                // A colleague's reissue does not lift this folder's erasure.
                let is_reissued = standing.awaits_reissue() && line.outcome != Status::Erased;
                line.mark = is_reissued.then_some(Mark::Reissued);
            }
            Finding::Damaged(error) => {
                let next = advice::FOR_DAMAGE.trim_end_matches('.');
                totals.decide(&line, Some((error.message().to_owned(), next.to_owned())));
            }
            _ => {}
        }
        totals.add(&line);
        totals.decide(&line, decision::of_row(&line, is_held, folder, environment.as_ref()));
        if let (Some(intact), Some(pdf)) = (&mut totals.intact, line.pdf(folder)) {
            let flaw = decision::of_pdf(&pdf, line.sha256.as_deref());
            *intact += usize::from(flaw.is_none());
            totals.decide(&line, flaw);
        }
        let is_current = own_document == line.document_id;
        visit(line, is_current)?;
    }

    totals.is_whole = totals.decisions.is_empty() && totals.lacks().is_empty();
    Ok(totals)
}

/// With the template of a report that is too old to name one.
async fn reconciler(
    args: &Args,
    folder: &Path,
    book: &Book,
) -> Result<(Reconciler, Option<String>)> {
    let ledger = LedgerAt::of(book.likely_place(), args.ledger.as_deref(), folder)?;
    if let Some(place) = book.likely_place().cloned() {
        if let Some(difference) =
            place.difference(&Place { ledger: ledger.name.clone(), ..place.clone() })
        {
            bail!("{} holds documents of {difference}", folder.display());
        }
        return Ok((Reconciler::or_report_alone(&ledger, place).await?, None));
    }
    if let Ok(client) = connect::client() {
        let reconciler = Reconciler::or_report_alone(&ledger, Place::of(&client, &ledger)).await?;
        if let Some(template) = reconciler.only_template().await? {
            return Ok((reconciler, Some(template)));
        }
    }
    Ok((Reconciler::of_no_place(), None))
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

    fn decide(&mut self, line: &Line, found: Option<(String, String)>) {
        self.decisions.extend(found.map(|(problem, next)| Decision {
            key: line.key.clone(),
            problem,
            next,
            changed: line.changed.clone(),
        }));
    }

    /// What keeps the month from being whole, and is not one key's.
    fn lacks(&self) -> Vec<String> {
        let mut lacks = Vec::new();
        if self.forgotten > 0 {
            let restore = paid::restore_command(Path::new(&self.folder), None);
            lacks.push(format!(
                "Documents that the ledger has forgotten: {}.\nNext: {restore}.",
                self.forgotten
            ));
        }
        if self.not_started > 0 || self.may_lack_rows || self.rows == 0 {
            lacks.push("The batch has not come to its end.\nNext: run it again.".to_owned());
        }
        lacks
    }

    pub(super) fn text(&self) -> String {
        let Self { rows, done, failed, in_doubt, not_started, erased, .. } = self;
        let mut text = table(&[
            (
                "Documents",
                format!(
                    "{rows}: {done} done, {failed} failed, {in_doubt} in doubt, {not_started} not started, {erased} erased"
                ),
            ),
            ("Stored", self.documents.to_string()),
            ("Doubts", self.doubts.to_string()),
            ("Environment", Vec::from_iter(self.environments.iter().cloned()).join(", ")),
            ("PDFs intact", self.intact.iter().map(ToString::to_string).collect()),
        ]);
        text.extend(self.lacks().iter().map(|lack| format!("\n\n{lack}")));
        for Decision { key, problem, next, changed } in self.decisions.iter().take(MAX_LISTED) {
            let changed = Some(changed.join(", ")).filter(|fields| !fields.is_empty());
            let changed = changed.map(|fields| format!("\nChanged: {fields}.")).unwrap_or_default();
            text += &format!("\n\nKey {key:?}: {problem}.{changed}\nNext: {next}.");
        }
        if let Some(more @ 1..) = self.decisions.len().checked_sub(MAX_LISTED) {
            text += &format!("\n\n{more} more need a decision. --json lists all.");
        }
        text
    }
}
