//! `--dry-run` and `--check`, which show what a run would do according to the report and the ledger.

use anyhow::{Error, Result};
use polipage_rows::{InvalidFile, Row};
use serde_json::json;

use super::Args;
use super::args::pdf_name;
use super::check::{Checked, KeyState, Plan};
use super::summary;
use crate::output::{self, Output, Stdout, say};

/// The most documents needing a decision that the text output names. JSON lists all of them.
const MAX_NAMED: usize = 20;

/// Prints what a run would do, and returns whether the command succeeded.
pub(super) fn show(args: &Args, checked: Checked, output: Output) -> Result<bool> {
    let (mut plan, _) = checked.into_parts();
    if !args.check {
        for row in plan.planned_rows()? {
            let (row, planned) = row?;
            if planned.is_included {
                print_document(&row, planned.state);
            }
        }
    }
    print_decisions(&plan);

    let documents = plan.count(|planned| planned.is_included);
    let erased = plan.count(|planned| planned.is_selected && planned.state == KeyState::Erased);
    let [new, paid, conflict, in_doubt, damaged] =
        [KeyState::New, KeyState::Paid, KeyState::Conflict, KeyState::InDoubt, KeyState::Damaged]
            .map(|state| plan.included(state));
    let rare = [(erased, "erased"), (damaged, "damaged")].into_iter().filter(|it| it.0 > 0);
    let rare: String = rare.map(|(count, name)| format!(", {count} {name}")).collect();
    say!("The file is valid, and nothing was sent. Documents: {documents}.");
    say!(
        "{new} new, {paid} already paid, {conflict} in conflict, {in_doubt} in doubt{rare}.{}",
        summary::absent_rows(&plan.missing, plan.dropped)
    );

    let is_ready = plan.decisions.is_empty();
    if args.check {
        // Scripts read these fields, so add new ones but never change one.
        let data = json!({
            "documents": documents, "new": new, "paid": paid, "conflict": conflict,
            "in_doubt": in_doubt, "erased": erased, "damaged": damaged, "decisions": plan.decisions,
            "is_ready": is_ready, "file": plan.summary, "missing": plan.missing, "dropped": plan.dropped,
        });
        output.data(&data, "");
    }
    Ok(is_ready || !args.check)
}

/// Prints the error that `--check --json` outputs in place of its summary.
pub(super) fn print_refusal(error: &Error, output: Output) {
    let problems =
        error.downcast_ref::<InvalidFile>().map(|it| &it.problems[..]).unwrap_or_default();
    let problems: Vec<_> = problems.iter().map(|problem| output::redact(problem)).collect();
    let error = output::redact(&output::describe(error.as_ref()));
    output.data(&json!({ "is_ready": false, "error": error, "problems": problems }), "");
}

fn print_document(row: &Row, state: KeyState) {
    // In valid JSON, a line break can only be white space.
    let data: String = row.data.split(['\r', '\n']).map(str::trim).collect();
    let [key, file, locale, state] =
        [json!(row.key), json!(pdf_name(row)), json!(row.locale), json!(state)];
    Stdout::json_line(&format!(
        r#"{{"key":{key},"file":{file},"data":{data},"locale":{locale},"ledger":{state}}}"#
    ));
}

fn print_decisions(plan: &Plan) {
    for decision in plan.decisions.iter().take(MAX_NAMED) {
        let problem = match decision.ledger {
            KeyState::Conflict => &decision.message,
            KeyState::Damaged => "its entry in the ledger is damaged",
            _ => "it is in doubt",
        };
        say!("line {}, key {:?}: {problem}.", decision.line, decision.key);
    }
}
