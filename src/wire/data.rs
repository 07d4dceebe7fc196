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
/// Clones share the text, and equality compares it. `Debug` shows only its size, since invoices hold personal data.
///
/// It deserializes with its digits and its order. Inside `#[serde(tag)]`, `untagged` or `flatten`, and from
/// formats other than JSON, serde does not hand over the digits. There a number with a fraction is an error.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Data(Arc<String>);

impl Data {
    /// Serializes `value`.
    ///
    /// # Errors
    /// `invalid_options` if it has a NaN or an infinity, fails to serialize, or makes anything but a JSON object.
    pub fn new<T: Serialize + ?Sized>(value: &T) -> Result<Self, Error> {
        Self::checked(write_finite(value, |value| serde_json::to_string(value)))
    }

    /// Takes JSON text as it is, so numbers keep their digits and members their order.
    ///
    /// # Errors
    /// `invalid_options` if it is not a JSON object.
    pub fn from_json(json: impl Into<String>) -> Result<Self, Error> {
        Self::checked(RawValue::from_string(json.into()).map(text))
    }

    /// The JSON that is sent.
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

/// The empty object.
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
