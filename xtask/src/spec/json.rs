//! Reading JSON that may have any shape.

use percent_encoding::percent_decode_str;
use serde_json::Value;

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

/// The string in `value`, or an empty one.
pub(crate) fn text_of(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The string in `value`, or else its JSON.
pub(crate) fn as_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// A copy of an object without some of its members.
pub(crate) fn without(object: &Value, keys: &[&str]) -> Value {
    let kept = members(object).filter(|(key, _)| !keys.contains(&key.as_str()));
    kept.map(|(key, value)| (key.clone(), value.clone())).collect()
}

/// As [`without`], with no copy.
pub(super) fn removed(mut object: Value, keys: &[&str]) -> Value {
    if let Some(members) = object.as_object_mut() {
        keys.iter().for_each(|key| _ = members.remove(*key));
    }
    object
}

/// A copy of an object with only some of its members.
pub(crate) fn only(object: &Value, keys: &[&str]) -> Value {
    let kept = members(object).filter(|(key, _)| keys.contains(&key.as_str()));
    kept.map(|(key, value)| (key.clone(), value.clone())).collect()
}

/// A copy of an object with the members of `over` in place of its own.
pub(crate) fn overlaid(object: &Value, over: &Value) -> Value {
    members(object).chain(members(over)).map(|(key, value)| (key.clone(), value.clone())).collect()
}

pub(crate) fn has_any(object: &Value, keys: &[&str]) -> bool {
    keys.iter().any(|key| object.get(key).is_some())
}

/// Whether a value passes `test`, or any value within it does.
pub(super) fn any_within(value: &Value, test: fn(&Value) -> bool) -> bool {
    let mut inner = members(value).map(|(_, member)| member).chain(list(value));
    test(value) || inner.any(|it| any_within(it, test))
}

/// Whether it has a `$ref`, at any depth.
pub(crate) fn has_a_reference(value: &Value) -> bool {
    any_within(value, |it| it.get("$ref").is_some())
}

/// The JSON pointer of a member of the object at `pointer`.
pub(crate) fn pointer_to(pointer: &str, key: &str) -> String {
    format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1"))
}

/// The keys that a JSON pointer leads through.
pub(crate) fn keys_of(pointer: &str) -> impl Iterator<Item = String> {
    pointer.split('/').skip(1).map(|key| key.replace("~1", "/").replace("~0", "~"))
}

/// The JSON pointer of a `$ref` that stays within the document.
pub(super) fn pointer_of(reference: &str) -> Option<String> {
    Some(percent_decode_str(reference.strip_prefix('#')?).decode_utf8_lossy().into_owned())
}
