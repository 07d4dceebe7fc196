//! Consumes the keys of a normalized schema that its Rust type uses, and reports the rest.
//!
//! `dialect`, `compose` and `normalizer` have already consumed theirs, such as `const` and `allOf`,
//! and pass on all others. The keys that they add start with `$`.

use serde_json::Value;

use super::dialect::check_spelling;
use super::json::{list, members, text_of, texts};
use super::keys::{Findings, Keys};
use super::schema::{empty_is_absent, is_enum, is_secret, named, requires, rust_format, union_key};
use super::vocabulary::Kind;
use crate::model::ERROR_CODE;

/// Returns the findings for a schema and those nested in it. `name` is its type's name, or empty.
pub(super) fn check_schema(schema: &Value, name: &str) -> Findings {
    let mut keys = Keys::of(Kind::Schema, schema);
    keys.findings.problems.extend(schema["$problem"].as_str().map(str::to_owned));
    for key in ["nullable", "readOnly", "writeOnly", "x-rust-name"] {
        keys.take(key);
    }
    let kind = text_of(keys.take("type"));
    if named(schema).is_some() {
        keys.take("$ref");
    } else if let Some(key) = union_key(schema).filter(|_| !is_enum(schema)) {
        check_union(schema, key, &mut keys);
    } else if is_enum(schema) {
        if !["string", ""].contains(&kind) {
            keys.findings.problems.push(format!(
                "enum: its values are strings, and its type is {kind}: make them agree"
            ));
        }
        check_enum(name, &mut keys);
    } else if kind == "object" {
        check_object(schema, &mut keys);
    } else if kind == "array" {
        let items = check_schema(keys.take("items"), "");
        keys.findings.extend(items);
        keys.note("prefixItems", "is not generated: the elements are any JSON");
    }

    // This is checked again because the type and the values may come from different `allOf` parts.
    keys.findings.ok(check_spelling(schema));
    check_secret(schema, name, &mut keys);
    for (key, _) in members(&schema["$ignored"]) {
        keys.findings.note(format!("`{key}` has no effect on the type {kind}"));
    }
    if schema.get("$oneOfThese").is_some() {
        keys.findings.note("its alternatives add only limits, which the server checks");
    }
    keys.note("discriminator", "is not generated: it has no alternatives, and no subtypes");
    for key in ["$dynamicRef", "$recursiveRef"] {
        keys.note(key, "is not followed: the value is any JSON");
    }
    for key in ["$id", "$anchor", "$dynamicAnchor", "$recursiveAnchor"] {
        keys.note(key, "is not read: a `$ref` is resolved by its file and its JSON pointer");
    }
    for key in ["contentEncoding", "contentMediaType", "contentSchema"] {
        keys.note(key, "is not generated: the string's content is not decoded");
    }
    // If the schema's shape has not consumed one of these keys, it can only narrow what is valid.
    for key in ["required", "unevaluatedItems", "then", "else", "dependentSchemas"] {
        keys.note(key, "is not generated: the server checks it");
    }
    for key in ["additionalProperties", "unevaluatedProperties"] {
        if schema[key].is_boolean() {
            keys.take(key);
        }
    }
    keys.finish()
}

/// Rejects a secret that is not a plain string, since only strings have a type that `Debug` hides.
fn check_secret(schema: &Value, name: &str, keys: &mut Keys) {
    keys.take("x-secret");
    let is_a_link = [named(schema), Some(name)].contains(&Some("PresignedUrl"));
    let is_plain_text =
        schema["type"] == "string" && !is_enum(schema) && rust_format(schema).is_none();
    if is_secret(schema) && !is_plain_text && !is_a_link {
        let problem =
            "only plain strings are hidden from `Debug`: mark each string inside it as secret";
        keys.findings.problems.push(problem.to_owned());
    }
}

fn check_union(schema: &Value, key: &str, keys: &mut Keys) {
    let discriminator = keys.take("discriminator");
    if !discriminator.is_null() && !discriminator["propertyName"].is_string() {
        keys.findings.problems.push("discriminator: give it a `propertyName`".to_owned());
    }
    for alternative in list(keys.take(key)) {
        keys.findings.extend(check_schema(alternative, ""));
    }
    keys.refuse("anyOf", "it is used with `oneOf`: write the choices out as one list");
    for tag in texts(&schema["$strayTags"]) {
        let note = format!(
            "discriminator: `{tag}` is mapped to none of the alternatives, so it is unrecognized"
        );
        keys.findings.note(note);
    }
}

fn check_enum(name: &str, keys: &mut Keys) {
    for key in ["oneOf", "anyOf"] {
        keys.note(key, "is not generated: the `enum` beside it has all the values");
    }
    for (value, details) in members(keys.take("x-values")) {
        let mut details = Keys::of(Kind::EnumValue, details);
        details.take("x-rust-name");
        if name == ERROR_CODE {
            check_error_code(&mut details);
        }
        keys.findings.add(format!("x-values: `{value}`"), details.finish());
    }
}

fn check_error_code(details: &mut Keys) {
    for key in ["neverRetried", "stopsBatch", "perDocument"] {
        details.take(key);
    }
    let statuses: Vec<_> = list(details.take("statuses")).collect();
    let is_an_error = |status: &&Value| status.as_u64().is_some_and(|it| (400..600).contains(&it));
    let has_statuses = !statuses.is_empty() && statuses.iter().all(is_an_error);
    if *details.take("beforeAnyWork") == true && !has_statuses {
        let problem = "beforeAnyWork: list the `statuses` that it applies to, each from 400 to 599";
        details.findings.problems.push(problem.to_owned());
    }
}

fn check_object(schema: &Value, keys: &mut Keys) {
    for (field, property) in members(keys.take("properties")) {
        keys.findings.add(format!("property `{field}`"), check_schema(property, ""));
        if empty_is_absent(property) && requires(schema, field) {
            let problem = "x-empty-is-absent: a required field is never left out: remove it";
            keys.findings.problems.push(format!("property `{field}`: {problem}"));
        }
    }
    if schema.get("properties").is_some() {
        keys.take("required");
    }
    // The normalizer has merged `unevaluatedProperties` into `additionalProperties`.
    keys.take("unevaluatedProperties");
    let further = keys.take("additionalProperties");
    keys.findings.extend(check_schema(further, ""));
    if *further == true {
        for key in ["patternProperties", "then", "else", "dependentSchemas"] {
            keys.note(key, "is not generated: the members that it adds are kept as any JSON");
        }
    }
}
