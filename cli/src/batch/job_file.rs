//! `--job`: flags from a TOML file. They join the command line, so one parser checks both.

use std::ffi::{OsStr, OsString};
use std::fmt::Display;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, CommandFactory};
use polipage_rows::fold;
use toml::{Table, Value};

use crate::accept::Risk;
use crate::commands::Cli;
use crate::output;
use crate::record::url_escape;

/// The flags whose paths are relative to the job file's folder, so that it works from anywhere.
const PATHS: [&str; 4] = ["rows", "out", "like", "with"];
/// The flags whose command-line values add to the job file's. Any other flag replaces the file's.
const ADDITIVE: [&str; 10] =
    ["skip", "where", "total", "sum", "require", "optional", "accept", "carry", "map", "lookup"];
/// The flags that pay again. A job file applies to every run, so it may not set them.
const PAYING_AGAIN: [&str; 2] = ["retry_in_doubt", "render_forgotten"];

/// Adds the job file's flags to `arguments`. Commands other than `batch` take only its ledger.
pub(crate) fn expand(mut arguments: Vec<OsString>) -> Result<Vec<OsString>> {
    let command = Cli::command();
    // The real parse reports usage errors, with a proper message.
    let Ok(matches) = command.clone().ignore_errors(true).try_get_matches_from(&arguments) else {
        return Ok(arguments);
    };
    let is_a_batch = matches.subcommand_name() == Some("batch");
    let mut typed = &matches;
    while let Some((_, below)) = typed.subcommand() {
        typed = below;
    }
    let Ok(Some(path)) = typed.try_get_one::<PathBuf>("job") else { return Ok(arguments) };
    let flags = command.find_subcommand("batch").into_iter().flat_map(clap::Command::get_arguments);
    let flags: Vec<_> = flags.filter(|flag| flag.get_id() != "job").collect();

    let mut added = Vec::new();
    for (name, value) in read(path)? {
        let id = name.replace('-', "_");
        let flag = flags.iter().find(|flag| flag.get_id() == &id).with_context(|| {
            format!("{}: `{name}` is not a batch flag: see `polipage batch --help`", path.display())
        })?;
        if is_a_batch || id == "ledger" {
            let values = to_args(flag, &value, typed, path.parent().unwrap_or(Path::new("")));
            added.extend(values.with_context(|| format!("{}: `{name}`", path.display()))?);
        }
    }
    let end = arguments.iter().position(|word| word == "--").unwrap_or(arguments.len());
    arguments.splice(end..end, added);
    Ok(arguments)
}

fn read(path: &Path) -> Result<Table> {
    let text = polipage_rows::read_to_string(path, None).context("--job")?;
    output::add_secrets(text.lines().map(str::to_owned));
    // The parser's own message quotes the line, which may contain a password.
    toml::from_str(&text).map_err(|error| {
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        anyhow!("{}: line {}: {}", path.display(), before.split('\n').count(), error.message())
    })
}

/// Returns the arguments that one entry of the job file adds to the command line.
fn to_args(flag: &Arg, value: &Value, typed: &ArgMatches, folder: &Path) -> Result<Vec<OsString>> {
    let (id, long) = (flag.get_id().as_str(), flag.get_long().unwrap_or_default());
    let is_typed = typed.value_source(id) == Some(ValueSource::CommandLine);
    let takes_pairs =
        flag.get_value_names().is_some_and(|names| names.iter().any(|it| it.contains('=')));
    let mut texts = match value {
        Value::Boolean(is_set) if !flag.get_action().takes_values() => {
            ensure!(!(*is_set && PAYING_AGAIN.contains(&id)), not_allowed(format!("--{long}")));
            return Ok(Vec::from_iter((*is_set && !is_typed).then(|| format!("--{long}").into())));
        }
        Value::Array(values) => values.iter().map(text).collect::<Result<_>>()?,
        Value::Table(fields) if takes_pairs => {
            let pairs =
                fields.iter().map(|(column, field)| Ok(format!("{column}={}", text(field)?)));
            pairs.collect::<Result<_>>()?
        }
        value => vec![text(value)?],
    };
    output::add_secrets(texts.clone());
    texts.iter().try_for_each(|text| check(id, text))?;

    if is_typed {
        let own = typed.get_raw(id).into_iter().flatten();
        let own: Vec<_> = own.map(|it| it.to_string_lossy().into_owned()).collect();
        if id == "where" {
            check_narrows(&texts, &own)?;
        }
        let is_replaced = |text: &String| own.iter().any(|it| subject(id, it) == subject(id, text));
        texts.retain(|text| ADDITIVE.contains(&id) && !is_replaced(text));
    }
    let prefix = if flag.is_positional() { String::new() } else { format!("--{long}=") };
    let word =
        |text: &String| [OsString::from(&prefix), resolved(id, text, folder)].join(OsStr::new(""));
    Ok(texts.iter().map(word).collect())
}

fn not_allowed(flag: impl Display) -> String {
    format!(
        "it pays for keys again, so it is not allowed in a job file: pass {flag} to the one run that needs it"
    )
}

fn check(id: &str, text: &str) -> Result<()> {
    let risk = Risk::from_name(text).ok().filter(|_| id == "accept");
    if let Some(risk) = risk.filter(|risk| risk.pays_again()) {
        bail!(not_allowed(risk));
    }
    // A password in a value such as a folder or a template name would be written to disk.
    let is_a_login = text.contains("postgres") && output::redact(text) != text;
    ensure!(
        id == "ledger" || !is_a_login,
        "it has a database password, which only `ledger` may have"
    );
    Ok(())
}

/// Returns what a value applies to. A command-line value replaces the file's with the same subject.
fn subject(id: &str, text: &str) -> String {
    match id {
        "where" | "lookup" => fold(text.split('=').next().unwrap_or_default()),
        "map" => text.rsplit('=').next().unwrap_or_default().trim().to_owned(),
        _ => text.to_owned(),
    }
}

/// Rejects a typed `--where` that adds a value for a column, since that would let more rows in.
fn check_narrows(in_file: &[String], typed: &[String]) -> Result<()> {
    let value = |text: &str| text.split_once('=').map(|(_, value)| fold(value));
    for own in typed {
        let mut rules = in_file.iter().filter(|it| subject("where", it) == subject("where", own));
        let Some(first) = rules.clone().next() else { continue };
        ensure!(
            rules.any(|rule| value(rule) == value(own)),
            "it has {first:?}, which leaves out every row of --where {own:?}: both must match, so use another job file"
        );
    }
    Ok(())
}

/// Makes the path in a value, if it has one, relative to the job file's folder.
fn resolved(id: &str, text: &str, folder: &Path) -> OsString {
    if let Some(rest) = text.trim().strip_prefix("sqlite:").filter(|_| id == "ledger") {
        let file = Path::new(&url_escape(folder)).join(rest.strip_prefix("//").unwrap_or(rest));
        return format!("sqlite://{}", file.display()).into();
    }
    match text.split_once('=').filter(|_| id == "lookup") {
        // A sheet name is prefixed too. The lookup uses the last part if there is no such file.
        Some((column, source)) => {
            [column.into(), folder.join(source.trim()).into_os_string()].join(OsStr::new("="))
        }
        None if PATHS.contains(&id) && text != "-" => folder.join(text).into(),
        None => text.into(),
    }
}

fn text(value: &Value) -> Result<String> {
    match value {
        Value::String(text) => Ok(text.clone()),
        Value::Integer(number) => Ok(number.to_string()),
        _ => bail!("write its value as text in quotes"),
    }
}
