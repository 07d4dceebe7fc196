//! Reads the records of a file of any kind.

use anyhow::{Result, ensure};

use super::body::{Skipped, Table};
use super::header::{self, Header, TITLE_LINES};
use super::paths::Paths;
use super::sheet;
use super::spec::TableSpec;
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
    spec: &TableSpec<'_>,
    problems: &Problems,
    sink: Sink<'_, Record>,
) -> Result<Skipped> {
    let file = match input {
        Input::Workbook(mut workbook) => return sheet::read(&mut workbook, spec, problems, sink),
        Input::Text(path, bytes) => {
            let flag =
                if spec.is_for_a_lookup { "--lookup COLUMN=FILE,encoding=" } else { ENCODING_FLAG };
            TextFile::start(&path, decode::to_utf8(bytes, spec.encoding, flag), flag)?
        }
    };
    ensure!(spec.sheet.is_none(), "--sheet is for a workbook, and this is text: leave it out");
    if file.is_json {
        let mut paths = Paths::new(spec);
        json::read(file.into_buffer(), &mut |record| sink(paths.add_to(record)))?;
        return Ok(Skipped::default());
    }
    let (header, layout) = find_header(&file.head, spec)?;
    let mut table = Table::new(header, true, spec, problems, sink)?;
    delimited::read(file.into_buffer(), &layout, &spec.accepted, &mut |line| table.add(line))?;
    Ok(table.finish())
}

/// Finds the header, which also determines the separator.
fn find_header(head: &[u8], spec: &TableSpec<'_>) -> Result<(Header, Layout)> {
    let (lines, starts) = delimited::first_lines(head, TITLE_LINES + 1)?;
    let found = header::find(&lines, spec);
    let start = found.as_ref().map_or(starts.last(), |(index, _)| starts.get(*index));
    ensure!(
        !start.is_some_and(|start| start.is_truncated),
        "no header ends within the limit of the file's first {} MiB",
        HEAD_BYTES >> 20
    );

    let (index, header) = found?;
    let cells = &lines[index].cells;
    let layout = Layout {
        start: starts[index],
        width: header.width(),
        key_column: spec.key.first().and_then(|key| header.position(key)).unwrap_or_default(),
        is_spaced: cells.len() > 1 && cells[1..].iter().all(|cell| cell.shown().starts_with(' ')),
    };
    Ok((header, layout))
}
