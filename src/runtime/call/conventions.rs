//! What the spec's `x-conventions` says of the whole API. The generator writes the values.

use http::HeaderMap;

/// JSON pointers into an error's body. The first that leads to a value counts.
type Pointers = &'static [&'static str];

#[derive(Debug)]
pub(crate) struct Conventions {
    pub(crate) error_code: Pointers,
    pub(crate) error_message: Pointers,
    pub(crate) error_issues: Pointers,
    /// For an answer that lacks the header.
    pub(crate) error_request_id: Pointers,
    pub(crate) code_if_not_json: Option<&'static str>,
    pub(crate) request_id_header: Option<&'static str>,
    /// What stands before and after the environment's name, at the start of an API key.
    pub(crate) key_formats: &'static [(&'static str, &'static str)],
    /// How many hex digits end a key. The environment of such a key may have the separator in it.
    pub(crate) key_hex_digits: Option<usize>,
    /// Nothing is billed there, so any ledger will do for it.
    pub(crate) unbilled_environment: Option<&'static str>,
}

impl Conventions {
    pub(crate) fn request_id<'a>(&self, headers: &'a HeaderMap) -> Option<&'a str> {
        headers.get(self.request_id_header?)?.to_str().ok()
    }

    /// The environment that an API key names. `None` for a key of another shape, any part of which may be secret.
    pub(crate) fn environment<'a>(&self, key: &'a str) -> Option<&'a str> {
        self.key_formats.iter().find_map(|(prefix, separator)| {
            let rest = key.strip_prefix(prefix)?;
            let usual = rest.rsplit_once(separator).filter(|(_, tail)| {
                Some(tail.len()) == self.key_hex_digits
                    && tail.bytes().all(|byte| byte.is_ascii_hexdigit())
            });
            usual.or(rest.split_once(separator)).map(|(environment, _)| environment)
        })
    }

    /// Whether a text starts as an API key does.
    pub(crate) fn looks_like_a_key(&self, text: &str) -> bool {
        self.key_formats.iter().any(|(prefix, _)| !prefix.is_empty() && text.starts_with(prefix))
    }
}
