//! Parses JSON one level at a time, so that a hash sees each number as it was written.

use std::collections::BTreeMap;

use serde_json::value::RawValue;

/// The outermost level of a JSON value.
#[derive(Debug)]
pub enum JsonLevel<'a> {
    /// An object's members, in order of their names.
    Object(BTreeMap<String, &'a RawValue>),
    /// An array's elements.
    Array(Vec<&'a RawValue>),
    /// A string, with its escapes decoded.
    String(String),
    /// Any other value, or invalid JSON, exactly as it was written.
    Verbatim(&'a str),
}

impl<'a> JsonLevel<'a> {
    /// Parses the outermost level, or keeps the value verbatim if `depth_left` is zero.
    #[must_use]
    pub fn of(json: &'a str, depth_left: usize) -> Self {
        let level = match json.as_bytes().first().filter(|_| depth_left > 0) {
            Some(b'{') => serde_json::from_str(json).map(Self::Object),
            Some(b'[') => serde_json::from_str(json).map(Self::Array),
            Some(b'"') => serde_json::from_str(json).map(Self::String),
            _ => return Self::Verbatim(json),
        };
        level.unwrap_or(Self::Verbatim(json))
    }
}
