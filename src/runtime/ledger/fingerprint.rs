//! The hash that determines whether two renders have the same input.
//!
//! Hashes are persisted in ledgers, so the algorithm must never change.

use crate::runtime::crypto::Sha256;
use crate::runtime::json::JsonLevel;

/// The depth below which JSON is hashed verbatim. Each level is reparsed, so it limits time and stack.
const MAX_DEPTH: usize = 32;

/// Hashes a request body as it is sent.
pub(crate) fn of_body(body: &[u8]) -> String {
    str::from_utf8(body).map_or_else(|_| Sha256::of(body), of)
}

/// Hashes a request whose path or query is also part of its input.
pub(crate) fn of_request(path_and_query: &str, body_hash: &str) -> String {
    of(&serde_json::json!([path_and_query, body_hash]).to_string())
}

/// Hashes JSON, ignoring member order, white space and string escapes. Numbers are hashed as
/// written, since two different long numbers could be equal as floats.
fn of(json: &str) -> String {
    let mut hasher = Sha256::new();
    feed(json.trim(), MAX_DEPTH, &mut hasher);
    hasher.finish()
}

fn feed(json: &str, depth_left: usize, hasher: &mut Sha256) {
    match JsonLevel::of(json, depth_left) {
        JsonLevel::Object(members) => {
            head(b'{', members.len(), hasher);
            for (name, value) in members {
                text(b'"', &name, hasher);
                feed(value.get(), depth_left - 1, hasher);
            }
        }
        JsonLevel::Array(elements) => {
            head(b'[', elements.len(), hasher);
            elements.iter().for_each(|element| feed(element.get(), depth_left - 1, hasher));
        }
        JsonLevel::String(string) => text(b'"', &string, hasher),
        JsonLevel::Verbatim(json) => text(b'=', json, hasher),
    }
}

fn head(tag: u8, length: usize, hasher: &mut Sha256) {
    hasher.update([tag]);
    hasher.update((length as u64).to_be_bytes());
}

fn text(tag: u8, text: &str, hasher: &mut Sha256) {
    head(tag, text.len(), hasher);
    hasher.update(text);
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::of;

    #[test]
    fn hash_is_the_one_that_released_ledgers_hold() {
        assert_eq!(
            of(r#"{"a":[1.0,"x",null]}"#),
            "5e3cc10cc8699856a7080e7af2d67b17d5128ae8303358da56b7f45130faaaeb"
        );
    }

    #[test]
    fn order_space_and_escapes_do_not_count() {
        assert_eq!(
            of(r#"{"a":{"x":1,"y":"é"},"b":[]}"#),
            of(r#" { "b": [ ], "\u0061": { "y": "\u00e9", "x": 1 } } "#)
        );
    }

    #[test]
    fn all_else_counts() {
        let deep = format!("{}{}", "[".repeat(100_000), "]".repeat(100_000));
        let inputs = [
            "[1,2]",
            "[2,1]",
            "[[1],2]",
            "[12]",
            r#"["1",2]"#,
            "[10000000000000000000001]",
            "[10000000000000000000002]",
            r#"["\ud800"]"#,
            "{}",
            "[]",
            &deep,
        ];
        assert_eq!(inputs.map(of).into_iter().collect::<HashSet<_>>().len(), inputs.len());
    }
}
