//! Finds a ledger from a batch's folder or a URL, and an entry from a key as the user's file spells it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use futures_util::StreamExt;
use polipage::Client;
use polipage::ledger::{Entries, Entry, Section, Standing};

use crate::connect;
use crate::paid::{self, Finding, Reconciler};
use crate::record::{Book, Journal, LedgerAt, Line, Mark, Place, Status, names};
use crate::spool::Spool;
use crate::values::MoreKeys;

#[derive(Clone, clap::Args)]
pub(crate) struct Source {
    /// A batch's folder, or a ledger's URL. With a URL, POLI_PAGE_API_KEY names the environment
    #[arg(value_name = "DIR|URL")]
    pub(in crate::commands) place: String,
    /// The URL of the folder's ledger, if it needs a password. The folder remembers none
    #[arg(long, value_name = "URL")]
    pub(in crate::commands) ledger: Option<String>,
}

#[derive(Clone, clap::Args)]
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
    pub(in crate::commands) reconciler: Reconciler,
    section: Section,
    /// Only if it was opened to call the API.
    client: Option<Client>,
    folder: Option<(PathBuf, Book)>,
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
        let remembered = book.as_ref().and_then(Book::likely_place);
        let url = if is_url { Some(self.place.as_str()) } else { self.ledger.as_deref() };
        let at = LedgerAt::of(remembered, url, path)?;
        ensure!(
            !at.is_missing(),
            "there is no ledger at {}: name the right one, as a URL",
            at.name
        );

        let (place, client) = match remembered {
            Some(place) if !calls_the_api => {
                (Place { ledger: at.name.clone(), ..place.clone() }, None)
            }
            _ => {
                let client = connect::builder()?.ledger(at.ledger.clone()).build()?;
                (Place::of(&client, &at), Some(client).filter(|_| calls_the_api))
            }
        };
        if let Some(difference) = book.as_ref().and_then(|book| book.place()?.difference(&place)) {
            bail!("{} holds documents of {difference}", path.display());
        }
        let section = at.ledger.section(&place.base_url, &place.environment)?;
        let folder = book.map(|book| (path.to_owned(), book));
        Ok(Opened { reconciler: Reconciler::new(&at, place)?, section, client, folder })
    }
}

impl Opened {
    pub(in crate::commands) fn entries(&self) -> Entries<'_> {
        self.client.as_ref().map_or(self.section.entries(), Client::ledger)
    }

    pub(in crate::commands) fn line(&mut self, key: &str) -> Result<Option<Line>> {
        self.folder.as_mut().map_or(Ok(None), |(_, book)| book.get(key))
    }

    /// The key's line in the folder's report, if it has one that is about this entry, and what holds of it.
    pub(in crate::commands) async fn own_line(
        &mut self,
        key: &str,
        ledger_key: &str,
    ) -> Result<Option<(Line, Standing)>> {
        let (Some(line), Some([project, name, _])) =
            (self.line(key)?, names::split_ledger_key(ledger_key))
        else {
            return Ok(None);
        };
        match self.reconciler.find(&format!("{project}/{name}"), &line).await? {
            Finding::Elsewhere | Finding::Earlier(_) => Ok(None),
            Finding::Stands(standing) => Ok(Some((line, standing))),
            Finding::Damaged(error) => Err(error.into()),
        }
    }

    /// Before a decision, so that it is made on all that is known.
    pub(super) async fn catch_up(&mut self, key: &str, ledger_key: &str) -> Result<()> {
        let (Some((line, standing)), Some((path, _))) =
            (self.own_line(key, ledger_key).await?, &self.folder)
        else {
            return Ok(());
        };
        ensure!(
            !standing.is_forgotten(),
            "the ledger has forgotten what the report knows of the key {key:?}: run {} first",
            paid::restore_command(path, None)
        );
        self.entries().restore(ledger_key, &line.note()).await?;
        Ok(())
    }

    /// After a decision: brings the key's line up to what holds now.
    pub(super) async fn amend(
        &mut self,
        key: &str,
        ledger_key: &str,
        mark: Option<Mark>,
    ) -> Result<()> {
        let amend = async {
            let own = self.own_line(key, ledger_key).await?;
            let Some((old, standing)) = own else { return Ok(()) };
            let mut line = Line { mark, ..old.clone() }.with_note(&standing.note());
            if line.outcome == Status::Erased && line.document_id != old.document_id {
                line.undeleted = Some(true);
            }
            self.append([Ok(line)].into_iter())
        };
        amend.await.context("the ledger has the decision, but the report lacks it")
    }

    /// After keys were forgotten on purpose, so that `polipage report` does not take that for a loss.
    pub(super) async fn mark_pruned(&mut self, key: Option<&str>) -> Result<()> {
        let Some((_, book)) = &mut self.folder else { return Ok(()) };
        let (mut lines, mut pruned) = (Spool::new()?, Spool::new()?);
        book.for_each(|line| {
            if key.is_none_or(|key| key == line.key) { lines.push(&line).map(drop) } else { Ok(()) }
        })?;
        let mut findings = self.reconciler.find_all(&mut lines, None)?;
        while let Some((line, finding)) = findings.next().await.transpose()? {
            if matches!(finding, Finding::Stands(standing) if standing.is_forgotten()) {
                pruned.push(&Line { pruned: true, ..line })?;
            }
        }
        self.append(pruned.iter()?)
    }

    fn append(&self, lines: impl Iterator<Item = Result<Line>>) -> Result<()> {
        let mut lines = lines.peekable();
        let (Some((path, _)), Some(_)) = (&self.folder, lines.peek()) else { return Ok(()) };
        let mut journal = Journal::open(path)?;
        lines.try_for_each(|line| journal.append(&line?))?;
        journal.close()
    }

    /// The ledger's keys for a key of the user's, one for each template that has it.
    pub(in crate::commands) async fn ledger_keys(
        &self,
        key: &str,
        template: Option<&str>,
    ) -> Result<Vec<String>> {
        if let Some(ledger_key) = template.and_then(|name| names::ledger_key_in(name, key)) {
            return Ok(vec![ledger_key]);
        }
        let mut found = Vec::new();
        paid::each_entry(self.entries(), |entry| {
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

impl Key {
    /// The same for each of its own key and `more`.
    pub(super) fn and(&self, more: &MoreKeys) -> Vec<Self> {
        more.after(&self.key).into_iter().map(|key| Self { key, ..self.clone() }).collect()
    }

    pub(super) async fn ledger_key(&self, opened: &mut Opened) -> Result<String> {
        let key = &self.key;
        let template = self.template.clone().or(opened.line(key)?.and_then(|line| line.template));
        let mut keys = opened.ledger_keys(key, template.as_deref()).await?;
        let templates: Vec<_> =
            keys.iter().filter_map(|it| it.rsplit_once('/')).map(|it| it.0).collect();
        ensure!(
            keys.len() < 2,
            "the ledger has the key {key:?} for {templates:?}: choose one with --template"
        );
        keys.pop().with_context(|| self.is_unknown(opened))
    }

    /// Its entry, which has caught up with the report if a decision follows.
    pub(super) async fn entry(
        &self,
        opened: &mut Opened,
        is_for_a_decision: bool,
    ) -> Result<Entry> {
        let ledger_key = self.ledger_key(opened).await?;
        if is_for_a_decision {
            opened.catch_up(&self.key, &ledger_key).await?;
        }
        opened.entries().lookup(&ledger_key).await?.with_context(|| self.is_unknown(opened))
    }

    fn is_unknown(&self, opened: &Opened) -> String {
        let (key, environment) = (&self.key, &opened.reconciler.place.environment);
        format!(
            "the ledger has no key {key:?} in `{environment}`: `polipage ledger list` shows those that it has"
        )
    }
}
