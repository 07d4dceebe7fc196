//! Short hashes of a request's fields, so that a conflict can name what changed without storing data.

use std::collections::{BTreeMap, BTreeSet};

use polipage::internal::JsonLevel;
use polipage::types::RenderRequest;
use sha2::{Digest, Sha256};

/// Hashes by field path, such as `items[].price`. Reports store them, so the hash must never change.
pub(crate) type Fields = BTreeMap<String, String>;

/// A hash length so short that many values collide, which reveals little of a name or an amount.
const HASH_BYTES: usize = 2;
/// The most fields that are hashed separately. Any others share one hash, named `…`.
const MAX_FIELDS: usize = 100;
/// The depth below which JSON is hashed verbatim.
const MAX_DEPTH: usize = 8;

pub(crate) fn of(key: &str, request: &RenderRequest) -> Fields {
    let mut hashers = Hashers { key, by_path: BTreeMap::new() };
    let options = [
        ("--locale", request.locale.clone()),
        ("--page-format", request.format.as_ref().map(ToString::to_string)),
        ("--orientation", request.orientation.as_ref().map(ToString::to_string)),
    ];
    for (flag, value) in options {
        value.inspect(|value| hashers.add_value(flag, "", value));
    }
    hashers.add(request.data.as_json().trim(), "", "", 0);
    let short = |hasher: Sha256| hex::encode(&hasher.finalize()[..HASH_BYTES]);
    hashers.by_path.into_iter().map(|(path, hasher)| (path, short(hasher))).collect()
}

/// Returns the paths whose hashes differ, or none if the paid document's fields are unknown.
pub(super) fn changed(paid: &Fields, now: &Fields) -> Vec<String> {
    let paths: BTreeSet<_> = paid.keys().chain(now.keys().filter(|_| !paid.is_empty())).collect();
    paths.into_iter().filter(|path| paid.get(*path) != now.get(*path)).cloned().collect()
}

/// Returns the message for a conflict in the fields that `changed`.
pub(super) fn conflict(changed: &[String]) -> String {
    let list = Vec::from_iter(changed.iter().map(|path| format!("`{path}`"))).join(", ");
    let joiner = if changed.is_empty() { "; this folder does not know where" } else { ", in " };
    format!("it has changed since it was paid for{joiner}{list}")
}

struct Hashers<'a> {
    key: &'a str,
    by_path: BTreeMap<String, Sha256>,
}

impl Hashers<'_> {
    /// Hashes the fields of `json`. `indexes` distinguishes list elements, which share a path.
    fn add(&mut self, json: &str, path: &str, indexes: &str, depth: usize) {
        match JsonLevel::of(json, MAX_DEPTH - depth) {
            JsonLevel::Object(members) => {
                for (name, value) in members {
                    let inner = if depth == 0 { name } else { format!("{path}.{name}") };
                    self.add(value.get(), &inner, indexes, depth + 1);
                }
            }
            JsonLevel::Array(elements) => {
                let path = format!("{path}[]");
                for (index, element) in elements.iter().enumerate() {
                    self.add(element.get(), &path, &format!("{indexes}/{index}"), depth + 1);
                }
            }
            JsonLevel::String(text) => self.add_value(path, indexes, &format!("\"{text}")),
            JsonLevel::Verbatim(json) => self.add_value(path, indexes, json),
        }
    }

    fn add_value(&mut self, path: &str, indexes: &str, value: &str) {
        let has_room = self.by_path.len() < MAX_FIELDS || self.by_path.contains_key(path);
        let name = if has_room { path } else { "…" };
        // The key salts the hash, so that equal values in two documents cannot be recognized.
        let start = || Sha256::new_with_prefix(self.key);
        let hasher = self.by_path.entry(name.to_owned()).or_insert_with(start);
        hasher.update(format!("\0{path}{indexes}\0{value}"));
    }
}
