//! `polipage report`. It compares each folder with its ledger, changes neither, and needs no API key.

mod across;
mod decision;
mod folder;
mod numbering;
mod sheet;

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde_json::json;

use crate::output::{Output, say};
use crate::record::Report;
use crate::values::LedgerArgs;
use across::KeyIndex;
use sheet::CsvReport;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  polipage report december --check
  polipage report december january february --format csv > register.csv")]
pub(crate) struct Args {
    /// A batch's folder. With several, it also finds the keys that were paid for in more than one
    #[arg(value_name = "DIR", required = true)]
    folders: Vec<PathBuf>,
    /// With csv, a row for each key, for a spreadsheet
    #[arg(long, value_enum, default_value_t = Format::Text, conflicts_with = "json")]
    format: Format,
    /// Compare every PDF with its recorded hash
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    ledger_args: LedgerArgs,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    Csv,
}

pub(super) async fn run(args: &Args, output: Output) -> Result<bool> {
    let mut seen = HashSet::new();
    for folder in &args.folders {
        Report::check_exists(folder)?;
        ensure!(seen.insert(folder.canonicalize()?), "{} is named twice", folder.display());
    }

    let (mut all, mut keys) = (Vec::new(), KeyIndex::new(&args.folders));
    let mut sheet = (args.format == Format::Csv).then(CsvReport::new).transpose()?;
    for (index, folder) in args.folders.iter().enumerate() {
        let totals = folder::read(&args.ledger_args, args.check, folder, |own, record| {
            keys.add(index, own, &record);
            sheet.as_mut().map_or(Ok(()), |sheet| sheet.add(index, record))
        });
        all.push(totals.await?);
    }
    let across = keys.across(&args.folders);
    let environments: BTreeSet<_> = all.iter().filter_map(|it| it.environment.as_ref()).collect();
    let mixed = (environments.len() > 1).then(|| {
        format!(
            "The folders are of several environments: {environments:?}.\n\
             Next: leave the sandbox folder out, or run its batch with the live API key."
        )
    });
    let is_complete =
        all.iter().all(|it| it.is_complete) && across.paid_twice.is_empty() && mixed.is_none();

    let texts = all.iter().map(|totals| match all.len() {
        1 => totals.text(),
        _ => format!("{}:\n{}", totals.folder, totals.text()),
    });
    let text = Vec::from_iter(texts.chain(across.paragraphs()).chain(mixed)).join("\n\n");
    if let Some(sheet) = sheet {
        sheet.print(&args.folders, &keys)?;
        say!("{text}");
    } else if let [totals] = &all[..] {
        let mut data = json!(totals);
        data["gaps"] = json!(across.gaps);
        output.data(&data, text);
    } else {
        let mut data = json!(across);
        data["environments"] = json!(environments);
        (data["folders"], data["is_whole"]) = (json!(all), json!(is_complete));
        output.data(&data, text);
    }
    Ok(is_complete)
}
