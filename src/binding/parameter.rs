//! Writing a value into a path, a query, a header or a form, in OpenAPI's styles.
//!
//! A user's text is percent-encoded and the separators are not, so text never becomes structure.

use http::{HeaderName, HeaderValue};
use serde::Serialize;
use serde_json::Value;

use crate::error::Error;
use crate::runtime::{check_segment, encode_path};

#[derive(Clone, Copy)]
pub(crate) struct Parameter<'a> {
    pub(crate) name: &'a str,
    pub(crate) place: Location,
    pub(crate) style: Style,
    /// Whether each element of a list or an object gets a pair of its own.
    pub(crate) explode: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Location {
    Query,
    Header,
    Cookie,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Style {
    Form,
    SpaceDelimited,
    PipeDelimited,
    DeepObject,
    Simple,
    /// The whole value as JSON text: the spec gives the parameter a `content`.
    Json,
}

impl Parameter<'_> {
    /// Each `name=value` of a query, a form or a cookie.
    pub(super) fn pairs(&self, value: &Value) -> Result<Vec<String>, Error> {
        let name = encode(self.name);
        let pair = |name: &str, value: &Value| format!("{name}={}", encode(&plain(value)));
        Ok(match (self.style, value) {
            (_, Value::Null) => Vec::new(),
            (Style::Json, _) => vec![format!("{name}={}", encode(&value.to_string()))],
            (Style::DeepObject, _) => bracketed(name, value),
            (_, Value::Array(items)) if self.explode || items.is_empty() => {
                items.iter().map(|item| pair(&name, item)).collect()
            }
            (_, Value::Object(members)) if self.explode => {
                members.iter().map(|(key, member)| pair(&encode(key), member)).collect()
            }
            (_, Value::Array(_) | Value::Object(_)) => {
                let separator = match self.style {
                    Style::SpaceDelimited => "%20",
                    Style::PipeDelimited => "|",
                    _ => ",",
                };
                let items = elements(value).iter().map(|item| encode(item)).collect();
                vec![format!("{name}={}", self.join(items, separator)?)]
            }
            _ => vec![pair(&name, value)],
        })
    }

    pub(super) fn header(&self, value: &Value) -> Result<(HeaderName, HeaderValue), Error> {
        let text = match value {
            _ if self.style == Style::Json => value.to_string(),
            Value::Object(members) if self.explode => {
                let pairs = members.iter().map(|(key, member)| format!("{key}={}", plain(member)));
                self.join(pairs.collect(), ",")?
            }
            Value::Array(_) | Value::Object(_) => self.join(elements(value), ",")?,
            _ => plain(value),
        };
        let what = format!("header `{}`", self.name);
        let name = HeaderName::try_from(self.name).map_err(|_| Error::not_a_header(&what))?;
        Ok((name, header_value(&what, text)?))
    }

    /// In a header, or between spaces, an element has no way to hide a separator of its own.
    fn join(&self, items: Vec<String>, separator: &str) -> Result<String, Error> {
        if items.iter().any(|item| item.contains(separator)) {
            let (name, separator) = (self.name, separator.replace("%20", " "));
            let problem = format!("an element of `{name}` has {separator:?}, which separates them");
            return Err(Error::invalid(problem));
        }
        Ok(items.join(separator))
    }
}

/// The body of `application/x-www-form-urlencoded`.
pub(super) fn form(body: &Value, styled: &[Parameter<'_>]) -> Result<String, Error> {
    let mut pairs = Vec::new();
    for (name, value) in body.as_object().into_iter().flatten() {
        let style = if value.is_object() { Style::Json } else { Style::Form };
        let usual = Parameter { name, place: Location::Query, style, explode: true };
        let parameter = styled.iter().find(|parameter| parameter.name == name).unwrap_or(&usual);
        pairs.extend(parameter.pairs(value)?);
    }
    Ok(pairs.join("&"))
}

/// A path parameter as text. Progenitor's function encodes it.
pub(crate) fn segment(name: &str, value: &impl Serialize) -> Result<String, Error> {
    let text = match serde_json::to_value(value).map_err(super::not_json)? {
        Value::String(text) => text,
        other => other.to_string(),
    };
    check_segment(name, &text)?;
    Ok(text)
}

pub(super) fn header_value(what: &str, text: String) -> Result<HeaderValue, Error> {
    let mut value = HeaderValue::try_from(text.as_str()).map_err(|_| Error::not_a_header(what))?;
    value.set_sensitive(true);
    Ok(value)
}

/// A string without its quotes, and anything else as JSON.
pub(super) fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

fn encode(text: &str) -> String {
    encode_path(text).to_string()
}

/// The items of a list, or an object's keys and values in turn.
fn elements(value: &Value) -> Vec<String> {
    match value {
        Value::Object(members) => {
            members.iter().flat_map(|(key, member)| [key.clone(), plain(member)]).collect()
        }
        _ => value.as_array().into_iter().flatten().map(plain).collect(),
    }
}

/// `filter[size][max]=9`, at any depth.
fn bracketed(name: String, value: &Value) -> Vec<String> {
    let inner = |key: &str, value| bracketed(format!("{name}[{}]", encode(key)), value);
    match value {
        Value::Null => Vec::new(),
        Value::Object(members) => members.iter().flat_map(|(key, it)| inner(key, it)).collect(),
        Value::Array(items) => {
            items.iter().enumerate().flat_map(|(index, it)| inner(&index.to_string(), it)).collect()
        }
        _ => vec![format!("{name}={}", encode(&plain(value)))],
    }
}
