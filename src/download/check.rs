//! Checks that a downloaded PDF is complete and matches its document.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use super::file::run_blocking;
use crate::error::Error;
use crate::runtime::crypto::{Sha256, normalize_hash};

const MAGIC: &[u8] = b"%PDF-";
const EOF_MARKER: &[u8] = b"%%EOF";
/// The number of bytes at the end of a file in which PDF readers look for the end marker.
const TAIL: usize = 1024;

const NOT_A_PDF: &str = "the body is not a PDF";

/// An incremental check of a PDF. Its methods fail with the reason to reject the PDF.
pub(super) struct Validator {
    magic_left: &'static [u8],
    hash: Option<(Sha256, String)>,
    /// The last bytes of the body, kept only if nothing else would reveal truncation.
    tail: Option<Vec<u8>>,
}

impl Validator {
    pub(super) fn new(sha256: Option<&str>, needs_eof_marker: bool) -> Self {
        let expected = sha256.map(normalize_hash).filter(|hash| !hash.is_empty());
        Self {
            magic_left: MAGIC,
            tail: (needs_eof_marker && expected.is_none()).then(Vec::new),
            hash: expected.map(|hash| (Sha256::new(), hash)),
        }
    }

    pub(super) fn update(&mut self, chunk: &[u8]) -> Result<(), &'static str> {
        let start = &chunk[..chunk.len().min(self.magic_left.len())];
        self.magic_left = self.magic_left.strip_prefix(start).ok_or(NOT_A_PDF)?;
        if let Some((hasher, _)) = &mut self.hash {
            hasher.update(chunk);
        }
        if let Some(tail) = &mut self.tail {
            tail.extend_from_slice(&chunk[chunk.len().saturating_sub(TAIL)..]);
            tail.drain(..tail.len().saturating_sub(TAIL));
        }
        Ok(())
    }

    pub(super) fn finish(&mut self) -> Result<(), &'static str> {
        if !self.magic_left.is_empty() {
            Err(NOT_A_PDF)
        } else if self.hash.take().is_some_and(|(hasher, expected)| hasher.finish() != expected) {
            Err("the body differs from the document's sha256")
        } else if self
            .tail
            .take()
            .is_some_and(|tail| !tail.windows(EOF_MARKER.len()).any(|window| window == EOF_MARKER))
        {
            Err("the body is truncated")
        } else {
            Ok(())
        }
    }
}

/// Returns the SHA-256 of a file, in hex.
pub(crate) async fn hash_file(path: &Path) -> Result<String, Error> {
    /// A buffer size at which hashing, rather than reading, takes most of the time.
    const READ_SIZE: usize = 64 << 10;
    let owned = path.to_owned();
    let hashed = run_blocking(move || {
        let mut file = BufReader::with_capacity(READ_SIZE, File::open(owned)?);
        let mut hasher = Sha256::new();
        while let chunk @ [_, ..] = file.fill_buf()? {
            hasher.update(chunk);
            let length = chunk.len();
            file.consume(length);
        }
        Ok(hasher.finish())
    });
    hashed
        .await
        .map_err(|error| Error::io(format_args!("Failed to read PDF: {}", path.display()), error))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::runtime::seeded())]

        #[test]
        fn verdict_does_not_depend_on_chunk_size(size in 1..40_usize, filler in 0..3000_usize) {
            for (start, end, verdict) in [
                ("%PDF-", "%%EOF\n", Ok(())),
                ("%PDX-", "%%EOF\n", Err(NOT_A_PDF)),
                ("%PDF-", "%%EO", Err("the body is truncated")),
            ] {
                let body = format!("{start}{}{end}", " ".repeat(filler));
                let mut check = Validator::new(None, true);
                let fed = body.as_bytes().chunks(size).try_for_each(|chunk| check.update(chunk));
                prop_assert_eq!(fed.and_then(|()| check.finish()), verdict);
            }
        }
    }
}
