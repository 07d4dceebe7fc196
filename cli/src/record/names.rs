//! Derives a PDF's file name and a ledger key from a row's key.
//!
//! Both are stored: a change here would make a resumed run pay again.

use percent_encoding::{
    AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode_byte, utf8_percent_encode,
};
use sha2::{Digest, Sha256};

/// The longest file stem. Most file systems allow 255 bytes, including `.pdf`.
const MAX_STEM: usize = 251;
const MAX_LEDGER_KEY: usize = 1024;
/// The characters that are percent-encoded in each part of a ledger key.
pub(crate) const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');

/// Returns the PDF's file name for `key`. Whatever a common system forbids in a name is
/// percent-encoded, and so is `%`, so that two keys never get the same name.
pub(crate) fn file(key: &str) -> String {
    let is_special = key.starts_with('.') || is_windows_device(key);
    let mut stem = String::new();
    for (at, character) in key.char_indices() {
        if character.is_control() || r#"/\:*?"<>|%"#.contains(character) || (at == 0 && is_special)
        {
            stem.extend(character.to_string().bytes().map(percent_encode_byte));
        } else {
            stem.push(character);
        }
    }
    shortened(stem, MAX_STEM) + ".pdf"
}

pub(crate) fn ledger_key(project: &str, template: &str, key: &str) -> String {
    let [project, template, key] =
        [project, template, key].map(|part| utf8_percent_encode(part, RESERVED));
    shortened(format!("{project}/{template}/{key}"), MAX_LEDGER_KEY)
}

/// Returns the ledger key for a `template` in the report's form, `PROJECT/TEMPLATE`.
pub(crate) fn ledger_key_in(template: &str, key: &str) -> Option<String> {
    template.split_once('/').map(|(project, template)| ledger_key(project, template, key))
}

/// Splits a ledger key into the project, the template and the row's key, which stays shortened if
/// it was too long. Returns `None` for a key that a program has chosen itself.
pub(crate) fn split_ledger_key(text: &str) -> Option<[String; 3]> {
    let parts: [&str; 3] = text.split('/').collect::<Vec<_>>().try_into().ok()?;
    Some(parts.map(|part| percent_decode_str(part).decode_utf8_lossy().into_owned()))
}

/// Truncates `text` to `limit` with `%~` and a hash. No other name has `%~`, so none can collide.
fn shortened(text: String, limit: usize) -> String {
    if text.len() <= limit {
        return text;
    }
    let hash = hex::encode(&Sha256::digest(&text)[..16]);
    format!("{}%~{hash}", &text[..text.floor_char_boundary(limit - hash.len() - 2)])
}

fn is_windows_device(key: &str) -> bool {
    let name = key.split('.').next().unwrap_or_default().trim_end().to_ascii_uppercase();
    matches!(
        name.as_bytes(),
        b"CON"
            | b"PRN"
            | b"AUX"
            | b"NUL"
            | [b'C', b'O', b'M', b'1'..=b'9']
            | [b'L', b'P', b'T', b'1'..=b'9']
    )
}
