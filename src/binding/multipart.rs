//! Writes a `multipart/form-data` body.
//!
//! Reqwest's multipart body is a stream, which cannot be sent twice. Its boundary is also random, so
//! a ledger would treat the same form as different input.

use bytes::Bytes;
use http::HeaderValue;
use url::form_urlencoded;

use super::node::Node;
use super::parameter::{Encoding, header_value};
use crate::error::Error;
use crate::runtime::crypto::Sha256;
use crate::wire::Upload;

struct Part {
    name: String,
    file_name: Option<String>,
    media: Option<String>,
    content: Vec<u8>,
}

/// Returns the `Content-Type` and the body.
pub(super) fn write(
    media: &str,
    form: &Node,
    encodings: &[Encoding<'_>],
) -> Result<(HeaderValue, Bytes), Error> {
    // The form's hash is a safe boundary, because no content can contain its own hash.
    let boundary = Sha256::of(form.to_string());
    let mut body = Vec::new();
    for (name, field) in form.members() {
        for part in parts(name, field, Encoding::find(encodings, name))? {
            body.extend(format!("--{boundary}\r\n{}\r\n\r\n", part.headers()?).into_bytes());
            body.extend(part.content);
            body.extend(b"\r\n");
        }
    }
    body.extend(format!("--{boundary}--\r\n").into_bytes());
    Ok((header_value("the boundary", format!("{media}; boundary={boundary}"))?, body.into()))
}

/// Returns the parts for one field. A list gets one part for each item.
fn parts(name: &str, field: &Node, encoding: Option<Encoding<'_>>) -> Result<Vec<Part>, Error> {
    let (media, is_json) = match encoding {
        Some(Encoding::Styled(parameter)) => {
            let query = parameter.pairs(field)?.join("&");
            let pairs = form_urlencoded::parse(query.as_bytes()).into_owned();
            return Ok(pairs.map(|(name, text)| Part::of_text(name, None, text)).collect());
        }
        Some(Encoding::Typed { media, is_json, .. }) => (Some(media), is_json),
        None => (None, false),
    };
    let parts = field.items().iter().filter(|value| is_json || !value.is_null()).map(|value| {
        let name = name.to_owned();
        let is_an_object = matches!(value, Node::Object(_));
        match is_an_object.then(|| serde_json::from_str(&value.to_string()).ok()).flatten() {
            Some(Upload { file_name, content_type, content }) => {
                let default = media.unwrap_or("application/octet-stream");
                let media = Some(content_type.unwrap_or_else(|| default.to_owned()));
                Part { name, file_name: Some(file_name), media, content: content.into() }
            }
            None if is_json || is_an_object || matches!(value, Node::List(_)) => {
                Part::of_text(name, media.or(Some("application/json")), value.to_string())
            }
            None => Part::of_text(name, media, value.plain()),
        }
    });
    Ok(parts.collect())
}

impl Part {
    fn of_text(name: String, media: Option<&str>, text: String) -> Self {
        Self { name, file_name: None, media: media.map(str::to_owned), content: text.into() }
    }

    fn headers(&self) -> Result<String, Error> {
        let mut headers =
            format!("Content-Disposition: form-data; name=\"{}\"", escape(&self.name));
        if let Some(file_name) = &self.file_name {
            headers += &format!("; filename=\"{}\"", escape(file_name));
        }
        if let Some(media) = &self.media {
            header_value("a file's content type", media.clone())?;
            headers += &format!("\r\nContent-Type: {media}");
        }
        Ok(headers)
    }
}

/// Escapes a name as browsers do, plus the backslash, which some servers treat as an escape.
fn escape(name: &str) -> String {
    name.replace('"', "%22").replace('\r', "%0D").replace('\n', "%0A").replace('\\', "%5C")
}
