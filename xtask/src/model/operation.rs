//! An operation, with its parameters, its request body and its responses.

use std::collections::BTreeMap;

use serde_json::Value;

use super::policy::{Credentials, Effect, Replay};
use super::schema::{Docs, Schema, Shape};

#[derive(Debug, PartialEq)]
pub(crate) struct Operation {
    /// The name of its method on `Client`.
    pub(crate) name: String,
    /// The name of its type in the module `operations`.
    pub(crate) marker: String,
    /// The HTTP method, in upper case.
    pub(crate) method: String,
    /// The path template, including any fixed query string.
    pub(crate) path: String,
    pub(crate) summary: String,
    pub(crate) docs: Docs,
    /// The parameters that the caller supplies, in the spec's order.
    pub(crate) parameters: Vec<Parameter>,
    /// The names of the header parameters that the SDK sets itself.
    pub(crate) sdk_headers: Vec<String>,
    pub(crate) request: Option<Request>,
    /// The responses, sorted by status.
    pub(crate) responses: Vec<Response>,
    /// The name of the response enum, if the successful responses have different bodies.
    pub(crate) response_enum: Option<String>,
    pub(crate) credentials: Credentials,
    pub(crate) effect: Effect,
    pub(crate) replay: Option<Replay>,
    pub(crate) pagination: Option<Pagination>,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Parameter {
    /// The Rust name of the argument if the parameter is required, and of the setter otherwise.
    pub(crate) name: String,
    pub(crate) wire_name: String,
    pub(crate) place: Location,
    pub(crate) spelling: Spelling,
    pub(crate) is_required: bool,
    pub(crate) schema: Schema,
    pub(crate) docs: Docs,
}

/// Where a parameter is sent. The variants are in the order of a method's arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Location {
    Path,
    Query,
    Header,
    Cookie,
}

/// How a parameter or a form field is serialized.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Spelling {
    pub(crate) style: Style,
    pub(crate) explode: bool,
    pub(crate) allow_reserved: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Style {
    Form,
    SpaceDelimited,
    PipeDelimited,
    DeepObject,
    Simple,
    /// The entire value is serialized as JSON text.
    Json,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Request {
    pub(crate) body: Body,
    pub(crate) is_required: bool,
    /// Whether the body is an argument of the method. Otherwise `body` on the call sets it.
    pub(crate) is_argument: bool,
    pub(crate) docs: Docs,
}

/// The one media type that the SDK uses, among those that a request or a response offers.
#[derive(Debug, PartialEq)]
pub(crate) struct Body {
    /// The media type as written in the spec, which may be a range such as `image/*`.
    pub(crate) media: String,
    /// The media type to send as `Content-Type`, or to ask for in a response.
    pub(crate) concrete_media: String,
    pub(crate) format: Format,
    pub(crate) schema: Schema,
    /// The encodings of the form fields that do not use the default, keyed by field name.
    pub(crate) encodings: BTreeMap<String, Encoding>,
    pub(crate) example: Option<Value>,
    /// Whether the spec offers other media types too.
    pub(crate) has_other_media: bool,
}

/// How a body is serialized. The variants are in order of preference.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Format {
    Json,
    Form,
    Multipart,
    Html,
    Text,
    Binary,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Encoding {
    /// The field is serialized like a query parameter.
    Styled(Spelling),
    Typed {
        media: String,
        is_json: bool,
    },
}

#[derive(Debug, PartialEq)]
pub(crate) struct Response {
    /// The status as written in the spec, such as `201`, `4XX` or `default`.
    pub(crate) status: String,
    pub(crate) body: Option<Body>,
    pub(crate) headers: Vec<Header>,
    pub(crate) docs: Docs,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Header {
    pub(crate) wire_name: String,
    /// The header's `x-rust-name`.
    pub(crate) chosen_name: Option<String>,
    pub(crate) is_json: bool,
    pub(crate) is_required: bool,
    pub(crate) schema: Schema,
    pub(crate) example: Option<Value>,
    pub(crate) docs: Docs,
}

/// How a list is paginated, according to `x-pagination`. All names are wire names.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Pagination {
    /// The response field that contains the items, or `None` if the response is the list itself.
    pub(crate) items: Option<String>,
    /// The optional parameter that chooses the page.
    pub(crate) parameter: String,
    pub(crate) by: Paging,
    /// The response field that contains the total number of items.
    pub(crate) total: Option<String>,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Paging {
    /// Pages are selected by a cursor. The value names the field that contains the next cursor.
    Cursor(String),
    /// Pages are numbered. The value is the number of the first page.
    Number(i64),
    /// Pages are selected by an offset. The value is the offset of the first item.
    Offset(i64),
}

impl Operation {
    pub(crate) fn route(&self) -> String {
        format!("{} {}", self.method, self.path)
    }

    /// Returns the required parameters: path ones in path order, then the rest by location and name.
    pub(crate) fn required(&self) -> Vec<&Parameter> {
        let mut required = Vec::from_iter(self.parameters.iter().filter(|it| it.is_required));
        required.sort_by_key(|it| it.argument_order(&self.path));
        required
    }

    pub(crate) fn optional(&self) -> impl Iterator<Item = &Parameter> {
        self.parameters.iter().filter(|it| !it.is_required)
    }

    pub(crate) fn body(&self) -> Option<&Body> {
        self.request.as_ref().map(|request| &request.body)
    }

    pub(crate) fn successes(&self) -> impl Iterator<Item = &Response> {
        self.responses.iter().filter(|response| is_success(&response.status))
    }

    pub(crate) fn failures(&self) -> impl Iterator<Item = &Response> {
        self.responses.iter().filter(|response| !is_success(&response.status))
    }

    /// Returns the body that all the successful responses share, if there is one.
    pub(crate) fn response(&self) -> Option<&Body> {
        self.successes().next().filter(|_| self.response_enum.is_none())?.body.as_ref()
    }

    pub(crate) fn headers(&self) -> impl Iterator<Item = &Header> {
        self.responses.iter().flat_map(|response| &response.headers)
    }

    /// Returns all the operation's schemas that become Rust types.
    pub(crate) fn schemas(&self) -> impl Iterator<Item = &Schema> {
        let inputs =
            self.parameters.iter().map(|it| &it.schema).chain(self.body().and_then(Body::typed));
        let headers = self.headers().map(|header| &header.schema);
        // A text body also counts if it is a secret, which has a Rust type of its own.
        let bodies = self.responses.iter().filter_map(|response| response.body.as_ref());
        let bodies = bodies.filter(|it| it.format.is_typed() || it.schema.shape == Shape::Secret);
        inputs.chain(bodies.map(|body| &body.schema)).chain(headers)
    }
}

impl Parameter {
    pub(crate) fn argument_order(&self, path: &str) -> impl Ord + use<> {
        let in_path = placeholders(path).position(|name| name == self.wire_name);
        (
            self.place,
            in_path.filter(|_| self.place == Location::Path),
            self.wire_name.to_lowercase(),
        )
    }
}

impl Location {
    pub(crate) const ALL: [Self; 4] = [Self::Path, Self::Query, Self::Header, Self::Cookie];

    /// Returns the location's name in OpenAPI.
    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Path => "path",
            Self::Query => "query",
            Self::Header => "header",
            Self::Cookie => "cookie",
        }
    }
}

impl Style {
    pub(crate) const ALL: [Self; 6] = [
        Self::Form,
        Self::SpaceDelimited,
        Self::PipeDelimited,
        Self::DeepObject,
        Self::Simple,
        Self::Json,
    ];

    /// Returns the style's name in OpenAPI, or `json`.
    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Form => "form",
            Self::SpaceDelimited => "spaceDelimited",
            Self::PipeDelimited => "pipeDelimited",
            Self::DeepObject => "deepObject",
            Self::Simple => "simple",
            Self::Json => "json",
        }
    }
}

impl Format {
    /// Returns whether a body in this format gets a Rust type that is derived from its schema.
    pub(crate) fn is_typed(self) -> bool {
        self <= Self::Multipart
    }

    /// Returns whether the format is a URL-encoded or multipart form.
    pub(crate) fn is_form(self) -> bool {
        matches!(self, Self::Form | Self::Multipart)
    }
}

impl Body {
    /// Returns the body's schema, if it becomes a Rust type.
    pub(crate) fn typed(&self) -> Option<&Schema> {
        self.format.is_typed().then_some(&self.schema)
    }
}

impl Response {
    /// Returns the schema of the response's body, if it becomes a Rust type.
    pub(crate) fn typed(&self) -> Option<&Schema> {
        self.body.as_ref()?.typed()
    }
}

/// Returns whether a status from the spec, such as `201` or `2XX`, is a success.
pub(crate) fn is_success(status: &str) -> bool {
    status.starts_with('2')
}

/// Returns the names between braces in a path, in order.
pub(crate) fn placeholders(path: &str) -> impl Iterator<Item = &str> {
    path.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0))
}

/// Returns the path with `{}` for each parameter, since the server never sees their names.
pub(crate) fn without_placeholder_names(path: &str) -> String {
    placeholders(path)
        .fold(path.to_owned(), |path, name| path.replace(&format!("{{{name}}}"), "{}"))
}
