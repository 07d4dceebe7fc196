//! Rules for routes, parameters, and what the spec tells the runtime.

use serde_json::Value;

use super::schemas::{Direction, Subject};
use super::{Diff, Pair, transition, zip};
use crate::codegen::Item;
use crate::spec::{Effect, Operation, only, text_of, without_prose};

impl Diff<'_> {
    pub(super) fn operations(&mut self) {
        let (old_api, new_api) = (self.old, self.new);
        let mut unmatched: Vec<_> = new_api.operations.iter().collect();
        for old in &old_api.operations {
            // Their names alone are nothing to users. `argument_order` sees to what is.
            self.explained.insert(Item::Arguments(old.name.clone()));
            let is_new_name =
                |new: &Operation| old_api.operations.iter().all(|other| other.name != new.name);
            let same_name = unmatched.iter().position(|new| new.name == old.name);
            let same_route = || {
                unmatched
                    .iter()
                    .position(|new| new.wire_route() == old.wire_route() && is_new_name(new))
            };
            match same_name.or_else(same_route) {
                Some(index) => self.operation(old, unmatched.remove(index)),
                None => self.report(
                    format!("Operation `{}` (`{}`) is removed", old.name, old.route()),
                    true,
                    &[method(old, old)],
                ),
            }
        }
        for new in unmatched {
            self.report(
                format!("Operation `{}` (`{}`) is added", new.name, new.route()),
                false,
                &[],
            );
        }
    }

    fn operation(&mut self, old: &Operation, new: &Operation) {
        let (place, items) = (format!("Operation `{}`", old.name), [method(old, new)]);
        if old.name != new.name {
            self.report(format!("{place} is renamed to `{}`", new.name), false, &items);
        }
        if old.route() != new.route() {
            let (old_names, new_names): (Vec<_>, Vec<_>) =
                (old.placeholders().collect(), new.placeholders().collect());
            let trades_places = old_names
                .iter()
                .zip(&new_names)
                .any(|(old, new)| old != new && old_names.contains(new));
            let moves = old.wire_route() != new.wire_route() || trades_places;
            let verb = if moves { "moves" } else { "renames a path parameter," };
            self.report(
                format!("{place} {verb} from `{}` to `{}`", old.route(), new.route()),
                moves,
                &[],
            );
        }
        self.parameters(old, new, &items);
        self.argument_order(old, new);

        let name = old.name.clone();
        match (&old.body, &new.body) {
            (Some(old), Some(new)) => {
                let label = format!("The request of `{name}`");
                self.body(&label, old, new, Direction::Sent, &items);
                if is_required(old) != is_required(new) {
                    self.report(format!("{label} becomes {}", need(new)), is_required(new), &[]);
                }
                self.leftovers(&label, old, new, &["content", "required"]);
            }
            (None, Some(body)) => {
                self.report(format!("{place} now takes a body"), is_required(body), &items)
            }
            (Some(_), None) => self.report(format!("{place} no longer takes a body"), true, &items),
            (None, None) => {}
        }
        self.responses(old, new, &items);
        self.effects(&place, old, new);
        self.leftovers(&place, &old.rest, &new.rest, &["x-effect", "x-pagination"]);
        for problem in &new.findings.problems {
            self.no_rule(format!("{place} cannot be read whole: {problem}"), &[]);
        }
    }

    fn effects(&mut self, place: &str, old: &Operation, new: &Operation) {
        let [before, after] = [old, new].map(|it| it.effect().unwrap_or(Effect::Stores));
        if before != after {
            let change = format!("from {before:?} to {after:?}").to_lowercase();
            // If it is graver, deployed programs go on retrying it, and report no duplicate.
            self.report(format!("{place}: `x-effect` changes {change}"), after > before, &[]);
        }
        let [before, after] = [old, new].map(|it| it.replay_link().map(without_prose));
        if before != after {
            let text = format!(
                "{place}: its `replay` link {}",
                transition(before.as_ref(), after.as_ref())
            );
            // Ledgers hold ids that were read by the old one.
            if before.is_some() { self.no_rule(text, &[]) } else { self.report(text, false, &[]) }
        }
        let [before, after] = [old, new].map(|it| it.rest.get("x-pagination"));
        if before != after {
            let text = format!("{place}: `x-pagination` {}", transition(before, after));
            self.report(text, before.is_some() && after.is_some(), &[setter(old, new, "items")]);
        }
    }

    /// Two strings that trade places still compile, and then do the wrong thing.
    fn argument_order(&mut self, old: &Operation, new: &Operation) {
        let pair = (Item::Arguments(old.name.clone()), Item::Arguments(new.name.clone()));
        let (Some(before), Some(after)) =
            (self.old_surface.get(&pair.0), self.new_surface.get(&pair.1))
        else {
            return;
        };
        let place = |names: &str, name| names.split(", ").position(|other| other == name);
        let moves = |name| place(after, name).is_some_and(|now| Some(now) != place(before, name));
        if before.split(", ").any(moves) {
            let text = format!("{} change places, from ({before}) to ({after})", pair.1);
            self.report(text, false, &[pair]);
        }
    }

    fn parameters(&mut self, old: &Operation, new: &Operation, items: &[Pair]) {
        let [before, after] = [old, new].map(parameters_by_wire_name);
        for (_, before, after) in zip(&before, &after) {
            let Some(either) = before.or(after) else { continue };
            let label = format!(
                "The {} parameter `{}` of `{}`",
                text_of(&either["in"]),
                text_of(&either["name"]),
                old.name
            );
            let key = format!("{} {}", text_of(&either["in"]), text_of(&either["name"]));
            let items = &[items, &[setter(old, new, &key)]].concat();
            match (before, after) {
                (Some(before), Some(after)) => {
                    let [was, is] = [before, after].map(|it| only(it, &["style", "explode"]));
                    if was != is {
                        let kind = text_of(&self.old.target(&before["schema"])["type"]);
                        // One value is written alike in every style but JSON.
                        let shows = ["array", "object"].contains(&kind)
                            || [&was, &is].iter().any(|it| it["style"] == "json");
                        self.report(
                            format!("{label} {}", transition(Some(&was), Some(&is))),
                            shows,
                            &[],
                        );
                    }
                    if is_required(before) != is_required(after) {
                        let what = need(after);
                        self.report(format!("{label} becomes {what}"), is_required(after), items);
                    }
                    self.leftovers(
                        &label,
                        before,
                        after,
                        &["name", "required", "schema", "style", "explode"],
                    );
                    self.schema(
                        &Subject::new(label, Direction::Sent, items),
                        &before["schema"],
                        &after["schema"],
                    );
                }
                (None, _) => {
                    let what = need(either);
                    let is_asked = new.arguments().any(|argument| argument == either);
                    self.report(
                        format!("{label} is added, {what}"),
                        is_asked && is_required(either),
                        items,
                    );
                }
                (_, None) => self.report(format!("{label} is removed"), true, items),
            }
        }
    }
}

/// Of a parameter or a request's body.
fn is_required(input: &Value) -> bool {
    input["required"] == true
}

fn need(input: &Value) -> &'static str {
    if is_required(input) { "required" } else { "optional" }
}

fn method(old: &Operation, new: &Operation) -> Pair {
    (Item::Method(old.name.clone()), Item::Method(new.name.clone()))
}

fn setter(old: &Operation, new: &Operation, key: &str) -> Pair {
    let [old, new] = [old, new].map(|it| Item::Parameter(it.name.clone(), key.to_owned()));
    (old, new)
}

/// The server knows a path parameter by its position, and a header in any letter case.
fn parameters_by_wire_name(operation: &Operation) -> Value {
    let keyed = operation.parameters.iter().map(|parameter| {
        let name = text_of(&parameter["name"]);
        let key = match text_of(&parameter["in"]) {
            "path" => {
                format!("path {:?}", operation.placeholders().position(|other| other == name))
            }
            "header" => format!("header {}", name.to_lowercase()),
            place => format!("{place} {name}"),
        };
        (key, parameter.clone())
    });
    keyed.collect()
}
