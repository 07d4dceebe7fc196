//! The model's state.

use super::call::Call;
use super::case::{CASES, DISTINCT_CASES};
use super::scenario::{Input, Scenario};
use crate::runtime::policy::{
    self, Entry, Event, FactKind, Facts, Id, Phase, Receipt, Stored, Verdict,
};

/// An attempt that, as far as a client can know, may have stored a document.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Risk {
    pub(super) attempt: i64,
    pub(super) input: Input,
    /// Whether the server really stored a document.
    pub(super) stores: bool,
    /// Whether the attempt's report has reached the store, directly or from the folder.
    pub(super) is_reported: bool,
    /// Whether an operator freed the key between the attempt's claim and its report. The attempt is
    /// then unknown until its report arrives, which never happens if its process dies first.
    pub(super) is_overruled: bool,
    /// Whether an operator has allowed another render of the attempt's input.
    pub(super) is_reissued: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct World {
    pub(super) entry: Option<Entry>,
    pub(super) calls: [Call; 3],
    /// The attempts that may have stored a document, sorted by id.
    pub(super) risks: Vec<Risk>,
    /// The documents whose ids have reached the store, in order.
    pub(super) written: Vec<i64>,
    /// The folder's record of the key, if there is a folder.
    pub(super) folder: Option<Facts>,
    pub(super) backup: Option<Entry>,
    pub(super) may_roll_back: bool,
    /// Whether the ledger was explicitly created. An empty one that replaces the real one was not.
    pub(super) is_created: bool,
    /// How many of the entries in `CASES` an attempt can end with.
    pub(super) cases: usize,
    pub(super) deduplicates: bool,
    pub(super) decisions_left: u8,
    pub(super) seen: Option<Seen>,
    pub(super) is_erased: bool,
    /// The bit set of attempts that were on record when the current reissue, if any, was granted.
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
    /// Whether a crash or a rollback has happened. Either may leave a claimed attempt in doubt.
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
    pub(super) fn new(scenario: &Scenario) -> Self {
        Self {
            entry: None,
            calls: [0, 1, 2].map(|index| Call::new(index, scenario.callers[index])),
            risks: Vec::new(),
            written: Vec::new(),
            folder: scenario.has_folder.then(Facts::default),
            backup: None,
            is_created: true,
            may_roll_back: scenario.has_folder,
            cases: if scenario.decisions > 0 || scenario.has_folder {
                DISTINCT_CASES
            } else {
                CASES.len()
            },
            deduplicates: scenario.deduplicates,
            decisions_left: scenario.decisions,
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

    /// Returns the entry as a user sees it, merged with the folder's record.
    pub(super) fn merged_entry(&self) -> Entry {
        let mut entry = self.entry.clone().unwrap_or_default();
        self.folder.iter().for_each(|folder| entry.facts.merge(folder));
        entry
    }

    pub(super) fn phase(&self) -> Phase {
        let entry = self.merged_entry();
        entry.phase(&entry.state())
    }

    pub(super) fn has_forgotten(&self) -> bool {
        let ledger = self.entry.clone().unwrap_or_default().facts;
        self.folder.as_ref().is_some_and(|folder| policy::has_forgotten(&ledger, folder))
    }

    /// Returns the bit set of attempts that are on record.
    pub(super) fn attempts(&self) -> u32 {
        self.merged_entry()
            .facts
            .iter()
            .filter(|it| matches!(it.what, FactKind::Sent { .. }))
            .map(|it| 1 << it.id.0)
            .sum()
    }

    pub(super) fn has_risk_beyond(&self, known: u32) -> bool {
        self.knowable_risks().any(|risk| risk.stores && known & (1 << risk.attempt) == 0)
    }

    fn knowable_risks(&self) -> impl Iterator<Item = &Risk> {
        self.risks.iter().filter(|risk| risk.is_reported || !risk.is_overruled)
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
        self.merged_entry().state().payments.len() as u32
    }

    pub(super) fn has_every_written_id(&self) -> bool {
        let state = self.merged_entry().state();
        self.written.iter().all(|id| state.knows(&id.to_string()))
    }

    /// Returns whether every call has ended and been recorded, with no crash or rollback.
    pub(super) fn is_quiescent(&self) -> bool {
        !self.is_disturbed && self.calls.iter().all(Call::is_over)
    }

    pub(super) fn apply(&mut self, event: &Event) -> Verdict {
        if let Event::End(facts) | Event::Restore(facts) = event {
            for fact in facts.iter() {
                let FactKind::Ended { attempt: Id(attempt), stored, .. } = &fact.what else {
                    continue;
                };
                // An operator who forgets a key also gives up the documents that were known for it.
                let Some(risk) = self.risks.iter_mut().find(|risk| risk.attempt == *attempt) else {
                    continue;
                };
                risk.is_reported = true;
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
