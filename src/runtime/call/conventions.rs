//! API-wide settings from the spec's `x-conventions`. The generator writes the values.

use http::HeaderMap;

/// JSON pointers into an error's body. The first that resolves to a value is used.
type Pointers = &'static [&'static str];

#[derive(Debug)]
pub(crate) struct Conventions {
    pub(crate) error_code: Pointers,
    pub(crate) error_message: Pointers,
    pub(crate) error_issues: Pointers,
    /// The location of the request id in an error response that lacks the request id header.
    pub(crate) error_request_id: Pointers,
    pub(crate) code_if_not_json: Option<&'static str>,
    pub(crate) request_id_header: Option<&'static str>,
    /// The text before and after the environment's name at the start of an API key, for each format.
    pub(crate) key_formats: &'static [(&'static str, &'static str)],
    /// The number of hex digits that end a key. Such a key's environment may contain the separator.
    pub(crate) key_hex_digits: Option<usize>,
    /// The environment in which nothing is billed, so that any ledger is accepted for it.
    pub(crate) unbilled_environment: Option<&'static str>,
}

impl Conventions {
    pub(crate) fn request_id<'a>(&self, headers: &'a HeaderMap) -> Option<&'a str> {
        headers.get(self.request_id_header?)?.to_str().ok()
    }

    /// Returns a key's environment, or `None` for an unknown format, any part of which may be secret.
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

    /// Returns whether `text` starts with the prefix of an API key.
    pub(crate) fn looks_like_a_key(&self, text: &str) -> bool {
        self.key_formats.iter().any(|(prefix, _)| !prefix.is_empty() && text.starts_with(prefix))
    }
}
