//! The zip archive of an .xlsx, an .xlsb or an .ods.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek};

use anyhow::{Result, ensure};
use quick_xml::XmlVersion;
use quick_xml::events::{BytesStart, Event};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use super::guard::unreadable;
use crate::spool::temporary_file;

/// The part that only an .ods has.
pub(super) const ODS_CONTENT: &str = "content.xml";

/// A size limit that leaves room for half a million rows of a typical export.
pub(super) const MAX_UNPACKED_BYTES: u64 = 256 << 20;

pub(super) fn check_size(bytes: u64) -> Result<()> {
    let limit = MAX_UNPACKED_BYTES >> 20;
    ensure!(
        bytes <= MAX_UNPACKED_BYTES,
        "the workbook unpacks to over {limit} MiB: save the sheet as CSV"
    );
    Ok(())
}

pub(super) struct Package {
    archive: ZipArchive<File>,
    /// The index of each part, by its lower-case name.
    parts: HashMap<String, usize>,
}

impl Package {
    pub(super) fn open(file: File) -> Result<Self> {
        let mut archive = ZipArchive::new(file).map_err(unreadable)?;
        ensure!(!archive.has_duplicate_names(), unreadable("two of its parts have the same name"));
        // The declared size is quick to check. It may be false, so `unpack` also counts the bytes.
        check_size(archive.decompressed_size().map_or(0, |it| it.try_into().unwrap_or(u64::MAX)))?;

        let mut parts = HashMap::new();
        for index in 0..archive.len() {
            let part = archive.by_index(index).map_err(unreadable)?;
            parts.insert(normalize(&part.name().map_err(unreadable)?), index);
        }
        Ok(Self { archive, parts })
    }

    /// Rewrites the archive for calamine, which rejects some that spreadsheets open, such as one in
    /// which a part's two timestamps differ.
    pub(super) fn copy(&mut self) -> Result<BufReader<File>> {
        let mut copy = ZipWriter::new(BufWriter::new(temporary_file()?));
        let stored = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
        self.unpack(|name, part| {
            copy.start_file(name, stored)?;
            io::copy(part, &mut copy)
        })?;
        let mut file = copy.finish()?.into_inner()?;
        file.rewind()?;
        Ok(BufReader::new(file))
    }

    /// Runs the same checks as [`copy`](Self::copy), without writing anything.
    pub(super) fn check(&mut self) -> Result<()> {
        self.unpack(|_, part| io::copy(part, &mut io::sink()))
    }

    /// Passes each part's name and bytes to `take`, which returns how many bytes it read.
    fn unpack(
        &mut self,
        mut take: impl FnMut(&str, &mut dyn Read) -> io::Result<u64>,
    ) -> Result<()> {
        let mut total = 0;
        for index in 0..self.archive.len() {
            let part = self.archive.by_index(index).map_err(unreadable)?;
            let name = part.name().map_err(unreadable)?.into_owned();
            total += take(&name, &mut part.take(MAX_UNPACKED_BYTES + 1)).map_err(unreadable)?;
            check_size(total)?;
        }
        Ok(())
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.parts.contains_key(&normalize(name))
    }

    pub(super) fn part(&mut self, name: &str) -> Result<impl Read> {
        let index = self.parts.get(&normalize(name));
        let index = index.ok_or_else(|| unreadable(format_args!("it has no part `{name}`")))?;
        self.archive.by_index(*index).map_err(unreadable)
    }

    /// Calls `visit` with the name and the attributes of each element of an XML part.
    pub(super) fn elements(
        &mut self,
        part: &str,
        mut visit: impl FnMut(&str, &BytesStart<'_>),
    ) -> Result<()> {
        let mut reader = quick_xml::Reader::from_reader(BufReader::new(self.part(part)?));
        reader.config_mut().check_end_names = false;
        let mut buffer = Vec::new();
        loop {
            buffer.clear();
            match reader.read_event_into(&mut buffer).map_err(unreadable)? {
                Event::Start(it) | Event::Empty(it) => visit(it.local_name().as_ref(), &it),
                Event::Eof => return Ok(()),
                _ => {}
            }
        }
    }

    /// Returns the name of the part that `from` refers to in the first relationship matching
    /// `matches`. An empty `from` means the package itself.
    pub(super) fn target(
        &mut self,
        from: &str,
        matches: impl Fn(&BytesStart<'_>) -> bool,
    ) -> Result<String> {
        let (folder, name) = from.split_at(from.rfind('/').map_or(0, |slash| slash + 1));
        let mut target = None;
        self.elements(&format!("{folder}_rels/{name}.rels"), |_, element| {
            if target.is_none() && matches(element) {
                target = attribute(element, "Target");
            }
        })?;
        let target = target.ok_or_else(|| unreadable("a part of it is missing"))?;
        // Some programs write the target relative to the root, but omit the leading `/`.
        let beside = format!("{folder}{target}");
        Ok(if self.has(&beside) { beside } else { target.trim_start_matches('/').to_owned() })
    }
}

fn normalize(name: &str) -> String {
    name.to_ascii_lowercase().replace('\\', "/")
}

/// Returns an attribute by its local name, in any namespace.
pub(super) fn attribute(element: &BytesStart<'_>, name: &str) -> Option<String> {
    let found = element.attributes().flatten().find(|it| it.key.local_name().as_ref() == name)?;
    Some(found.normalized_value(XmlVersion::Implicit1_0).ok()?.into_owned())
}
