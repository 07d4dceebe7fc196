//! The public view of a key's ledger entry.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use crate::error::ErrorKind;
use crate::runtime::crypto::{Sha256, normalize_hash};
use crate::runtime::ledger::{Key, Namespace};
use crate::runtime::policy::{self, Caller, Facts, Payment, Phase, Verdict};

/// The record of a key: a set of facts, and the state derived from them.
///
/// A ledger has one entry for each key. You can keep a copy, as a batch's report does: every later
/// version can read its JSON. Two copies [`merge`](Self::merge) into one with the facts of both.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "Json", from = "Json")]
#[non_exhaustive]
pub struct Entry {
    /// The idempotency key.
    pub key: String,
    /// The name of the key's [tenant](crate::Client::tenant), if it has one.
    pub tenant: Option<String>,
    /// The environment of the API key that it was used with, such as `live`.
    pub environment: String,
    /// The state of the key's render.
    pub state: EntryState,
    /// The document's id, once the render is done.
    pub document_id: Option<String>,
    /// How many other documents may be stored for the key, not counting those from before a reissue.
    pub possible_duplicates: u32,
    /// When the entry last changed, by the store's clock. A copy has the time of its last fact.
    pub updated_at: DateTime<Utc>,
    /// The stored entry, which is empty if its row is damaged.
    pub(crate) stored: policy::Entry,
    /// The facts that the ledger had before `reconcile`, if it lacked some.
    pub(super) in_ledger: Option<Facts>,
}

#[derive(Serialize, Deserialize)]
struct Json {
    key: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    tenant: Option<String>,
    #[serde(default)]
    environment: String,
    facts: Facts,
}

/// The state of a key's render.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum EntryState {
    /// No document is stored, so the next call renders. Lookups and lists omit such a key.
    Free,
    /// A running call has claimed the key and is rendering its document.
    Held,
    /// The document's id is recorded.
    Done,
    /// A document may have been stored, but its id is unknown.
    InDoubt,
    /// An operator has [erased](super::Entries::erase) the key. Its ids and doubts are kept.
    Erased,
    /// The key's row is unreadable. It is listed, but other operations fail until the key is forgotten.
    Damaged,
}

impl Entry {
    /// Creates an empty entry for `key`.
    pub fn new(key: impl Into<String>) -> Self {
        let (tenant, environment, facts) = Default::default();
        Self::from(Json { key: key.into(), tenant, environment, facts })
    }

    /// Builds an entry from a stored row, or returns `None` if the row is in another namespace.
    pub(crate) fn of(
        namespace: &Namespace,
        key: Key,
        stored: Result<policy::Entry, String>,
        updated_at: i64,
    ) -> Option<Self> {
        let (owner, is_damaged) = (namespace.owner(&key.scope)?, stored.is_err());
        let mut entry = Self::new(key.text).with(stored.unwrap_or_default());
        (entry.tenant, entry.environment) = (owner.tenant, owner.environment);
        entry.updated_at = time(updated_at);
        if is_damaged {
            entry.state = EntryState::Damaged;
        }
        Some(entry)
    }

    /// Replaces the stored entry, and recomputes the fields derived from it.
    pub(crate) fn with(self, stored: policy::Entry) -> Self {
        let state = stored.state();
        let document_id = state.document_id().map(str::to_owned);
        let last_fact = stored.facts.iter().next_back().map_or(0, |fact| fact.at);
        Self {
            state: match stored.phase(&state) {
                _ if state.is_erased => EntryState::Erased,
                Phase::Free => EntryState::Free,
                Phase::Held => EntryState::Held,
                Phase::Done => EntryState::Done,
                Phase::InDoubt => EntryState::InDoubt,
            },
            possible_duplicates: state.possible_documents() - u32::from(document_id.is_some()),
            document_id,
            updated_at: self.updated_at.max(time(last_fact)),
            stored,
            ..self
        }
    }

    /// Adds all the facts of another entry for the same key. It does not matter which one is older.
    pub fn merge(&mut self, other: &Self) {
        let mut stored = std::mem::take(&mut self.stored);
        stored.facts.merge(&other.stored.facts);
        stored.hold = stored.hold.or(other.stored.hold);
        if self.environment.is_empty() {
            (self.tenant, self.environment) = (other.tenant.clone(), other.environment.clone());
        }
        *self = self.clone().with(stored);
    }

    /// Returns every document that the key has had, oldest first, followed by its attempts in doubt.
    #[must_use]
    pub fn payments(&self) -> Vec<Payment> {
        let mut payments = self.stored.state().payments;
        for payment in &mut payments {
            let hash = payment.pdf_sha256.as_deref().map(normalize_hash);
            payment.pdf_sha256 = hash.filter(|hash| !hash.is_empty());
        }
        payments
    }

    /// Returns the document to replay for this [input](super::input_hash), or `None` if a call renders.
    ///
    /// # Errors
    /// Returns the call's error kind: `Conflict`, `Erased`, or `InDoubt`, which also covers a held key.
    pub fn document_for(&self, input_hash: &str) -> Result<Option<Payment>, ErrorKind> {
        let input_hash = input_hash.to_owned();
        let caller = Caller { input_hash, is_at_most_once: true, ..Caller::default() };
        match self.stored.verdict_for(&caller) {
            Verdict::Send { .. } => Ok(None),
            Verdict::Replay { document_id: id, .. } => {
                Ok(self.payments().into_iter().find(|it| it.document_id.as_ref() == Some(&id)))
            }
            Verdict::Conflict => Err(ErrorKind::Conflict),
            Verdict::Erased => Err(ErrorKind::Erased),
            _ => Err(ErrorKind::InDoubt),
        }
    }

    /// Returns whether the key has an unused [reissue](super::Entries::reissue).
    #[must_use]
    pub fn awaits_reissue(&self) -> bool {
        !self.stored.state().reissues.is_empty()
    }

    /// Returns whether the key was used with the input that has this hash.
    pub(crate) fn has_input(&self, input_hash: &str) -> bool {
        self.stored.state().current().any(|it| it.is_for(input_hash) && !it.is_erased)
    }

    /// Returns whether [`reconcile`](super::Entries::reconcile) found facts that the ledger lacks.
    #[must_use]
    #[doc(hidden)]
    pub fn is_ahead_of_the_ledger(&self) -> bool {
        self.in_ledger.is_some()
    }

    /// Returns whether `reconcile` found that the ledger lost a payment or decision, as in a rollback.
    #[must_use]
    pub fn is_forgotten(&self) -> bool {
        self.in_ledger.as_ref().is_some_and(|own| policy::has_forgotten(own, &self.stored.facts))
    }

    /// Returns a short hash of the key's doubts, for [`resolve_seen`](super::Entries::resolve_seen).
    #[must_use]
    pub fn stamp(&self) -> String {
        /// A length that distinguishes the states of one key, and is short enough to type.
        const DIGITS: usize = 8;
        Sha256::of(serde_json::json!(self.stored.state().doubts()).to_string())[..DIGITS].to_owned()
    }
}

impl Payment {
    /// Returns when the attempt was sent, by the clock of the machine that sent it.
    #[must_use]
    pub fn sent_at(&self) -> DateTime<Utc> {
        time(self.at)
    }

    /// Returns the attempt's id, as it appears in the entry's JSON.
    #[must_use]
    #[doc(hidden)]
    pub fn attempt_id(&self) -> String {
        self.attempts.first().copied().unwrap_or_default().into()
    }
}

impl From<Json> for Entry {
    fn from(Json { key, tenant, environment, facts }: Json) -> Self {
        let (document_id, possible_duplicates, updated_at, stored, in_ledger) = Default::default();
        let state = EntryState::Free;
        Self {
            key,
            tenant,
            environment,
            state,
            document_id,
            possible_duplicates,
            updated_at,
            stored,
            in_ledger,
        }
        .with(policy::Entry { facts, hold: None })
    }
}

impl From<Entry> for Json {
    fn from(Entry { key, tenant, environment, stored, .. }: Entry) -> Self {
        Self { key, tenant, environment, facts: stored.facts }
    }
}

pub(super) fn time(millis: i64) -> DateTime<Utc> {
    DateTime::from_timestamp_millis(millis).unwrap_or_default()
}
