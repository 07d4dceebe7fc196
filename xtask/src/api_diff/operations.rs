//! Rules for routes, parameters, bodies and answers.

use serde_json::Value;

use super::schemas::{Direction, Place};
use super::{Diff, Pair, zip};
use crate::codegen::Item;
use crate::spec::{Operation, content, text_of};

impl Diff<'_> {
    pub(super) fn operations(&mut self) {
        let (old_api, new_api) = (self.old, self.new);
        let mut unmatched: Vec<_> = new_api.operations.iter().collect();
        for old in &old_api.operations {
            // Their names alone are nothing to users. `argument_order` sees to what is.
            self.explained.insert(Item::Arguments(old.name()));
            let is_new_name =
                |new: &Operation| old_api.operations.iter().all(|other| other.name() != new.name());
            let same_name = unmatched.iter().position(|new| new.name() == old.name());
            let same_route = || {
                unmatched
                    .iter()
                    .position(|new| new.wire_route() == old.wire_route() && is_new_name(new))
            };
            match same_name.or_else(same_route) {
                Some(index) => self.operation(old, unmatched.remove(index)),
                None => self.report(
                    format!("Operation `{}` (`{}`) is removed", old.name(), old.route()),
                    true,
                    &[method(old, old)],
                ),
            }
        }
        for new in unmatched {
            self.report(
                format!("Operation `{}` (`{}`) is added", new.name(), new.route()),
                false,
                &[],
            );
        }
    }

    fn operation(&mut self, old: &Operation, new: &Operation) {
        let (place, items) = (format!("Operation `{}`", old.name()), [method(old, new)]);
        if old.name() != new.name() {
            self.report(format!("{place} is renamed to `{}`", new.name()), false, &items);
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

        let name = old.name();
        match (&old.body, &new.body) {
            (Some(old), Some(new)) => {
                let label = format!("The request of `{name}`");
                self.body(&label, old, new, Direction::Sent, &items);
                // The SDK always sends the body.
                if is_required(old) != is_required(new) {
                    self.report(format!("{label} becomes {}", need(new)), false, &[]);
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
        self.leftovers(&place, &old.rest, &new.rest, &[]);
    }

    /// Two strings that trade places still compile, and then do the wrong thing.
    fn argument_order(&mut self, old: &Operation, new: &Operation) {
        let pair = (Item::Arguments(old.name()), Item::Arguments(new.name()));
        let (before, after) = (&self.old_surface[&pair.0], &self.new_surface[&pair.1]);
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
                old.name()
            );
            match (before, after) {
                (Some(before), Some(after)) => {
                    if is_required(before) != is_required(after) {
                        let what = need(after);
                        self.report(format!("{label} becomes {what}"), is_required(after), items);
                    }
                    self.leftovers(&label, before, after, &["name", "required", "schema"]);
                    self.schema(
                        &Place::new(label, Direction::Sent, items),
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

    fn responses(&mut self, old: &Operation, new: &Operation, items: &[Pair]) {
        let name = old.name();
        // The generator has made sure that all of an operation's successes have one body, so a
        // status that is new can be held against any that there was.
        let any_before = old.successes().next().map(|(_, response)| response);
        for (status, after) in new.successes() {
            let Some(before) = old.responses.get(status).or(any_before) else { continue };
            self.answer(
                &format!("The answer of `{name}`"),
                before,
                after,
                Direction::Received,
                items,
            );
        }
        for status in new.responses.keys().filter(|status| !old.responses.contains_key(*status)) {
            self.report(format!("Operation `{name}` may now answer {status}"), false, &[]);
        }
        for (status, before) in &old.responses {
            match new.responses.get(status) {
                None => self.report(
                    format!("Operation `{name}` no longer answers {status}"),
                    false,
                    &[],
                ),
                Some(_) if status.starts_with('2') => {}
                Some(after) => self.answer(
                    &format!("The {status} answer of `{name}`"),
                    before,
                    after,
                    Direction::Error,
                    &[],
                ),
            }
        }
    }

    fn answer(
        &mut self,
        label: &str,
        old: &Value,
        new: &Value,
        direction: Direction,
        items: &[Pair],
    ) {
        self.body(label, old, new, direction, items);
        for (header, before, after) in zip(&old["headers"], &new["headers"]) {
            match (before, after) {
                (Some(before), Some(after)) => {
                    self.leftovers(&format!("Header `{header}`"), before, after, &[])
                }
                (None, _) => self.report(format!("{label} gains header `{header}`"), false, &[]),
                // Only handwritten code reads headers, and the spec doesn't say which.
                (_, None) => self.no_rule(format!("{label} loses header `{header}`"), &[]),
            }
        }
        self.leftovers(label, old, new, &["content", "headers"]);
    }

    fn body(
        &mut self,
        label: &str,
        old: &Value,
        new: &Value,
        direction: Direction,
        items: &[Pair],
    ) {
        let place = Place::new(label.to_owned(), direction, items);
        match (content(old), content(new)) {
            (Some((media, before)), Some((same, after))) if media == same => {
                self.schema(&place, before, after);
                self.leftovers(label, &old["content"][media], &new["content"][media], &["schema"]);
                self.leftovers(label, &old["content"], &new["content"], &[media]);
            }
            (None, None) => {}
            (before, after) => {
                let [from, to] =
                    [before, after].map(|body| body.map_or("nothing", |(media, _)| media));
                self.change(
                    &place,
                    &format!("changes from {from} to {to}"),
                    true,
                    before.is_some(),
                );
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
    (Item::Method(old.name()), Item::Method(new.name()))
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
