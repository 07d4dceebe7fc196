//! Rules for webhooks and callbacks, where the API sends the request and programs respond.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::direction::Direction;
use super::operations::need;
use super::parameters::IS_UNKNOWN;
use super::renames::Matching;
use super::responses::range_of;
use super::samples::{Carrier, Part, failure, headers, with_its_name};
use super::schemas::types_of;
use super::security::requirements;
use super::subject::Subject;
use super::{Diff, Finding};
use crate::spec::{Webhook, is_required};

impl<'a> Diff<'a> {
    pub(super) fn webhooks(&mut self) {
        let all =
            [self.old, self.new].map(|api| api.webhooks.iter().filter(|it| !it.method.is_empty()));
        let Matching { pairs, lost, gained } = Matching::of(all).by(|old, new| {
            let successor = |(owner, url): &(String, String)| {
                (
                    self.successors.get(owner.as_str()).copied().unwrap_or_default().to_owned(),
                    url.clone(),
                )
            };
            (&old.name, &old.method) == (&new.name, &new.method)
                && old.callback.as_ref().map(successor) == new.callback
        });
        for (old, new) in pairs {
            self.webhook(old, new);
        }
        let label = |it: &Webhook| match &it.callback {
            Some((_, url)) => format!("The {} (`{} {url}`)", it.label(), it.method),
            None => format!("The {} (`{}`)", it.label(), it.method),
        };
        for old in lost {
            let reason = "Deployed programs wait for such a request, and it no longer comes.";
            let finding = failure(self.old, Carrier::Webhook(old), None, reason).if_used();
            self.record(
                format!("{} is removed", label(old)),
                finding,
                &types_of(self.old, old.payload()),
            );
        }
        for new in gained {
            self.record(format!("{} is added", label(new)), Finding::Safe, &[]);
        }
    }

    fn webhook(&mut self, old: &'a Webhook, new: &'a Webhook) {
        let (label, carrier) = (format!("The {}", old.label()), Carrier::Webhook(new));
        let payload = format!("The payload of the {}", old.label());
        self.body(&payload, carrier, [&old.body, &new.body], &[]);
        if is_required(&old.body) != is_required(&new.body)
            && old.body.is_object()
            && new.body.is_object()
        {
            let reason = "It may now come with no body, so there is no example.";
            let finding =
                if is_required(&old.body) { Finding::fails(reason) } else { Finding::Safe };
            self.record(format!("{payload} becomes {}", need(&new.body)), finding, &[]);
        }
        self.record_unhandled(&payload, &old.body, &new.body, &["content", "required"]);

        let parameters =
            [old, new].map(|webhook| by_label(webhook.parameters.iter().map(with_its_name)));
        self.plain_values(&format!("the {}", old.label()), carrier, parameters);
        self.webhook_responses(old, new);

        // Specs disagree on whether the API's `security` covers webhooks, so opting out is explicit.
        if old.source.get("security").or(new.source.get("security")).is_some() {
            let [before, after] =
                [requirements(self.old, &old.source), requirements(self.new, &new.source)];
            self.compare_requirements(&label, carrier, [&before, &after], &after);
        }
        let handled = ["requestBody", "parameters", "responses", "security", "operationId"];
        self.record_unhandled(&label, &old.source, &new.source, &handled);
        let problems = [old, new].map(|it| [&it.findings.problems[..], &it.unread].concat());
        self.record_unparsed(&label, [&problems[0], &problems[1]], [&old.source, &new.source]);
    }

    fn webhook_responses(&mut self, old: &'a Webhook, new: &'a Webhook) {
        let name = |status: &str| format!("{status} response to the {}", old.label());
        for (status, before) in &old.responses {
            let label = format!("The {}", name(status));
            let carrier = Carrier::WebhookResponse(old, status);
            let range = range_of(&new.responses, status);
            let Some(after) = new.responses.get(status).or(range.map(|(_, response)| response))
            else {
                let reason = "The new spec does not say what such a response means.";
                let finding = failure(self.old, carrier, None, reason);
                self.record(format!("{label} is removed"), finding.if_used(), &[]);
                continue;
            };
            self.body(&label, carrier, [before, after], &[]);
            let headers = [before, after].map(|response| by_label(headers(response)));
            self.plain_values(&format!("the {}", name(status)), carrier, headers);
            self.record_unhandled(&label, before, after, &["content", "headers"]);
        }
        for status in new.responses.keys().filter(|it| !old.responses.contains_key(*it)) {
            self.record(format!("The {} is added", name(status)), Finding::Safe, &[]);
        }
        let label = format!("The responses to the {}", old.label());
        self.record_extensions(&label, &old.source["responses"], &new.source["responses"]);
    }

    /// Compares a webhook's parameters or its response's headers. `carrier` is the sender's.
    fn plain_values(
        &mut self,
        owner: &str,
        carrier: Carrier<'a>,
        [old, new]: [PlainValues<'a>; 2],
    ) {
        let direction = carrier.direction();
        let [sender, _] = direction.order(self.old, self.new);
        for key in BTreeSet::from_iter(old.keys().chain(new.keys())) {
            let label = format!("The {key} of {owner}");
            let [before, after] = [&old, &new].map(|all| all.get(key).copied());
            let [sent, taken] = direction.order(before, after);
            let [is_always_sent, is_needed] =
                [sent, taken].map(|it| it.is_some_and(|(_, it)| is_required(it)));
            let finding = match (sent, taken) {
                _ if is_needed && !is_always_sent => {
                    failure(sender, carrier, None, &format!("The receiver requires the {key}."))
                }
                (Some((name, value)), None) if direction == Direction::Sent => {
                    let part = Part::Parameter(name, value);
                    failure(sender, carrier, Some((part, value)), IS_UNKNOWN)
                }
                _ => Finding::Safe,
            };
            let (Some((_, before)), Some((_, after)), Some((name, sent))) = (before, after, sent)
            else {
                let what = if after.is_some() { "added" } else { "removed" };
                self.record(format!("{label} is {what}"), finding, &[]);
                continue;
            };
            if is_always_sent != is_needed {
                self.record(format!("{label} becomes {}", need(after)), finding, &[]);
            }
            self.record_unhandled(&label, before, after, &["name", "required", "schema"]);
            let message = self.message(carrier, Part::Parameter(name, sent), [before, after]);
            let is_optional = !is_always_sent && !is_needed;
            self.compare_message(&Subject { is_optional, ..Subject::of(&label, message, &[]) });
        }
    }
}

/// Parameters or headers with their names, keyed by a label such as "query parameter `id`".
type PlainValues<'a> = BTreeMap<String, (&'a str, &'a Value)>;

/// Indexes parameters or headers by label. If two are the same on the wire, the later one wins.
fn by_label<'a>(all: impl IntoIterator<Item = (&'a str, &'a Value)>) -> PlainValues<'a> {
    let label = |name: &str, value: &Value| match value["in"].as_str() {
        None | Some("header") => format!("header `{}`", name.to_lowercase()),
        Some(place) => format!("{place} parameter `{name}`"),
    };
    all.into_iter().map(|(name, value)| (label(name, value), (name, value))).collect()
}
