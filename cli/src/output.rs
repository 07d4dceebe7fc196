//! Command output: data goes to standard output, and messages go to standard error.

use std::io::{self, IsTerminal, Write};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::{env, iter};

use anyhow::{Result, ensure};
use serde::Serialize;

/// The exit code when something failed, or is in doubt.
pub(crate) const EXIT_FAILURE: u8 = 1;
/// The exit code for bad usage or input. Nothing was sent that could be billed.
pub(crate) const EXIT_USAGE: u8 = 2;

/// The shortest secret in `pp_ENVIRONMENT_SECRET` to hide. It has 32 characters, but may be cut off.
const SHORTEST_SECRET: usize = 24;

/// Prints like `eprintln!`, except that a closed pipe cannot end a run that is paying for documents.
macro_rules! say {
    ($($text:tt)+) => { $crate::output::say_line(&format!($($text)+)) };
}
pub(crate) use say;

pub(crate) fn say_line(text: &str) {
    _ = writeln!(io::stderr(), "{}", printable(text));
}

/// Standard output that never fails a write, so no command stops halfway. `main` reports it at exit.
pub(crate) struct Stdout;

static STDOUT_FAILURE: OnceLock<io::Error> = OnceLock::new();

impl Stdout {
    pub(crate) fn line(text: &str) {
        _ = writeln!(Self, "{text}");
    }

    /// Prints a line of JSON, escaping DEL and the C1 controls, which JSON allows and terminals act on.
    pub(crate) fn json_line(json: &str) {
        let mut line = String::with_capacity(json.len());
        for character in json.chars() {
            match character {
                '\u{7f}'..='\u{9f}' => line += &format!("\\u{:04x}", u32::from(character)),
                // In valid JSON, a raw tab can only be white space.
                '\t' => line.push(' '),
                other => line.push(other),
            }
        }
        Self::line(&line);
    }

    /// Returns the error that lost some output. A closed pipe is ignored: its reader wanted no more.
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

    /// Does nothing, because all output ends with a newline, which flushes standard output.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Output {
    pub(crate) json: bool,
}

impl Output {
    /// Prints `data` as one line of JSON with `--json`, and `text` otherwise.
    pub(crate) fn data(self, data: &impl Serialize, text: impl AsRef<str>) {
        if self.json {
            Stdout::json_line(&serde_json::json!(data).to_string());
        } else if !text.as_ref().is_empty() {
            Stdout::line(&printable(text.as_ref()));
        }
    }
}

/// Formats one label and value per line, with the values aligned. Empty values are skipped.
pub(crate) fn table(rows: &[(&str, String)]) -> String {
    let width = rows.iter().map(|(label, _)| label.len()).max().unwrap_or(0);
    let rows = rows.iter().filter(|(_, value)| !value.is_empty());
    Vec::from_iter(rows.map(|(label, value)| format!("{label:width$}  {value}"))).join("\n")
}

/// Joins the first few items of `all` with commas, and says how many more there are.
pub(crate) fn short_list(all: impl ExactSizeIterator<Item = String>) -> String {
    const SHOWN: usize = 20;
    let more = all.len().checked_sub(SHOWN).filter(|more| *more > 0);
    let more = more.map(|more| format!("and {more} more, which --json lists"));
    Vec::from_iter(all.take(SHOWN).chain(more)).join(", ")
}

/// Replaces control characters, so that text from a file or a server cannot control the terminal.
pub(crate) fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n', "\u{fffd}")
}

pub(crate) fn error(error: &(dyn std::error::Error + 'static)) {
    say!("error: {}", redact(&describe(error)));
}

/// Formats an error, followed by each cause that its message does not already include.
pub(crate) fn describe(error: &(dyn std::error::Error + 'static)) -> String {
    // The library's error message already includes its causes.
    let errors =
        iter::successors(Some(error), |it| it.source().filter(|_| !it.is::<polipage::Error>()));
    let causes = errors.map(ToString::to_string);
    causes.fold(error.to_string(), |text, cause| {
        if text.contains(&cause) { text } else { format!("{text}: {cause}") }
    })
}

/// The text of the job file, which may contain secrets just as the arguments may.
static FROM_JOB_FILE: Mutex<Vec<String>> = Mutex::new(Vec::new());

/// Makes [`redact`] treat these texts as arguments.
pub(crate) fn add_secrets(texts: impl IntoIterator<Item = String>) {
    FROM_JOB_FILE.lock().unwrap_or_else(PoisonError::into_inner).extend(texts);
}

/// Hides the secrets of the arguments in `text`. A message may quote a misplaced argument, which
/// could be a database URL, an API key or the link to a PDF.
pub(crate) fn redact(text: &str) -> String {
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

/// Finds likely API keys. Their format may change, so any long word starting with `pp_` counts.
/// Inside a word (`app_invoices_december`), `pp_` counts only before a part as long as a secret.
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

/// The `--yes` flag of a command that deletes or replaces something.
#[derive(clap::Args)]
pub(crate) struct Confirm {
    /// Don't ask first. Required without a terminal
    #[arg(long, short)]
    yes: bool,
}

impl Confirm {
    /// Asks for confirmation unless `--yes` was given. `action` is a phrase such as "delete doc_1".
    pub(crate) fn ask(&self, action: &str) -> Result<()> {
        if self.yes {
            return Ok(());
        }
        ensure!(io::stdin().is_terminal(), "this would {action}: to go ahead, add --yes");
        ensure!(prompt(action)?, "nothing was done");
        Ok(())
    }
}

/// Asks on the terminal whether to go ahead with `action`.
pub(crate) fn prompt(action: &str) -> Result<bool> {
    say!("This will {action}. Go ahead? [y/N]");
    let mut reply = String::new();
    io::stdin().read_line(&mut reply)?;
    Ok(["y", "yes"].contains(&&*reply.trim().to_lowercase()))
}
