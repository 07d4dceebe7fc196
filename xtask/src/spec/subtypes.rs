//! Handles a discriminator on an `allOf` parent. Any subtype may appear wherever the parent is used, so
//! the parent gets its subtypes as a `oneOf`, and later passes treat it as an ordinary union.

use serde_json::{Value, json};

use super::document::Document;
use super::json::{has_any, list, members, pointer_to, text_of};
use super::schema::{PREFIX, alternatives, union_key};

pub(super) fn list_subtypes(document: &mut Document) {
    let components = &document.root["components"]["schemas"];
    let mut unions = Vec::new();
    for (name, parent) in members(components).filter(|(_, it)| union_key(it).is_none()) {
        let Some(discriminator) = discriminator_of(parent) else { continue };
        let mut subtypes: Vec<_> = members(components)
            .filter(|(_, it)| inherits(document, it, parent))
            .map(|it| it.0)
            .collect();
        subtypes.sort_by_key(|name| document.order.of(name));

        let own = reference_to(name);
        let mapped =
            members(&discriminator["mapping"]).map(|(tag, it)| (tag, mapped_reference(it)));
        let (mut references, mut own_tags) =
            (Vec::from_iter(subtypes.iter().map(|it| reference_to(it))), Vec::new());
        for (tag, reference) in mapped {
            if reference == own {
                own_tags.push(tag.clone());
            } else if !references.contains(&reference) {
                references.push(reference);
            }
        }
        if references.is_empty() {
            continue;
        }
        let mut alternatives: Vec<_> = references.iter().map(|it| json!({ "$ref": it })).collect();
        // The parent is an alternative too if the mapping lists it, or by its name if there is none.
        let tag = &parent["properties"][text_of(&discriminator["propertyName"])];
        if discriminator.get("mapping").is_none() && !has_any(tag, &["enum", "$ref", "allOf"]) {
            own_tags.push(name.clone());
        }
        if !own_tags.is_empty() {
            alternatives.push(json!({ "type": "object", "$tags": own_tags }));
        }
        unions.push((name.clone(), discriminator.clone(), alternatives));
    }

    for (name, discriminator, alternatives) in unions {
        let parent = &mut document.root["components"]["schemas"][&name];
        (parent["oneOf"], parent["discriminator"]) = (alternatives.into(), discriminator);
    }
}

/// Returns a schema's own discriminator, which may be in a part of its `allOf`.
fn discriminator_of(schema: &Value) -> Option<&Value> {
    let parts = list(&schema["allOf"]).filter(|part| union_key(part).is_none());
    [schema]
        .into_iter()
        .chain(parts)
        .find_map(|it| it.get("discriminator").filter(|it| it.is_object()))
}

/// Returns the parent's discriminator, if a union's alternatives are all subtypes of one parent.
pub(super) fn inherited_discriminator(document: &Document, union: &Value) -> Option<Value> {
    let ancestors = ancestors(document, alternatives(union).next()?);
    let is_common = |parent: &&Value| alternatives(union).all(|it| inherits(document, it, parent));
    let discriminator = ancestors.into_iter().filter(is_common).find_map(discriminator_of)?;
    let is_here = |target| alternatives(union).any(|it| it["$ref"] == mapped_reference(target));
    let mapping = members(&discriminator["mapping"]).filter(|(_, target)| is_here(target));
    let mapping: Value = mapping.map(|(tag, target)| (tag, target.clone())).collect();
    Some(json!({ "propertyName": discriminator.get("propertyName")?, "mapping": mapping }))
}

pub(super) fn reference_to(component: &str) -> String {
    pointer_to(PREFIX.trim_end_matches('/'), component)
}

/// Converts a value of `mapping`, which is a reference or a component's name, to a reference.
pub(super) fn mapped_reference(target: &Value) -> String {
    let target = text_of(target);
    if target.contains(['#', '/']) { target.to_owned() } else { reference_to(target) }
}

pub(super) fn inherits(document: &Document, child: &Value, parent: &Value) -> bool {
    ancestors(document, child).into_iter().any(|it| std::ptr::eq(it, parent))
}

/// Returns the parts of a schema's `allOf`, transitively.
fn ancestors<'a>(document: &'a Document, child: &'a Value) -> Vec<&'a Value> {
    let (mut found, mut pending) = (Vec::<&Value>::new(), vec![child]);
    while let Some(schema) = pending.pop() {
        let parts = document.resolve(schema).into_iter().flat_map(|it| list(&it["allOf"]));
        for part in parts.filter_map(|part| document.resolve(part).ok()) {
            if !found.iter().any(|it| std::ptr::eq(*it, part)) {
                found.push(part);
                pending.push(part);
            }
        }
    }
    found
}
