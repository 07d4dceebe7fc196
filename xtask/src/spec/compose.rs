//! Passes that take `allOf` out of a schema, and leave a union with nothing beside it.
//!
//! What is left is one of three: a `$ref` with remarks on it, a union, or a plain schema.

use std::cell::Cell;

use anyhow::{Result, bail, ensure};
use serde_json::{Value, json};

use super::PROSE;
use super::dialect::{is_only_null, respell};
use super::document::Document;
use super::json::{has_any, list, members, only, overlaid, text_of, without};
use super::schema::{LOWER_BOUNDS, UPPER_BOUNDS, alternatives, required, union_key};

/// Keys that give a schema a shape. All others are remarks on one.
const SHAPE: [&str; 9] = [
    "$ref",
    "additionalProperties",
    "allOf",
    "anyOf",
    "enum",
    "items",
    "oneOf",
    "properties",
    "required",
];

const MAX_DEPTH: usize = 32;
/// Parts that each name the next twice would take for ever. Large real specs need a few thousand.
const MAX_MERGES: usize = 200_000;

pub(super) struct Composer<'a> {
    document: &'a Document,
    merges: Cell<usize>,
}

impl<'a> Composer<'a> {
    pub(super) fn new(document: &'a Document) -> Self {
        Self { document, merges: Cell::new(0) }
    }

    pub(super) fn simplify(&self, source: &Value) -> Result<Value> {
        let schema = self.merge(source, 0)?;
        let schema = self.tag_alternatives(schema);
        Ok(self.share_properties(schema, source))
    }

    /// As [`simplify`](Self::simplify), and with no `$ref` at the top.
    pub(super) fn expand(&self, source: &Value) -> Result<Value> {
        self.part(source, 0)
    }

    fn merge(&self, source: &Value, depth: usize) -> Result<Value> {
        self.merges.set(self.merges.get() + 1);
        ensure!(
            depth < MAX_DEPTH,
            "it contains itself through `allOf` or `$ref`, with no object between"
        );
        ensure!(
            depth == 0 || self.merges.get() < MAX_MERGES,
            "the spec's `allOf`s are too many to join"
        );
        let schema = self.drop_null_alternative(respell(source)?);

        let mut parts: Vec<Value> = list(&schema["allOf"]).cloned().collect();
        parts.extend(schema.get("$ref").map(|reference| json!({ "$ref": reference })));
        if parts.is_empty() {
            return Ok(without(&schema, &["allOf"]));
        }
        parts.push(without(&schema, &["allOf", "$ref"]));

        // One shape with remarks on it is that shape, and keeps its name.
        let (shapes, remarks): (Vec<_>, Vec<_>) = parts.iter().partition(|it| has_any(it, &SHAPE));
        if let [shape] = shapes[..] {
            let is_plain_reference = members(shape).count() == 1 && shape.get("$ref").is_some();
            let mut whole =
                if is_plain_reference { shape.clone() } else { self.merge(shape, depth + 1)? };
            for remark in remarks {
                let remark = respell(remark)?;
                let has_type = whole.get("$ref").is_some();
                whole = overlaid(&whole, &without(&remark, if has_type { &["type"] } else { &[] }));
            }
            return Ok(whole);
        }

        let own_remarks = only(&schema, &[&PROSE[..], &["nullable", "deprecated"]].concat());
        let mut whole = json!({});
        for part in &parts {
            let part = self.part(part, depth + 1)?;
            join(
                &mut whole,
                &without(&without(&part, &PROSE), &["nullable", "deprecated", "x-rust-name"]),
            )?;
        }
        Ok(overlaid(&whole, &overlaid(&own_remarks, &only(&schema, &["x-rust-name"]))))
    }

    /// What one part of an `allOf` says.
    fn part(&self, source: &Value, depth: usize) -> Result<Value> {
        let schema = self.merge(source, depth)?;
        let Some(reference) = schema["$ref"].as_str() else { return Ok(schema) };
        let target = self.document.target(reference)?;
        let mut part = self.part(target, depth + 1)?;
        // A parent that lists its children does not make each child a choice of them.
        if alternatives(&part).any(|child| self.inherits(child, target)) {
            part = without(&part, &["oneOf", "anyOf"]);
        }
        if union_key(&part).is_none() {
            part = without(&part, &["discriminator"]);
        }
        Ok(overlaid(&part, &without(&schema, &["$ref"])))
    }

    fn inherits(&self, child: &Value, parent: &Value) -> bool {
        let is_parent = |part| self.document.resolve(part).is_ok_and(|part| part == parent);
        self.document.resolve(child).is_ok_and(|child| list(&child["allOf"]).any(is_parent))
    }

    /// "This or null" becomes `nullable`, and a choice of one becomes that one.
    fn drop_null_alternative(&self, mut schema: Value) -> Value {
        let Some(key) = union_key(&schema) else { return schema };
        let is_null = |it: &Value| self.document.resolve(it).is_ok_and(is_only_null);
        let (nulls, rest): (Vec<_>, Vec<_>) = list(&schema[key]).cloned().partition(is_null);
        if !nulls.is_empty() {
            schema["nullable"] = true.into();
        }
        // With a discriminator it is meant to grow, so it stays a union.
        if rest.len() > 1 || (rest.len() == 1 && schema.get("discriminator").is_some()) {
            schema[key] = rest.into();
            return schema;
        }
        schema["allOf"] = list(&schema["allOf"]).cloned().chain(rest).collect();
        without(&schema, &[key])
    }

    /// Notes on each alternative, as `x-tags`, the values of the discriminator that stand for it.
    fn tag_alternatives(&self, mut schema: Value) -> Value {
        let (Some(key), Some(property)) =
            (union_key(&schema), schema["discriminator"].get("propertyName"))
        else {
            return schema;
        };
        let tagged = alternatives(&schema).map(|alternative| {
            let reference = text_of(&alternative["$ref"]);
            let name = reference.rsplit('/').next().unwrap_or_default();
            let mapped = members(&schema["discriminator"]["mapping"])
                .filter(|(_, target)| **target == reference || **target == name);
            let mut tags: Vec<Value> = mapped.map(|(tag, _)| tag.as_str().into()).collect();
            if tags.is_empty() {
                let field =
                    self.expand(alternative).map(|it| it["properties"][text_of(property)].clone());
                let values = field.and_then(|field| self.expand(&field)).unwrap_or_default();
                let values =
                    values["enum"].as_array().filter(|it| it.len() == 1 || name.is_empty());
                tags = values.cloned().unwrap_or_else(|| vec![name.into()]);
            }
            overlaid(alternative, &json!({ "x-tags": tags }))
        });
        let (tagged, property) = (tagged.collect(), property.clone());
        (schema[key], schema["discriminator"]) = (tagged, json!({ "propertyName": property }));
        schema
    }

    /// Properties beside a union go into each alternative.
    fn share_properties(&self, mut schema: Value, source: &Value) -> Value {
        let Some(key) = union_key(&schema) else { return schema };
        let adds_a_shape = |it: &Value| {
            has_any(&without(it, &["required"]), &SHAPE)
                || has_any(it, &["const"])
                || (schema.get("type").is_none() && has_any(it, &["type"]))
        };
        if !alternatives(&schema).any(adds_a_shape) {
            // It only says which fields go together. That is for the server to check.
            schema["x-one-of-these"] = schema[key].clone();
            return without(&schema, &[key]);
        }
        if schema.get("properties").is_none() {
            return without(&schema, &["type"]);
        }
        let shared = only(&schema, &["type", "properties", "required"]);
        let joined = alternatives(&schema).map(|alternative| {
            if self.inherits(alternative, source) {
                return alternative.clone();
            }
            let joined = json!({ "allOf": [shared, without(alternative, &["x-tags"])] });
            overlaid(&joined, &only(alternative, &["x-tags"]))
        });
        schema[key] = joined.collect();
        without(&schema, &["type", "properties", "required"])
    }
}

/// Narrows `whole` by all that `part` says.
fn join(whole: &mut Value, part: &Value) -> Result<()> {
    for (key, new) in members(part) {
        let Some(old) = whole.get(key).filter(|old| *old != new) else {
            whole[key] = new.clone();
            continue;
        };
        let is_less = new.as_f64() < old.as_f64();
        whole[key] = match key.as_str() {
            "properties" => join_properties(old, new),
            "required" => {
                let added = required(part).filter(|name| !required(whole).any(|it| it == *name));
                required(whole).chain(added).collect()
            }
            "enum" => list(old).filter(|value| list(new).any(|it| it == *value)).cloned().collect(),
            "items" => json!({ "allOf": [old, new] }),
            "type" if [old, new].iter().all(|it| *it == "integer" || *it == "number") => {
                "integer".into()
            }
            "type" => bail!("allOf: nothing is both {old} and {new}: make the parts agree"),
            "oneOf" | "anyOf" => {
                bail!("allOf: two parts have `{key}`: write the choices out as one list")
            }
            key if LOWER_BOUNDS.contains(&key) && is_less => continue,
            key if UPPER_BOUNDS.contains(&key) && !is_less => continue,
            _ => new.clone(),
        };
    }
    Ok(())
}

fn join_properties(old: &Value, new: &Value) -> Value {
    let mut joined = old.clone();
    for (name, property) in members(new) {
        joined[name] = match old.get(name).filter(|other| *other != property) {
            Some(other) => json!({ "allOf": [other, property] }),
            None => property.clone(),
        };
    }
    joined
}
