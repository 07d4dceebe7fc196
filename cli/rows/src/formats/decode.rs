//! Decodes a file's bytes to UTF-8.

use std::io::{self, BufRead, BufReader, Read};

use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8};

/// The flag that names a file's encoding, except for the file of a lookup.
pub(crate) const ENCODING_FLAG: &str = "--encoding ";

/// Decodes `bytes`, failing at the first invalid byte. A byte-order mark overrides `stated`.
pub(crate) fn to_utf8(
    bytes: Box<dyn Read>,
    stated: Option<&'static Encoding>,
    flag: &'static str,
) -> Box<dyn BufRead> {
    let (bytes, decoder) = (BufReader::new(bytes), stated.unwrap_or(UTF_8).new_decoder());
    Box::new(BufReader::new(Decoded { bytes, decoder, flag, is_at_end: false, line_ends: [0; 2] }))
}

struct Decoded<R> {
    bytes: R,
    decoder: Decoder,
    /// The text that the user types before the name of an encoding.
    flag: &'static str,
    is_at_end: bool,
    /// The counts of LF and CR so far, for an error's line number. Lines may end in either.
    line_ends: [usize; 2],
}

impl<R: BufRead> Decoded<R> {
    fn malformed(&self) -> io::Error {
        let (line, flag) = (1 + self.line_ends[0].max(self.line_ends[1]), self.flag);
        io::Error::other(match self.decoder.encoding() {
            encoding if encoding == UTF_8 => format!(
                "line {line}: the text is not Unicode: save it as UTF-8, or name its encoding, as in {flag}windows-1252 or {flag}utf-16le"
            ),
            encoding => format!(
                "line {line}: the text is not {}: save the file again, or name another encoding, as in {flag}utf-8",
                encoding.name()
            ),
        })
    }
}

/// The buffer `text` must have room for one character, which that of a `BufReader` has.
impl<R: BufRead> Read for Decoded<R> {
    fn read(&mut self, text: &mut [u8]) -> io::Result<usize> {
        while !self.is_at_end {
            let bytes = self.bytes.fill_buf()?;
            self.is_at_end = bytes.is_empty();
            let (result, read, written) =
                self.decoder.decode_to_utf8_without_replacement(bytes, text, self.is_at_end);
            self.bytes.consume(read);
            for (count, end) in self.line_ends.iter_mut().zip(b"\n\r") {
                *count += text[..written].iter().filter(|byte| *byte == end).count();
            }
            if matches!(result, DecoderResult::Malformed(..)) {
                return Err(self.malformed());
            } else if written > 0 {
                return Ok(written);
            }
        }
        Ok(0)
    }
}
