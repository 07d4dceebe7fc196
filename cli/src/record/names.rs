//! From a row's key to its file's name and its ledger entry.
//!
//! Both are stored: a change here would make a resumed run pay again.

use percent_encoding::{
    AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode_byte, utf8_percent_encode,
};
use sha2::{Digest, Sha256};

/// Most file systems allow 255 bytes, with `.pdf`.
const MAX_STEM: usize = 251;
/// The ledger's limit.
const MAX_LEDGER_KEY: usize = 1024;
/// What is percent-encoded in a part of a ledger's key.
pub(crate) const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');

/// The key itself, where every common system allows that as a name. What it doesn't is percent-encoded,
/// and so is `%`, so that two keys never get one name.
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

/// `template` is `PROJECT/TEMPLATE`, as a report has it.
pub(crate) fn ledger_key_in(template: &str, key: &str) -> Option<String> {
    template.split_once('/').map(|(project, template)| ledger_key(project, template, key))
}

/// The project, the template and the row's key. `None` for a key that a program has chosen itself.
///
/// A key that was too long comes back shortened.
pub(crate) fn split_ledger_key(text: &str) -> Option<[String; 3]> {
    let parts: [&str; 3] = text.split('/').collect::<Vec<_>>().try_into().ok()?;
    Some(parts.map(|part| percent_decode_str(part).decode_utf8_lossy().into_owned()))
}

/// No text that is short enough has `%~`, so a shortened one equals none of them.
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
