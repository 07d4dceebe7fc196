use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::value::{RawValue, to_raw_value};

use crate::error::Error;

/// The values that fill a template: a JSON object, serialized once.
///
/// `Debug` shows only its size, since invoices hold personal data.
#[derive(Clone, Serialize)]
#[serde(transparent)]
pub struct Data(Box<RawValue>);

impl Data {
    /// Serializes `value`.
    ///
    /// # Errors
    /// `invalid_options` if it fails to serialize, or makes anything but a JSON object.
    pub fn new<T: Serialize + ?Sized>(value: &T) -> Result<Self, Error> {
        Self::checked(to_raw_value(value))
    }

    /// Takes JSON text as it is, so numbers keep their digits and members their order.
    ///
    /// # Errors
    /// `invalid_options` if it is not a JSON object.
    pub fn from_json(json: impl Into<String>) -> Result<Self, Error> {
        Self::checked(RawValue::from_string(json.into()))
    }

    /// The JSON that is sent.
    #[must_use]
    pub fn as_json(&self) -> &str {
        self.0.get()
    }

    fn checked(json: serde_json::Result<Box<RawValue>>) -> Result<Self, Error> {
        let json = json.map_err(|error| {
            Error::invalid(format!("template data does not make JSON: {error}"))
        })?;
        let found = match json.get().as_bytes().first() {
            Some(b'{') => return Ok(Self(json)),
            Some(b'"') => "a string: for JSON text, use `Data::from_json`",
            Some(b'[') => "an array",
            Some(b'n') => "null",
            Some(b't' | b'f') => "a boolean",
            _ => "a number",
        };
        Err(Error::invalid(format!("template data must be a JSON object, not {found}")))
    }
}

impl<'de> Deserialize<'de> for Data {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::checked(Ok(Box::deserialize(deserializer)?))
            .map_err(|error| de::Error::custom(error.message()))
    }
}

/// Compares the JSON text.
impl PartialEq for Data {
    fn eq(&self, other: &Self) -> bool {
        self.as_json() == other.as_json()
    }
}

impl Eq for Data {}

impl fmt::Debug for Data {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Data({} bytes)", self.as_json().len())
    }
}

super::inline_schema!(Data, { "type": "object" });
