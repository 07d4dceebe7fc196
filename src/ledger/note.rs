//! A second record of a key, outside the ledger, and what holds of the two together.

use std::collections::BTreeSet;

use chrono::{DateTime, Utc};

use super::entry::input_hash;
use crate::error::Error;
use crate::runtime::ledger::now_in_millis;
use crate::runtime::policy::{self, Caller, Gap, Receipt, State, Verdict};
use crate::types::RenderRequest;

/// What a record of your own, such as a batch's report, knows of a key.
///
/// A ledger can lose what it knew, as when an older backup is put back. A note outlasts that. Keep
/// the ones that [`Batch::on_attempt`](crate::batch::Batch::on_attempt) gives, and hand them back with
/// [`Job::noted`](crate::batch::Job::noted). The default knows nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Note {
    /// The document, if its id is known.
    pub document_id: Option<String>,
    /// The SHA-256 of its PDF, if that is known.
    pub pdf_sha256: Option<String>,
    /// The ledger's hash of the input. Without it, any input replays a restored document.
    pub input_hash: Option<String>,
    /// How many attempts may have stored a document besides that one.
    pub doubts: u32,
    /// The ledger's ids of the attempts. They tell its doubts from this note's.
    pub attempts: Vec<String>,
    /// When the last of them was sent.
    pub sent_at: Option<DateTime<Utc>>,
    /// Whether the last of them has not said how it ended.
    pub is_in_flight: bool,
    /// The documents that the key had before it was reissued, oldest first, each with its doubts.
    pub earlier: Vec<(String, u32)>,
    /// Whether the key was erased.
    pub is_erased: bool,
}

impl Note {
    /// What holds by this note alone, where no ledger can be asked.
    ///
    /// # Errors
    /// `invalid_options` if the note has what no ledger could have given it.
    pub fn standing(&self) -> Result<Standing, Error> {
        Ok(Standing::of(&self.checked()?, None))
    }

    pub(crate) fn new(note: policy::Note) -> Self {
        let (document_id, pdf_sha256) =
            note.document.map(|it| (it.document_id, it.pdf_sha256)).unzip();
        Self {
            document_id,
            pdf_sha256: pdf_sha256.flatten(),
            input_hash: note.input_hash,
            doubts: note.doubts,
            attempts: note.attempts.iter().map(|id| format!("{id:x}")).collect(),
            sent_at: note.at.and_then(DateTime::from_timestamp_millis),
            is_in_flight: note.is_in_flight,
            earlier: note.earlier,
            is_erased: note.is_erased,
        }
    }

    pub(crate) fn checked(&self) -> Result<policy::Note, Error> {
        let mut texts = self
            .earlier
            .iter()
            .map(|(id, _)| id)
            .chain(&self.document_id)
            .chain(&self.pdf_sha256)
            .chain(&self.input_hash);
        if texts.any(|text| text.contains('\0')) {
            return Err(Error::invalid("a note has a NUL in an id or a hash"));
        }
        let attempt = |id: &String| match u64::from_str_radix(id, 16) {
            Ok(id) => Ok(id.cast_signed()),
            Err(_) => Err(Error::invalid(format!("a note has {id:?}, which is no attempt's id"))),
        };
        let receipt = |document_id| Receipt { document_id, pdf_sha256: self.pdf_sha256.clone() };
        Ok(policy::Note {
            input_hash: self.input_hash.clone(),
            document: self.document_id.clone().map(receipt),
            doubts: self.doubts,
            attempts: self.attempts.iter().map(attempt).collect::<Result<_, _>>()?,
            at: self.sent_at.map(|time| time.timestamp_millis()),
            is_in_flight: self.is_in_flight,
            earlier: self.earlier.clone(),
            is_erased: self.is_erased,
        })
    }
}

/// What holds of a key, by its note and its entry together. The side that knows a document wins.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Standing {
    entry: policy::Entry,
    gap: Gap,
}

/// What a render at most once would meet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Prospect {
    /// It would be rendered, and paid for.
    New,
    /// It would be replayed.
    Paid,
    /// The key was used with other input.
    Conflict,
    /// The key is in doubt, or a live call holds it.
    InDoubt,
    /// The key was erased.
    Erased,
}

impl Standing {
    pub(super) fn of(note: &policy::Note, entry: Option<policy::Entry>) -> Self {
        let (entry, gap) =
            policy::reconcile(note, &entry.unwrap_or_default().settled(), now_in_millis());
        Self { entry, gap }
    }

    /// All that holds, to keep in place of the old note.
    #[must_use]
    pub fn note(&self) -> Note {
        Note::new(self.entry.note())
    }

    /// Whether the ledger by itself would pay again. [`restore`](super::Entries::restore) cures that.
    #[must_use]
    pub fn is_forgotten(&self) -> bool {
        self.gap == Gap::Forgotten
    }

    /// Whether a live call holds the key.
    #[must_use]
    pub fn is_held(&self) -> bool {
        self.entry.state() == State::Held
    }

    /// As [`Entry::awaits_reissue`](super::Entry::awaits_reissue).
    #[must_use]
    pub fn awaits_reissue(&self) -> bool {
        self.entry.awaits_reissue()
    }

    /// Every document that the key has had, with replaced ones and duplicates.
    #[must_use]
    pub fn document_ids(&self) -> BTreeSet<String> {
        self.entry.document_ids().map(str::to_owned).collect()
    }

    /// What a render of `request` would meet, once the ledger has all of the note.
    #[must_use]
    pub fn prospect(&self, request: &RenderRequest) -> Prospect {
        let caller =
            Caller { input_hash: input_hash(request), is_at_most_once: true, ..Caller::default() };
        match self.entry.verdict_for(&caller) {
            Verdict::Send { .. } => Prospect::New,
            Verdict::Replay { .. } => Prospect::Paid,
            Verdict::Conflict => Prospect::Conflict,
            Verdict::Erased => Prospect::Erased,
            _ => Prospect::InDoubt,
        }
    }
}
