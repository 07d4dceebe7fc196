//! Deserializes JSON by JSON Schema's rules, where `3.0` is an integer. Errors name the invalid field.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{DeserializeOwned, Error as _, IntoDeserializer, Visitor};
use serde::{Deserialize, Deserializer, forward_to_deserialize_any};
use serde_json::value::RawValue;
use serde_json::{Error, Value};

use super::any_format::AnyFormat;
use crate::runtime::redact_queries;

/// The magnitude from which an `f64` can no longer represent every integer.
const EXACT_LIMIT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

/// A value that can be decoded more than once, with its text if a number's digits matter.
#[derive(Clone)]
pub(crate) struct Json {
    pub(crate) value: Value,
    pub(super) text: Option<Box<RawValue>>,
}

#[allow(dead_code, reason = "the spec decides which are used")]
impl Json {
    pub(crate) fn parse(text: &[u8]) -> Result<Self, Error> {
        Self::of_text(serde_json::from_slice(text)?)
    }

    fn of_text(text: Box<RawValue>) -> Result<Self, Error> {
        Ok(Self { value: text.get().parse()?, text: Some(text) })
    }

    pub(crate) fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Value::deserialize(deserializer).map(Self::from)
    }

    /// Reads a value whose type contains a decimal. Fails if serde has already made a float of one.
    pub(crate) fn read_with_digits<'de, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<Self, D::Error> {
        Self::of_text(Box::deserialize(AnyFormat(deserializer))?).map_err(D::Error::custom)
    }

    /// Decodes the value as a `T`. An error names the field and what was expected, but no value.
    pub(crate) fn decode<T: DeserializeOwned>(&self) -> Result<T, String> {
        decode(Lenient { value: &self.value, text: self.text.as_deref() })
    }

    /// Decodes an object as a map, without the members that are `known`.
    pub(crate) fn decode_others<T: DeserializeOwned>(
        mut self,
        known: &[&str],
    ) -> Result<T, String> {
        if let Value::Object(members) = &mut self.value {
            members.retain(|name, _| !known.contains(&name.as_str()));
        }
        self.decode()
    }
}

impl From<Value> for Json {
    fn from(value: Value) -> Self {
        Self { value, text: None }
    }
}

/// Returns the number if it is an integer that is small enough for a float to represent exactly.
pub(super) fn as_exact_integer(json: &Value) -> Option<i64> {
    json.as_f64().filter(|it| it.fract() == 0.0 && it.abs() < EXACT_LIMIT).map(|it| it as i64)
}

fn decode<T: DeserializeOwned>(json: Lenient<'_>) -> Result<T, String> {
    serde_path_to_error::deserialize(json).map_err(|error| {
        let problem = without_value(error.inner());
        if error.path().iter().next().is_none() {
            return problem;
        }
        // The path includes map keys, and a key may be a presigned URL.
        format!("`{}`: {problem}", redact_queries(&error.path().to_string()))
    })
}

/// Decodes a struct's additional properties, which serde reads through its own buffer.
#[allow(dead_code, reason = "the spec decides whether it is used")]
pub(crate) fn decode_buffered<'de, D, T>(deserializer: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: DeserializeOwned,
{
    Json::read(deserializer)?.decode().map_err(D::Error::custom)
}

/// Removes the rejected value from a serde error message, because it may be a presigned URL.
pub(crate) fn without_value(error: &impl fmt::Display) -> String {
    let text = error.to_string();
    text.rfind(", expected ").map_or(text.as_str(), |at| &text[at + 2..]).to_owned()
}

struct Lenient<'a> {
    value: &'a Value,
    text: Option<&'a RawValue>,
}

impl<'a> Lenient<'a> {
    /// Returns the JSON text of each list item or object property, or nothing if `text` is `None`.
    fn texts<T: Default + Deserialize<'a>>(&self) -> Result<T, Error> {
        self.text.map_or_else(|| Ok(T::default()), |text| serde_json::from_str(text.get()))
    }
}

macro_rules! deserialize_integers {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            match as_exact_integer(self.value) {
                Some(number) => visitor.visit_i64(number),
                None => self.value.$method(visitor),
            }
        }
    )*};
}

impl<'de> Deserializer<'de> for Lenient<'de> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.value {
            Value::Array(items) => {
                let mut texts = self.texts::<Vec<&RawValue>>()?.into_iter();
                let items = items.iter().map(|value| Lenient { value, text: texts.next() });
                SeqDeserializer::new(items).deserialize_any(visitor)
            }
            Value::Object(members) => {
                let texts: BTreeMap<String, &RawValue> = self.texts()?;
                let members = members.iter().map(|(name, value)| {
                    (name.as_str(), Lenient { value, text: texts.get(name).copied() })
                });
                MapDeserializer::new(members).deserialize_any(visitor)
            }
            other => other.deserialize_any(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.value.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    /// Rejects a list, which serde would read as the fields in order and so pick the wrong variant.
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        if self.value.is_array() {
            self.value.deserialize_map(visitor)
        } else {
            self.deserialize_any(visitor)
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        // `RawValue` requests the original JSON text through this method.
        match self.text {
            Some(text) => text.deserialize_newtype_struct(name, visitor),
            None => self.value.deserialize_newtype_struct(name, visitor),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.value.deserialize_enum(name, variants, visitor)
    }

    deserialize_integers! {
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
