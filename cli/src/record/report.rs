//! Reads and writes a report, which several commands may share. Only an index is kept in memory.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs::{self, File};
use std::io::{BufWriter, ErrorKind, Write};
use std::ops::Deref;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use indexmap::IndexMap;
use polipage::chrono::{DateTime, Utc};
use polipage_rows::spool;
use tempfile::NamedTempFile;

use super::REPORT;
use super::directory::{self, Staging};
use super::jsonl::{self, Position, StoredLine};
use super::key::KeyRecord;
use super::target::Target;
use super::upgrade::{self, Hints};

pub(crate) struct Report {
    pub(crate) folder: PathBuf,
    /// The open report, or `None` if the folder has none yet.
    file: Option<File>,
    index: Index,
    /// The folder's target as the report names it and as it is now, if the API has moved.
    moved: Option<[Target; 2]>,
}

#[derive(Default)]
struct Index {
    position: Position,
    /// The offset of each key's last line, in the order of the report.
    offsets: IndexMap<Box<str>, u64>,
    /// The indexes in `offsets` of the keys that have used each PDF name, which is in lower case.
    owners: HashMap<Box<str>, Vec<usize>>,
    /// The target where the folder has paid, and its rank: a live target wins, and then the latest.
    target: Option<(Target, (bool, DateTime<Utc>))>,
    last_target: Option<Target>,
    templates: BTreeSet<String>,
    /// The templates that have a document or an attempt in doubt, each with whether that is live.
    paid_templates: BTreeSet<(String, bool)>,
    /// The indexes of the erased keys that still have older lines in the file.
    unscrubbed: HashSet<usize>,
    needs_upgrade: bool,
}

impl Index {
    fn catch_up(&mut self, file: &File) -> Result<()> {
        let mut position = self.position;
        let scanned =
            jsonl::scan(file, &mut position, |offset, line: StoredLine| match line.record {
                Some(record) => self.add(offset, record),
                None => self.needs_upgrade = true,
            });
        self.position = position;
        scanned
    }

    fn add(&mut self, offset: u64, record: KeyRecord) {
        let (index, older) = self.offsets.insert_full(record.key.as_str().into(), offset);
        if let Some(pdf) = &record.pdf {
            let owners = self.owners.entry(pdf.name.to_lowercase().into()).or_default();
            owners.extend((!owners.contains(&index)).then_some(index));
        }
        if record.is_erased() && older.is_some_and(|older| older != offset) {
            self.unscrubbed.insert(index);
        }
        // A read-only upgrade may have been unable to determine the target.
        let account = Some(&record.account).filter(|it| !it.target.base_url.is_empty());
        let Some(account) = account else { return };
        let rank = (account.target.is_live(), account.entry.updated_at);
        if account.has_history() && self.target.as_ref().is_none_or(|(_, best)| rank >= *best) {
            self.target = Some((account.target.clone(), rank));
        }
        if account.has_history() && !record.is_erased() {
            self.paid_templates.insert((account.template.clone(), account.target.is_live()));
        }
        self.last_target = Some(record.account.target);
        self.templates.insert(record.account.template);
    }
}

impl Report {
    /// Reads a folder's report without changing it. The result is empty if the folder has none.
    pub(crate) async fn read(folder: &Path, hints: &Hints) -> Result<Self> {
        let mut this =
            Self { folder: folder.to_owned(), file: None, index: Index::default(), moved: None };
        let file = match File::open(this.path()) {
            Err(error)
                if [ErrorKind::NotFound, ErrorKind::NotADirectory].contains(&error.kind()) =>
            {
                return Ok(this);
            }
            opened => opened.with_context(|| format!("cannot read {}", this.path().display()))?,
        };
        this.index.catch_up(&file)?;
        if this.index.needs_upgrade {
            let copy = spool::temporary_file()?;
            upgrade::write(&file, &copy, folder, hints, false).await?;
            this.index = Index::default();
            this.index.catch_up(this.file.insert(copy))?;
        }
        this.file.get_or_insert(file);
        if let Some(old) = this.likely_target().filter(|target| target.is_live()).cloned() {
            let (new, _) = old.clone().open(hints.ledger.as_deref(), folder).await;
            this.moved = (!new.matches(&old)).then_some([old, new]);
        }
        Ok(this)
    }

    pub(crate) fn check_exists(folder: &Path) -> Result<()> {
        let hint = "name the folder that `polipage batch` had as --out";
        ensure!(folder.join(REPORT).is_file(), "{} has no {REPORT}: {hint}", folder.display());
        Ok(())
    }

    /// Creates the folder and its report, or upgrades the report. Call it before [`lock`](Self::lock).
    pub(crate) async fn open_for_writing(&mut self, hints: &Hints) -> Result<()> {
        let opened = fs::create_dir_all(&self.folder).and_then(|()| self.open(true));
        let file = opened.with_context(|| format!("cannot write to {}", self.folder.display()))?;
        // The old file is still open, so a new file cannot have reused its inode.
        if !self
            .file
            .as_ref()
            .is_some_and(|it| directory::is_same(it, &self.path()).unwrap_or(false))
        {
            self.index = Index::default();
        }
        self.file = Some(file);
        let locked = self.lock_in_any_format()?;
        if locked.index.needs_upgrade {
            let new = locked.new_file()?;
            upgrade::write(locked.file()?, new.as_file(), &locked.folder, hints, true).await?;
            locked.replace_with(new)?;
        }
        Ok(())
    }

    fn path(&self) -> PathBuf {
        self.folder.join(REPORT)
    }

    fn open(&self, may_create: bool) -> std::io::Result<File> {
        File::options().read(true).append(true).create(may_create).open(self.path())
    }

    fn file(&self) -> Result<&File> {
        self.file.as_ref().context("the report is not open")
    }

    /// Locks the report against other commands, and reads what they have written.
    pub(crate) fn lock(&mut self) -> Result<ReportGuard<'_>> {
        let locked = self.lock_in_any_format()?;
        ensure!(
            !locked.index.needs_upgrade,
            "another program has written to {REPORT}: run this again"
        );
        Ok(locked)
    }

    fn lock_in_any_format(&mut self) -> Result<ReportGuard<'_>> {
        let gone = |path: PathBuf| {
            let hint = "if the folder was moved, use its new path from now on";
            format!("{} was moved or deleted meanwhile ({hint})", path.display())
        };
        loop {
            directory::lock(self.file()?)?;
            if directory::is_same(self.file()?, &self.path()).unwrap_or(false) {
                break;
            }
            // Another command has replaced the file, so the new one must be opened and locked.
            _ = self.file()?.unlock();
            self.file = Some(self.open(false).with_context(|| gone(self.path()))?);
            self.index = Index::default();
        }
        let locked = ReportGuard(self);
        locked.0.file.as_ref().map(|file| locked.0.index.catch_up(file)).transpose()?;
        Ok(locked)
    }

    /// Returns the target where the folder has paid.
    pub(crate) fn target(&self) -> Option<&Target> {
        self.index.target.as_ref().map(|(target, _)| self.after_move(target))
    }

    pub(crate) fn has_pdfs(&self) -> bool {
        !self.index.owners.is_empty()
    }

    /// Returns the target to look up the folder's keys in, even if it has no payment yet.
    pub(crate) fn likely_target(&self) -> Option<&Target> {
        self.target().or(self.index.last_target.as_ref().map(|target| self.after_move(target)))
    }

    fn after_move<'a>(&'a self, target: &'a Target) -> &'a Target {
        self.moved.as_ref().filter(|[old, _]| old.matches(target)).map_or(target, |[_, new]| new)
    }

    pub(crate) fn has_template(&self, template: &str) -> bool {
        self.index.templates.contains(template)
    }

    /// Returns the templates that the folder has paid for. A live `target` ignores sandbox ones.
    pub(crate) fn paid_templates(&self, target: &Target) -> BTreeSet<&str> {
        let counted = self.index.paid_templates.iter().filter(|it| it.1 || !target.is_live());
        counted.map(|(template, _)| template.as_str()).collect()
    }

    /// Returns whether the key is erased, but a killed command has left its older lines in the file.
    pub(crate) fn is_unscrubbed(&self, key: &str) -> bool {
        self.index.offsets.get_index_of(key).is_some_and(|it| self.index.unscrubbed.contains(&it))
    }

    pub(crate) fn keys(&self) -> impl Iterator<Item = &str> {
        self.index.offsets.keys().map(|key| &**key)
    }

    pub(crate) fn has(&self, key: &str) -> bool {
        self.index.offsets.contains_key(key)
    }

    pub(crate) fn get(&self, key: &str) -> Result<Option<KeyRecord>> {
        let Some(offset) = self.index.offsets.get(key) else { return Ok(None) };
        let mut record = jsonl::read_at::<StoredLine>(self.file()?, *offset)?.record;
        for account in
            record.iter_mut().flat_map(KeyRecord::accounts_mut).filter(|_| self.moved.is_some())
        {
            account.target = self.after_move(&account.target).clone();
        }
        Ok(record)
    }

    pub(crate) fn records(&self) -> impl Iterator<Item = Result<KeyRecord>> {
        self.keys().filter_map(|key| self.get(key).transpose())
    }

    /// Returns the record of the key whose PDF has this name.
    pub(crate) fn owner(&self, name: &str) -> Result<Option<KeyRecord>> {
        let matches = |own: &str| {
            own == name
                || (own.to_lowercase() == name.to_lowercase()
                    && directory::ignores_case(&self.folder))
        };
        for index in self.index.owners.get(name.to_lowercase().as_str()).into_iter().flatten() {
            let record = self.get(self.index.offsets.get_index(*index).map_or("", |it| it.0))?;
            if record.as_ref().and_then(|it| it.pdf.as_ref()).is_some_and(|pdf| matches(&pdf.name))
            {
                return Ok(record);
            }
        }
        Ok(None)
    }
}

/// A locked report, which no other command can change.
pub(crate) struct ReportGuard<'a>(&'a mut Report);

impl ReportGuard<'_> {
    /// Stores `record` for its key, and deletes the PDFs and values that it marks as erased.
    pub(crate) fn put(&mut self, mut record: KeyRecord) -> Result<()> {
        record.scrub();
        record.delete_erased_pdfs(&self.folder)?;
        let (mut file, mut text) = (self.file()?, Vec::new());
        jsonl::write(&record, &mut text)?;
        if let Some(offset) = self.index.offsets.get(record.key.as_str())
            && spool::line_at(file, *offset)? == text
        {
            return Ok(());
        }
        // A kill or a full disk can tear the last line.
        if file.metadata()?.len() > self.index.position.offset {
            text.insert(0, b'\n');
        }
        file.write_all(&text)
            .with_context(|| format!("cannot write to {}", self.path().display()))?;
        self.0.file.as_ref().map_or(Ok(()), |file| self.0.index.catch_up(file))
    }

    /// Merges the ledger facts of `other`, a copy of a record, into the stored one, and returns that.
    pub(crate) fn merge(&mut self, other: &KeyRecord) -> Result<KeyRecord> {
        let mut record = self.get(&other.key)?.unwrap_or_else(|| other.clone());
        other.accounts().for_each(|account| record.merge(account));
        let key = record.key.clone();
        self.put(record)?;
        self.get(&key)?.context("a record that was just written is not there")
    }

    /// Removes the temporary files of killed processes, and returns whether a run is active.
    pub(crate) fn remove_stale(&self) -> bool {
        directory::remove_stale(&self.folder)
    }

    pub(crate) fn staging(&self) -> Result<Staging> {
        Staging::new(&self.folder)
            .with_context(|| format!("cannot write to {}", self.folder.display()))
    }

    /// Rewrites the report with only the latest line of each key, in the same order.
    pub(crate) fn close(self) -> Result<()> {
        self.rewrite(std::iter::empty(), Some)
    }

    /// Rewrites the report with one line for each key that `change` keeps, starting with `first`.
    pub(crate) fn rewrite(
        self,
        first: impl Iterator<Item = Result<String>>,
        mut change: impl FnMut(KeyRecord) -> Option<KeyRecord>,
    ) -> Result<()> {
        self.remove_stale();
        let new = self.new_file()?;
        let mut out = BufWriter::new(new.as_file());
        let (mut is_written, mut erased) = (vec![false; self.index.offsets.len()], HashSet::new());
        for key in first.chain(self.keys().map(|key| Ok(key.to_owned()))) {
            let key = key?;
            if let Some(index) = self.index.offsets.get_index_of(key.as_str())
                && !std::mem::replace(&mut is_written[index], true)
                && let Some(record) = self.get(&key)?.and_then(&mut change)
            {
                let payments = record.payments().filter(|(_, it)| it.is_erased);
                erased.extend(payments.filter_map(|(_, it)| it.pdf_sha256));
                jsonl::write(&record, &mut out)?;
            }
        }
        out.flush()?;
        drop(out);
        self.delete_orphans(&erased)?;
        self.replace_with(new)
    }

    /// Creates a temporary file with the report's permissions, which may have been restricted.
    fn new_file(&self) -> Result<NamedTempFile> {
        let new = directory::temporary(&self.folder)?;
        new.as_file().set_permissions(self.file()?.metadata()?.permissions())?;
        Ok(new)
    }

    /// Replaces the report with `new` atomically.
    fn replace_with(self, new: NamedTempFile) -> Result<()> {
        new.as_file().sync_all()?;
        // Windows cannot replace a file that is open.
        self.0.file.take_if(|_| cfg!(windows));
        new.persist(self.path())?;
        // The report's and the PDFs' renames must survive a power cut, where directories can be synced.
        _ = File::open(&self.folder).and_then(|folder| folder.sync_all());
        (self.0.file, self.0.index) = (Some(self.open(false)?), Index::default());
        Ok(())
    }
}

impl Deref for ReportGuard<'_> {
    type Target = Report;

    fn deref(&self) -> &Report {
        self.0
    }
}

impl Drop for ReportGuard<'_> {
    fn drop(&mut self) {
        self.0.file.as_ref().inspect(|file| _ = file.unlock());
    }
}
