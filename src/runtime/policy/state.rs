//! Derives a key's state from its facts. Only this module counts documents and attempts in doubt.

use std::collections::{BTreeMap, BTreeSet};

use super::fact::{FactKind, Facts, Id, Receipt, Stored};

/// A document that was stored for a key, or an attempt in doubt, which may have stored one.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Payment {
    /// The document's id, or `None` for an attempt in doubt.
    pub document_id: Option<String>,
    /// The SHA-256 of the document's PDF, if known.
    pub pdf_sha256: Option<String>,
    /// The [hash](crate::ledger::input_hash) of the input. If it is unknown, any input matches.
    pub input_hash: Option<String>,
    /// The hashes of other input that the document was [kept](crate::ledger::Entries::keep) for.
    pub(crate) kept_for: Vec<String>,
    /// The request id to quote to the vendor's support, if the API returned one.
    pub request_id: Option<String>,
    /// Whether a correction has replaced this payment, or may have.
    pub is_replaced: bool,
    /// Whether this payment was erased, even if the key has been reissued since.
    pub is_erased: bool,
    /// The attempt's id, or several if two records attribute the document to different attempts.
    pub(crate) attempts: Vec<Id>,
    /// The attempt's latest fact, which an operator must have seen in order to clear the attempt.
    pub(crate) last_fact: Id,
    pub(crate) reissue: Option<Id>,
    pub(crate) at: i64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct State {
    /// The documents, oldest first, and then the attempts in doubt.
    pub(crate) payments: Vec<Payment>,
    /// The reissues that can still be used, each with the input that it is for.
    pub(crate) reissues: Vec<(Id, Option<String>)>,
    pub(crate) is_erased: bool,
}

pub(crate) fn state(facts: &Facts) -> State {
    let mut state = State { payments: payments(facts), ..State::default() };

    // A reissue is used, and replaces what it covers, once one of its attempts may have stored.
    let used: BTreeSet<Id> = state.payments.iter().filter_map(|it| it.reissue).collect();
    let (mut lifted, mut cancelled) = (BTreeSet::<Id>::new(), BTreeSet::<Id>::new());
    for fact in facts.iter() {
        match &fact.what {
            FactKind::Reissued { covers, .. } if used.contains(&fact.id) => {
                state.payments.iter_mut().for_each(|it| it.is_replaced |= it.is_among(covers));
                lifted.extend(covers);
            }
            FactKind::Cancelled { reissues } => cancelled.extend(reissues),
            _ => {}
        }
    }
    // Two records may disagree on which document replaced which. That must not make the key new.
    if state.payments.iter().all(|it| it.is_replaced) {
        state.payments.iter_mut().for_each(|it| it.is_replaced = false);
    }

    // A reissue stays valid only while it covers every current payment.
    for fact in facts.iter().filter(|fact| !cancelled.contains(&fact.id)) {
        if let FactKind::Reissued { covers, input_hash, .. } = &fact.what
            && (state.document().is_some() && state.current().all(|it| it.is_among(covers)))
        {
            state.reissues.push((fact.id, input_hash.clone()));
            lifted.extend(covers);
        }
    }

    for fact in facts.iter() {
        if let FactKind::Erased { attempts } = &fact.what {
            state.is_erased |= !lifted.contains(&fact.id);
            state.payments.iter_mut().for_each(|it| it.is_erased |= it.is_among(attempts));
        }
    }
    if state.is_erased {
        state.reissues.clear();
        state.payments.iter_mut().for_each(|it| it.is_erased = true);
    }
    state
}

/// Returns each document once, then each attempt that has no document but may have stored one.
fn payments(facts: &Facts) -> Vec<Payment> {
    let mut attempts = BTreeMap::new();
    for fact in facts.iter() {
        if let FactKind::Sent { input_hash, reissue, .. } = &fact.what {
            let attempt = attempts.entry(fact.id).or_insert_with(|| Payment::of(fact.id, fact.at));
            attempt.input_hash = attempt.input_hash.take().or(input_hash.clone());
            attempt.reissue = attempt.reissue.or(*reissue);
        }
    }

    let (mut documents, mut settled) = (Vec::new(), BTreeSet::<Id>::new());
    for fact in facts.iter() {
        if let FactKind::Ended { attempt: id, stored, request_id, .. } = &fact.what {
            let attempt = attempts.entry(*id).or_insert_with(|| Payment::of(*id, fact.at));
            (attempt.last_fact, attempt.request_id) = (fact.id, request_id.clone());
            match stored {
                Stored::NoDocument { .. } => _ = settled.insert(fact.id),
                Stored::Unknown => {}
                Stored::OneDocument(receipt) => add(&mut documents, attempt, receipt),
            }
        }
    }
    for fact in facts.iter() {
        match &fact.what {
            // If another attempt turns out to have stored the document, this one stays in doubt.
            FactKind::Found { attempt, document }
                if find(&mut documents, &document.document_id).is_none() =>
            {
                let unknown = Payment::of(*attempt, fact.at);
                add(&mut documents, attempts.get(attempt).unwrap_or(&unknown), document);
            }
            FactKind::Cleared { seen } => settled.extend(seen),
            _ => {}
        }
    }
    for fact in facts.iter() {
        if let FactKind::Hashed(Receipt { document_id, pdf_sha256 }) = &fact.what
            && let Some(document) = find(&mut documents, document_id)
        {
            document.pdf_sha256.clone_from(pdf_sha256);
        } else if let FactKind::Kept { document_id, input_hash } = &fact.what
            && let Some(document) = find(&mut documents, document_id)
        {
            document.input_hash.get_or_insert_with(|| input_hash.clone());
            document.kept_for.push(input_hash.clone());
        }
    }

    let has_document = |id: &Id| documents.iter().any(|it| it.attempts.contains(id));
    attempts.retain(|id, attempt| !has_document(id) && !settled.contains(&attempt.last_fact));
    let mut doubts = Vec::from_iter(attempts.into_values());
    doubts.sort_by_key(|doubt| doubt.at);
    documents.append(&mut doubts);
    documents
}

fn find<'a>(documents: &'a mut [Payment], id: &str) -> Option<&'a mut Payment> {
    documents.iter_mut().find(|it| it.document_id.as_deref() == Some(id))
}

fn add(documents: &mut Vec<Payment>, attempt: &Payment, receipt: &Receipt) {
    let Receipt { document_id, pdf_sha256 } = receipt.clone();
    match find(documents, &document_id) {
        Some(known) => {
            known.attempts.extend(&attempt.attempts);
            known.pdf_sha256 = known.pdf_sha256.take().or(pdf_sha256);
            known.input_hash = known.input_hash.take().or(attempt.input_hash.clone());
            known.reissue = known.reissue.or(attempt.reissue);
        }
        None => documents.push(Payment {
            document_id: Some(document_id),
            pdf_sha256,
            ..attempt.clone()
        }),
    }
}

/// Returns whether the `other` record of a key shows that the ledger has lost facts.
///
/// Payments and decisions are written to the ledger first, so only a rollback can remove one. The
/// ledger would then allow a second payment, for this key or for keys that nobody has compared.
pub(crate) fn has_forgotten(ledger: &Facts, other: &Facts) -> bool {
    let mut both = ledger.clone();
    both.merge(other);
    let (own, all) = (state(ledger), state(&both));
    let lacks = |id: &Id| ledger.get(*id).is_none();

    let lacks_payment = all.current().any(|payment| {
        payment.attempts.iter().all(lacks)
            && !payment.document_id.as_ref().is_some_and(|id| own.knows(id))
    });
    let lacks_reissue = all.reissues.iter().any(|(id, _)| lacks(id));
    let lacks_clearing = other.iter().any(|fact| {
        matches!(&fact.what, FactKind::Cleared { seen } if lacks(&fact.id) && !seen.iter().all(lacks))
    });
    lacks_payment || lacks_reissue || lacks_clearing || (all.is_erased && !own.is_erased)
}

impl State {
    /// Returns the payments that no correction has replaced.
    pub(crate) fn current(&self) -> impl Iterator<Item = &Payment> {
        self.payments.iter().filter(|it| !it.is_replaced)
    }

    /// Returns the first current document. Any other is a duplicate.
    pub(crate) fn document(&self) -> Option<&Payment> {
        self.current().find(|it| it.document_id.is_some())
    }

    pub(crate) fn document_id(&self) -> Option<&str> {
        self.document()?.document_id.as_deref()
    }

    /// Returns the id of the last fact of each current attempt in doubt.
    pub(crate) fn doubts(&self) -> Vec<Id> {
        self.current().filter(|it| it.document_id.is_none()).map(|it| it.last_fact).collect()
    }

    pub(crate) fn possible_documents(&self) -> u32 {
        self.current().count().try_into().unwrap_or(u32::MAX)
    }

    pub(crate) fn knows(&self, document_id: &str) -> bool {
        self.payments.iter().any(|it| it.document_id.as_deref() == Some(document_id))
    }
}

impl Payment {
    fn of(attempt: Id, at: i64) -> Self {
        Self { attempts: vec![attempt], last_fact: attempt, at, ..Self::default() }
    }

    pub(super) fn is_among(&self, attempts: &[Id]) -> bool {
        self.attempts.iter().any(|id| attempts.contains(id))
    }

    /// Returns whether this payment was sent with this input, or was kept for it.
    #[must_use]
    pub fn is_for(&self, input_hash: &str) -> bool {
        self.input_hash.as_deref().is_none_or(|own| own == input_hash)
            || self.kept_for.iter().any(|kept| kept == input_hash)
    }

    /// Returns whether two payments of one key are the same document or the same attempt.
    #[must_use]
    pub fn is(&self, other: &Self) -> bool {
        self.is_among(&other.attempts)
            || (self.document_id.is_some() && self.document_id == other.document_id)
    }

    /// Returns whether two payments of one entry are distinct and have no reissue between them.
    #[must_use]
    pub fn duplicates(&self, other: &Self) -> bool {
        let are_current = !self.is_replaced && !other.is_replaced;
        !self.is(other) && (are_current || self.reissue == other.reissue)
    }
}
