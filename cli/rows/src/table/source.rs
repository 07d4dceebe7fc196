//! The records of a file of any kind.

use anyhow::{Result, ensure};

use super::body::{PassedOver, Table};
use super::header::{self, Header, TITLE_LINES};
use super::sheet;
use super::wanted::Wanted;
use crate::formats::delimited::{self, Layout};
use crate::formats::input::{Input, TextFile};
use crate::formats::json;
use crate::formats::text::HEAD_BYTES;
use crate::problems::Problems;
use crate::values::record::{Record, Sink};

/// Gives `sink` each record, with all of its columns.
pub(crate) fn read(
    input: Input,
    wanted: &Wanted<'_>,
    problems: &Problems,
    sink: Sink<'_, Record>,
) -> Result<PassedOver> {
    let file = match input {
        Input::Workbook(mut workbook) => return sheet::read(&mut workbook, wanted, problems, sink),
        Input::Text(path, bytes) => TextFile::start(&path, bytes, wanted.encoding)?,
    };
    ensure!(wanted.sheet.is_none(), "--sheet is for a workbook, and this is text: leave it out");
    if file.is_json {
        return json::read(file.into_text(), sink).map(|()| PassedOver::default());
    }
    let (header, layout) = find_header(&file.head, wanted)?;
    let mut table = Table::new(header, wanted, problems, sink)?;
    delimited::read(file.into_text(), &layout, &wanted.accepted, &mut |line| table.add(line))?;
    Ok(table.finish())
}

/// The header also tells the separator.
fn find_header(head: &[u8], wanted: &Wanted<'_>) -> Result<(Header, Layout)> {
    let (lines, starts) = delimited::first_lines(head, TITLE_LINES + 1)?;
    let found = header::find(&lines, wanted);
    let lacks_a_column = |(_, it): &(_, Header)| wanted.columns().any(|c| it.position(c).is_none());
    let is_unicode = !str::from_utf8(head).is_err_and(|error| error.error_len().is_some());
    ensure!(
        is_unicode || !found.as_ref().map_or(true, lacks_a_column),
        crate::formats::text::NOT_UNICODE
    );

    let start = found.as_ref().map_or(starts.last(), |(index, _)| starts.get(*index));
    ensure!(
        !start.is_some_and(|start| start.is_cut),
        "no header ends within the limit of the file's first {} MiB",
        HEAD_BYTES >> 20
    );

    let (index, header) = found?;
    let cells = &lines[index].cells;
    let layout = Layout {
        start: starts[index],
        width: header.width(),
        key_column: header.position(wanted.key[0]).unwrap_or_default(),
        is_spaced: cells.len() > 1 && cells[1..].iter().all(|cell| cell.shown().starts_with(' ')),
    };
    Ok((header, layout))
}
