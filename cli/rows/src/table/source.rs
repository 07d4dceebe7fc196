//! Reads the records of a file of any kind.

use anyhow::{Result, ensure};

use super::body::{PassedOver, Table};
use super::header::{self, Header, TITLE_LINES};
use super::paths::Paths;
use super::sheet;
use super::wanted::Wanted;
use crate::formats::decode::{self, ENCODING_FLAG};
use crate::formats::delimited::{self, Layout};
use crate::formats::input::{Input, TextFile};
use crate::formats::json;
use crate::formats::text::HEAD_BYTES;
use crate::problems::Problems;
use crate::values::record::{Record, Sink};

/// Passes each record to `sink`, with all of its columns.
pub(crate) fn read(
    input: Input,
    wanted: &Wanted<'_>,
    problems: &Problems,
    sink: Sink<'_, Record>,
) -> Result<PassedOver> {
    let file = match input {
        Input::Workbook(mut workbook) => return sheet::read(&mut workbook, wanted, problems, sink),
        Input::Text(path, bytes) => {
            let flag = if wanted.is_for_a_lookup {
                "--lookup COLUMN=FILE,encoding="
            } else {
                ENCODING_FLAG
            };
            TextFile::start(&path, decode::to_utf8(bytes, wanted.encoding, flag), flag)?
        }
    };
    ensure!(wanted.sheet.is_none(), "--sheet is for a workbook, and this is text: leave it out");
    if file.is_json {
        let mut paths = Paths::new(wanted);
        json::read(file.into_text(), &mut |record| sink(paths.add_to(record)))?;
        return Ok(PassedOver::default());
    }
    let (header, layout) = find_header(&file.head, wanted)?;
    let mut table = Table::new(header, true, wanted, problems, sink)?;
    delimited::read(file.into_text(), &layout, &wanted.accepted, &mut |line| table.add(line))?;
    Ok(table.finish())
}

/// Finds the header, which also determines the separator.
fn find_header(head: &[u8], wanted: &Wanted<'_>) -> Result<(Header, Layout)> {
    let (lines, starts) = delimited::first_lines(head, TITLE_LINES + 1)?;
    let found = header::find(&lines, wanted);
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
        key_column: wanted.key.first().and_then(|key| header.position(key)).unwrap_or_default(),
        is_spaced: cells.len() > 1 && cells[1..].iter().all(|cell| cell.shown().starts_with(' ')),
    };
    Ok((header, layout))
}
