//! Holds a folder's report against its ledger. The library's `reconcile` says what holds of each key.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use futures_util::{StreamExt, stream};
use polipage::Error;
use polipage::ledger::{Entries, Entry, Note, Refusal, Section, Standing};

use crate::output::{say, shell_word};
use crate::record::{Book, LedgerAt, Line, Place, SANDBOX, names};
use crate::spool::Spool;

/// The ledger answers all that are asked together in one trip.
pub(crate) const LOOKUPS_AT_ONCE: usize = 256;
/// How many of a ledger's entries are in memory at a time.
const PAGE_SIZE: usize = 1000;

pub(crate) struct Reconciler {
    pub(crate) place: Place,
    /// `None` for a file that is not there. Asking it would make it.
    ledger: Option<Section>,
    sandbox: Option<Section>,
    pub(crate) is_folders_own: bool,
}

/// What holds of a line.
pub(crate) enum Finding {
    /// The line is about another ledger or environment, or is too old to say which entry is its own.
    Elsewhere,
    Stands(Standing),
    /// The line has gone to another template or environment. This is of what it keeps in `earlier`.
    Earlier(Standing),
    Damaged(Error),
}

impl Reconciler {
    pub(crate) fn new(ledger: &LedgerAt, place: Place) -> Result<Self> {
        let section = |environment: &str| {
            (!ledger.is_missing())
                .then(|| ledger.ledger.section(&place.base_url, environment))
                .transpose()
        };
        let sandbox = if place.is_live() { section(SANDBOX)? } else { None };
        Ok(Self {
            ledger: section(&place.environment)?,
            sandbox,
            is_folders_own: ledger.is_folders_own(),
            place,
        })
    }

    /// As `new`, but a ledger that is missing or does not answer is only warned of.
    pub(crate) async fn or_report_alone(ledger: &LedgerAt, place: Place) -> Result<Self> {
        let this = Self::new(ledger, place)?;
        let problem = match this.entries() {
            None => format!("there is no ledger at {}", ledger.name),
            Some(entries) => match entries.lookup("").await {
                Ok(_) => return Ok(this),
                Err(error) => error.to_string(),
            },
        };
        say!("warning: this goes by the report alone: {problem}");
        Ok(Self { ledger: None, sandbox: None, ..this })
    }

    /// For a report of ledger format 1, whose lines name neither their place nor their template.
    pub(crate) fn of_no_place() -> Self {
        say!(
            "warning: this goes by the report alone: it is too old to name its environment and template. POLI_PAGE_API_KEY names the first"
        );
        Self { place: Place::default(), ledger: None, sandbox: None, is_folders_own: false }
    }

    pub(crate) fn entries(&self) -> Option<Entries<'_>> {
        self.ledger.as_ref().map(Section::entries)
    }

    /// What holds of the entry with this `template` and the line's key.
    pub(crate) async fn find(&self, template: &str, line: &Line) -> Result<Finding> {
        let Some(key) = names::ledger_key_in(template, &line.key) else {
            return Ok(Finding::Elsewhere);
        };
        let is_elsewhere = match (line.place(), &self.sandbox) {
            (Some(place), _) => {
                !place.is(&self.place) || line.template.as_deref() != Some(template)
            }
            // A line that names no place may be from a rehearsal.
            (None, Some(sandbox)) => {
                let rehearsed = sandbox.entries().lookup(&key).await?;
                rehearsed.is_some_and(|entry| entry.document_id == line.document_id)
            }
            (None, None) => false,
        };
        let earlier = line.earlier_note(&self.place.environment, template).filter(|_| is_elsewhere);
        let standing = match &earlier {
            Some(note) => self.standing(&key, note).await.map(Finding::Earlier),
            None if is_elsewhere => Ok(Finding::Elsewhere),
            None => self.standing(&key, &line.note()).await.map(Finding::Stands),
        };
        match standing {
            Err(error) if error.refusal() == Some(Refusal::Damaged) => Ok(Finding::Damaged(error)),
            standing => Ok(standing?),
        }
    }

    pub(crate) async fn standing(&self, ledger_key: &str, note: &Note) -> Result<Standing, Error> {
        match self.entries() {
            Some(entries) => entries.reconcile(ledger_key, note).await,
            None => note.standing(),
        }
    }

    /// Every line of a report with what holds of it, in order. `template` is for lines that name none.
    pub(crate) fn find_all<'a>(
        &'a self,
        lines: &'a mut Spool<Line>,
        template: Option<&'a str>,
    ) -> Result<impl stream::Stream<Item = Result<(Line, Finding)>> + Unpin> {
        let find = move |line: Result<Line>| async move {
            let line = line?;
            let finding = match line.template.as_deref().or(template) {
                Some(template) => self.find(template, &line).await?,
                None => Finding::Elsewhere,
            };
            Ok((line, finding))
        };
        Ok(stream::iter(lines.iter()?).map(find).buffered(LOOKUPS_AT_ONCE))
    }

    /// The report's lines. A run of an older release that was killed has left keys that only the
    /// ledger knows. In the folder's own ledger they can only be the folder's, so each gets a blank line.
    pub(crate) async fn lines(
        &self,
        book: &mut Book,
        template: Option<&str>,
    ) -> Result<Spool<Line>> {
        let mut lines = Spool::new()?;
        book.for_each(|line| lines.push(&line).map(drop))?;
        if self.is_folders_own {
            self.add_unlisted(book, template, &mut lines).await?;
        }
        Ok(lines)
    }

    /// Adds a blank line for each key of the folder's templates that the ledger has and the report lacks.
    pub(crate) async fn add_unlisted(
        &self,
        book: &mut Book,
        template: Option<&str>,
        lines: &mut Spool<Line>,
    ) -> Result<()> {
        let Some(entries) = self.entries() else { return Ok(()) };
        each_entry(entries, |entry| {
            let Some([project, name, key]) = names::split_ledger_key(&entry.key) else {
                return Ok(());
            };
            let own = format!("{project}/{name}");
            let is_folders = template == Some(&own) || book.templates.contains(&own);
            // A key that is too long comes back shortened, and cannot be looked for.
            let is_whole = names::ledger_key(&project, &name, &key) == entry.key;
            if is_whole && is_folders && book.get(&key)?.is_none() {
                lines.push(&Line::new(0, &key, &self.place, &own))?;
            }
            Ok(())
        })
        .await
    }

    /// The template of all the ledger's keys, if they have one and the same.
    pub(crate) async fn only_template(&self) -> Result<Option<String>> {
        let (Some(entries), mut templates) = (self.entries(), BTreeSet::new()) else {
            return Ok(None);
        };
        each_entry(entries, |entry| {
            templates.extend(
                names::split_ledger_key(&entry.key)
                    .map(|[project, name, _]| format!("{project}/{name}")),
            );
            Ok(())
        })
        .await?;
        Ok(templates.pop_first().filter(|_| templates.is_empty()))
    }
}

pub(crate) async fn each_entry(
    entries: Entries<'_>,
    mut visit: impl FnMut(Entry) -> Result<()>,
) -> Result<()> {
    let mut cursor = None;
    loop {
        let page = entries.list(cursor.as_deref(), PAGE_SIZE).await?;
        page.entries.into_iter().try_for_each(&mut visit)?;
        cursor = page.next;
        if cursor.is_none() {
            return Ok(());
        }
    }
}

/// The cure for a ledger that has forgotten what a folder knows. `template` is for a report that names none.
pub(crate) fn restore_command(folder: &Path, template: Option<&str>) -> String {
    let template = template.map(|name| format!(" --template {}", shell_word(name)));
    format!(
        "`polipage ledger restore {}{}`",
        shell_word(&folder.to_string_lossy()),
        template.unwrap_or_default()
    )
}
