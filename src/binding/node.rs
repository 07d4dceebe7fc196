//! The intermediate JSON value of a parameter or a form, before it is written as text.
//!
//! `serde_json::Value` is not used, because it would turn a decimal's digits into a float.

use std::collections::BTreeMap;
use std::{fmt, slice};

use serde::Serialize;
use serde::de::Error as _;
use serde_json::value::RawValue;

use crate::error::Error;
use crate::wire::to_plain;

/// The same recursion limit as serde_json's.
const MAX_DEPTH: usize = 128;

#[derive(Serialize)]
#[serde(untagged)]
pub(crate) enum Node {
    Null,
    Text(String),
    /// A number or a boolean, as it was written.
    Literal(Box<RawValue>),
    List(Vec<Node>),
    Object(BTreeMap<String, Node>),
}

impl Node {
    pub(super) fn parse(json: &[u8]) -> serde_json::Result<Self> {
        Self::of(serde_json::from_slice(json)?, 0)
    }

    fn of(json: &RawValue, depth: usize) -> serde_json::Result<Self> {
        let text = json.get();
        Ok(match text.as_bytes().first() {
            _ if depth > MAX_DEPTH => {
                return Err(serde_json::Error::custom("it is nested too deeply"));
            }
            Some(b'n') => Self::Null,
            Some(b'"') => Self::Text(serde_json::from_str(text)?),
            Some(b'[') => {
                let items: Vec<&RawValue> = serde_json::from_str(text)?;
                let items = items.into_iter().map(|item| Self::of(item, depth + 1));
                Self::List(items.collect::<Result<_, _>>()?)
            }
            Some(b'{') => {
                let mut members = BTreeMap::new();
                for (name, member) in serde_json::from_str::<BTreeMap<String, &RawValue>>(text)? {
                    members.insert(name, Self::of(member, depth + 1)?);
                }
                Self::Object(members)
            }
            _ => Self::Literal(json.to_owned()),
        })
    }

    pub(super) fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    /// Returns the items of a list. Any other value is returned as a slice of one.
    pub(super) fn items(&self) -> &[Self] {
        if let Self::List(items) = self { items } else { slice::from_ref(self) }
    }

    /// Returns the members of an object, or nothing for any other value.
    pub(super) fn members(&self) -> impl Iterator<Item = (&String, &Self)> {
        let members = if let Self::Object(members) = self { Some(members) } else { None };
        members.into_iter().flatten()
    }

    /// Returns a string without its quotes, and any other value as JSON.
    pub(super) fn plain(&self) -> String {
        if let Self::Text(text) = self { text.clone() } else { self.to_string() }
    }
}

/// Formats the value as JSON.
impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
}

/// Converts `value` by serializing it like a request body, which omits response-only fields.
pub(super) fn to_node(value: &impl Serialize) -> Result<Node, Error> {
    parse(&to_plain(value).map_err(not_json)?)
}

/// Parses JSON that the SDK wrote itself, such as the serialized argument of a setter.
pub(crate) fn parse(json: &[u8]) -> Result<Node, Error> {
    Node::parse(json).map_err(not_json)
}

pub(super) fn not_json(error: serde_json::Error) -> Error {
    Error::invalid(format!("the request is not valid as JSON: {error}"))
}
