//! Passes that eliminate `allOf` from a schema, and move a union's shared keys into its alternatives.
//!
//! The result is a `$ref` with annotations, a union, or a plain schema.

use std::cell::Cell;

use anyhow::{Result, bail, ensure};
use serde_json::{Value, json};

use super::DOC_KEYS;
use super::constants::merge_constants;
use super::dialect::{canonicalize, is_any_text, is_only_null, keys_of_other_types};
use super::document::Document;
use super::json::{has_any, list, members, only, overlaid, removed, without};
use super::limits::{is_limit, narrow, with_annotations};
use super::schema::{alternatives, is_enum, required, requires, union_key};
use super::subtypes::inherits;

/// The keys that give a schema its shape. All other keys only annotate or constrain a shape.
const SHAPE: [&str; 14] = [
    "$ref",
    "additionalProperties",
    "allOf",
    "anyOf",
    "enum",
    "items",
    "oneOf",
    "properties",
    "required",
    "patternProperties",
    "unevaluatedProperties",
    "dependentSchemas",
    "then",
    "else",
];

/// The keys of a union that apply to each of its alternatives.
const SHARED: [&str; 10] = [
    "type",
    "properties",
    "required",
    "items",
    "additionalProperties",
    "patternProperties",
    "unevaluatedProperties",
    "dependentSchemas",
    "then",
    "else",
];

const MAX_DEPTH: usize = 32;
/// A guard against exponential growth of nested `allOf`s. Large real specs need a few thousand.
const MAX_MERGES: usize = 200_000;

pub(super) struct Composer<'a> {
    pub(super) document: &'a Document,
    merges: Cell<usize>,
}

impl<'a> Composer<'a> {
    pub(super) fn new(document: &'a Document) -> Self {
        Self { document, merges: Cell::new(0) }
    }

    pub(super) fn simplify(&self, source: &Value) -> Result<Value> {
        let schema = self.merge(source, 0)?;
        let schema = self.tag_alternatives(schema);
        Ok(keys_of_other_types(self.share_properties(schema, source)))
    }

    /// Resolves a top-level `$ref`, and merges `allOf` parts as [`simplify`](Self::simplify) does.
    pub(super) fn expand(&self, source: &Value) -> Result<Value> {
        self.part(source, 0)
    }

    /// Returns whether `schema` is an alternative of its parent, and so a type even if it adds nothing.
    fn is_a_subtype(&self, schema: &Value) -> bool {
        let parents = list(&schema["allOf"]).filter_map(|it| self.document.resolve(it).ok());
        let mut siblings =
            parents.flat_map(alternatives).filter_map(|it| self.document.resolve(it).ok());
        siblings.any(|sibling| std::ptr::eq(sibling, schema))
    }

    fn merge(&self, source: &Value, depth: usize) -> Result<Value> {
        self.merges.set(self.merges.get() + 1);
        ensure!(
            depth < MAX_DEPTH,
            "it contains itself through `allOf` or `$ref`, with no object between"
        );
        ensure!(
            depth == 0 || self.merges.get() < MAX_MERGES,
            "the spec's `allOf`s are too many to merge"
        );
        let schema = merge_constants(share_scalar_type(canonicalize(source)?));
        let schema = self.drop_null_alternative(self.drop_any_text(schema));

        let mut parts: Vec<Value> = list(&schema["allOf"]).cloned().collect();
        parts.extend(schema.get("$ref").map(|reference| json!({ "$ref": reference })));
        if parts.is_empty() {
            return Ok(removed(schema, &["allOf"]));
        }
        parts.push(without(&schema, &["allOf", "$ref"]));

        // A single shape with only annotations added is still that shape, and keeps its name.
        let (shapes, annotations): (Vec<_>, Vec<_>) =
            parts.iter().partition(|it| has_any(it, &SHAPE));
        if let [shape] = shapes[..]
            && !self.is_a_subtype(source)
        {
            let is_plain_reference = members(shape).count() == 1 && shape.get("$ref").is_some();
            let mut merged =
                if is_plain_reference { shape.clone() } else { self.merge(shape, depth + 1)? };
            for annotation in annotations {
                let annotation = canonicalize(annotation)?;
                let has_type = merged.get("$ref").is_some();
                merged = with_annotations(
                    &merged,
                    &without(&annotation, if has_type { &["type"] } else { &[] }),
                );
            }
            return Ok(merged);
        }

        let own_annotations = only(&schema, &[&DOC_KEYS[..], &["nullable", "deprecated"]].concat());
        let mut merged = json!({});
        let mut all_allow_null = true;
        for (index, written) in parts.iter().enumerate() {
            let part = self.part(written, depth + 1)?;
            // A type that is only implied by `properties` does not forbid null.
            let has_no_type = if index + 1 == parts.len() {
                !has_any(source, &["type", "enum", "const"])
            } else {
                !has_any(written, &["type", "enum", "const", "allOf", "$ref"])
            };
            all_allow_null &= part["nullable"] == true
                || (union_key(&part).is_none() && (has_no_type || part.get("type").is_none()));
            if part["nullable"] == true {
                merged["nullable"] = true.into();
            }
            join(
                &mut merged,
                &without(&without(&part, &DOC_KEYS), &["nullable", "deprecated", "x-rust-name"]),
            )?;
        }
        if !all_allow_null {
            merged = without(&merged, &["nullable"]);
        }
        Ok(overlaid(&merged, &overlaid(&own_annotations, &only(&schema, &["x-rust-name"]))))
    }

    /// Returns one part of an `allOf`, merged and with its `$ref` resolved.
    fn part(&self, source: &Value, depth: usize) -> Result<Value> {
        let schema = self.merge(source, depth)?;
        let Some(reference) = schema["$ref"].as_str() else { return Ok(schema) };
        let target = self.document.target(reference)?;
        let mut part = self.part(target, depth + 1)?;
        // A child must not inherit its parent's list of children, or it would be a union of them.
        if alternatives(&part).any(|child| inherits(self.document, child, target)) {
            part = without(&part, &["oneOf", "anyOf"]);
        }
        if union_key(&part).is_none() {
            part = without(&part, &["discriminator"]);
        }
        Ok(with_annotations(&part, &without(&schema, &["$ref"])))
    }

    /// Drops an "any string" alternative beside an enum, since generated enums accept any string.
    fn drop_any_text(&self, mut schema: Value) -> Value {
        let is_enum = |it: &&Value| self.document.resolve(it).is_ok_and(is_enum);
        let choices: Vec<_> = list(&schema["anyOf"]).collect();
        if choices.len() == 2
            && choices.iter().copied().any(is_any_text)
            && let Some(listed) = choices.into_iter().find(is_enum)
        {
            (schema["anyOf"], schema["$anyText"]) = (json!([listed]), true.into());
        }
        schema
    }

    /// Turns a null alternative into `nullable`, and a union of one alternative into that alternative.
    fn drop_null_alternative(&self, mut schema: Value) -> Value {
        let Some(key) = union_key(&schema) else { return schema };
        let is_null = |it: &Value| self.document.resolve(it).is_ok_and(is_only_null);
        let (nulls, rest): (Vec<_>, Vec<_>) = list(&schema[key]).cloned().partition(is_null);
        let allows_null = |it: &Value| {
            let spellings = [Some(it), self.document.resolve(it).ok()].into_iter().flatten();
            let mut spellings = spellings.filter_map(|it| canonicalize(it).ok());
            spellings.any(|it| it["nullable"] == true || without(&it, &DOC_KEYS) == json!({}))
        };
        if !nulls.is_empty() || rest.iter().any(allows_null) {
            schema["nullable"] = true.into();
        }
        // A union with a discriminator is expected to grow, so it stays a union with one alternative.
        if rest.len() > 1 || (rest.len() == 1 && schema.get("discriminator").is_some()) {
            schema[key] = rest.into();
            return schema;
        }
        schema["allOf"] = list(&schema["allOf"]).cloned().chain(rest).collect();
        without(&schema, &[key])
    }

    /// Moves the properties beside a union into each of its alternatives.
    fn share_properties(&self, mut schema: Value, source: &Value) -> Value {
        for key in ["oneOf", "anyOf"] {
            let adds_a_shape = |it: &Value| {
                has_any(&without(it, &["required"]), &SHAPE)
                    || has_any(it, &["const"])
                    || (schema.get("type").is_none() && has_any(it, &["type"]))
            };
            if schema.get(key).is_some() && !list(&schema[key]).any(adds_a_shape) {
                // Such a union only says which fields go together, which the server checks.
                schema["$oneOfThese"] = schema[key].clone();
                schema = without(&schema, &[key]);
            }
        }
        let Some(key) = union_key(&schema) else { return schema };
        let shared = only(&schema, &SHARED);
        let is_a_limit =
            |(key, value): (&String, &Value)| key == "type" || key == "required" || *value == false;
        if members(&shared).all(is_a_limit) {
            return without(&schema, &["type"]);
        }
        let joined = alternatives(&schema).map(|alternative| {
            if inherits(self.document, alternative, source) {
                return alternative.clone();
            }
            let joined = json!({ "allOf": [shared, without(alternative, &["$tags"])] });
            overlaid(&joined, &only(alternative, &["$tags"]))
        });
        schema[key] = joined.collect();
        without(&schema, &SHARED)
    }
}

/// Copies a union's scalar `type` and `format: decimal` into each alternative that has none.
fn share_scalar_type(mut schema: Value) -> Value {
    let Some(key) = union_key(&schema) else { return schema };
    let is_scalar =
        ["string", "integer", "number", "boolean"].iter().any(|it| schema["type"] == *it);
    let with_what_is_shared = |alternative: &Value| {
        let mut alternative = alternative.clone();
        if !alternative.is_object() {
            return alternative;
        }
        if is_scalar && !has_any(&alternative, &["type", "$ref", "allOf", "properties", "items"]) {
            alternative["type"] = schema["type"].clone();
        }
        if schema["format"] == "decimal" && !has_any(&alternative, &["format"]) {
            alternative["format"] = "decimal".into();
        }
        alternative
    };
    schema[key] = alternatives(&schema).map(with_what_is_shared).collect();
    schema
}

/// Narrows `merged` by every constraint in `part`.
fn join(merged: &mut Value, part: &Value) -> Result<()> {
    for (key, new) in members(part) {
        if is_limit(key) {
            narrow(merged, key, new);
            continue;
        }
        let Some(old) = merged.get(key).filter(|old| *old != new) else {
            merged[key] = new.clone();
            continue;
        };
        merged[key] = match key.as_str() {
            "properties" => merge_properties(old, new),
            "required" => {
                let added = required(part).filter(|name| !requires(merged, name));
                required(merged).chain(added).collect()
            }
            "enum" => list(old).filter(|value| list(new).any(|it| it == *value)).cloned().collect(),
            "additionalProperties" if *old == false || *new == true => continue,
            "additionalProperties" if *old == true || *new == false => new.clone(),
            "items" | "additionalProperties" => json!({ "allOf": [old, new] }),
            "x-values" | "$ignored" => overlaid(old, new),
            "type" if [old, new].iter().all(|it| *it == "integer" || *it == "number") => {
                "integer".into()
            }
            "type" => bail!("allOf: nothing is both {old} and {new}: make the parts agree"),
            "oneOf" | "anyOf" => {
                bail!("allOf: two parts have `{key}`: write the choices out as one list")
            }
            _ => new.clone(),
        };
    }
    Ok(())
}

fn merge_properties(old: &Value, new: &Value) -> Value {
    let mut joined = old.clone();
    for (name, property) in members(new) {
        joined[name] = match old.get(name).filter(|other| *other != property) {
            Some(other) => json!({ "allOf": [other, property] }),
            None => property.clone(),
        };
    }
    joined
}
