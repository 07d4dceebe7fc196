//! Validates a value against a JSON Schema, with error messages that never quote the value.

use boon::{Compiler, ErrorKind, SchemaIndex, Schemas, ValidationError};
use serde_json::{Value, json};

pub(super) struct Validator {
    schemas: Schemas,
    root: SchemaIndex,
}

/// Whether to check `format`. The API's own check of a request may be more lenient than ours.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Formats {
    Checked,
    Unchecked,
}

/// A violation of one schema rule.
pub(super) struct Violation {
    /// A JSON Pointer to the invalid part of the value.
    pub(super) at: String,
    pub(super) rule: Rule,
    pub(super) message: String,
}

pub(super) enum Rule {
    Type,
    /// The named property is missing.
    Required(String),
    /// The named property is not allowed.
    Unexpected(String),
    /// The value matches none of a union's alternatives.
    Union,
    Other,
}

impl Validator {
    pub(super) fn new(mut rules: Value, formats: Formats) -> Result<Self, String> {
        remove_unsupported_patterns(&mut rules);
        Self::compile(rules, formats)
    }

    fn compile(rules: Value, formats: Formats) -> Result<Self, String> {
        const NAME: &str = "urn:polipage:rules";
        let (mut compiler, mut schemas) = (Compiler::new(), Schemas::new());
        if formats == Formats::Checked {
            compiler.enable_format_assertions();
        }
        let invalid = |error| format!("the spec's schema is not valid: {error:#}");
        compiler.add_resource(NAME, rules).map_err(invalid)?;
        let root = compiler.compile(NAME, &mut schemas).map_err(invalid)?;
        Ok(Self { schemas, root })
    }

    pub(super) fn violations(&self, value: &Value) -> Vec<Violation> {
        let mut violations = Vec::new();
        if let Err(error) = self.schemas.validate(value, self.root) {
            collect(&error, &mut violations);
        }
        violations
    }
}

fn collect(error: &ValidationError<'_, '_>, violations: &mut Vec<Violation>) {
    let at = error.instance_location.to_string();
    let mut add = |rule, message| violations.push(Violation { at: at.clone(), rule, message });
    match &error.kind {
        ErrorKind::Group
        | ErrorKind::Schema { .. }
        | ErrorKind::Reference { .. }
        | ErrorKind::AllOf => error.causes.iter().for_each(|cause| collect(cause, violations)),
        ErrorKind::Required { want } => {
            for name in want {
                add(Rule::Required((*name).to_owned()), format!("{name:?} is a required property"));
            }
        }
        ErrorKind::AdditionalProperties { got } => {
            for name in got {
                add(Rule::Unexpected(name.to_string()), format!("'{name}' was unexpected"));
            }
        }
        ErrorKind::Type { want, .. } => {
            let types = Vec::from_iter(want.iter().map(|it| format!("\"{it}\""))).join(" or ");
            add(Rule::Type, format!("value is not of type {types}"));
        }
        ErrorKind::AnyOf => add(Rule::Union, "value matches none of the alternatives".to_owned()),
        other => add(Rule::Other, without_the_value(other)),
    }
}

/// Describes an error without the value, which boon would quote and which may be a presigned URL.
fn without_the_value(kind: &ErrorKind<'_, '_>) -> String {
    match kind {
        ErrorKind::Format { want, .. } => format!("value is not of the format {want:?}"),
        ErrorKind::Pattern { want, .. } => format!("value does not match {want:?}"),
        ErrorKind::Minimum { want, .. } => format!("value must be at least {want}"),
        ErrorKind::Maximum { want, .. } => format!("value must be at most {want}"),
        ErrorKind::ExclusiveMinimum { want, .. } => format!("value must be above {want}"),
        ErrorKind::ExclusiveMaximum { want, .. } => format!("value must be below {want}"),
        ErrorKind::MultipleOf { want, .. } => format!("value must be a multiple of {want}"),
        other => other.to_string(),
    }
}

/// Makes every pattern that boon cannot compile allow anything. One look-around or backreference
/// would otherwise make boon reject the entire schema.
fn remove_unsupported_patterns(rules: &mut Value) {
    let is_readable = |pattern: &str| {
        let compiled = Validator::compile(json!({ "pattern": pattern }), Formats::Unchecked);
        if compiled.is_err() {
            tracing::warn!(pattern, "the fake API cannot read this pattern, and does not check it");
        }
        compiled.is_ok()
    };
    match rules {
        Value::Array(items) => items.iter_mut().for_each(remove_unsupported_patterns),
        Value::Object(members) => {
            if members.get("pattern").and_then(Value::as_str).is_some_and(|it| !is_readable(it)) {
                members.remove("pattern");
            }
            if let Some(Value::Object(by_pattern)) = members.get_mut("patternProperties")
                && !by_pattern.keys().all(|pattern| is_readable(pattern))
            {
                members.insert("patternProperties".to_owned(), json!({ "": true }));
            }
            members.values_mut().for_each(remove_unsupported_patterns);
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn messages(rules: Value, value: &Value) -> Vec<String> {
        let violations = Validator::new(rules, Formats::Checked).unwrap().violations(value);
        violations.into_iter().map(|it| format!("{}: {}", it.at, it.message)).collect()
    }

    #[test]
    fn no_message_quotes_the_value() {
        let of_text = json!({
            "format": "date", "pattern": "^a", "minLength": 99, "maxLength": 1, "enum": ["a", "b"],
            "const": "a", "type": "null", "not": {}, "anyOf": [false], "oneOf": [false],
        });
        let of_a_number = json!({
            "minimum": 9e9, "maximum": 1, "exclusiveMinimum": 9e9, "exclusiveMaximum": 1, "multipleOf": 2,
        });
        for (rules, value) in [(of_text, json!("7654321")), (of_a_number, json!(7_654_321))] {
            for (keyword, rule) in rules.as_object().unwrap() {
                let found = messages(json!({ keyword: rule }), &value);
                assert!(found.len() == 1 && !found[0].contains("7654321"), "{keyword}: {found:?}");
            }
        }
    }

    #[test]
    fn lookahead_pattern_allows_anything_and_the_other_rules_apply() {
        let rules = json!({
            "properties": { "pattern": { "pattern": "^(?!x)", "maxLength": 2 }, "b": { "pattern": "^b" } },
            "patternProperties": { "^(?=c)": { "type": "null" } },
            "additionalProperties": false,
        });
        assert_eq!(messages(rules.clone(), &json!({ "pattern": "x", "b": "b", "c": 1 })), [""; 0]);
        assert_eq!(messages(rules, &json!({ "pattern": "xxx", "b": "c" })).len(), 2);
    }
}
