//! Rules for statuses, media types and the headers of answers.

use heck::ToShoutySnakeCase;
use serde_json::Value;

use super::schemas::{Direction, Fails, Subject};
use super::{Diff, Pair, zip};
use crate::codegen::Item;
use crate::spec::{Body, Operation, members, without};

impl Diff<'_> {
    pub(super) fn responses(&mut self, old: &Operation, new: &Operation, items: &[Pair]) {
        let name = &old.name;
        // If all its successes had one body, deployed programs read a new status as that.
        let any_before =
            old.successes().next().map(|(_, it)| it).filter(|_| old.answer_enum.is_none());
        for (status, after) in new.successes() {
            let Some(before) = old.responses.get(status).or(any_before) else { continue };
            let which = if old.answer_enum.is_some() {
                format!("{status} answer")
            } else {
                "answer".into()
            };
            self.answer(
                &format!("The {which} of `{name}`"),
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
                Some(after) => {
                    let label = format!("The {status} answer of `{name}`");
                    self.answer(&label, before, after, Direction::Error, &[]);
                }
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
        let [before, after] = [old, new].map(|answer| -> Value {
            members(&answer["headers"])
                .map(|(name, it)| (name.to_lowercase(), serde_json::json!([name, it])))
                .collect()
        });
        for (_, before, after) in zip(&before, &after) {
            let Some(name) = before.or(after).and_then(|it| it[0].as_str()) else { continue };
            let (before, after) = (before.map(|it| &it[1]), after.map(|it| &it[1]));
            let constant = Item::Header(name.to_shouty_snake_case());
            let constant = &[(constant.clone(), constant)];
            let was_required = before.is_some_and(|header| header["required"] == true);
            match (before, after) {
                (Some(before), Some(after)) => {
                    let place =
                        Subject::new(format!("Header `{name}`"), Direction::Received, constant);
                    if was_required != (after["required"] == true) {
                        let what =
                            if was_required { "becomes optional" } else { "becomes required" };
                        self.change(
                            &place,
                            what,
                            Fails { if_sent: false, if_received: was_required },
                        );
                    }
                    self.schema(&place, &before["schema"], &after["schema"]);
                    self.leftovers(&place.label, before, after, &["schema", "required"]);
                }
                (None, _) => self.report(format!("{label} gains header `{name}`"), false, &[]),
                (_, None) if was_required => {
                    self.report(format!("{label} loses header `{name}`"), true, constant)
                }
                // The runtime reads some by hand, and the spec doesn't say which.
                (_, None) => self.no_rule(format!("{label} loses header `{name}`"), constant),
            }
        }
        let [old, new] = [old, new].map(|answer| {
            let mut rest = without(answer, &["content", "headers"]);
            rest["links"] = without(&answer["links"], &["replay"]);
            rest
        });
        self.leftovers(label, &old, &new, &[]);
    }

    pub(super) fn body(
        &mut self,
        label: &str,
        old: &Value,
        new: &Value,
        direction: Direction,
        items: &[Pair],
    ) {
        let place = Subject::new(label.to_owned(), direction, items);
        let offers = || zip(&old["content"], &new["content"]);
        if offers().all(|(_, before, after)| before.is_none() || after.is_none()) {
            let [from, to] = [old, new].map(|it| Body::of(it).map(|body| body.media));
            if from != to {
                let what = format!(
                    "changes from {} to {}",
                    from.unwrap_or("nothing"),
                    to.unwrap_or("nothing")
                );
                self.change(&place, &what, Fails { if_sent: true, if_received: from.is_some() });
            }
            return;
        }
        for (media, before, after) in offers() {
            match (before, after) {
                (Some(before), Some(after)) => {
                    self.schema(&place, &before["schema"], &after["schema"]);
                    self.leftovers(label, before, after, &["schema"]);
                }
                // A client chooses the media type, so it can only lose by having fewer.
                (None, _) => self.change(&place, &format!("may now be {media}"), Fails::NEVER),
                (_, None) => self.change(
                    &place,
                    &format!("may no longer be {media}"),
                    Fails { if_sent: true, if_received: true },
                ),
            }
        }
    }
}
