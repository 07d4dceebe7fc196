//! Reads JSON Lines or a JSON array.

use std::io;
use std::rc::Rc;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::text::RowBuffer;
use crate::values::columns::Columns;
use crate::values::record::{Record, Sink};
use crate::values::tree;

/// Reads the rows one at a time, parsing the array's punctuation here so that each row has a line.
pub(crate) fn read(mut text: RowBuffer, sink: Sink<'_, Record>) -> Result<()> {
    let columns = &mut Rc::default();
    if !take(&mut text, b'[')? {
        while next_byte(&mut text)?.is_some() {
            sink(object(&mut text, columns)?)?;
        }
        return Ok(());
    }
    if !take(&mut text, b']')? {
        sink(object(&mut text, columns)?)?;
        while take(&mut text, b',')? {
            sink(object(&mut text, columns)?)?;
        }
        ensure!(
            take(&mut text, b']')?,
            "line {}: bad JSON: expected `,` or `]` after a row",
            text.line()
        );
    }
    ensure!(
        next_byte(&mut text)?.is_none(),
        "line {}: bad JSON: there is more after the array's `]`",
        text.line()
    );
    Ok(())
}

/// Reads one row. `columns` are the previous record's, and are reused if the names are the same.
fn object(text: &mut RowBuffer, columns: &mut Rc<Columns>) -> Result<Record> {
    let (first, line) = (next_byte(text)?, text.line());
    ensure!(
        first == Some(b'{'),
        "line {line}: bad JSON: expected a row, starting with `{{`: JSON has no comments, and no comma after the last row"
    );
    match IgnoredAny::deserialize(&mut serde_json::Deserializer::from_reader(&mut *text)) {
        Ok(_) => {}
        Err(error) if error.is_io() => return Err(io::Error::from(error).into()),
        Err(error) => {
            // Serde counts lines from the start of the row.
            let message = error.to_string();
            let problem =
                message.rsplit_once(" at line ").map_or(&*message, |(problem, _)| problem);
            match error.line() as u64 {
                within @ 2.. if !error.is_eof() => {
                    bail!("line {line}: bad JSON: {problem}, noticed on line {}", line + within - 1)
                }
                _ => bail!("line {line}: bad JSON: {problem}"),
            }
        }
    }
    let (_, json) = text.take_row(text.buffered())?;
    let members = tree::members(&json).with_context(|| format!("line {line}: bad JSON"))?;
    let (names, cells): (Vec<_>, _) = members.into_iter().unzip();
    if columns.names() != names {
        *columns = Rc::new(Columns::new(names));
    }
    Ok(Record { line, columns: Rc::clone(columns), cells, json: Some(json), ..Record::default() })
}

/// Skips white space, and returns the next byte without consuming it.
fn next_byte(text: &mut RowBuffer) -> io::Result<Option<u8>> {
    while text.peek()?.is_some_and(|byte| byte.is_ascii_whitespace()) {
        text.skip()?;
    }
    text.peek()
}

fn take(text: &mut RowBuffer, byte: u8) -> io::Result<bool> {
    let is_next = next_byte(text)? == Some(byte);
    if is_next {
        text.skip()?;
    }
    Ok(is_next)
}
