//! JSON Lines, and a JSON array.

use std::collections::BTreeMap;
use std::io;

use anyhow::{Result, anyhow, bail, ensure};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::source::Source;
use super::{Row, Visit};

/// The array's own punctuation is read here, so that each row has a line and none waits in memory.
pub(super) fn read(mut source: Source, key: &str, visit: Visit<'_>) -> Result<()> {
    if !take(&mut source, b'[')? {
        while next_byte(&mut source)?.is_some() {
            visit(object(&mut source, key)?)?;
        }
        return Ok(());
    }
    if !take(&mut source, b']')? {
        visit(object(&mut source, key)?)?;
        while take(&mut source, b',')? {
            visit(object(&mut source, key)?)?;
        }
        ensure!(
            take(&mut source, b']')?,
            "line {}: bad JSON: expected `,` or `]` after a row",
            source.line()
        );
    }
    ensure!(
        next_byte(&mut source)?.is_none(),
        "line {}: bad JSON: there is more after the array's `]`",
        source.line()
    );
    Ok(())
}

/// The outer error ends the reading. The inner one is only this row's.
fn object(source: &mut Source, key: &str) -> Result<Result<Row>> {
    let (first, line) = (next_byte(source)?, source.line());
    ensure!(
        first == Some(b'{'),
        "line {line}: bad JSON: expected a row, starting with `{{`: JSON has no comments, and no comma after the last row"
    );
    match IgnoredAny::deserialize(&mut serde_json::Deserializer::from_reader(&mut *source)) {
        Ok(_) => {}
        Err(error) if error.is_io() => return Err(io::Error::from(error).into()),
        Err(error) => {
            // Serde counts lines from the start of the row.
            let text = error.to_string();
            let problem = text.rsplit_once(" at line ").map_or(&*text, |(problem, _)| problem);
            match error.line() as u64 {
                within @ 2.. if !error.is_eof() => {
                    bail!("line {line}: bad JSON: {problem}, noticed on line {}", line + within - 1)
                }
                _ => bail!("line {line}: bad JSON: {problem}"),
            }
        }
    }
    let (_, data) = source.cut(source.kept())?;
    Ok(key_of(&data, key)
        .map(|key| Row { line, key, data })
        .map_err(|problem| anyhow!("line {line}: {problem}")))
}

/// A number is a key too, with its digits as written.
fn key_of(data: &str, key: &str) -> Result<String> {
    let fields: BTreeMap<String, &RawValue> = serde_json::from_str(data)?;
    let Some(value) = fields.get(key).map(|value| value.get()) else {
        let names: Vec<_> = fields.keys().take(10).map(|name| format!("{name:.40}")).collect();
        bail!("the key `{key}` is missing: the row's fields are {names:?}");
    };
    match value.as_bytes() {
        b"null" => bail!("the key `{key}` is missing"),
        [b'"', ..] => Ok(serde_json::from_str(value)?),
        [b'-' | b'0'..=b'9', ..] => Ok(value.to_owned()),
        _ => bail!("the key `{key}` must be text or a number"),
    }
}

/// The next byte that is not white space, left unread.
fn next_byte(source: &mut Source) -> io::Result<Option<u8>> {
    while source.peek()?.is_some_and(|byte| byte.is_ascii_whitespace()) {
        source.skip()?;
    }
    source.peek()
}

fn take(source: &mut Source, byte: u8) -> io::Result<bool> {
    let is_next = next_byte(source)? == Some(byte);
    if is_next {
        source.skip()?;
    }
    Ok(is_next)
}
