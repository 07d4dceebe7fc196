//! Schemas in normal form, and the questions that can be asked of one.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use heck::ToUpperCamelCase;
use serde_json::{Map, Value, json};

use super::{PROSE, resolve, without};

const PREFIX: &str = "#/components/schemas/";

/// Schemas whose Rust type is the one of the same name in `src/wire`.
pub(crate) const HANDWRITTEN: [&str; 4] = ["Blob", "Data", "MetadataValue", "PresignedUrl"];

/// Brings schemas to normal form: inline structs and enums get names, mere aliases lose theirs, and
/// every way to write "this or null" becomes `nullable` at the place of use.
pub(super) struct Normalizer<'a> {
    document: &'a Value,
    schemas: BTreeMap<String, Value>,
    /// The components being inlined, to stop one that contains itself.
    inlining: Vec<String>,
}

impl<'a> Normalizer<'a> {
    pub(super) fn new(document: &'a Value) -> Result<Self> {
        let mut this = Self { document, schemas: BTreeMap::new(), inlining: Vec::new() };
        for (name, source) in members(&document["components"]["schemas"]) {
            let place = || format!("components.schemas.{name}");
            let mut schema = this.contents(source, name).with_context(place)?;
            if HANDWRITTEN.contains(&name.as_str()) || needs_name(source) {
                schema.remove("nullable");
                this.define(name, schema).with_context(place)?;
            }
        }
        Ok(this)
    }

    pub(super) fn finish(self) -> BTreeMap<String, Value> {
        self.schemas
    }

    /// Normalizes a schema at its place of use. `name` is for the type, should it need one.
    pub(super) fn schema(&mut self, source: &Value, name: &str) -> Result<Value> {
        let mut schema = self.contents(source, name)?;
        if !needs_name(source) {
            return Ok(schema.into());
        }
        let mut usage = json!({ "$ref": reference_to(name) });
        if let Some(nullable) = schema.remove("nullable") {
            usage["nullable"] = nullable;
        }
        if let Some(description) = schema.get("description") {
            usage["description"] = description.clone();
        }
        self.define(name, schema)?;
        Ok(usage)
    }

    fn define(&mut self, name: &str, schema: Map<String, Value>) -> Result<()> {
        let (name, schema) = (name.to_upper_camel_case(), Value::from(schema));
        let taken = self.schemas.get(&name).is_some_and(|other| *other != schema);
        ensure!(
            !taken,
            "two schemas would both be the type `{name}`: name one otherwise under components.schemas"
        );
        self.schemas.insert(name, schema);
        Ok(())
    }

    fn contents(&mut self, source: &Value, name: &str) -> Result<Map<String, Value>> {
        let mut schema =
            source.as_object().context("a schema is missing, or is not a mapping")?.clone();
        if let Some(reference) = source["$ref"].as_str() {
            resolve(self.document, source)?;
            return self.reference(reference);
        }
        if let Some((inner, or_null)) = wrapped(source) {
            let mut schema = self.schema(inner, name)?.as_object().cloned().unwrap_or_default();
            let own = without(source, &["allOf", "oneOf", "anyOf", "type"]);
            schema.extend(members(&own).map(|(key, value)| (key.clone(), value.clone())));
            if or_null {
                schema.insert("nullable".into(), true.into());
            }
            return Ok(schema);
        }
        if source.get("allOf").is_some() {
            return self.contents(&self.merged(source, 0)?, name);
        }

        if let Some(kind) = source.get("type") {
            let kinds = ["object", "array", "string", "integer", "number", "boolean"];
            ensure!(
                kinds.iter().any(|known| kind == known),
                "type {kind} is none of {}",
                kinds.join(", ")
            );
        }
        let is_list = source.get("required").is_none_or(Value::is_array);
        ensure!(is_list, "`required` must list the names of properties, beside `properties`");
        for field in required(source) {
            ensure!(
                source["properties"].get(field).is_some(),
                "`{field}` is required, but is not among the properties"
            );
        }
        for (value, _) in members(&source["x-values"]) {
            let is_listed = texts(&source["enum"]).any(|listed| listed == value);
            ensure!(is_listed, "x-values: `{value}` is not in the enum");
        }
        for (field, property) in members(&source["properties"]) {
            let property = self.schema(property, &format!("{name}{}", field.to_upper_camel_case()));
            schema["properties"][field] =
                property.with_context(|| format!("property `{field}`"))?;
        }
        for (key, suffix) in [("items", "Item"), ("additionalProperties", "Value")] {
            if source[key].is_object() {
                schema[key] = self.schema(&source[key], &format!("{name}{suffix}")).context(key)?;
            }
        }
        for key in ["oneOf", "anyOf"] {
            for (index, variant) in list(&source[key]).enumerate() {
                schema[key][index] =
                    self.schema(variant, &format!("{name}Variant{index}")).context(key)?;
            }
        }
        if let Some(values) = schema.get_mut("enum").and_then(Value::as_array_mut) {
            values.retain(|value| !value.is_null());
        }
        if !is_nullable(source) {
            schema.remove("nullable");
        }
        Ok(schema)
    }

    fn reference(&mut self, reference: &str) -> Result<Map<String, Value>> {
        let name = reference.strip_prefix(PREFIX).filter(|name| !name.contains('/'));
        let name = name
            .with_context(|| format!("$ref `{reference}` is not an entry of components.schemas"))?;
        let source = &self.document["components"]["schemas"][name];
        if HANDWRITTEN.contains(&name) || needs_name(source) {
            let mut usage = Map::from_iter([("$ref".into(), reference_to(name).into())]);
            usage.extend(is_nullable(source).then(|| ("nullable".into(), true.into())));
            return Ok(usage);
        }
        ensure!(
            !self.inlining.iter().any(|other| other == name),
            "`{name}` contains itself, with no object in between"
        );
        self.inlining.push(name.to_owned());
        let schema = self.contents(source, name);
        self.inlining.pop();
        schema
    }

    /// One object that says all that the parts of an `allOf` say.
    fn merged(&self, source: &Value, depth: usize) -> Result<Value> {
        ensure!(depth < 32, "allOf contains itself");
        let mut parts = Vec::new();
        for part in source["allOf"].as_array().context("allOf is not a list")? {
            let part = resolve(self.document, part)?;
            parts.push(match part.get("allOf") {
                Some(_) => self.merged(part, depth + 1)?,
                None if part.get("properties").or(part.get("required")).is_some() => part.clone(),
                None => bail!("allOf can only join objects with properties"),
            });
        }
        let mut merged = without(source, &["allOf"]);
        merged["type"] = "object".into();
        merged["required"] = parts.iter().chain([source]).flat_map(required).collect();
        for part in &parts {
            let rules = without(&without(part, &PROSE), &["nullable", "properties", "required"]);
            join(&mut merged, &rules).context("allOf")?;
            join(&mut merged["properties"], &part["properties"]).context("allOf: properties")?;
        }
        Ok(merged)
    }
}

/// Adds the members of `part` to `whole`. One that both have may differ in wording only.
fn join(whole: &mut Value, part: &Value) -> Result<()> {
    let meaning =
        |value: &Value| if value.is_object() { without(value, &PROSE) } else { value.clone() };
    for (key, value) in members(part) {
        match whole.get(key) {
            Some(other) => {
                ensure!(meaning(other) == meaning(value), "the parts disagree on `{key}`")
            }
            None => whole[key] = value.clone(),
        }
    }
    Ok(())
}

fn reference_to(name: &str) -> String {
    format!("{PREFIX}{}", name.to_upper_camel_case())
}

/// The one schema that `source` merely wraps, and whether the wrapper adds null to it.
fn wrapped(source: &Value) -> Option<(&Value, bool)> {
    let is_null =
        |schema: &Value| schema["enum"] == json!([null]) || named(schema) == Some("Nothing");
    let parts = ["allOf", "oneOf", "anyOf"].into_iter().find_map(|key| source[key].as_array())?;
    match parts.as_slice() {
        _ if source.get("properties").is_some() => None,
        [only] => Some((only, false)),
        [inner, null] | [null, inner] if is_null(null) => Some((inner, true)),
        _ => None,
    }
}

/// Whether the schema becomes a struct or an enum in Rust.
fn needs_name(source: &Value) -> bool {
    let has = |key| source.get(key).is_some();
    let is_composite = ["properties", "allOf", "oneOf", "anyOf"].into_iter().any(has);
    !has("$ref")
        && wrapped(source).is_none()
        && (is_composite || texts(&source["enum"]).next().is_some())
}

/// The name of the type that a schema refers to.
pub(crate) fn named(schema: &Value) -> Option<&str> {
    schema["$ref"].as_str()?.strip_prefix(PREFIX)
}

pub(crate) fn is_nullable(schema: &Value) -> bool {
    schema["nullable"] == true
}

/// The required properties, in the spec's order.
pub(crate) fn required(schema: &Value) -> impl Iterator<Item = &str> {
    texts(&schema["required"])
}

pub(crate) fn requires(schema: &Value, field: &str) -> bool {
    required(schema).any(|name| name == field)
}

/// The schemas that a union allows.
pub(crate) fn alternatives(schema: &Value) -> impl Iterator<Item = &Value> {
    list(&schema["oneOf"]).chain(list(&schema["anyOf"]))
}

/// The schemas directly inside a schema.
pub(crate) fn children(schema: &Value) -> impl Iterator<Item = &Value> {
    let elements = [&schema["items"], &schema["additionalProperties"]]
        .into_iter()
        .filter(|element| element.is_object());
    members(&schema["properties"])
        .map(|(_, property)| property)
        .chain(alternatives(schema))
        .chain(elements)
}

/// The members of an object; none for anything else.
pub(crate) fn members(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

/// The elements of a list; none for anything else.
pub(crate) fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// The strings in a list; none for anything else.
pub(crate) fn texts(value: &Value) -> impl Iterator<Item = &str> {
    list(value).filter_map(Value::as_str)
}
