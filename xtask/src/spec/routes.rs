//! Reads the operations under `paths`.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::body::{self, Body, Direction};
use super::document::Document;
use super::json::{list, members, overlaid, text_of, without};
use super::keys::{Findings, Keys};
use super::normalizer::Normalizer;
use super::operation::Operation;
use super::vocabulary::{Kind, METHODS};
use super::webhooks::{self, Webhook};
use super::{parameter, security, servers};
use crate::model::{Credentials, is_success};

/// An operation with only its route and its id filled in, and the JSON that it is read from.
pub(super) struct UnreadOperation<'a> {
    pub(super) operation: Operation,
    pub(super) source: &'a Value,
    /// The `parameters` of the path item. `servers` also comes from the path item.
    parameters: &'a Value,
    servers: &'a Value,
}

pub(super) fn find<'a>(
    paths: &'a Value,
    document: &'a Document,
    findings: &mut Findings,
) -> Vec<UnreadOperation<'a>> {
    let mut found = Vec::new();
    for (path, item) in members(paths).filter(|(path, _)| !path.starts_with("x-")) {
        let resolve = || {
            ensure!(path.starts_with('/'), "a path must start with `/`");
            document.resolve(item)
        };
        let Some(item) = findings.ok(resolve().with_context(|| path.clone())) else { continue };
        let mut keys = Keys::of(Kind::PathItem, item);
        let (parameters, servers) = (keys.take("parameters"), keys.take("servers"));
        for method in METHODS {
            let Some(source) = keys.take_if_given(method) else { continue };
            let (id, method) = (text_of(&source["operationId"]).to_owned(), method.to_uppercase());
            let operation = Operation { id, method, path: path.clone(), ..Operation::default() };
            found.push(UnreadOperation { operation, source, parameters, servers });
        }
        findings.add(path, keys.finish());
    }
    found
}

impl UnreadOperation<'_> {
    /// Fills in everything but the names, and returns the operation with its callbacks.
    pub(super) fn read(self, normalizer: &mut Normalizer) -> (Operation, Vec<Webhook>) {
        let Self { mut operation, source, parameters, servers } = self;
        let (document, name) = (normalizer.document, operation.name.clone());
        let mut keys = Keys::of(Kind::Operation, source);
        // The first two keys named the operation. `effects` and `pagination` find the others in `rest`.
        for key in ["operationId", "x-rust-name", "x-effect", "x-pagination"] {
            keys.take(key);
        }
        operation.rest =
            without(source, &["operationId", "parameters", "requestBody", "responses"]);
        if let Some(rest) = operation.rest.as_object_mut() {
            rest.retain(|_, it| !it.is_null());
        }

        for source in list(parameters).chain(list(keys.take("parameters"))) {
            let parameter = parameter::read(source, &name, normalizer, &mut keys.findings);
            if let Some(parameter) = keys.findings.ok(parameter) {
                operation.set_parameter(parameter);
            }
        }
        if let Some(source) = keys.take_if_given("requestBody") {
            let body = read_request(source, &name, normalizer, &mut keys.findings);
            operation.body = keys.findings.ok(body.context("requestBody"));
        }
        for (status, source) in
            members(keys.take("responses")).filter(|(it, _)| !it.starts_with("x-"))
        {
            let response =
                read_response(status, source, &operation, normalizer, &mut keys.findings);
            let response = keys.findings.ok(response.with_context(|| format!("response {status}")));
            operation.responses.extend(response.map(|response| (status.clone(), response)));
        }
        if !operation.are_successes_alike() {
            operation.response_enum =
                Some(normalizer.names.allocate(&format!("{name} answer"), None));
        }

        let requirements = keys.take_if_given("security").unwrap_or(&document.root["security"]);
        operation.credentials = security::read(requirements, document, &mut keys.findings);
        let servers = keys.take_if_given("servers").unwrap_or(servers);
        if !servers.is_null() {
            operation.rest["servers"] = servers.clone();
        }
        servers::check_own(servers, document, &mut keys.findings);
        operation.resolve_sdk_headers(&mut keys.findings);

        let callbacks = webhooks::read_callbacks(keys.take("callbacks"), &name, normalizer);
        operation.findings.extend(keys.finish());
        (operation, callbacks)
    }
}

impl Operation {
    /// Adds a parameter, replacing the path item's of the same name. Header names ignore case.
    fn set_parameter(&mut self, parameter: Value) {
        let (place, name) = (&parameter["in"], text_of(&parameter["name"]));
        let is_its_name = |other: &str| {
            if place == "header" { other.eq_ignore_ascii_case(name) } else { other == name }
        };
        self.parameters.retain(|it| it["in"] != *place || !is_its_name(text_of(&it["name"])));
        self.parameters.push(parameter);
    }

    fn are_successes_alike(&self) -> bool {
        let bodies: Vec<_> =
            self.successes().map(|(_, response)| Body::of_response(response)).collect();
        bodies.windows(2).all(|pair| match pair {
            [Some(one), Some(other)] => one.is_like(other),
            _ => pair.iter().all(Option::is_none),
        })
    }

    fn resolve_sdk_headers(&mut self, findings: &mut Findings) {
        let has_header = |this: &Self, name: &str| {
            this.parameters
                .iter()
                .any(|it| it["in"] == "header" && text_of(&it["name"]).eq_ignore_ascii_case(name))
        };
        // OpenAPI says to ignore an `Authorization` parameter, but some specs ask for the key that way.
        if self.credentials == Credentials::None && has_header(self, "authorization") {
            self.credentials = Credentials::Bearer;
        }
        let range = self.request().filter(Body::needs_media_type).map(|body| body.media.to_owned());
        if let Some(range) = range.filter(|_| !has_header(self, "content-type")) {
            self.parameters.push(json!({
                "name": "Content-Type", "in": "header", "style": "simple", "explode": false,
                "required": self.requires_body(),
                "description": format!("The body's media type, within `{range}`."),
                "schema": { "type": "string" },
            }));
        }
        for own in self.parameters.iter().filter(|it| self.is_set_by_sdk(it)) {
            findings.note(format!("parameter {}: the SDK sets this header itself", own["name"]));
        }
    }
}

fn read_request(
    source: &Value,
    owner: &str,
    normalizer: &mut Normalizer,
    findings: &mut Findings,
) -> Result<Value> {
    let source = normalizer.document.resolve(source)?;
    let mut keys = Keys::of(Kind::RequestBody, source);
    let name = format!("{owner} request");
    let content =
        body::read(keys.take("content"), &name, Direction::Sent, normalizer, &mut keys.findings);
    let is_required = keys.take("required") == true;
    keys.take("x-rust-argument");
    if members(&content).count() == 0 {
        keys.findings.note("it has no `content`, so no body is sent");
    }
    findings.add("requestBody", keys.finish());
    Ok(overlaid(source, &json!({ "content": content, "required": is_required })))
}

fn read_response(
    status: &str,
    source: &Value,
    operation: &Operation,
    normalizer: &mut Normalizer,
    findings: &mut Findings,
) -> Result<Value> {
    let is_status = matches!(
        status.as_bytes(),
        [b'1'..=b'5', b'0'..=b'9', b'0'..=b'9']
            | [b'1'..=b'5', b'X', b'X']
            | [b'1'..=b'5', b'x', b'x']
    );
    ensure!(is_status || status == "default", "write a status such as 200, 4XX or `default`");
    let document = normalizer.document;
    let source = document.resolve(source)?;
    let mut keys = Keys::of(Kind::Response, source);
    let owner = &operation.name;
    if operation.method == "HEAD" || ["204", "205", "304"].contains(&status) {
        keys.note("content", "has no effect: this response has no body in HTTP");
    }
    let name = if is_success(status) {
        format!("{owner} response")
    } else {
        format!("{owner} error{status}")
    };
    let content = body::read(
        keys.take("content"),
        &name,
        Direction::Received,
        normalizer,
        &mut keys.findings,
    );
    if status.starts_with(['1', '3']) {
        keys.findings
            .note("the SDK follows no redirect, and returns any status but 2xx as an error");
    }

    let mut headers = json!({});
    for (header, source) in members(keys.take("headers")) {
        headers[header] =
            parameter::read_header(header, source, &name, normalizer, &mut keys.findings)?;
    }
    let mut links = json!({});
    for (link, source) in members(keys.take("links")) {
        let source = document.resolve(source)?;
        links[link] = source.clone();
        if link == "replay" && is_success(status) {
            continue;
        }
        let is_meant_as_replay = link == "replay"
            || members(source).any(|(key, _)| ["x-input", "x-sha256"].contains(&&**key));
        ensure!(
            !is_meant_as_replay,
            "link `{link}`: a ledger follows only the link `replay` of a 2xx"
        );
        keys.findings.note(format!("link `{link}` is not generated: only `replay` is"));
    }
    findings.add(format!("response {status}"), keys.finish());
    Ok(overlaid(source, &json!({ "content": content, "headers": headers, "links": links })))
}
