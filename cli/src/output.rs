//! What a command prints: data on standard output, and talk on standard error.

use std::io::{self, IsTerminal, Write};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::{env, iter};

use anyhow::{Result, ensure};
use serde::Serialize;

/// The exit code when something failed, or is in doubt.
pub(crate) const NOT_DONE: u8 = 1;
/// The exit code for bad usage or input. Nothing was sent that could be billed.
pub(crate) const BAD_USAGE: u8 = 2;

/// An API key is `pp_`, an environment, `_` and a secret of 32 characters. One may be pasted short.
const SHORTEST_SECRET: usize = 24;

/// Like `eprintln!`, but a closed pipe doesn't end a run that is paying for documents.
macro_rules! say {
    ($($text:tt)+) => { $crate::output::say_line(&format!($($text)+)) };
}
pub(crate) use say;

pub(crate) fn say_line(text: &str) {
    _ = writeln!(io::stderr(), "{}", printable(text));
}

/// Standard output. A write never fails, so that no command stops halfway. `main` tells of it at the end.
pub(crate) struct Stdout;

static STDOUT_FAILURE: OnceLock<io::Error> = OnceLock::new();

impl Stdout {
    pub(crate) fn line(text: &str) {
        _ = writeln!(Self, "{text}");
    }

    /// JSON may hold DEL and the C1 controls raw in its strings, and a terminal acts on those.
    pub(crate) fn json_line(json: &str) {
        let mut line = String::with_capacity(json.len());
        for character in json.chars() {
            match character {
                '\u{7f}'..='\u{9f}' => line += &format!("\\u{:04x}", u32::from(character)),
                // In valid JSON, this can only be white space.
                '\t' => line.push(' '),
                other => line.push(other),
            }
        }
        Self::line(&line);
    }

    /// Why some output was lost. A closed pipe is no failure: its reader has had enough.
    pub(crate) fn failure() -> Option<&'static io::Error> {
        STDOUT_FAILURE.get().filter(|error| error.kind() != io::ErrorKind::BrokenPipe)
    }
}

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if let Err(error) = io::stdout().write_all(bytes) {
            _ = STDOUT_FAILURE.set(error);
        }
        Ok(bytes.len())
    }

    /// All that is written ends with a line, which flushes it.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Output {
    pub(crate) json: bool,
}

impl Output {
    /// Prints `data` as one line of JSON with `--json`, and else `text`.
    pub(crate) fn data(self, data: &impl Serialize, text: impl AsRef<str>) {
        if self.json {
            Stdout::json_line(&serde_json::json!(data).to_string());
        } else if !text.as_ref().is_empty() {
            Stdout::line(&printable(text.as_ref()));
        }
    }
}

/// Lines of a label and a value, with the values in one column.
pub(crate) fn table(rows: &[(&str, String)]) -> String {
    let width = rows.iter().map(|(label, _)| label.len()).max().unwrap_or(0);
    let rows = rows.iter().filter(|(_, value)| !value.is_empty());
    Vec::from_iter(rows.map(|(label, value)| format!("{label:width$}  {value}"))).join("\n")
}

/// The first few of `all`, with commas between, and how many more there are.
pub(crate) fn some_of(all: impl ExactSizeIterator<Item = String>) -> String {
    const SHOWN: usize = 20;
    let more = all.len().checked_sub(SHOWN).filter(|more| *more > 0);
    let more = more.map(|more| format!("and {more} more, which --json lists"));
    Vec::from_iter(all.take(SHOWN).chain(more)).join(", ")
}

/// Text from a file or a server must not be able to steer the terminal.
pub(crate) fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n', "\u{fffd}")
}

pub(crate) fn error(error: &(dyn std::error::Error + 'static)) {
    say!("error: {}", without_secrets(&describe(error)));
}

/// An error with those of its causes that add something.
pub(crate) fn describe(error: &(dyn std::error::Error + 'static)) -> String {
    // The library's error tells its whole story itself.
    let errors =
        iter::successors(Some(error), |it| it.source().filter(|_| !it.is::<polipage::Error>()));
    let causes = errors.map(ToString::to_string);
    causes.fold(error.to_string(), |text, cause| {
        if text.contains(&cause) { text } else { format!("{text}: {cause}") }
    })
}

/// What a job file adds to the arguments.
static FROM_JOB_FILE: Mutex<Vec<String>> = Mutex::new(Vec::new());

/// Makes [`without_secrets`] treat these texts as arguments.
pub(crate) fn hide_secrets_in(texts: impl IntoIterator<Item = String>) {
    FROM_JOB_FILE.lock().unwrap_or_else(PoisonError::into_inner).extend(texts);
}

/// A message may quote any argument. In the wrong place, that may be a database's URL, an API key or
/// the link to a PDF.
pub(crate) fn without_secrets(text: &str) -> String {
    let mut text = text.to_owned();
    let typed = env::args_os().map(|argument| argument.to_string_lossy().into_owned());
    for argument in
        typed.chain(FROM_JOB_FILE.lock().unwrap_or_else(PoisonError::into_inner).clone())
    {
        let login = argument
            .rsplit_once('@')
            .map(|(before, _)| before.split_once("//").map_or(before, |it| it.1));
        if let Some((_, password)) = login.and_then(|login| login.split_once(':')) {
            text = text.replace(&format!(":{password}@"), ":<hidden>@");
        }
        if let Some((_, rest)) = argument.split_once("password=") {
            text = text.replace(&format!("password={rest}"), "password=<hidden>");
        }
        for api_key in api_keys_in(&argument) {
            text = text.replace(api_key, "pp_<hidden>");
        }
        if let Some((_, query)) = argument.split_once('?').filter(|it| it.0.contains("://")) {
            text = text.replace(&format!("?{query}"), "?<hidden>");
        }
    }
    text
}

/// The vendor may change a key's shape, so any long word that starts with `pp_` counts. Within a
/// word, as in `app_invoices_december`, `pp_` counts only before an unbroken part as long as a secret.
fn api_keys_in(argument: &str) -> impl Iterator<Item = &str> {
    let words = argument.split(|c: char| !c.is_ascii_alphanumeric() && !"_-".contains(c));
    words.filter_map(|word| {
        let start = word.find("pp_")?;
        let candidate = &word[start..];
        let is_long_word = start == 0 && word.len() >= SHORTEST_SECRET;
        let has_secret = candidate.split(['_', '-']).any(|part| part.len() >= SHORTEST_SECRET);
        (is_long_word || has_secret).then_some(candidate)
    })
}

/// The flag of a command that deletes or replaces.
#[derive(clap::Args)]
pub(crate) struct Consent {
    /// Don't ask first. Off a terminal, this is required
    #[arg(long, short)]
    yes: bool,
}

impl Consent {
    /// `deed` is what will be done, as in "delete doc_1".
    pub(crate) fn ask(&self, deed: &str) -> Result<()> {
        if self.yes {
            return Ok(());
        }
        ensure!(io::stdin().is_terminal(), "this would {deed}: to go ahead, add --yes");
        ensure!(is_agreed_to(deed)?, "nothing was done");
        Ok(())
    }
}

/// Asks on the terminal.
pub(crate) fn is_agreed_to(deed: &str) -> Result<bool> {
    say!("This will {deed}. Go ahead? [y/N]");
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(["y", "yes"].contains(&&*answer.trim().to_lowercase()))
}
