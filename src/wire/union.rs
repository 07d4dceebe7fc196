//! Serialization and deserialization of the enums that are generated for `oneOf`.

use std::cell::Cell;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;

use chrono::DateTime;
use serde::de::DeserializeOwned;
use serde::{Serialize, Serializer, de, ser};
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};

use super::body;
use super::decode::{Json, as_exact_integer};

thread_local! {
    /// A count of the unrecognized values serialized on this thread, which lets [`fit`] see nested
    /// ones.
    static UNRECOGNIZED: Cell<usize> = const { Cell::new(0) };
}

/// A constant that distinguishes one alternative from another.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(untagged)]
pub(crate) enum Constant<'a> {
    Text(&'a str),
    Integer(i64),
    Fraction(f64),
    Boolean(bool),
}

impl<'a> Constant<'a> {
    pub(crate) fn of(json: &'a Value) -> Option<Self> {
        match json {
            Value::String(text) => Some(Self::Text(text)),
            Value::Bool(flag) => Some(Self::Boolean(*flag)),
            _ => match json.as_i64().or_else(|| as_exact_integer(json)) {
                Some(number) => Some(Self::Integer(number)),
                None => json.as_f64().map(Self::Fraction),
            },
        }
    }
}

/// Serializes an alternative with its tag. An existing tag is kept if it is one of `tags`.
pub(crate) fn write_tagged<S: Serializer>(
    value: &impl Serialize,
    property: &str,
    tags: &[Constant<'_>],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let tagged = || -> serde_json::Result<_> {
        let mut members: BTreeMap<String, Box<RawValue>> =
            serde_json::from_slice(&body::to_part(value)?)?;
        let own = members.get(property).and_then(|tag| tag.get().parse::<Value>().ok());
        if !own.as_ref().and_then(Constant::of).is_some_and(|own| tags.contains(&own)) {
            members.insert(property.to_owned(), to_raw_value(&tags.first())?);
        }
        Ok(members)
    };
    tagged().map_err(ser::Error::custom)?.serialize(serializer)
}

/// The JSON of an alternative that the spec lacks. Digits are preserved if the union has decimals.
#[derive(Clone)]
pub struct Unrecognized(pub(crate) Json);

impl PartialEq for Unrecognized {
    fn eq(&self, other: &Self) -> bool {
        self.0.value == other.0.value
    }
}

impl fmt::Debug for Unrecognized {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.value.fmt(f)
    }
}

impl Serialize for Unrecognized {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        count_unrecognized();
        match &self.0.text {
            Some(text) => text.serialize(serializer),
            None => self.0.value.serialize(serializer),
        }
    }
}

super::inline_schema!(Unrecognized, true);

/// Counts an unrecognized value. Every union and enum calls this when it serializes one.
pub(crate) fn count_unrecognized() {
    UNRECOGNIZED.set(UNRECOGNIZED.get().wrapping_add(1));
}

pub(crate) fn read<T: DeserializeOwned, E: de::Error>(json: &Json) -> Result<T, E> {
    json.decode().map_err(E::custom)
}

/// A path of field names within an alternative, and the only values that are allowed at that path.
/// If the path crosses a list, it applies to every item.
pub(crate) type Clue = (&'static [&'static str], &'static [Constant<'static>]);

/// A candidate variant that the input JSON deserializes as.
pub(crate) struct Fit<Union> {
    variant: Union,
    /// The input's properties that the variant has fields for.
    known: Vec<&'static str>,
    /// The variant, serialized back to JSON.
    kept: Value,
    score: Score,
}

/// A measure of how well a variant matches the input. Earlier fields take precedence.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Score {
    /// The number of input properties that the variant keeps, at any depth.
    members: usize,
    /// The number of nested unions and enums that do not recognize their value.
    unrecognized: Reverse<usize>,
    /// The number of the variant's `Clue` paths at which the input has a value.
    clues: usize,
    /// The number of properties that the variant requires and the input lacks.
    added: Reverse<usize>,
    /// The number of values that serialize differently, such as `1` as a float or `1-2-3` as a date.
    reformatted: Reverse<usize>,
    /// The number of top-level input properties that the variant has fields for.
    known: usize,
}

/// Scores `json` as a variant, if it matches. `variant` rejects a nested union's unrecognized value.
pub(crate) fn fit<T: DeserializeOwned + Serialize, Union>(
    json: &Json,
    variant: impl FnOnce(T) -> Option<Union>,
    fields: &[&'static str],
    clues: &[Clue],
) -> Option<Fit<Union>> {
    let given = &json.value;
    let mut score = Score::default();
    // An enum accepts any string and a `bool` both values, so only `clues` can rule them out.
    for (path, listed) in clues {
        let values = values_at(given, path);
        if !values.iter().all(|it| Constant::of(it).is_some_and(|it| listed.contains(&it))) {
            return None;
        }
        score.clues += usize::from(!values.is_empty());
    }

    let value: T = json.decode().ok()?;
    let before = UNRECOGNIZED.get();
    let kept = serde_json::to_value(&value).ok()?;
    score.unrecognized = Reverse(UNRECOGNIZED.get().wrapping_sub(before));
    score.compare(given, &kept);
    let known = Vec::from_iter(fields.iter().copied().filter(|name| given.get(name).is_some()));
    score.known = known.len();

    // An object with none of a struct's fields is not that struct, even if all are optional.
    let shares_no_field = score.members == 0 && given.as_object().is_some_and(|it| !it.is_empty());
    let is_a_large_integer =
        (given.is_i64() || given.is_u64()) && as_exact_integer(given).is_none();
    if shares_no_field || (is_a_large_integer && kept.is_f64()) {
        return None;
    }
    Some(Fit { variant: variant(value)?, known, kept, score })
}

/// Returns the best-matching variant, or the first one in a tie.
///
/// Returns `None` if that variant drops a property that another candidate has a field for. The JSON
/// then matches several alternatives at once, and no variant could store all of it.
pub(crate) fn best<Union>(
    json: &Json,
    fits: impl IntoIterator<Item = Option<Fit<Union>>>,
) -> Option<Union> {
    let mut fits: Vec<_> = fits.into_iter().flatten().collect();
    fits.sort_by_key(|fit| Reverse(fit.score));
    let (first, others) = fits.split_first()?;
    let is_lost = |name: &&str| !json.value[name].is_null() && first.kept.get(name).is_none();
    let loses_some = others.iter().any(|other| other.known.iter().any(is_lost));
    fits.into_iter().next().filter(|_| !loses_some).map(|fit| fit.variant)
}

fn values_at<'a>(json: &'a Value, path: &[&str]) -> Vec<&'a Value> {
    match (json, path) {
        (Value::Null, _) => Vec::new(),
        (Value::Array(items), _) => items.iter().flat_map(|item| values_at(item, path)).collect(),
        (_, [name, rest @ ..]) => values_at(&json[name], rest),
        (_, []) => vec![json],
    }
}

impl Score {
    fn compare(&mut self, given: &Value, kept: &Value) {
        match (given, kept) {
            (Value::Object(given), Value::Object(kept)) => {
                for (name, kept) in kept {
                    match given.get(name) {
                        Some(given) => {
                            self.members += 1;
                            self.compare(given, kept);
                        }
                        None => self.added.0 += 1,
                    }
                }
            }
            (Value::Array(given), Value::Array(kept)) => {
                given.iter().zip(kept).for_each(|(given, kept)| self.compare(given, kept));
            }
            (Value::Number(given), Value::Number(kept)) => {
                self.reformatted.0 += usize::from(given != kept);
            }
            (Value::String(given), Value::String(kept)) => {
                // A valid timestamp does not count, because it changes merely by being written in UTC.
                let is_reformatted = given != kept && DateTime::parse_from_rfc3339(given).is_err();
                self.reformatted.0 += usize::from(is_reformatted);
            }
            _ => {}
        }
    }
}
