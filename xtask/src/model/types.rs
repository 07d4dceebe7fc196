//! The types that have a name: structs, enums and unions.

use super::schema::{Constant, Docs, Limits, Others, Schema, Shape};

#[derive(Debug, PartialEq)]
pub(crate) struct Type {
    pub(crate) name: String,
    pub(crate) kind: Kind,
    pub(crate) docs: Docs,
    pub(crate) limits: Limits,
    /// False if the type is handwritten, or only describes a body that is passed on as text or bytes.
    pub(crate) is_generated: bool,
    /// Whether a request may contain the type.
    pub(crate) is_sent: bool,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Kind {
    Struct(Struct),
    /// An enum of strings.
    Enum(Vec<EnumValue>),
    Union(Union),
    /// A handwritten type that is not a struct, an enum or a union.
    Plain(Schema),
}

#[derive(Debug, PartialEq)]
pub(crate) struct Struct {
    /// The fields, sorted by Rust name.
    pub(crate) fields: Vec<Field>,
    /// The wire names of the required fields, in the order that the spec's author chose.
    pub(crate) required: Vec<String>,
    pub(crate) others: Others,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Field {
    pub(crate) name: String,
    pub(crate) wire_name: String,
    /// The field's previous wire name, which is still accepted when deserializing.
    pub(crate) former_name: Option<String>,
    pub(crate) schema: Schema,
    pub(crate) docs: Docs,
    pub(crate) is_required: bool,
    pub(crate) is_read_only: bool,
    pub(crate) is_write_only: bool,
    /// Whether null, an empty list and an empty map count as absent.
    pub(crate) empty_is_absent: bool,
    /// Whether the field's type contains its owner, with no list, map or union in between.
    pub(crate) is_boxed: bool,
}

/// How a field represents a missing value. This depends only on its schema, and not on whether it
/// is sent, because a new operation must not change the type of an existing field.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Absence {
    /// The field always has a value.
    Never,
    /// `None` is serialized as null.
    Null,
    /// `None` is omitted.
    LeftOut,
    /// The field is a `Maybe`, which distinguishes omitted from null.
    LeftOutOrNull,
    /// An empty list or map is omitted.
    Empty,
}

#[derive(Debug, PartialEq)]
pub(crate) struct EnumValue {
    pub(crate) name: String,
    pub(crate) text: String,
    pub(crate) docs: Docs,
    /// The first HTTP status listed for the value, if it is an error code.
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
    /// The values of the discriminator that select this variant.
    pub(crate) tags: Vec<Constant>,
    /// Whether an earlier alternative has the same Rust type, so that they differ only in their
    /// limits. The two then share one variant and one name.
    pub(crate) is_duplicate: bool,
    /// Whether the variant's type contains the union, with no list or map in between.
    pub(crate) is_boxed: bool,
}

impl Type {
    /// Returns the schemas directly inside the type.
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
    /// The name of the field that stores an object's additional properties.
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
    /// Returns the variants of the Rust enum, which exclude the repeats.
    pub(crate) fn distinct_variants(&self) -> impl Iterator<Item = &Variant> {
        self.variants.iter().filter(|variant| !variant.is_duplicate)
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
