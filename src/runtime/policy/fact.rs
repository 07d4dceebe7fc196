//! A key's record: a set of facts.
//!
//! A fact is never edited, and names the facts that it speaks of by their ids. So two records of one
//! key merge by [union](Facts::merge), and it does not matter which is the older.
//!
//! Ledgers and reports store facts as JSON, so a name or a meaning here must never change.

use serde::{Deserialize, Serialize};

/// How many attempts that stored nothing a record keeps, each for those of its call before it too. A copy
/// that was taken while one was in flight learns from them how it ended. Older ones go, or they would pile up.
const EMPTY_ATTEMPTS_KEPT: usize = 3;

/// Names a fact. It is random, or counts on from a random one, so no two processes make the same. An attempt has the id of its `Sent`.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(into = "String", try_from = "String")]
pub(crate) struct Id(pub(crate) i64);

/// The least that must be kept of a stored document for it not to be lost.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Receipt {
    pub(crate) document_id: String,
    pub(crate) pdf_sha256: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Fact {
    /// In milliseconds since 1970. It orders a history, and says which of two documents came first.
    pub(crate) at: i64,
    pub(crate) id: Id,
    pub(crate) what: What,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum What {
    /// An attempt is about to leave. `reissue` is the decision that it uses, if it is a correction.
    Sent { input_hash: Option<String>, operation: Option<String>, reissue: Option<Id> },
    /// An attempt's call has said how it ended.
    Ended { attempt: Id, stored: Stored, status: Option<u16>, request_id: Option<String> },
    /// A document's PDF was downloaded, and has this hash.
    Hashed(Receipt),
    /// A person has found the document of an attempt in doubt.
    Found { attempt: Id, document: Receipt },
    /// A person has found that some attempts stored nothing. `seen` is the last fact of each, so a
    /// call that was only frozen, and reports later, is in doubt again.
    Cleared { seen: Vec<Id> },
    /// A person allows one more render: of `input_hash` or, without one, of input that is new to the
    /// key. It replaces the attempts, and lifts the erasures, that it `covers`.
    Reissued { document_id: String, covers: Vec<Id>, input_hash: Option<String> },
    /// A person takes back reissues that are not used.
    Cancelled { reissues: Vec<Id> },
    /// A person lets a document stand for other input too.
    Kept { document_id: String, input_hash: String },
    /// A person bars the key. What these attempts stored is to be deleted.
    Erased { attempts: Vec<Id> },
}

/// What an attempt has stored.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Stored {
    /// So did the `earlier` attempts of its call, whose ids are those just below its own.
    #[serde(rename = "nothing")]
    NoDocument {
        earlier: u32,
    },
    Unknown,
    #[serde(rename = "document")]
    OneDocument(Receipt),
}

/// A set, oldest first.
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

    /// The one merge, of a ledger's record with a folder's, and of either with what a call reports.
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
    pub(crate) fn push(&mut self, id: Id, what: What, now: i64) {
        let at = self.0.last().map_or(now, |last| now.max(last.at.saturating_add(1)));
        self.insert(Fact { at, id, what });
    }

    pub(super) fn without(&self, id: Id) -> Self {
        Self(self.iter().filter(|fact| fact.id != id).cloned().collect())
    }

    /// Should another copy still have one of these as in flight, that counts a doubt too many.
    fn drop_old_empty_attempts(&mut self) {
        let (mut kept, mut dropped) = (Vec::new(), Vec::new());
        let is_implied = |kept: &[(Id, u32)], id: Id| {
            kept.iter().any(|(last, earlier)| {
                (1..=i64::from(*earlier)).contains(&last.0.wrapping_sub(id.0))
            })
        };
        for fact in self.iter().rev() {
            let attempt = match fact.what {
                What::Sent { .. } if is_implied(&kept, fact.id) => fact.id,
                What::Ended { attempt, stored: Stored::NoDocument { earlier }, .. } => {
                    let has_room = kept.len() < EMPTY_ATTEMPTS_KEPT && self.get(attempt).is_some();
                    if has_room && !is_implied(&kept, attempt) {
                        kept.push((attempt, earlier));
                        continue;
                    }
                    attempt
                }
                _ => continue,
            };
            // A found document needs its attempt, which says what the input was.
            if !self
                .iter()
                .any(|it| matches!(it.what, What::Found { attempt: id, .. } if id == attempt))
            {
                dropped.extend([attempt, attempt.of_its_end()]);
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
    /// The id of this attempt's `Ended`. Every record that hears of the end gives it the same.
    pub(crate) fn of_its_end(self) -> Self {
        Self(!self.0)
    }
}

/// In hex, since many readers of JSON round a number of 64 bits.
impl From<Id> for String {
    fn from(id: Id) -> Self {
        format!("{:x}", id.0)
    }
}

impl TryFrom<String> for Id {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let id = u64::from_str_radix(&text, 16).map_err(|_| format!("{text:?} is no fact's id"))?;
        Ok(Self(id.cast_signed()))
    }
}
