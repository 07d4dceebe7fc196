//! The pass that determines which values of a union's discriminator select each alternative.

use serde_json::{Value, json};

use super::compose::Composer;
use super::document::Document;
use super::json::{as_text, list, members, overlaid, text_of, without};
use super::schema::{alternatives, tags, union_key};
use super::subtypes::{inherited_discriminator, mapped_reference};
use crate::model::Constant;

impl Composer<'_> {
    /// Records on each alternative, as `$tags`, the values of the discriminator that select it.
    pub(super) fn tag_alternatives(&self, mut schema: Value) -> Value {
        if schema.get("discriminator").is_none()
            && let Some(inherited) = inherited_discriminator(self.document, &schema)
        {
            schema["discriminator"] = inherited;
        }
        let (Some(key), Some(property)) =
            (union_key(&schema), schema["discriminator"].get("propertyName"))
        else {
            return schema;
        };
        let mapping = &schema["discriminator"]["mapping"].clone();
        let tagged = alternatives(&schema).map(|alternative| {
            if alternative.get("$tags").is_some() {
                // The parent's own tags are keys of the mapping, so they are strings whatever the type.
                let field =
                    self.expand(&schema["properties"][text_of(property)]).unwrap_or_default();
                let tags = tags(alternative).filter_map(|tag| match tag {
                    Value::String(text) => typed(text, &field),
                    other => Some(other.clone()),
                });
                return overlaid(alternative, &json!({ "$tags": Value::from_iter(tags) }));
            }
            let tags = self.tags_of(alternative, text_of(property), mapping);
            overlaid(alternative, &json!({ "$tags": tags }))
        });
        let is_listed =
            |target| alternatives(&schema).any(|it| it["$ref"] == mapped_reference(target));
        let is_own =
            |tag: &str| alternatives(&schema).any(|it| tags(it).any(|it| as_text(it) == tag));
        let unmapped = members(mapping).filter(|(tag, target)| !is_listed(target) && !is_own(tag));
        let unmapped: Vec<_> = unmapped.map(|(tag, _)| tag.clone()).collect();
        let discriminator = without(&schema["discriminator"], &["mapping"]);
        (schema[key], schema["discriminator"]) = (tagged.collect(), discriminator);
        if !unmapped.is_empty() {
            // Such a tag may be meant for an unmapped alternative, which would get a wrong tag.
            let is_mapped = |it: &Value| tags(it).any(|tag| mapping.get(as_text(tag)).is_some());
            if !alternatives(&schema).all(is_mapped) {
                let problem =
                    format!("discriminator: map `{}` to one of the alternatives", unmapped[0]);
                schema["$problem"] = problem.into();
            }
            schema["$strayTags"] = unmapped.into();
        }
        schema
    }

    /// Returns an alternative's tags: the mapping's, or else its name unless its `enum` excludes it.
    fn tags_of(&self, alternative: &Value, property: &str, mapping: &Value) -> Vec<Value> {
        let reference = text_of(&alternative["$ref"]);
        let object = self.expand(alternative).unwrap_or_default();
        let field = self.expand(&object["properties"][property]).unwrap_or_default();
        let mapped = members(mapping).filter(|(_, target)| mapped_reference(target) == reference);
        let mapped: Vec<_> = mapped.filter_map(|(tag, _)| typed(tag, &field)).collect();
        let name = reference.rsplit('/').next().unwrap_or_default();
        if object.get("type").is_some_and(|kind| kind != "object") {
            // Only an object has a tag. Any other alternative is recognized by its shape.
            Vec::new()
        } else if !mapped.is_empty() {
            mapped
        } else if union_key(&object).is_some() {
            // In a nested union, the inner alternatives have the tags.
            Vec::new()
        } else if field.get("enum").is_some() && list(&field["enum"]).all(|it| it != name) {
            list(&field["enum"]).filter(|it| Constant::of(it).is_some()).cloned().collect()
        } else {
            Vec::from_iter(typed(name, &field).filter(|_| !name.is_empty()))
        }
    }
}

/// Converts a key of the mapping to the tag field's type, or returns `None` if that is impossible.
fn typed(tag: &str, field: &Value) -> Option<Value> {
    match text_of(&field["type"]) {
        "" | "string" => Some(tag.into()),
        "boolean" => tag.parse::<bool>().ok().map(Value::from),
        "integer" | "number" => tag.parse::<i64>().ok().map(Value::from),
        _ => None,
    }
}

impl Document {
    /// Returns a union as written, with each alternative's discriminator values as its `$tags`.
    pub(crate) fn tagged(&self, union: &Value) -> Value {
        Composer::new(self).tag_alternatives(union.clone())
    }
}
