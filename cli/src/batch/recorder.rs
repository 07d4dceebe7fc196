//! Records each row's progress in the report as it happens, and gives its PDF its final name.
//!
//! A row is recorded as in doubt before its render is sent, and its id as soon as the response
//! arrives. So the report is accurate whenever the run is killed, even if the ledger is lost.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Result;
use polipage::batch::{AttemptEvent, Delivery, Outcome};
use polipage::ledger::{EntryState, Payment};
use polipage::{Error, ErrorKind};
use serde::Deserialize;

use crate::output::{describe, say};
use crate::record::{
    self, Failure, KeyRecord, Pdf, Report, ReportLine, ResponseInfo, RowValues, Status, names,
};

pub(super) struct Recorder {
    pub(super) report: Report,
    /// The rows in flight, by job index.
    jobs: HashMap<usize, StartedRow>,
    accepts_diagnostics: bool,
}

/// A row that the run has started.
pub(super) struct StartedRow {
    /// The row's record when it started, merged with the ledger entry at that time.
    pub(super) record: KeyRecord,
    pub(super) input_hash: String,
    pub(super) values: RowValues,
    /// The path where the row's job saves the PDF.
    pub(super) staged: PathBuf,
}

/// The result of a row in this run.
pub(super) struct RowResult {
    pub(super) line: ReportLine,
    pub(super) result: Result<Delivery, Error>,
    /// Whether the row's PDF replaced one from another template, server or ledger.
    pub(super) has_replaced: bool,
    /// Whether the row has the data from before a correction, which explains a conflict.
    pub(super) is_outdated: bool,
}

impl StartedRow {
    /// Returns the row's current record from the report, which another command may have changed.
    fn latest(&self, report: &Report) -> Result<KeyRecord> {
        let own = &self.record.account;
        let mut record = report.get(&self.record.key)?.unwrap_or_else(|| self.record.clone());
        if !record.is_erased() {
            record.switch_to(&own.target, &own.template);
        }
        record.merge(own);
        (record.line, record.absence) = (self.record.line, None);
        record.add_row(self.values.clone());
        Ok(record)
    }

    /// Finds a file in the folder that is already the PDF of the row's document, by its hash.
    pub(super) fn find_saved(&self, record: &KeyRecord, folder: &Path) -> Option<(PathBuf, Pdf)> {
        let document = record.document_for(&self.input_hash).ok()??;
        let recorded = record
            .pdf
            .as_ref()
            .filter(|pdf| document.document_id.as_ref() == Some(&pdf.document_id));
        let hash = document.pdf_sha256.clone().or(recorded.and_then(|pdf| pdf.sha256.clone()))?;
        let mut paths = recorded
            .and_then(|pdf| pdf.path(folder))
            .into_iter()
            .chain(self.values.file.as_ref().map(|it| folder.join(it)));
        let path = paths.find(|path| record::hash_file(path).is_ok_and(|found| found == hash))?;
        Some((path, self.pdf(record, document, Some(hash))?))
    }

    /// Names the PDF after the row that `document` was rendered from, or after the key if the folder
    /// never had that row. A row that the document was only kept for may name another customer.
    pub(super) fn pdf(
        &self,
        record: &KeyRecord,
        document: Payment,
        sha256: Option<String>,
    ) -> Option<Pdf> {
        let is_own = document.input_hash.as_ref().is_none_or(|it| *it == self.input_hash);
        let values = if is_own { Some(&self.values) } else { record.values_of(&document) };
        let name =
            values.and_then(|it| it.file.clone()).unwrap_or_else(|| names::file(&record.key));
        Some(Pdf { name, document_id: document.document_id?, sha256, is_being_replaced: false })
    }
}

impl Recorder {
    pub(super) fn new(report: Report, accepts_diagnostics: bool) -> Self {
        Self { report, jobs: HashMap::new(), accepts_diagnostics }
    }

    pub(super) fn start(&mut self, index: usize, row: StartedRow) {
        self.jobs.insert(index, row);
    }

    pub(super) fn attempt(&mut self, event: &AttemptEvent<'_>) -> Result<()> {
        let Some(row) = self.jobs.get_mut(&event.index) else { return Ok(()) };
        row.record.account.merge(&event.entry);
        let written = self.report.lock().and_then(|mut report| {
            let mut record = row.latest(&report)?;
            record.pdf.iter_mut().for_each(|pdf| pdf.is_being_replaced = true);
            report.put(KeyRecord { failure: None, ..record })
        });
        if let (Err(_), Some(id)) = (&written, &event.entry.document_id) {
            say!(
                "The report lacks this, so keep it: the key {:?} has the document {id}.",
                row.record.key
            );
        }
        written
    }

    /// Finishes a row that needs no job, because it is erased or its PDF is already `saved`.
    pub(super) fn skip_job(
        &mut self,
        row: &StartedRow,
        saved: Option<(PathBuf, Pdf)>,
    ) -> Result<RowResult> {
        let mut report = self.report.lock()?;
        let mut record = row.latest(&report)?;
        // Another run may have moved files since this one was hashed.
        let is_still_there = |(path, pdf): &(PathBuf, Pdf)| {
            let recorded = record.pdf.as_ref().filter(|it| it.document_id == pdf.document_id);
            recorded.and_then(|it| it.path(&report.folder)).as_ref() == Some(path)
                || record::hash_file(path).ok() == pdf.sha256
        };
        if let Some((path, pdf)) = saved.filter(|it| !record.is_erased() && is_still_there(it)) {
            report.save(&mut record, &path, pdf)?;
        }
        finish(&mut record, self.accepts_diagnostics);
        let line = ReportLine::of(&record);
        report.put(record)?;
        Ok(RowResult {
            line,
            result: Ok(Delivery::AlreadySaved),
            has_replaced: false,
            is_outdated: false,
        })
    }

    pub(super) fn end(&mut self, outcome: Outcome) -> Result<Option<RowResult>> {
        let Some(mut row) = self.jobs.remove(&outcome.index) else { return Ok(None) };
        let error = outcome.result.as_ref().err();
        let is_conflict = error.is_some_and(|error| error.kind() == ErrorKind::Conflict);
        let mut known = row.record.clone();
        outcome.entry.iter().for_each(|entry| known.account.merge(entry));
        // A conflict's document belongs to another row, so a folder that lacks it does not record it.
        if !is_conflict || row.record.account.has_history() {
            row.record = known.clone();
        }
        let mut report = self.report.lock()?;
        let mut record = row.latest(&report)?;
        record_response(&mut record, &outcome);

        let mut has_replaced = false;
        let mut documents = record.account.entry.payments().into_iter();
        let document = documents.find(|it| it.document_id == outcome.document_id && !it.is_erased);
        // Another run may have saved a correction while this document was in flight.
        let has_newer = record.saved().is_some_and(|saved| !saved.is_replaced);
        let document = document.filter(|it| !(it.is_replaced && has_newer));
        let pdf = document.and_then(|it| row.pdf(&record, it, outcome.pdf_sha256.clone()));
        match (error, pdf) {
            (None, Some(pdf)) => {
                has_replaced = report.save(&mut record, &row.staged, pdf)?;
                finish(&mut record, self.accepts_diagnostics);
            }
            (None, None) => _ = fs::remove_file(&row.staged),
            // Another run in this folder has finished the key meanwhile.
            (Some(_), _)
                if record.pdf.is_some() && row.find_saved(&record, &report.folder).is_some() => {}
            (Some(_), _) if is_conflict => {
                record.failure = Some(known.conflict(&row.input_hash, &row.values.fields));
            }
            (Some(error), _) => record.failure = failure(error, &outcome).or(record.failure),
        }

        let mut line = ReportLine::of(&record);
        if let Some(error) = error.filter(|_| line.outcome != Status::Erased) {
            let is_in_doubt = is_conflict && known.account.entry.state == EntryState::InDoubt;
            line.outcome =
                if is_in_doubt { Status::InDoubt } else { status_after(error, &outcome) };
            line.error = line.error.filter(|_| is_conflict).or(Some(describe(error)));
        }
        report.put(record)?;
        let is_outdated = known.is_outdated(&row.input_hash);
        Ok(Some(RowResult { line, result: outcome.result, has_replaced, is_outdated }))
    }
}

fn status_after(error: &Error, outcome: &Outcome) -> Status {
    match error.kind() {
        ErrorKind::Erased => Status::Erased,
        _ if outcome.document_id.is_some() => Status::Failed,
        _ if error.may_have_stored() => Status::InDoubt,
        ErrorKind::Aborted => Status::NotStarted,
        _ => Status::Failed,
    }
}

/// Returns the failure to record, or `None` for a job that was only stopped.
fn failure(error: &Error, outcome: &Outcome) -> Option<Failure> {
    let status = status_after(error, outcome);
    (status != Status::NotStarted).then(|| Failure {
        code: error.code().to_owned(),
        message: describe(error),
        time: Some(record::timestamp(SystemTime::now())),
        request_id: outcome.request_id.clone(),
        is_doubt: status == Status::InDoubt,
        ..Failure::default()
    })
}

fn record_response(record: &mut KeyRecord, outcome: &Outcome) {
    /// A template version, which the API dropped in 0.10. It is recorded if the API sends one again.
    #[derive(Deserialize)]
    struct Versioned {
        version: String,
    }
    let Some(document) = &outcome.response else { return };
    // Only the response to a render has diagnostics, so a replay must not overwrite them.
    record.responses.entry(document.document_id.clone()).or_insert_with(|| ResponseInfo {
        time: Some(record::timestamp(document.created_at)),
        template_id: document.template_id.clone(),
        template_version: serde_json::from_slice(document.raw_body())
            .ok()
            .map(|it: Versioned| it.version),
        diagnostics: Vec::new(),
        is_accepted: false,
    });
    if !outcome.diagnostics.is_empty() {
        let response = record.responses.entry(document.document_id.clone());
        response.and_modify(|response| response.diagnostics.clone_from(&outcome.diagnostics));
    }
}

/// Clears the failure of a row whose PDF is in the folder, and accepts its diagnostics if asked to.
fn finish(record: &mut KeyRecord, accepts_diagnostics: bool) {
    record.failure = None;
    if accepts_diagnostics {
        record.accept_diagnostics();
    }
}
