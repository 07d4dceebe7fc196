//! Rules for `x-conventions`: where the runtime finds an error's parts, and a key's environment.

use serde_json::Value;

use super::differences::{changed, transition};
use super::{Billing, Diff, Finding};
use crate::spec::{Api, Body, keys_of};

impl Diff<'_> {
    pub(super) fn conventions(&mut self) {
        let [old, new] = [self.old, self.new].map(|api| &api.document.root["x-conventions"]);
        // Absent conventions say nothing about the server: a spec that needs them fails to generate.
        if old.is_null() != new.is_null() {
            let what = if old.is_null() { "is set" } else { "is removed" };
            self.record(format!("`x-conventions` {what}"), Finding::Safe, &[]);
            return;
        }
        for (key, before, after) in changed(old, new) {
            let text = format!("`{key}` of `x-conventions` {}", transition(before, after));
            match key {
                "errorCode" | "codeIfNotJson" => {
                    let reason = "Deployed programs use the old one to decide on a retry. Check that the API still matches it.";
                    self.record_billing(text, Finding::Undecided(reason), Billing::Riskier);
                }
                "keyFormats" | "keyHexDigits" => {
                    let text = text + ", so a ledger may treat an already paid key as new";
                    self.record_billing(text, Finding::Safe, Billing::Riskier);
                }
                "unbilledEnvironment" => {
                    let billing =
                        if after.is_some() { Billing::Riskier } else { Billing::NoRiskier };
                    self.record_billing(text, Finding::Safe, billing);
                }
                _ if key.starts_with("x-") => _ = self.record(text, Finding::NO_RULE, &[]),
                _ => _ = self.record(text, Finding::Safe, &[]),
            }
        }
    }

    /// Reports a new field that shadows the error code: deployed programs use the first they find.
    pub(super) fn error_code(&mut self, old: &Value, new: &Value) {
        let first = |api: &Api, response| {
            let body = Body::of_response(response)?;
            self.old.conventions.error_code.iter().position(|it| declares(api, body.schema(), it))
        };
        let Some((before, after)) = first(self.old, old).zip(first(self.new, new)) else { return };
        if after < before {
            let [hidden, gained] =
                [before, after].map(|it| &self.old.conventions.error_code[it][1..]);
            let reason = "Deployed programs use it to decide on a retry, if it is a string. Check that it has the other's values.";
            self.record_billing(
                format!("An error's body gains `{gained}`, which hides `{hidden}`"),
                Finding::Undecided(reason),
                Billing::Riskier,
            );
        }
    }
}

/// Returns whether a schema declares the field that a JSON pointer refers to.
fn declares(api: &Api, schema: &Value, pointer: &str) -> bool {
    keys_of(pointer)
        .try_fold(schema, |schema, name| api.target(schema)["properties"].get(&name))
        .is_some()
}
