//! Deserializes a `RawValue` from sources other than JSON text.
//!
//! `RawValue` asks serde_json for the text under a private name. Other formats do not know that name,
//! nor does the buffer behind `#[serde(tag)]`, `untagged` and `flatten`, which queued jobs often use.

use std::fmt;

use serde::de::value::MapDeserializer;
use serde::de::{DeserializeSeed, Error, MapAccess, SeqAccess, Visitor};
use serde::{Deserializer, forward_to_deserialize_any};
use serde_json::json;
use serde_json::value::RawValue;

/// A deserializer that yields the original JSON text if there is one, and rebuilds it otherwise.
pub(super) struct AnyFormat<D>(pub(super) D);

impl<'de, D: Deserializer<'de>> Deserializer<'de> for AnyFormat<D> {
    type Error = D::Error;

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        raw: V,
    ) -> Result<V::Value, D::Error> {
        self.0.deserialize_newtype_struct(name, TextOrValue { name, raw })
    }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        self.0.deserialize_any(visitor)
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
        unit_struct seq tuple tuple_struct map struct enum identifier ignored_any
    }
}

struct TextOrValue<V> {
    name: &'static str,
    raw: V,
}

impl<'de, V: Visitor<'de>> Visitor<'de> for TextOrValue<V> {
    type Value = V::Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.raw.expecting(f)
    }

    fn visit_map<A: MapAccess<'de>>(self, text: A) -> Result<V::Value, A::Error> {
        self.raw.visit_map(text)
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, other: D) -> Result<V::Value, D::Error> {
        let text = Rewrite("").deserialize(other)?;
        self.raw.visit_map(MapDeserializer::new([(self.name, text)].into_iter()))
    }
}

/// A visitor that rebuilds a value's JSON text. It stores the enclosing field's name for errors.
struct Rewrite<'a>(&'a str);

impl<'de> DeserializeSeed<'de> for Rewrite<'_> {
    type Value = String;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<String, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Rewrite<'_> {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    /// Rejects a float, since it may have been `4.5` or `4.50`, which changes an invoice and its hash.
    fn visit_f64<E: Error>(self, _: f64) -> Result<String, E> {
        let number = match self.0 {
            "" => "a number".to_owned(),
            member => format!("the number in `{member}`"),
        };
        Err(E::custom(format_args!(
            "{number} would lose its digits: read it from JSON, and outside `#[serde(tag)]`, \
             `untagged` and `flatten`. In template data, it can be a string instead"
        )))
    }

    fn visit_unit<E: Error>(self) -> Result<String, E> {
        Ok("null".to_owned())
    }

    fn visit_none<E: Error>(self) -> Result<String, E> {
        self.visit_unit()
    }

    fn visit_bool<E: Error>(self, value: bool) -> Result<String, E> {
        Ok(value.to_string())
    }

    fn visit_i64<E: Error>(self, value: i64) -> Result<String, E> {
        Ok(value.to_string())
    }

    fn visit_u64<E: Error>(self, value: u64) -> Result<String, E> {
        Ok(value.to_string())
    }

    fn visit_str<E: Error>(self, value: &str) -> Result<String, E> {
        Ok(json!(value).to_string())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<String, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = list.next_element_seed(Rewrite(self.0))? {
            items.push(item);
        }
        Ok(format!("[{}]", items.join(",")))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<String, A::Error> {
        let mut members = Vec::new();
        while let Some(name) = map.next_key::<String>()? {
            // This is how serde_json passes JSON text, or a number's digits, through another format.
            if name.starts_with("$serde_json::private::") && members.is_empty() {
                let text = RawValue::from_string(map.next_value()?).map_err(Error::custom)?;
                return Ok(text.get().to_owned());
            }
            members.push(format!("{}:{}", json!(name), map.next_value_seed(Rewrite(&name))?));
        }
        Ok(format!("{{{}}}", members.join(",")))
    }
}
