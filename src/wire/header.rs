//! Typed response headers that the spec declares.

use std::fmt;

use http::HeaderMap;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::decode::Json;

/// A response header of the API, whose value is a `T`.
///
/// [`Response::header`](crate::Response::header) and [`Error::header`](crate::Error::header) read it.
pub struct Header<T> {
    name: &'static str,
    spelling: Spelling<T>,
}

/// The way that a header's value is encoded as text.
#[allow(dead_code, reason = "the spec decides which are used")]
pub(crate) enum Spelling<T> {
    /// One string, number or boolean, with no quotes.
    Plain,
    /// A plain value for a union, which accepts any string. The function is its `unrecognized` method.
    Union(fn(&T) -> Option<&Value>),
    /// A comma-separated list of plain values.
    List,
    Json,
}

impl<T> Clone for Spelling<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Spelling<T> {}

impl<T> Header<T> {
    pub(crate) const fn new(name: &'static str, spelling: Spelling<T>) -> Self {
        Self { name, spelling }
    }

    /// Returns the header's name as the spec writes it.
    #[must_use]
    pub fn name(&self) -> &'static str {
        self.name
    }
}

impl<T: DeserializeOwned> Header<T> {
    /// Parses the header, if present. An error says what was expected, and never quotes the value.
    pub(crate) fn read(&self, headers: &HeaderMap) -> Result<Option<T>, String> {
        let lines = headers.get_all(self.name).iter();
        let lines: Result<Vec<_>, _> = lines.map(|line| str::from_utf8(line.as_bytes())).collect();
        let lines = lines.map_err(|_| format!("header `{}` is not valid UTF-8", self.name))?;
        if lines.is_empty() {
            return Ok(None);
        }
        let text = lines.join(", ");
        // Only `T` determines whether `7` is a string or a number, so both are tried.
        let as_text = |text: &str| Json::from(Value::from(text));
        let as_json = |text: &str| Json::parse(text.as_bytes()).unwrap_or_else(|_| as_text(text));
        let value = match self.spelling {
            Spelling::Plain => as_text(&text).decode().or_else(|_| as_json(&text).decode()),
            Spelling::Union(unrecognized) => {
                let json = as_json(&text);
                let is_a_literal = json.value.is_number() || json.value.is_boolean();
                let known =
                    json.decode().ok().filter(|it| is_a_literal && unrecognized(it).is_none());
                known.map_or_else(|| as_text(&text).decode(), Ok)
            }
            Spelling::List => {
                let elements = text.split(',').map(str::trim).filter(|it| !it.is_empty());
                let literal = |text: &str| match text.parse::<Value>() {
                    Ok(_) => text.to_owned(),
                    Err(_) => Value::from(text).to_string(),
                };
                let literals = Vec::from_iter(elements.clone().map(literal)).join(",");
                let texts = Json::from(Value::from_iter(elements));
                texts.decode().or_else(|_| as_json(&format!("[{literals}]")).decode())
            }
            Spelling::Json => as_json(&text).decode(),
        };
        value
            .map(Some)
            .map_err(|problem| format!("header `{}` does not match the spec: {problem}", self.name))
    }
}

impl<T> Clone for Header<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Header<T> {}

impl<T> fmt::Debug for Header<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Header").field(&self.name).finish()
    }
}
