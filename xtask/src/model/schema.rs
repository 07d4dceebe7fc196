//! The schema of a value at one place of use.

use serde::{Serialize, Serializer};
use serde_json::{Map, Value};

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Schema {
    pub(crate) shape: Shape,
    pub(crate) is_nullable: bool,
    /// The only values allowed, if the spec lists any and they do not become a Rust enum.
    pub(crate) listed: Vec<Value>,
    /// Whether the spec allows any string besides the values of the enum.
    pub(crate) takes_any_text: bool,
    pub(crate) limits: Limits,
}

/// Everything that determines a value's Rust type.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Shape {
    /// Any JSON value, including null.
    #[default]
    Any,
    Boolean,
    Integer(Integer),
    Number,
    /// A number whose exact digits must be preserved.
    Decimal,
    Text,
    /// A string that `Debug` must not show.
    Secret,
    Date,
    DateTime,
    /// Bytes that are encoded as base64 in JSON.
    Base64,
    /// A file in a multipart form.
    File,
    List(Box<Schema>),
    /// An object with no properties.
    Map(Others),
    /// One of [`Model::types`](super::Model::types).
    Named(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Integer {
    I32,
    I64,
    U32,
    U64,
}

/// The additional properties that an object may have.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Others {
    /// The spec does not say whether there may be any.
    Unspecified,
    Forbidden,
    /// Additional properties may be any JSON value.
    Allowed,
    Of(Box<Schema>),
}

/// A value that can distinguish one alternative of a union from another.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(untagged)]
pub(crate) enum Constant {
    Text(String),
    Integer(i64),
    /// The bits of an `f64`, which unlike the float itself implement `Ord`.
    #[serde(serialize_with = "as_float")]
    Fraction(u64),
    Boolean(bool),
}

/// The keywords of JSON Schema that only a validator reads, such as `maxLength`.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Limits(pub(crate) Map<String, Value>);

/// The spec's documentation of an item, for its generated doc comment.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Docs {
    /// The description, which may be empty.
    pub(crate) description: String,
    pub(crate) is_deprecated: bool,
}

impl Schema {
    /// Returns the name of the schema's type, if it is a named type.
    pub(crate) fn name(&self) -> Option<&str> {
        if let Shape::Named(name) = &self.shape { Some(name) } else { None }
    }

    /// Returns the schema of a list's items, or of a map's values.
    pub(crate) fn element(&self) -> Option<&Self> {
        match &self.shape {
            Shape::List(items) => Some(items),
            Shape::Map(others) => others.schema(),
            _ => None,
        }
    }
}

impl Shape {
    /// Returns whether two shapes differ only in their limits, and so are the same Rust type.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        let are_alike = |one: &Schema, other: &Schema| {
            one.is_nullable == other.is_nullable && one.shape.is_like(&other.shape)
        };
        match (self, other) {
            (Self::List(one), Self::List(other))
            | (Self::Map(Others::Of(one)), Self::Map(Others::Of(other))) => are_alike(one, other),
            _ => self == other,
        }
    }
}

impl Constant {
    pub(crate) fn of(json: &Value) -> Option<Self> {
        match json {
            Value::String(text) => Some(Self::Text(text.clone())),
            Value::Bool(flag) => Some(Self::Boolean(*flag)),
            _ => match json.as_f64().filter(|number| number.fract() != 0.0) {
                Some(number) => Some(Self::Fraction(number.to_bits())),
                None => json.as_i64().or_else(|| as_integer(json)).map(Self::Integer),
            },
        }
    }
}

/// Converts a float with no fraction, such as `2.0`, to an integer.
fn as_integer(json: &Value) -> Option<i64> {
    json.as_f64()?.to_string().parse().ok()
}

fn as_float<S: Serializer>(bits: &u64, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_f64(f64::from_bits(*bits))
}

impl Others {
    pub(crate) fn schema(&self) -> Option<&Schema> {
        if let Self::Of(schema) = self { Some(schema) } else { None }
    }

    /// Returns whether the spec explicitly allows additional properties.
    pub(crate) fn are_expected(&self) -> bool {
        matches!(self, Self::Allowed | Self::Of(_))
    }
}
