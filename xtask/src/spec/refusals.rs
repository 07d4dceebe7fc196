//! Finds what cannot be generated, and reports its location in the spec and what to write instead.
//! Also collects the notes on what is omitted from the rest.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail, ensure};
use serde_json::Value;

use super::account::check_schema as account;
use super::{
    Api, Body, Findings, Operation, Webhook, alternatives, chosen_name, formerly, is_required,
    is_secret, members, named, only, text_of,
};
use crate::model::is_success;
use crate::names::NameAllocator;

/// An operation that cannot be generated.
#[derive(Debug)]
pub struct Refusal {
    /// The operation's method and path.
    pub route: String,
    /// The reasons, each with a location and a fix.
    pub reasons: Vec<String>,
}

impl Refusal {
    /// Returns each reason with its location. A component's omits the route, so that duplicates merge.
    pub(crate) fn problems(&self) -> impl Iterator<Item = String> {
        self.reasons.iter().map(|it| {
            if it.starts_with("components.") { it.clone() } else { format!("{}: {it}", self.route) }
        })
    }
}

impl Api {
    /// Returns the part of the API that can be generated, and why the other operations cannot. The
    /// returned API's `findings` contain all other problems and notes.
    pub(crate) fn supported_subset(&self) -> (Self, Vec<Refusal>) {
        let types = Types::of(self);
        let (mut kept, mut refusals) = (self.clone(), Vec::new());
        // Removing an operation can break another's `replay` link, so this repeats until none fails.
        loop {
            let first_of_route =
                kept.operations.iter().rev().map(|it| (it.wire_route(), it)).collect();
            let all: Vec<_> = kept
                .operations
                .iter()
                .map(|it| check_operation(&kept, it, &types, &first_of_route))
                .collect();
            if all.iter().all(|findings| findings.problems.is_empty()) {
                kept.operations
                    .iter()
                    .zip(all)
                    .for_each(|(it, notes)| kept.findings.add(it.route(), notes));
                break;
            }
            for (operation, findings) in std::mem::take(&mut kept.operations).into_iter().zip(all) {
                if findings.problems.is_empty() {
                    kept.operations.push(operation);
                } else {
                    refusals.push(Refusal { route: operation.route(), reasons: findings.problems });
                }
            }
        }

        for webhook in std::mem::take(&mut kept.webhooks) {
            let findings = check_webhook(self, &webhook, &types);
            kept.webhooks.extend(findings.problems.is_empty().then(|| webhook.clone()));
            kept.findings.add(webhook.label(), findings);
        }
        let of_types =
            kept.generated_types().into_iter().flat_map(|name| types.0[name].notes.clone());
        let notes: Vec<_> = of_types.collect();
        kept.findings.notes.extend(notes);
        kept.findings.problems.extend(self.missing_conventions());
        (kept, refusals)
    }
}

/// The first operation for each route, keyed by the route without its parameters' names.
type FirstOfRoute<'a> = BTreeMap<String, &'a Operation>;

/// The findings for each named type.
struct Types<'a>(BTreeMap<&'a str, Findings>);

impl<'a> Types<'a> {
    fn of(api: &'a Api) -> Self {
        let each = api.schemas.iter().map(|(name, schema)| {
            let (mut own, mut placed) = (account(schema, name), Findings::default());
            own.ok(check_alternatives(api, name));
            own.ok(check_former_names(api, name));
            placed.add(format!("components.schemas.{name}"), own);
            (name.as_str(), placed)
        });
        Self(each.collect())
    }

    /// Returns the problems of the types that are reachable from `roots`.
    fn problems<'b>(&self, api: &'b Api, roots: impl Iterator<Item = &'b Value>) -> Vec<String> {
        if self.0.values().all(|findings| findings.problems.is_empty()) {
            return Vec::new();
        }
        api.reachable(roots).into_iter().flat_map(|name| self.0[name].problems.clone()).collect()
    }
}

fn check_alternatives(api: &Api, name: &str) -> Result<()> {
    // Deserializing a union that is its own alternative would recurse forever.
    let (mut pending, mut seen) = (vec![name], BTreeSet::new());
    while let Some(next) = pending.pop() {
        pending.extend(
            alternatives(&api.schemas[next]).filter_map(named).filter(|it| seen.insert(*it)),
        );
    }
    ensure!(!seen.contains(name), "it is one of its own alternatives: leave that one out");
    Ok(())
}

fn check_former_names(api: &Api, name: &str) -> Result<()> {
    let fields = &api.schemas[name]["properties"];
    for (field, former) in members(fields).filter_map(|(field, it)| Some((field, formerly(it)?))) {
        let place = format!("property `{field}`: x-formerly");
        let claims =
            members(fields).filter(|(own, it)| *own == former || formerly(it) == Some(former));
        ensure!(
            claims.count() == 1 && field != former,
            "{place}: `{former}` would stand for two fields: remove the old one"
        );
        let mut unions =
            api.schemas.iter().filter(|(_, it)| alternatives(it).any(|it| named(it) == Some(name)));
        if let Some((union, _)) = unions.next() {
            bail!(
                "{place}: `{union}` distinguishes its alternatives by the names of their fields: keep both fields, as optional ones"
            );
        }
    }
    Ok(())
}

fn check_webhook(api: &Api, webhook: &Webhook, types: &Types) -> Findings {
    let mut findings = webhook.findings.clone();
    if let Some(payload) = webhook.payload() {
        findings.add("requestBody", account(payload, ""));
        findings.problems.extend(types.problems(api, [payload].into_iter()));
    }
    findings
}

fn check_operation(
    api: &Api,
    operation: &Operation,
    types: &Types,
    first_of_route: &FirstOfRoute,
) -> Findings {
    let mut findings = operation.findings.clone();
    findings.ok(path(operation, first_of_route));
    findings.ok(operation.effect());
    findings.ok(api.replay(operation));
    findings.ok(api.pagination(operation));

    for source in operation.arguments() {
        let mut of_parameter = account(&source["schema"], "");
        of_parameter.ok(parameter(api, source));
        findings.add(format!("parameter {}", source["name"]), of_parameter);
    }
    if let Some(body) = operation.request() {
        findings.add("requestBody", check_body(body));
    }
    for (status, response) in &operation.responses {
        let mut of_response = Body::of_response(response).map(check_body).unwrap_or_default();
        if is_success(status)
            && Body::of_response(response).is_some_and(|it| it.is_an_event_stream())
        {
            let problem = "a call reads the entire response, and an event stream has no end: offer another media type, or leave the operation out";
            of_response.problems.push(problem.to_owned());
        }
        for (name, header) in members(&response["headers"]) {
            of_response.add(format!("header `{name}`"), account(&header["schema"], ""));
        }
        findings.add(format!("response {status}"), of_response);
    }
    if operation.successes().next().is_none() {
        findings.note("it has no 2xx, so the body of a success is returned as bytes");
    }
    findings.problems.extend(types.problems(api, operation.schemas()));
    findings
}

/// Checks a body's schema. That of text or bytes is not generated, but must still be readable.
fn check_body(body: Body) -> Findings {
    match body.typed() {
        Some(schema) => account(schema, ""),
        None => account(&only(body.schema(), &["$problem"]), ""),
    }
}

fn path(operation: &Operation, first_of_route: &FirstOfRoute) -> Result<()> {
    let route = operation.wire_route();
    ensure!(
        !route.replace("{}", "").contains(['{', '}', '#', '\\']) && !route.contains("{}{}"),
        "write a path with no fragment, and with text between its parameters"
    );
    let fixed = route.split_once('?').map_or("", |(_, query)| query);
    ensure!(
        !fixed.contains('{'),
        "a path's query must be fixed: make the rest parameters `in: query`"
    );
    for name in fixed.split('&').filter_map(|pair| pair.split('=').next()) {
        let is_it = |it: &&Value| it["in"] == "query" && it["name"] == name;
        ensure!(
            operation.arguments().find(is_it).is_none(),
            "`{name}` is in the path's query, and a parameter too: leave one out"
        );
    }
    let in_path = operation.parameters.iter().filter(|parameter| parameter["in"] == "path");
    let declared: BTreeSet<_> = in_path.map(|parameter| text_of(&parameter["name"])).collect();
    let placeholders: BTreeSet<_> = operation.placeholders().collect();
    ensure!(
        declared == placeholders,
        "the path has {placeholders:?}, but the path parameters are {declared:?}: make them agree"
    );
    let first = first_of_route[&route];
    ensure!(
        first.path == operation.path,
        "it is the same route as {}: merge the two",
        first.route()
    );
    Ok(())
}

fn parameter(api: &Api, source: &Value) -> Result<()> {
    let is_scalar = !["array", "object"].contains(&text_of(&api.target(&source["schema"])["type"]));
    ensure!(
        is_scalar || source["in"] != "path" || source["style"] == "json",
        "a list or an object cannot be in a path: make it a string"
    );
    ensure!(
        source["in"] != "path" || !is_secret(&source["schema"]),
        "a secret cannot be in a path, which logs show: move it to a header or a query"
    );
    // Only this method of `Call` accepts the same argument as a setter, so a mix-up would compile.
    let setter =
        NameAllocator::snake(&[], "").wanted(text_of(&source["name"]), chosen_name(source));
    ensure!(
        is_required(source) || setter != "idempotency_key",
        "`.idempotency_key(..)` would compile, and set the SDK's own key in its place: give it another `x-rust-name`"
    );
    Ok(())
}
