//! Translates a spec's schema to JSON Schema 2020-12, which a validator can read.
//!
//! The input is a schema as written or in normal form. The Rust types come from the normal form, so
//! it says what a program can send. Only the written form has all of the spec's constraints.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value, json};

use super::{Mode, plain_keys};
use crate::spec::{
    Api, alternatives, formerly, list, members, named, overlaid, required, requires, union_key,
};

/// What a schema's surroundings add to its meaning.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Context {
    mode: Mode,
    is_normal: bool,
    /// Whether the schema is included by one of its own subtypes, so that its union does not apply.
    is_a_parent: bool,
    /// The fields of this object that are used only in the opposite direction.
    hidden: BTreeSet<String>,
    /// The discriminators that choose this object, whether it declares them or not.
    tags: BTreeSet<String>,
}

impl Context {
    fn new(mode: Mode, is_normal: bool) -> Self {
        Self { mode, is_normal, is_a_parent: false, hidden: [].into(), tags: [].into() }
    }

    /// Returns the context for a member or an element.
    fn inside(&self) -> Self {
        Self::new(self.mode, self.is_normal)
    }

    /// Returns the context for a keyword kept as written, where allowing more may reject more.
    fn exact() -> Self {
        Self::new(Mode::Allowed, false)
    }
}

pub(in crate::api_diff) struct Translator<'a> {
    pub(in crate::api_diff) api: &'a Api,
    /// The keyword, `readOnly` or `writeOnly`, that marks a field of the opposite direction.
    pub(in crate::api_diff) opposite: &'static str,
    /// Whether the value is in a URL or a header, where a number is also a string.
    pub(in crate::api_diff) is_text: bool,
    /// Alternatives to leave out, each by its union's name and its position.
    pub(in crate::api_diff) without: &'a BTreeSet<(String, usize)>,
}

impl Translator<'_> {
    pub(in crate::api_diff) fn normal(&self, schema: &Value, mode: Mode) -> Value {
        self.root(schema, &Context::new(mode, true))
    }

    pub(in crate::api_diff) fn written(&self, schema: &Value, mode: Mode) -> Value {
        self.root(schema, &Context::new(mode, false))
    }

    fn root(&self, schema: &Value, context: &Context) -> Value {
        let mut run = Run { of: self, numbers: BTreeMap::new(), pending: Vec::new() };
        let mut root = json!({ "allOf": [run.schema(schema, context)] });
        while let Some((number, reference, context)) = run.pending.pop() {
            root["$defs"][number.to_string()] = run.definition(&reference, &context);
        }
        root
    }
}

/// The state of one translation. Definitions are numbered, so a rename does not change the result.
struct Run<'a> {
    of: &'a Translator<'a>,
    numbers: BTreeMap<(String, Context), usize>,
    pending: Vec<(usize, String, Context)>,
}

impl Run<'_> {
    fn reference(&mut self, reference: &str, context: Context) -> Value {
        let next = self.numbers.len();
        let number = *self.numbers.entry((reference.to_owned(), context.clone())).or_insert(next);
        if number == next {
            self.pending.push((number, reference.to_owned(), context));
        }
        format!("#/$defs/{number}").into()
    }

    /// Translates a reference's target. An unreadable one allows anything, and is reported elsewhere.
    fn definition(&mut self, reference: &str, context: &Context) -> Value {
        let api = self.of.api;
        if !context.is_normal {
            return api.document.target(reference).map_or(json!({}), |it| self.schema(it, context));
        }
        let name = named(&json!({ "$ref": reference })).unwrap_or_default().to_owned();
        let mut schema = api.schemas.get(&name).cloned().unwrap_or_default();
        if let Some(key) = union_key(&schema) {
            let all = alternatives(&schema).enumerate();
            let kept = all.filter(|(index, _)| !self.of.without.contains(&(name.clone(), *index)));
            schema[key] = kept.map(|(_, alternative)| alternative.clone()).collect();
        }
        self.schema(&schema, context)
    }

    fn schema(&mut self, source: &Value, context: &Context) -> Value {
        if *source == false {
            return false.into();
        }
        let mut context = context.clone();
        context.hidden.extend(self.hidden_fields(source, context.is_normal));

        let mut rules = plain_keys::translate(source, context.mode);
        let mut parts = self.object(source, &context, &mut rules);
        self.array(source, &context, &mut rules);
        self.exact_keys(source, &["not"], &mut rules);
        // Conditions from several `allOf` parts would get mixed up, so they are left out.
        if source["$also"].get("if").is_none() {
            self.exact_keys(source, &["if", "then", "else"], &mut rules);
        }
        parts.extend(self.parts(source, &context));
        parts.extend(plain_keys::of_format(source));
        if !context.is_a_parent {
            parts.extend(self.unions(source, &context));
        }
        if !parts.is_empty() {
            rules.insert("allOf".into(), parts.into());
        }
        if self.of.is_text && rules.len() == 1 && source["type"] == "string" {
            rules.insert("type".into(), json!(["string", "number", "boolean"]));
        }
        if source["nullable"] == true { or_null(rules.into()) } else { rules.into() }
    }

    /// Adds the object keywords to `rules`, and returns those that need their own `allOf` part.
    fn object(
        &mut self,
        source: &Value,
        context: &Context,
        rules: &mut Map<String, Value>,
    ) -> Vec<Value> {
        let required = required(source).filter(|it| !context.hidden.contains(*it));
        let mut required: BTreeSet<_> = required.collect();
        let (mut properties, mut parts) = (Map::new(), Vec::new());
        for (name, property) in members(&source["properties"]) {
            let mut rules = self.schema(property, &context.inside());
            // In the written form, another `allOf` part may be the one that requires the field.
            let is_optional = !context.is_normal || !requires(source, name);
            match context.mode {
                Mode::Sent if context.hidden.contains(name) => rules = false.into(),
                Mode::Readable if is_optional => rules = or_null(rules),
                _ => {}
            }
            let former = formerly(property).or(property["x-formerly"].as_str());
            if let Some(former) = former.filter(|_| context.mode == Mode::Readable) {
                properties.insert(former.to_owned(), rules.clone());
                let either = json!({ "anyOf": [{ "required": [name] }, { "required": [former] }] });
                parts.extend(required.remove(name.as_str()).then_some(either));
            }
            properties.insert(name.clone(), rules);
        }
        if !required.is_empty() {
            rules.insert("required".into(), json!(required));
        }

        let others = &source["additionalProperties"];
        let is_a_struct = source.get("properties").is_some();
        if context.mode == Mode::Sent && (*others == false || (others.is_null() && is_a_struct)) {
            for tag in &context.tags {
                properties.entry(tag).or_insert(json!({}));
            }
            rules.insert("additionalProperties".into(), false.into());
        } else if !others.is_null() && (*others != false || context.mode != Mode::Readable) {
            rules.insert("additionalProperties".into(), self.schema(others, &context.inside()));
        }
        if !properties.is_empty() {
            rules.insert("properties".into(), properties.into());
        }

        for key in ["patternProperties", "dependentSchemas"] {
            let each =
                members(&source[key]).map(|(name, it)| (name, self.schema(it, &Context::exact())));
            let each: Value = each.collect();
            rules.extend(source[key].is_object().then(|| (key.into(), each)));
        }
        // In the normal form, `additionalProperties` already covers `unevaluatedProperties`.
        let unevaluated = &source["unevaluatedProperties"];
        let is_read_past = *unevaluated == false && context.mode == Mode::Readable;
        if !context.is_normal && !is_read_past {
            self.exact_keys(source, &["unevaluatedProperties"], rules);
        }
        self.exact_keys(source, &["propertyNames"], rules);
        parts
    }

    fn array(&mut self, source: &Value, context: &Context, rules: &mut Map<String, Value>) {
        let items = &source["items"];
        let tuple = if items.is_array() { items } else { &source["prefixItems"] };
        if list(tuple).count() > 0 {
            let places = list(tuple).map(|place| self.schema(place, &Context::exact()));
            rules.insert("prefixItems".into(), places.collect());
        }
        if items.is_object() || items.is_boolean() {
            rules.insert("items".into(), self.schema(items, &context.inside()));
        }
        self.exact_keys(source, &["contains", "unevaluatedItems"], rules);
    }

    fn exact_keys(&mut self, source: &Value, keys: &[&str], rules: &mut Map<String, Value>) {
        for key in keys.iter().filter(|key| !source[key].is_null()) {
            rules.insert((*key).into(), self.schema(&source[key], &Context::exact()));
        }
    }

    /// Returns the other schemas that the same value must satisfy.
    fn parts(&mut self, source: &Value, context: &Context) -> Vec<Value> {
        let document = &self.of.api.document;
        let mut parts = Vec::new();
        if source["$anyText"] == true {
            parts.push(json!({ "type": "string" }));
        } else if let Some(reference) = source["$ref"].as_str() {
            parts.push(json!({ "$ref": self.reference(reference, context.clone()) }));
        }
        for part in list(&source["allOf"]) {
            let siblings = document.resolve(part).into_iter().flat_map(alternatives);
            let mut siblings = siblings.filter_map(|it| document.resolve(it).ok());
            let is_a_parent = siblings.any(|sibling| std::ptr::eq(sibling, source));
            parts.push(self.schema(part, &Context { is_a_parent, ..context.clone() }));
        }
        for (key, values) in members(&source["$also"]) {
            if ["format", "multipleOf", "not", "pattern", "uniqueItems"].contains(&key.as_str()) {
                parts.extend(
                    list(values).map(|it| self.schema(&json!({ key: it }), &Context::exact())),
                );
            }
        }
        if let Some(choices) = source["$oneOfThese"].as_array().filter(|it| !it.is_empty()) {
            let choices = choices.iter().map(|it| self.schema(it, &Context::exact()));
            parts.push(json!({ "anyOf": choices.collect::<Value>() }));
        }
        parts
    }

    /// Translates `oneOf` and `anyOf`. Alternatives may overlap if a discriminator selects them.
    fn unions(&mut self, source: &Value, context: &Context) -> Vec<Value> {
        let mut unions = Vec::new();
        for key in ["oneOf", "anyOf"].into_iter().filter(|key| source[key].is_array()) {
            let is_main = union_key(source) == Some(key);
            let mut context = context.clone();
            context.is_normal &= is_main;
            let tagged = if context.is_normal {
                source.clone()
            } else {
                self.of.api.document.tagged(source)
            };
            let tag = tagged["discriminator"]["propertyName"].as_str().filter(|_| is_main);
            context.tags.extend(tag.map(str::to_owned));

            let mut choices = Vec::new();
            for (alternative, marked) in list(&source[key]).zip(list(&tagged[key])) {
                let choice = self.schema(alternative, &context);
                let values = &marked["$tags"];
                choices.push(match tag.filter(|_| list(values).count() > 0) {
                    // A reader's written form gets no tag check, which would reject a new tag.
                    Some(tag) if context.mode != Mode::Readable || context.is_normal => {
                        let rules =
                            json!({ "required": [tag], "properties": { tag: { "enum": values } } });
                        overlaid(&rules, &json!({ "type": "object", "allOf": [choice] }))
                    }
                    _ => choice,
                });
            }
            let is_exclusive = key == "oneOf" && tag.is_none() && context.mode == Mode::Allowed;
            let key = if is_exclusive { "oneOf" } else { "anyOf" };
            unions.push(if choices.is_empty() { false.into() } else { json!({ key: choices }) });
        }
        unions
    }

    /// Returns the fields of the opposite direction. As written, any `allOf` part may mark one.
    fn hidden_fields(&self, source: &Value, is_normal: bool) -> Vec<String> {
        let is_marked = |it: &&Value| it[self.of.opposite] == true;
        let mut hidden = Vec::new();
        for part in self.all_parts(source, is_normal) {
            for (name, property) in members(&part["properties"]) {
                if self.all_parts(property, is_normal).iter().any(is_marked) {
                    hidden.push(name.clone());
                }
            }
        }
        hidden
    }

    fn all_parts<'v>(&'v self, source: &'v Value, is_normal: bool) -> Vec<&'v Value> {
        let (mut found, mut next) = (vec![source], 0);
        while !is_normal && let Some(schema) = found.get(next).copied() {
            let target =
                schema["$ref"].as_str().and_then(|it| self.of.api.document.target(it).ok());
            for part in list(&schema["allOf"]).chain(target) {
                if !found.iter().any(|other| std::ptr::eq(*other, part)) {
                    found.push(part);
                }
            }
            next += 1;
        }
        found
    }
}

fn or_null(rules: Value) -> Value {
    json!({ "anyOf": [rules, { "type": "null" }] })
}
