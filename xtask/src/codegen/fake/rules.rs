//! A schema or a type, as the JSON Schema that the fake validates with.

use serde_json::{Map, Value, json};

use crate::model::{Field, Kind, Others, Schema, Shape, Struct, Type};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Side {
    Request,
    Response,
}

type Rules = Map<String, Value>;

/// Converts a schema to JSON Schema whose references point into `#/$defs`.
pub(super) fn of_schema(schema: &Schema, side: Side) -> Value {
    let rules = if schema.takes_any_text {
        json!({ "type": "string" })
    } else {
        let mut rules = schema.limits.0.clone();
        add_shape(&mut rules, &schema.shape, side);
        if !schema.listed.is_empty() {
            add(&mut rules, "enum", schema.listed.clone());
        }
        rules.into()
    };
    if schema.is_nullable { json!({ "if": { "type": "null" }, "else": rules }) } else { rules }
}

pub(super) fn of_type(ty: &Type, side: Side) -> Value {
    let mut rules = ty.limits.0.clone();
    match &ty.kind {
        Kind::Struct(object) => add_struct(&mut rules, object, side),
        Kind::Enum(values) => {
            add(&mut rules, "type", "string");
            add(&mut rules, "enum", Value::from_iter(values.iter().map(|it| it.text.as_str())));
        }
        // With a discriminator, the alternatives themselves may well overlap.
        Kind::Union(union) => {
            let variants = union.variants.iter().map(|it| of_schema(&it.schema, side));
            add(&mut rules, "anyOf", Value::from_iter(variants));
        }
        Kind::Plain(schema) => return of_schema(schema, side),
    }
    rules.into()
}

fn add(rules: &mut Rules, keyword: &str, value: impl Into<Value>) {
    rules.insert(keyword.to_owned(), value.into());
}

fn add_shape(rules: &mut Rules, shape: &Shape, side: Side) {
    let kind = match shape {
        Shape::Any => return,
        Shape::Named(name) => return add(rules, "$ref", format!("#/$defs/{name}")),
        Shape::Boolean => "boolean",
        Shape::Integer(_) => "integer",
        Shape::Number | Shape::Decimal => "number",
        Shape::Text
        | Shape::Secret
        | Shape::Date
        | Shape::DateTime
        | Shape::Base64
        | Shape::File => "string",
        Shape::List(items) => {
            add(rules, "items", of_schema(items, side));
            "array"
        }
        Shape::Map(values) => {
            add_others(rules, values, side);
            "object"
        }
    };
    add(rules, "type", kind);
}

fn add_struct(rules: &mut Rules, object: &Struct, side: Side) {
    add(rules, "type", "object");
    let properties = object.fields.iter().map(|it| (&it.wire_name, of_schema(&it.schema, side)));
    add(rules, "properties", Value::from_iter(properties));
    if !object.required.is_empty() {
        let is_elsewhere =
            |it: &Field| if side == Side::Request { it.is_read_only } else { it.is_write_only };
        let required =
            object.required.iter().filter(|name| !object.field(name).is_some_and(is_elsewhere));
        add(rules, "required", Value::from_iter(required.cloned()));
    }
    match (&object.others, side) {
        // A response may have extra fields, but a comparison with the spec should report them.
        (Others::Unspecified, Side::Response) => add_others(rules, &Others::Forbidden, side),
        (others, _) => add_others(rules, others, side),
    }
}

fn add_others(rules: &mut Rules, others: &Others, side: Side) {
    let rule = match others {
        Others::Unspecified => return,
        Others::Forbidden => false.into(),
        Others::Allowed => true.into(),
        Others::Of(schema) => of_schema(schema, side),
    };
    add(rules, "additionalProperties", rule);
}
