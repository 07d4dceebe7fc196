//! A line as the ledger's note of its key, and back. The library says what holds of the two.

use indexmap::IndexMap;
use polipage::chrono::DateTime;
use polipage::ledger::Note;

use super::fields::Fields;
use super::line::{Earlier, Line, Mark, Status};
use super::place::SANDBOX;

impl Line {
    pub(crate) fn note(&self) -> Note {
        let is_of_this_entry =
            |it: &&Earlier| it.environment == self.environment && it.template == self.template;
        let mut note = Note::default();
        note.document_id.clone_from(&self.document_id);
        // Otherwise the file may be that of an earlier document.
        note.pdf_sha256 = self.sha256.clone().filter(|_| self.outcome == Status::Done);
        note.input_hash.clone_from(&self.input_hash);
        note.doubts =
            self.possible_duplicates.saturating_add((self.outcome == Status::InDoubt).into());
        note.attempts.clone_from(&self.attempts);
        note.is_in_flight = self.in_flight;
        note.sent_at = self
            .time
            .as_ref()
            .and_then(|time| Some(DateTime::parse_from_rfc3339(time).ok()?.to_utc()));
        note.earlier = self
            .earlier
            .iter()
            .filter(is_of_this_entry)
            .filter_map(|it| Some((it.document_id.clone()?, it.possible_duplicates)))
            .collect();
        note.is_erased = self.outcome == Status::Erased;
        note
    }

    /// What `earlier` knows of another entry of the key, if the line has since gone to another
    /// template or environment. A rehearsal's documents are not billed, and count for nothing later.
    pub(crate) fn earlier_note(&self, environment: &str, template: &str) -> Option<Note> {
        let is_its = |own: &Option<String>, other: &str| own.as_deref() == Some(other);
        let is_same_environment = is_its(&self.environment, environment);
        let is_own = is_same_environment && is_its(&self.template, template);
        if is_own
            || self.outcome == Status::Erased
            || (environment == SANDBOX && !is_same_environment)
        {
            return None;
        }
        let of_entry =
            |it: &&Earlier| is_its(&it.environment, environment) && is_its(&it.template, template);
        let mut earlier: Vec<_> = self.earlier.iter().filter(of_entry).cloned().collect();
        let Earlier { document_id, possible_duplicates, time, environment, template, .. } =
            earlier.pop()?;
        let outcome = if document_id.is_some() { Status::Done } else { Status::InDoubt };
        let line = Self {
            outcome,
            document_id,
            possible_duplicates,
            time,
            environment,
            template,
            earlier,
            ..Self::default()
        };
        Some(line.note())
    }

    /// This line, with what `note` says is paid for. A document that it had until now stays in `earlier`.
    #[must_use]
    pub(crate) fn with_note(self, note: &Note) -> Self {
        let has_other_document = self.document_id != note.document_id;
        let outcome = match self.outcome {
            _ if note.is_erased => Status::Erased,
            // Only a reissue in this folder lifts its own erasure.
            Status::Erased if self.mark != Some(Mark::Reissued) => Status::Erased,
            _ if note.document_id.is_none() && note.doubts > 0 => Status::InDoubt,
            Status::Done if has_other_document => Status::NotStarted,
            Status::InDoubt | Status::Erased => Status::NotStarted,
            outcome => outcome,
        };
        let mut line = self.clone();
        if outcome != self.outcome {
            (line.outcome, line.file, line.error_code, line.error) = (outcome, None, None, None);
        }
        if has_other_document && self.document_id.is_some() {
            line.earlier.push(self.as_earlier());
            (line.time, line.request_id, line.diagnostics) = (None, None, Vec::new());
            (line.carried, line.fields, line.changed) = Default::default();
        }
        line.document_id.clone_from(&note.document_id);
        line.possible_duplicates = note.doubts - u32::from(outcome == Status::InDoubt);
        (line.input_hash, line.attempts) = (note.input_hash.clone(), note.attempts.clone());
        line.in_flight = note.is_in_flight;
        line.earlier.retain(|it| it.document_id.is_none() || it.document_id != note.document_id);
        for (id, doubts) in &note.earlier {
            match line.earlier.iter_mut().find(|it| it.document_id.as_ref() == Some(id)) {
                Some(known) => known.possible_duplicates = known.possible_duplicates.max(*doubts),
                None => line.earlier.push(Earlier {
                    document_id: Some(id.clone()),
                    possible_duplicates: *doubts,
                    time: None,
                    request_id: None,
                    ..self.as_earlier()
                }),
            }
        }
        line
    }

    /// For a key that is to be paid for again. What it had stays in `earlier`.
    #[must_use]
    pub(crate) fn set_aside(&self) -> Self {
        let mut line = self.clone().with_note(&Note::default());
        if self.document_id.is_none() {
            line.earlier.push(self.as_earlier());
        }
        Self { mark: Some(Mark::Resolved), pruned: false, ..line }
    }

    /// The ids stay, as the record of what was deleted. What could quote the data goes, but for the
    /// PDF's name: that stays until the file is gone.
    #[must_use]
    pub(crate) fn erased(self) -> Self {
        Self {
            outcome: Status::Erased,
            possible_duplicates: self.note().doubts,
            file: None,
            diagnostics: Vec::new(),
            error_code: None,
            error: None,
            mark: None,
            input_hash: None,
            carried: IndexMap::new(),
            fields: Fields::new(),
            changed: Vec::new(),
            ..self
        }
    }
}
