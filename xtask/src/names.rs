//! Rust names for whatever a spec calls its parts.

use std::collections::BTreeSet;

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

/// Words for the signs that enum values and fields are often made of.
const SIGNS: [(char, &str); 12] = [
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

/// Gives out the names of one scope, each only once.
pub(crate) struct Names {
    case: Case,
    /// Names that the SDK itself uses there, and the word that is added to avoid one.
    reserved: (&'static [&'static str], &'static str),
    taken: BTreeSet<String>,
}

impl Names {
    pub(crate) fn snake(reserved: &'static [&'static str], suffix: &'static str) -> Self {
        Self { case: Case::Snake, reserved: (reserved, suffix), taken: BTreeSet::new() }
    }

    pub(crate) fn camel(reserved: &'static [&'static str], suffix: &'static str) -> Self {
        Self { case: Case::Camel, ..Self::snake(reserved, suffix) }
    }

    /// The name that a part asks for. `chosen` is its `x-rust-name`, which replaces the text.
    pub(crate) fn wanted(&self, text: &str, chosen: Option<&str>) -> String {
        self.plain(chosen.unwrap_or(text))
    }

    /// The [`wanted`](Self::wanted) name, or one like it that is not taken yet.
    pub(crate) fn give(&mut self, text: &str, chosen: Option<&str>) -> String {
        let base = self.wanted(text, chosen);
        let numbered = (2..).map(|number| match self.case {
            Case::Snake => format!("{}_{number}", base.trim_end_matches('_')),
            Case::Camel => format!("{base}{number}"),
        });
        let mut candidates = [base.clone()].into_iter().chain(numbered);
        let name = candidates.find(|name| !self.taken.contains(name)).unwrap_or_default();
        self.taken.insert(name.clone());
        name
    }

    /// The name for `text`, were it not taken.
    pub(crate) fn plain(&self, text: &str) -> String {
        let in_case = |words: &str| match self.case {
            Case::Snake => words.to_snake_case(),
            Case::Camel => words.to_upper_camel_case(),
        };
        let mut name = in_case(&words(text));
        if name.starts_with(|first: char| first.is_ascii_digit()) {
            name = in_case("n") + &name;
        }
        let (reserved, suffix) = self.reserved;
        if reserved.contains(&name.as_str()) || name == "Self" {
            return in_case(&format!("{name} {suffix}"));
        }
        // Syn does not know that `gen` is reserved.
        let is_keyword = syn::parse_str::<syn::Ident>(&name).is_err() || name == "gen";
        if is_keyword { name + "_" } else { name }
    }
}

/// `text` in ASCII letters, digits and spaces.
fn words(text: &str) -> String {
    let ascii = deunicode::deunicode(text);
    let has_letters = ascii.contains(|c: char| c.is_ascii_alphanumeric());
    let mut words = String::new();
    for (place, c) in ascii.char_indices() {
        // A sign counts where it is all there is, or leads a number: `+1` is not `-1`.
        let counts = !has_letters || (place == 0 && "+-<>".contains(c));
        match SIGNS.iter().find(|(sign, _)| counts && *sign == c) {
            Some((_, word)) => words += &format!(" {word} "),
            None => words.push(if c.is_ascii_alphanumeric() { c } else { ' ' }),
        }
    }
    if words.trim().is_empty() { "empty".to_owned() } else { words }
}
