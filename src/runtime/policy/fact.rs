//! A key's record: a set of facts.
//!
//! A fact is immutable and refers to other facts by id. Two records of one key therefore merge by
//! [union](Facts::merge), regardless of which is older.
//!
//! Ledgers and reports store facts as JSON, so a name or a meaning here must never change.

use serde::{Deserialize, Serialize};

/// How many attempts that stored nothing a record keeps, so that a copy taken while one was in flight
/// can learn its result. Each also covers its call's earlier attempts. Older ones are dropped.
const EMPTY_ATTEMPTS_KEPT: usize = 3;

/// A fact's id: random, or counted up from a random value, so it is unique across processes.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(into = "String", try_from = "String")]
pub(crate) struct Id(pub(crate) i64);

/// The minimum that must be recorded about a stored document so that it is not lost.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Receipt {
    pub(crate) document_id: String,
    pub(crate) pdf_sha256: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Fact {
    /// The time in milliseconds since 1970, which orders facts and decides which document came first.
    pub(crate) at: i64,
    pub(crate) id: Id,
    pub(crate) what: FactKind,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum FactKind {
    /// The attempt with this id is about to be sent. `reissue` is set if it is a correction.
    Sent { input_hash: Option<String>, operation: Option<String>, reissue: Option<Id> },
    /// A call reported the result of an attempt.
    Ended { attempt: Id, stored: Stored, status: Option<u16>, request_id: Option<String> },
    /// A document's PDF was downloaded, and has this hash.
    Hashed(Receipt),
    /// An operator found the document that an attempt in doubt stored.
    Found { attempt: Id, document: Receipt },
    /// An operator confirmed that some attempts stored nothing. `seen` has the last fact of each,
    /// so an attempt is in doubt again if its process was only paused and reports later.
    Cleared { seen: Vec<Id> },
    /// An operator allowed one more render, of `input_hash` or else of input that is new to the
    /// key. The render replaces the attempts, and lifts the erasures, that are listed in `covers`.
    Reissued { document_id: String, covers: Vec<Id>, input_hash: Option<String> },
    /// An operator cancelled unused reissues.
    Cancelled { reissues: Vec<Id> },
    /// An operator accepted an existing document for other input too.
    Kept { document_id: String, input_hash: String },
    /// An operator blocked the key. The documents that these attempts stored are to be deleted.
    Erased { attempts: Vec<Id> },
}

/// What an attempt has stored.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Stored {
    /// The attempt stored nothing, nor did its call's `earlier` attempts, whose ids are just below.
    #[serde(rename = "nothing")]
    NoDocument {
        earlier: u32,
    },
    Unknown,
    #[serde(rename = "document")]
    OneDocument(Receipt),
}

/// A set of facts, sorted oldest first.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "Vec<Fact>")]
pub(crate) struct Facts(Vec<Fact>);

impl Facts {
    pub(crate) fn iter(&self) -> impl DoubleEndedIterator<Item = &Fact> {
        self.0.iter()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn get(&self, id: Id) -> Option<&Fact> {
        self.iter().find(|fact| fact.id == id)
    }

    /// Adds `other`'s facts. Ledger entries, folder records and call reports all merge through this.
    pub(crate) fn merge(&mut self, other: &Self) {
        other.iter().for_each(|fact| self.insert(fact.clone()));
        self.drop_old_empty_attempts();
    }

    pub(crate) fn insert(&mut self, fact: Fact) {
        if let Err(place) = self.0.binary_search(&fact) {
            self.0.insert(place, fact);
        }
    }

    /// Adds a new fact as the latest, even if this machine's clock is behind another's.
    pub(crate) fn push(&mut self, id: Id, what: FactKind, now: i64) {
        let at = self.0.last().map_or(now, |last| now.max(last.at.saturating_add(1)));
        self.insert(Fact { at, id, what });
    }

    pub(super) fn without(&self, id: Id) -> Self {
        Self(self.iter().filter(|fact| fact.id != id).cloned().collect())
    }

    /// Drops old attempts that stored nothing. At worst, a stale copy later puts one in doubt again.
    fn drop_old_empty_attempts(&mut self) {
        let (mut kept, mut dropped) = (Vec::new(), Vec::new());
        let is_implied = |kept: &[(Id, u32)], id: Id| {
            kept.iter().any(|(last, earlier)| {
                (1..=i64::from(*earlier)).contains(&last.0.wrapping_sub(id.0))
            })
        };
        for fact in self.iter().rev() {
            let attempt = match fact.what {
                FactKind::Sent { .. } if is_implied(&kept, fact.id) => fact.id,
                FactKind::Ended { attempt, stored: Stored::NoDocument { earlier }, .. } => {
                    let has_room = kept.len() < EMPTY_ATTEMPTS_KEPT && self.get(attempt).is_some();
                    if has_room && !is_implied(&kept, attempt) {
                        kept.push((attempt, earlier));
                        continue;
                    }
                    attempt
                }
                _ => continue,
            };
            // A found document's attempt must be kept, because it records the input.
            if !self
                .iter()
                .any(|it| matches!(it.what, FactKind::Found { attempt: id, .. } if id == attempt))
            {
                dropped.extend([attempt, attempt.end_id()]);
            }
        }
        self.0.retain(|fact| !dropped.contains(&fact.id));
    }
}

impl From<Vec<Fact>> for Facts {
    fn from(mut facts: Vec<Fact>) -> Self {
        facts.sort();
        facts.dedup();
        Self(facts)
    }
}

impl Id {
    /// Returns the id of this attempt's `Ended` fact, which is the same in every record.
    pub(crate) fn end_id(self) -> Self {
        Self(!self.0)
    }
}

/// Formats the id in hex, because many JSON parsers round 64-bit numbers.
impl From<Id> for String {
    fn from(id: Id) -> Self {
        format!("{:x}", id.0)
    }
}

impl TryFrom<String> for Id {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let id = u64::from_str_radix(&text, 16)
            .map_err(|_| format!("{text:?} is not a valid fact id"))?;
        Ok(Self(id.cast_signed()))
    }
}
