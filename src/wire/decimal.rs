//! A number that keeps its digits.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};
use serde_json::value::RawValue;

use super::any_format::AnyFormat;
use crate::error::Error;

/// A JSON number that keeps its original digits, such as `0.30`. Create one with `parse`.
///
/// It does no arithmetic: pass [`as_str`](Self::as_str) to a decimal library. Equality compares the
/// digits, so `4.5` is not `4.50`.
///
/// Inside `#[serde(tag)]`, `untagged` or `flatten`, serde does not expose the digits, so a number
/// with a fraction fails to deserialize.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Decimal(String);

impl Decimal {
    /// Returns the digits as they appear on the wire.
    #[must_use]
    pub fn as_str(&self) -> &str {
        &self.0
    }

    fn of(json: &RawValue) -> Option<Self> {
        let is_a_number = json.get().starts_with(|c: char| c == '-' || c.is_ascii_digit());
        is_a_number.then(|| Self(json.get().to_owned()))
    }
}

impl FromStr for Decimal {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        serde_json::from_str(text).ok().and_then(Self::of).ok_or_else(|| {
            Error::invalid(format!("{text:?} is not a decimal number: write one such as -1234.50"))
        })
    }
}

macro_rules! from_integers {
    ($($integer:ty),*) => {$(
        impl From<$integer> for Decimal {
            fn from(integer: $integer) -> Self {
                Self(integer.to_string())
            }
        }
    )*};
}

from_integers!(i32, i64, u32, u64);

impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // `pad` would treat a precision as a maximum length, and cut digits off.
        f.write_str(&self.0)
    }
}

impl Serialize for Decimal {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serde_json::from_str::<&RawValue>(&self.0)
            .map_err(ser::Error::custom)?
            .serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Decimal {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let json = Box::<RawValue>::deserialize(AnyFormat(deserializer))?;
        Self::of(&json).ok_or_else(|| de::Error::custom("expected a number"))
    }
}

super::inline_schema!(Decimal, { "type": "number", "format": "decimal" });
