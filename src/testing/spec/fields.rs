//! Parses parameters and form fields according to OpenAPI's serialization styles.

use std::collections::BTreeMap;

use percent_encoding::percent_decode_str;
use serde::Deserialize;
use serde_json::{Map, Value};

#[derive(Deserialize)]
pub(super) struct Field {
    pub(super) name: String,
    /// The field's location: `path`, `query`, `header`, `cookie` or `form`.
    pub(super) place: String,
    pub(super) is_required: bool,
    pub(super) rules: Value,
    style: String,
    explode: bool,
    shape: Shape,
}

/// The type that a field's text is parsed as.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Shape {
    Text,
    /// A number, a boolean, or any value that is serialized as JSON.
    Json,
    File,
    List(Box<Shape>),
    Object(BTreeMap<String, Shape>),
}

pub(super) struct Pair {
    name: String,
    value: Vec<u8>,
    /// The value before decoding, if it was percent-encoded.
    encoded: Option<String>,
}

impl Pair {
    /// Creates a pair that needs no decoding, for a path, a header or a multipart form.
    pub(super) fn plain(name: &str, value: &[u8]) -> Self {
        Self { name: name.to_owned(), value: value.to_vec(), encoded: None }
    }

    /// Parses a percent-encoded `name=value`.
    pub(super) fn encoded(pair: &str) -> Self {
        let (name, value) = pair.split_once('=').unwrap_or((pair, ""));
        Self { name: decode(name), value: decode(value).into(), encoded: Some(value.to_owned()) }
    }
}

fn decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

impl Field {
    /// Returns this field's value, if it is among `pairs`, which come from the field's location.
    pub(super) fn read(&self, pairs: &[Pair]) -> Option<Value> {
        let is_exploded = self.explode && self.style != "simple";
        match &self.shape {
            _ if self.style == "deepObject" => self.shape.bracketed(&self.name, pairs),
            Shape::Object(members) if is_exploded => {
                object(members, |name, member| member.repeated(name, pairs))
            }
            Shape::Object(members) => {
                let mut elements = self.elements(pairs)?;
                if self.explode {
                    let halves = elements.iter().flat_map(|element| element.splitn(2, '='));
                    elements = halves.map(str::to_owned).collect();
                }
                object(members, |name, member| {
                    let entry = elements.chunks_exact(2).find(|entry| entry[0] == name)?;
                    Some(member.value(entry[1].as_bytes()))
                })
            }
            Shape::List(item) if !is_exploded => {
                Some(self.elements(pairs)?.iter().map(|text| item.value(text.as_bytes())).collect())
            }
            shape => shape.repeated(&self.name, pairs),
        }
    }

    /// Splits a list or an object that is serialized as one delimited value.
    fn elements(&self, pairs: &[Pair]) -> Option<Vec<String>> {
        let pair = pairs.iter().find(|pair| pair.name == self.name)?;
        let text = String::from_utf8_lossy(&pair.value);
        Some(match self.style.as_str() {
            _ if text.is_empty() => Vec::new(),
            "spaceDelimited" => text.split(' ').map(str::to_owned).collect(),
            "pipeDelimited" => text.split('|').map(str::to_owned).collect(),
            _ => match &pair.encoded {
                // An encoded comma is not a separator, so the value is split before it is decoded.
                Some(encoded) => encoded.split(',').map(decode).collect(),
                None => text.split(',').map(|item| item.trim().to_owned()).collect(),
            },
        })
    }
}

impl Shape {
    /// Parses one value. Invalid JSON stays a string, which then fails the schema's type check.
    fn value(&self, bytes: &[u8]) -> Value {
        let text = || Value::from(String::from_utf8_lossy(bytes));
        match self {
            Self::Text => text(),
            // A file's limits count bytes, but the validator counts characters.
            Self::File => "x".repeat(bytes.len()).into(),
            _ => serde_json::from_slice(bytes).unwrap_or_else(|_| text()),
        }
    }

    /// Parses `name=1`, or `name=1&name=2` for a list.
    fn repeated(&self, name: &str, pairs: &[Pair]) -> Option<Value> {
        let mut own = pairs.iter().filter(|pair| pair.name == name);
        match self {
            Self::List(item) => list(own.map(|pair| item.value(&pair.value))),
            _ => Some(self.value(&own.next()?.value)),
        }
    }

    /// Parses bracket notation of any depth, such as `name[size][0]=1`.
    fn bracketed(&self, name: &str, pairs: &[Pair]) -> Option<Value> {
        match self {
            Self::Object(members) => {
                object(members, |key, member| member.bracketed(&format!("{name}[{key}]"), pairs))
            }
            Self::List(item) => list(
                (0_usize..).map_while(|index| item.bracketed(&format!("{name}[{index}]"), pairs)),
            ),
            _ => self.repeated(name, pairs),
        }
    }
}

fn list(items: impl Iterator<Item = Value>) -> Option<Value> {
    let items: Vec<_> = items.collect();
    (!items.is_empty()).then(|| items.into())
}

fn object(
    members: &BTreeMap<String, Shape>,
    read: impl Fn(&str, &Shape) -> Option<Value>,
) -> Option<Value> {
    let found = members.iter().filter_map(|(name, shape)| Some((name.clone(), read(name, shape)?)));
    let found: Map<_, _> = found.collect();
    (!found.is_empty()).then(|| found.into())
}
