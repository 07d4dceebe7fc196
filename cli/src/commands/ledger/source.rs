//! Finds a ledger from a batch's folder or a URL, and an entry from a key as the user's file spells it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use polipage::Client;
use polipage::ledger::Entry;

use crate::connect;
use crate::record::{Book, Journal, LedgerAt, Line, Place, names};

#[derive(clap::Args)]
pub(crate) struct Source {
    /// A batch's folder, or a ledger's URL. With a URL, POLI_PAGE_API_KEY names the environment
    #[arg(value_name = "DIR|URL")]
    pub(in crate::commands) place: String,
    /// The URL of the folder's ledger, if it needs a password. The folder remembers none
    #[arg(long, value_name = "URL")]
    pub(in crate::commands) ledger: Option<String>,
}

#[derive(clap::Args)]
pub(crate) struct Key {
    #[command(flatten)]
    pub(super) source: Source,
    /// The key, as in your file. That of two columns is FIRST+SECOND
    #[arg(allow_hyphen_values = true)]
    pub(super) key: String,
    /// The template, if the ledger has the key for several
    #[arg(long, value_name = "[PROJECT/]TEMPLATE")]
    template: Option<String>,
}

pub(in crate::commands) struct Opened {
    /// It can call the API only if it was opened for that.
    pub(in crate::commands) client: Client,
    pub(in crate::commands) folder: Option<(PathBuf, Book)>,
}

impl Source {
    pub(in crate::commands) fn open(&self, calls_the_api: bool) -> Result<Opened> {
        let is_url =
            ["sqlite:", "postgres:", "postgresql:"].iter().any(|it| self.place.starts_with(it));
        ensure!(
            !is_url || self.ledger.is_none(),
            "two ledgers are named: --ledger goes with a folder"
        );
        let path = Path::new(if is_url { "." } else { &self.place });
        let book = (!is_url).then(|| Book::of_a_batch(path)).transpose()?;
        let place = book.as_ref().and_then(Book::place);
        let url = if is_url { Some(self.place.as_str()) } else { self.ledger.as_deref() };
        let at = LedgerAt::of(place, url, path)?;
        ensure!(
            !at.is_missing(),
            "there is no ledger at {}: name the right one, as a URL",
            at.name
        );

        let client = match place {
            Some(place) if !calls_the_api => {
                connect::to_ledger(at.ledger.clone(), &place.environment, &place.base_url)?
            }
            _ => connect::builder()?.ledger(at.ledger.clone()).build()?,
        };
        if let Some(difference) = place.and_then(|place| place.difference(&Place::of(&client, &at)))
        {
            bail!("{} holds documents of {difference}", path.display());
        }
        Ok(Opened { client, folder: book.map(|book| (path.to_owned(), book)) })
    }
}

impl Opened {
    pub(in crate::commands) fn line(&mut self, key: &str) -> Result<Option<Line>> {
        self.folder.as_mut().map_or(Ok(None), |(_, book)| book.get(key))
    }

    /// Changes the key's line in the folder's report, if it has one that is about `entry`.
    pub(super) fn amend(
        &mut self,
        key: &str,
        entry: &Entry,
        change: impl FnOnce(Line) -> Line,
    ) -> Result<()> {
        let (Some(line), Some((path, _))) = (self.line(key)?, &self.folder) else { return Ok(()) };
        let template = line.template.as_deref().and_then(|name| name.split_once('/'));
        if template
            .is_some_and(|(project, name)| names::ledger_key(project, name, key) != entry.key)
        {
            return Ok(());
        }
        let append = || {
            let mut journal = Journal::open(path)?;
            journal.append(&change(line))?;
            journal.close()
        };
        append().context("the ledger has the decision, but the report lacks it")
    }

    /// The entries of a key, one for each template that has it.
    pub(in crate::commands) async fn entries(
        &self,
        key: &str,
        template: Option<&str>,
    ) -> Result<Vec<Entry>> {
        if let Some((project, template)) = template.and_then(|name| name.split_once('/')) {
            let entry =
                self.client.ledger().lookup(&names::ledger_key(project, template, key)).await?;
            return Ok(Vec::from_iter(entry));
        }
        let mut found = Vec::new();
        connect::each_entry(&self.client, |entry| {
            let is_a_rows = names::split_ledger_key(&entry.key).is_some_and(|[project, own, _]| {
                template.is_none_or(|it| it == own)
                    && names::ledger_key(&project, &own, key) == entry.key
            });
            if is_a_rows || entry.key == key {
                found.push(entry);
            }
            Ok(())
        })
        .await?;
        Ok(found)
    }
}

impl Key {
    pub(super) async fn entry(&self, opened: &mut Opened) -> Result<Entry> {
        let key = &self.key;
        let template = self.template.clone().or(opened.line(key)?.and_then(|line| line.template));
        let mut entries = opened.entries(key, template.as_deref()).await?;
        let templates: Vec<_> =
            entries.iter().filter_map(|it| it.key.rsplit_once('/')).map(|it| it.0).collect();
        ensure!(
            entries.len() < 2,
            "the ledger has the key {key:?} for {templates:?}: choose one with --template"
        );
        let environment = opened.client.environment();
        entries.pop().ok_or_else(|| {
            anyhow::anyhow!("the ledger has no key {key:?} in `{environment}`: `polipage ledger list` shows those that it has")
        })
    }
}
