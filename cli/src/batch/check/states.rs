//! Looks up every row in the ledger, and selects the rows that a run processes. It refuses the run
//! if the ledger has forgotten a row that the report lists as paid.

use std::collections::{BTreeSet, HashMap};

use anyhow::{Result, bail, ensure};
use futures_util::{StreamExt, stream};
use polipage::ErrorKind;
use polipage::ledger::{Entry, EntryState, input_hash};
use polipage_rows::Row;

use super::plan::{BlockedRow, KeyState, Plan, RowPlan};
use crate::batch::Args;
use crate::batch::args::pdf_name;
use crate::entries::CONCURRENT_LOOKUPS;
use crate::paid::{self, Reconciler};
use crate::record::{Report, fields, hash_file};

/// The state of one row according to the report and the ledger.
struct Lookup {
    state: KeyState,
    is_known: bool,
    /// Whether the folder has recorded the erasure. A new one is reported when the row is processed.
    was_erased: bool,
    is_forgotten: bool,
    /// The entry, if it is in doubt or held. A run that was just killed still holds its keys.
    doubt: Option<Entry>,
    decision: Option<BlockedRow>,
    /// Whether a file already has the row's name, and is none of its key's documents.
    has_unknown_file: bool,
}

/// The filter for `--only` and `--limit`.
struct Selector<'a> {
    takes_all: bool,
    unseen: BTreeSet<&'a String>,
    left: u64,
}

impl<'a> Selector<'a> {
    fn new(args: &'a Args) -> Self {
        let (unseen, left) = (BTreeSet::from_iter(&args.only), args.limit.unwrap_or(u64::MAX));
        Self { takes_all: args.only.is_empty(), unseen, left }
    }

    /// Returns whether the row is selected. An erased row does not count towards the limit.
    fn selects(&mut self, key: &String, is_erased: bool) -> bool {
        let is_selected = (self.unseen.remove(key) || self.takes_all) && self.left > 0;
        self.left -= u64::from(is_selected && !is_erased);
        is_selected
    }

    fn finish(self) -> Result<()> {
        let Some(key) = self.unseen.first() else { return Ok(()) };
        bail!("--only: no document has the key {key:?}: --dry-run lists the keys")
    }
}

pub(super) async fn check(
    args: &Args,
    plan: &mut Plan,
    report: &Report,
    reconciler: &Reconciler,
) -> Result<()> {
    let (mut row_plans, mut doubts, mut decisions) = (Vec::new(), HashMap::new(), Vec::new());
    let (mut forgotten, mut first_forgotten, mut unknown_file) = (0, None, None);
    let (mut selector, mut first_conflict) = (Selector::new(args), None);
    let rows = plan.rows()?.map(async |row| {
        let row = row?;
        anyhow::Ok((find(args, &row, report, reconciler).await?, row))
    });
    let mut rows = stream::iter(rows).buffered(CONCURRENT_LOOKUPS);
    while let Some((found, row)) = rows.next().await.transpose()? {
        let Lookup { state, is_known, was_erased, is_forgotten, .. } = found;
        let is_selected = selector.selects(&row.key, was_erased);
        let is_included = is_selected && !was_erased;
        row_plans.push(RowPlan { is_selected, is_included, is_known, state });
        if let Some(conflict) = found.decision.as_ref().filter(|_| state == KeyState::Conflict) {
            let BlockedRow { line, key, message, .. } = conflict;
            first_conflict.get_or_insert_with(|| format!("line {line}, key {key:?}: {message}"));
        }
        if !is_included {
            continue;
        }
        if found.has_unknown_file {
            unknown_file.get_or_insert_with(|| (row.line, pdf_name(&row)));
        }
        if is_forgotten {
            forgotten += 1;
            first_forgotten.get_or_insert_with(|| row.key.clone());
        }
        decisions.extend(found.decision.filter(|_| args.is_dry_run()));
        let doubt = found.doubt.filter(|_| args.retry_in_doubt || is_forgotten);
        doubts.extend(doubt.map(|entry| (row.key, entry)));
    }
    drop(rows);
    (plan.row_plans, plan.doubts, plan.decisions) = (row_plans, doubts, decisions);
    (plan.unknown_file, plan.first_conflict) = (unknown_file, first_conflict);
    selector.finish()?;

    let Some(first) = first_forgotten else { return Ok(()) };
    ensure!(
        args.render_forgotten,
        "the report lists documents as paid or in doubt that the ledger has forgotten: {forgotten}, the first with the key {first:?}. \
         The ledger may be an older backup, a new database or in another schema. Nothing was sent. \
         Put the right one back, or restore it from the folder: {}. \
         If the keys were pruned or forgotten on purpose, --render-forgotten pays for them again",
        paid::restore_command(&args.out)
    );
    Ok(())
}

async fn find(args: &Args, row: &Row, report: &Report, reconciler: &Reconciler) -> Result<Lookup> {
    let own = args.record(row, report, &reconciler.target)?;
    let (was_erased, is_ours) = (own.is_erased(), own.account.target.matches(&reconciler.target));
    let lacks_ledger = is_ours && own.account.has_history() && reconciler.entries().is_none();
    // The file is checked before the lookup, since another run may save the PDF meanwhile.
    let name = pdf_name(row);
    let path = args.out.join(&name);
    let has_a_file = !own.has_history() && path.exists();
    let is_recorded = own.pdf.as_ref().is_some_and(|pdf| pdf.name == name);
    let unrecorded_hash = if is_recorded { None } else { hash_file(&path).ok() };
    let merged = args.merged(own, reconciler).await?;
    let (record, entry) = (&merged.record, &merged.record.account.entry);
    let is_known = record.account.has_history() || merged.damage.is_some();
    let is_forgotten = entry.is_forgotten() || lacks_ledger;

    let (mut state, mut conflict) = (KeyState::New, Default::default());
    if is_known {
        let request = args.request(row)?;
        let input_hash = input_hash(&request);
        state = match record.document_for(&input_hash) {
            _ if merged.damage.is_some() => KeyState::Damaged,
            Err(ErrorKind::Erased) => KeyState::Erased,
            // A forgotten key is either refused or, with --render-forgotten, paid for again.
            _ if is_forgotten => KeyState::New,
            Ok(None) => KeyState::New,
            Ok(Some(_)) => KeyState::Paid,
            Err(ErrorKind::Conflict) => KeyState::Conflict,
            Err(_) => KeyState::InDoubt,
        };
        if state == KeyState::Conflict {
            conflict = record.conflict(&input_hash, &fields::of(&row.key, &request));
        }
    }
    let needs_decision =
        matches!(state, KeyState::Conflict | KeyState::InDoubt | KeyState::Damaged);
    let decision = needs_decision.then(|| BlockedRow {
        line: row.line,
        key: row.key.clone(),
        ledger: state,
        changed: conflict.changed,
        message: conflict.message,
    });
    // A document whose hash is not known could be that file.
    let is_foreign = unrecorded_hash.is_some_and(|hash| {
        let mut documents = record.payments().filter(|(_, it)| it.document_id.is_some());
        documents.all(|(_, it)| it.pdf_sha256.is_some_and(|own| own != hash))
    });
    let is_in_doubt = matches!(entry.state, EntryState::InDoubt | EntryState::Held);
    Ok(Lookup {
        state,
        is_known,
        was_erased: was_erased && record.is_erased(),
        is_forgotten,
        doubt: is_in_doubt.then(|| entry.clone()),
        decision,
        has_unknown_file: (has_a_file && !is_known) || is_foreign,
    })
}
