//! Finds a ledger from a batch's folder or a URL, and an entry from a key as the user's file spells it.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use polipage::Client;
use polipage::ledger::{Entries, Entry, Section};

use crate::connect;
use crate::entries::for_each_entry;
use crate::paid::{self, Reconciler};
use crate::record::{Hints, KeyRecord, NamedLedger, Report, Target, names};
use crate::values::{LedgerArgs, MoreKeys};

#[derive(Clone, clap::Args)]
pub(crate) struct Source {
    /// A batch's folder, or a ledger's URL. With a URL, POLI_PAGE_API_KEY names the environment
    #[arg(value_name = "DIR|URL")]
    pub(in crate::commands) location: String,
    #[command(flatten)]
    pub(in crate::commands) ledger_args: LedgerArgs,
}

#[derive(Clone, clap::Args)]
pub(crate) struct KeyArgs {
    #[command(flatten)]
    pub(super) source: Source,
    /// The key, as in your file. A two-column key is FIRST+SECOND
    #[arg(allow_hyphen_values = true)]
    pub(super) key: String,
    /// The template, if the ledger has the key for several
    #[arg(long, value_name = "[PROJECT/]TEMPLATE")]
    template: Option<String>,
}

pub(in crate::commands) struct OpenLedger {
    pub(in crate::commands) reconciler: Reconciler,
    section: Section,
    /// The client, if the source was opened to call the API.
    client: Option<Client>,
    /// The report, if the source is a folder.
    pub(in crate::commands) report: Option<Report>,
    hints: Hints,
}

impl Source {
    /// Returns the folder, if the source is one, and the ledger's URL, if one is given.
    pub(super) fn parts(&self) -> Result<(Option<&Path>, Option<&str>)> {
        if ["sqlite:", "postgres:", "postgresql:"].iter().any(|it| self.location.starts_with(it)) {
            ensure!(
                self.ledger_args.ledger.is_none(),
                "two ledgers are named: --ledger goes with a folder"
            );
            return Ok((None, Some(&self.location)));
        }
        Ok((Some(Path::new(&self.location)), self.ledger_args.ledger.as_deref()))
    }

    pub(in crate::commands) async fn open(&self, calls_the_api: bool) -> Result<OpenLedger> {
        let (folder, url) = self.parts()?;
        let path = folder.unwrap_or(Path::new("."));
        let (hints, mut report) =
            (Hints { ledger: self.ledger_args.ledger.clone(), template: None }, None);
        if folder.is_some() {
            Report::check_exists(path)?;
            report = Some(Report::read(path, &hints).await?);
        }
        let remembered = report.as_ref().and_then(Report::likely_target);
        let at = NamedLedger::of(remembered, url, path)?;
        ensure!(
            !at.is_missing(),
            "there is no ledger at {}: name the right one or, if a folder's has moved, run `polipage ledger restore DIR --ledger URL`",
            at.name
        );

        let (target, client) = match remembered {
            Some(target) if !calls_the_api => {
                (Target { ledger: at.name.clone(), ..target.clone() }, None)
            }
            _ => {
                let client = connect::builder()?.ledger(at.ledger.clone()).build()?;
                (Target::of(&client, &at), Some(client).filter(|_| calls_the_api))
            }
        };
        if let Some(own) = report.as_ref().and_then(Report::target) {
            own.check_matches(&target, path)?;
        }
        let section = at.ledger.section(&target.base_url, &target.environment)?;
        Ok(OpenLedger { reconciler: Reconciler::new(&at, target)?, section, client, report, hints })
    }
}

impl OpenLedger {
    pub(in crate::commands) fn entries(&self) -> Entries<'_> {
        self.client.as_ref().map_or(self.section.entries(), Client::ledger)
    }

    pub(in crate::commands) fn record(&self, key: &str) -> Result<Option<KeyRecord>> {
        self.report.as_ref().map_or(Ok(None), |report| report.get(key))
    }

    /// Makes the report writable. Call this before a decision, so that the report can record it.
    pub(in crate::commands) async fn open_for_writing(&mut self) -> Result<()> {
        let Some(report) = &mut self.report else { return Ok(()) };
        report.open_for_writing(&self.hints).await?;
        report.lock().map(drop)
    }

    /// Writes the key's facts that only the report has to the ledger, so that a decision covers them.
    async fn update_ledger(&self, key: &str) -> Result<()> {
        let (Some(record), Some(report)) = (self.record(key)?, &self.report) else { return Ok(()) };
        for account in self.reconciler.merge(record).await?.record.accounts() {
            ensure!(
                !account.entry.is_forgotten(),
                "the ledger has forgotten what the report knows of the key {key:?}: run {} first",
                paid::restore_command(&report.folder)
            );
            if account.entry.is_ahead_of_the_ledger() {
                self.entries().restore(&account.entry).await?;
            }
        }
        Ok(())
    }

    /// Copies a decision from the ledger into the key's record.
    pub(super) async fn update_report(&mut self, key: &str) -> Result<()> {
        let update_report = async {
            let Some(record) = self.record(key)? else { return anyhow::Ok(()) };
            let record = self.reconciler.merge(record).await?.record;
            self.report.as_mut().map_or(Ok(()), |report| report.lock()?.merge(&record).map(drop))
        };
        update_report.await.context("the ledger has the decision, but the report lacks it")
    }

    pub(in crate::commands) fn close(self) -> Result<()> {
        self.report.map_or(Ok(()), |mut report| report.lock()?.close())
    }

    /// Returns the ledger keys for a row's key, one for each template that has it.
    async fn ledger_keys(&self, key: &str, template: Option<&str>) -> Result<Vec<String>> {
        if let Some(ledger_key) = template.and_then(|name| names::ledger_key_in(name, key)) {
            return Ok(vec![ledger_key]);
        }
        let mut found = Vec::new();
        for_each_entry(self.entries(), |entry| {
            let is_a_rows = names::split_ledger_key(&entry.key).is_some_and(|[project, own, _]| {
                template.is_none_or(|it| it == own)
                    && names::ledger_key(&project, &own, key) == entry.key
            });
            if is_a_rows || entry.key == key {
                found.push(entry.key);
            }
            Ok(())
        })
        .await?;
        Ok(found)
    }
}

impl KeyArgs {
    /// Returns a copy of these arguments for this key and for each key in `more`.
    pub(super) fn with_more(&self, more: &MoreKeys) -> Vec<Self> {
        more.with_first(&self.key).into_iter().map(|key| Self { key, ..self.clone() }).collect()
    }

    pub(super) async fn ledger_key(&self, opened: &OpenLedger) -> Result<String> {
        let key = &self.key;
        let template = self.template.clone().or(opened.record(key)?.map(|it| it.account.template));
        let mut keys =
            opened.ledger_keys(key, template.as_deref().filter(|it| !it.is_empty())).await?;
        let templates: Vec<_> =
            keys.iter().filter_map(|it| it.rsplit_once('/')).map(|it| it.0).collect();
        ensure!(
            keys.len() < 2,
            "the ledger has the key {key:?} for {templates:?}: choose one with --template"
        );
        keys.pop().with_context(|| self.unknown_key(opened))
    }

    /// Returns the key's entry. For a decision, it first syncs the report's facts to the ledger.
    pub(super) async fn entry(&self, opened: &OpenLedger, for_decision: bool) -> Result<Entry> {
        let ledger_key = self.ledger_key(opened).await?;
        if for_decision {
            opened.update_ledger(&self.key).await?;
        }
        opened.entries().lookup(&ledger_key).await?.with_context(|| self.unknown_key(opened))
    }

    fn unknown_key(&self, opened: &OpenLedger) -> String {
        let (key, environment) = (&self.key, &opened.reconciler.target.environment);
        format!(
            "the ledger has no key {key:?} in `{environment}`: `polipage ledger list` shows those that it has"
        )
    }
}
