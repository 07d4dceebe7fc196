//! What a person can decide about a key. Each decision but `Forget` adds one fact.

use super::entry::{Entry, Objection, Phase, Verdict};
use super::fact::{Id, Receipt, What};
use super::state::{Payment, State};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Decision {
    /// Of the [doubts](State::doubts) that the person saw: this document was stored, or none was.
    Resolve {
        seen: Vec<Id>,
        document: Option<Receipt>,
        /// When the API says that it was stored, in milliseconds since 1970.
        stored_at: Option<i64>,
    },
    /// One more render is allowed: of this input or, without one, of input that is new to the key.
    Reissue {
        input_hash: Option<String>,
    },
    CancelReissue,
    /// The key's document stands for this input too.
    Keep {
        input_hash: String,
    },
    /// The key is barred from being rendered or fetched.
    Erase,
    /// The key is new again.
    Forget,
}

impl Entry {
    pub(super) fn decide(&mut self, id: Id, decision: &Decision, now: i64) -> Verdict {
        let state = self.state();
        let was = self.phase(&state);
        // A write that seemed to fail has applied it before.
        if self.facts.get(id).is_some() {
            return Verdict::Decided { was, objection: None };
        }
        let objection = objection(&state, was, decision);
        if objection.is_none() {
            match self.fact_of(&state, decision) {
                Some(what) => self.facts.push(id, what, now),
                None if *decision == Decision::Forget => *self = Self::default(),
                None => {}
            }
            // A holder whose lease has run out must not get the key back by renewing it.
            self.hold = None;
        }
        Verdict::Decided { was, objection }
    }

    /// `None` if the decision holds already.
    fn fact_of(&self, state: &State, decision: &Decision) -> Option<What> {
        let ids = |is_wanted: fn(&What) -> bool| -> Vec<Id> {
            self.facts.iter().filter(|fact| is_wanted(&fact.what)).map(|fact| fact.id).collect()
        };
        match decision.clone() {
            // A document accounts for one attempt. Any others may still have stored duplicates.
            Decision::Resolve { document: Some(document), stored_at, .. } => {
                let attempt = *nearest_doubt(state, stored_at)?.attempts.first()?;
                Some(What::Found { attempt, document })
            }
            Decision::Resolve { seen, document: None, .. } => Some(What::Cleared { seen }),
            Decision::Reissue { input_hash } => {
                let is_new = state.reissues.iter().all(|(_, named)| *named != input_hash);
                let covers = ids(|what| matches!(what, What::Sent { .. } | What::Erased { .. }));
                let document_id = state.document_id()?.to_owned();
                is_new.then_some(What::Reissued { document_id, covers, input_hash })
            }
            Decision::CancelReissue => {
                Some(What::Cancelled { reissues: state.reissues.iter().map(|it| it.0).collect() })
            }
            Decision::Keep { input_hash } => {
                let document = state.document()?;
                let is_new = document.input_hash.is_none() || !document.is_for(&input_hash);
                is_new.then_some(What::Kept {
                    document_id: document.document_id.clone()?,
                    input_hash,
                })
            }
            Decision::Erase => (!state.is_erased)
                .then(|| What::Erased { attempts: ids(|what| matches!(what, What::Sent { .. })) }),
            Decision::Forget => None,
        }
    }
}

/// The doubt that a found document is from: the one sent nearest to its time, or else the last.
///
/// A doubt that a correction has replaced counts too, or its duplicate would pass for the correction.
/// Nearest, and not earlier, since the API's clock is not ours.
fn nearest_doubt(state: &State, stored_at: Option<i64>) -> Option<&Payment> {
    let Some(stored_at) = stored_at else { return state.current().last() };
    let doubts = state.payments.iter().filter(|it| it.document_id.is_none());
    doubts.rev().min_by_key(|doubt| doubt.at.abs_diff(stored_at))
}

fn objection(state: &State, phase: Phase, decision: &Decision) -> Option<Objection> {
    match decision {
        Decision::Resolve { .. } if phase != Phase::InDoubt => Some(Objection::NotInDoubt),
        Decision::Resolve { seen, .. } if *seen != state.doubts() => Some(Objection::Changed),
        Decision::Resolve { document: Some(found), stored_at, .. }
            if state.knows(&found.document_id)
                || nearest_doubt(state, *stored_at).is_some_and(|it| it.is_replaced) =>
        {
            Some(Objection::KnownDocument)
        }
        Decision::Reissue { .. } if phase != Phase::Done => Some(Objection::NotDone),
        Decision::CancelReissue if state.reissues.is_empty() => Some(Objection::NotReissued),
        Decision::Keep { .. } if phase != Phase::Done || state.is_erased => {
            Some(Objection::NotDone)
        }
        Decision::Keep { .. } if !state.reissues.is_empty() => Some(Objection::Reissued),
        // Nobody would delete, or know of, the document that the call is about to get.
        Decision::Erase | Decision::Forget if phase == Phase::Held => Some(Objection::Held),
        _ => None,
    }
}
