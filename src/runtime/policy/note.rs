//! What holds, if a record outside the ledger says something else of a key?
//!
//! Such a record is a note, as a line of a batch's report is. Either side may be the older one.
//! The side that knows a document wins, and no id or doubt of either is dropped.

use super::entry::{ERASED, Entry, State, UNKNOWN_INPUT};
use super::history::{self, AttemptId, Known, Receipt, Record};

/// What is known of a key outside the ledger. The default knows nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Note {
    pub(crate) input_hash: Option<String>,
    pub(crate) document: Option<Receipt>,
    pub(crate) doubts: u32,
    /// The attempts that the document and the doubts come from, as far as they are known.
    pub(crate) attempts: Vec<AttemptId>,
    /// When the last of them was sent.
    pub(crate) at: Option<i64>,
    /// Whether the last of them has not said how it ended.
    pub(crate) is_in_flight: bool,
    /// The documents that the key had before it was reissued, oldest first, each with its doubts.
    pub(crate) earlier: Vec<(String, u32)>,
    pub(crate) is_erased: bool,
}

/// What an entry lacks of a note.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Gap {
    None,
    /// Something, but it would not pay again.
    Behind,
    /// It would render as new what the note says is paid for, or may be.
    Forgotten,
}

/// The entry with all that the note adds to it, and what it lacked. `found` is settled.
pub(crate) fn reconcile(note: &Note, found: &Entry, now: i64) -> (Entry, Gap) {
    let (before, found) = (found, &with_report_of(note, found));
    let mut entry = found.clone();
    let new_document = note
        .document
        .as_ref()
        .filter(|it| !found.knows(&it.document_id) || found.state() == State::Free);
    let input_hash = note.input_hash.as_deref();

    // Either the ledger has nothing, or it dates from before the note's reissue.
    let is_superseded =
        found.document_id().is_some_and(|id| note.earlier.iter().any(|(it, _)| it == id))
            && input_hash != Some(&found.input_hash);
    let starts_anew = found.is_new_for(input_hash.unwrap_or(&found.input_hash))
        || (is_superseded && !found.is_erased());
    let uncounted = uncounted(note, found, new_document.is_some(), starts_anew);

    let is_forgotten =
        starts_anew && (new_document.is_some() || (note.document.is_none() && uncounted > 0));
    if is_forgotten {
        entry.start_afresh(input_hash.unwrap_or(UNKNOWN_INPUT), now);
        entry.restore_earlier(note, entry.history.len(), now);
    } else if found.state() != State::Free || uncounted > 0 {
        entry.restore_earlier(note, 0, now);
    }
    if uncounted > 0 {
        entry.doubts = entry.doubts.saturating_add(uncounted);
        entry.history.extend(unknown_attempts(note, found).map(|id| note.record_of(id, now)));
    }
    if let Some(document) = new_document {
        entry.restore_document(document, input_hash, now);
    }
    if let Some(input_hash) = input_hash
        && (entry.input_hash == UNKNOWN_INPUT && entry.document_id() == note.document_id())
    {
        entry.input_hash = input_hash.to_owned();
    }
    if note.is_erased && !was_reissued_since_erased(note, found) {
        entry.mark_erased();
    }

    let gap = if entry == *before {
        Gap::None
    } else if is_forgotten && !entry.is_erased() {
        Gap::Forgotten
    } else {
        Gap::Behind
    };
    (entry, gap)
}

/// The note may have the report of an attempt that the entry still waits for. That voids a person's
/// look from before it. If they have already found nothing stored, their word did not cover it, and
/// the entry counts as not knowing the attempt.
fn with_report_of(note: &Note, found: &Entry) -> Entry {
    let mut entry = found.clone();
    match note.reported_attempt().and_then(|id| history::position(&found.history, id)) {
        Some(index) if history::is_overruled(&found.history, index) => {
            _ = entry.history.remove(index)
        }
        Some(index) => entry.history[index].mark_reported(),
        None => {}
    }
    entry
}

fn unknown_attempts<'a>(note: &'a Note, entry: &'a Entry) -> impl Iterator<Item = AttemptId> + 'a {
    note.attempts.iter().copied().filter(|id| history::position(&entry.history, *id).is_none())
}

/// How many of the note's document and doubts the entry does not count, not even as a doubt.
fn uncounted(note: &Note, entry: &Entry, has_new_document: bool, starts_anew: bool) -> u32 {
    // Older reports name no attempts, and neither do ledgers of format 1.
    let can_match = !note.attempts.is_empty() && (starts_anew || !entry.history.is_empty());
    if can_match {
        let unknown = unknown_attempts(note, entry).count();
        let at_most = note.doubts.saturating_add(has_new_document.into());
        let is_a_doubt = |id: &AttemptId| {
            history::position(&entry.history, *id).is_some_and(|index| {
                history::is_counted(&entry.history, index)
                    && entry.history[index].document_id().is_none()
            })
        };
        return match unknown {
            0 => u32::from(has_new_document && !note.attempts.iter().any(is_a_doubt)),
            _ if unknown == note.attempts.len() => at_most,
            _ => at_most.min(unknown.try_into().unwrap_or(u32::MAX)),
        };
    }

    // Without them, the two sides' doubts are taken to be the same ones.
    let all = note.doubts.saturating_add(note.document.is_some().into());
    let is_decided = matches!(
        entry.history.last(),
        Some(Record::Resolved { at, document_id: None, .. }) if note.at.is_none_or(|sent| sent <= *at)
    );
    match (&note.document, entry.document_id()) {
        (None, _) if is_decided => 0,
        (None, _) if starts_anew => all,
        (Some(_), Some(_)) if has_new_document => all,
        (Some(document), id) if !has_new_document && id != Some(&document.document_id) => 0,
        _ => all.saturating_sub(entry.possible_documents()),
    }
}

/// Then the ledger is the newer side, and its word stands.
fn was_reissued_since_erased(note: &Note, entry: &Entry) -> bool {
    entry.history.iter().any(|record| match record {
        Record::Reissued { input_hash, document, .. } => {
            let is_replaced = entry.document_id().is_some_and(|id| id != document.document_id);
            note.document_id() == Some(&document.document_id)
                && (input_hash == ERASED || is_replaced)
        }
        _ => false,
    })
}

impl Note {
    fn reported_attempt(&self) -> Option<AttemptId> {
        self.attempts.last().copied().filter(|_| !self.is_in_flight)
    }

    fn record_of(&self, attempt: AttemptId, now: i64) -> Record {
        let mut record = Record::sent(attempt, self.at.unwrap_or(now), None, None);
        if self.reported_attempt() == Some(attempt) {
            record.mark_reported();
        }
        record
    }

    fn document_id(&self) -> Option<&str> {
        self.document.as_ref().map(|document| document.document_id.as_str())
    }
}

impl Entry {
    /// All that a record outside the ledger needs to keep of this entry.
    pub(crate) fn note(&self) -> Note {
        let mut note = Note {
            document: self.document.clone(),
            doubts: self.doubts,
            is_erased: self.is_erased(),
            ..Note::default()
        };
        let has_input =
            self.state() != State::Free && ![ERASED, UNKNOWN_INPUT].contains(&&*self.input_hash);
        note.input_hash = has_input.then(|| self.input_hash.clone());
        for record in &self.history {
            match record {
                Record::Attempt { id, at, known, .. } => {
                    note.attempts.push(*id);
                    (note.at, note.is_in_flight) = (Some(*at), *known == Known::Sent);
                }
                Record::Resolved { document_id: None, .. } => note.attempts.clear(),
                Record::Reissued { document, doubts, .. }
                    if self.document_id() != Some(&document.document_id) =>
                {
                    note.attempts.clear();
                    note.earlier.push((document.document_id.clone(), *doubts));
                }
                Record::Resolved { .. } | Record::Reissued { .. } => {}
            }
        }
        if note.attempts.is_empty() {
            (note.at, note.is_in_flight) = (None, false);
        }
        note
    }

    /// Puts the note's replaced documents that it lacks into the history, from `index` on.
    fn restore_earlier(&mut self, note: &Note, index: usize, now: i64) {
        let lacking = note.earlier.iter().filter(|(id, _)| !self.knows(id));
        let records = lacking.map(|(id, doubts)| Record::Reissued {
            at: now,
            input_hash: UNKNOWN_INPUT.to_owned(),
            document: Receipt { document_id: id.clone(), pdf_sha256: None },
            doubts: *doubts,
        });
        let records: Vec<_> = records.collect();
        self.history.splice(index..index, records);
    }

    /// It is among the doubts by now. It ends one of them, or else stays counted as a duplicate.
    fn restore_document(&mut self, document: &Receipt, input_hash: Option<&str>, now: i64) {
        let document_id = Some(document.document_id.clone());
        self.history.push(Record::Resolved { at: now, document_id, is_restored: true });
        if self.document.is_none() {
            if let Some(input_hash) = input_hash.filter(|_| !self.is_erased()) {
                self.input_hash = input_hash.to_owned();
            }
            (self.document, self.hold) = (Some(document.clone()), None);
            self.doubts = self.doubts.saturating_sub(1);
        }
    }
}
