//! What the spec says of each route: how to find it, what it accepts, and what it answers.

mod answers;
mod fields;
mod requests;
mod validator;

use std::any::type_name;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use http::Method;
use percent_encoding::percent_decode_str;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use url::form_urlencoded;

pub use answers::compare_with_spec;
use fields::Field;

static SPEC: LazyLock<Spec> = LazyLock::new(|| {
    let json = include_str!("../../generated/fake.json");
    serde_json::from_str(json).expect("the generator wrote it")
});

#[derive(Deserialize)]
struct Spec {
    routes: Vec<Route>,
    request_types: Value,
    answer_types: Value,
    /// By the name of their type.
    samples: BTreeMap<String, Value>,
}

#[derive(Deserialize)]
pub(super) struct Route {
    pub(super) id: String,
    method: String,
    path: String,
    /// The path's fixed query.
    query: String,
    /// The header that has the API key, and what stands before it there.
    pub(super) key: Option<(String, String)>,
    deduplicates: bool,
    fields: Vec<Field>,
    /// The schema of its body, if that is JSON.
    body: Option<Value>,
    is_multipart: bool,
    is_body_required: bool,
    /// One for each success, and at least one.
    answers: Vec<Example>,
    /// By status, as the spec writes it.
    required_headers: BTreeMap<String, BTreeMap<String, String>>,
}

#[derive(Deserialize)]
struct Example {
    status: u16,
    media: Option<String>,
    body: String,
    /// The schema of the body, if that is JSON.
    rules: Option<Value>,
    later: Option<LaterPage>,
}

/// What a list answers when its parameter asks for another page than the first.
#[derive(Deserialize)]
struct LaterPage {
    parameter: String,
    first: i64,
    body: String,
}

/// A value of one of the [types](crate::types) that the API answers with, to change and give to
/// [`FakeApi::stub`](crate::testing::FakeApi::stub).
///
/// Its required fields hold placeholders, and its optional ones are empty.
///
/// # Panics
/// If `T` is not a struct or an enum that an answer can hold.
#[must_use]
#[track_caller]
pub fn sample<T: DeserializeOwned>() -> T {
    let name = type_name::<T>().rsplit("::").next().unwrap_or_default();
    let Some(json) = SPEC.samples.get(name) else {
        panic!("no answer of the API has a `{}`", type_name::<T>());
    };
    T::deserialize(json).unwrap_or_else(|error| panic!("the sample is no `{name}`: {error}"))
}

/// A request's route, and the values of its path's parameters.
pub(super) struct Found {
    index: usize,
    pub(super) route: &'static Route,
    pub(super) values: Vec<(&'static str, String)>,
}

pub(super) fn operation_ids() -> impl Iterator<Item = &'static str> {
    SPEC.routes.iter().map(|route| route.id.as_str())
}

pub(super) fn route(operation: &str) -> Option<&'static Route> {
    SPEC.routes.iter().find(|route| route.id == operation)
}

/// Whether the spec says that the operation with this id deduplicates.
pub(super) fn deduplicates(operation: &str) -> bool {
    route(operation).is_some_and(|route| route.deduplicates)
}

/// Of two routes that fit, such as `/a/{id}` and `/a/new`, the one with fewer parameters wins.
/// Then the one with the longer fixed query does.
pub(super) fn find(method: &Method, path: &str, query: &str) -> Option<Found> {
    let pairs =
        |query: &str| BTreeSet::from_iter(form_urlencoded::parse(query.as_bytes()).into_owned());
    let given = pairs(query);
    let routes = SPEC.routes.iter().enumerate().filter(|(_, it)| it.method == method.as_str());
    let fits = routes
        .filter(|(_, route)| pairs(&route.query).is_subset(&given))
        .filter_map(|(index, route)| Some(Found { index, route, values: fit(&route.path, path)? }));
    fits.min_by_key(|found| (found.values.len(), Reverse(found.route.query.len())))
}

/// The value of each `{placeholder}` of `template`, if `path` fits it.
pub(super) fn fit(template: &'static str, path: &str) -> Option<Vec<(&'static str, String)>> {
    let mut pieces = template.split('{');
    let mut rest = path.strip_prefix(pieces.next()?)?;
    let mut values = Vec::new();
    for piece in pieces {
        let (name, after) = piece.split_once('}')?;
        let (value, tail) = if after.is_empty() { (rest, "") } else { rest.split_once(after)? };
        if value.is_empty() || value.contains('/') {
            return None;
        }
        values.push((name, percent_decode_str(value).decode_utf8_lossy().into_owned()));
        rest = tail;
    }
    rest.is_empty().then_some(values)
}
