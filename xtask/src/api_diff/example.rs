//! A request or response that demonstrates a breaking change, and its formatting.

use std::fmt;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde_json::{Value, json};

use crate::spec::{as_text, list, members};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// A request or a response. `Display` formats it much like an HTTP message.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Example {
    /// The method and the path as the spec has them, or a webhook's method and name.
    pub route: String,
    /// The status, if the example is a response.
    pub status: Option<String>,
    /// The parameters of a request, or the headers of a response.
    pub parameters: Vec<Parameter>,
    /// The body's media type.
    pub media: Option<String>,
    /// The body as JSON, even if it is a form.
    pub body: Option<Value>,
}

/// A parameter or a header, with its value.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Parameter {
    /// The location: `path`, `query`, `header` or `cookie`.
    #[serde(rename = "in")]
    pub place: String,
    /// The name on the wire.
    pub name: String,
    /// The value as JSON.
    pub value: Value,
    /// OpenAPI's `style`, or `json`.
    pub style: String,
    /// OpenAPI's `explode`.
    pub explode: bool,
}

impl Parameter {
    /// Returns the name and value pairs that the parameter's style serializes it to.
    fn pairs(&self) -> Vec<(String, String)> {
        let is_a_header = self.place == "header";
        let encoded = |text: &str| {
            if is_a_header {
                text.replace(char::is_control, " ")
            } else {
                utf8_percent_encode(text, RESERVED).to_string()
            }
        };
        let plain = |value: &Value| encoded(&as_text(value));
        let (name, value) = (encoded(&self.name), &shortened(&self.value));
        let elements = list(value).map(plain);
        let members = members(value).map(|(key, value)| (encoded(key), plain(value)));
        let is_spread = self.explode && !is_a_header;
        let delimiter = match self.style.as_str() {
            "spaceDelimited" => "%20",
            "pipeDelimited" => "%7C",
            _ => ",",
        };
        let one = |text: String| vec![(name.clone(), text)];
        match value {
            _ if self.style == "json" => one(encoded(&value.to_string())),
            Value::Array(_) if is_spread => elements.map(|it| (name.clone(), it)).collect(),
            Value::Array(_) => one(Vec::from_iter(elements).join(delimiter)),
            Value::Object(_) if self.style == "deepObject" => {
                members.map(|(key, it)| (format!("{name}%5B{key}%5D"), it)).collect()
            }
            Value::Object(_) if is_spread => members.collect(),
            Value::Object(_) => {
                let between = if self.explode { "=" } else { delimiter };
                let members = members.map(|(key, it)| format!("{key}{between}{it}"));
                one(Vec::from_iter(members).join(delimiter))
            }
            _ => one(plain(value)),
        }
    }
}

impl fmt::Display for Example {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (mut start, mut headers) = (self.route.clone(), Vec::new());
        for parameter in &self.parameters {
            for (name, value) in parameter.pairs() {
                let joint = if start.contains('?') { '&' } else { '?' };
                match parameter.place.as_str() {
                    "path" => start = start.replace(&format!("{{{}}}", parameter.name), &value),
                    "query" => start += &format!("{joint}{name}={value}"),
                    "cookie" => headers.push(format!("Cookie: {name}={value}")),
                    _ => headers.push(format!("{name}: {value}")),
                }
            }
        }
        match &self.status {
            Some(status) => write!(f, "{status}, in response to {start}")?,
            None => write!(f, "{start}")?,
        }
        headers.extend(self.media.iter().map(|media| format!("Content-Type: {media}")));
        headers.iter().try_for_each(|header| write!(f, "\n{header}"))?;
        self.body.iter().try_for_each(|body| write!(f, "\n\n{}", shortened(body)))
    }
}

/// Returns the value with each long string or list cut short and its length noted.
fn shortened(value: &Value) -> Value {
    const MAX_CHARACTERS: usize = 100;
    const MAX_ELEMENTS: usize = 12;
    match value {
        Value::String(text) if text.chars().count() > MAX_CHARACTERS => {
            let start: String = text.chars().take(8).collect();
            format!("{start}...{}-characters-in-all", text.chars().count()).into()
        }
        Value::Array(all) if all.len() > MAX_ELEMENTS => {
            json!([shortened(&all[0]), format!("...{}-elements-in-all", all.len())])
        }
        Value::Array(all) => all.iter().map(shortened).collect(),
        Value::Object(all) => all.iter().map(|(name, it)| (name, shortened(it))).collect(),
        other => other.clone(),
    }
}
