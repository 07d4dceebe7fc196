//! One folder's totals, and what in it needs a decision.

use std::collections::BTreeSet;
use std::path::Path;
use std::pin::pin;

use anyhow::Result;
use futures_util::{StreamExt, stream};
use polipage::ledger::Entry;
use polipage_rows::words::shell_quote;
use serde::Serialize;

use super::decision;
use crate::advice;
use crate::entries::CONCURRENT_LOOKUPS;
use crate::output::{short_list, table};
use crate::paid::{self, Reconciler};
use crate::record::{Absence, Hints, KeyRecord, NamedLedger, Report, ReportLine, Status, Target};
use crate::values::LedgerArgs;

/// The most decisions that the text output lists. JSON lists all of them.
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
    /// The number of documents with a known id, including replaced and erased ones.
    documents: usize,
    /// The number of attempts in doubt, each of which may have stored another document.
    doubts: u32,
    environments: BTreeSet<String>,
    templates: BTreeSet<String>,
    /// With `--check`, how many PDFs have their recorded hash.
    intact: Option<usize>,
    /// The number of rows that the report lists as paid or in doubt, and the ledger has lost.
    forgotten: usize,
    /// The keys whose PDFs here are from before a correction that another folder has.
    corrected_elsewhere: Vec<String>,
    /// The keys that are done, and that the latest export lacks.
    missing: Vec<String>,
    /// The keys that are done, and that a rule now excludes.
    left_out: Vec<String>,
    /// Why the ledger could not be compared with the report.
    ledger_problem: Option<String>,
    /// The environment that the folder pays in.
    #[serde(skip)]
    pub(super) environment: Option<String>,
    /// How many rows of the latest export are not started.
    #[serde(skip)]
    waiting: usize,
    decisions: Vec<Decision>,
    /// Whether every row is done or erased, and nothing needs a decision.
    #[serde(rename = "is_whole")]
    pub(super) is_complete: bool,
}

#[derive(Serialize)]
struct Decision {
    key: String,
    problem: String,
    next: String,
    /// The fields that changed in a conflict, if the folder has their hashes.
    changed: Vec<String>,
}

/// Totals a folder, and calls `visit` with each key's entry from the report and its merged record.
pub(super) async fn read(
    ledger_args: &LedgerArgs,
    checks_hashes: bool,
    folder: &Path,
    mut visit: impl FnMut(&Entry, KeyRecord) -> Result<()>,
) -> Result<Totals> {
    let report =
        Report::read(folder, &Hints { ledger: ledger_args.ledger.clone(), template: None }).await?;
    let target = report.likely_target();
    let ledger = NamedLedger::of(target, ledger_args.ledger.as_deref(), folder)?;
    if let Some(target) = target {
        target.check_matches(&Target { ledger: ledger.name.clone(), ..target.clone() }, folder)?;
    }
    let (reconciler, ledger_problem) = Reconciler::or_report_only(&ledger, target.cloned()).await?;

    let intact = checks_hashes.then_some(0);
    let mut totals = Totals {
        folder: folder.display().to_string(),
        intact,
        ledger_problem,
        environment: target.map(|target| target.environment.clone()),
        ..Totals::default()
    };
    let merge = async |record: Result<KeyRecord>| {
        let record = record?;
        anyhow::Ok((record.account.entry.clone(), reconciler.merge(record).await?))
    };
    let mut records = pin!(
        stream::iter(reconciler.records(&report).await?).map(merge).buffered(CONCURRENT_LOOKUPS)
    );
    while let Some((own, merged)) = records.next().await.transpose()? {
        let (record, line) = (&merged.record, &ReportLine::of(&merged.record));
        totals.forgotten += usize::from(merged.is_forgotten);
        let next = advice::DAMAGED.trim_end_matches('.');
        totals.add_decision(
            line,
            merged.damage.map(|error| (error.message().to_owned(), next.to_owned())),
        );
        totals.add(record, line);
        totals.add_decision(line, decision::for_row(record, line, &report));
        let pdf =
            record.pdf.as_ref().filter(|_| !record.is_erased()).and_then(|pdf| pdf.path(folder));
        match (&mut totals.intact, pdf) {
            (Some(intact), Some(pdf)) => {
                let problem = decision::for_pdf(&pdf, line);
                *intact += usize::from(problem.is_none());
                totals.add_decision(line, problem);
            }
            (None, Some(pdf)) if !pdf.is_file() => {
                totals.add_decision(line, decision::for_pdf(&pdf, line))
            }
            _ => {}
        }
        visit(&own, merged.record)?;
    }

    totals.is_complete = totals.decisions.is_empty() && totals.problems().is_empty();
    Ok(totals)
}

impl Totals {
    fn add(&mut self, record: &KeyRecord, line: &ReportLine) {
        self.rows += 1;
        self.templates.extend(line.template.clone());
        *match line.outcome {
            Status::Done => &mut self.done,
            Status::Failed => &mut self.failed,
            Status::InDoubt => &mut self.in_doubt,
            Status::NotStarted => &mut self.not_started,
            Status::Erased => &mut self.erased,
        } += 1;
        match (line.outcome, line.absent) {
            (Status::NotStarted, None) => self.waiting += 1,
            (Status::Done, Some(Absence::Missing)) => self.missing.push(line.key.clone()),
            (Status::Done, Some(Absence::LeftOut)) => self.left_out.push(line.key.clone()),
            _ => {}
        }
        self.corrected_elsewhere.extend(line.corrected_by.as_ref().map(|_| line.key.clone()));
        // A document that was moved to another ledger by a new run is in two accounts.
        let mut documents = BTreeSet::new();
        for (account, payment) in record.payments() {
            self.doubts += u32::from(payment.document_id.is_none());
            if let Some(id) = payment.document_id {
                documents.insert(id);
                self.environments.insert(account.target.environment.clone());
            }
        }
        self.documents += documents.len();
        self.environments.remove("");
    }

    fn add_decision(&mut self, line: &ReportLine, found: Option<(String, String)>) {
        self.decisions.extend(found.map(|(problem, next)| Decision {
            key: line.key.clone(),
            problem,
            next,
            changed: line.changed.clone(),
        }));
    }

    /// Describes what keeps the batch from being complete, apart from the problems of single keys.
    fn problems(&self) -> Vec<String> {
        let mut problems = Vec::new();
        if let Some(problem) = &self.ledger_problem {
            problems.push(format!(
                "The ledger is unavailable, so the batch may be incomplete: {problem}.\n\
                 Next: if it needs a password, add --job FILE or --ledger URL. \
                 If it has moved or is lost, run `polipage ledger restore {} --ledger URL`.",
                shell_quote(&self.folder)
            ));
        }
        if self.forgotten > 0 {
            let restore = paid::restore_command(Path::new(&self.folder));
            problems.push(format!(
                "Documents that the ledger has forgotten: {}.\nNext: {restore}.",
                self.forgotten
            ));
        }
        if self.waiting > 0 || self.rows == 0 {
            problems.push("The batch has not finished.\nNext: run it again.".to_owned());
        }
        problems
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
            ("Template", Vec::from_iter(self.templates.iter().cloned()).join(", ")),
            ("PDFs intact", self.intact.iter().map(ToString::to_string).collect()),
        ]);
        for (what, keys) in [
            (
                "were corrected through another folder, which has the new PDF",
                &self.corrected_elsewhere,
            ),
            ("were paid for, and that the latest export lacks", &self.missing),
            ("were paid for, and that a rule now leaves out", &self.left_out),
        ] {
            if !keys.is_empty() {
                let keys = short_list(keys.iter().map(|key| format!("{key:?}")));
                text += &format!("\n\nKeys that {what}: {keys}.");
            }
        }
        text.extend(self.problems().iter().map(|problem| format!("\n\n{problem}")));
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
