//! Notes on what the generator omits or handles in its own way, and how similar notes are grouped.

use std::collections::BTreeSet;
use std::fmt;

/// The maximum number of other names that a group of notes lists.
const MAX_NAMES: usize = 5;

/// A remark on a part of the spec. `Display` prints it with its location.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    /// The location, outermost part first, with `: ` after each part.
    place: String,
    text: String,
}

impl Note {
    pub(super) fn new(text: impl Into<String>) -> Self {
        Self { place: String::new(), text: text.into() }
    }

    /// Returns the note with `place` prepended to its location.
    pub(super) fn at(mut self, place: impl fmt::Display) -> Self {
        self.place = format!("{place}: {}", self.place);
        self
    }

    /// Splits the text at quotes and backticks, so that every second piece is a quoted name or value.
    fn pieces(&self) -> impl Iterator<Item = &str> {
        self.text.split(['`', '"'])
    }

    /// Returns one line for each kind of note: the first such note, and how many more there are.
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
        1..=MAX_NAMES => format!(", also for {}", listed.join(", ")),
        count => format!(", also for {} and {} others", listed.join(", "), count - MAX_NAMES),
    };
    format!("{first} ({} more like it{about})", more.len())
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.place, self.text)
    }
}
