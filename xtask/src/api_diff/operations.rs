//! Rules for routes, and the walk through an operation's parts.

use serde_json::{Value, json};

use super::renames::Matching;
use super::samples::{Carrier, failure};
use super::{Diff, Finding, Pair, schemas};
use crate::codegen::Origin;
use crate::spec::{Operation, is_required};

const NO_ROUTE: &str = "The old spec allows this, and the new one has no such route.";

impl<'a> Diff<'a> {
    pub(super) fn operations(&mut self) {
        let Matching { pairs, lost, gained } =
            Matching::of([&self.old.operations, &self.new.operations])
                .by(|old, new| old.method == new.method && old.path == new.path)
                .by(|old, new| old.wire_route() == new.wire_route())
                .by(|old, new| old.name == new.name);
        for (old, new) in pairs {
            self.successors.insert(&old.name, &new.name);
            self.enter(Origin::Operation(old.name.clone()), |this| this.operation(old, new));
        }
        for old in lost {
            // An unreadable path has no operations, and the report already starts with that problem.
            let is_about_it = |problem: &String| problem.starts_with(&format!("{}:", old.path));
            if self.has_errors && self.new.findings.problems.iter().any(is_about_it) {
                continue;
            }
            let finding = failure(self.old, Carrier::Request(old), None, NO_ROUTE);
            let text = format!("Operation `{}` (`{}`) is removed", old.name, old.route());
            let mut origins = schemas::types_of(self.old, old.schemas());
            origins.extend(old.response_enum.clone().map(|name| (Origin::Type(name), None)));
            origins.push((Origin::Operation(old.name.clone()), None));
            self.record(text, finding.if_used(), &origins);
        }
        for new in gained {
            self.new_operation(new);
        }
    }

    fn operation(&mut self, old: &'a Operation, new: &'a Operation) {
        let label = format!("Operation `{}`", old.name);
        if old.name != new.name {
            let text =
                self.renamed(&old.name, &new.name, format!("{label} is renamed to `{}`", new.name));
            let response = old.response_enum.clone().map(|name| (Origin::Type(name), None));
            let origins = response.into_iter().chain([pair(old, new, Origin::Operation)]);
            self.record(text, Finding::Safe, &Vec::from_iter(origins));
        }
        if old.route() != new.route() {
            self.route(&label, old, new);
        }
        self.effects(&label, old, new);
        self.replay(&label, old, new);
        self.pagination(&label, old, new);
        self.security(&label, old, new);
        self.own_servers(&label, old, new);
        let handled = ["x-effect", "x-pagination", "security", "servers", "callbacks"];
        self.record_unhandled(&label, &old.rest, &new.rest, &handled);

        // Parts that cannot be read would look removed.
        let problems = [&old.findings.problems[..], &new.findings.problems];
        if !self.has_errors || problems[1].iter().all(|it| problems[0].contains(it)) {
            self.parameters(old, new);
            self.request(&label, old, new);
            self.responses(old, new);
        }
        let [before, after] = [(self.old, old), (self.new, new)].map(|(api, operation)| {
            let item = &api.document.root["paths"][&operation.path];
            let item = api.document.resolve(item).unwrap_or(item);
            (item, &item[operation.method.to_lowercase()])
        });
        self.record_extensions(&format!("The path `{}`", old.path), before.0, after.0);
        self.record_extensions(
            &format!("The responses of `{}`", old.name),
            &before.1["responses"],
            &after.1["responses"],
        );
        let written = [before, after].map(|(item, own)| json!([item["parameters"], own]));
        self.record_unparsed(&label, problems, written.each_ref());
    }

    fn route(&mut self, label: &str, old: &Operation, new: &Operation) {
        let old_names: Vec<_> = old.placeholders().collect();
        let mut names = old_names.iter().zip(new.placeholders());
        let fails = |reason| failure(self.old, Carrier::Request(old), None, reason);
        let (verb, finding) = if old.wire_route() != new.wire_route() {
            ("moves", fails(NO_ROUTE))
        } else if names.any(|(old, new)| *old != new && old_names.contains(&new)) {
            ("moves", fails("The new spec reads one of this path's parameters as another."))
        } else {
            ("renames a path parameter,", Finding::Safe)
        };
        let text = format!("{label} {verb} from `{}` to `{}`", old.route(), new.route());
        if verb == "moves" && old.path != new.path {
            self.path_changed([old, new], &text);
        }
        self.record(text, finding, &[]);
    }
}

/// Returns the old and new origin of a part that occurs once per operation.
pub(super) fn pair(old: &Operation, new: &Operation, origin: fn(String) -> Origin) -> Pair {
    schemas::pair([&old.name, &new.name], origin)
}

pub(super) fn need(input: &Value) -> &'static str {
    if is_required(input) { "required" } else { "optional" }
}
