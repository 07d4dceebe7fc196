//! Writes a value into a path, a query, a header or a form, in OpenAPI's styles.
//!
//! A user's text is never interpreted as syntax. It is percent-encoded or, where encoding cannot
//! escape a separator, rejected.

use http::{HeaderName, HeaderValue};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde::Serialize;

use super::node::{Node, to_node};
use crate::error::Error;
use crate::runtime::{check_segment, encode_path};

#[derive(Clone, Copy)]
pub(crate) struct Parameter<'a> {
    pub(crate) name: &'a str,
    pub(crate) place: Location,
    pub(crate) style: Style,
    /// Whether each element of a list or an object gets a pair of its own.
    pub(crate) explode: bool,
    /// Whether reserved characters that have no meaning within a query are left unencoded.
    pub(crate) allow_reserved: bool,
}

/// The spec's `encoding` for one field of a form.
#[derive(Clone, Copy)]
pub(crate) enum Encoding<'a> {
    /// The field is written like a query parameter.
    Styled(Parameter<'a>),
    Typed {
        name: &'a str,
        media: &'a str,
        is_json: bool,
    },
}

impl<'a> Encoding<'a> {
    pub(super) fn find(encodings: &[Self], field: &str) -> Option<Self> {
        encodings.iter().copied().find(|encoding| match encoding {
            Self::Styled(Parameter { name, .. }) | Self::Typed { name, .. } => *name == field,
        })
    }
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
    /// The entire value as JSON text, for a parameter that has a `content` in the spec.
    Json,
}

impl Parameter<'_> {
    /// Returns the encoded `name=value` pairs for a query, a form or a cookie.
    pub(super) fn pairs(&self, value: &Node) -> Result<Vec<String>, Error> {
        let name = encode(self.name);
        let pair = |name: &str, value: &Node| format!("{name}={}", self.encode(&value.plain()));
        Ok(match (self.style, value) {
            (Style::Json, _) => vec![format!("{name}={}", self.encode(&value.to_string()))],
            (_, Node::Null) => Vec::new(),
            (Style::DeepObject, _) => self.bracketed(name, value),
            (_, Node::List(items)) if self.explode || items.is_empty() => {
                items.iter().filter(|item| !item.is_null()).map(|item| pair(&name, item)).collect()
            }
            (_, Node::Object(members)) if self.explode => {
                // A member that is a list is repeated, as a parameter of its own would be.
                let each = members.iter().flat_map(|(key, member)| {
                    member
                        .items()
                        .iter()
                        .filter(|item| !item.is_null())
                        .map(|item| pair(&encode(key), item))
                });
                each.collect()
            }
            (_, Node::List(_) | Node::Object(_)) => {
                let separator = match self.style {
                    Style::SpaceDelimited => "%20",
                    Style::PipeDelimited => "%7C",
                    _ => ",",
                };
                let items = elements(value).iter().map(|item| self.encode(item)).collect();
                vec![format!("{name}={}", self.join(items, separator)?)]
            }
            _ => vec![pair(&name, value)],
        })
    }

    pub(super) fn header(&self, value: &Node) -> Result<(HeaderName, HeaderValue), Error> {
        let text = match value {
            _ if self.style == Style::Json => value.to_string(),
            Node::Object(members) if self.explode => {
                let pairs = members.iter().map(|(key, member)| format!("{key}={}", member.plain()));
                self.join(pairs.collect(), ",")?
            }
            Node::List(_) | Node::Object(_) => self.join(elements(value), ",")?,
            _ => value.plain(),
        };
        let what = format!("header `{}`", self.name);
        let name = HeaderName::try_from(self.name).map_err(|_| Error::invalid_header(&what))?;
        Ok((name, header_value(&what, text)?))
    }

    fn encode(&self, text: &str) -> String {
        /// The characters to encode: all except the unreserved ones and `:/?@!$'()*,;`.
        const ENCODE_SET: &AsciiSet = &CONTROLS
            .add(b' ')
            .add(b'"')
            .add(b'#')
            .add(b'%')
            .add(b'&')
            .add(b'+')
            .add(b'<')
            .add(b'=')
            .add(b'>')
            .add(b'[')
            .add(b'\\')
            .add(b']')
            .add(b'^')
            .add(b'`')
            .add(b'{')
            .add(b'|')
            .add(b'}');
        if self.allow_reserved {
            utf8_percent_encode(text, ENCODE_SET).to_string()
        } else {
            encode(text)
        }
    }

    /// Returns pairs in the form `filter[size][max]=9`, nested to any depth.
    fn bracketed(&self, name: String, value: &Node) -> Vec<String> {
        let inner =
            |key: &str, value| self.bracketed(format!("{name}%5B{}%5D", encode(key)), value);
        match value {
            Node::Null => Vec::new(),
            Node::Object(members) => members.iter().flat_map(|(key, it)| inner(key, it)).collect(),
            Node::List(items) => items
                .iter()
                .enumerate()
                .flat_map(|(index, it)| inner(&index.to_string(), it))
                .collect(),
            _ => vec![format!("{name}={}", self.encode(&value.plain()))],
        }
    }

    /// Joins `items`, rejecting any with `separator` in it: headers, spaces and pipes have no escape.
    fn join(&self, items: Vec<String>, separator: &str) -> Result<String, Error> {
        if items.iter().any(|item| item.contains(separator)) {
            let (name, separator) = (self.name, separator.replace("%20", " ").replace("%7C", "|"));
            let problem = format!("an element of `{name}` has {separator:?}, which separates them");
            return Err(Error::invalid(problem));
        }
        Ok(items.join(separator))
    }
}

/// Returns an `application/x-www-form-urlencoded` body.
pub(super) fn form(body: &Node, encodings: &[Encoding<'_>]) -> Result<String, Error> {
    let mut pairs = Vec::new();
    for (name, value) in body.members() {
        let (place, explode, allow_reserved) = (Location::Query, true, false);
        let default = Parameter { name, place, style: Style::Form, explode, allow_reserved };
        let parameter = match Encoding::find(encodings, name) {
            Some(Encoding::Styled(parameter)) => parameter,
            Some(Encoding::Typed { is_json: true, .. }) => {
                Parameter { style: Style::Json, ..default }
            }
            _ if matches!(value, Node::Object(_)) => Parameter { style: Style::Json, ..default },
            _ => default,
        };
        pairs.extend(parameter.pairs(value)?);
    }
    Ok(pairs.join("&"))
}

/// Returns the [`segment`] for a path parameter whose `content` is JSON.
pub(crate) fn json_segment(name: &str, value: &impl Serialize) -> Result<String, Error> {
    segment(name, &to_node(value)?.to_string())
}

/// Returns a path parameter as validated text, which progenitor's function then encodes.
pub(crate) fn segment(name: &str, value: &impl Serialize) -> Result<String, Error> {
    let text = to_node(value)?.plain();
    check_segment(name, &text)?;
    Ok(text)
}

pub(super) fn header_value(what: &str, text: String) -> Result<HeaderValue, Error> {
    let mut value =
        HeaderValue::try_from(text.as_str()).map_err(|_| Error::invalid_header(what))?;
    value.set_sensitive(true);
    Ok(value)
}

fn encode(text: &str) -> String {
    encode_path(text).to_string()
}

/// Returns the items of a list, or an object's keys and values alternately.
fn elements(value: &Node) -> Vec<String> {
    match value {
        Node::Object(members) => {
            members.iter().flat_map(|(key, member)| [key.clone(), member.plain()]).collect()
        }
        _ => value.items().iter().map(Node::plain).collect(),
    }
}
