//! The pass that says which values of a union's discriminator stand for each alternative.

use serde_json::{Value, json};

use super::compose::Composer;
use super::json::{members, overlaid, text_of, texts, without};
use super::schema::{alternatives, union_key};
use super::subtypes::{inherited_discriminator, mapped_reference};

impl Composer<'_> {
    /// Notes on each alternative, as `$tags`, the values of the discriminator that stand for it.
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
                return alternative.clone();
            }
            let tags = self.tags_of(alternative, text_of(property), mapping);
            overlaid(alternative, &json!({ "$tags": tags }))
        });
        let is_listed =
            |target| alternatives(&schema).any(|it| it["$ref"] == mapped_reference(target));
        let is_own =
            |tag: &str| alternatives(&schema).any(|it| texts(&it["$tags"]).any(|it| it == tag));
        let strays = members(mapping).filter(|(tag, target)| !is_listed(target) && !is_own(tag));
        let strays: Vec<_> = strays.map(|(tag, _)| tag.clone()).collect();
        let discriminator = without(&schema["discriminator"], &["mapping"]);
        (schema[key], schema["discriminator"]) = (tagged.collect(), discriminator);
        if !strays.is_empty() {
            // A stray may be meant for one of these, which would then be sent with the wrong tag.
            let is_mapped = |it: &Value| texts(&it["$tags"]).any(|tag| mapping.get(tag).is_some());
            if !alternatives(&schema).all(is_mapped) {
                let problem =
                    format!("discriminator: map `{}` to one of the alternatives", strays[0]);
                schema["$problem"] = problem.into();
            }
            schema["$strayTags"] = strays.into();
        }
        schema
    }

    /// Those of the mapping. Else its component's name, unless its own schema rules that out.
    fn tags_of(&self, alternative: &Value, property: &str, mapping: &Value) -> Vec<String> {
        let reference = text_of(&alternative["$ref"]);
        let mapped = members(mapping).filter(|(_, target)| mapped_reference(target) == reference);
        let mapped: Vec<_> = mapped.map(|(tag, _)| tag.clone()).collect();
        let object = self.expand(alternative).unwrap_or_default();
        let field = self.expand(&object["properties"][property]).unwrap_or_default();
        let is_not = |schema: &Value, kind| schema.get("type").is_some_and(|it| it != kind);
        let name = reference.rsplit('/').next().unwrap_or_default();
        if is_not(&object, "object") || is_not(&field, "string") {
            // Only text in an object is a tag. Any other alternative is told by its shape.
            Vec::new()
        } else if !mapped.is_empty() {
            mapped
        } else if union_key(&object).is_some() {
            // Its own alternatives have the tags.
            Vec::new()
        } else if field.get("enum").is_some() && texts(&field["enum"]).all(|it| it != name) {
            texts(&field["enum"]).map(str::to_owned).collect()
        } else {
            Vec::from_iter((!name.is_empty()).then(|| name.to_owned()))
        }
    }
}
