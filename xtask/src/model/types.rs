//! The types that have a name: structs, enums and unions.

use super::schema::{Constant, Docs, Limits, Others, Schema, Shape};

#[derive(Debug, PartialEq)]
pub(crate) struct Type {
    pub(crate) name: String,
    pub(crate) kind: Kind,
    pub(crate) docs: Docs,
    pub(crate) limits: Limits,
    /// Otherwise it is handwritten, or only describes a body that is given as it is on the wire.
    pub(crate) is_generated: bool,
    /// Whether a request may hold it.
    pub(crate) is_sent: bool,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Kind {
    Struct(Struct),
    /// Of texts.
    Enum(Vec<EnumValue>),
    Union(Union),
    /// A handwritten type that is none of those.
    Plain(Schema),
}

#[derive(Debug, PartialEq)]
pub(crate) struct Struct {
    /// In the order of their Rust names.
    pub(crate) fields: Vec<Field>,
    /// The wire names of the required fields, in the order that the spec's author chose.
    pub(crate) required: Vec<String>,
    pub(crate) others: Others,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Field {
    pub(crate) name: String,
    pub(crate) wire_name: String,
    /// The name that it had on the wire, and is still read by.
    pub(crate) former_name: Option<String>,
    pub(crate) schema: Schema,
    pub(crate) docs: Docs,
    pub(crate) is_required: bool,
    pub(crate) is_read_only: bool,
    pub(crate) is_write_only: bool,
    /// Whether null, an empty list and an empty map count as left out.
    pub(crate) empty_is_absent: bool,
    /// Whether its type holds its owner, with no list, map or union between.
    pub(crate) is_boxed: bool,
}

/// How a field says that it has no value. That goes by its schema alone, and not by whether it is
/// sent: a new operation must not change the type of an old field.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Absence {
    /// It always has one.
    Never,
    /// `None` is null.
    Null,
    /// `None` is left out.
    LeftOut,
    /// It is a `Maybe`.
    LeftOutOrNull,
    /// An empty list or map is left out.
    Empty,
}

#[derive(Debug, PartialEq)]
pub(crate) struct EnumValue {
    pub(crate) name: String,
    pub(crate) text: String,
    pub(crate) docs: Docs,
    /// Of an error code: the first status that it comes with.
    pub(crate) usual_status: Option<u16>,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Union {
    /// The property of the spec's `discriminator`.
    pub(crate) discriminator: Option<String>,
    pub(crate) variants: Vec<Variant>,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Variant {
    pub(crate) name: String,
    pub(crate) schema: Schema,
    pub(crate) docs: Docs,
    /// The values of the discriminator that stand for it.
    pub(crate) tags: Vec<Constant>,
    /// Whether an earlier alternative has the same Rust type, so that only limits tell the two apart.
    /// They are one variant then, with one name.
    pub(crate) is_repeat: bool,
    /// Whether its type holds the union, with no list or map between.
    pub(crate) is_boxed: bool,
}

impl Type {
    /// The schemas directly inside it.
    pub(crate) fn children(&self) -> Vec<&Schema> {
        match &self.kind {
            Kind::Struct(it) => {
                it.fields.iter().map(|field| &field.schema).chain(it.others.schema()).collect()
            }
            Kind::Enum(_) => Vec::new(),
            Kind::Union(it) => it.variants.iter().map(|variant| &variant.schema).collect(),
            Kind::Plain(schema) => vec![schema],
        }
    }
}

impl Struct {
    /// The name of the field that holds an object's members beyond its properties.
    pub(crate) const OTHERS: &str = "other_fields";

    pub(crate) fn field(&self, wire_name: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.wire_name == wire_name)
    }

    pub(crate) fn fields_by_wire_name(&self) -> Vec<&Field> {
        let mut fields = Vec::from_iter(&self.fields);
        fields.sort_by_key(|field| &field.wire_name);
        fields
    }
}

impl Union {
    /// Those that Rust has.
    pub(crate) fn distinct_variants(&self) -> impl Iterator<Item = &Variant> {
        self.variants.iter().filter(|variant| !variant.is_repeat)
    }
}

impl Field {
    pub(crate) fn absence(&self) -> Absence {
        let is_always_there = self.is_in_every_request() && !self.is_write_only;
        let is_collection = matches!(self.schema.shape, Shape::List(_) | Shape::Map(_));
        match (self.schema.is_nullable, self.schema.shape == Shape::Any) {
            (true, false) if is_always_there => Absence::Null,
            _ if is_always_there => Absence::Never,
            _ if self.empty_is_absent && is_collection => Absence::Empty,
            _ if self.empty_is_absent => Absence::LeftOut,
            (false, false) => Absence::LeftOut,
            _ => Absence::LeftOutOrNull,
        }
    }

    pub(crate) fn is_in_every_request(&self) -> bool {
        self.is_required && !self.is_read_only
    }
}
