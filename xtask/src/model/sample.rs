//! Sample values derived from shapes alone, so that rewording an example changes no snapshot.

use serde_json::{Value, json};

use super::{Kind, Model, Others, Schema, Shape, Type, Union};

/// The depth limit of a sample, since a spec can describe a type that requires itself endlessly.
const MAX_DEPTH: usize = 16;
/// The depth beyond which optional fields are omitted, or mutually recursive types would be huge.
const FULL_DEPTH: usize = 4;
/// The maximum number of values in one sample.
const MAX_VALUES: usize = 10_000;

impl Model {
    /// Returns a sample with every field set. Each string is the name of its field, or else `label`.
    pub(crate) fn sample(&self, schema: &Schema, label: &str) -> Value {
        Sampler { model: self, budget: MAX_VALUES }.value(schema, label, &[])
    }

    /// Returns a sample of a type with only its required fields.
    pub(crate) fn minimal_sample(&self, ty: &Type) -> Value {
        let mut sampler = Sampler { model: self, budget: MAX_VALUES };
        let mut value = sampler.of_type(ty, &ty.name, &[], false);
        if let (Kind::Struct(object), Some(fields)) = (&ty.kind, value.as_object_mut()) {
            fields.retain(|name, _| object.required.contains(name));
        }
        value
    }
}

struct Sampler<'a> {
    model: &'a Model,
    budget: usize,
}

/// Returns whether a schema refers to one of the types that enclose it.
fn recurs(schema: &Schema, within: &[&str]) -> bool {
    schema.name().is_some_and(|name| within.contains(&name))
}

impl Sampler<'_> {
    /// Returns a sample of `schema`. `within` lists the enclosing types, at which recursion stops.
    fn value(&mut self, schema: &Schema, label: &str, within: &[&str]) -> Value {
        let is_minimal = recurs(schema, within) || within.len() > FULL_DEPTH;
        self.budget = self.budget.saturating_sub(1);
        if (is_minimal && schema.is_nullable) || within.len() > MAX_DEPTH || self.budget == 0 {
            return Value::Null;
        }
        if let Some(first) = schema.listed.first().filter(|_| schema.name().is_none()) {
            return first.clone();
        }
        match &schema.shape {
            Shape::Named(name) => {
                let inner = [within, &[name]].concat();
                self.of_type(&self.model.types[name], label, &inner, is_minimal)
            }
            Shape::List(items) if recurs(items, within) => json!([]),
            Shape::List(items) => json!([self.value(items, label, within)]),
            Shape::Map(Others::Of(values)) if recurs(values, within) => json!({}),
            Shape::Map(Others::Of(values)) => json!({ "key": self.value(values, label, within) }),
            Shape::Map(_) => json!({ "key": "value" }),
            Shape::Integer(_) | Shape::Number | Shape::Decimal => json!(1),
            Shape::Boolean => json!(true),
            Shape::DateTime => json!("2026-01-01T00:00:00.001Z"),
            Shape::Date => json!("2026-01-01"),
            Shape::Base64 => json!("AAEC"),
            // The SDK's `Upload` deserializes from an object of this form.
            Shape::File => {
                json!({ "$fileName": label, "$contentType": "text/plain", "$base64": "AAEC" })
            }
            Shape::Text | Shape::Secret | Shape::Any => label.into(),
        }
    }

    fn of_type(&mut self, ty: &Type, label: &str, within: &[&str], is_minimal: bool) -> Value {
        match &ty.kind {
            Kind::Enum(values) => json!(values.first().map(|value| &value.text)),
            Kind::Plain(schema) => self.value(schema, label, within),
            Kind::Union(union) => self.of_union(union, label, within),
            Kind::Struct(object) => {
                let fields = object.fields_by_wire_name().into_iter();
                fields
                    .filter(|field| !is_minimal || field.is_required)
                    .map(|it| (&it.wire_name, self.value(&it.schema, &it.wire_name, within)))
                    .collect()
            }
        }
    }

    fn of_union(&mut self, union: &Union, label: &str, within: &[&str]) -> Value {
        // The last element of `within` is the union itself.
        let around = within.split_last().map_or(within, |(_, around)| around);
        let Some(variant) = union.variants.iter().find(|it| !recurs(&it.schema, around)) else {
            return label.into();
        };
        let mut value = self.value(&variant.schema, label, within);
        if let (Some(members), Some(property), Some(tag)) =
            (value.as_object_mut(), &union.discriminator, variant.tags.first())
        {
            members.insert(property.clone(), json!(tag));
        }
        value
    }
}
