//! Builds the smallest request or response that a spec allows. A validator checks each value.

use serde_json::{Value, json};

use super::direction::Direction;
use super::values::{self, Mode};
use super::{Example, Finding, Parameter, Proof};
use crate::spec::{Api, Body, Operation, Webhook, is_required, members, text_of};

/// The request or response that contains a value.
#[derive(Clone, Copy)]
pub(super) enum Carrier<'a> {
    Request(&'a Operation),
    /// An operation's response, identified by its status.
    Response(&'a Operation, &'a str),
    Webhook(&'a Webhook),
    WebhookResponse(&'a Webhook, &'a str),
}

#[derive(Clone, Copy)]
pub(super) enum Part<'a> {
    /// A body, identified by its media type.
    Body(&'a str),
    /// A parameter or a response header, identified by its name.
    Parameter(&'a str, &'a Value),
}

impl Carrier<'_> {
    pub(super) fn direction(self) -> Direction {
        match self {
            Self::Request(_) | Self::WebhookResponse(..) => Direction::Sent,
            Self::Response(..) | Self::Webhook(_) => Direction::Received,
        }
    }
}

/// Returns a failure with the smallest example. `part` is added to it with a sample value.
pub(super) fn failure(
    api: &Api,
    carrier: Carrier,
    part: Option<(Part, &Value)>,
    reason: &str,
) -> Finding {
    let with_part =
        |(part, entry)| with(api, carrier, part, sample(api, carrier.direction(), entry)?);
    shown_by(part.map_or_else(|| smallest(api, carrier), with_part), reason)
}

pub(super) fn shown_by(example: Option<Example>, reason: &str) -> Finding {
    let lack = if example.is_none() { " No example could be made." } else { "" };
    Finding::Fails(Proof { example, reason: format!("{reason}{lack}") })
}

/// Returns the smallest example that has `value` as one of its parts.
pub(super) fn with(api: &Api, carrier: Carrier, part: Part, value: Value) -> Option<Example> {
    match part {
        Part::Body(media) => Some(Example {
            media: Some(media.to_owned()),
            body: Some(value),
            ..head(api, carrier)?
        }),
        Part::Parameter(name, source) => {
            let (mut example, own) = (smallest(api, carrier)?, parameter(name, source, value));
            example.parameters.retain(|it| (&it.place, &it.name) != (&own.place, &own.name));
            example.parameters.push(own);
            Some(example)
        }
    }
}

/// Returns an example with only the required parts.
fn smallest(api: &Api, carrier: Carrier) -> Option<Example> {
    let body = match carrier {
        Carrier::Request(operation) => operation.request().filter(|_| operation.requires_body()),
        Carrier::Response(operation, status) => Body::of_response(operation.responses.get(status)?),
        Carrier::Webhook(webhook) => Body::of_response(&webhook.body),
        Carrier::WebhookResponse(webhook, status) => Body::of(webhook.responses.get(status)?),
    };
    let Some(body) = body else { return head(api, carrier) };
    let value = sample(api, carrier.direction(), body.entry)?;
    with(api, carrier, Part::Body(body.concrete_media()), value)
}

/// Returns the smallest example without its body.
fn head(api: &Api, carrier: Carrier) -> Option<Example> {
    let of_webhook = |webhook: &Webhook| format!("{} {}", webhook.method, webhook.label());
    let (route, status, parameters): (_, _, Vec<_>) = match carrier {
        Carrier::Request(operation) => {
            (operation.route(), None, operation.arguments().map(with_its_name).collect())
        }
        Carrier::Response(operation, status) => {
            (operation.route(), Some(status), headers(operation.responses.get(status)?))
        }
        Carrier::Webhook(webhook) => {
            (of_webhook(webhook), None, webhook.parameters.iter().map(with_its_name).collect())
        }
        Carrier::WebhookResponse(webhook, status) => {
            (of_webhook(webhook), Some(status), headers(webhook.responses.get(status)?))
        }
    };
    let mut example = Example { route, status: status.map(str::to_owned), ..Example::default() };
    for (name, source) in parameters.into_iter().filter(|(_, it)| is_required(it)) {
        example.parameters.push(parameter(name, source, sample(api, carrier.direction(), source)?));
    }
    Some(example)
}

pub(super) fn with_its_name(parameter: &Value) -> (&str, &Value) {
    (text_of(&parameter["name"]), parameter)
}

pub(super) fn headers(response: &Value) -> Vec<(&str, &Value)> {
    members(&response["headers"]).map(|(name, header)| (name.as_str(), header)).collect()
}

/// Returns a value that a parameter, header or media type allows.
fn sample(api: &Api, direction: Direction, entry: &Value) -> Option<Value> {
    let translator = direction.translator(api);
    let allowed = translator.written(&entry["$written"], Mode::Allowed);
    let sent = translator.normal(&entry["schema"], Mode::Sent);
    let validator = values::validator(&allowed)?;
    // A parameter's style is visible only if the value has elements or properties to serialize.
    let spread = json!({ "minItems": 2, "minProperties": 1 });
    let first = if entry.get("style").is_some() { vec![&sent, &spread] } else { vec![&sent] };
    let tries = [first, vec![&sent, &allowed], vec![&allowed]];
    let mut candidates = tries.iter().flat_map(|all| values::within(all).candidates());
    candidates.find(|value| validator.is_valid(value))
}

fn parameter(name: &str, source: &Value, value: Value) -> Parameter {
    Parameter {
        place: source["in"].as_str().unwrap_or("header").to_owned(),
        name: name.to_owned(),
        value,
        style: text_of(&source["style"]).to_owned(),
        explode: source["explode"] == true,
    }
}
