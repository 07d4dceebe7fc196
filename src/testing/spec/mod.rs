//! The spec's routes: how to match each one, which requests it accepts, and how it responds.

mod fields;
mod requests;
mod responses;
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

use fields::Field;
pub use responses::compare_with_spec;

static SPEC: LazyLock<Spec> = LazyLock::new(|| {
    let json = include_str!("../../generated/fake.json");
    serde_json::from_str(json).expect("the generator wrote it")
});

#[derive(Deserialize)]
struct Spec {
    routes: Vec<Route>,
    request_types: Value,
    response_types: Value,
    /// Sample values, keyed by type name.
    samples: BTreeMap<String, Value>,
}

#[derive(Deserialize)]
pub(super) struct Route {
    pub(super) id: String,
    method: String,
    path: String,
    /// The fixed query string that is part of the path in the spec.
    query: String,
    /// The name of the API key's header, and the prefix before the key, such as `Bearer `.
    pub(super) key: Option<(String, String)>,
    deduplicates: bool,
    fields: Vec<Field>,
    /// The schema of the request body, if the body is JSON.
    body: Option<Value>,
    is_multipart: bool,
    is_body_required: bool,
    /// One example per success response. The list is never empty.
    responses: Vec<Example>,
    /// The required response headers, keyed by status as the spec writes it, such as `4XX`.
    required_headers: BTreeMap<String, BTreeMap<String, String>>,
}

#[derive(Deserialize)]
struct Example {
    status: u16,
    media: Option<String>,
    body: String,
    /// The schema of the response body, if the body is JSON.
    rules: Option<Value>,
    later: Option<LaterPage>,
}

/// The response of a list operation when `parameter` requests any page but the first.
#[derive(Deserialize)]
struct LaterPage {
    parameter: String,
    first: i64,
    body: String,
}

/// Returns a sample of one of the API's response [types](crate::types), to modify and pass to
/// [`FakeApi::stub`](crate::testing::FakeApi::stub).
///
/// Required fields contain placeholders, and optional fields are empty.
///
/// # Panics
/// Panics if `T` is not a struct or an enum that can appear in a response.
#[must_use]
#[track_caller]
pub fn sample<T: DeserializeOwned>() -> T {
    let name = type_name::<T>().rsplit("::").next().unwrap_or_default();
    let Some(json) = SPEC.samples.get(name) else {
        panic!("no API response contains a `{}`", type_name::<T>());
    };
    T::deserialize(json)
        .unwrap_or_else(|error| panic!("the sample is not a valid `{name}`: {error}"))
}

/// The route that matches a request, and the values of its path parameters.
pub(super) struct RouteMatch {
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

pub(super) fn deduplicates(operation: &str) -> bool {
    route(operation).is_some_and(|route| route.deduplicates)
}

/// Finds a request's route. If several match, such as `/a/{id}` and `/a/new`, the one with the
/// fewest parameters wins, and then the one with the longest fixed query.
pub(super) fn find(method: &Method, path: &str, query: &str) -> Option<RouteMatch> {
    let pairs =
        |query: &str| BTreeSet::from_iter(form_urlencoded::parse(query.as_bytes()).into_owned());
    let given = pairs(query);
    let routes = SPEC.routes.iter().enumerate().filter(|(_, it)| it.method == method.as_str());
    let fits = routes.filter(|(_, route)| pairs(&route.query).is_subset(&given)).filter_map(
        |(index, route)| Some(RouteMatch { index, route, values: fit(&route.path, path)? }),
    );
    fits.min_by_key(|found| (found.values.len(), Reverse(found.route.query.len())))
}

/// Returns the value of each `{placeholder}` in `template`, if `path` matches the template.
pub(super) fn fit(template: &'static str, path: &str) -> Option<Vec<(&'static str, String)>> {
    let mut chunks = template.split('{');
    let mut rest = path.strip_prefix(chunks.next()?)?;
    let mut values = Vec::new();
    for chunk in chunks {
        let (name, after) = chunk.split_once('}')?;
        let (value, tail) = if after.is_empty() { (rest, "") } else { rest.split_once(after)? };
        if value.is_empty() || value.contains('/') {
            return None;
        }
        values.push((name, percent_decode_str(value).decode_utf8_lossy().into_owned()));
        rest = tail;
    }
    rest.is_empty().then_some(values)
}
