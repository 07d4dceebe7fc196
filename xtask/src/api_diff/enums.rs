//! Rules for the values of an enum. A generated enum keeps a value that it doesn't know.

use serde_json::{Value, json};

use super::Diff;
use super::differences::{transition, unhandled};
use super::direction::Direction;
use super::message::Constraint;
use super::renames::Matching;
use super::subject::Subject;
use crate::codegen::Origin;
use crate::spec::texts;

/// The keys of `x-values` that have rules of their own.
const OF_AN_ERROR_CODE: [&str; 5] =
    ["beforeAnyWork", "neverRetried", "perDocument", "statuses", "stopsBatch"];

impl Diff<'_> {
    pub(super) fn enum_values(
        &mut self,
        place: &Subject,
        names: [&str; 2],
        old: &Value,
        new: &Value,
    ) {
        let values =
            [old, new].map(|it| texts(&it["enum"]).map(|value| (value, &it["x-values"][value])));
        let Matching { pairs, lost, gained } =
            Matching::of(values).by(|old, new| old.0 == new.0).by_rust_name(|value| value);
        let direction = place.direction();
        let [sent, _] = direction.order(old, new);
        let refused = |value: &str| Constraint::new(sent, json!({ "not": { "const": value } }));
        let subject = |before: &str, after: Option<&str>| {
            let after = after.map(|value| Origin::Value(names[1].into(), value.into()));
            place.about(&[(Origin::Value(names[0].into(), before.into()), after)])
        };

        for ((before, was), (after, is)) in pairs {
            if before != after {
                let what = format!("renames the value `{before}` to `{after}`");
                let constraint = refused(direction.order(before, after)[0]);
                self.encoding_changed(place, &what);
                let is_dropped = direction == Direction::Received;
                self.record_change(
                    &subject(before, Some(after)),
                    &what,
                    &[Constraint { is_dropped, ..constraint }],
                );
            }
            // The `billing` module has the rules for how the statuses affect the policy.
            let place = place.called(format!("{} value `{after}`", place.label), &[]);
            let statuses = [was, is].map(|details| details.get("statuses"));
            if statuses[0] != statuses[1] {
                self.record_change(
                    &place.key("statuses"),
                    &transition(statuses[0], statuses[1]),
                    &[],
                );
            }
            for (text, finding) in unhandled(&place.label, was, is, &OF_AN_ERROR_CODE) {
                self.record_finding(&place, text, finding);
            }
        }
        for (value, _) in lost {
            let constraint = (direction == Direction::Sent).then(|| refused(value));
            self.record_narrowing(
                &subject(value, None),
                &format!("loses the value `{value}`"),
                constraint.as_slice(),
            );
        }
        for (value, _) in gained {
            self.record_change(place, &format!("gains the value `{value}`"), &[]);
        }
    }
}
