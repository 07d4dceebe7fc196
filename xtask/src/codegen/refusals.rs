//! What cannot be generated, each with its place in the spec and what to write instead.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use serde_json::Value;

use crate::spec::{Api, ERROR_CODE, Operation, children, is_enum, members, text_of};

/// An operation that cannot be generated.
#[derive(Debug)]
pub struct Refusal {
    /// Its method and path.
    pub route: String,
    /// Why not. Each names a place and a cure.
    pub reasons: Vec<String>,
}

/// The part of `api` that can be generated, and why the rest cannot.
pub(crate) fn sift(api: &Api) -> (Api, Vec<Refusal>) {
    let (mut kept, mut refusals) = (api.clone(), Vec::new());
    // Leaving one out can break another's `replay` link, so this goes on until none falls.
    loop {
        let reasons: Vec<_> = kept.operations.iter().map(|it| reasons(&kept, it)).collect();
        if reasons.iter().all(Vec::is_empty) {
            return (kept, refusals);
        }
        for (operation, reasons) in std::mem::take(&mut kept.operations).into_iter().zip(reasons) {
            if reasons.is_empty() {
                kept.operations.push(operation);
            } else {
                refusals.push(Refusal { route: operation.route(), reasons });
            }
        }
    }
}

/// All that is wrong with `api` as this SDK's own spec.
pub(super) fn of_own_spec(api: &Api) -> BTreeSet<String> {
    let mut problems = BTreeSet::from_iter(api.problems.iter().cloned());
    for Refusal { route, reasons } in sift(api).1 {
        let place = |reason: String| {
            if reason.starts_with("components.") { reason } else { format!("{route}: {reason}") }
        };
        problems.extend(reasons.into_iter().map(place));
    }
    let server = text_of(&api.rest["servers"][0]["url"]);
    if !server.starts_with("https://") || server.contains('{') {
        let problem =
            "servers: the first is the default base URL, so it must be https, with no variables";
        problems.insert(problem.to_owned());
    }
    for operation in api.operations.iter().filter(|it| it.rest.get("servers").is_some()) {
        let route = operation.route();
        problems.insert(format!(
            "{route}: servers: a client has one base URL for all, so leave them out"
        ));
    }
    if !api.schemas.get(ERROR_CODE).is_some_and(is_enum) {
        problems.insert(format!("components.schemas: add the enum `{ERROR_CODE}`"));
    }
    problems
}

fn reasons(api: &Api, operation: &Operation) -> Vec<String> {
    let mut checks = vec![
        path(api, operation),
        operation.stores().map(drop),
        api.replay(operation).map(drop),
        pages(api, operation),
        media_types(operation),
    ];
    checks.extend(operation.arguments().map(|it| {
        parameter(api, it).map_err(|problem| problem.context(format!("parameter {}", it["name"])))
    }));
    let mut reasons = operation.problems.clone();
    reasons
        .extend(checks.into_iter().filter_map(Result::err).map(|problem| format!("{problem:#}")));

    for parameter in operation.arguments() {
        unread(&parameter["schema"], &format!("parameter {}", parameter["name"]), &mut reasons);
    }
    if let Some(body) = operation.request() {
        unread(body.schema(), "requestBody", &mut reasons);
    }
    for (status, answer) in operation.successes() {
        let body = crate::spec::Body::of(answer);
        body.inspect(|body| unread(body.schema(), &format!("response {status}"), &mut reasons));
    }
    for name in api.reachable(operation.inputs().chain(operation.outputs())) {
        unread(&api.schemas[name], &format!("components.schemas.{name}"), &mut reasons);
        if let Err(problem) = super::unions::check(api, name) {
            reasons.push(format!("components.schemas.{name}: {problem}"));
        }
    }
    reasons
}

/// The problems that the normalizer has left in a schema.
fn unread(schema: &Value, place: &str, reasons: &mut Vec<String>) {
    reasons.extend(schema["x-problem"].as_str().map(|problem| format!("{place}: {problem}")));
    for (field, property) in members(&schema["properties"]) {
        unread(property, &format!("{place}: property `{field}`"), reasons);
    }
    for child in children(schema).skip(members(&schema["properties"]).count()) {
        unread(child, place, reasons);
    }
}

fn path(api: &Api, operation: &Operation) -> Result<()> {
    let route = operation.wire_route();
    ensure!(
        !route.replace("{}", "").contains(['{', '}', '?', '#', '\\']) && !route.contains("{}{}"),
        "write a path with no query, no fragment, and text between its parameters"
    );
    let in_path = operation.parameters.iter().filter(|parameter| parameter["in"] == "path");
    let declared: BTreeSet<_> = in_path.map(|parameter| text_of(&parameter["name"])).collect();
    let placeholders: BTreeSet<_> = operation.placeholders().collect();
    ensure!(
        declared == placeholders,
        "the path has {placeholders:?}, but the path parameters are {declared:?}: make them agree"
    );
    let first =
        api.operations.iter().find(|other| other.wire_route() == route).unwrap_or(operation);
    ensure!(
        first.path == operation.path,
        "it is the same route as {}: join the two",
        first.route()
    );
    Ok(())
}

fn parameter(api: &Api, source: &Value) -> Result<()> {
    let (place, name) = (text_of(&source["in"]), text_of(&source["name"]));
    let styles: &[&str] = match place {
        "query" => &["form", "spaceDelimited", "pipeDelimited", "deepObject", "json"],
        "header" => &["simple", "json"],
        "cookie" => &["form", "json"],
        "path" => &["simple"],
        _ => anyhow::bail!("`in` must be path, query, header or cookie"),
    };
    ensure!(
        styles.contains(&text_of(&source["style"])),
        "in a {place}, use the style {}",
        styles[0]
    );
    let is_scalar = !["array", "object"].contains(&text_of(&api.target(&source["schema"])["type"]));
    ensure!(
        is_scalar || place != "path",
        "a list or an object cannot be in a path: make it a string"
    );
    let is_token = |c: char| c.is_ascii_alphanumeric() || "!#$%&'*+-.^_`|~".contains(c);
    ensure!(
        place != "header" || (!name.is_empty() && name.chars().all(is_token)),
        "write a header's name in letters, digits and `-`"
    );
    Ok(())
}

fn media_types(operation: &Operation) -> Result<()> {
    for body in operation.request().into_iter().chain(operation.answer()) {
        let is_valid = body.media.contains('/') && body.media.chars().all(|c| c.is_ascii_graphic());
        ensure!(is_valid, "`{}` is no media type: write one such as application/json", body.media);
    }
    Ok(())
}

/// `items` is a method of the call's type, so operations that share a page type must agree on it.
fn pages(api: &Api, operation: &Operation) -> Result<()> {
    let Some(own) = api.pagination(operation)? else { return Ok(()) };
    let all = api.operations.iter().filter_map(|other| api.pagination(other).ok().flatten());
    let first = all.into_iter().find(|other| other.page == own.page);
    ensure!(
        first.is_none_or(|first| (first.items, first.next) == (own.items, own.next)),
        "x-pagination: another operation reads `{}` by other fields: give this one its own schema",
        own.page
    );
    Ok(())
}
