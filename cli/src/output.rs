//! What a command prints: data on standard output, and talk on standard error.

use std::io::{self, IsTerminal};
use std::{env, iter};

use anyhow::{Result, ensure};
use serde::Serialize;

/// Like `println!` and `eprintln!`, but a closed pipe doesn't end a run that is paying for documents.
macro_rules! say {
    ($stream:ident, $($text:tt)+) => {{
        use std::io::Write as _;
        _ = writeln!(std::io::$stream(), $($text)+);
    }};
}
pub(crate) use say;

#[derive(Clone, Copy)]
pub(crate) struct Output {
    pub(crate) json: bool,
}

impl Output {
    /// Prints `data` as one line of JSON with `--json`, and else `text`.
    pub(crate) fn data(self, data: &impl Serialize, text: impl AsRef<str>) {
        if self.json {
            say!(stdout, "{}", serde_json::json!(data));
        } else if !text.as_ref().is_empty() {
            say!(stdout, "{}", printable(text.as_ref()));
        }
    }
}

/// Lines of a label and a value, with the values in one column.
pub(crate) fn table(rows: &[(&str, String)]) -> String {
    let width = rows.iter().map(|(label, _)| label.len()).max().unwrap_or(0);
    let rows = rows.iter().filter(|(_, value)| !value.is_empty());
    Vec::from_iter(rows.map(|(label, value)| format!("{label:width$}  {value}"))).join("\n")
}

/// Text from a file or a server must not be able to steer the terminal.
fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n', "\u{fffd}")
}

/// A word as a POSIX shell takes it, for a command that the user may paste.
pub(crate) fn shell_word(word: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "-_./+:@%".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word.to_owned();
    }
    format!("'{}'", word.replace('\'', r"'\''"))
}

pub(crate) fn error(error: &(dyn std::error::Error + 'static)) {
    say!(stderr, "error: {}", printable(&without_passwords(&describe(error))));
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

/// A message may quote any argument, and a database's URL in the wrong place is one.
pub(crate) fn without_passwords(text: &str) -> String {
    let mut text = text.to_owned();
    for argument in env::args_os() {
        let argument = argument.to_string_lossy();
        let login = argument
            .rsplit_once('@')
            .map(|(before, _)| before.split_once("//").map_or(before, |it| it.1));
        if let Some((_, password)) = login.and_then(|login| login.split_once(':')) {
            text = text.replace(&format!(":{password}@"), ":<hidden>@");
        }
        if let Some((_, rest)) = argument.split_once("password=") {
            text = text.replace(&format!("password={rest}"), "password=<hidden>");
        }
    }
    text
}

/// The flag of a command that deletes.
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
        say!(stderr, "This will {}. Go ahead? [y/N]", printable(deed));
        let mut answer = String::new();
        io::stdin().read_line(&mut answer)?;
        ensure!(["y", "yes"].contains(&&*answer.trim().to_lowercase()), "nothing was deleted");
        Ok(())
    }
}
