//! Lowers an operation, with its parameters, its request body and its responses.

use anyhow::{Context, Result};
use serde_json::Value;

use super::schemas::{self, docs};
use crate::model::{
    Body, Encoding, Header, Location, Operation, Parameter, Request, Response, Spelling, Style,
};
use crate::names::{CALL_METHODS, NameAllocator};
use crate::spec::{self, Api, Findings, chosen_name, is_json, is_required, list, members, text_of};

/// Lowers an operation. Its `marker` is left empty for the caller to fill in.
pub(super) fn lower(
    api: &Api,
    source: &spec::Operation,
    findings: &mut Findings,
) -> Result<Operation> {
    let sdk_headers = source.parameters.iter().filter(|it| source.is_set_by_sdk(it));
    let responses = source.responses.iter().map(|(status, it)| response(api, status, it));
    Ok(Operation {
        name: source.name.clone(),
        marker: String::new(),
        method: source.method.clone(),
        path: source.path.clone(),
        summary: text_of(&source.rest["summary"]).to_owned(),
        docs: docs(&source.rest),
        parameters: parameters(source, findings)?,
        sdk_headers: sdk_headers.map(|it| text_of(&it["name"]).to_owned()).collect(),
        request: source.body.as_ref().map(|it| request(api, it)).transpose()?.flatten(),
        responses: responses.collect::<Result<_>>()?,
        response_enum: source.response_enum.clone(),
        credentials: source.credentials.clone(),
        effect: source.effect()?,
        replay: api.replay(source)?,
        pagination: api.pagination(source)?,
    })
}

fn parameters(operation: &spec::Operation, findings: &mut Findings) -> Result<Vec<Parameter>> {
    let mut parameters = Vec::new();
    for source in operation.arguments() {
        let place = Location::ALL.into_iter().find(|place| source["in"] == place.as_str());
        let parameter = Parameter {
            name: String::new(),
            wire_name: text_of(&source["name"]).to_owned(),
            place: place.context("a parameter has no known place")?,
            spelling: spelling(source)?,
            is_required: is_required(source),
            schema: schemas::lower(&source["schema"]),
            docs: docs(source),
        };
        parameters.push((parameter, chosen_name(source)));
    }

    let (mut required, optional): (Vec<_>, Vec<_>) =
        parameters.iter_mut().partition(|(it, _)| it.is_required);
    required.sort_by_key(|(it, _)| it.argument_order(&operation.path));
    let mut arguments = NameAllocator::snake(&["body", "scope", "request"], "parameter");
    for (parameter, chosen) in required {
        parameter.name = arguments.allocate(&parameter.wire_name, *chosen);
    }
    let mut setters = NameAllocator::snake(CALL_METHODS, "parameter");
    for (parameter, chosen) in optional {
        parameter.name = setters.allocate(&parameter.wire_name, *chosen);
    }
    // Only renamed setters get a note, since a caller never writes an argument's name.
    findings.note_all(setters.rename_notes);
    Ok(parameters.into_iter().map(|(parameter, _)| parameter).collect())
}

/// Returns how a parameter or a form field is serialized.
fn spelling(source: &Value) -> Result<Spelling> {
    let style = Style::ALL.into_iter().find(|style| source["style"] == style.as_str());
    Ok(Spelling {
        style: style.context("a value has no known style")?,
        explode: source["explode"] == true,
        allow_reserved: source["allowReserved"] == true,
    })
}

/// Lowers a request body, or returns `None` if it has no `content`.
fn request(api: &Api, source: &Value) -> Result<Option<Request>> {
    let Some(taken) = spec::Body::of(source) else { return Ok(None) };
    Ok(Some(Request {
        body: body(api, taken, source)?,
        is_required: is_required(source),
        is_argument: is_required(source) || source["x-rust-argument"] == true,
        docs: docs(source),
    }))
}

fn response(api: &Api, status: &str, source: &Value) -> Result<Response> {
    let headers = members(&source["headers"]).map(|(name, header)| Header {
        wire_name: name.clone(),
        chosen_name: chosen_name(header).map(str::to_owned),
        is_json: header["style"] == "json",
        is_required: is_required(header),
        schema: schemas::lower(&header["schema"]),
        example: example(api, header),
        docs: docs(header),
    });
    Ok(Response {
        status: status.to_owned(),
        body: spec::Body::of_response(source).map(|taken| body(api, taken, source)).transpose()?,
        headers: headers.collect(),
        docs: docs(source),
    })
}

/// Lowers a body. `message` is the request or the response that offers it.
fn body(api: &Api, taken: spec::Body, message: &Value) -> Result<Body> {
    let encodings = members(&taken.entry["$encoding"]).map(|(field, source)| {
        let encoding = match source["contentType"].as_str() {
            Some(media) => Encoding::Typed { media: media.to_owned(), is_json: is_json(media) },
            None => Encoding::Styled(spelling(source)?),
        };
        Ok((field.clone(), encoding))
    });
    Ok(Body {
        media: taken.media.to_owned(),
        concrete_media: taken.concrete_media().to_owned(),
        format: taken.format,
        schema: schemas::lower(taken.schema()),
        encodings: encodings.collect::<Result<_>>()?,
        example: example(api, taken.entry),
        has_other_media: members(&message["content"]).count() > 1,
    })
}

/// Returns the spec's example for a media type or a header.
fn example(api: &Api, part: &Value) -> Option<Value> {
    let schema = api.target(&part["schema"]);
    let example = (part.get("example"))
        .or_else(|| members(&part["examples"]).find_map(|(_, example)| example.get("value")))
        .or(schema.get("example"))
        .or(list(&schema["examples"]).next());
    example.cloned()
}
