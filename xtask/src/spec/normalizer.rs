//! Converts schemas to normal form: structs, enums and unions get names, and aliases are inlined.
//!
//! This never fails. A schema that cannot be read becomes `{"$problem": …}`, so that one run finds
//! every problem, and the rest of the spec can still be used.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::compose::Composer;
use super::document::Document;
use super::json::{has_any, list, members, only, overlaid, removed, without};
use super::limits::with_annotations;
use super::schema::{PREFIX, chosen_name, is_enum, is_handwritten, required, tags, union_key};
use super::secrets::untyped_secret;
use super::subtypes::reference_to;
use crate::model::Constant;
use crate::names::NameAllocator;

/// Names that generated code uses for something else.
const RESERVED_TYPES: &[&str] = &[
    "Blob",
    "Box",
    "Data",
    "Decimal",
    "Default",
    "Deserialize",
    "From",
    "Html",
    "Into",
    "IntoIterator",
    "Maybe",
    "MetadataValue",
    "Option",
    "PresignedUrl",
    "Result",
    "Secret",
    "Serialize",
    "String",
    "Upload",
    "Vec",
];

/// The keys that describe one use of a type, and not the type itself.
const USE_SITE_KEYS: [&str; 6] =
    ["nullable", "readOnly", "writeOnly", "$tags", "$anyText", "default"];

/// The keys that are meaningful only on a field. They are moved into the field's `$field`.
const FIELD_KEYS: [&str; 2] = ["x-empty-is-absent", "x-formerly"];

const MAX_DEPTH: usize = 100;
const MAX_STEPS: usize = 1_000_000;

pub(super) struct Normalizer<'a> {
    pub(super) document: &'a Document,
    pub(super) composer: Composer<'a>,
    pub(super) names: NameAllocator,
    schemas: BTreeMap<String, Value>,
    written_alternatives: BTreeMap<String, Vec<Value>>,
    /// The name of each `$ref`'s type.
    referenced: BTreeMap<String, String>,
    /// The normal form of each `$ref` to a named type, cached so that a large type is simplified once.
    uses: BTreeMap<String, Value>,
    /// The referenced types that have yet to be defined.
    pending: Vec<(String, Value)>,
    /// The name of each inline type, keyed by its preferred name and its JSON text.
    inline: BTreeMap<(String, String), String>,
    /// The inline types being defined and (below) the aliases being followed, for detecting recursion.
    defining: Vec<(Value, String)>,
    following: Vec<String>,
    depth: usize,
    steps: usize,
}

fn needs_name(schema: &Value) -> bool {
    schema.get("$ref").is_none()
        && (schema.get("properties").is_some() || union_key(schema).is_some() || is_enum(schema))
}

fn use_of(name: &str, schema: &Value) -> Value {
    overlaid(&only(schema, &USE_SITE_KEYS), &json!({ "$ref": format!("{PREFIX}{name}") }))
}

impl<'a> Normalizer<'a> {
    pub(super) fn new(document: &'a Document) -> Self {
        let mut this = Self {
            document,
            composer: Composer::new(document),
            names: NameAllocator::camel(RESERVED_TYPES, "type"),
            schemas: BTreeMap::new(),
            written_alternatives: BTreeMap::new(),
            referenced: BTreeMap::new(),
            uses: BTreeMap::new(),
            pending: Vec::new(),
            inline: BTreeMap::new(),
            defining: Vec::new(),
            following: Vec::new(),
            depth: 0,
            steps: 0,
        };
        // Components are named first, so that they win any collision.
        let mut components: Vec<_> = members(&document.root["components"]["schemas"]).collect();
        components.sort_by_key(|(name, _)| document.order.of(name));
        for (name, source) in components {
            if let Ok(schema) = this.composer.simplify(source) {
                this.name_of(&reference_to(name), &schema);
            }
        }
        this.define_pending();
        this
    }

    /// Returns the named types, and the alternatives of each union as they were before normalization.
    pub(super) fn finish(mut self) -> (BTreeMap<String, Value>, BTreeMap<String, Vec<Value>>) {
        self.define_pending();
        (self.schemas, self.written_alternatives)
    }

    pub(super) fn define_pending(&mut self) {
        while let Some((name, schema)) = self.pending.pop() {
            let contents = self.contents(&removed(schema, &USE_SITE_KEYS), &name);
            self.schemas.insert(name, contents);
        }
    }

    /// Normalizes a schema at its place of use. `name` names its type, if it needs one.
    pub(super) fn schema(&mut self, source: &Value, name: &str) -> Value {
        self.member(source, chosen_name(source).unwrap_or(name))
    }

    fn field(&mut self, source: &Value, owner: &str, name: &str) -> Value {
        let type_name = format!("{owner} {}", source["x-formerly"].as_str().unwrap_or(name));
        if !has_any(source, &FIELD_KEYS) {
            return self.member(source, &type_name);
        }
        let schema = self.member(&without(source, &FIELD_KEYS), &type_name);
        overlaid(&schema, &json!({ "$field": only(source, &FIELD_KEYS) }))
    }

    /// Works like [`schema`](Self::schema), but leaves `x-rust-name` to name a field or a variant.
    fn member(&mut self, source: &Value, name: &str) -> Value {
        (self.depth, self.steps) = (self.depth + 1, self.steps + 1);
        let schema = self.try_schema(source, name);
        self.depth -= 1;
        schema.unwrap_or_else(|problem| json!({ "$problem": format!("{problem:#}") }))
    }

    fn try_schema(&mut self, source: &Value, name: &str) -> Result<Value> {
        ensure!(self.depth < MAX_DEPTH && self.steps < MAX_STEPS, "it is nested too deeply");
        let schema = self.composer.simplify(source)?;
        if let Some(reference) = schema["$ref"].as_str() {
            return Ok(with_annotations(&self.reference(reference)?, &without(&schema, &["$ref"])));
        }
        if !needs_name(&schema) {
            return Ok(self.contents(&schema, name));
        }
        let name = self.define_inline(&schema, name);
        let annotations = only(&schema, &["description", "deprecated", "x-rust-name"]);
        Ok(overlaid(&use_of(&name, &schema), &annotations))
    }

    fn define_inline(&mut self, schema: &Value, wanted: &str) -> String {
        let key = (wanted.to_owned(), schema.to_string());
        let around = self.defining.iter().find(|(other, _)| other == schema).map(|(_, name)| name);
        if let Some(name) = around.or(self.inline.get(&key)) {
            return name.clone();
        }
        let name = self.names.allocate(wanted, None);
        self.inline.insert(key, name.clone());
        self.defining.push((schema.clone(), name.clone()));
        let of_the_type = removed(without(schema, &USE_SITE_KEYS), &["deprecated"]);
        let contents = self.contents(&of_the_type, &name);
        self.defining.pop();
        self.schemas.insert(name.clone(), contents);
        name
    }

    fn reference(&mut self, reference: &str) -> Result<Value> {
        if let Some(known) = self.uses.get(reference) {
            return Ok(known.clone());
        }
        let target = self.document.target(reference)?;
        self.document
            .resolve(&json!({ "$ref": reference }))
            .map(drop)
            .or_else(|problem| if target.is_boolean() { Ok(()) } else { Err(problem) })?;
        let schema = self.composer.simplify(target)?;
        if let Some(name) = self.name_of(reference, &schema) {
            let normal = use_of(&name, &schema);
            self.uses.insert(reference.to_owned(), normal.clone());
            return Ok(normal);
        }
        if self.following.iter().any(|other| other == reference) {
            // A list or a map of itself has no named type to end the recursion, so it ends as any JSON.
            return Ok(json!({}));
        }
        self.following.push(reference.to_owned());
        let schema = self.schema(target, last_segment(reference));
        self.following.pop();
        Ok(without(&schema, &["x-rust-name"]))
    }

    /// Returns the name of a referenced schema's type, if it has one.
    fn name_of(&mut self, reference: &str, schema: &Value) -> Option<String> {
        if let Some(name) = self.referenced.get(reference) {
            return Some(name.clone());
        }
        let name = match last_segment(reference) {
            name if reference.starts_with(PREFIX) && is_handwritten(name, schema) => {
                name.to_owned()
            }
            name if needs_name(schema) => self.names.allocate(name, chosen_name(schema)),
            _ => return None,
        };
        self.referenced.insert(reference.to_owned(), name.clone());
        self.pending.push((name.clone(), schema.clone()));
        Some(name)
    }

    /// Returns `source` with its nested schemas normalized.
    fn contents(&mut self, source: &Value, name: &str) -> Value {
        let mut schema = without(source, &["$defs", "definitions", "$schema"]);
        if source.get("properties").is_some() {
            for field in required(source).filter(|field| source["properties"].get(field).is_none())
            {
                schema["properties"][field] = json!({});
            }
        }
        for (field, property) in members(&source["properties"]) {
            schema["properties"][field] = self.field(property, name, field);
        }
        if source["type"] == "array" {
            // Each position in a tuple has its own type, so the elements are treated as any JSON.
            let is_tuple = source.get("prefixItems").is_some() || source["items"].is_array();
            let items = if is_tuple { &Value::Null } else { &source["items"] };
            schema["items"] = self.schema(items, &format!("{name} item"));
            if source["items"].is_array() {
                schema["prefixItems"] = source["items"].clone();
            }
        }
        match additional_properties(source) {
            Value::Null => {}
            Value::Bool(are_allowed) => schema["additionalProperties"] = are_allowed.into(),
            values => {
                schema["additionalProperties"] = self.schema(&values, &format!("{name} value"))
            }
        }
        if let Some(key) = untyped_secret(self.document, source) {
            let problem = format!(
                "{key}: it is kept as any JSON, whose `Debug` would show the secret in it: make that a property"
            );
            schema["$problem"] = problem.into();
        }
        if let Some(key) = union_key(source) {
            let variants = list(&source[key]).enumerate().map(|(index, variant)| {
                let label = self.tag_of(variant).unwrap_or_else(|| format!("variant{index}"));
                // A parent can be one of its own alternatives, which is then named `base`.
                let label = if self.names.wanted(&label, None) == name { "base" } else { &label };
                self.member(variant, &format!("{name} {label}"))
            });
            schema[key] = variants.collect();
            self.written_alternatives
                .insert(name.to_owned(), list(&source[key]).cloned().collect());
        }
        schema
    }

    /// Returns the value that identifies an alternative, for a name that survives reordering.
    fn tag_of(&self, variant: &Value) -> Option<String> {
        let text = tags(variant).filter_map(Value::as_str).find(|tag| !tag.is_empty());
        if let Some(tag) = text {
            return Some(tag.to_owned());
        }
        let variant = self.composer.expand(variant).ok()?;
        let fields = members(&variant["properties"]).map(|(name, field)| (name.as_str(), field));
        let constants = [("", &variant)].into_iter().chain(fields).filter_map(|(name, schema)| {
            match self.composer.expand(schema).ok()?["enum"].as_array()?.as_slice() {
                [value] => Some((name, Constant::of(value)?)),
                _ => None,
            }
        });
        // A string makes the best name. Any other value needs its field's name, as in `ok false`.
        let (name, value) =
            constants.min_by_key(|(_, value)| !matches!(value, Constant::Text(_)))?;
        Some(match value {
            Constant::Text(text) => text,
            other => format!("{name} {}", json!(other).to_string().replace('-', "minus ")),
        })
    }
}

/// Returns the schema of an object's additional properties. They are any JSON if they depend on a
/// member's name or on a condition, or if the spec lacks the subtypes of a discriminator.
fn additional_properties(object: &Value) -> Value {
    let (declared, unevaluated) =
        (&object["additionalProperties"], &object["unevaluatedProperties"]);
    let is_conditional = has_any(object, &["then", "else", "dependentSchemas", "discriminator"]);
    if object["type"] != "object" {
        declared.clone()
    } else if has_any(object, &["patternProperties"]) || (is_conditional && declared.is_null()) {
        true.into()
    } else if declared.is_null() && *unevaluated != false {
        unevaluated.clone()
    } else {
        declared.clone()
    }
}

fn last_segment(reference: &str) -> &str {
    reference.rsplit('/').next().unwrap_or_default()
}
