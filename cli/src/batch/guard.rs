//! Keeps a run from paying again for what its folder holds, and from writing over it.

use anyhow::{Result, bail, ensure};

use super::Args;
use super::first_lines::FirstLines;
use super::plan::Plan;
use crate::output::say;
use crate::paid::{self, Reconciler};
use crate::record::{Book, LedgerAt, Place};

const OVERRIDE: &str =
    "To go on all the same, which renders every document anew, pass --allow-switch";

/// A folder of live documents stays with its environment, base URL and ledger.
pub(super) async fn check_place(
    args: &Args,
    book: &Book,
    place: &Place,
    ledger: &LedgerAt,
) -> Result<()> {
    let folder = args.out.display();
    let is_live = match book.place() {
        Some(remembered) => {
            if let Some(difference) = remembered.difference(place).filter(|_| remembered.is_live())
            {
                bail!("{folder} holds live documents of {difference}. {OVERRIDE}");
            }
            remembered.is_live()
        }
        // A report of ledger format 1 names no place. Its ledger knows the environment.
        None if !place.is_live() && !ledger.is_missing() => {
            let is_live = is_in_live_ledger(args, book, place, ledger).await?;
            ensure!(
                !is_live,
                "{folder} holds live documents, and this key is for the sandbox. {OVERRIDE}"
            );
            false
        }
        None => place.is_live(),
    };
    ensure!(
        args.render_forgotten || !(is_live && book.first_paid.is_some() && ledger.is_missing()),
        "{folder} holds documents, but their ledger is missing: put it back, name it with --ledger, or make it anew with {}. {OVERRIDE}",
        paid::restore_command(
            &args.out,
            book.place().is_none().then(|| args.template.name()).as_deref()
        )
    );
    Ok(())
}

async fn is_in_live_ledger(
    args: &Args,
    book: &Book,
    place: &Place,
    ledger: &LedgerAt,
) -> Result<bool> {
    let Some(line) = &book.first_paid else { return Ok(false) };
    // The second is that of an API key of an unknown shape.
    for environment in ["live", ""] {
        let section = ledger.ledger.section(&place.base_url, environment)?;
        if section.entries().lookup(&args.ledger_key(&line.key)).await?.is_some() {
            return Ok(true);
        }
    }
    Ok(false)
}

/// With `--name`, one key's file could take the place of another's from an earlier run.
pub(super) fn check_names(args: &Args, plan: &mut Plan, book: &mut Book) -> Result<()> {
    if args.reading.name.is_none() || book.first_paid.is_none() {
        return Ok(());
    }
    let (identity, mut names) = (plan.file_identity(), FirstLines::default());
    for row in plan.rows()? {
        let row = row?;
        let saved_as = book.get(&row.key)?.and_then(|line| line.saved_as);
        if saved_as.is_none_or(|saved_as| identity(&saved_as) != identity(&row.file())) {
            names.add(&identity(&row.file()), row.line);
        }
    }
    book.for_each(|paid| match paid.saved_as.as_deref().and_then(|name| names.get(&identity(name))) {
        Some(line) => bail!(
            "line {line}: --name gives {:?}, which is the PDF of the key {:?}: put the key into --name, or pass --as-is to replace it",
            paid.saved_as.unwrap_or_default(),
            paid.key
        ),
        None => Ok(()),
    })
}

/// A new ledger knows of no payment, so a wrong path or a colleague's own folder would pay again.
pub(super) async fn tell_of_a_new_ledger(args: &Args, reconciler: &Reconciler) -> Result<()> {
    if !reconciler.place.is_live() {
        return Ok(());
    }
    if let Some(entries) = reconciler.entries()
        && !entries.list(None, 1).await?.entries.is_empty()
    {
        return Ok(());
    }
    let name = if reconciler.is_folders_own {
        format!("in {}", args.out.display())
    } else {
        reconciler.place.ledger.clone()
    };
    say!(
        "warning: a live run here starts a new ledger, {name}. It knows of no earlier payment, so a key that \
         another folder has is paid for again. To share one ledger, name it with --ledger."
    );
    Ok(())
}
