//! Tracks which keys of the spec were used. A reader takes each key out of an object as it uses it,
//! and the rest are reported. An unforeseen key is therefore rejected, and never silently ignored.

use std::collections::BTreeMap;
use std::fmt::Display;

use serde_json::Value;

use super::json::members;
use super::notes::Note;
use super::vocabulary::Kind;

/// The keys that need no code: annotations, which document, and limits, which the server checks.
pub const ANNOTATIONS_AND_LIMITS: [&str; 2] = [
    "description summary title example examples externalDocs tags info xml default deprecated
     bearerFormat allowEmptyValue $comment $schema $vocabulary jsonSchemaDialect",
    "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength pattern format
     enum minItems maxItems uniqueItems contains minContains maxContains minProperties maxProperties
     propertyNames dependentRequired not if",
];

/// The problems and notes about a part of the spec. Each starts with its location in that part.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Findings {
    /// The errors. Ignoring one would put wrong bytes on the wire, or lose data.
    pub(crate) problems: Vec<String>,
    /// Notes on omissions that do no such harm.
    pub(crate) notes: Vec<Note>,
}

impl Findings {
    /// Adds the findings of a nested part, each prefixed with `place`.
    pub(crate) fn add(&mut self, place: impl Display, part: Self) {
        self.problems.extend(part.problems.iter().map(|text| format!("{place}: {text}")));
        self.notes.extend(part.notes.into_iter().map(|note| note.at(&place)));
    }

    pub(crate) fn note(&mut self, text: impl Into<String>) {
        self.notes.push(Note::new(text));
    }

    pub(crate) fn note_all(&mut self, texts: Vec<String>) {
        self.notes.extend(texts.into_iter().map(Note::new));
    }

    pub(crate) fn extend(&mut self, more: Self) {
        self.problems.extend(more.problems);
        self.notes.extend(more.notes);
    }

    /// Returns the value of `result`, or records its error as a problem.
    pub(crate) fn ok<T>(&mut self, result: anyhow::Result<T>) -> Option<T> {
        result.map_err(|problem| self.problems.push(format!("{problem:#}"))).ok()
    }
}

/// The keys of one object that have not been taken yet.
pub(super) struct Keys<'a> {
    left: BTreeMap<&'a str, &'a Value>,
    pub(super) findings: Findings,
}

impl<'a> Keys<'a> {
    /// Tracks the keys that are valid for `kind`. `spelling` has already reported the others.
    pub(super) fn of(kind: Kind, object: &'a Value) -> Self {
        let known = members(object).filter(|(key, it)| kind.holds(key).is_some() && !it.is_null());
        let left = known.map(|(key, value)| (key.as_str(), value)).collect();
        Self { left, findings: Findings::default() }
    }

    /// Takes a key and returns its value, or null if it is absent.
    pub(super) fn take(&mut self, key: &str) -> &'a Value {
        self.take_if_given(key).unwrap_or(&Value::Null)
    }

    /// Takes a key and returns its value. A null counts as absent.
    pub(super) fn take_if_given(&mut self, key: &str) -> Option<&'a Value> {
        self.left.remove(key)
    }

    /// Takes a key that is not generated, and records a note with the consequence.
    pub(super) fn note(&mut self, key: &str, consequence: &str) {
        if self.left.remove(key).is_some() {
            self.findings.note(format!("`{key}` {consequence}"));
        }
    }

    /// Takes a key that cannot be generated, and records a problem that says what to do instead.
    pub(super) fn refuse(&mut self, key: &str, fix: &str) {
        if self.left.remove(key).is_some() {
            self.findings.problems.push(format!("{key}: {fix}"));
        }
    }

    pub(super) fn finish(mut self) -> Findings {
        let needs_no_code =
            |key| ANNOTATIONS_AND_LIMITS.iter().any(|it| it.split_whitespace().any(|it| it == key));
        for key in self.left.into_keys().filter(|key| !needs_no_code(*key)) {
            self.findings.problems.push(format!("`{key}` cannot be generated here: remove it"));
        }
        self.findings
    }
}
