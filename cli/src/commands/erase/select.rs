//! Selects the keys to erase in each folder, by name or by a carried value.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Result, bail, ensure};
use indexmap::IndexSet;
use polipage_rows::words::shell_quote;
use polipage_rows::{Pair, fold};

use super::args::Args;
use crate::commands::ledger::source::{OpenLedger, Source};
use crate::output::short_list;
use crate::record::{KeyRecord, REPORT, Report, ReportLine, RowValues};

pub(super) struct Folder {
    /// The folder's name as the user typed it.
    pub(super) name: String,
    pub(super) opened: OpenLedger,
    pub(super) keys: IndexSet<String>,
}

pub(super) struct Selection {
    pub(super) folders: Vec<Folder>,
    /// Messages about keys that may be the customer's too, but are not erased.
    pub(super) warnings: Vec<String>,
}

impl Folder {
    async fn open(name: &str, args: &Args) -> Result<Self> {
        Report::check_exists(Path::new(name))?;
        let source = Source { location: name.to_owned(), ledger_args: args.ledger_args.clone() };
        Ok(Self { name: name.to_owned(), opened: source.open(true).await?, keys: IndexSet::new() })
    }

    fn records(&self) -> impl Iterator<Item = Result<KeyRecord>> {
        self.opened.report.iter().flat_map(Report::records)
    }
}

pub(super) async fn keys(args: &Args) -> Result<Selection> {
    let (mut folders, mut named) = (vec![Folder::open(&args.folder, args).await?], Vec::new());
    let mut seen = HashSet::from([Path::new(&args.folder).canonicalize()?]);
    for word in args.second.iter().flat_map(|second| args.more.with_first(second)) {
        // An argument that is a key of the first folder stays a key, even if a folder has that name.
        let is_a_folder = args.r#where.is_some()
            || (Path::new(&word).join(REPORT).is_file()
                && folders[0].opened.record(&word)?.is_none());
        if !is_a_folder {
            named.push(word);
            continue;
        }
        let folder = Folder::open(&word, args).await?;
        folders.extend(seen.insert(Path::new(&word).canonicalize()?).then_some(folder));
    }

    let Some(pair) = &args.r#where else {
        by_name(&mut folders, &named)?;
        return Ok(Selection { folders, warnings: Vec::new() });
    };
    let warnings = by_value(&mut folders, pair).await?;
    Ok(Selection { folders, warnings })
}

fn by_name(folders: &mut [Folder], keys: &[String]) -> Result<()> {
    ensure!(!keys.is_empty(), "name the keys after the folders, or find them with --where");
    for key in keys {
        for folder in &mut *folders {
            folder.keys.extend(folder.opened.record(key)?.map(|record| record.key));
        }
        ensure!(
            folders.iter().any(|folder| folder.keys.contains(key)),
            "the report has no key {key:?}, and no batch folder has that name: `polipage report DIR --format csv` lists the keys"
        );
    }
    Ok(())
}

/// Selects the keys that carry `value` in `column`, and returns remarks on keys it may have missed.
async fn by_value(folders: &mut [Folder], Pair { column, value }: &Pair) -> Result<Vec<String>> {
    let (wanted_column, wanted) = (fold(column), fold(value));
    let carried = |values: &RowValues| {
        values.carried.iter().find(|(name, _)| fold(name) == wanted_column).map(|it| fold(it.1))
    };
    // Two folders may use one key for different customers. Only a shared payment proves a match.
    let mut payments_found = HashSet::new();
    for folder in &mut *folders {
        let mut keys = IndexSet::new();
        for record in folder.records() {
            let record = record?;
            if !record.values.iter().filter_map(carried).any(|own| own == wanted) {
                continue;
            }
            // A correction, even through another folder, may have given the key to another customer.
            let record = folder.opened.reconciler.merge(record).await?.record;
            let payments = record.account.entry.payments();
            let latest = payments.iter().find(|it| !it.is_replaced);
            let values = latest.map_or(record.values.last(), |it| record.values_of(it));
            if record.is_erased() || values.and_then(carried).as_ref() == Some(&wanted) {
                payments_found.extend(payment_ids(&record));
                keys.insert(record.key);
            }
        }
        folder.keys = keys;
    }

    let mut warnings = Vec::new();
    for folder in &mut *folders {
        let (mut keys, mut unsearched, mut former) = (IndexSet::new(), Vec::new(), Vec::new());
        for record in folder.records() {
            let record = record?;
            let values: Vec<_> = record.values.iter().filter_map(carried).collect();
            // An interrupted erasure has left no value by which to find its key.
            let is_unfinished = ReportLine::of(&record).undeleted == Some(true);
            let shown = format!("{:?}", record.key);
            let is_shared = payment_ids(&record).any(|id| payments_found.contains(&id));
            if is_unfinished || is_shared || folder.keys.contains(&record.key) {
                keys.insert(record.key);
            } else if values.contains(&wanted) {
                former.push(shown);
            } else if values.is_empty() && !record.is_erased() {
                unsearched.push(shown);
            }
        }
        let name = shell_quote(&folder.name);
        if !unsearched.is_empty() {
            warnings.push(format!(
                "Keys in {name} that do not carry `{column}`, and were not searched: {}.\n\
                 Next: run its batch with --carry {}, which pays for nothing, and erase again. Or name the keys.",
                short_list(unsearched.into_iter()),
                shell_quote(column)
            ));
        }
        if !former.is_empty() {
            warnings.push(format!(
                "Keys in {name} whose correction has another `{column}`, or is in another folder, and that were not erased: {}.\n\
                 Next: to erase one with its correction, run `polipage erase {name} KEY`.",
                short_list(former.into_iter())
            ));
        }
        folder.keys = keys;
    }
    if folders.iter().all(|folder| folder.keys.is_empty()) {
        let warnings: String = warnings.iter().map(|warning| format!("\n{warning}")).collect();
        bail!("no key carries {value:?} as its `{column}`, so nothing was erased{warnings}");
    }
    Ok(warnings)
}

fn payment_ids(record: &KeyRecord) -> impl Iterator<Item = String> {
    let payments = record.account.entry.payments().into_iter();
    payments.map(|payment| payment.document_id.clone().unwrap_or_else(|| payment.attempt_id()))
}
