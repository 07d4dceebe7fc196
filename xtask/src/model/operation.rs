//! An operation, with its parameters, its body and its answers.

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
    /// In upper case.
    pub(crate) method: String,
    /// With any fixed query.
    pub(crate) path: String,
    pub(crate) summary: String,
    pub(crate) docs: Docs,
    /// Those that the caller gives, in the spec's order.
    pub(crate) parameters: Vec<Parameter>,
    /// The names of the header parameters that the SDK sets itself.
    pub(crate) own_headers: Vec<String>,
    pub(crate) request: Option<Request>,
    /// In the order of their statuses.
    pub(crate) answers: Vec<Answer>,
    /// The name of its answer's enum, if its successes have different bodies.
    pub(crate) answer_enum: Option<String>,
    pub(crate) credentials: Credentials,
    pub(crate) effect: Effect,
    pub(crate) replay: Option<Replay>,
    pub(crate) pagination: Option<Pagination>,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Parameter {
    /// Of the argument if it is required, and of the setter otherwise.
    pub(crate) name: String,
    pub(crate) wire_name: String,
    pub(crate) place: Location,
    pub(crate) spelling: Spelling,
    pub(crate) is_required: bool,
    pub(crate) schema: Schema,
    pub(crate) docs: Docs,
}

/// In the order in which a method takes its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Location {
    Path,
    Query,
    Header,
    Cookie,
}

/// How a parameter or a form's field is written.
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
    /// The whole value as JSON text.
    Json,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Request {
    pub(crate) body: Body,
    pub(crate) is_required: bool,
    /// Otherwise it is set by `body` on the call.
    pub(crate) is_argument: bool,
    pub(crate) docs: Docs,
}

/// The one media type that the SDK takes, of those that a request or an answer offers.
#[derive(Debug, PartialEq)]
pub(crate) struct Body {
    /// As the spec has it, which may be a range such as `image/*`.
    pub(crate) media: String,
    /// What to send as its `Content-Type`, or to ask for.
    pub(crate) concrete_media: String,
    pub(crate) format: Format,
    pub(crate) schema: Schema,
    /// By the names of a form's fields, for those that are not written the usual way.
    pub(crate) encodings: BTreeMap<String, Encoding>,
    pub(crate) example: Option<Value>,
    /// Whether the spec offers other media types too.
    pub(crate) has_rivals: bool,
}

/// How a body is written. In order of preference, where there is a choice.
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
    /// It is written as a query's parameter is.
    Styled(Spelling),
    Typed {
        media: String,
        is_json: bool,
    },
}

#[derive(Debug, PartialEq)]
pub(crate) struct Answer {
    /// As the spec writes it, such as `201`, `4XX` or `default`.
    pub(crate) status: String,
    pub(crate) body: Option<Body>,
    pub(crate) headers: Vec<Header>,
    pub(crate) docs: Docs,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Header {
    pub(crate) wire_name: String,
    /// Its `x-rust-name`.
    pub(crate) chosen_name: Option<String>,
    pub(crate) is_json: bool,
    pub(crate) is_required: bool,
    pub(crate) schema: Schema,
    pub(crate) example: Option<Value>,
    pub(crate) docs: Docs,
}

/// How the pages of a list follow each other: `x-pagination`. Its names are those on the wire.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Pagination {
    /// The answer's field for the items. `None` if the answer is the list itself.
    pub(crate) items: Option<String>,
    /// The optional parameter that chooses the page.
    pub(crate) parameter: String,
    pub(crate) by: Paging,
    /// The field that says how many items the whole list has.
    pub(crate) total: Option<String>,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Paging {
    /// With the field that has the next one.
    Cursor(String),
    /// With the number of the first page.
    Number(i64),
    /// With the place of the first item.
    Offset(i64),
}

impl Operation {
    pub(crate) fn route(&self) -> String {
        format!("{} {}", self.method, self.path)
    }

    /// The required parameters: those of the path in the path's order, and the others by place and by name.
    pub(crate) fn required(&self) -> Vec<&Parameter> {
        let mut required = Vec::from_iter(self.parameters.iter().filter(|it| it.is_required));
        required.sort_by_key(|it| it.rank_as_argument(&self.path));
        required
    }

    pub(crate) fn optional(&self) -> impl Iterator<Item = &Parameter> {
        self.parameters.iter().filter(|it| !it.is_required)
    }

    pub(crate) fn body(&self) -> Option<&Body> {
        self.request.as_ref().map(|request| &request.body)
    }

    pub(crate) fn successes(&self) -> impl Iterator<Item = &Answer> {
        self.answers.iter().filter(|answer| is_success(&answer.status))
    }

    pub(crate) fn failures(&self) -> impl Iterator<Item = &Answer> {
        self.answers.iter().filter(|answer| !is_success(&answer.status))
    }

    /// The body that all its successes have.
    pub(crate) fn answer(&self) -> Option<&Body> {
        self.successes().next().filter(|_| self.answer_enum.is_none())?.body.as_ref()
    }

    pub(crate) fn headers(&self) -> impl Iterator<Item = &Header> {
        self.answers.iter().flat_map(|answer| &answer.headers)
    }

    /// All its schemas that become Rust types.
    pub(crate) fn schemas(&self) -> impl Iterator<Item = &Schema> {
        let inputs =
            self.parameters.iter().map(|it| &it.schema).chain(self.body().and_then(Body::typed));
        let headers = self.headers().map(|header| &header.schema);
        // Text may be a secret.
        let bodies = self.answers.iter().filter_map(|answer| answer.body.as_ref());
        let bodies = bodies.filter(|it| it.format.is_typed() || it.schema.shape == Shape::Secret);
        inputs.chain(bodies.map(|body| &body.schema)).chain(headers)
    }
}

impl Parameter {
    pub(crate) fn rank_as_argument(&self, path: &str) -> impl Ord + use<> {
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

    /// As OpenAPI names it.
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

    /// As OpenAPI names it, or `json`.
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
    /// Whether a body of it has a Rust type that follows from its schema.
    pub(crate) fn is_typed(self) -> bool {
        self <= Self::Multipart
    }

    /// Whether it is a form, URL-encoded or multipart.
    pub(crate) fn is_form(self) -> bool {
        matches!(self, Self::Form | Self::Multipart)
    }
}

impl Body {
    /// Its schema, if that becomes a Rust type.
    pub(crate) fn typed(&self) -> Option<&Schema> {
        self.format.is_typed().then_some(&self.schema)
    }
}

impl Answer {
    /// The schema of its body, if that becomes a Rust type.
    pub(crate) fn typed(&self) -> Option<&Schema> {
        self.body.as_ref()?.typed()
    }
}

/// Of a status as the spec writes it, such as `201` or `2XX`.
pub(crate) fn is_success(status: &str) -> bool {
    status.starts_with('2')
}

/// The names between braces in a path, in order.
pub(crate) fn placeholders(path: &str) -> impl Iterator<Item = &str> {
    path.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0))
}

/// A path as the server sees it, with `{}` for each parameter.
pub(crate) fn without_placeholder_names(path: &str) -> String {
    placeholders(path)
        .fold(path.to_owned(), |path, name| path.replace(&format!("{{{name}}}"), "{}"))
}
