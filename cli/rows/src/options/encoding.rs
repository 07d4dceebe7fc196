//! Parses the name of a text encoding.

use encoding_rs::Encoding;

/// Parses the value of `--encoding`.
pub fn encoding(label: &str) -> Result<&'static Encoding, &'static str> {
    Encoding::for_label_no_replacement(label.as_bytes())
        .ok_or("not known: try windows-1252, macintosh, shift_jis or utf-16le")
}
