//! A spec in normal form, and the types that its operations use.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde_json::Value;

use super::document::Document;
use super::keys::Findings;
use super::operation::Operation;
use super::schema::{children, is_enum, named};
use super::webhooks::Webhook;
use crate::model::{Conventions, Credentials, ERROR_CODE, HANDWRITTEN};

/// An API in normal form.
///
/// Only schemas contain a `$ref`, and only to a struct, an enum, a union or a handwritten type.
/// Each of those has a name, so the names here are the ones that users see in Rust.
#[derive(Clone, Debug, Default)]
pub struct Api {
    pub(crate) operations: Vec<Operation>,
    pub(crate) schemas: BTreeMap<String, Value>,
    /// The alternatives of each union in `schemas`, with references that still point into `document`.
    pub(crate) written_alternatives: BTreeMap<String, Vec<Value>>,
    pub(crate) webhooks: Vec<Webhook>,
    pub(crate) base_url: String,
    /// How the API key is sent to a route that is not in the spec.
    pub(crate) default_credentials: Credentials,
    pub(crate) conventions: Conventions,
    /// The document that the API was read from. Each parameter, header and media type also keeps
    /// its original schema from the document, as `$written`.
    pub(crate) document: Arc<Document>,
    /// The findings that belong to no operation.
    pub(crate) findings: Findings,
}

impl Api {
    /// Returns the names of the types that are reachable from `roots`.
    pub(crate) fn reachable<'a>(
        &'a self,
        roots: impl IntoIterator<Item = &'a Value>,
    ) -> BTreeSet<&'a str> {
        let mut pending: Vec<_> = roots.into_iter().collect();
        let mut found = BTreeSet::new();
        while let Some(schema) = pending.pop() {
            match named(schema) {
                Some(name) if found.insert(name) => pending.push(&self.schemas[name]),
                _ => pending.extend(children(schema)),
            }
        }
        found
    }

    /// Returns the names of the types that users send.
    pub(crate) fn sent_types(&self) -> BTreeSet<&str> {
        self.reachable(self.operations.iter().flat_map(Operation::inputs))
    }

    /// Returns the names of the types that users send or receive.
    pub(crate) fn types_on_the_wire(&self) -> BTreeSet<&str> {
        let payloads = self.webhooks.iter().filter_map(Webhook::payload);
        self.reachable(self.operations.iter().flat_map(Operation::schemas).chain(payloads))
    }

    /// Returns the names of the generated types: those on the wire, and the error codes.
    pub(crate) fn generated_types(&self) -> BTreeSet<&str> {
        let mut names = self.types_on_the_wire();
        names.extend(self.schemas.get(ERROR_CODE).filter(|it| is_enum(it)).map(|_| ERROR_CODE));
        names.retain(|name| !HANDWRITTEN.contains(name));
        names
    }

    /// Returns the named type that `schema` refers to, or else `schema` itself.
    pub(crate) fn target<'a>(&'a self, schema: &'a Value) -> &'a Value {
        named(schema).map_or(schema, |name| &self.schemas[name])
    }
}
