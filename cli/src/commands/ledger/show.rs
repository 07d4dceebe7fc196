//! Prints a ledger's entries.

use anyhow::Result;
use polipage::ledger::{Entry, EntryState, Record, RecordKind};
use serde::Serialize;
use serde_json::{Value, json};

use super::source::OpenLedger;
use crate::entries::for_each_entry;
use crate::output::{Output, say, table};
use crate::record::{names, timestamp};

#[derive(Serialize)]
struct EntryView<'a> {
    /// The key as the user's file spells it.
    key: String,
    template: Option<String>,
    /// The key as the API received it, in the `Idempotency-Key` header.
    ledger_key: &'a str,
    environment: &'a str,
    state: &'static str,
    document_id: Option<&'a str>,
    possible_duplicates: u32,
    updated_at: String,
    stamp: String,
}

impl<'a> EntryView<'a> {
    fn of(entry: &'a Entry) -> Self {
        let parts = names::split_ledger_key(&entry.key);
        Self {
            template: parts.as_ref().map(|[project, template, _]| format!("{project}/{template}")),
            key: parts.map_or_else(|| entry.key.clone(), |[_, _, key]| key),
            ledger_key: &entry.key,
            environment: &entry.environment,
            state: match entry.state {
                EntryState::Done => "done",
                EntryState::InDoubt => "in_doubt",
                EntryState::Erased => "erased",
                EntryState::Damaged => "damaged",
                _ => "held",
            },
            document_id: entry.document_id.as_deref(),
            possible_duplicates: entry.possible_duplicates,
            updated_at: timestamp(entry.updated_at),
            stamp: entry.stamp(),
        }
    }
}

pub(super) async fn list(opened: &OpenLedger, only_doubts: bool, output: Output) -> Result<()> {
    let mut count = 0;
    let mut print = |entry: Entry| {
        let shown = EntryView::of(&entry);
        let EntryView { key, template, state, document_id, updated_at, .. } = &shown;
        let (template, document_id) =
            (template.as_deref().unwrap_or("-"), document_id.unwrap_or("-"));
        output
            .data(&shown, format!("{state:8}  {updated_at}  {document_id:20}  {template}  {key}"));
        count += 1;
        Ok(())
    };
    if only_doubts {
        opened.entries().in_doubt().await?.into_iter().try_for_each(&mut print)?;
    } else {
        for_each_entry(opened.entries(), &mut print).await?;
    }
    let target = &opened.reconciler.target;
    say!("Entries for `{}` at {}: {count}.", target.environment, target.base_url);
    Ok(())
}

pub(super) fn entry(entry: &Entry, output: Output) {
    let (data, text) = history_of(entry);
    output.data(&data, text);
    if entry.state != EntryState::Held
        && entry.document_id.is_none()
        && entry.possible_duplicates > 0
    {
        say!(
            "Next: look for the document in the vendor's dashboard, or give these lines to its support."
        );
        say!(
            "Then run `polipage ledger resolve` with --seen {}, and --document ID or --none.",
            entry.stamp()
        );
    }
}

/// Formats the entry with its history, as JSON and as text.
pub(super) fn history_of(entry: &Entry) -> (Value, String) {
    let (shown, history) = (EntryView::of(entry), entry.history());
    let mut text = table(&[
        ("Key", shown.key.clone()),
        ("Template", shown.template.clone().unwrap_or_default()),
        ("Environment", entry.environment.clone()),
        ("Idempotency-Key", entry.key.clone()),
        ("State", shown.state.replace('_', " ")),
        ("Document", entry.document_id.clone().unwrap_or_default()),
        ("Doubts", entry.possible_duplicates.to_string()),
        ("Changed", shown.updated_at.clone()),
    ]);
    let mut records = Vec::new();
    for Record { kind, at, status, request_id, document_id, .. } in history {
        let (name, words) = describe(kind, document_id.is_some());
        let (at, status) = (timestamp(at), status.map(u16::from));
        text += &format!("\n{at}  {words}");
        text.extend(document_id.iter().map(|id| format!(" {id}")));
        text.extend(status.map(|status| format!(", HTTP {status}")));
        text.extend(request_id.iter().map(|id| format!(", request {id}")));
        records.push(json!({
            "kind": name, "at": at, "status": status, "request_id": request_id, "document_id": document_id,
        }));
    }
    let mut data = json!(shown);
    data["history"] = records.into();
    (data, text)
}

fn describe(kind: RecordKind, has_document: bool) -> (&'static str, &'static str) {
    match kind {
        RecordKind::Done => ("done", "stored"),
        RecordKind::Resolved if has_document => ("resolved", "an operator found"),
        RecordKind::Resolved => ("resolved", "an operator found that nothing was stored"),
        RecordKind::Reissued => ("reissued", "an operator allowed a new document in place of"),
        RecordKind::Cancelled => ("cancelled", "an operator cancelled the reissue"),
        RecordKind::Kept => ("kept", "changed data was accepted for"),
        RecordKind::Erased => ("erased", "an operator erased the key"),
        RecordKind::Sent => ("sent", "sent, and no outcome is recorded"),
        _ => ("unknown", "sent, and may have stored a document"),
    }
}
