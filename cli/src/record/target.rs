//! Where a folder's documents are paid for and recorded: the environment, the base URL and the ledger.

use std::path::{self, Path, PathBuf};

use anyhow::{Result, bail};
use polipage::Client;
use polipage::internal::UrlParts;
use polipage::ledger::{Ledger, Section};
use polipage_rows::words::shell_quote;
use serde::{Deserialize, Serialize};

/// The name of a folder's own ledger. It has no path, so that the folder can move.
const OWN_LEDGER: &str = "ledger.sqlite";
pub(crate) const SANDBOX: &str = "sandbox";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Target {
    pub(crate) environment: String,
    pub(crate) base_url: String,
    /// The ledger's [`NamedLedger::name`].
    pub(crate) ledger: String,
}

impl Target {
    pub(crate) fn of(client: &Client, ledger: &NamedLedger) -> Self {
        let (environment, base_url) = (client.environment(), client.base_url().to_owned());
        Self { environment, base_url, ledger: ledger.name.clone() }
    }

    /// Returns whether documents may be billed here, which is assumed if the environment is unknown.
    pub(crate) fn is_live(&self) -> bool {
        self.environment != SANDBOX
    }

    pub(crate) fn has_own_ledger(&self) -> bool {
        self.ledger == OWN_LEDGER
    }

    /// Returns whether documents here matter to a run in `other`. A live run ignores sandbox ones.
    pub(crate) fn applies_to(&self, other: &Self) -> bool {
        self.is_live() || !other.is_live()
    }

    pub(crate) fn matches(&self, other: &Self) -> bool {
        let Self { environment, base_url, ledger } = self;
        let database = |url| UrlParts::of(url)?.database();
        (environment, base_url) == (&other.environment, &other.base_url)
            && (*ledger == other.ledger
                || database(ledger).is_some_and(|it| Some(it) == database(&other.ledger)))
    }

    /// Describes the environment for use in a message.
    pub(crate) fn environment_name(&self) -> String {
        match self.environment.as_str() {
            "" => "an unknown environment (the API key does not start with `pp_NAME_`)".to_owned(),
            name => format!("`{name}`"),
        }
    }

    /// Fails if `other` is not this target, which is `folder`'s, naming the difference and a fix.
    pub(crate) fn check_matches(&self, other: &Self, folder: &Path) -> Result<()> {
        let Self { environment, base_url, ledger } = self;
        let difference = if self.matches(other) {
            return Ok(());
        } else if *environment != other.environment {
            format!(
                "{}, and this key is for {}: set POLI_PAGE_API_KEY to a key like the folder's",
                self.environment_name(),
                other.environment_name()
            )
        } else if *base_url != other.base_url {
            format!(
                "{base_url}, and this command uses {}: set POLI_PAGE_BASE_URL to that or, if the API has moved, run `polipage ledger move`",
                other.base_url
            )
        } else if ledger == OWN_LEDGER {
            "its own ledger: leave --ledger out".to_owned()
        } else {
            let new =
                if other.has_own_ledger() { "URL".into() } else { shell_quote(&other.ledger) };
            let folder_word = shell_quote(&folder.to_string_lossy());
            let restore = format!("`polipage ledger restore {folder_word} --ledger {new}`");
            if NamedLedger::of(Some(self), None, folder)?.is_missing() {
                format!("a ledger that is no longer at {ledger}: if it has moved, run {restore}")
            } else {
                let ledger = shell_quote(ledger);
                format!(
                    "another ledger: add --ledger {ledger} or, to leave that one, run {restore}"
                )
            }
        };
        bail!("{} has documents of {difference}", folder.display())
    }

    /// Returns this target, with its new base URL if the API has moved, and its ledger section if
    /// available. `url` is from the command line, and supplies the password if it names this ledger.
    pub(super) async fn open(
        mut self,
        url: Option<&str>,
        folder: &Path,
    ) -> (Self, Option<Section>) {
        let given = NamedLedger::new(url, folder).ok();
        let given =
            given.filter(|it| self.matches(&Self { ledger: it.name.clone(), ..self.clone() }));
        let ledger = given.or_else(|| NamedLedger::of(Some(&self), None, folder).ok());
        let open = |target: &Self| ledger.as_ref().and_then(|it| it.section(target).ok().flatten());
        let Some(section) = open(&self) else { return (self, None) };
        match section.entries().moved_to().await {
            Ok(Some(base_url)) if self.is_live() => self.base_url = base_url,
            Ok(_) => return (self, Some(section)),
            Err(_) => return (self, None),
        }
        let section = open(&self);
        (self, section)
    }
}

/// A ledger, with a name that is safe to store in a report.
pub(crate) struct NamedLedger {
    pub(crate) ledger: Ledger,
    /// The name: `ledger.sqlite`, `sqlite://` and an absolute path, or a URL without its password.
    pub(crate) name: String,
    file: Option<PathBuf>,
}

impl NamedLedger {
    /// Returns the ledger at `url`, which is from `--ledger`, or else the folder's own.
    pub(crate) fn new(url: Option<&str>, folder: &Path) -> Result<Self> {
        let own = full_path(&folder.join(OWN_LEDGER));
        let Some(url) = url.map(str::trim) else {
            let ledger = Ledger::sqlite(folder.join(OWN_LEDGER));
            return Ok(Self { ledger, name: OWN_LEDGER.to_owned(), file: Some(own) });
        };
        let ledger = Ledger::open(url)?;
        if let Some(file) = ledger.file().map(full_path) {
            let path = url_escape(&file);
            let name = if file == own { OWN_LEDGER.to_owned() } else { format!("sqlite://{path}") };
            return Ok(Self { ledger, name, file: Some(file) });
        }
        let Some(parts) = UrlParts::of(url) else { bail!("the ledger's URL is not valid") };
        Ok(Self { ledger, name: parts.without_password(), file: None })
    }

    /// Returns the ledger at `url`, or else the one that the folder's `target` records.
    pub(crate) fn of(target: Option<&Target>, url: Option<&str>, folder: &Path) -> Result<Self> {
        let remembered =
            target.map(|target| target.ledger.as_str()).filter(|name| *name != OWN_LEDGER);
        Self::new(url.or(remembered), folder)
    }

    /// Returns the section for `target`, or `None` if the file is missing, as a query would create it.
    pub(crate) fn section(&self, target: &Target) -> Result<Option<Section>> {
        let section = || self.ledger.section(&target.base_url, &target.environment);
        Ok((!self.is_missing()).then(section).transpose()?)
    }

    /// Returns the name to display, which is the path for a folder's own ledger.
    pub(crate) fn shown(&self, folder: &Path) -> String {
        match self.name.as_str() {
            OWN_LEDGER => folder.join(OWN_LEDGER).display().to_string(),
            name => name.to_owned(),
        }
    }

    /// Returns whether opening the ledger would create a new file.
    pub(crate) fn is_missing(&self) -> bool {
        self.file.as_ref().is_some_and(|file| !file.exists())
    }
}

/// Escapes a path for use after `sqlite://`.
pub(crate) fn url_escape(path: &Path) -> String {
    path.to_string_lossy().replace('%', "%25").replace('?', "%3F")
}

/// Returns the canonical form of a path, even if its file does not exist yet.
fn full_path(file: &Path) -> PathBuf {
    let file = path::absolute(file).unwrap_or_else(|_| file.to_owned());
    let real = |known: &Path| Some(known.canonicalize().ok()?.join(file.strip_prefix(known).ok()?));
    // Collecting the components drops the trailing `/` that joining an empty path leaves.
    file.ancestors().find_map(real).unwrap_or_else(|| file.clone()).components().collect()
}
