//! Refuses a new key that resembles another row's or a paid one, or whose spelling is likely to vary.

use std::collections::HashMap;

use anyhow::Result;
use polipage::ledger::Entries;
use polipage_rows::{Problems, Row, spelling};

use super::first_lines::FirstLines;
use super::plan::Plan;
use crate::accept::Risk;
use crate::batch::Args;
use crate::record::names;

/// The number of new keys that are looked up in one round trip to the ledger.
const CHUNK_SIZE: usize = 1000;

pub(super) async fn check(args: &Args, plan: &mut Plan, ledger: Option<Entries<'_>>) -> Result<()> {
    let (problems, file) = (Problems::default(), polipage_rows::name(&args.rows));
    let within = check_within_the_file(args, plan, &problems);
    problems.finish(&file, within.err())?;

    let Some(entries) = ledger.filter(|_| !args.accepted.has(Risk::SimilarKeys)) else {
        return Ok(());
    };
    let (problems, mut chunk) = (Problems::default(), Vec::new());
    let mut new_rows =
        plan.planned_rows()?.filter(|it| !matches!(it, Ok((_, planned)) if planned.is_known));
    loop {
        for row in new_rows.by_ref().take(CHUNK_SIZE) {
            let (Row { line, key, .. }, _) = row?;
            chunk.push((line, key));
        }
        if chunk.is_empty() {
            return problems.finish(&file, None);
        }
        let paid = similar_paid_keys(args, &chunk, entries).await?;
        for (line, key) in chunk.drain(..) {
            let Some(paid) = paid.get(&spelling::fuzzy_key(&key)) else { continue };
            let refusal = Risk::SimilarKeys.refusal(format!(
                "line {line}: the key {key:?} looks like {paid:?}, which an earlier run has sent: use that spelling"
            ));
            if let Err(too_many) = problems.record::<()>(Err(refusal)) {
                return problems.finish(&file, Some(too_many));
            }
        }
    }
}

/// Checks the spelling of the file's keys. A key in the ledger was accepted before, and is exempt.
fn check_within_the_file(args: &Args, plan: &mut Plan, problems: &Problems) -> Result<()> {
    let (accepted, mut firsts, mut seen) = (&args.accepted, FirstLines::default(), Vec::new());
    for (index, row) in (0..).zip(plan.planned_rows()?) {
        let (Row { line, key, .. }, planned) = row?;
        seen.push((line, planned.is_known));
        if let Some(defect) = spelling::problem(&key).filter(|_| !planned.is_known) {
            let problem = format!(
                "line {line}: the key {key:?} {defect}, so another spelling would be paid for again: retype it"
            );
            problems
                .record(accepted.require(Risk::InRows(polipage_rows::Risk::OddKeys), problem))?;
        }
        let first = firsts.add(&spelling::fuzzy_key(&key), index).map(|index| seen[index as usize]);
        if let Some((first, _)) = first.filter(|(_, is_known)| !(*is_known && planned.is_known)) {
            let problem = format!(
                "line {line}: the key {key:?} looks like that of line {first}: if they are one document, spell them the same way"
            );
            problems.record(accepted.require(Risk::SimilarKeys, problem))?;
        }
    }
    Ok(())
}

/// Returns the other spellings of these keys that the ledger has for the run's template.
async fn similar_paid_keys(
    args: &Args,
    new_keys: &[(u64, String)],
    entries: Entries<'_>,
) -> Result<HashMap<String, String>> {
    let own: HashMap<_, _> =
        new_keys.iter().map(|(_, key)| (spelling::fuzzy_key(key), key)).collect();
    // A key whose text marks were removed may have been paid for with the marks.
    let had_marks = args.accepted.has(Risk::InRows(polipage_rows::Risk::TextMarks));
    let marked =
        new_keys.iter().filter(|_| had_marks).flat_map(|(_, key)| spelling::with_text_marks(key));
    let spellings = new_keys.iter().flat_map(|(_, key)| spelling::spellings(key)).chain(marked);
    let mut paid = HashMap::new();
    for found in entries.similar_keys(spellings.map(|it| args.ledger_key(&it)).collect()).await? {
        let Some([_, _, key]) = names::split_ledger_key(&found) else { continue };
        let fuzzy_key = spelling::fuzzy_key(&key);
        if found == args.ledger_key(&key)
            && own.get(&fuzzy_key).is_some_and(|own| **own != key)
            && entries.lookup(&found).await?.is_some()
        {
            paid.insert(fuzzy_key, key);
        }
    }
    Ok(paid)
}
