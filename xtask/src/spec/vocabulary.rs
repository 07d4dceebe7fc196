//! The keys of OpenAPI 3.0 and 3.1, JSON Schema and our extensions, and the type of each one's value.
//!
//! This module says only what a spec may contain. `keys` tracks what the reader does with each key.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use Holds::{Any, Flag, List, Many, Named, Number, One, Text};

/// A kind of object in a spec.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Root,
    Server,
    ServerVariable,
    Components,
    Paths,
    PathItem,
    Operation,
    Parameter,
    RequestBody,
    MediaType,
    Encoding,
    Responses,
    Response,
    Callback,
    Example,
    Link,
    Header,
    SecurityScheme,
    Schema,
    Discriminator,
    /// An entry of `x-values`.
    EnumValue,
    /// The value of `x-pagination`.
    Pagination,
    /// The value of `x-conventions`. It must stay last, since `table` uses it to count the kinds.
    Conventions,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Holds {
    /// Data or documentation, whose keys are not checked.
    Any,
    Text,
    Flag,
    Number,
    List,
    One(Kind),
    Many(Kind),
    /// A mapping whose keys are names that the spec chooses.
    Named(Kind),
}

pub(super) const METHODS: [&str; 8] =
    ["get", "put", "post", "delete", "options", "head", "patch", "trace"];

pub(super) const EXTENSIONS: [&str; 11] = [
    "x-conventions",
    "x-effect",
    "x-empty-is-absent",
    "x-formerly",
    "x-input",
    "x-pagination",
    "x-rust-argument",
    "x-rust-name",
    "x-secret",
    "x-sha256",
    "x-values",
];

impl Kind {
    /// Returns each valid key, with the type of its value.
    pub(super) fn keys(self) -> impl Iterator<Item = (&'static str, Holds)> {
        let rows = self.rows().iter();
        rows.flat_map(|(holds, keys)| keys.split_whitespace().map(move |key| (key, *holds)))
    }

    pub(super) fn holds(self, key: &str) -> Option<Holds> {
        match self {
            Self::Paths | Self::Callback | Self::Responses if key.starts_with("x-") => None,
            Self::Paths | Self::Callback => Some(One(Self::PathItem)),
            Self::Responses => Some(One(Self::Response)),
            _ => self.table().get(key).copied(),
        }
    }

    /// Returns the valid keys as a map, which is cached because every key of a spec is looked up.
    fn table(self) -> &'static BTreeMap<&'static str, Holds> {
        const KINDS: usize = Kind::Conventions as usize + 1;
        static TABLES: [OnceLock<BTreeMap<&str, Holds>>; KINDS] =
            [const { OnceLock::new() }; KINDS];
        TABLES[self as usize].get_or_init(|| self.keys().collect())
    }

    /// Returns whether OpenAPI allows a `$ref` in place of an object of this kind.
    pub(super) fn can_be_referenced(self) -> bool {
        Self::Components.rows().iter().any(|(holds, _)| *holds == Named(self))
    }

    fn rows(self) -> &'static [(Holds, &'static str)] {
        match self {
            Self::Root => &[
                (Any, "openapi info tags externalDocs jsonSchemaDialect"),
                (List, "security"),
                (Many(Self::Server), "servers"),
                (One(Self::Paths), "paths"),
                (Named(Self::PathItem), "webhooks"),
                (One(Self::Components), "components"),
                (One(Self::Conventions), "x-conventions"),
            ],
            Self::Server => {
                &[(Text, "url"), (Any, "description"), (Named(Self::ServerVariable), "variables")]
            }
            Self::ServerVariable => &[(Any, "default description enum")],
            Self::Components => &[
                (Named(Self::Schema), "schemas"),
                (Named(Self::Response), "responses"),
                (Named(Self::Parameter), "parameters"),
                (Named(Self::Example), "examples"),
                (Named(Self::RequestBody), "requestBodies"),
                (Named(Self::Header), "headers"),
                (Named(Self::SecurityScheme), "securitySchemes"),
                (Named(Self::Link), "links"),
                (Named(Self::Callback), "callbacks"),
                (Named(Self::PathItem), "pathItems"),
            ],
            Self::Paths | Self::Responses | Self::Callback => &[],
            Self::PathItem => &[
                (One(Self::Operation), "get put post delete options head patch trace"),
                (Any, "summary description"),
                (Many(Self::Server), "servers"),
                (Many(Self::Parameter), "parameters"),
            ],
            Self::Operation => &[
                (Text, "operationId x-effect x-rust-name"),
                (Any, "summary description externalDocs tags"),
                (Flag, "deprecated"),
                (List, "security"),
                (Many(Self::Server), "servers"),
                (Many(Self::Parameter), "parameters"),
                (One(Self::RequestBody), "requestBody"),
                (One(Self::Responses), "responses"),
                (Named(Self::Callback), "callbacks"),
                (One(Self::Pagination), "x-pagination"),
            ],
            Self::Parameter => &[
                (Text, "name in style x-rust-name"),
                (Any, "description example"),
                (Flag, "required deprecated allowEmptyValue explode allowReserved"),
                (One(Self::Schema), "schema"),
                (Named(Self::Example), "examples"),
                (Named(Self::MediaType), "content"),
            ],
            Self::Header => &[
                (Text, "style x-rust-name"),
                (Any, "description example"),
                (Flag, "required deprecated allowEmptyValue explode allowReserved"),
                (One(Self::Schema), "schema"),
                (Named(Self::Example), "examples"),
                (Named(Self::MediaType), "content"),
            ],
            Self::RequestBody => &[
                (Any, "description"),
                (Flag, "required x-rust-argument"),
                (Named(Self::MediaType), "content"),
            ],
            Self::MediaType => &[
                (One(Self::Schema), "schema"),
                (Any, "example"),
                (Named(Self::Example), "examples"),
                (Named(Self::Encoding), "encoding"),
            ],
            Self::Encoding => &[
                (Text, "contentType style"),
                (Flag, "explode allowReserved"),
                (Named(Self::Header), "headers"),
            ],
            Self::Response => &[
                (Any, "description"),
                (Named(Self::Header), "headers"),
                (Named(Self::MediaType), "content"),
                (Named(Self::Link), "links"),
            ],
            Self::Example => &[(Any, "summary description value externalValue")],
            Self::Link => &[
                (Text, "operationRef operationId x-input x-sha256"),
                (Any, "description parameters requestBody"),
                (One(Self::Server), "server"),
            ],
            Self::SecurityScheme => &[
                (Text, "type name in scheme bearerFormat openIdConnectUrl"),
                (Any, "description flows"),
            ],
            Self::Schema => &[
                (Text, "$ref $id $schema $anchor $dynamicRef $dynamicAnchor $recursiveRef"),
                (Text, "format pattern contentEncoding contentMediaType x-formerly x-rust-name"),
                (Any, "type enum const required default title description example examples"),
                (Any, "externalDocs xml $comment $vocabulary $recursiveAnchor"),
                (Any, "exclusiveMinimum exclusiveMaximum dependentRequired"),
                (Flag, "nullable readOnly writeOnly deprecated uniqueItems x-empty-is-absent"),
                (Flag, "x-secret"),
                (Number, "minimum maximum multipleOf minLength maxLength minItems maxItems"),
                (Number, "minProperties maxProperties minContains maxContains"),
                (One(Self::Schema), "items additionalProperties not if then else contains"),
                (One(Self::Schema), "propertyNames unevaluatedItems unevaluatedProperties"),
                (One(Self::Schema), "contentSchema"),
                (Many(Self::Schema), "allOf oneOf anyOf prefixItems"),
                (Named(Self::Schema), "properties patternProperties dependentSchemas"),
                (Named(Self::Schema), "$defs definitions"),
                (One(Self::Discriminator), "discriminator"),
                (Named(Self::EnumValue), "x-values"),
            ],
            Self::Discriminator => &[(Text, "propertyName"), (Any, "mapping")],
            Self::EnumValue => &[
                (Any, "description"),
                (List, "statuses"),
                (Flag, "neverRetried beforeAnyWork stopsBatch perDocument"),
                (Text, "x-rust-name"),
            ],
            Self::Pagination => &[(Text, "by items next parameter total")],
            Self::Conventions => &[
                (List, "errorCode errorMessage errorIssues errorRequestId keyFormats"),
                (Text, "codeIfNotJson requestIdHeader unbilledEnvironment"),
                (Number, "keyHexDigits"),
            ],
        }
    }
}
