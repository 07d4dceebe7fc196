//! `--dry-run` and `--check`: what a run would do, by the report and the ledger.

use anyhow::{Error, Result};
use futures_util::{StreamExt, stream};
use polipage::ErrorKind;
use polipage::ledger::input_hash;
use serde::Serialize;
use serde_json::json;

use super::Args;
use super::plan::{Plan, Turn};
use crate::output::{self, Output, Stdout, say};
use crate::paid::Reconciler;
use crate::record::{Failure, Report, fields};
use crate::rows::{Row, Unusable};

/// Each holds its row's data meanwhile.
const LOOKUPS_AT_ONCE: usize = 32;
/// How many documents that need a decision are named in text. JSON has all.
const MAX_NAMED: usize = 20;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Standing {
    New,
    Paid,
    Conflict,
    InDoubt,
    Erased,
    Damaged,
}

/// Scripts read these fields: add to them, and change none.
#[derive(Default, Serialize)]
struct Forecast {
    documents: usize,
    new: usize,
    paid: usize,
    conflict: usize,
    in_doubt: usize,
    erased: usize,
    damaged: usize,
    decisions: Vec<Decision>,
}

#[derive(Serialize)]
struct Decision {
    line: u64,
    key: String,
    ledger: Standing,
    changed: Vec<String>,
    #[serde(skip)]
    message: String,
}

/// Says whether the command has succeeded.
pub(super) async fn show(
    args: &Args,
    plan: &mut Plan,
    report: &Report,
    reconciler: Option<&Reconciler>,
    output: Output,
) -> Result<bool> {
    let (documents, erased) = (plan.count(Turn::Taken), plan.count(Turn::Erased));
    let mut forecast = Forecast { documents, erased, ..Forecast::default() };
    let rows =
        plan.rows_with_turns()?.filter(|row| !matches!(row, Ok((_, turn)) if *turn != Turn::Taken));
    let judge = async |row: Result<(Row, Turn)>| {
        let (row, _) = row?;
        let (standing, problem) = standing(args, &row, report, reconciler).await?;
        anyhow::Ok((row, standing, problem))
    };
    let mut judged = stream::iter(rows).map(judge).buffered(LOOKUPS_AT_ONCE);
    while let Some((row, standing, conflict)) = judged.next().await.transpose()? {
        if !args.check {
            print_document(&row, standing);
        }
        forecast.add(row, standing, conflict);
    }
    drop(judged);

    forecast.tell();
    let is_ready = forecast.decisions.is_empty();
    if args.check {
        let mut data = json!(forecast);
        data["is_ready"] = json!(is_ready);
        data["file"] = json!(plan.account);
        data["missing"] = json!(plan.missing);
        output.data(&data, "");
    }
    Ok(is_ready || !args.check)
}

/// What `--check --json` prints in place of its summary.
pub(super) fn print_refusal(error: &Error, output: Output) {
    let problems = error.downcast_ref::<Unusable>().map(|it| &it.problems[..]).unwrap_or_default();
    let problems: Vec<_> =
        problems.iter().map(|problem| output::without_secrets(problem)).collect();
    let error = output::without_secrets(&output::describe(error.as_ref()));
    output.data(&json!({ "is_ready": false, "error": error, "problems": problems }), "");
}

fn print_document(row: &Row, standing: Standing) {
    // In valid JSON, a line break can only be white space.
    let data: String = row.data.split(['\r', '\n']).map(str::trim).collect();
    let [key, file, locale, standing] =
        [json!(row.key), json!(row.file()), json!(row.locale), json!(standing)];
    Stdout::json_line(&format!(
        r#"{{"key":{key},"file":{file},"data":{data},"locale":{locale},"ledger":{standing}}}"#
    ));
}

impl Forecast {
    fn add(&mut self, row: Row, standing: Standing, conflict: Failure) {
        *match standing {
            Standing::New => &mut self.new,
            Standing::Paid => &mut self.paid,
            Standing::Conflict => &mut self.conflict,
            Standing::InDoubt => &mut self.in_doubt,
            Standing::Erased => &mut self.erased,
            Standing::Damaged => &mut self.damaged,
        } += 1;
        if matches!(standing, Standing::Conflict | Standing::InDoubt | Standing::Damaged) {
            self.decisions.push(Decision {
                line: row.line,
                key: row.key,
                ledger: standing,
                changed: conflict.changed,
                message: conflict.message,
            });
        }
    }

    fn tell(&self) {
        for Decision { line, key, ledger, message, .. } in self.decisions.iter().take(MAX_NAMED) {
            let problem = match ledger {
                Standing::Conflict => message.clone(),
                Standing::Damaged => "its entry in the ledger is damaged".to_owned(),
                _ => "it is in doubt".to_owned(),
            };
            say!("line {line}, key {key:?}: {problem}.");
        }
        let Self { documents, new, paid, conflict, in_doubt, erased, damaged, .. } = self;
        let rare = [(erased, "erased"), (damaged, "damaged")].into_iter().filter(|it| *it.0 > 0);
        let rare: String = rare.map(|(count, name)| format!(", {count} {name}")).collect();
        say!("The file is in order, and nothing was sent. Documents: {documents}.");
        say!("{new} new, {paid} already paid, {conflict} in conflict, {in_doubt} in doubt{rare}.");
    }
}

/// With what a run would say of a conflict.
async fn standing(
    args: &Args,
    row: &Row,
    report: &Report,
    reconciler: Option<&Reconciler>,
) -> Result<(Standing, Failure)> {
    let Some(reconciler) = reconciler else { return Ok((Standing::New, Failure::default())) };
    let merged = args.merged(args.record(row, report, &reconciler.place)?, reconciler).await?;
    let (record, request) = (merged.record, args.request(row)?);
    let input_hash = input_hash(&request);
    let standing = match record.document_for(&input_hash) {
        _ if merged.damage.is_some() => Standing::Damaged,
        Err(ErrorKind::Erased) => Standing::Erased,
        // The run has got this far, so it has --render-forgotten.
        _ if record.account.entry.is_forgotten() || reconciler.entries().is_none() => Standing::New,
        Ok(None) => Standing::New,
        Ok(Some(_)) => Standing::Paid,
        Err(ErrorKind::Conflict) => {
            return Ok((
                Standing::Conflict,
                record.conflict(&input_hash, &fields::of(&row.key, &request)),
            ));
        }
        Err(_) => Standing::InDoubt,
    };
    Ok((standing, Failure::default()))
}
