//! A request's parameters and form fields: where each is, how its text is read, and its rules.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Value, json};

use super::rules::{self, Side};
use crate::model::{Body, Encoding, Field, Format, Model, Operation, Schema, Shape, Style};

/// The depth limit, which is needed because a type may be recursive.
const MAX_DEPTH: usize = 4;

/// Which parts of a value are text, and which are JSON. The fake has the same enum.
#[derive(PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Reading {
    Text,
    Json,
    File,
    List(Box<Self>),
    Object(BTreeMap<String, Self>),
}

/// Describes the fields that parse only one way. Checking the others could reject a valid request.
pub(super) fn of(model: &Model, operation: &Operation) -> Value {
    let parameters = operation.parameters.iter().filter_map(|it| {
        let is_json = it.spelling.style == Style::Json;
        let reading = if is_json { Reading::Json } else { reading(model, &it.schema, 0)? };
        Some(json!({
            "name": it.wire_name, "place": it.place.as_str(), "is_required": it.is_required,
            "style": it.spelling.style.as_str(), "explode": it.spelling.explode,
            "shape": reading, "rules": rules::of_schema(&it.schema, Side::Request),
        }))
    });
    let form = operation.body().filter(|body| body.format.is_form());
    let fields = form.and_then(|form| Some((form, model.struct_of(&form.schema)?)));
    let fields = fields.into_iter().flat_map(|(form, object)| {
        object.fields_by_wire_name().into_iter().filter_map(|field| of_field(model, form, field))
    });
    parameters.chain(fields).collect()
}

fn of_field(model: &Model, form: &Body, field: &Field) -> Option<Value> {
    let (schema, encoding) = (&field.schema, form.encodings.get(&field.wire_name));
    let spelling = if let Some(Encoding::Styled(it)) = encoding { Some(it) } else { None };
    let shape = model.plain_shape(schema);
    let is_an_object = matches!(shape, Shape::Map(_)) || model.struct_of(schema).is_some();
    let is_written_as_json = matches!(encoding, Some(Encoding::Typed { is_json: true, .. }))
        || (is_an_object && spelling.is_none());
    let has_no_type = *shape == Shape::Any || model.union_of(schema).is_some();
    let reading = match (reading(model, schema, 0), shape) {
        (Some(Reading::File), _) => Reading::File,
        (Some(Reading::List(item)), _) if *item == Reading::File => Reading::List(item),
        (reading, _) if !is_written_as_json => reading?,
        // In a multipart form, each item of a list is a separate part.
        (_, Shape::List(_)) if form.format == Format::Multipart => {
            Reading::List(Reading::Json.into())
        }
        _ if has_no_type => return None,
        _ => Reading::Json,
    };
    Some(json!({
        "name": field.wire_name, "place": "form",
        // A form cannot express null, so a null field is omitted.
        "is_required": field.is_in_every_request() && !schema.is_nullable,
        "style": spelling.map_or(Style::Form, |it| it.style).as_str(),
        "explode": spelling.is_none_or(|it| it.explode),
        "shape": reading, "rules": rules::of_schema(schema, Side::Request),
    }))
}

/// Returns how to parse a schema's text, or `None` if that depends on the value, as in a union.
fn reading(model: &Model, schema: &Schema, depth: usize) -> Option<Reading> {
    if depth > MAX_DEPTH {
        return None;
    }
    Some(match model.plain_shape(schema) {
        Shape::File => Reading::File,
        Shape::Text | Shape::Secret | Shape::Date | Shape::DateTime | Shape::Base64 => {
            Reading::Text
        }
        Shape::Integer(_) | Shape::Number | Shape::Decimal | Shape::Boolean => Reading::Json,
        Shape::List(items) => Reading::List(reading(model, items, depth + 1)?.into()),
        Shape::Named(_) => {
            let object = model.struct_of(schema).filter(|it| !it.others.are_expected())?;
            let member =
                |it: &Field| Some((it.wire_name.clone(), reading(model, &it.schema, depth + 1)?));
            Reading::Object(object.fields.iter().map(member).collect::<Option<_>>()?)
        }
        Shape::Any | Shape::Map(_) => return None,
    })
}
