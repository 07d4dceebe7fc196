//! Finds strings that match some patterns and do not match others.
//!
//! Each pattern becomes an automaton, and all run together over ever longer strings. If they run
//! out of new states, no such string exists. A pattern with lookaround has no automaton.

use std::collections::{BTreeSet, HashSet, VecDeque};

use jsonschema::canonical::StringView;
use regex_automata::hybrid::LazyStateID;
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::{Anchored, Input, MatchKind};
use regex_syntax::hir::{Class, Hir, HirKind};
use serde_json::{Number, Value, json};

use super::validator::validator;

const MAX_STATES: usize = 20_000;
/// A longer example would not be small.
const MAX_LENGTH: usize = 100_000;
const MAX_CANDIDATES: usize = 4;

/// A string for each format that the validator checks, and one that fails most formats.
const OF_FORMATS: [&str; 16] = [
    "2026-01-31",
    "2026-01-31T12:00:00Z",
    "2026-01-31T12:00:00.123456789+01:00",
    "12:00:00Z",
    "P1D",
    "a@b.io",
    "someone.with.a.long.name@mail.example.com",
    "a:b",
    "https://example.com/a/path/that/is/rather/long",
    "192.0.2.1",
    "2001:db8::1",
    "00000000-0000-4000-8000-000000000000",
    "/a",
    "0",
    "example.com",
    "a b(",
];

pub(super) fn are_impossible(rules: &StringView) -> bool {
    let has_patterns = !rules.patterns.is_empty() || !rules.excluded_patterns.is_empty();
    has_patterns && Rules::of(rules).search().is_some_and(|texts| texts.is_empty())
}

/// Returns candidate strings for the patterns, length and format. Only some will be valid.
pub(super) fn candidates(view: &StringView) -> Vec<Value> {
    let rules = Rules::of(view);
    let has_patterns = !rules.patterns.is_empty();
    let mut texts = has_patterns.then(|| rules.search()).flatten().unwrap_or_default();
    if rules.least <= MAX_LENGTH {
        texts
            .extend(["a", "b", "c", "A", "1", " "].map(|letter| letter.repeat(rules.least.max(1))));
        let padding = "a".repeat(rules.least);
        texts.extend([format!("a:{padding}"), format!("{padding}@b.io")]);
    }
    texts.extend(OF_FORMATS.into_iter().chain([""]).map(str::to_owned));
    // The empty string goes last, since it cannot be a path segment.
    texts.sort_by_key(String::is_empty);
    texts.into_iter().map(Value::from).collect()
}

pub(super) fn matching(pattern: &str) -> Vec<String> {
    Rules { patterns: vec![(pattern, true)], least: 0, most: usize::MAX }
        .search()
        .unwrap_or_default()
}

pub(super) fn matches(pattern: &str, text: &str) -> bool {
    validator(&json!({ "pattern": pattern })).is_some_and(|it| it.is_valid(&json!(text)))
}

struct Rules<'a> {
    /// The patterns, each with whether it must match or must not.
    patterns: Vec<(&'a str, bool)>,
    least: usize,
    most: usize,
}

impl<'a> Rules<'a> {
    fn of(view: &'a StringView) -> Self {
        let needed = view.patterns.iter().map(|it| (it.as_str(), true));
        let refused = view.excluded_patterns.iter().map(|it| (it.as_str(), false));
        Self {
            patterns: needed.chain(refused).collect(),
            least: count(&view.min_length, 0),
            most: count(&view.max_length, usize::MAX),
        }
    }

    /// Returns the shortest few strings that fit, or `None` if it cannot decide whether any exist.
    fn search(&self) -> Option<Vec<String>> {
        let mut letters = BTreeSet::from(['a', 'b', '\0']);
        let automata =
            self.patterns.iter().map(|(pattern, _)| Automaton::new(pattern, &mut letters));
        let mut automata: Vec<_> = automata.collect::<Option<_>>()?;
        let mut letters = Vec::from_iter(letters);
        letters.sort_by_key(|it| {
            (!it.is_ascii_lowercase(), !it.is_ascii_alphanumeric(), !it.is_ascii_graphic())
        });

        let start: Vec<_> = automata.iter_mut().map(Automaton::start).collect::<Option<_>>()?;
        let (mut found, mut seen) = (Vec::new(), HashSet::new());
        let mut pending = VecDeque::from([(String::new(), 0, start)]);
        while let Some((text, length, states)) = pending.pop_front() {
            let mut fits = length >= self.least;
            for ((automaton, state), (_, must_match)) in
                automata.iter_mut().zip(&states).zip(&self.patterns)
            {
                fits &= automaton.accepts(*state)? == *must_match;
            }
            if fits {
                found.push(text.clone());
            }
            if found.len() == MAX_CANDIDATES || seen.len() > MAX_STATES {
                return Some(found).filter(|found| !found.is_empty());
            }
            // If two strings lead to the same states, extending the longer one finds nothing new.
            if length == self.most || !seen.insert((states.clone(), length.min(self.least))) {
                continue;
            }
            for letter in &letters {
                let next =
                    automata.iter_mut().zip(&states).map(|(it, state)| it.next(*state, *letter));
                pending.push_back((
                    format!("{text}{letter}"),
                    length + 1,
                    next.collect::<Option<_>>()?,
                ));
            }
        }
        Some(found)
    }
}

struct Automaton {
    dfa: DFA,
    cache: Cache,
}

impl Automaton {
    /// Builds the automaton, and adds to `letters` one character per range that it treats alike.
    fn new(pattern: &str, letters: &mut BTreeSet<char>) -> Option<Self> {
        let pattern = jsonschema_regex::to_rust_regex(pattern).ok()?;
        add_letters(&regex_syntax::parse(&pattern).ok()?, letters);
        // Clearing the cache would renumber the states, so the search fails instead.
        let config = DFA::config().match_kind(MatchKind::All).minimum_cache_clear_count(Some(0));
        // A pattern may match anywhere in the text.
        let unanchored = format!("(?s:.*)(?:{pattern})(?s:.*)");
        let dfa = DFA::builder().configure(config).build(&unanchored).ok()?;
        Some(Self { cache: dfa.create_cache(), dfa })
    }

    fn start(&mut self) -> Option<LazyStateID> {
        self.dfa.start_state_forward(&mut self.cache, &Input::new("").anchored(Anchored::Yes)).ok()
    }

    fn next(&mut self, state: LazyStateID, letter: char) -> Option<LazyStateID> {
        letter
            .to_string()
            .bytes()
            .try_fold(state, |state, byte| self.dfa.next_state(&mut self.cache, state, byte).ok())
    }

    fn accepts(&mut self, state: LazyStateID) -> Option<bool> {
        Some(self.dfa.next_eoi_state(&mut self.cache, state).ok()?.is_match())
    }
}

fn add_letters(pattern: &Hir, letters: &mut BTreeSet<char>) {
    let mut add = |first: char, last: char| {
        letters.extend([first].into_iter().chain((last..=char::MAX).nth(1)));
    };
    match pattern.kind() {
        HirKind::Literal(text) => {
            String::from_utf8_lossy(&text.0).chars().for_each(|it| add(it, it))
        }
        HirKind::Class(Class::Unicode(class)) => {
            class.iter().for_each(|it| add(it.start(), it.end()))
        }
        HirKind::Class(Class::Bytes(class)) => {
            class.iter().for_each(|it| add(it.start().into(), it.end().into()))
        }
        // Word and line boundaries depend on these ranges.
        HirKind::Look(_) => {
            [('\n', '\n'), ('\r', '\r'), ('0', '9'), ('A', 'Z'), ('_', '_'), ('a', 'z')]
                .into_iter()
                .for_each(|(first, last)| add(first, last))
        }
        _ => {}
    }
    pattern.kind().subs().iter().for_each(|part| add_letters(part, letters));
}

/// Converts a limit on a length or a size, and returns `otherwise` if there is none.
pub(super) fn count(number: &Option<Number>, otherwise: usize) -> usize {
    number.as_ref().and_then(Number::as_u64).map_or(otherwise, |count| count as usize)
}
