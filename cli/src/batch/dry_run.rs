//! `--dry-run` and `--check`: what a run would do, by the report and the ledger.

use anyhow::{Error, Result};
use futures_util::{StreamExt, stream};
use polipage::ledger::{Note, Prospect, Refusal};
use serde::Serialize;
use serde_json::json;

use super::Args;
use super::plan::Plan;
use crate::output::{self, Output, Stdout, say};
use crate::paid::Reconciler;
use crate::record::{Book, fields};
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
}

/// Says whether the command has succeeded.
pub(super) async fn show(
    args: &Args,
    plan: &mut Plan,
    book: &mut Book,
    reconciler: Option<&Reconciler>,
    output: Output,
) -> Result<bool> {
    let mut forecast =
        Forecast { documents: plan.selected(), erased: plan.erased, ..Forecast::default() };
    let lines = plan.lines.clone();
    let judge = |(index, row): (usize, Result<Row>)| {
        let known = row.and_then(|row| Ok((book.get(&row.key)?, row)));
        let is = lines[index];
        async move {
            let (line, row) = known?;
            let note = (line.as_ref().zip(reconciler))
                .and_then(|(line, it)| is.note(line, &it.place, &args.template.name()));
            let standing = standing(args, &row, &note.unwrap_or_default(), reconciler).await?;
            let changed = match line.filter(|line| standing == Standing::Conflict && line.is_paid())
            {
                Some(line) => {
                    fields::changed(&line.fields, &fields::of(&row.key, &args.request(&row)?))
                }
                None => Vec::new(),
            };
            anyhow::Ok((row, standing, changed))
        }
    };
    let mut judged = stream::iter(plan.selected_rows()?).map(judge).buffered(LOOKUPS_AT_ONCE);
    while let Some((row, standing, changed)) = judged.next().await.transpose()? {
        if !args.check {
            print_document(&row, standing);
        }
        forecast.add(row, standing, changed);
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
    Stdout::line(&format!(
        r#"{{"key":{key},"file":{file},"data":{data},"locale":{locale},"ledger":{standing}}}"#
    ));
}

impl Forecast {
    fn add(&mut self, row: Row, standing: Standing, changed: Vec<String>) {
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
                changed,
            });
        }
    }

    fn tell(&self) {
        for Decision { line, key, ledger, changed } in self.decisions.iter().take(MAX_NAMED) {
            let problem = match ledger {
                Standing::Conflict => fields::conflict(changed),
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

async fn standing(
    args: &Args,
    row: &Row,
    note: &Note,
    reconciler: Option<&Reconciler>,
) -> Result<Standing> {
    let Some(reconciler) = reconciler else { return Ok(Standing::New) };
    let standing = match reconciler.standing(&args.ledger_key(&row.key), note).await {
        Err(error) if error.refusal() == Some(Refusal::Damaged) => return Ok(Standing::Damaged),
        standing => standing?,
    };
    Ok(match standing.prospect(&args.request(row)?) {
        Prospect::New => Standing::New,
        Prospect::Paid => Standing::Paid,
        Prospect::Conflict => Standing::Conflict,
        Prospect::Erased => Standing::Erased,
        _ => Standing::InDoubt,
    })
}
