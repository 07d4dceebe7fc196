//! Redacts secrets from a response before it is stored in an error.

use bytes::Bytes;
use http::header::{AUTHORIZATION, COOKIE, PROXY_AUTHORIZATION, SET_COOKIE};
use http::{HeaderMap, HeaderValue};

use crate::runtime::call::api_key::ApiKey;

const HIDDEN: &str = "<hidden>";

/// Redacts the API key and the query of any URL. All other bytes are kept, even invalid UTF-8.
pub(in crate::runtime) fn redact_bytes(bytes: &[u8], key: &ApiKey) -> Bytes {
    let mut clean = Vec::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        clean.extend(key.redact(&redact_queries(chunk.valid())).into_bytes());
        clean.extend(chunk.invalid());
    }
    clean.into()
}

pub(in crate::runtime) fn redact_headers(headers: &HeaderMap, key: &ApiKey) -> HeaderMap {
    let cleaned = headers.iter().map(|(name, value)| {
        let is_secret = [AUTHORIZATION, PROXY_AUTHORIZATION, COOKIE, SET_COOKIE].contains(name);
        let clean = HeaderValue::from_maybe_shared(redact_bytes(value.as_bytes(), key)).ok();
        (name.clone(), clean.filter(|_| !is_secret).unwrap_or(HeaderValue::from_static(HIDDEN)))
    });
    cleaned.collect()
}

/// Redacts the query of every URL in `text`, since presigned URLs cannot be told from others. JSON
/// and `Link` headers stay valid.
pub(crate) fn redact_queries(text: &str) -> String {
    let (mut clean, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once('?') {
        clean.extend([before, "?"]);
        let word = before.rsplit(char::is_whitespace).next().unwrap_or_default();
        let query = if word.contains('/') { query_length(after) } else { 0 };
        clean.extend((query > 0).then_some(HIDDEN));
        rest = &after[query..];
    }
    clean + rest
}

/// Returns the query's length. JSON may write `/` and `&` as `\/` and `\u…`; any other escape ends it.
fn query_length(text: &str) -> usize {
    let is_end = |&(at, c): &(usize, char)| match c {
        '\\' => !text[at + 1..].starts_with(['/', 'u']),
        _ => c.is_whitespace() || "\"<>".contains(c),
    };
    text.char_indices().find(is_end).map_or(text.len(), |(at, _)| at)
}

#[cfg(test)]
mod tests {
    use super::redact_queries;

    #[test]
    fn only_the_queries_of_links_are_hidden() {
        for (text, clean) in [
            ("see https://s.example/a?sig=1&b=2 now", "see https://s.example/a?<hidden> now"),
            (
                r#"{"u":"https:\/\/s\/a?x=1\u0026sig=a\/b","v":1}"#,
                r#"{"u":"https:\/\/s\/a?<hidden>","v":1}"#,
            ),
            (r#"{"d":"\"/a?sig=1\" failed\n"}"#, r#"{"d":"\"/a?<hidden>\" failed\n"}"#),
            ("Gone?/a?sig=1", "Gone?/a?<hidden>"),
            ("</a?sig=1>; rel=next", "</a?<hidden>>; rel=next"),
            ("Is it? a=b. This and/or?", "Is it? a=b. This and/or?"),
        ] {
            assert_eq!(redact_queries(text), clean);
        }
    }
}
