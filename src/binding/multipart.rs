//! The body of `multipart/form-data`.
//!
//! Reqwest's own is a stream, which cannot be sent twice. Its boundary is random too, so a ledger
//! would take the same form for other input.

use bytes::Bytes;
use http::HeaderValue;
use serde::Deserialize;
use serde_json::Value;

use super::parameter::{header_value, plain};
use crate::error::Error;
use crate::runtime::crypto::Sha256;
use crate::wire::Upload;

/// The `Content-Type`, and the body.
pub(super) fn write(form: &Value) -> Result<(HeaderValue, Bytes), Error> {
    // No content can hold its own hash.
    let boundary = Sha256::of(form.to_string());
    let mut body = Vec::new();
    for (name, field) in form.as_object().into_iter().flatten() {
        let values = field.as_array().map_or(std::slice::from_ref(field), Vec::as_slice);
        for value in values.iter().filter(|value| !value.is_null()) {
            let (headers, content) = part(value)?;
            let disposition = format!("Content-Disposition: form-data; name=\"{}\"", escape(name));
            body.extend(format!("--{boundary}\r\n{disposition}{headers}\r\n\r\n").into_bytes());
            body.extend(content);
            body.extend(b"\r\n");
        }
    }
    body.extend(format!("--{boundary}--\r\n").into_bytes());
    let media = header_value("the boundary", format!("multipart/form-data; boundary={boundary}"))?;
    Ok((media, body.into()))
}

/// What follows the field's name in a part's headers, and the part's content.
fn part(value: &Value) -> Result<(String, Vec<u8>), Error> {
    if !value.is_object() && !value.is_array() {
        return Ok((String::new(), plain(value).into_bytes()));
    }
    let Ok(Upload { file_name, content_type, content }) = Upload::deserialize(value) else {
        return Ok(("\r\nContent-Type: application/json".to_owned(), value.to_string().into()));
    };
    header_value("a file's content type", content_type.clone())?;
    let headers = format!("; filename=\"{}\"\r\nContent-Type: {content_type}", escape(&file_name));
    Ok((headers, content.into()))
}

/// As browsers do, and a backslash too, which some servers take for an escape.
fn escape(name: &str) -> String {
    name.replace('"', "%22").replace('\r', "%0D").replace('\n', "%0A").replace('\\', "%5C")
}
