//! A template's data.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::value::RawValue;

use super::any_format::AnyFormat;
use super::write_finite;
use crate::error::Error;

/// The values that fill a template: a JSON object, serialized once.
///
/// Clones share the JSON text, and equality compares that text. `Debug` shows only the size, since
/// invoices contain personal data.
///
/// Deserializing preserves digits and field order. Inside `#[serde(tag)]`, `untagged` or `flatten`, and
/// in non-JSON formats, serde does not expose the digits, so a number with a fraction is an error.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Data(Arc<String>);

impl Data {
    /// Serializes `value`.
    ///
    /// # Errors
    /// Returns `invalid_options` if `value` contains a NaN or an infinity, fails to serialize, or
    /// does not serialize to a JSON object.
    pub fn new<T: Serialize + ?Sized>(value: &T) -> Result<Self, Error> {
        Self::checked(write_finite(value, |value| serde_json::to_string(value)))
    }

    /// Uses JSON text verbatim, so numbers keep their digits and fields keep their order.
    ///
    /// # Errors
    /// Returns `invalid_options` if `json` is not a JSON object.
    pub fn from_json(json: impl Into<String>) -> Result<Self, Error> {
        Self::checked(RawValue::from_string(json.into()).map(text))
    }

    /// Returns the JSON text that is sent to the API.
    #[must_use]
    pub fn as_json(&self) -> &str {
        &self.0
    }

    fn checked(json: serde_json::Result<String>) -> Result<Self, Error> {
        let json = json.map_err(|error| {
            Error::invalid(format!("template data is not valid as JSON: {error}"))
        })?;
        let found = match json.as_bytes().first() {
            Some(b'{') => return Ok(Self(Arc::new(json))),
            Some(b'"') => "a string: for JSON text, use `Data::from_json`",
            Some(b'[') => "an array",
            Some(b'n') => "null",
            Some(b't' | b'f') => "a boolean",
            _ => "a number",
        };
        Err(Error::invalid(format!("template data must be a JSON object, not {found}")))
    }
}

/// The default is the empty object.
impl Default for Data {
    fn default() -> Self {
        Self(Arc::new("{}".to_owned()))
    }
}

impl<'de> Deserialize<'de> for Data {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::checked(Ok(text(Box::deserialize(AnyFormat(deserializer))?)))
            .map_err(|error| de::Error::custom(error.message()))
    }
}

impl Serialize for Data {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        super::body::embed(&self.0, serializer)
    }
}

fn text(json: Box<RawValue>) -> String {
    Box::<str>::from(json).into()
}

impl fmt::Debug for Data {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Data({} bytes)", self.as_json().len())
    }
}

super::inline_schema!(Data, { "type": "object" });
