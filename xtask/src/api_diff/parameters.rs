//! Rules for an operation's parameters.

use serde_json::{Value, json};

use super::differences::transition;
use super::operations::{need, pair};
use super::renames::Matching;
use super::samples::{Carrier, Part, failure, with_its_name};
use super::subject::Subject;
use super::{Diff, Finding, Pair};
use crate::codegen::Origin;
use crate::model::Credentials;
use crate::spec::{Operation, is_required, text_of, without, without_docs};

pub(super) const IS_UNKNOWN: &str =
    "The old spec allows this. The new one has no such parameter, so its value may be ignored.";
/// The keywords that control how a parameter is serialized.
const STYLE_KEYS: [&str; 4] = ["style", "explode", "allowReserved", "allowEmptyValue"];

impl<'a> Diff<'a> {
    pub(super) fn parameters(&mut self, old: &'a Operation, new: &'a Operation) {
        let Matching { pairs, lost, gained } = Matching::of([&old.parameters, &new.parameters])
            .by(|before, after| wire_name(old, before) == wire_name(new, after))
            // Names pair up those with ambiguous wire names, as when two are missing from the path.
            .by(|before, after| [&before["in"], &before["name"]] == [&after["in"], &after["name"]])
            .by_rust_name(with_its_name)
            .by_shape(|it| without_docs(&without(it, &["name", "x-rust-name", "$written"])));
        for (before, after) in pairs {
            self.parameter([old, new], before, after);
        }
        for before in lost {
            let finding = self.failure_with(old, before, IS_UNKNOWN);
            let is_chosen = !is_required(before) || old.is_set_by_sdk(before);
            let finding = if is_chosen { finding.if_used() } else { finding };
            let text = format!("{} is removed", label(old, before));
            self.parameter_changed([old, new], before, &text);
            self.record(text, finding, &[(origin(old, before), None)]);
        }
        for after in gained {
            let is_any_text = without_docs(&after["schema"]) == json!({ "type": "string" });
            let finding = if old.is_set_by_sdk(after) && !is_any_text {
                Finding::Undecided(
                    "The SDK sets this header itself. Check that its value is valid.",
                )
            } else {
                self.if_left_out(old, after)
            };
            let method = is_required(after).then(|| pair(old, new, Origin::Operation));
            let text = format!("{} is added, {}", label(old, after), need(after));
            if is_required(after) {
                self.parameter_changed([old, new], after, &text);
            }
            self.record(text, finding, method.as_slice());
        }
    }

    fn parameter(&mut self, [old, new]: [&'a Operation; 2], before: &'a Value, after: &'a Value) {
        let label = label(old, before);
        let origins: [Pair; 1] = [(origin(old, before), Some(origin(new, after)))];
        if wire_name(old, before) != wire_name(new, after) {
            let [place, name] = ["in", "name"].map(|key| text_of(&after[key]));
            let what = if before["in"] == place {
                "is renamed to"
            } else {
                &format!("becomes the {place} parameter")
            };
            let text = format!("{label} {what} `{name}`");
            self.parameter_changed([old, new], before, &text);
            self.parameter_changed([old, new], after, &text);
            self.record(text, self.failure_with(old, before, IS_UNKNOWN), &origins);
        }
        if is_required(before) != is_required(after) {
            let origins = [origins[0].clone(), pair(old, new, Origin::Operation)];
            self.record(
                format!("{label} becomes {}", need(after)),
                self.if_left_out(old, after).if_used(),
                &origins,
            );
        }

        // A scalar is serialized the same way in every style except JSON.
        let kind = text_of(&self.old.target(&before["schema"])["type"]);
        let has_a_style = ["array", "object", ""].contains(&kind)
            || [before, after].iter().any(|it| it["style"] == "json");
        for key in STYLE_KEYS
            .into_iter()
            .filter(|key| before[key] != after[key] && before["in"] == after["in"])
        {
            let shows = if key.starts_with("allow") { before[key] == true } else { has_a_style };
            let reason = format!("The new spec reads this parameter by another `{key}`.");
            let finding =
                if shows { self.failure_with(old, before, &reason) } else { Finding::Safe };
            let text = format!("{label}: `{key}` {}", transition(before.get(key), after.get(key)));
            if shows {
                self.parameter_changed([old, new], before, &text);
            }
            self.record(text, finding, &[]);
        }
        self.record_unhandled(
            &label,
            before,
            after,
            &[&STYLE_KEYS[..], &["in", "name", "required", "schema"]].concat(),
        );

        let message = self.message(Carrier::Request(old), part(before), [before, after]);
        let is_optional = !is_required(before) && !is_required(after);
        self.compare_message(&Subject { is_optional, ..Subject::of(&label, message, &origins) });
    }

    /// Returns the finding for a request that omits a parameter of the new spec.
    fn if_left_out(&self, old: &Operation, parameter: &Value) -> Finding {
        let is_the_key = text_of(&parameter["name"]).eq_ignore_ascii_case("authorization");
        let is_sent_anyway =
            old.is_set_by_sdk(parameter) && !(is_the_key && old.credentials == Credentials::None);
        if is_sent_anyway || !is_required(parameter) {
            return Finding::Safe;
        }
        let reason =
            "The old spec allows this, and the new one requires a parameter that it lacks.";
        failure(self.old, Carrier::Request(old), None, reason)
    }

    /// Returns a failure whose example request contains this parameter.
    fn failure_with(&self, old: &Operation, parameter: &Value, reason: &str) -> Finding {
        failure(self.old, Carrier::Request(old), Some((part(parameter), parameter)), reason)
    }
}

fn part(parameter: &Value) -> Part<'_> {
    Part::Parameter(text_of(&parameter["name"]), parameter)
}

fn label(operation: &Operation, parameter: &Value) -> String {
    let [place, name] = ["in", "name"].map(|key| text_of(&parameter[key]));
    format!("The {place} parameter `{name}` of `{}`", operation.name)
}

fn origin(operation: &Operation, parameter: &Value) -> Origin {
    let [place, name] = ["in", "name"].map(|key| text_of(&parameter[key]).to_owned());
    Origin::Parameter(operation.name.clone(), place, name)
}

/// Returns a parameter's identity on the wire: position in a path, and any letter case in a header.
fn wire_name(operation: &Operation, parameter: &Value) -> String {
    let name = text_of(&parameter["name"]);
    match text_of(&parameter["in"]) {
        "path" => format!("path {:?}", operation.placeholders().position(|other| other == name)),
        "header" => format!("header {}", name.to_lowercase()),
        place => format!("{place} {name}"),
    }
}
