//! Reading and writing the enum of a `oneOf`.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde::{Serialize, Serializer, de, ser};
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};

use super::{body, decode};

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
    decode(json).map_err(E::custom)
}

/// The fields of an alternative, each with the only texts that it may be, if the spec lists any.
pub(crate) type Fields = &'static [(&'static str, &'static [&'static str])];

/// A variant that some JSON can be read as.
pub(crate) struct Fit<Union> {
    variant: Union,
    fields: Fields,
    /// What the variant makes of the JSON.
    kept: Value,
    /// How many of the JSON's members `kept` has, at any depth.
    shared: usize,
}

/// The variant, if `json` can be read as one.
pub(crate) fn fit<T: DeserializeOwned + Serialize, Union>(
    json: &Value,
    variant: impl FnOnce(T) -> Union,
    fields: Fields,
) -> Option<Fit<Union>> {
    let value: T = decode(json).ok()?;
    let kept = serde_json::to_value(&value).ok()?;
    let shared = shared_members(json, &kept);
    // An object with none of a struct's fields is not that struct, even if all are optional.
    let is_a_stranger = shared == 0 && json.as_object().is_some_and(|members| !members.is_empty());
    (!is_a_stranger).then(|| Fit { variant: variant(value), fields, kept, shared })
}

/// The variant that keeps most of `json`. Among equals, the first that has fields for most of it.
///
/// `None` if that one lacks a member which another has a field for. The JSON is then several
/// alternatives at once, and no variant would hold all of it.
pub(crate) fn best<Union>(
    json: &Value,
    fits: impl IntoIterator<Item = Option<Fit<Union>>>,
) -> Option<Union> {
    let mut fits: Vec<_> = fits.into_iter().flatten().collect();
    // An enum reads any text, so a value outside its list rules a variant out only here.
    if fits.iter().any(|fit| fit.has_listed_values(json)) {
        fits.retain(|fit| fit.has_listed_values(json));
    }
    fits.sort_by_cached_key(|fit| Reverse((fit.shared, fit.known(json).count())));
    let (first, others) = fits.split_first()?;
    let is_lost = |name| !json[name].is_null() && first.kept.get(name).is_none();
    let loses_some = others.iter().any(|other| other.known(json).any(is_lost));
    fits.into_iter().next().filter(|_| !loses_some).map(|fit| fit.variant)
}

impl<Union> Fit<Union> {
    /// The members of `json` that the variant has fields for.
    fn known(&self, json: &Value) -> impl Iterator<Item = &'static str> {
        self.fields.iter().map(|(name, _)| *name).filter(|name| json.get(name).is_some())
    }

    fn has_listed_values(&self, json: &Value) -> bool {
        self.fields.iter().all(|(name, listed)| {
            listed.is_empty() || json[name].as_str().is_none_or(|text| listed.contains(&text))
        })
    }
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
