//! Reading JSON as JSON Schema means it, where `3.0` is an integer, and naming the field at fault.

use std::fmt;

use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{DeserializeOwned, Error as _, IntoDeserializer, Visitor};
use serde::{Deserialize, Deserializer, forward_to_deserialize_any};
use serde_json::{Error, Value};

use crate::runtime::without_queries;

/// From here on, a float does not hold every integer.
const INEXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

/// The error names the field and what was expected. It quotes no value.
pub(crate) fn decode<T: DeserializeOwned>(json: &Value) -> Result<T, String> {
    serde_path_to_error::deserialize(Lenient(json)).map_err(|error| {
        let problem = without_value(error.inner());
        if error.path().iter().next().is_none() {
            return problem;
        }
        // A map's key is a part of the path, and may be a link.
        format!("`{}`: {problem}", without_queries(&error.path().to_string()))
    })
}

/// For a value that serde would hold in a buffer of its own: a struct's further members.
#[allow(dead_code, reason = "the spec decides whether it is used")]
pub(crate) fn decode_buffered<'de, D, T>(deserializer: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: DeserializeOwned,
{
    decode(&Value::deserialize(deserializer)?).map_err(D::Error::custom)
}

/// Serde quotes the value that it rejects, and that may be a presigned URL.
pub(crate) fn without_value(error: &impl fmt::Display) -> String {
    let text = error.to_string();
    text.rfind(", expected ").map_or(text.as_str(), |at| &text[at + 2..]).to_owned()
}

struct Lenient<'a>(&'a Value);

macro_rules! whole_numbers {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            match self.0.as_f64() {
                Some(it) if it.fract() == 0.0 && it.abs() < INEXACT => visitor.visit_i64(it as i64),
                _ => self.0.$method(visitor),
            }
        }
    )*};
}

impl<'de> Deserializer<'de> for Lenient<'de> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.0 {
            Value::Array(items) => {
                SeqDeserializer::new(items.iter().map(Lenient)).deserialize_any(visitor)
            }
            Value::Object(members) => {
                let members = members.iter().map(|(name, value)| (name.as_str(), Lenient(value)));
                MapDeserializer::new(members).deserialize_any(visitor)
            }
            other => other.deserialize_any(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.0.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    /// Serde would take a list for a struct's fields in order. In a union, that is the wrong variant.
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        if self.0.is_array() {
            self.0.deserialize_map(visitor)
        } else {
            self.deserialize_any(visitor)
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.0.deserialize_newtype_struct(name, visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.0.deserialize_enum(name, variants, visitor)
    }

    whole_numbers! {
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64
    }

    forward_to_deserialize_any! {
        bool i128 u128 f32 f64 char str string bytes byte_buf unit unit_struct seq tuple
        tuple_struct map identifier ignored_any
    }
}

impl<'de> IntoDeserializer<'de, Error> for Lenient<'de> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}
