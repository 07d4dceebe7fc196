//! Texts that match some patterns and miss others.
//!
//! Each pattern becomes an automaton, and all are run at once, over ever longer texts. If that runs
//! out of new states, no such text exists. A pattern that looks ahead or back has no automaton.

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
const FEW: usize = 4;

/// A text for each format that the validator checks, and one that misses most.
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

/// They heed the patterns and the length. Only some will have the right format.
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
    // An empty text cannot stand in a path.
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
    /// Each with whether it must match.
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

    /// The shortest few. `None` if it cannot tell whether there are any.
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
            if found.len() == FEW || seen.len() > MAX_STATES {
                return Some(found).filter(|found| !found.is_empty());
            }
            // Of two texts that lead to the same states, the longer tells nothing new.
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
    /// Adds to `letters` one from each run of characters that the pattern treats alike.
    fn new(pattern: &str, letters: &mut BTreeSet<char>) -> Option<Self> {
        let pattern = jsonschema_regex::to_rust_regex(pattern).ok()?;
        add_letters(&regex_syntax::parse(&pattern).ok()?, letters);
        // A cache that is cleared would renumber the states, so the search fails instead.
        let config = DFA::config().match_kind(MatchKind::All).minimum_cache_clear_count(Some(0));
        // A pattern may match anywhere in the text.
        let whole = format!("(?s:.*)(?:{pattern})(?s:.*)");
        let dfa = DFA::builder().configure(config).build(&whole).ok()?;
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
        // A word's boundary, or a line's.
        HirKind::Look(_) => {
            [('\n', '\n'), ('\r', '\r'), ('0', '9'), ('A', 'Z'), ('_', '_'), ('a', 'z')]
                .into_iter()
                .for_each(|(first, last)| add(first, last))
        }
        _ => {}
    }
    pattern.kind().subs().iter().for_each(|part| add_letters(part, letters));
}

/// A limit on a length or a size.
pub(super) fn count(number: &Option<Number>, otherwise: usize) -> usize {
    number.as_ref().and_then(Number::as_u64).map_or(otherwise, |count| count as usize)
}
