//! Treats schemas as sets of values, and finds values that one allows and another does not.
//!
//! `translate` converts a spec's schema to JSON Schema, and the `jsonschema` crate subtracts one
//! from another. `emptiness` proves that nothing is left, or `search` finds values in the
//! remainder. Both use `texts` for patterns. `inclusion` avoids the subtraction in simple cases.

mod emptiness;
mod inclusion;
mod mode;
mod plain_keys;
mod search;
mod texts;
mod translate;
mod validator;

use jsonschema::Draft;
use jsonschema::canonical::CanonicalSchema;
use serde_json::Value;

use emptiness::is_empty;
pub(super) use inclusion::covers_structurally;
pub(super) use mode::Mode;
pub(super) use translate::Translator;
pub(super) use validator::{knows_format, validator};

/// The result of a search for values.
pub(super) enum Search {
    /// No such value exists, and that is proved.
    Impossible,
    /// Small values that may qualify. They are not validated yet, and the list may be empty.
    Candidates(Vec<Value>),
}

impl Search {
    pub(super) fn candidates(self) -> Vec<Value> {
        match self {
            Self::Impossible => Vec::new(),
            Self::Candidates(values) => values,
        }
    }

    fn of(schema: Option<CanonicalSchema>) -> Self {
        match schema {
            Some(schema) if is_empty(&schema) => Self::Impossible,
            Some(schema) => Self::Candidates(search::candidates(&schema)),
            None => Self::Candidates(Vec::new()),
        }
    }
}

/// Searches for values that all of the JSON Schemas allow.
pub(super) fn within(all: &[&Value]) -> Search {
    let mut schemas = all.iter().map(|schema| canonical(schema));
    let first = schemas.next().flatten();
    Search::of(schemas.fold(first, |both, next| both?.intersect(&next?).ok()))
}

/// Searches for values that all of `sent` allow and `taken` does not.
pub(super) fn lost(sent: &[&Value], taken: &Value) -> Search {
    let (Some(first), Some(taken)) = (canonical(sent[0]), canonical(taken)) else {
        return within(sent);
    };
    let Ok(mut rest) = first.subtract(&taken) else { return within(sent) };
    for schema in &sent[1..] {
        if !is_empty(&rest) {
            rest = canonical(schema).and_then(|it| rest.intersect(&it).ok()).unwrap_or(rest);
        }
    }
    Search::of(Some(rest))
}

/// Returns whether `taken` provably allows everything that `sent` does.
pub(super) fn covers(taken: &Value, sent: &Value) -> bool {
    let rest = || canonical(sent)?.subtract(&canonical(taken)?).ok();
    taken == sent || covers_structurally(taken, sent) || rest().is_some_and(|rest| is_empty(&rest))
}

fn canonical(schema: &Value) -> Option<CanonicalSchema> {
    let options = jsonschema::canonical::options().with_draft(Draft::Draft202012).offline();
    options.should_validate_formats(true).canonicalize(schema).ok()
}
