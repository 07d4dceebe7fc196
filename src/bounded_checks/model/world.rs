//! The model's state.

use super::call::Call;
use super::cast::{Cast, Input};
use super::fate::{DISTINCT_FATES, FATES};
use crate::runtime::policy::{
    self, Entry, Event, Facts, Id, Phase, Receipt, Stored, Verdict, What,
};

/// An attempt that may have stored, for all that a client can know.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Risk {
    pub(super) attempt: i64,
    pub(super) input: Input,
    /// What the server did.
    pub(super) stores: bool,
    /// Whether its report has reached the store, by itself or from the folder.
    pub(super) is_heard: bool,
    /// Whether a person freed the key between its claim and its report. Nothing can know of it
    /// then until that report comes, and so never if its process dies first.
    pub(super) is_overruled: bool,
    /// Whether a person has allowed its input once more.
    pub(super) is_reissued: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct World {
    pub(super) entry: Option<Entry>,
    pub(super) calls: [Call; 3],
    /// In order of the attempts' ids.
    pub(super) risks: Vec<Risk>,
    /// The documents whose ids have reached the store, in order.
    pub(super) written: Vec<i64>,
    /// The folder's, if there is one.
    pub(super) folder: Option<Facts>,
    pub(super) backup: Option<Entry>,
    pub(super) may_roll_back: bool,
    /// An empty ledger that takes the real one's place was not created.
    pub(super) is_created: bool,
    /// How many of the fates an attempt can meet.
    pub(super) fates: usize,
    pub(super) deduplicates: bool,
    pub(super) words_left: u8,
    pub(super) seen: Option<Seen>,
    pub(super) is_erased: bool,
    /// If a reissue stands: the attempts that were on record when it was given, as a set of bits.
    pub(super) reissued_at: Option<u32>,
    /// Whether a key with a document was rendered with no reissue, or twice for one.
    pub(super) has_overspent: bool,
    pub(super) has_retried_a_doubt: bool,
    pub(super) has_risked: bool,
    pub(super) has_unreported_document: bool,
    pub(super) has_forbidden_send: bool,
    /// Whether a retry that the server deduplicates was counted as a duplicate, or was not made.
    pub(super) has_needless_caution: bool,
    /// Whether a dropped call has lost a document that was on its way, or has gone on to retry.
    pub(super) has_mishandled_a_drop: bool,
    /// By a crash or a rollback. Each may leave a claim's doubt behind.
    pub(super) is_disturbed: bool,
}

/// An entry in doubt, and the document that the vendor then had for one of its attempts.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Seen {
    pub(super) doubts: Vec<Id>,
    pub(super) attempts: Vec<Id>,
    pub(super) found: Option<i64>,
}

pub(super) fn receipt(attempt: i64) -> Receipt {
    Receipt { document_id: attempt.to_string(), pdf_sha256: None }
}

impl World {
    pub(super) fn new(cast: &Cast) -> Self {
        Self {
            entry: None,
            calls: [0, 1, 2].map(|index| Call::new(index, cast.callers[index])),
            risks: Vec::new(),
            written: Vec::new(),
            folder: cast.has_folder.then(Facts::default),
            backup: None,
            is_created: true,
            may_roll_back: cast.has_folder,
            fates: if cast.words > 0 || cast.has_folder { DISTINCT_FATES } else { FATES.len() },
            deduplicates: cast.deduplicates,
            words_left: cast.words,
            seen: None,
            is_erased: false,
            reissued_at: None,
            has_overspent: false,
            has_retried_a_doubt: false,
            has_risked: false,
            has_unreported_document: false,
            has_forbidden_send: false,
            has_needless_caution: false,
            has_mishandled_a_drop: false,
            is_disturbed: false,
        }
    }

    /// What a user is told: the entry, merged with the folder's record.
    pub(super) fn truth(&self) -> Entry {
        let mut entry = self.entry.clone().unwrap_or_default();
        self.folder.iter().for_each(|folder| entry.facts.merge(folder));
        entry
    }

    pub(super) fn phase(&self) -> Phase {
        let entry = self.truth();
        entry.phase(&entry.state())
    }

    pub(super) fn has_forgotten(&self) -> bool {
        let ledger = self.entry.clone().unwrap_or_default().facts;
        self.folder.as_ref().is_some_and(|folder| policy::has_forgotten(&ledger, folder))
    }

    /// The attempts that are on record, as a set of bits.
    pub(super) fn attempts(&self) -> u32 {
        self.truth()
            .facts
            .iter()
            .filter(|it| matches!(it.what, What::Sent { .. }))
            .map(|it| 1 << it.id.0)
            .sum()
    }

    pub(super) fn has_risk_beyond(&self, known: u32) -> bool {
        self.knowable_risks().any(|risk| risk.stores && known & (1 << risk.attempt) == 0)
    }

    fn knowable_risks(&self) -> impl Iterator<Item = &Risk> {
        self.risks.iter().filter(|risk| risk.is_heard || !risk.is_overruled)
    }

    pub(super) fn stored_for(&self, input: Input) -> u32 {
        self.stored_for_but(input, &[])
    }

    pub(super) fn stored_for_but(&self, input: Input, accepted: &[Id]) -> u32 {
        let stored = self.knowable_risks().filter(|risk| risk.stores && risk.input == input);
        stored.filter(|risk| !risk.is_reissued && !accepted.contains(&Id(risk.attempt))).count()
            as u32
    }

    pub(super) fn risks_to_count(&self) -> u32 {
        self.knowable_risks().count() as u32
    }

    pub(super) fn counted_by_entry(&self) -> u32 {
        self.truth().state().payments.len() as u32
    }

    pub(super) fn has_every_written_id(&self) -> bool {
        let state = self.truth().state();
        self.written.iter().all(|id| state.knows(&id.to_string()))
    }

    /// Whether every call has ended and has been heard.
    pub(super) fn is_at_rest(&self) -> bool {
        !self.is_disturbed && self.calls.iter().all(Call::is_over)
    }

    pub(super) fn apply(&mut self, event: &Event) -> Verdict {
        if let Event::End(facts) | Event::Restore(facts) = event {
            for fact in facts.iter() {
                let What::Ended { attempt: Id(attempt), stored, .. } = &fact.what else { continue };
                // A person who has forgotten the key has let go of the documents that they knew.
                let Some(risk) = self.risks.iter_mut().find(|risk| risk.attempt == *attempt) else {
                    continue;
                };
                risk.is_heard = true;
                if let (Stored::OneDocument(_), Err(place)) =
                    (stored, self.written.binary_search(attempt))
                {
                    self.written.insert(place, *attempt);
                }
            }
        }
        let verdict;
        (self.entry, verdict) = policy::apply(self.entry.as_ref(), event, 0);
        verdict
    }
}
