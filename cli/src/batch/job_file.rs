//! `--job`: flags from a TOML file. They join the command line, so one parser checks both.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use clap::parser::ValueSource;
use clap::{Arg, CommandFactory};
use toml::{Table, Value};

use crate::commands::Cli;
use crate::rows;

/// These go from the job file's own folder, so that it works from anywhere.
const PATHS: [&str; 4] = ["rows", "out", "like", "with"];

/// The arguments, with those that their job file adds.
pub(crate) fn expand(mut arguments: Vec<OsString>) -> Result<Vec<OsString>> {
    let command = Cli::command();
    // A mistake is left to the real parse, which has the words for it.
    let matches = command.clone().ignore_errors(true).try_get_matches_from(&arguments);
    let typed = matches.as_ref().ok().and_then(|matches| matches.subcommand_matches("batch"));
    let Some((typed, path)) = typed.and_then(|it| Some((it, it.get_one::<PathBuf>("job")?))) else {
        return Ok(arguments);
    };
    let flags = command.find_subcommand("batch").into_iter().flat_map(clap::Command::get_arguments);
    let flags: Vec<_> = flags.filter(|flag| flag.get_id() != "job").collect();

    let mut added = Vec::new();
    for (name, value) in read(path)? {
        let id = name.replace('-', "_");
        let flag = flags.iter().find(|flag| flag.get_id() == &id).with_context(|| {
            format!(
                "{}: `{name}` is no flag of a batch: see `polipage batch --help`",
                path.display()
            )
        })?;
        if typed.value_source(&id) != Some(ValueSource::CommandLine) {
            let words = words(flag, &value, path.parent().unwrap_or(Path::new("")));
            added.extend(words.with_context(|| format!("{}: `{name}`", path.display()))?);
        }
    }
    let end = arguments.iter().position(|word| word == "--").unwrap_or(arguments.len());
    arguments.splice(end..end, added);
    Ok(arguments)
}

fn read(path: &Path) -> Result<Table> {
    let text = rows::read_whole(path, None).context("--job")?;
    // The parser's own message quotes the line, which may hold a password.
    toml::from_str(&text).map_err(|error| {
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        anyhow!("{}: line {}: {}", path.display(), before.split('\n').count(), error.message())
    })
}

fn words(flag: &Arg, value: &Value, folder: &Path) -> Result<Vec<OsString>> {
    let (id, long) = (flag.get_id().as_str(), flag.get_long().unwrap_or_default());
    let takes_pairs =
        flag.get_value_names().is_some_and(|names| names.iter().any(|it| it.contains('=')));
    let texts = match value {
        Value::Boolean(is_set) if !flag.get_action().takes_values() => {
            return Ok(Vec::from_iter(is_set.then(|| format!("--{long}").into())));
        }
        Value::Array(values) => values.iter().map(text).collect::<Result<_>>()?,
        Value::Table(fields) if takes_pairs => {
            let pairs =
                fields.iter().map(|(column, field)| Ok(format!("{column}={}", text(field)?)));
            pairs.collect::<Result<_>>()?
        }
        value => vec![text(value)?],
    };
    let words = texts.into_iter().map(|text| {
        let mut word =
            OsString::from(if flag.is_positional() { String::new() } else { format!("--{long}=") });
        match text.strip_prefix("sqlite://").filter(|_| id == "ledger") {
            Some(file) => word.extend(["sqlite://".into(), folder.join(file).into_os_string()]),
            // A sheet's name gets the folder too. The lookup takes its last part if there is no such file.
            None if id == "lookup"
                && let Some((column, source)) = text.split_once('=') =>
            {
                word.extend([
                    format!("{column}=").into(),
                    folder.join(source.trim()).into_os_string(),
                ]);
            }
            None if PATHS.contains(&id) && text != "-" => word.push(folder.join(text)),
            None => word.push(text),
        }
        word
    });
    Ok(words.collect())
}

fn text(value: &Value) -> Result<String> {
    match value {
        Value::String(text) => Ok(text.clone()),
        Value::Integer(number) => Ok(number.to_string()),
        _ => bail!("write its value as text in quotes"),
    }
}
