//! Rules for what the spec tells the runtime: effects, the `replay` link, error codes and pages.

use serde_json::{Value, json};

use super::differences::{changed, transition};
use super::operations::pair;
use super::{Diff, Finding};
use crate::codegen::Origin;
use crate::spec::{Api, ERROR_CODE, Effect, Operation, overlaid, texts, without};

impl Diff<'_> {
    pub(super) fn effects(&mut self, label: &str, old: &Operation, new: &Operation) {
        let [before, after] = [old, new].map(|it| it.effect().unwrap_or(Effect::Stores));
        let change = format!("from {before:?} to {after:?}").to_lowercase();
        let text = format!("{label}: `x-effect` changes {change}");
        if after > before {
            self.about_billing(
                text,
                over_time("Deployed programs go on retrying it, and report no duplicate."),
            );
        } else if after < before {
            self.about_billing(text + ", so the new SDK counts fewer duplicates", Finding::Safe);
        }
        self.replay(label, old, new);
        self.pagination(label, old, new);
    }

    fn replay(&mut self, label: &str, old: &Operation, new: &Operation) {
        if let Some((before, after)) = old.replay_link().zip(new.replay_link()) {
            let [before, after] = [before, after].map(|it| without(it, &["x-input", "x-sha256"]));
            self.extensions(&format!("{label}, in its `replay` link"), &before, &after);
        }
        let (what, finding) = match [link(self.old, old), link(self.new, new)] {
            [before, after] if before == after => return,
            // The report starts with why it cannot be followed.
            [_, None] if new.replay_link().is_some() && self.has_obstacles => return,
            [None, _] => ("gains a `replay` link, so a ledger covers it".to_owned(), Finding::Safe),
            [_, None] => (
                "loses its `replay` link, so no ledger keeps it from being paid twice".to_owned(),
                over_time("Ledgers hold ids that the new spec gives no way to fetch."),
            ),
            [Some(before), Some(after)] => {
                let keys =
                    Vec::from_iter(changed(&before, &after).map(|(key, ..)| key)).join(" and ");
                if keys == "hash" && before["hash"].is_null() {
                    let text =
                        format!("{label} has a `replay` link that now names the file's hash");
                    self.record(text, Finding::Safe, &[]);
                    return;
                }
                let finding = over_time("Deployed programs and their ledgers go by the old link.");
                (format!("has a `replay` link with another {keys}"), finding)
            }
        };
        self.about_billing(format!("{label} {what}"), finding);
    }

    fn pagination(&mut self, label: &str, old: &Operation, new: &Operation) {
        let origins = [pair(old, new, Origin::Pagination)];
        let spelt_out = |pages| overlaid(&json!({ "by": "cursor" }), pages);
        match [old, new].map(|it| it.rest.get("x-pagination").map(spelt_out)) {
            [None, None] => {}
            [Some(before), Some(after)] => {
                for (key, before, after) in changed(&before, &after) {
                    let finding = match key {
                        "total" => Finding::Safe,
                        _ => over_time("Deployed programs go from page to page in the old way."),
                    };
                    let text =
                        format!("{label}: `{key}` of `x-pagination` {}", transition(before, after));
                    self.record(text, finding, &origins);
                }
            }
            [before, after] => {
                let text = format!(
                    "{label}: `x-pagination` {}",
                    transition(before.as_ref(), after.as_ref())
                );
                self.record(text, Finding::Safe, &origins);
            }
        }
    }

    pub(super) fn never_retried(&mut self) {
        let [before, after] = [self.old, self.new].map(Api::error_codes);
        for code in self.new.schemas.get(ERROR_CODE).into_iter().flat_map(|it| texts(&it["enum"])) {
            let text = format!("The error `{code}`");
            match [&before, &after]
                .map(|codes| codes.get(code).is_some_and(|it| it.is_never_retried))
            {
                [false, true] => {
                    let finding = over_time("Deployed programs go on retrying it.");
                    self.about_billing(text + " must now never be retried", finding);
                }
                [true, false] => {
                    self.about_billing(text + " may be retried by the new SDK", Finding::Safe)
                }
                _ => {}
            }
        }
    }

    pub(super) fn about_billing(&mut self, text: String, finding: Finding) {
        self.record(text, finding, &[]).is_about_billing = true;
    }
}

fn over_time(reason: &str) -> Finding {
    Finding::fails(&format!("{reason} No example can be made: it takes more than one request."))
}

/// What a `replay` link means, whatever its GET is called. One that cannot be followed is as none.
fn link(api: &Api, operation: &Operation) -> Option<Value> {
    let link = api.replay(operation).ok()??;
    let (route, input) = (link.target.wire_route(), link.is_known_by_body);
    Some(json!({ "route": route, "id": link.id, "hash": link.sha256, "input": input }))
}
