//! Rules for webhooks and callbacks, which run the other way: the API sends, and programs answer.
//!
//! Only a payload is generated, and has a normal form. The other parts are compared as written.

use serde_json::{Value, json};

use super::answers::is_in_range;
use super::differences::zip;
use super::operations::{is_required, need};
use super::renames::Matching;
use super::samples::{Carrier, Part, failure};
use super::schemas::types_of;
use super::security::ways;
use super::{Diff, Finding, parameters};
use crate::spec::{Api, Webhook, list, members, overlaid, text_of, without};

impl<'a> Diff<'a> {
    pub(super) fn webhooks(&mut self) {
        let all =
            [self.old, self.new].map(|api| api.webhooks.iter().filter(|it| !it.method.is_empty()));
        let Matching { pairs, lost, gained } = Matching::of(all).by(|old, new| {
            let heir = |(owner, url): &(String, String)| {
                (
                    self.heirs.get(owner.as_str()).copied().unwrap_or_default().to_owned(),
                    url.clone(),
                )
            };
            (&old.name, &old.method) == (&new.name, &new.method)
                && old.callback.as_ref().map(heir) == new.callback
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
            let finding = failure(self.old, Carrier::Webhook(old), None, reason);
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
        self.leftovers(&payload, &old.body, &new.body, &["content", "required"]);

        self.webhook_parameters(old, new);
        self.webhook_answers(old, new);
        let [before, after] = [old, new].map(|it| ways(&it.source["security"]));
        self.ways_in(&label, carrier, [&before, &after], &after);
        let handled = ["requestBody", "parameters", "responses", "security", "operationId"];
        self.leftovers(&label, &old.source, &new.source, &handled);
        self.unread(
            &label,
            [&old.findings.problems, &new.findings.problems],
            [&old.source, &new.source],
        );
    }

    fn webhook_parameters(&mut self, old: &Webhook, new: &Webhook) {
        let [before, after] = [(self.old, old), (self.new, new)].map(|(api, webhook)| -> Value {
            let all = list(&webhook.source["parameters"]).map(|it| as_written(api, it));
            let name = |it: &Value| match text_of(&it["in"]) {
                "header" => format!("header parameter `{}`", text_of(&it["name"]).to_lowercase()),
                place => format!("{place} parameter `{}`", text_of(&it["name"])),
            };
            all.map(|it| (name(&it), it)).collect()
        });
        let carrier = Carrier::Webhook(new);
        for (name, before, after) in zip(&before, &after) {
            let label = format!("The {name} of the {}", old.label());
            let is_missed = before.is_some_and(is_required) && !after.is_some_and(is_required);
            let reason =
                "The new spec allows this, and the old one promised a parameter that it lacks.";
            let finding =
                if is_missed { failure(self.new, carrier, None, reason) } else { Finding::Safe };
            let (Some(before), Some(after)) = (before, after) else {
                let what = if after.is_some() { "added" } else { "removed" };
                self.record(format!("{label} is {what}"), finding, &[]);
                continue;
            };
            if is_required(before) != is_required(after) {
                self.record(format!("{label} becomes {}", need(after)), finding, &[]);
            }
            self.leftovers(&label, before, after, &["name", "required"]);
            self.check_the_whole(
                &label,
                &self.message(carrier, parameters::part(after), [before, after]),
                false,
            );
        }
    }

    fn webhook_answers(&mut self, old: &Webhook, new: &Webhook) {
        for (status, before, after) in zip(&old.source["responses"], &new.source["responses"]) {
            let label = format!("The {status} answer to the {}", old.label());
            let carrier = Carrier::WebhookAnswer(old, status);
            let Some(before) = before else {
                self.record(format!("{label} is added"), Finding::Safe, &[]);
                continue;
            };
            let range =
                members(&new.source["responses"]).find(|(range, _)| is_in_range(status, range));
            let Some(after) = after.or(range.map(|(_, answer)| answer)) else {
                let reason = "The new spec does not say what such an answer means.";
                self.record(
                    format!("{label} is removed"),
                    failure(self.old, carrier, None, reason),
                    &[],
                );
                continue;
            };
            let (before, after) = (as_written(self.old, before), as_written(self.new, after));
            self.leftovers(&label, &before, &after, &["content"]);
            for (media, before, after) in zip(&before["content"], &after["content"]) {
                let Some((before, after)) = before.zip(after) else {
                    let what = if after.is_some() { "may now be" } else { "may no longer be" };
                    self.record(format!("{label} {what} {media}"), Finding::NO_RULE, &[]);
                    continue;
                };
                let entries = [as_written(self.old, before), as_written(self.new, after)];
                self.check_the_whole(
                    &label,
                    &self.message(carrier, Part::Body(media), entries.each_ref()),
                    false,
                );
            }
        }
    }
}

/// A part with its `$ref` followed. Its schema is `$written`, and it has none in normal form.
fn as_written(api: &Api, part: &Value) -> Value {
    let part = api.document.resolve(part).unwrap_or(part);
    overlaid(&without(part, &["schema"]), &json!({ "$written": part["schema"] }))
}
