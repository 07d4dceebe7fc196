//! Small values of a schema in `jsonschema`'s canonical form.

use std::cell::Cell;

use jsonschema::canonical::{
    ArrayView, CanonicalSchema, CanonicalView as View, Distinctness, ObjectView,
    ObjectViolationView as Violation,
};
use serde_json::{Map, Number, Value, json};

use super::emptiness::unfolded;
use super::texts::{self, count};
use super::validator::validator;

/// The maximum number of candidates for one schema.
const MAX_CANDIDATES: usize = 12;
const MAX_DEPTH: usize = 24;
/// How many schemas one search may look at.
const MAX_STEPS: usize = 5_000;
/// An example with more elements or members would not be small.
const MAX_COUNT: usize = 2_000;

/// Returns candidate values, simplest first. Some of them may be invalid.
pub(super) fn candidates(schema: &CanonicalSchema) -> Vec<Value> {
    Searcher { steps: Cell::new(0) }.values(schema, 0)
}

struct Searcher {
    steps: Cell<usize>,
}

impl Searcher {
    fn values(&self, schema: &CanonicalSchema, depth: usize) -> Vec<Value> {
        self.steps.set(self.steps.get() + 1);
        if depth > MAX_DEPTH || self.steps.get() > MAX_STEPS {
            return Vec::new();
        }
        let deeper = |schema: &CanonicalSchema| self.values(schema, depth + 1);
        let values = match schema.view() {
            View::True => plain_values(),
            View::False => Vec::new(),
            View::Const(value) => vec![value],
            View::Enum(values) => values,
            View::MultiType(_) | View::Not(_) | View::Raw(_) => valid(schema, plain_values()),
            View::TypedGroup(group) => valid(schema, deeper(&group.body)),
            View::String(text) => valid(schema, texts::candidates(&text)),
            View::Integer(it) => valid(schema, numbers(&it.minimum, &it.maximum, &it.multiple_of)),
            View::Number(it) => valid(schema, numbers(&it.minimum, &it.maximum, &it.multiple_of)),
            View::Array(array) => self.arrays(&array, depth + 1),
            View::Object(object) => self.objects(&object, depth + 1),
            View::Reference(name) => {
                schema.definition(&name).map(|it| deeper(&it)).unwrap_or_default()
            }
            View::AnyOf(choices) => self.interleave(&choices, depth),
            View::OneOf(choices) => valid(schema, self.interleave(&choices, depth)),
            View::AllOf(parts) => match unfolded(&parts).filter(|it| it != schema) {
                Some(combined) => deeper(&combined),
                None => valid(schema, self.interleave(&parts, depth)),
            },
        };
        values.into_iter().take(MAX_CANDIDATES).collect()
    }

    /// Interleaves the values of the choices. Recursive ones go last, or they could use up the steps.
    fn interleave(&self, choices: &[CanonicalSchema], depth: usize) -> Vec<Value> {
        let mut choices = choices.to_vec();
        choices.sort_by_cached_key(|choice| choice.to_json_schema().get("$defs").is_some());
        let mut each = Vec::new();
        for choice in &choices {
            let is_enough = each.len() >= MAX_CANDIDATES || (depth > 4 && !each.is_empty());
            if !is_enough {
                each.extend(Some(self.values(choice, depth + 1)).filter(|it| !it.is_empty()));
            }
        }
        // Null goes last, since it says the least about what has changed.
        each.sort_by_key(|values| values[0].is_null());
        (0..MAX_CANDIDATES)
            .flat_map(|n| each.iter().filter_map(move |it| it.get(n).cloned()))
            .collect()
    }

    fn of(&self, schema: Option<&CanonicalSchema>, depth: usize) -> Vec<Value> {
        schema.map_or_else(plain_values, |schema| self.values(schema, depth))
    }

    fn arrays(&self, array: &ArrayView, depth: usize) -> Vec<Value> {
        let (least, most) = (count(&array.min_items, 0), count(&array.max_items, usize::MAX));
        let needed = array
            .contains
            .iter()
            .flat_map(|it| vec![&it.schema; count(&it.min_contains, 1).min(MAX_COUNT)]);
        let needed: Vec<_> = needed.collect();
        // The elements that `contains` requires may be within the tuple's positions or after them.
        let starts = if needed.is_empty() { 0..=0 } else { 0..=array.prefix_items.len() };
        let mut arrays = Vec::new();
        for start in starts {
            let length = least.max(start + needed.len());
            if length > most.min(MAX_COUNT) {
                continue;
            }
            let mut places: Vec<Vec<Value>> = Vec::new();
            for index in 0..length {
                let own = array.prefix_items.get(index).or(array.items.as_ref());
                let also = index.checked_sub(start).and_then(|it| needed.get(it).copied());
                let is_like_the_last = index > array.prefix_items.len().max(start + needed.len());
                places.push(match places.last().filter(|_| is_like_the_last) {
                    Some(last) => last.clone(),
                    None => self.of(both(own, also).as_ref(), depth),
                });
            }
            arrays.extend((0..3).filter_map(|shift| elements(&places, shift, array.distinctness)));
        }
        arrays.dedup();
        arrays
    }

    fn objects(&self, object: &ObjectView, depth: usize) -> Vec<Value> {
        let schema_of = |name: &str| {
            let patterns =
                object.pattern_properties.iter().filter(|(it, _)| texts::matches(it, name));
            let all: Vec<_> =
                object.properties.get(name).into_iter().chain(patterns.map(|it| it.1)).collect();
            let combined =
                all.into_iter().fold(None, |combined, next| both(combined.as_ref(), Some(next)));
            combined.or(object.additional_properties.clone())
        };
        let is_allowed =
            object.property_names.as_ref().and_then(|it| validator(&it.to_json_schema()));
        let is_allowed =
            |name: &String| is_allowed.as_ref().is_none_or(|it| it.is_valid(&json!(name)));

        let mut members: Vec<(String, Vec<Value>)> = Vec::new();
        for name in &object.required {
            members.push((name.clone(), self.of(schema_of(name).as_ref(), depth)));
            if members.last().is_some_and(|(_, values)| values.is_empty()) {
                return Vec::new();
            }
        }
        for violation in &object.violations {
            let (names, rule) = self.violating_names(object, violation, depth);
            let offender = names.into_iter().filter(is_allowed).find_map(|name| {
                let schema = match (schema_of(&name), rule) {
                    (Some(own), Some(rule)) => Some(own.subtract(rule).ok()?),
                    (None, Some(rule)) => Some(rule.negate().ok()?),
                    (own, None) => own,
                };
                Some((name, self.of(schema.as_ref(), depth))).filter(|(_, it)| !it.is_empty())
            });
            let Some(offender) = offender else { return Vec::new() };
            members.retain(|(name, _)| *name != offender.0);
            members.push(offender);
        }

        let least = count(&object.min_properties, 0).min(MAX_COUNT);
        if members.len() < least {
            for name in self.names(object, least, depth).into_iter().filter(is_allowed) {
                if members.len() < least && members.iter().all(|(other, _)| *other != name) {
                    let values = self.of(schema_of(&name).as_ref(), depth);
                    members.extend((!values.is_empty()).then_some((name, values)));
                }
            }
        }
        variations(&members)
    }

    /// Returns the member names that may violate a rule, and the schema that their value must fail.
    fn violating_names<'v>(
        &self,
        object: &ObjectView,
        violation: &'v Violation,
        depth: usize,
    ) -> (Vec<String>, Option<&'v CanonicalSchema>) {
        let mut names = self.names(object, MAX_CANDIDATES, depth);
        match violation {
            Violation::NameFails(rule) => {
                let others = rule.negate().map(|it| self.values(&it, depth)).unwrap_or_default();
                names.extend(others.iter().filter_map(Value::as_str).map(str::to_owned));
                let rule = validator(&rule.to_json_schema());
                names.retain(|name| rule.as_ref().is_some_and(|it| !it.is_valid(&json!(name))));
                (names, None)
            }
            Violation::UndeclaredValueFails { names: declared, patterns, additional } => {
                names.retain(|it| {
                    !declared.contains(it)
                        && !patterns.iter().any(|pattern| texts::matches(pattern, it))
                });
                (names, Some(additional))
            }
            Violation::PatternValueFails { pattern, schema } => {
                names.extend(texts::matching(pattern));
                names.retain(|name| texts::matches(pattern, name));
                (names, Some(schema))
            }
        }
    }

    /// Returns member names: the declared ones first, and `more` made-up ones among the rest.
    fn names(&self, object: &ObjectView, more: usize, depth: usize) -> Vec<String> {
        let listed = object.property_names.iter().flat_map(|names| self.values(names, depth));
        let listed = listed.filter_map(|name| name.as_str().map(str::to_owned));
        let matching = object.pattern_properties.keys().flat_map(|it| texts::matching(it));
        let made_up = (1..=more).map(|number| format!("key{number}"));
        object.properties.keys().cloned().chain(listed).chain(made_up).chain(matching).collect()
    }
}

/// Returns simple values that cover every JSON type.
fn plain_values() -> Vec<Value> {
    let values = [json!("a"), json!(1), json!(true), json!(0.5), json!({}), json!([]), json!(null)];
    values.into_iter().chain([json!("b"), json!(2), json!(false)]).collect()
}

fn valid(schema: &CanonicalSchema, mut values: Vec<Value>) -> Vec<Value> {
    let validator = validator(&schema.to_json_schema());
    values.retain(|value| validator.as_ref().is_some_and(|it| it.is_valid(value)));
    values
}

fn both(one: Option<&CanonicalSchema>, other: Option<&CanonicalSchema>) -> Option<CanonicalSchema> {
    let combined = one.zip(other).and_then(|(one, other)| one.intersect(other).ok());
    combined.or(other.or(one).cloned())
}

/// Returns numbers near 1 and numbers just within the bounds.
fn numbers(least: &Option<Number>, most: &Option<Number>, divisors: &[Number]) -> Vec<Value> {
    let [low, high] = [least, most].map(|bound| bound.as_ref().and_then(Number::as_f64));
    let start = 1.0_f64.min(high.unwrap_or(f64::MAX)).max(low.unwrap_or(f64::MIN));
    let middle = low.zip(high).map(|(low, high)| low.midpoint(high));
    let mut steps: Vec<_> = divisors.iter().filter_map(Number::as_f64).collect();
    steps.extend([1.0, 0.5, 0.1, 0.001]);

    let near = steps.into_iter().flat_map(|step| {
        let first = (start / step).round();
        (0..12)
            .flat_map(move |n| [first + f64::from(n), first - f64::from(n)])
            .map(move |it| it * step)
    });
    // Numbers are rounded through a string, since 3 × 0.1 is not 0.3 in binary.
    let tidy = |number: f64| {
        let text = format!("{:.9}", number + 0.0);
        text.trim_end_matches('0').trim_end_matches('.').parse::<Number>().ok()
    };
    let mut numbers = Vec::new();
    for number in near.chain(middle).filter_map(tidy).chain(least.clone()).chain(most.clone()) {
        if !numbers.contains(&Value::Number(number.clone())) {
            numbers.push(Value::Number(number));
        }
    }
    numbers
}

/// Builds a list with one of the candidates for each position, starting at candidate `shift`.
fn elements(places: &[Vec<Value>], shift: usize, distinctness: Distinctness) -> Option<Value> {
    let mut elements: Vec<Value> = Vec::new();
    for values in places {
        let mut values = values.iter().cycle().skip(shift).take(values.len());
        let element = match distinctness {
            Distinctness::AllDistinct => values.find(|it| !elements.contains(it)),
            _ => values.next(),
        };
        elements.push(element?.clone());
    }
    Some(elements.into())
}

/// Returns the object with each member's first value, then the objects with one member changed.
fn variations(members: &[(String, Vec<Value>)]) -> Vec<Value> {
    let first: Map<_, _> = members.iter().map(|(name, it)| (name.clone(), it[0].clone())).collect();
    let mut objects = vec![Value::from(first)];
    for n in 1..MAX_CANDIDATES {
        for (name, value) in members.iter().filter_map(|(name, it)| Some((name, it.get(n)?))) {
            if objects.len() < MAX_CANDIDATES {
                let mut object = objects[0].clone();
                object[name] = value.clone();
                objects.push(object);
            }
        }
    }
    objects
}
