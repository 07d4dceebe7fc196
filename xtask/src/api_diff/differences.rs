//! Finds the keys in which two objects differ, and describes the differences.

use std::collections::BTreeSet;

use serde_json::Value;

use super::Finding;
use crate::spec::{Api, list, members, without, without_docs};

/// Returns each key of either object, with its value in both. A null counts as absent.
pub(super) fn zip<'a>(
    old: &'a Value,
    new: &'a Value,
) -> impl Iterator<Item = (&'a str, Option<&'a Value>, Option<&'a Value>)> {
    let keys: BTreeSet<_> = members(old).chain(members(new)).map(|(key, _)| key.as_str()).collect();
    let value = |object: &'a Value, key| object.get(key).filter(|it| !it.is_null());
    keys.into_iter().map(move |key| (key, value(old, key), value(new, key)))
}

/// Returns the entries of [`zip`] whose values differ.
pub(super) fn changed<'a>(
    old: &'a Value,
    new: &'a Value,
) -> impl Iterator<Item = (&'a str, Option<&'a Value>, Option<&'a Value>)> {
    zip(old, new).filter(|(_, old, new)| old != new)
}

/// Returns a row for each difference that is neither prose nor under a key in `handled`.
pub(super) fn unhandled(
    label: &str,
    old: &Value,
    new: &Value,
    handled: &[&str],
) -> Vec<(String, Finding)> {
    if old == new {
        return Vec::new();
    }
    // The effect of the two `x-rust-` keys is found by comparing the generated Rust.
    let skipped = [handled, &["x-rust-argument", "x-rust-name", "$written"]].concat();
    let [old, new] = [old, new].map(|object| without_docs(&without(object, &skipped)));
    let rows = changed(&old, &new).map(|(key, old, new)| {
        let finding = if key == "deprecated" { Finding::Safe } else { Finding::NO_RULE };
        (format!("{label}: `{key}` {}", transition(old, new)), finding)
    });
    rows.collect()
}

/// Returns whether two parts, or the targets of their `$ref`s, differ in more than wording.
pub(super) fn differ_as_written(old: (&Api, &Value), new: (&Api, &Value)) -> bool {
    let [old, new] = [old, new].map(|(api, part)| {
        let targets = api.document.targets(part).into_values();
        Vec::from_iter([part].into_iter().chain(targets).map(without_docs))
    });
    old != new
}

/// Describes how a value changed. Only values that fit in a table cell are quoted.
pub(super) fn transition(old: Option<&Value>, new: Option<&Value>) -> String {
    match (old.map(quoted), new.map(quoted)) {
        (Some(Some(old)), Some(Some(new))) => format!("changes from {old} to {new}"),
        (Some(_), Some(_)) => "changes".to_owned(),
        (None, Some(Some(new))) => format!("is set to {new}"),
        (None, Some(None)) => "is set".to_owned(),
        (_, None) => "is removed".to_owned(),
    }
}

fn quoted(value: &Value) -> Option<String> {
    const MAX_LENGTH: usize = 60;
    let text = match value {
        Value::Object(_) => return None,
        Value::Array(_) => list(value).map(quoted).collect::<Option<Vec<_>>>()?.join(", "),
        Value::String(text) if text.is_empty() || text.contains('`') => return None,
        Value::String(text) => format!("`{text}`"),
        other => format!("`{other}`"),
    };
    Some(text).filter(|text| (1..=MAX_LENGTH).contains(&text.chars().count()))
}
