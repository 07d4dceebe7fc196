//! What the generator leaves out or does in its own way, and how many such notes are told in few lines.

use std::collections::BTreeSet;
use std::fmt;

/// How many other names a folded note lists.
const MAX_NAMES: usize = 5;

/// One remark on a part of the spec. `Display` gives it with its place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    /// From the outside in, with `: ` after each step.
    place: String,
    text: String,
}

impl Note {
    pub(super) fn new(text: impl Into<String>) -> Self {
        Self { place: String::new(), text: text.into() }
    }

    /// The same note, as told of a part that is at `place`.
    pub(super) fn at(mut self, place: impl fmt::Display) -> Self {
        self.place = format!("{place}: {}", self.place);
        self
    }

    /// The pieces of its text. Every second one is a name or a value in quotes.
    fn pieces(&self) -> impl Iterator<Item = &str> {
        self.text.split(['`', '"'])
    }

    /// One line for each kind of note: its first, and how many more there are.
    pub fn folded(notes: &[Self]) -> Vec<String> {
        let mut kinds: Vec<(String, Vec<&Self>)> = Vec::new();
        for note in notes {
            let kind: String = note.pieces().step_by(2).collect();
            match kinds.iter_mut().find(|(other, _)| *other == kind) {
                Some((_, alike)) => alike.push(note),
                None => kinds.push((kind, vec![note])),
            }
        }
        kinds.iter().map(|(_, alike)| line(alike[0], &alike[1..])).collect()
    }
}

fn line(first: &Note, more: &[&Note]) -> String {
    if more.is_empty() {
        return first.to_string();
    }
    let mut names = BTreeSet::from_iter(more.iter().filter_map(|note| note.pieces().nth(1)));
    names.retain(|name| Some(*name) != first.pieces().nth(1));
    let listed = Vec::from_iter(names.iter().take(MAX_NAMES).map(|name| format!("`{name}`")));
    let about = match names.len() {
        0 => String::new(),
        1..=MAX_NAMES => format!(", also of {}", listed.join(", ")),
        count => format!(", also of {} and {} others", listed.join(", "), count - MAX_NAMES),
    };
    format!("{first} ({} more like it{about})", more.len())
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.place, self.text)
    }
}
