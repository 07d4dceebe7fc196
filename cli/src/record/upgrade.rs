//! Converts the report lines of older releases into records. Only this file knows those formats.
//!
//! An old line has ids and counts instead of facts. It is compared with its ledger entry, and only what
//! the entry lacks becomes new facts. The oldest lines do not even name their target or template.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use futures_util::{StreamExt, stream};
use indexmap::IndexMap;
use polipage::chrono::{DateTime, Utc};
use polipage::ledger::{Entry, EntryState, RecordKind, Section};
use polipage::types::{Diagnostic, ErrorCode};
use serde::Deserialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::fields::Fields;
use super::jsonl::{self, Position};
use super::key::{Failure, KeyRecord, Pdf, RowValues};
use super::line::Status;
use super::names;
use super::target::{NamedLedger, Target};
use crate::connect;
use crate::entries::{CONCURRENT_LOOKUPS, for_each_entry};

/// The command-line values that help to read a folder's report.
#[derive(Default)]
pub(crate) struct Hints {
    pub(crate) ledger: Option<String>,
    pub(crate) template: Option<String>,
}

/// A report line of any release, or an element of its `earlier` list.
#[derive(Default, Deserialize)]
#[serde(default)]
struct OldLine {
    record: Option<KeyRecord>,
    line: u64,
    key: String,
    outcome: Option<Status>,
    file: Option<String>,
    document_id: Option<String>,
    possible_duplicates: u16,
    diagnostics: Vec<Diagnostic>,
    error_code: Option<String>,
    error: Option<String>,
    time: Option<String>,
    environment: Option<String>,
    template: Option<String>,
    template_id: Option<String>,
    template_version: Option<String>,
    locale: Option<String>,
    request_id: Option<String>,
    saved_as: Option<String>,
    sha256: Option<String>,
    base_url: Option<String>,
    ledger: Option<String>,
    earlier: Vec<OldLine>,
    mark: Option<String>,
    input_hash: Option<String>,
    attempts: Vec<String>,
    /// The id of an attempt that stored nothing.
    undoes: Option<String>,
    pruned: bool,
    undeleted: Option<bool>,
    carried: IndexMap<String, String>,
    fields: Fields,
    changed: Vec<String>,
}

/// A target and template where keys may have been paid for. A missing ledger gives it no section.
#[derive(Clone)]
struct Origin {
    target: Target,
    template: String,
    section: Option<Section>,
}

/// Writes the upgraded report to `new`. If it `is_permanent`, it must not depend on a guess.
pub(super) async fn write(
    old: &File,
    new: &File,
    folder: &Path,
    hints: &Hints,
    is_permanent: bool,
) -> Result<()> {
    let (mut offsets, mut origins, mut untargeted) =
        (IndexMap::<_, Vec<_>>::new(), Vec::<Origin>::new(), None::<OldLine>);
    jsonl::scan(old, &mut Position::default(), |offset, line: OldLine| {
        if line.outcome.is_none() {
            return;
        }
        offsets.entry(line.key.clone()).or_default().push(offset);
        match line.target().zip(line.template.clone()) {
            Some((target, template)) if !origins.iter().any(|it| it.matches(&line)) => {
                origins.push(Origin { target, template, section: None });
            }
            None if untargeted.as_ref().is_none_or(|it| it.document_id.is_none()) => {
                untargeted = Some(line)
            }
            _ => {}
        }
    })?;
    let mut guesses = Vec::new();
    for origin in &mut origins {
        origin.section = origin.target.clone().open(hints.ledger.as_deref(), folder).await.1;
        // A later release may have kept a line in the oldest format, which names no target.
        if let Some(line) = &untargeted
            && line.is_in(&origin.entry(&line.key).await)
        {
            guesses.push(origin.clone());
        }
    }
    if let Some(line) = untargeted.filter(|_| guesses.is_empty()) {
        guesses = guess_origins(&line, folder, hints, is_permanent).await?;
    }

    let records = offsets.values().map(|offsets| async {
        let lines =
            offsets.iter().map(|offset| jsonl::read_at(old, *offset)).collect::<Result<_>>()?;
        record_of(lines, &origins, &guesses).await
    });
    let (mut records, mut out) =
        (stream::iter(records).buffered(CONCURRENT_LOOKUPS), BufWriter::new(new));
    while let Some(record) = records.next().await {
        jsonl::write(&record?, &mut out)?;
    }
    Ok(out.flush()?)
}

impl Origin {
    fn matches(&self, line: &OldLine) -> bool {
        line.target().is_some_and(|it| it.matches(&self.target))
            && line.template.as_ref() == Some(&self.template)
    }

    /// Returns the key's entry, or a blank one if the ledger fails. The entire line then becomes facts.
    async fn entry(&self, key: &str) -> Entry {
        let blank = Entry::new(names::ledger_key_in(&self.template, key).unwrap_or_default());
        let Some(section) = &self.section else { return blank };
        section.entries().reconcile(&blank).await.unwrap_or(blank)
    }
}

/// Guesses the origins of a line with no target from the API key and the ledger, likeliest first.
async fn guess_origins(
    line: &OldLine,
    folder: &Path,
    hints: &Hints,
    is_permanent: bool,
) -> Result<Vec<Origin>> {
    let (client, mut template) = (connect::client(), hints.template.clone().unwrap_or_default());
    if client.is_err() && !is_permanent {
        return Ok(vec![Origin { target: Target::default(), template, section: None }]);
    }
    let client = client.context("the report is too old to name its environment")?;
    let given = Target::of(&client, &NamedLedger::new(hints.ledger.as_deref(), folder)?);

    let mut origins = Vec::<Origin>::new();
    for ledger in [given.ledger.clone(), NamedLedger::new(None, folder)?.name] {
        // The empty environment is that of an API key in an unknown format.
        for environment in [&given.environment, "live", "sandbox", ""].map(str::to_owned) {
            let target = Target { environment, ledger: ledger.clone(), ..given.clone() };
            let (_, Some(section)) = target.clone().open(hints.ledger.as_deref(), folder).await
            else {
                continue;
            };
            for_each_entry(section.entries(), |entry| {
                let Some([project, name, key]) = names::split_ledger_key(&entry.key) else {
                    return Ok(());
                };
                let origin = Origin {
                    target: target.clone(),
                    template: format!("{project}/{name}"),
                    section: Some(section.clone()),
                };
                if key == line.key && line.is_in(&entry) {
                    origins.insert(0, origin);
                } else if !origins
                    .iter()
                    .any(|it| it.target.matches(&target) && it.template == origin.template)
                {
                    origins.push(origin);
                }
                Ok(())
            })
            .await?;
        }
    }
    if let Some(origin) = origins.first()
        && line.is_in(&origin.entry(&line.key).await)
    {
        return Ok(origins);
    }

    if is_permanent {
        let mut named = None;
        if let Some(id) = &line.document_id {
            match client.get_document(id).await {
                Ok(found) => named = found.project_slug.clone().zip(found.template_slug.clone()),
                Err(error) if error.api_code() == Some(ErrorCode::DocumentGone) => {}
                Err(error) => {
                    return Err(error).context("this API key cannot fetch the folder's documents");
                }
            }
        }
        template = named.map_or(template, |(project, name)| format!("{project}/{name}"));
        ensure!(
            template.contains('/'),
            "the report is too old to name its template: add the --ledger that its runs had, \
             or run `polipage ledger restore` with --template PROJECT/TEMPLATE"
        );
    }
    let (target, section) = given.open(hints.ledger.as_deref(), folder).await;
    origins.insert(0, Origin { target, template, section });
    Ok(origins)
}

/// Builds a record from all the lines of one key. A killed run leaves several.
async fn record_of(
    mut lines: Vec<OldLine>,
    origins: &[Origin],
    guesses: &[Origin],
) -> Result<KeyRecord> {
    let undone = Vec::from_iter(lines.iter().filter_map(|line| line.undoes.clone()));
    lines.retain(|line| {
        line.undoes.is_some() || !line.attempts.iter().any(|id| undone.contains(id))
    });
    let is_unfinished = lines.iter().any(|line| line.mark.as_deref() == Some("started"));

    let mut record = None;
    for line in lines {
        if line.record.is_some() {
            record = line.record;
            continue;
        }
        let (mut origin, mut others) =
            (origins.iter().find(|origin| origin.matches(&line)), Vec::new());
        for guess in guesses.iter().filter(|_| line.target().is_none()) {
            let entry = guess.entry(&line.key).await;
            origin = origin.or(line.is_in(&entry).then_some(guess));
            others.push((guess, entry));
        }
        let origin = origin.or(guesses.first()).context("a line has no place")?;
        let record = record
            .get_or_insert_with(|| KeyRecord::new(0, &line.key, &origin.target, &origin.template));
        // Such a line covers only the last run. A shared ledger also has other folders' templates.
        for (other, entry) in others {
            if other.target.has_own_ledger() || other.template == origin.template {
                record.switch_to(&other.target, &other.template);
                record.account.entry.merge(&entry);
            }
        }
        line.add_to(record, origin).await?;
    }
    let mut record = record.context("a key has no line")?;
    record.scrub();
    // The killed run wrote no lines for its remaining rows, so the batch must not look complete.
    if is_unfinished {
        let message = "a run that began with it has not come to its end".to_owned();
        record.failure =
            Some(Failure { code: "aborted".to_owned(), message, ..Failure::default() });
    }
    Ok(record)
}

impl OldLine {
    fn target(&self) -> Option<Target> {
        let (environment, base_url) = self.environment.clone().zip(self.base_url.clone())?;
        Some(Target { environment, base_url, ledger: self.ledger.clone()? })
    }

    /// Returns whether `entry` has this line's document or, for a line without one, any payment.
    fn is_in(&self, entry: &Entry) -> bool {
        entry
            .payments()
            .iter()
            .any(|it| self.document_id.is_none() || it.document_id == self.document_id)
    }

    /// Counts the attempts in doubt. An `earlier` element has no outcome, and counts if it has no id.
    fn doubts(&self) -> usize {
        let is_a_doubt =
            self.outcome.map_or(self.document_id.is_none(), |it| it == Status::InDoubt);
        usize::from(self.possible_duplicates) + usize::from(is_a_doubt)
    }

    fn sent_at(&self) -> DateTime<Utc> {
        self.time.as_ref().and_then(|time| time.parse().ok()).unwrap_or_default()
    }

    async fn add_to(&self, record: &mut KeyRecord, origin: &Origin) -> Result<()> {
        let mut chains = IndexMap::<_, Vec<_>>::new();
        for old in self.earlier.iter().chain([self]) {
            let environment = old.environment.as_ref().unwrap_or(&origin.target.environment);
            let template = old.template.as_ref().unwrap_or(&origin.template);
            chains.entry((environment, template)).or_default().push(old);
            if let Some(id) = &old.document_id {
                let response = record.responses.entry(id.clone()).or_default();
                response.time = old.time.clone().or(response.time.take());
                response.template_id = old.template_id.clone().or(response.template_id.take());
                response.template_version =
                    old.template_version.clone().or(response.template_version.take());
                if response.diagnostics.is_empty() {
                    response.diagnostics.clone_from(&old.diagnostics);
                }
            }
        }
        let is_erased = self.outcome == Some(Status::Erased);
        let is_paid = self.document_id.is_some() || self.doubts() > 0;
        let is_own = is_paid || is_erased || self.mark.is_some() || origin.target.has_own_ledger();
        for ((environment, template), chain) in chains {
            let target = Target { environment: environment.clone(), ..origin.target.clone() };
            record.switch_to(&target, template);
            if target.matches(&origin.target)
                && (is_own || chain.len() > 1 || *template != origin.template)
            {
                let origin =
                    Origin { target, template: template.clone(), section: origin.section.clone() };
                record.account.entry.merge(&origin.entry(&self.key).await);
            }
            add_missing_facts(&mut record.account.entry, &chain)?;
        }
        record.switch_to(&origin.target, &origin.template);
        let (entry, payments) = (&record.account.entry, record.account.entry.payments());
        if is_erased && entry.state != EntryState::Erased && !payments.iter().any(|it| it.is_erased)
        {
            let attempts = Vec::from_iter(payments.iter().map(|it| it.attempt_id()));
            let erased =
                fact(self, &id_for("erased"), json!({ "erased": { "attempts": attempts } }));
            merge(&mut record.account.entry, vec![erased])?;
            // One release recorded erasures only in the report. On failure, the key shows as forgotten.
            if let Some(section) = &origin.section {
                _ = section.entries().restore(&record.account.entry).await;
            }
        }

        let by_id = payments.iter().find(|it| it.document_id == self.document_id && is_paid);
        if let Some(name) = self.saved_as.clone().or(self.file.clone()) {
            // Unless the row is done, the file may be that of an earlier document.
            let by_hash = record
                .payments()
                .map(|it| it.1)
                .find(|it| it.pdf_sha256.is_some() && it.pdf_sha256 == self.sha256);
            let last = || self.earlier.iter().rev().find_map(|it| it.document_id.clone());
            let id =
                by_hash.and_then(|it| it.document_id).or(self.document_id.clone()).or_else(last);
            let sha256 = self.sha256.clone().or(by_id.and_then(|it| it.pdf_sha256.clone()));
            // A line that was corrected through another folder has the new id, and no fields.
            let is_being_replaced =
                self.outcome != Some(Status::NotStarted) || !self.fields.is_empty();
            let is_being_replaced = is_being_replaced && id != self.document_id;
            record.pdf = id.map(|document_id| Pdf { name, document_id, sha256, is_being_replaced });
        }
        record.add_row(RowValues {
            input_hash: by_id.and_then(|it| it.input_hash.clone()),
            file: record
                .pdf
                .as_ref()
                .filter(|it| Some(&it.document_id) == self.document_id.as_ref())
                .map(|it| it.name.clone()),
            locale: self.locale.clone(),
            carried: self.carried.clone(),
            fields: self.fields.clone(),
        });
        record.failure =
            self.error_code.clone().zip(self.error.clone()).map(|(code, message)| Failure {
                code,
                message,
                time: self.time.clone(),
                request_id: self.request_id.clone(),
                is_doubt: self.outcome == Some(Status::InDoubt),
                input_hash: None,
                changed: self.changed.clone(),
            });
        let deleted = record.payments().filter(|_| self.undeleted == Some(false));
        let deleted = deleted.filter_map(|(_, it)| it.document_id).collect();
        record.deleted = self.undeleted.map(|_| deleted).or(record.deleted.take());
        (record.line, record.account.is_pruned) = (self.line, self.pruned);
        Ok(())
    }

    /// Returns ids for the attempts in doubt that `entry` lacks. With `is_correction`, it lacks all.
    fn doubts_not_in(&self, entry: &Entry, is_correction: bool) -> Vec<String> {
        if !self.attempts.is_empty() {
            let known = json!(entry).to_string();
            let unknown = self.attempts.iter().filter(|id| !known.contains(&format!("\"{id}\"")));
            return unknown.take(self.doubts()).cloned().collect();
        }
        // Without ids, the line's and the entry's attempts in doubt are assumed to be the same.
        let is_cleared = entry.history().iter().any(|it| {
            it.kind == RecordKind::Resolved && it.document_id.is_none() && it.at >= self.sent_at()
        });
        let is_replaced = self.document_id.is_some()
            && self.is_in(entry)
            && entry.document_id != self.document_id;
        let counted = match (&self.document_id, &entry.document_id) {
            _ if is_cleared || is_replaced => self.doubts(),
            _ if is_correction => 0,
            (None, Some(_)) => entry.possible_duplicates as usize + 1,
            (Some(_), None) => (entry.possible_duplicates as usize).saturating_sub(1),
            _ => entry.possible_duplicates as usize,
        };
        let id = |number| id_for(&format!("{:?} {:?} {number}", self.document_id, self.time));
        (counted..self.doubts()).map(id).collect()
    }
}

/// Adds the facts of `chain` that `entry` lacks. Each element has replaced the one before it.
fn add_missing_facts(entry: &mut Entry, chain: &[&OldLine]) -> Result<()> {
    let Some((last, earlier)) = chain.split_last() else { return Ok(()) };
    let is_correction =
        earlier.iter().any(|it| it.document_id.is_some() && it.document_id == entry.document_id);
    let lacks_document = |old: &OldLine| old.document_id.is_some() && !old.is_in(entry);
    let last_doubts = last.doubts_not_in(entry, is_correction);
    let lacks_earlier = earlier.iter().any(|it| it.document_id.is_none() || lacks_document(it));
    if last_doubts.is_empty() && !lacks_document(last) && !lacks_earlier {
        return Ok(());
    }
    // The line may have the document of an attempt that is still in doubt in the ledger.
    let ended_doubt = entry
        .payments()
        .iter()
        .rev()
        .map(|it| (it.document_id.is_none(), it.attempt_id()))
        .find_map(|(is_doubt, id)| {
            let is_its = last.attempts.last().map_or(entry.document_id.is_none(), |own| *own == id);
            (is_doubt && is_its && lacks_document(last)).then_some(id)
        });

    let (mut facts, mut covers, mut replaced) = (Vec::new(), Vec::new(), "");
    for (number, old) in chain.iter().enumerate() {
        let is_last = number == earlier.len();
        let doubts = match &old.document_id {
            _ if is_last => last_doubts.clone(),
            Some(_) if old.is_in(entry) => Vec::new(),
            _ => old.doubts_not_in(&Entry::new(""), false),
        };
        let mut attempts = Vec::from_iter(doubts.into_iter().map(|id| (id, json!("unknown"))));
        if let Some(id) = &old.document_id {
            let pdf_sha256 = old.sha256.as_ref().filter(|_| old.outcome == Some(Status::Done));
            let attempt = ended_doubt.clone().filter(|_| is_last).unwrap_or_else(|| id_for(id));
            attempts.push((
                attempt,
                json!({ "document": { "document_id": id, "pdf_sha256": pdf_sha256 } }),
            ));
        }
        let reissue =
            (!covers.is_empty() && !attempts.is_empty()).then(|| id_for(&format!("{covers:?}")));
        if let Some(id) = &reissue {
            facts.push(fact(
                old,
                id,
                json!({ "reissued": { "document_id": replaced, "covers": covers } }),
            ));
        }
        for (id, stored) in attempts {
            facts.push(fact(
                old,
                &id,
                json!({ "sent": { "input_hash": old.input_hash, "reissue": reissue } }),
            ));
            let end = format!(
                "{:x}",
                !u64::from_str_radix(&id, 16).context("an attempt's id is not valid")?
            );
            facts.push(fact(old, &end, json!({ "ended": { "attempt": id, "stored": stored, "request_id": old.request_id } })));
            covers.push(id);
        }
        replaced = old.document_id.as_deref().unwrap_or(replaced);
    }
    merge(entry, facts)
}

/// Derives an id from `seed`. The ledger's own upgrade derives the same id from a document id.
fn id_for(seed: &str) -> String {
    hex::encode(&Sha256::digest(seed)[..8])
}

/// Builds a fact in the JSON form that entries store.
fn fact(line: &OldLine, id: &str, what: Value) -> Value {
    json!({ "at": line.sent_at().timestamp_millis(), "id": id, "what": what })
}

fn merge(entry: &mut Entry, facts: Vec<Value>) -> Result<()> {
    entry.merge(&serde_json::from_value(json!({ "key": entry.key, "facts": facts }))?);
    Ok(())
}
