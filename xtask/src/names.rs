//! Derives Rust identifiers from the names in a spec.

use std::collections::BTreeSet;
use std::iter;

use heck::{ToSnakeCase, ToUpperCamelCase};

/// The handwritten methods of `Call`, and those that traits give it.
pub(crate) const CALL_METHODS: &[&str] = &[
    "allow_duplicates",
    "at_most_once",
    "body",
    "borrow",
    "cancel_on",
    "deadline",
    "detach",
    "fetch_page",
    "fmt",
    "give",
    "header",
    "idempotency_key",
    "instrument",
    "into",
    "into_future",
    "items",
    "json",
    "new",
    "paged",
    "query",
    "retry",
    "set",
    "stop_on",
    "timeout",
    "try_into",
    "wait",
    "walk",
    "within",
];

/// The words that replace the symbols which often occur in enum values and field names.
const SYMBOLS: [(char, &str); 12] = [
    ('!', "not"),
    ('#', "hash"),
    ('$', "dollar"),
    ('%', "percent"),
    ('*', "star"),
    ('+', "plus"),
    ('-', "minus"),
    ('.', "dot"),
    ('/', "slash"),
    ('<', "less"),
    ('=', "equal"),
    ('>', "greater"),
];

#[derive(Clone, Copy)]
enum Case {
    Snake,
    Camel,
}

/// An allocator of unique identifiers within one scope.
pub(crate) struct NameAllocator {
    case: Case,
    /// The names that the SDK itself uses in this scope, and the suffix that is added to avoid one.
    reserved: (&'static [&'static str], &'static str),
    taken: BTreeSet<String>,
    /// For an enum, the prefixes that precede a `+` in its values. A `-` after one becomes `minus`.
    plus_prefixes: Option<BTreeSet<String>>,
    /// A note for each item that did not get its preferred name.
    pub(crate) rename_notes: Vec<String>,
}

impl NameAllocator {
    pub(crate) fn snake(reserved: &'static [&'static str], suffix: &'static str) -> Self {
        Self {
            case: Case::Snake,
            reserved: (reserved, suffix),
            taken: BTreeSet::new(),
            plus_prefixes: None,
            rename_notes: Vec::new(),
        }
    }

    pub(crate) fn camel(reserved: &'static [&'static str], suffix: &'static str) -> Self {
        Self { case: Case::Camel, ..Self::snake(reserved, suffix) }
    }

    /// Creates the scope for the variants of an enum with these values. A decimal point becomes `dot`.
    pub(crate) fn of_values<'a>(values: impl Iterator<Item = &'a str>) -> Self {
        let starts = values.filter_map(|value| Some(value.split_once('+')?.0.to_owned()));
        Self { plus_prefixes: Some(starts.collect()), ..Self::camel(&["Unrecognized"], "value") }
    }

    /// Returns an item's preferred name, even if reserved. `chosen` (`x-rust-name`) overrides `text`.
    pub(crate) fn wanted(&self, text: &str, chosen: Option<&str>) -> String {
        self.identifier(&self.words(chosen.unwrap_or(text), false))
    }

    /// Allocates the [`wanted`](Self::wanted) name, or a similar one if that is reserved or taken.
    pub(crate) fn allocate(&mut self, text: &str, chosen: Option<&str>) -> String {
        let wanted = self.wanted(text, chosen);
        let base = self.unreserved(wanted.clone());
        let with_all_symbols = iter::once_with(|| {
            self.unreserved(self.identifier(&self.words(chosen.unwrap_or(text), true)))
        });
        let numbered = (2..).map(|number| match self.case {
            Case::Snake => format!("{}_{number}", base.trim_end_matches('_')),
            Case::Camel => format!("{base}{number}"),
        });
        let mut candidates = iter::once(base.clone()).chain(with_all_symbols).chain(numbered);
        let name = candidates.find(|name| !self.taken.contains(name)).unwrap_or_default();
        self.taken.insert(name.clone());
        if name != wanted {
            self.rename_notes.push(format!(
                "`{text}` is `{name}` in Rust, since `{wanted}` is taken: `x-rust-name` chooses another"
            ));
        }
        name
    }

    fn in_case(&self, words: &str) -> String {
        match self.case {
            Case::Snake => words.to_snake_case(),
            Case::Camel => words.to_upper_camel_case(),
        }
    }

    fn identifier(&self, words: &str) -> String {
        let mut name = self.in_case(words);
        if name.starts_with(|first: char| first.is_ascii_digit()) {
            name = self.in_case("n") + &name;
        }
        // Syn misses the reserved word `gen`. No keyword has an underscore, and only `Self` a capital.
        let is_a_word = name.bytes().all(|byte| byte.is_ascii_lowercase());
        let is_keyword =
            is_a_word && (name == "gen" || syn::parse_str::<syn::Ident>(&name).is_err());
        if is_keyword { name + "_" } else { name }
    }

    fn unreserved(&self, name: String) -> String {
        let (reserved, suffix) = self.reserved;
        if reserved.contains(&name.as_str()) || name == "Self" {
            return self.in_case(&format!("{name} {suffix}"));
        }
        name
    }

    /// Reduces `text` to ASCII letters, digits and spaces. A meaningful symbol becomes a word.
    fn words(&self, text: &str, with_all_symbols: bool) -> String {
        let ascii = deunicode::deunicode(text);
        let has_letters = ascii.contains(|c: char| c.is_ascii_alphanumeric());
        let mut words = String::new();
        for (place, c) in ascii.char_indices() {
            if c.is_ascii_alphanumeric() {
                words.push(c);
                continue;
            }
            let (before, after) = (&ascii[..place], &ascii[place + c.len_utf8()..]);
            let is_a_hyphen =
                c == '-' && !before.is_empty() && after.starts_with(char::is_alphabetic);
            let counts = !has_letters
                || (with_all_symbols && !is_a_hyphen)
                || self.has_meaning(before, c, after);
            match SYMBOLS.iter().find(|(symbol, _)| counts && *symbol == c) {
                Some((_, word)) => words += &format!(" {word} "),
                None => words.push(' '),
            }
        }
        if words.trim().is_empty() { "empty".to_owned() } else { words }
    }

    /// Returns whether a symbol is more than a separator, as in `+1`, `-1` and `DateSent<`.
    fn has_meaning(&self, before: &str, symbol: char, after: &str) -> bool {
        let is_a_digit = |c: char| c.is_ascii_digit();
        match symbol {
            '+' => true,
            '-' => {
                before.is_empty()
                    || after.is_empty()
                    || self.plus_prefixes.as_ref().is_some_and(|starts| starts.contains(before))
            }
            // A pair of `<` and `>` only brackets the arguments of a generic type.
            '<' => !after.contains('>'),
            '>' => !before.contains('<'),
            '=' => before.ends_with(['<', '>', '!']),
            '!' => after.starts_with('='),
            '.' => {
                self.plus_prefixes.is_some()
                    && before.ends_with(is_a_digit)
                    && after.starts_with(is_a_digit)
            }
            _ => false,
        }
    }
}
