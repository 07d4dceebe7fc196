//! Merges a folder's records with its ledger's entries.

use std::path::Path;

use anyhow::{Result, bail};
use futures_util::{Stream, StreamExt, stream};
use polipage::Error;
use polipage::ledger::{Entries, Refusal, Section};
use polipage_rows::words::shell_quote;

use crate::entries::{CONCURRENT_LOOKUPS, for_each_entry};
use crate::record::{CONFLICT, KeyRecord, NamedLedger, Report, Target, names};

pub(crate) struct Reconciler {
    pub(crate) target: Target,
    /// The ledger's section, or `None` if the ledger is missing or unavailable.
    section: Option<Section>,
}

/// A record that has been merged with its ledger entry.
pub(crate) struct Merged {
    pub(crate) record: KeyRecord,
    /// Whether the ledger has lost part of the record, except by `prune` or `forget` on this folder.
    pub(crate) is_forgotten: bool,
    /// The error, if the ledger entry cannot be read.
    pub(crate) damage: Option<Error>,
}

impl Reconciler {
    pub(crate) fn new(ledger: &NamedLedger, target: Target) -> Result<Self> {
        Ok(Self { section: ledger.section(&target)?, target })
    }

    /// Creates a reconciler. If the ledger is unavailable, it uses only the report and returns why.
    pub(crate) async fn or_report_only(
        ledger: &NamedLedger,
        target: Option<Target>,
    ) -> Result<(Self, Option<String>)> {
        let Some(target) = target else {
            let problem = "the report names no environment, and POLI_PAGE_API_KEY does not either";
            return Ok((
                Self { target: Target::default(), section: None },
                Some(problem.to_owned()),
            ));
        };
        let this = Self::new(ledger, target)?;
        let problem = match this.entries() {
            None => format!("there is no ledger at {}", ledger.name),
            Some(entries) => match entries.lookup("").await {
                Ok(_) => return Ok((this, None)),
                Err(error) => error.to_string(),
            },
        };
        Ok((Self { section: None, ..this }, Some(problem)))
    }

    pub(crate) fn entries(&self) -> Option<Entries<'_>> {
        self.section.as_ref().map(Section::entries)
    }

    /// Fails if a live ledger was never created. Unlike the library's check, this creates no file.
    pub(crate) async fn check_is_created(&self, folder: &Path) -> Result<()> {
        let Target { base_url, ledger, .. } = &self.target;
        let known = match self.entries() {
            _ if !self.target.is_live() => return Ok(()),
            Some(entries) => entries.base_urls().await?,
            None => Vec::new(),
        };
        let name = shell_quote(&if self.target.has_own_ledger() {
            folder.to_string_lossy()
        } else {
            ledger.into()
        });
        match known.first() {
            _ if known.contains(base_url) => Ok(()),
            Some(old) => bail!(
                "the ledger {name} is for {}, and this command uses {base_url}, where every key would be paid for again. \
                 Check POLI_PAGE_BASE_URL or, if the API has moved, run `polipage ledger move {name} --from {}`",
                known.join(" and "),
                shell_quote(old)
            ),
            None => bail!(
                "{name} has no ledger for live documents, so every key would be paid for as new. \
                 Name the ledger that has your payments with --ledger or, to start one, run `polipage ledger create {name}`"
            ),
        }
    }

    /// Merges `record` with its ledger entries, without writing to the report or the ledger.
    pub(crate) async fn merge(&self, mut record: KeyRecord) -> Result<Merged> {
        let (mut is_forgotten, mut damage) = (false, None);
        for account in record.accounts_mut().filter(|it| it.target.matches(&self.target)) {
            let Some(entries) = self.entries() else { break };
            match entries.reconcile(&account.entry).await {
                Ok(entry) => account.entry = entry,
                Err(error) if error.refusal() == Some(Refusal::Damaged) => damage = Some(error),
                Err(error) => return Err(error.into()),
            }
            is_forgotten |= account.entry.is_forgotten() && !account.is_pruned;
        }
        // A row may have conflicted with an attempt in doubt that has since been resolved.
        let is_asked = self.section.is_some() && record.account.target.matches(&self.target);
        if is_asked && damage.is_none() && !record.account.has_history() {
            record.failure.take_if(|failure| failure.code == CONFLICT);
        }
        Ok(Merged { record, is_forgotten, damage })
    }

    /// Merges many records concurrently, and yields them in order.
    pub(crate) fn merge_all(
        &self,
        records: impl Iterator<Item = Result<KeyRecord>>,
    ) -> impl Stream<Item = Result<Merged>> {
        stream::iter(records)
            .map(async |record| self.merge(record?).await)
            .buffered(CONCURRENT_LOOKUPS)
    }

    /// Returns the keys of the folder's templates that only the ledger has, each with its template.
    pub(crate) async fn unlisted(&self, report: &Report) -> Result<Vec<(String, String)>> {
        let (Some(entries), mut unlisted) = (self.entries(), Vec::new()) else {
            return Ok(Vec::new());
        };
        for_each_entry(entries, |entry| {
            if let Some([project, name, key]) = names::split_ledger_key(&entry.key)
                // An overlong key is stored shortened, so it cannot be looked up in the report.
                && names::ledger_key(&project, &name, &key) == entry.key
                && !report.has(&key)
            {
                let template = format!("{project}/{name}");
                unlisted.extend(report.has_template(&template).then_some((key, template)));
            }
            Ok(())
        })
        .await?;
        Ok(unlisted)
    }

    /// Returns the folder's records, plus blank ones for keys in its own ledger that the report lacks.
    pub(crate) async fn records<'a>(
        &'a self,
        report: &'a Report,
    ) -> Result<impl Iterator<Item = Result<KeyRecord>> + 'a> {
        let unlisted =
            if self.target.has_own_ledger() { self.unlisted(report).await? } else { Vec::new() };
        let blank = |(key, template): (String, String)| {
            Ok(KeyRecord::new(0, &key, &self.target, &template))
        };
        Ok(report.records().chain(unlisted.into_iter().map(blank)))
    }
}

/// Returns the command that restores a folder's records to a ledger that has lost them.
pub(crate) fn restore_command(folder: &Path) -> String {
    format!("`polipage ledger restore {}`", shell_quote(&folder.to_string_lossy()))
}
