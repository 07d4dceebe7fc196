//! Checks that keep a run from paying again for its folder's documents, or overwriting them.

use std::collections::HashMap;

use anyhow::Result;
use polipage::ledger::input_hash;
use polipage_rows::Row;

use super::plan::{KeyState, Plan};
use crate::accept::Risk;
use crate::batch::Args;
use crate::batch::args::pdf_name;
use crate::record::{Report, Target};

/// Refuses a change of environment, base URL or ledger, except from the sandbox to live.
pub(super) fn check_target(args: &Args, report: &Report, target: &Target) -> Result<()> {
    let Some(own) = report.target().filter(|own| own.applies_to(target)) else { return Ok(()) };
    for (risk, other) in [
        (Risk::OtherEnvironment, Target { ledger: own.ledger.clone(), ..target.clone() }),
        (Risk::OtherLedger, Target { ledger: target.ledger.clone(), ..own.clone() }),
    ] {
        if let Err(difference) = own.check_matches(&other, &args.out) {
            args.accepted.require(risk, difference)?;
        }
    }
    Ok(())
}

/// Refuses to replace a PDF of another template, or to add a new template to a paid folder.
pub(super) fn check_template(
    args: &Args,
    plan: &mut Plan,
    report: &Report,
    target: &Target,
) -> Result<()> {
    let (template, paid) = (args.template.name(), report.paid_templates(target));
    let mut other = paid.iter().find(|it| **it != template).map(|it| (*it).to_owned());
    // The folder already has both templates, so each row must be checked.
    if other.is_some() && paid.contains(template.as_str()) {
        other = None;
        for row in plan.rows()? {
            let record = report.get(&row?.key)?.filter(|it| !it.is_erased());
            let account = record.map(|it| it.account).filter(|it| it.is_paid_in(target));
            other = other.or(account.map(|it| it.template).filter(|it| *it != template));
        }
    }
    let Some(other) = other else { return Ok(()) };
    let problem = format!(
        "{} has documents of the template {other}, and this run has {template}: \
         check --project and --template, or give each template its own --out",
        args.out.display()
    );
    args.accepted.require(Risk::OtherTemplate, problem)
}

/// Refuses a file that both lacks keys which the folder has paid for and adds new keys. It records
/// the absent keys in `plan`.
pub(super) fn check_export(
    args: &Args,
    plan: &mut Plan,
    report: &Report,
    target: &Target,
) -> Result<()> {
    // A new folder has no keys to miss, so the pass over the rows is skipped.
    if report.keys().next().is_none() {
        return Ok(());
    }
    let (in_file, mut lacking_by_input) = (plan.first_lines()?, HashMap::new());
    for key in report.keys().filter(|key| in_file.get(key).is_none()) {
        let Some(record) = report.get(key)?.filter(|it| !it.is_erased()) else { continue };
        let is_paid = record.is_paid_in(target);
        match plan.left_out_keys.get(key) {
            None if is_paid => {
                let input_hash = record.shown_payment().and_then(|payment| payment.input_hash);
                lacking_by_input.extend(input_hash.map(|hash| (hash, key)));
                plan.missing.push(record.key);
            }
            _ if is_paid || plan.may_drop(key, args) => {}
            _ => plan.dropped += 1,
        }
    }
    let Some(lacking) = plan.missing.first().cloned() else { return Ok(()) };
    let (count, accepted) = (plan.missing.len(), &args.accepted);
    for row in plan.rows()? {
        let row = row?;
        if report.get(&row.key)?.is_some_and(|it| it.is_paid_in(target)) {
            continue;
        }
        let Row { line, key, .. } = &row;
        let problem = format!(
            "{} has documents of keys that this file lacks, {count} of them, such as {lacking:?}, \
             and line {line} adds the new key {key:?}: check --out, --key and --period, and that the keys are spelt as before",
            args.out.display()
        );
        accepted.require(Risk::OtherExport, problem)?;
        // A job file may always accept other exports, which must not let a wrong --key through.
        if let Some(paid) = lacking_by_input.get(&input_hash(&args.request(&row)?)) {
            let problem = format!(
                "line {line}: the new key {key:?} has the same data as {paid:?}, which is paid for: check --key and --period"
            );
            accepted.require(Risk::SimilarKeys, problem)?;
        }
    }
    Ok(())
}

/// Refuses to render if every paid document has changed: a wrong flag would spoil new ones too.
pub(super) fn check_data(args: &Args, plan: &Plan) -> Result<()> {
    let has_unchanged = plan.count(|planned| planned.state == KeyState::Paid) > 0;
    let would_pay = plan.renders() > 0;
    let Some(first) = plan.first_conflict.as_ref().filter(|_| would_pay && !has_unchanged) else {
        return Ok(());
    };
    let problem = format!(
        "no document that was paid for is the same in this run, so the new ones may be wrong too ({first}). \
         If the rows have really changed, a run renders the new ones and leaves these for you to decide. \
         Check the job file and the flags, such as --locale and --period"
    );
    args.accepted.require(Risk::ChangedData, problem)
}

/// Refuses a PDF name that belongs to another key, or to a file that the folder has no record of.
pub(super) fn check_names(args: &Args, plan: &mut Plan, report: &Report) -> Result<()> {
    let accepted = &args.accepted;
    for row in plan.rows()?.take_while(|_| report.has_pdfs()) {
        let row = row?;
        let file = pdf_name(&row);
        if let Some(owner) = report.owner(&file)?.filter(|owner| owner.key != row.key) {
            let problem = format!(
                "line {}: its file would be {file:?}, which is the PDF of the key {:?}: put the key into --name",
                row.line, owner.key
            );
            return accepted.require(Risk::TakenNames, problem);
        }
    }
    let Some((line, file)) = &plan.unknown_file else { return Ok(()) };
    let problem = format!(
        "line {line}: its file {file:?} is there already, and neither the report nor the ledger knows it: \
         check --out and --ledger, or move the file away"
    );
    accepted.require(Risk::TakenNames, problem)
}
