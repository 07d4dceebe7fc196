//! A header that the spec declares on an answer, with its type.

use std::fmt;
use std::marker::PhantomData;

use http::HeaderMap;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::decode;

/// A header of the API's answers, whose value is a `T`.
///
/// [`Response::header`](crate::Response::header) and [`Error::header`](crate::Error::header) read it.
pub struct Header<T> {
    name: &'static str,
    spelling: Spelling,
    value: PhantomData<fn() -> T>,
}

/// How a header's text stands for its value.
#[derive(Clone, Copy)]
#[allow(dead_code, reason = "the spec decides which are used")]
pub(crate) enum Spelling {
    /// One string, number or boolean, with no quotes.
    Plain,
    /// Several of those, with commas between them.
    List,
    Json,
}

impl<T> Header<T> {
    pub(crate) const fn new(name: &'static str, spelling: Spelling) -> Self {
        Self { name, spelling, value: PhantomData }
    }

    /// Its name, as the spec has it.
    #[must_use]
    pub fn name(&self) -> &'static str {
        self.name
    }
}

impl<T: DeserializeOwned> Header<T> {
    /// The error says what was expected, and quotes no value.
    pub(crate) fn read(&self, headers: &HeaderMap) -> Result<Option<T>, String> {
        let lines = headers.get_all(self.name).iter();
        let lines: Result<Vec<_>, _> = lines.map(|line| str::from_utf8(line.as_bytes())).collect();
        let lines = lines.map_err(|_| format!("header `{}` is not valid UTF-8", self.name))?;
        if lines.is_empty() {
            return Ok(None);
        }
        let text = lines.join(", ");
        // Only the type says whether `7` is text or a number, so both are offered to it.
        let as_text = |text: &str| Value::from(text);
        let as_json = |text: &str| serde_json::from_str(text).unwrap_or_else(|_| as_text(text));
        let elements = || text.split(',').map(str::trim).filter(|element| !element.is_empty());
        let value = match self.spelling {
            Spelling::Plain => decode(&as_text(&text)).or_else(|_| decode(&as_json(&text))),
            Spelling::List => decode(&elements().map(as_text).collect())
                .or_else(|_| decode(&elements().map(as_json).collect())),
            Spelling::Json => decode(&as_json(&text)),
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
