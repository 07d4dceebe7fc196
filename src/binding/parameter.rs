//! Writing a value into a path, a query, a header or a form, in OpenAPI's styles.
//!
//! A user's text never becomes structure. It is percent-encoded or, where that cannot hide a
//! separator, refused.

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
    /// Whether a value keeps the reserved characters that mean nothing within a query.
    pub(crate) allow_reserved: bool,
}

/// What the spec's `encoding` says of a form's field.
#[derive(Clone, Copy)]
pub(crate) enum Encoding<'a> {
    /// It is written as a query's parameter is.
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
    /// The whole value as JSON text: the spec gives the parameter a `content`.
    Json,
}

impl Parameter<'_> {
    /// Each `name=value` of a query, a form or a cookie.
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
        let name = HeaderName::try_from(self.name).map_err(|_| Error::not_a_header(&what))?;
        Ok((name, header_value(&what, text)?))
    }

    fn encode(&self, text: &str) -> String {
        /// All but the unreserved characters and `:/?@!$'()*,;`.
        const STRUCTURE: &AsciiSet = &CONTROLS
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
            utf8_percent_encode(text, STRUCTURE).to_string()
        } else {
            encode(text)
        }
    }

    /// `filter[size][max]=9`, at any depth.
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

    /// In a header, or between spaces or pipes, an element has no way to hide a separator of its own.
    fn join(&self, items: Vec<String>, separator: &str) -> Result<String, Error> {
        if items.iter().any(|item| item.contains(separator)) {
            let (name, separator) = (self.name, separator.replace("%20", " ").replace("%7C", "|"));
            let problem = format!("an element of `{name}` has {separator:?}, which separates them");
            return Err(Error::invalid(problem));
        }
        Ok(items.join(separator))
    }
}

/// The body of `application/x-www-form-urlencoded`.
pub(super) fn form(body: &Node, encodings: &[Encoding<'_>]) -> Result<String, Error> {
    let mut pairs = Vec::new();
    for (name, value) in body.members() {
        let (place, explode, allow_reserved) = (Location::Query, true, false);
        let usual = Parameter { name, place, style: Style::Form, explode, allow_reserved };
        let parameter = match Encoding::find(encodings, name) {
            Some(Encoding::Styled(parameter)) => parameter,
            Some(Encoding::Typed { is_json: true, .. }) => {
                Parameter { style: Style::Json, ..usual }
            }
            _ if matches!(value, Node::Object(_)) => Parameter { style: Style::Json, ..usual },
            _ => usual,
        };
        pairs.extend(parameter.pairs(value)?);
    }
    Ok(pairs.join("&"))
}

/// As [`segment`], for a parameter whose `content` is JSON.
pub(crate) fn json_segment(name: &str, value: &impl Serialize) -> Result<String, Error> {
    segment(name, &to_node(value)?.to_string())
}

/// A path parameter as text. Progenitor's function encodes it.
pub(crate) fn segment(name: &str, value: &impl Serialize) -> Result<String, Error> {
    let text = to_node(value)?.plain();
    check_segment(name, &text)?;
    Ok(text)
}

pub(super) fn header_value(what: &str, text: String) -> Result<HeaderValue, Error> {
    let mut value = HeaderValue::try_from(text.as_str()).map_err(|_| Error::not_a_header(what))?;
    value.set_sensitive(true);
    Ok(value)
}

fn encode(text: &str) -> String {
    encode_path(text).to_string()
}

/// The items of a list, or an object's keys and values in turn.
fn elements(value: &Node) -> Vec<String> {
    match value {
        Node::Object(members) => {
            members.iter().flat_map(|(key, member)| [key.clone(), member.plain()]).collect()
        }
        _ => value.items().iter().map(Node::plain).collect(),
    }
}
