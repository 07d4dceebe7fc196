//! Helpers for reading JSON that may have any shape.

use percent_encoding::percent_decode_str;
use serde_json::Value;

/// Returns the members of an object, or nothing for any other value.
pub(crate) fn members(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

/// Returns the elements of an array, or nothing for any other value.
pub(crate) fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// Returns the strings in an array, or nothing for any other value.
pub(crate) fn texts(value: &Value) -> impl Iterator<Item = &str> {
    list(value).filter_map(Value::as_str)
}

/// Returns the string in `value`, or else an empty string.
pub(crate) fn text_of(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// Returns the string in `value`, or else `value` serialized as JSON.
pub(crate) fn as_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// Returns a copy of an object without the given keys.
pub(crate) fn without(object: &Value, keys: &[&str]) -> Value {
    let kept = members(object).filter(|(key, _)| !keys.contains(&key.as_str()));
    kept.map(|(key, value)| (key.clone(), value.clone())).collect()
}

/// Removes the given keys like [`without`], but does not copy the object.
pub(super) fn removed(mut object: Value, keys: &[&str]) -> Value {
    if let Some(members) = object.as_object_mut() {
        keys.iter().for_each(|key| _ = members.remove(*key));
    }
    object
}

/// Returns a copy of an object with only the given keys.
pub(crate) fn only(object: &Value, keys: &[&str]) -> Value {
    let kept = members(object).filter(|(key, _)| keys.contains(&key.as_str()));
    kept.map(|(key, value)| (key.clone(), value.clone())).collect()
}

/// Returns a copy of an object in which the members of `over` are added or replace its own.
pub(crate) fn overlaid(object: &Value, over: &Value) -> Value {
    members(object).chain(members(over)).map(|(key, value)| (key.clone(), value.clone())).collect()
}

pub(crate) fn has_any(object: &Value, keys: &[&str]) -> bool {
    keys.iter().any(|key| object.get(key).is_some())
}

/// Returns whether `value`, or any value nested in it, passes `test`.
pub(super) fn any_within(value: &Value, test: fn(&Value) -> bool) -> bool {
    let mut inner = members(value).map(|(_, member)| member).chain(list(value));
    test(value) || inner.any(|it| any_within(it, test))
}

/// Returns whether `value` contains a `$ref` at any depth.
pub(crate) fn has_a_reference(value: &Value) -> bool {
    any_within(value, |it| it.get("$ref").is_some())
}

/// Returns the JSON pointer of a member of the object at `pointer`.
pub(crate) fn pointer_to(pointer: &str, key: &str) -> String {
    format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1"))
}

/// Splits a JSON pointer into its unescaped keys.
pub(crate) fn keys_of(pointer: &str) -> impl Iterator<Item = String> {
    pointer.split('/').skip(1).map(|key| key.replace("~1", "/").replace("~0", "~"))
}

/// Returns the JSON pointer of a `$ref`, if it points within the document.
pub(super) fn pointer_of(reference: &str) -> Option<String> {
    Some(percent_decode_str(reference.strip_prefix('#')?).decode_utf8_lossy().into_owned())
}
