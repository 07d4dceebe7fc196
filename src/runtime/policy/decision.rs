//! Manual decisions about a key. Each decision except `Forget` adds one fact.

use super::entry::{Entry, Phase, Rejection, Verdict};
use super::fact::{FactKind, Id, Receipt};
use super::state::{Payment, State};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Decision {
    /// Resolves the [attempts in doubt](State::doubts) in `seen`: they stored `document`, or nothing.
    Resolve {
        seen: Vec<Id>,
        document: Option<Receipt>,
        /// The document's creation time according to the API, in milliseconds since 1970.
        stored_at: Option<i64>,
    },
    /// Allows one more render, of `input_hash` or, if that is `None`, of input that is new to the key.
    Reissue {
        input_hash: Option<String>,
    },
    CancelReissue,
    /// Accepts the key's existing document for this input too.
    Keep {
        input_hash: String,
    },
    /// Blocks the key from being rendered or fetched.
    Erase,
    /// Removes the entry, so that the key counts as new.
    Forget,
}

impl Entry {
    pub(super) fn decide(&mut self, id: Id, decision: &Decision, now: i64) -> Verdict {
        let state = self.state();
        let was = self.phase(&state);
        // An earlier write that seemed to fail has already applied this decision.
        if self.facts.get(id).is_some() {
            return Verdict::Decided { was, rejection: None };
        }
        let rejection = rejection(&state, was, decision);
        if rejection.is_none() {
            match self.fact_of(&state, decision) {
                Some(what) => self.facts.push(id, what, now),
                None if *decision == Decision::Forget => *self = Self::default(),
                None => {}
            }
            // A holder whose lease has expired must not get the key back by renewing it.
            self.hold = None;
        }
        Verdict::Decided { was, rejection }
    }

    /// Returns the fact that records `decision`, or `None` if there is nothing new to record.
    fn fact_of(&self, state: &State, decision: &Decision) -> Option<FactKind> {
        let ids = |is_wanted: fn(&FactKind) -> bool| -> Vec<Id> {
            self.facts.iter().filter(|fact| is_wanted(&fact.what)).map(|fact| fact.id).collect()
        };
        match decision.clone() {
            // A document accounts for one attempt. Any others may still have stored duplicates.
            Decision::Resolve { document: Some(document), stored_at, .. } => {
                let attempt = *nearest_doubt(state, stored_at)?.attempts.first()?;
                Some(FactKind::Found { attempt, document })
            }
            Decision::Resolve { seen, document: None, .. } => Some(FactKind::Cleared { seen }),
            Decision::Reissue { input_hash } => {
                let is_new = state.reissues.iter().all(|(_, named)| *named != input_hash);
                let covers =
                    ids(|what| matches!(what, FactKind::Sent { .. } | FactKind::Erased { .. }));
                let document_id = state.document_id()?.to_owned();
                is_new.then_some(FactKind::Reissued { document_id, covers, input_hash })
            }
            Decision::CancelReissue => Some(FactKind::Cancelled {
                reissues: state.reissues.iter().map(|it| it.0).collect(),
            }),
            Decision::Keep { input_hash } => {
                let document = state.document()?;
                let is_new = document.input_hash.is_none() || !document.is_for(&input_hash);
                is_new.then_some(FactKind::Kept {
                    document_id: document.document_id.clone()?,
                    input_hash,
                })
            }
            Decision::Erase => (!state.is_erased).then(|| FactKind::Erased {
                attempts: ids(|what| matches!(what, FactKind::Sent { .. })),
            }),
            Decision::Forget => None,
        }
    }
}

/// Returns the attempt in doubt sent nearest to `stored_at` or, without a time, the last current one.
///
/// Replaced attempts count too, so that their duplicates are not mistaken for the correction. The
/// nearest attempt may be later than `stored_at`, because the API's clock differs from ours.
fn nearest_doubt(state: &State, stored_at: Option<i64>) -> Option<&Payment> {
    let Some(stored_at) = stored_at else { return state.current().last() };
    let doubts = state.payments.iter().filter(|it| it.document_id.is_none());
    doubts.rev().min_by_key(|doubt| doubt.at.abs_diff(stored_at))
}

fn rejection(state: &State, phase: Phase, decision: &Decision) -> Option<Rejection> {
    match decision {
        Decision::Resolve { .. } if phase != Phase::InDoubt => Some(Rejection::NotInDoubt),
        Decision::Resolve { seen, .. } if *seen != state.doubts() => Some(Rejection::Changed),
        Decision::Resolve { document: Some(found), stored_at, .. }
            if state.knows(&found.document_id)
                || nearest_doubt(state, *stored_at).is_some_and(|it| it.is_replaced) =>
        {
            Some(Rejection::KnownDocument)
        }
        Decision::Reissue { .. } if phase != Phase::Done => Some(Rejection::NotDone),
        Decision::CancelReissue if state.reissues.is_empty() => Some(Rejection::NotReissued),
        Decision::Keep { .. } if phase != Phase::Done || state.is_erased => {
            Some(Rejection::NotDone)
        }
        Decision::Keep { .. } if !state.reissues.is_empty() => Some(Rejection::Reissued),
        // A running call is about to get a document, which would then be neither deleted nor tracked.
        Decision::Erase | Decision::Forget if phase == Phase::Held => Some(Rejection::Held),
        _ => None,
    }
}
