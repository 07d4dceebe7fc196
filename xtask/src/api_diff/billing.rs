//! Rules for the policy's inputs in the spec: effects, the `replay` link and error code properties.

use std::collections::BTreeSet;

use super::Billing::{self, NoRiskier, Riskier};
use super::{Diff, Finding};
use crate::model::{CodeFacts, Effect, Member, Replay, without_placeholder_names};
use crate::spec::{Api, Operation, without};

impl Diff<'_> {
    pub(super) fn record_billing(&mut self, text: String, finding: Finding, billing: Billing) {
        self.record(text, finding, &[]).billing = Some(billing);
    }

    pub(super) fn new_operation(&mut self, new: &Operation) {
        let text = format!("Operation `{}` (`{}`) is added", new.name, new.route());
        if effect(new) == Effect::None {
            self.record(text + ". It is not billed", Finding::Safe, &[]);
        } else {
            let cover = if link(self.new, new).is_some() { "the" } else { "no" };
            let text = format!("{text}. It is billed, and {cover} ledger covers it");
            self.record_billing(text, Finding::Safe, NoRiskier);
        }
    }

    pub(super) fn effects(&mut self, label: &str, old: &Operation, new: &Operation) {
        let [before, after] = [old, new].map(effect);
        let text = format!("{label}: `x-effect` changes from {before} to {after}");
        if after > before {
            let reason = "Deployed programs keep retrying it, and report no duplicate.";
            self.record_billing(text, Finding::multi_request(reason), NoRiskier);
        } else if after < before {
            let text = text + ", so the new SDK retries it even under `at_most_once`";
            self.record_billing(text, Finding::Safe, Riskier);
        }
    }

    pub(super) fn replay(&mut self, label: &str, old: &Operation, new: &Operation) {
        if let Some((before, after)) = old.replay_link().zip(new.replay_link()) {
            let [before, after] = [before, after].map(|it| without(it, &["x-input", "x-sha256"]));
            self.record_extensions(&format!("{label}, in its `replay` link"), &before, &after);
        }
        match (link(self.old, old), link(self.new, new)) {
            (None, None) => {}
            (None, Some(_)) => {
                let text = format!("{label} gains a `replay` link, so a ledger covers it");
                self.record_billing(text, Finding::Safe, NoRiskier);
            }
            // The report already starts with the reason why the new link cannot be followed.
            (Some(_), None) if new.replay_link().is_some() && self.has_errors => {}
            (Some(_), None) => {
                let text = format!(
                    "{label} loses its `replay` link, so no ledger keeps it from being paid twice"
                );
                let reason = "Ledgers store ids that the new spec gives no way to fetch.";
                self.record_billing(text, Finding::multi_request(reason), Riskier);
            }
            (Some(before), Some(after)) => self.compare_links(label, &before, &after),
        }
    }

    fn compare_links(&mut self, label: &str, old: &Replay, new: &Replay) {
        let text = |what: &str| format!("{label} has a `replay` link {what}");
        let fails =
            || Finding::multi_request("Deployed programs and their ledgers use the old link.");
        if without_placeholder_names(&old.path) != without_placeholder_names(&new.path) {
            self.record_billing(text("with another route"), fails(), Riskier);
        }
        if old.is_known_by_body != new.is_known_by_body {
            self.record_billing(text("with another `x-input`"), fails(), Riskier);
        }
        let mut places = vec![("id", &old.id, &new.id)];
        match (&old.sha256, &new.sha256) {
            (None, None) => {}
            (None, Some(_)) => {
                self.record(text("that now names the file's hash"), Finding::Safe, &[]);
            }
            (Some(_), None) => {
                let text = text("that no longer names the file's hash, so no ledger records that");
                self.record_billing(text, Finding::Safe, Riskier);
            }
            (Some(before), Some(after)) => places.push(("hash", before, after)),
        }
        for (what, before, after) in places {
            let finding = if reads(before, after) { Finding::Safe } else { fails() };
            let billing = if reads(after, before) { NoRiskier } else { Riskier };
            if !before.iter().map(|names| &names[0]).eq(after.iter().map(|names| &names[0])) {
                self.record_billing(text(&format!("with another {what}")), finding, billing);
            }
        }
    }

    /// Compares the error codes. A code that one spec lacks has the default properties there.
    pub(super) fn error_codes(&mut self) {
        let [old, new] = [self.old, self.new].map(Api::error_codes);
        for code in BTreeSet::from_iter(old.keys().chain(new.keys())) {
            let [before, after] =
                [&old, &new].map(|all| all.get(code).cloned().unwrap_or_default());
            let label = format!("The error `{code}`");
            self.retries(&label, &before, &after, new.contains_key(code));
            self.batches(&label, &before, &after);
        }
    }

    fn retries(&mut self, label: &str, old: &CodeFacts, new: &CodeFacts, is_still_sent: bool) {
        if new.is_never_retried && !old.is_never_retried {
            let finding = Finding::multi_request("Deployed programs keep retrying it.");
            self.record_billing(format!("{label} must now never be retried"), finding, NoRiskier);
        }
        if old.is_never_retried && !new.is_never_retried {
            let text = format!("{label} may be retried by the new SDK");
            self.record_billing(text, Finding::Safe, Riskier);
        }

        let [before, after] = [old, new].map(|it| BTreeSet::from_iter(it.before_any_work.clone()));
        for status in &after - &before {
            let text = format!("{label} with HTTP {status} now counts as having stored nothing");
            self.record_billing(text, Finding::Safe, Riskier);
        }
        for status in &before - &after {
            let reason = "Deployed programs keep retrying it, and report no duplicate.";
            let finding =
                if is_still_sent { Finding::multi_request(reason) } else { Finding::Safe };
            let text = format!("{label} with HTTP {status} no longer comes before any work");
            self.record_billing(text, finding, NoRiskier);
        }
    }

    fn batches(&mut self, label: &str, old: &CodeFacts, new: &CodeFacts) {
        let stop = match (old.stops_batch, new.stops_batch) {
            (false, true) => Some(("now stops a batch", NoRiskier)),
            (true, false) => Some(("no longer stops a batch", Riskier)),
            _ => None,
        };
        let reach = match (old.is_per_document, new.is_per_document) {
            (false, true) => Some(("is now about one document, so a batch continues", Riskier)),
            (true, false) => Some(("is no longer about one document alone", NoRiskier)),
            _ => None,
        };
        for (what, billing) in stop.into_iter().chain(reach) {
            self.record_billing(format!("{label} {what}"), Finding::Safe, billing);
        }
    }
}

/// Returns whether the `reader` link finds a value at the path where the `sender` link puts it.
fn reads(reader: &[Member], sender: &[Member]) -> bool {
    reader.len() == sender.len()
        && reader.iter().zip(sender).all(|(read, sent)| read.contains(&sent[0]))
}

fn effect(operation: &Operation) -> Effect {
    operation.effect().unwrap_or(Effect::Stores)
}

/// Returns the operation's `replay` link. A link that cannot be followed counts as absent.
pub(super) fn link(api: &Api, operation: &Operation) -> Option<Replay> {
    api.replay(operation).ok()?
}
