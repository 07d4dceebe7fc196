//! Reading and writing the enum of a `oneOf`.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde::{Serialize, Serializer, de, ser};
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};

use super::body;

/// Writes an alternative with its tag. It keeps a tag that it has, if that is one of `tags`.
pub(crate) fn write_tagged<S: Serializer>(
    value: &impl Serialize,
    property: &str,
    tags: &[&str],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let tagged = || -> serde_json::Result<_> {
        let json =
            if body::is_in_request() { body::to_body(value) } else { serde_json::to_vec(value) };
        let mut members: BTreeMap<String, Box<RawValue>> = serde_json::from_slice(&json?)?;
        let own =
            members.get(property).and_then(|tag| serde_json::from_str::<String>(tag.get()).ok());
        if !own.is_some_and(|own| tags.contains(&own.as_str())) {
            members.insert(property.to_owned(), to_raw_value(&tags.first())?);
        }
        Ok(members)
    };
    tagged().map_err(ser::Error::custom)?.serialize(serializer)
}

pub(crate) fn read<T: DeserializeOwned, E: de::Error>(json: &Value) -> Result<T, E> {
    T::deserialize(json).map_err(E::custom)
}

/// The variant, if `json` can be read as one, and how many of its members that keeps.
pub(crate) fn fit<T: DeserializeOwned + Serialize, Union>(
    json: &Value,
    variant: impl FnOnce(T) -> Union,
) -> Option<(usize, Union)> {
    let value = T::deserialize(json).ok()?;
    let kept = shared_members(json, &serde_json::to_value(&value).ok()?);
    // An object with none of a struct's fields is not that struct, even if all are optional.
    let is_a_stranger = kept == 0 && json.as_object().is_some_and(|members| !members.is_empty());
    (!is_a_stranger).then(|| (kept, variant(value)))
}

/// The first of the variants that keep most.
pub(crate) fn best<Union>(fits: impl IntoIterator<Item = Option<(usize, Union)>>) -> Option<Union> {
    let fits = fits.into_iter().flatten();
    fits.min_by_key(|(kept, _)| std::cmp::Reverse(*kept)).map(|(_, variant)| variant)
}

fn shared_members(given: &Value, kept: &Value) -> usize {
    match (given, kept) {
        (Value::Object(given), Value::Object(kept)) => {
            let shared = given.iter().filter_map(|(name, value)| Some((value, kept.get(name)?)));
            shared.map(|(given, kept)| 1 + shared_members(given, kept)).sum()
        }
        (Value::Array(given), Value::Array(kept)) => {
            given.iter().zip(kept).map(|(given, kept)| shared_members(given, kept)).sum()
        }
        _ => 0,
    }
}
