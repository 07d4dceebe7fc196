//! Decodes a response body as text.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};
use http::HeaderMap;
use http::header::{CONTENT_ENCODING, CONTENT_TYPE};
use mime::Mime;

/// Decodes the body in its charset, or else UTF-8. Also returns why the text is unreliable, if it is.
pub(crate) fn decode_text<'a>(
    headers: &HeaderMap,
    body: &'a [u8],
) -> (Cow<'a, str>, Option<String>) {
    let media =
        headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok()?.parse::<Mime>().ok());
    let charset = media.as_ref().and_then(|media| media.get_param(mime::CHARSET));
    let label = charset.map_or("utf-8", |charset| charset.as_str());
    let known = Encoding::for_label(label.as_bytes());
    let (text, encoding, has_errors) = known.unwrap_or(UTF_8).decode(body);
    let problem = compression(headers).or_else(|| match known {
        None => Some(format!("body has the unknown charset {label:?}")),
        Some(_) => has_errors.then(|| format!("body is not valid {}", encoding.name())),
    });
    (text, problem)
}

/// Returns a message if the body is compressed. We never ask for that, but a proxy may do it anyway.
pub(crate) fn compression(headers: &HeaderMap) -> Option<String> {
    let coding = headers.get(CONTENT_ENCODING)?.to_str().ok()?;
    let is_plain = coding.is_empty() || coding.eq_ignore_ascii_case("identity");
    (!is_plain).then(|| format!("body is compressed with {coding}, which was not asked for"))
}
