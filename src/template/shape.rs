//! Infers a mock's fields and types, and finds where other data differs from them.
//!
//! JSON is parsed one level at a time, and only as deep as the mock goes. Numbers are never parsed.

use std::collections::BTreeMap;
use std::fmt::Write;

use serde_json::value::RawValue;

use super::spelling::is_likely_misspelling;

/// A depth far beyond any real template's data. It bounds the stack, and deeper data is not checked.
const MAX_DEPTH: usize = 32;
/// The cap on reported mismatches, so that one mistake repeated in a long list cannot flood a log.
const MAX_MISMATCHES: usize = 100;

#[derive(Clone, Default)]
pub(super) struct Shape {
    /// The expected JSON type, or `None` if any type is accepted.
    kind: Option<Kind>,
    is_optional: bool,
    may_be_blank: bool,
    /// The shape of each field, if this is an object.
    fields: BTreeMap<String, Shape>,
    /// The shape of the elements, if this is a non-empty list.
    element: Option<Box<Shape>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Null,
    Bool,
    Number,
    Text,
    List,
    Object,
}

#[derive(Default)]
pub(super) struct Mismatches {
    pub(super) by_path: BTreeMap<String, Vec<String>>,
}

impl Mismatches {
    pub(super) fn add(&mut self, path: &str, problem: impl Into<String>) {
        if self.by_path.len() < MAX_MISMATCHES {
            self.by_path.entry(path.to_owned()).or_default().push(problem.into());
        }
    }
}

impl Shape {
    pub(super) fn of(json: &str) -> Self {
        Self::of_samples(&[json], 0)
    }

    /// Infers the shape that matches all samples of one field, such as the elements of a list.
    fn of_samples(samples: &[&str], depth: usize) -> Self {
        let values: Vec<_> = samples.iter().copied().filter(|json| *json != "null").collect();
        let is_the_only_kind = |kind: &Kind| values.iter().all(|json| Kind::of(json) == *kind);
        let kind = values.first().map(|json| Kind::of(json)).filter(is_the_only_kind);
        let mut shape = Self {
            kind: kind.filter(|_| depth < MAX_DEPTH),
            is_optional: values.len() < samples.len(),
            may_be_blank: values.iter().any(|json| is_blank(json)),
            ..Self::default()
        };
        if shape.kind == Some(Kind::List) {
            let all: Vec<_> = values.iter().flat_map(|json| elements(json)).collect();
            shape.element = (!all.is_empty()).then(|| Box::new(Self::of_samples(&all, depth + 1)));
        } else if shape.kind == Some(Kind::Object) {
            let mut by_name = BTreeMap::<_, Vec<_>>::new();
            for (name, value) in values.iter().flat_map(|json| members(json)) {
                by_name.entry(name).or_default().push(value.get());
            }
            for (name, found) in by_name {
                let mut field = Self::of_samples(&found, depth + 1);
                field.is_optional |= found.len() < values.len();
                shape.fields.insert(name, field);
            }
        }
        shape
    }

    /// Marks a field optional and returns whether it exists. `path` is relative: `.zip` or `[].price`.
    pub(super) fn make_optional(&mut self, path: &str) -> bool {
        if path.is_empty() {
            self.is_optional = true;
            return true;
        }
        if let (Some(rest), Some(element)) = (path.strip_prefix("[]"), &mut self.element) {
            return element.make_optional(rest);
        }
        // A name may itself contain a dot, so every field is tried as a prefix.
        let path = path.strip_prefix('.').unwrap_or(path);
        self.fields.iter_mut().any(|(name, field)| match path.strip_prefix(name.as_str()) {
            Some(rest) if rest.is_empty() || rest.starts_with(['.', '[']) => {
                field.make_optional(rest)
            }
            _ => false,
        })
    }

    /// Records where `json` differs from this shape. `path` locates `json`, and is restored on return.
    pub(super) fn check(&self, json: &str, path: &mut String, mismatches: &mut Mismatches) {
        if self.is_optional && is_empty(json, 0) {
            return;
        }
        match (Kind::of(json), self.kind) {
            (Kind::Null, _) => mismatches.add(path, "is null"),
            (Kind::Text, _) if !self.may_be_blank && is_blank(json) => {
                mismatches.add(path, "is blank")
            }
            (_, None) | (Kind::Number, Some(Kind::Text)) => {}
            (found, Some(wanted)) if found != wanted => mismatches
                .add(path, format!("is {}, and the mock has {}", found.name(), wanted.name())),
            (Kind::Object, _) => self.check_members(json, path, mismatches),
            (Kind::List, _) => self.check_elements(json, path, mismatches),
            _ => {}
        }
    }

    fn check_elements(&self, json: &str, path: &mut String, mismatches: &mut Mismatches) {
        let (Some(shape), length) = (&self.element, path.len()) else { return };
        for (index, element) in elements(json).enumerate() {
            _ = write!(path, "[{index}]");
            shape.check(element, path, mismatches);
            path.truncate(length);
        }
    }

    fn check_members(&self, json: &str, path: &mut String, mismatches: &mut Mismatches) {
        let (members, length) = (members(json), path.len());
        path.extend((length > 0).then_some('.'));
        let start = path.len();

        let mut missing = Vec::new();
        for (name, field) in &self.fields {
            path.push_str(name);
            match members.get(name) {
                Some(value) => field.check(value.get(), path, mismatches),
                None if field.is_optional => missing.push(name),
                None => {
                    mismatches.add(path, "is missing");
                    missing.push(name);
                }
            }
            path.truncate(start);
        }
        for name in
            members.keys().filter(|it| !missing.is_empty() && !self.fields.contains_key(*it))
        {
            if let Some(meant) = missing.iter().find(|meant| is_likely_misspelling(name, meant)) {
                let problem = format!("is not in the mock, and looks like a misspelt `{meant}`");
                mismatches.add(&format!("{path}{name}"), problem);
            }
        }
        path.truncate(length);
    }
}

impl Kind {
    fn of(json: &str) -> Self {
        match json.as_bytes().first() {
            Some(b'n') => Self::Null,
            Some(b't' | b'f') => Self::Bool,
            Some(b'"') => Self::Text,
            Some(b'[') => Self::List,
            Some(b'{') => Self::Object,
            _ => Self::Number,
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Bool => "a boolean",
            Self::Number => "a number",
            Self::Text => "text",
            Self::List => "a list",
            Self::Object => "an object",
        }
    }
}

pub(super) fn members(object: &str) -> BTreeMap<String, &RawValue> {
    serde_json::from_str(object).unwrap_or_default()
}

fn elements(list: &str) -> impl Iterator<Item = &str> {
    serde_json::from_str::<Vec<&RawValue>>(list).unwrap_or_default().into_iter().map(RawValue::get)
}

/// Returns whether `json` is a string that is empty or only white space.
fn is_blank(json: &str) -> bool {
    // The first character rules out most strings without parsing them.
    let start = json.strip_prefix('"').unwrap_or_default();
    start.starts_with(|c: char| c == '"' || c == '\\' || c.is_whitespace())
        && serde_json::from_str::<String>(json).is_ok_and(|text| text.trim().is_empty())
}

/// Returns whether `json` is null, blank, or an object that contains only such values.
fn is_empty(json: &str, depth: usize) -> bool {
    if Kind::of(json) == Kind::Object && depth < MAX_DEPTH {
        return members(json).values().all(|value| is_empty(value.get(), depth + 1));
    }
    json == "null" || is_blank(json)
}
