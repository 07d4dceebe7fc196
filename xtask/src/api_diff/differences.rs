//! Finding the keys in which two objects differ, and putting that in words.

use std::collections::BTreeSet;

use serde_json::Value;

use super::Finding;
use crate::spec::{Api, list, members, without, without_prose};

/// Each key of either object, with its value in each. A null is no value.
pub(super) fn zip<'a>(
    old: &'a Value,
    new: &'a Value,
) -> impl Iterator<Item = (&'a str, Option<&'a Value>, Option<&'a Value>)> {
    let keys: BTreeSet<_> = members(old).chain(members(new)).map(|(key, _)| key.as_str()).collect();
    let value = |object: &'a Value, key| object.get(key).filter(|it| !it.is_null());
    keys.into_iter().map(move |key| (key, value(old, key), value(new, key)))
}

/// As [`zip`], but only the keys whose values differ.
pub(super) fn changed<'a>(
    old: &'a Value,
    new: &'a Value,
) -> impl Iterator<Item = (&'a str, Option<&'a Value>, Option<&'a Value>)> {
    zip(old, new).filter(|(_, old, new)| old != new)
}

/// A row for each difference that is neither prose nor under a key in `handled`.
pub(super) fn leftovers(
    label: &str,
    old: &Value,
    new: &Value,
    handled: &[&str],
) -> Vec<(String, Finding)> {
    if old == new {
        return Vec::new();
    }
    // What the first two change shows in the Rust.
    let skipped = [handled, &["x-rust-argument", "x-rust-name", "$written"]].concat();
    let [old, new] = [old, new].map(|object| without_prose(&without(object, &skipped)));
    let rows = changed(&old, &new).map(|(key, old, new)| {
        let finding = if key == "deprecated" { Finding::Safe } else { Finding::NO_RULE };
        (format!("{label}: `{key}` {}", transition(old, new)), finding)
    });
    rows.collect()
}

/// Whether two parts differ in more than wording, or anything does that their `$ref`s lead to.
pub(super) fn differ_as_written(old: (&Api, &Value), new: (&Api, &Value)) -> bool {
    let [old, new] = [old, new].map(|(api, part)| {
        let targets = api.document.targets(part).into_values();
        Vec::from_iter([part].into_iter().chain(targets).map(without_prose))
    });
    old != new
}

/// It quotes only values that a table's cell can hold.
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
