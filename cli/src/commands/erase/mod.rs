//! `polipage erase`. It finds the keys in every folder and asks for confirmation before erasing any.

mod args;
mod delete;
mod select;

use std::collections::BTreeSet;

use anyhow::Result;

use crate::connect;
use crate::output::{Output, say};
pub(super) use args::Args;
use delete::Eraser;
use select::Selection;

pub(super) async fn run(args: Args, output: Output) -> Result<bool> {
    let Selection { mut folders, warnings } = select::keys(&args).await?;
    folders.retain(|folder| !folder.keys.is_empty());
    let client = connect::client()?;
    let (mut stored, mut latest, mut actions) = (BTreeSet::new(), Vec::new(), Vec::new());
    for folder in &folders {
        for key in &folder.keys {
            let record = delete::find(&folder.opened, key).await?;
            stored.extend(delete::Documents::of(&record, &folder.opened.reconciler.target).here);
            let payments = record.account.entry.payments();
            latest.extend(payments.into_iter().rev().find_map(|it| it.document_id));
        }
        let names = Vec::from_iter(folder.keys.iter().map(|key| format!("{key:?}"))).join(", ");
        actions.push(format!("{names} in {}", folder.name));
    }
    args.confirm.ask(&format!(
        "delete the PDFs of {} and the stored documents, {} of them",
        actions.join(", of "),
        stored.len()
    ))?;
    delete::check_access(&client, &latest).await?;

    for folder in &mut folders {
        folder.opened.open_for_writing().await?;
    }
    let (mut eraser, mut is_done) = (Eraser::new(client, output), warnings.is_empty());
    for folder in folders {
        is_done &= eraser.erase_all(folder).await?;
    }
    warnings.iter().for_each(|warning| say!("{warning}"));
    Ok(is_done)
}
