//! Checks every key of the document against the vocabulary, even if no operation refers to it.

use std::collections::BTreeSet;

use serde_json::Value;

use super::json::{keys_of, list, members, pointer_of, pointer_to};
use super::keys::Findings;
use super::notes::Note;
use super::vocabulary::{EXTENSIONS, Holds, Kind, METHODS};

#[derive(Default)]
pub(super) struct KeyCheck {
    /// The problems, each as the JSON pointer of its object and a message.
    problems: Vec<(String, String)>,
    notes: Vec<(String, String)>,
    /// The JSON pointers of each `$ref` and of its target.
    references: Vec<(String, String)>,
}

impl KeyCheck {
    pub(super) fn of(root: &Value) -> Self {
        let mut spelling = Self::default();
        spelling.value(root, Holds::One(Kind::Root), "");
        spelling
    }

    pub(super) fn findings(&self) -> Findings {
        let notes = self.notes.iter().map(|(pointer, text)| Note::new(text).at(place(pointer)));
        Findings { problems: self.problems.iter().map(line).collect(), notes: notes.collect() }
    }

    /// Returns each problem, with the pointers of its object and of all the `$ref`s that lead there.
    pub(super) fn problems_with_referrers(&self) -> Vec<(String, BTreeSet<&str>)> {
        let mut reach = Vec::new();
        for problem in &self.problems {
            let (mut pending, mut seen) = (vec![problem.0.as_str()], BTreeSet::new());
            while let Some(place) = pending.pop() {
                if seen.insert(place) {
                    let uses =
                        self.references.iter().filter(|(_, target)| is_within(place, target));
                    pending.extend(uses.map(|(at, _)| at.as_str()));
                }
            }
            reach.push((line(problem), seen));
        }
        reach
    }

    fn value(&mut self, value: &Value, holds: Holds, at: &str) {
        let expected = match holds {
            _ if value.is_null() => return,
            Holds::Any => return,
            Holds::Text if value.is_string() => return,
            Holds::Flag if value.is_boolean() => return,
            Holds::Number if value.is_number() => return,
            Holds::List if value.is_array() => return,
            Holds::One(Kind::Schema) if value.is_boolean() => return,
            // Older JSON Schema writes a tuple as an array under `items`.
            Holds::One(Kind::Schema) if value.is_array() && at.ends_with("/items") => {
                return self.value(value, Holds::Many(Kind::Schema), at);
            }
            Holds::One(kind) if value.is_object() => return self.object(value, kind, at),
            Holds::Many(kind) if value.is_array() => {
                for (index, element) in list(value).enumerate() {
                    self.value(element, Holds::One(kind), &format!("{at}/{index}"));
                }
                return;
            }
            Holds::Named(kind) if value.is_object() => {
                for (name, member) in members(value) {
                    self.value(member, Holds::One(kind), &pointer_to(at, name));
                }
                return;
            }
            Holds::Text => "text",
            Holds::Flag => "true or false",
            Holds::Number => "a number",
            Holds::List | Holds::Many(_) => "a list",
            Holds::One(_) | Holds::Named(_) => "a mapping",
        };
        self.problems.push((at.to_owned(), format!("it must be {expected}")));
    }

    fn object(&mut self, object: &Value, kind: Kind, at: &str) {
        let reference = object["$ref"].as_str().filter(|_| kind.can_be_referenced());
        if let Some(pointer) = reference.and_then(pointer_of) {
            self.references.push((at.to_owned(), pointer));
        }
        let is_only_a_reference = reference.is_some() && kind != Kind::Schema;
        for (key, value) in members(object) {
            match kind.holds(key) {
                _ if is_only_a_reference
                    && ["$ref", "summary", "description"].contains(&&**key) => {}
                Some(_) if is_only_a_reference => {
                    let text =
                        format!("`{key}` beside `$ref` has no effect: move it to the target");
                    let does_harm = kind == Kind::PathItem || key.starts_with("x-");
                    self.report(at, text, does_harm);
                }
                Some(holds) => self.value(value, holds, &pointer_to(at, key)),
                None if key.starts_with("x-") => self.extension(key, at),
                None => self.unknown(key, kind, at),
            }
        }
    }

    fn extension(&mut self, key: &str, at: &str) {
        match nearest(key, EXTENSIONS.into_iter()) {
            Some(ours) if ours == key => {
                let text =
                    format!("`{key}` has no meaning here: docs/regenerating.md says where it goes");
                self.report(at, text, true);
            }
            Some(ours) => self.report(at, format!("`{key}` is misspelt: write `{ours}`"), true),
            None => {
                self.report(at, format!("`{key}` is an unknown extension, and is ignored"), false)
            }
        }
    }

    fn unknown(&mut self, key: &str, kind: Kind, at: &str) {
        let known = || kind.keys().map(|(key, _)| key);
        match nearest(key, known()).or_else(|| nearest(&format!("x-{key}"), known())) {
            Some(meant) => self.report(at, format!("`{key}` is misspelt: write `{meant}`"), true),
            // JSON Schema allows unknown keywords as annotations.
            None if kind == Kind::Schema => {
                self.report(at, format!("`{key}` is not a keyword, and is ignored"), false);
            }
            None => {
                let text = format!("`{key}` is not one of {}", Vec::from_iter(known()).join(", "));
                self.report(at, text, true);
            }
        }
    }

    fn report(&mut self, at: &str, text: String, is_problem: bool) {
        let found = if is_problem { &mut self.problems } else { &mut self.notes };
        found.push((at.to_owned(), text));
    }
}

/// Returns the closest word within one typo of `key`, or within two for a long word.
fn nearest<'a>(key: &str, words: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let plain = |word: &str| word.to_lowercase().replace('_', "-");
    let distance = |word: &str| strsim::osa_distance(&plain(key), &plain(word));
    let is_near = |word: &&str| distance(word) <= if word.len() > 8 { 2 } else { 1 };
    words.filter(is_near).min_by_key(|word| distance(word))
}

pub(super) fn is_within(pointer: &str, outer: &str) -> bool {
    pointer.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

fn line((pointer, text): &(String, String)) -> String {
    format!("{}: {text}", place(pointer))
}

/// Formats a JSON pointer for messages, such as `GET /pets: responses.200`.
pub(super) fn place(pointer: &str) -> String {
    let steps: Vec<_> = keys_of(pointer).collect();
    let (head, rest) = match &steps[..] {
        [] => return "the document".to_owned(),
        [paths, path, method, rest @ ..] if paths == "paths" && METHODS.contains(&&**method) => {
            (format!("{} {path}", method.to_uppercase()), rest)
        }
        [paths, path, rest @ ..] if paths == "paths" => (path.clone(), rest),
        _ => return steps.join("."),
    };
    if rest.is_empty() { head } else { format!("{head}: {}", rest.join(".")) }
}
