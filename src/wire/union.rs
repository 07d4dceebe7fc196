//! Reading and writing the enum of a `oneOf`.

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
use super::decode::{Json, as_whole_number};

thread_local! {
    /// How many unrecognized values this thread has written. It tells [`fit`] of those deep in a variant.
    static UNRECOGNIZED: Cell<usize> = const { Cell::new(0) };
}

/// A value that can tell one alternative from another.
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
            _ => match json.as_i64().or_else(|| as_whole_number(json)) {
                Some(number) => Some(Self::Integer(number)),
                None => json.as_f64().map(Self::Fraction),
            },
        }
    }
}

/// Writes an alternative with its tag. It keeps a tag that it has, if that is one of `tags`.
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

/// The JSON of an alternative that the spec lacks. In a union that has decimals, it keeps its digits.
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

/// A union and an enum each call this as they write a value that they do not know.
pub(crate) fn count_unrecognized() {
    UNRECOGNIZED.set(UNRECOGNIZED.get().wrapping_add(1));
}

pub(crate) fn read<T: DeserializeOwned, E: de::Error>(json: &Json) -> Result<T, E> {
    json.decode().map_err(E::custom)
}

/// The fields that lead to a place in an alternative, and the only values that it may have there.
/// A list on the way stands for each of its items.
pub(crate) type Clue = (&'static [&'static str], &'static [Constant<'static>]);

/// A variant that some JSON can be read as.
pub(crate) struct Fit<Union> {
    variant: Union,
    /// The JSON's members that the variant has fields for.
    known: Vec<&'static str>,
    /// What the variant makes of the JSON.
    kept: Value,
    score: Score,
}

/// How well a variant fits. The earlier fields weigh more.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Score {
    /// How many of the JSON's members it keeps, at any depth.
    members: usize,
    /// How many of the unions and enums within it do not know their value.
    unrecognized: Reverse<usize>,
    /// How many of its clues the JSON has a value for.
    clues: usize,
    /// How many members it requires that the JSON lacks.
    added: Reverse<usize>,
    /// How many values it writes in another way, as a float does an integer, and a date does `1-2-3`.
    respelt: Reverse<usize>,
    /// How many of the JSON's own members it has fields for.
    known: usize,
}

/// The variant, if `json` can be read as one. `variant` refuses a union that does not know the value.
pub(crate) fn fit<T: DeserializeOwned + Serialize, Union>(
    json: &Json,
    variant: impl FnOnce(T) -> Option<Union>,
    fields: &[&'static str],
    clues: &[Clue],
) -> Option<Fit<Union>> {
    let given = &json.value;
    let mut score = Score::default();
    // An enum reads any text, and a boolean either value. So only a clue rules a variant out by these.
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
    let is_a_stranger = score.members == 0 && given.as_object().is_some_and(|it| !it.is_empty());
    let is_a_large_integer = (given.is_i64() || given.is_u64()) && as_whole_number(given).is_none();
    if is_a_stranger || (is_a_large_integer && kept.is_f64()) {
        return None;
    }
    Some(Fit { variant: variant(value)?, known, kept, score })
}

/// The variant that fits best, and among equals the first.
///
/// `None` if that one lacks a member which another has a field for. The JSON is then several
/// alternatives at once, and no variant would hold all of it.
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
                self.respelt.0 += usize::from(given != kept);
            }
            (Value::String(given), Value::String(kept)) => {
                // A true instant changes too, since it is written in UTC.
                let is_respelt = given != kept && DateTime::parse_from_rfc3339(given).is_err();
                self.respelt.0 += usize::from(is_respelt);
            }
            _ => {}
        }
    }
}
