//! A key's record, as users see it.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use crate::error::ErrorKind;
use crate::runtime::crypto::{Sha256, normalize_hash};
use crate::runtime::ledger::{Key, Namespace};
use crate::runtime::policy::{self, Caller, Facts, Payment, Phase, Verdict};

/// What is known of a key: a set of facts, and what follows from them.
///
/// A ledger has one for each key. You can keep a copy, as a batch's report does: its JSON opens in
/// every later version. Two copies [`merge`](Self::merge) into one that has all of both.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "Json", from = "Json")]
#[non_exhaustive]
pub struct Entry {
    /// The idempotency key.
    pub key: String,
    /// The name of its [tenant](crate::Client::tenant), if it is one's.
    pub tenant: Option<String>,
    /// The environment of the API key that it was used with, such as `live`.
    pub environment: String,
    /// How far its render has come.
    pub state: EntryState,
    /// The document, once it is done.
    pub document_id: Option<String>,
    /// How many documents may be stored besides that one. Those from before a reissue do not count.
    pub possible_duplicates: u32,
    /// When the entry last changed, by the store's clock. In a copy, the time of its last fact.
    pub updated_at: DateTime<Utc>,
    /// Blank if it is damaged.
    pub(crate) stored: policy::Entry,
    /// What the ledger had by itself, if that was less.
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

/// How far a key's render has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum EntryState {
    /// Nothing is stored, so a call renders it. Lookups and lists leave such a key out.
    Free,
    /// A live call is rendering it.
    Held,
    /// The document's id is recorded.
    Done,
    /// A document may have been stored, and nobody has its id.
    InDoubt,
    /// A person has [erased](super::Entries::erase) it. It keeps its ids and its doubts.
    Erased,
    /// Its row cannot be read. Lists show it so, and all else fails for this key until it is forgotten.
    Damaged,
}

impl Entry {
    /// A record that knows nothing of `key`.
    pub fn new(key: impl Into<String>) -> Self {
        let (tenant, environment, facts) = Default::default();
        Self::from(Json { key: key.into(), tenant, environment, facts })
    }

    /// Of a row that was read. `None` if that is another namespace's.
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

    /// The same key's, with other facts.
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

    /// Gains all the facts of another record of the same key. It does not matter which is the older.
    pub fn merge(&mut self, other: &Self) {
        let mut stored = std::mem::take(&mut self.stored);
        stored.facts.merge(&other.stored.facts);
        stored.hold = stored.hold.or(other.stored.hold);
        if self.environment.is_empty() {
            (self.tenant, self.environment) = (other.tenant.clone(), other.environment.clone());
        }
        *self = self.clone().with(stored);
    }

    /// Every document that the key has had, oldest first, and then its doubts.
    #[must_use]
    pub fn payments(&self) -> Vec<Payment> {
        let mut payments = self.stored.state().payments;
        for payment in &mut payments {
            let hash = payment.pdf_sha256.as_deref().map(normalize_hash);
            payment.pdf_sha256 = hash.filter(|hash| !hash.is_empty());
        }
        payments
    }

    /// The document that a call with this [input](super::input_hash) would replay, or `None` if it would render.
    ///
    /// # Errors
    /// The kind that the call would fail with: `Conflict`, `Erased`, or `InDoubt`, also for a held key.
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

    /// Whether it was [reissued](super::Entries::reissue), and that is not used yet.
    #[must_use]
    pub fn awaits_reissue(&self) -> bool {
        !self.stored.state().reissues.is_empty()
    }

    /// Whether the key was used with the input of this hash.
    pub(crate) fn has_input(&self, input_hash: &str) -> bool {
        self.stored.state().current().any(|it| it.is_for(input_hash) && !it.is_erased)
    }

    /// Of what [`reconcile`](super::Entries::reconcile) gives: whether the ledger lacks any of it.
    #[must_use]
    #[doc(hidden)]
    pub fn is_ahead_of_the_ledger(&self) -> bool {
        self.in_ledger.is_some()
    }

    /// Of the same: whether the ledger has lost a payment or a decision, as after a rollback.
    #[must_use]
    pub fn is_forgotten(&self) -> bool {
        self.in_ledger.as_ref().is_some_and(|own| policy::has_forgotten(own, &self.stored.facts))
    }

    /// A short text that changes whenever its doubts do. [`resolve_seen`](super::Entries::resolve_seen) takes it.
    #[must_use]
    pub fn stamp(&self) -> String {
        /// Enough to tell two states of one key apart, and short enough to type.
        const DIGITS: usize = 8;
        Sha256::of(serde_json::json!(self.stored.state().doubts()).to_string())[..DIGITS].to_owned()
    }
}

impl Payment {
    /// When its attempt was sent, by the clock of the machine that sent it.
    #[must_use]
    pub fn sent_at(&self) -> DateTime<Utc> {
        time(self.at)
    }

    /// The id of its attempt, as the entry's JSON has it.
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
