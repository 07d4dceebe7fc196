//! Merges a folder's records with its ledger's entries.

use std::path::Path;

use anyhow::{Result, bail};
use futures_util::{Stream, StreamExt, stream};
use polipage::Error;
use polipage::ledger::{Entries, Refusal, Section};
use polipage_rows::words::shell_word;

use crate::entries::{LOOKUPS_AT_ONCE, each_entry};
use crate::record::{CONFLICT, KeyRecord, LedgerAt, Place, Report, names};

pub(crate) struct Reconciler {
    pub(crate) place: Place,
    /// `None` for a file that is not there.
    section: Option<Section>,
}

/// A record with all that the ledger knows too.
pub(crate) struct Merged {
    pub(crate) record: KeyRecord,
    /// Whether the ledger has lost some of it, and not by `prune` or `forget` through this folder.
    pub(crate) is_forgotten: bool,
    /// Of an entry that cannot be read.
    pub(crate) damage: Option<Error>,
}

impl Reconciler {
    pub(crate) fn new(ledger: &LedgerAt, place: Place) -> Result<Self> {
        Ok(Self { section: ledger.section(&place)?, place })
    }

    /// As `new`, but with a ledger that is missing or does not answer, it goes by the report alone and says why.
    pub(crate) async fn or_report_alone(
        ledger: &LedgerAt,
        place: Option<Place>,
    ) -> Result<(Self, Option<String>)> {
        let Some(place) = place else {
            let problem = "the report names no environment, and POLI_PAGE_API_KEY does not either";
            return Ok((Self { place: Place::default(), section: None }, Some(problem.to_owned())));
        };
        let this = Self::new(ledger, place)?;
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

    /// The library would refuse each render too. This says so before the run, and makes no file.
    pub(crate) async fn check_is_created(&self, folder: &Path) -> Result<()> {
        let Place { base_url, ledger, .. } = &self.place;
        let known = match self.entries() {
            _ if !self.place.is_live() => return Ok(()),
            Some(entries) => entries.base_urls().await?,
            None => Vec::new(),
        };
        let name = shell_word(&if self.place.has_own_ledger() {
            folder.to_string_lossy()
        } else {
            ledger.into()
        });
        match known.first() {
            _ if known.contains(base_url) => Ok(()),
            Some(old) => bail!(
                "the ledger {name} is for {}, and this goes to {base_url}, where every key would be paid for again. \
                 Check POLI_PAGE_BASE_URL or, if the API has moved, run `polipage ledger move {name} --from {}`",
                known.join(" and "),
                shell_word(old)
            ),
            None => bail!(
                "{name} has no ledger for live documents, so every key would be paid for as new. \
                 Name the ledger that has your payments with --ledger or, to start one, run `polipage ledger create {name}`"
            ),
        }
    }

    /// It changes neither side.
    pub(crate) async fn merge(&self, mut record: KeyRecord) -> Result<Merged> {
        let (mut is_forgotten, mut damage) = (false, None);
        for account in record.accounts_mut().filter(|it| it.place.is(&self.place)) {
            let Some(entries) = self.entries() else { break };
            match entries.reconcile(&account.entry).await {
                Ok(entry) => account.entry = entry,
                Err(error) if error.refusal() == Some(Refusal::Damaged) => damage = Some(error),
                Err(error) => return Err(error.into()),
            }
            is_forgotten |= account.entry.is_forgotten() && !account.is_pruned;
        }
        // The doubt that a row was in conflict with may have been cleared since.
        let is_asked = self.section.is_some() && record.account.place.is(&self.place);
        if is_asked && damage.is_none() && !record.account.is_lasting() {
            record.failure.take_if(|failure| failure.code == CONFLICT);
        }
        Ok(Merged { record, is_forgotten, damage })
    }

    /// Many at once, and in order.
    pub(crate) fn merge_all(
        &self,
        records: impl Iterator<Item = Result<KeyRecord>>,
    ) -> impl Stream<Item = Result<Merged>> {
        stream::iter(records)
            .map(async |record| self.merge(record?).await)
            .buffered(LOOKUPS_AT_ONCE)
    }

    /// The keys of the folder's templates that the ledger has and the report lacks, each with its template.
    pub(crate) async fn unlisted(&self, report: &Report) -> Result<Vec<(String, String)>> {
        let (Some(entries), mut unlisted) = (self.entries(), Vec::new()) else {
            return Ok(Vec::new());
        };
        each_entry(entries, |entry| {
            if let Some([project, name, key]) = names::split_ledger_key(&entry.key)
                // A key that is too long comes back shortened, and cannot be looked for.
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

    /// The folder's records. In its own ledger every key is the folder's, even if an older copy of the report lacks it.
    pub(crate) async fn records<'a>(
        &'a self,
        report: &'a Report,
    ) -> Result<impl Iterator<Item = Result<KeyRecord>> + 'a> {
        let unlisted =
            if self.place.has_own_ledger() { self.unlisted(report).await? } else { Vec::new() };
        let blank =
            |(key, template): (String, String)| Ok(KeyRecord::new(0, &key, &self.place, &template));
        Ok(report.records().chain(unlisted.into_iter().map(blank)))
    }
}

/// The cure for a ledger that has forgotten what a folder knows.
pub(crate) fn restore_command(folder: &Path) -> String {
    format!("`polipage ledger restore {}`", shell_word(&folder.to_string_lossy()))
}
