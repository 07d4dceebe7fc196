//! The state table, as pure functions from a row to what is written and what is answered.
//!
//! A holder raises `doubts` before each attempt leaves, and lowers it again if the attempt provably
//! did nothing. So whenever a process dies, its row already tells the truth.

use super::EntryState;
use super::store::{Found, Holder, Row};
use crate::wire::Receipt;

pub(super) enum Write {
    Nothing,
    Put(Row),
    Remove,
}

pub(super) enum Verdict {
    Render { doubts: u32 },
    Replay { document_id: String, doubts: u32 },
    Wait,
    Conflict,
    InDoubt { doubts: u32 },
}

/// `None` is a free key: its holder died before it had sent anything.
pub(super) fn state(found: &Found) -> Option<EntryState> {
    if found.row.document_id.is_some() {
        Some(EntryState::Done)
    } else if found.is_leased {
        Some(EntryState::Held)
    } else {
        (found.row.doubts > 0).then_some(EntryState::InDoubt)
    }
}

pub(super) fn claim(
    found: Option<&Found>,
    input_hash: &str,
    holder: Holder,
    is_at_most_once: bool,
) -> (Write, Verdict) {
    let take = |doubts| {
        let row = Row {
            input_hash: input_hash.to_owned(),
            document_id: None,
            pdf_sha256: None,
            doubts,
            holder: Some(holder),
        };
        (Write::Put(row), Verdict::Render { doubts })
    };
    let Some(Found { row, is_leased, .. }) = found.filter(|found| state(found).is_some()) else {
        return take(0);
    };
    let verdict = match &row.document_id {
        _ if row.input_hash != input_hash => Verdict::Conflict,
        Some(id) => Verdict::Replay { document_id: id.clone(), doubts: row.doubts },
        None if *is_leased => Verdict::Wait,
        None if is_at_most_once => Verdict::InDoubt { doubts: row.doubts },
        None => return take(row.doubts),
    };
    (Write::Nothing, verdict)
}

/// Sets the doubts, and says whether the claim is still the holder's. If not, it must not send.
pub(super) fn mark(found: Option<&Found>, holder: Holder, doubts: u32) -> (Write, bool) {
    match held_by(found, holder) {
        Some(row) => (Write::Put(Row { doubts, ..row.clone() }), true),
        None => (Write::Nothing, false),
    }
}

/// Ends a claim that got no document's id.
pub(super) fn release(found: Option<&Found>, holder: Holder, doubts: u32) -> Write {
    match held_by(found, holder) {
        Some(_) if doubts == 0 => Write::Remove,
        Some(row) => Write::Put(Row { doubts, holder: None, ..row.clone() }),
        None => Write::Nothing,
    }
}

/// Records a document, and answers with its possible duplicates.
///
/// A holder that has lost its claim records too, if it is the first with an id: the document is
/// paid for. The row's doubts then count both holders' attempts, this successful one among them.
pub(super) fn record(
    found: Option<&Found>,
    input_hash: &str,
    holder: Holder,
    duplicates: u32,
    receipt: &Receipt,
) -> (Write, u32) {
    let doubts = match found.map(|found| &found.row).filter(|row| row.holder != Some(holder)) {
        None => duplicates,
        Some(row) if row.document_id.as_ref() == Some(&receipt.document_id) => {
            return (Write::Nothing, row.doubts);
        }
        Some(row) if row.document_id.is_some() => {
            return (Write::Nothing, duplicates.max(row.doubts).max(1));
        }
        Some(row) if row.input_hash != input_hash => return (Write::Nothing, duplicates),
        Some(row) => duplicates.max(row.doubts.saturating_sub(1)),
    };
    let (document_id, pdf_sha256) =
        (Some(receipt.document_id.clone()), receipt.sha256.as_str().map(str::to_owned));
    (
        Write::Put(Row {
            input_hash: input_hash.to_owned(),
            document_id,
            pdf_sha256,
            doubts,
            holder: None,
        }),
        doubts,
    )
}

/// Gives a recorded document the hash of its PDF, as downloaded.
pub(super) fn record_hash(found: Option<&Found>, document_id: &str, hash: &str) -> Write {
    let lacks_it = |row: &&Row| {
        row.document_id.as_deref() == Some(document_id) && row.pdf_sha256.as_deref() != Some(hash)
    };
    match found.map(|found| &found.row).filter(lacks_it) {
        Some(row) => Write::Put(Row { pdf_sha256: Some(hash.to_owned()), ..row.clone() }),
        None => Write::Nothing,
    }
}

/// Removes a key unless a live call holds it, and answers with the state that it had.
pub(super) fn forget(found: Option<&Found>) -> (Write, Option<EntryState>) {
    let state = found.and_then(state);
    (
        if found.is_none() || state == Some(EntryState::Held) {
            Write::Nothing
        } else {
            Write::Remove
        },
        state,
    )
}

fn held_by(found: Option<&Found>, holder: Holder) -> Option<&Row> {
    found.map(|found| &found.row).filter(|row| row.holder == Some(holder))
}
