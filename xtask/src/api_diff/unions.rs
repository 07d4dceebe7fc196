//! Rules for `oneOf` and `anyOf`.

use serde_json::Value;

use super::schemas::{Fails, Subject, kind};
use super::{Diff, transition};
use crate::codegen::Item;
use crate::spec::{Api, alternatives, named, texts, without_prose};

type Likeness = fn((&Api, &Value), (&Api, &Value)) -> bool;

/// Ways to tell that two alternatives are one and the same, the surest first.
const LIKENESSES: [Likeness; 4] = [
    |(_, old), (_, new)| texts(&old["$tags"]).any(|tag| texts(&new["$tags"]).any(|it| it == tag)),
    |(one, old), (other, new)| without_prose(one.target(old)) == without_prose(other.target(new)),
    |(_, old), (_, new)| named(old).is_some() && named(old) == named(new),
    |(one, old), (other, new)| {
        let is_untagged = old.get("$tags").is_none();
        is_untagged && kind(one.target(old)) == kind(other.target(new))
    },
];

impl Diff<'_> {
    pub(super) fn alternatives(
        &mut self,
        place: &Subject,
        names: [&str; 2],
        old: &Value,
        new: &Value,
    ) {
        let [mut lost, mut gained] =
            [old, new].map(|union| alternatives(union).collect::<Vec<_>>());
        let mut pairs = Vec::new();
        for is_like in LIKENESSES {
            lost.retain(|before| {
                let twin =
                    gained.iter().position(|after| is_like((self.old, before), (self.new, after)));
                pairs.extend(twin.map(|twin| (*before, gained.remove(twin))));
                twin.is_none()
            });
        }
        for (before, after) in pairs {
            self.schema(&place.inside("alternatives"), before, after);
        }
        for alternative in lost {
            let what = format!("loses the alternative {}", label(self.old, alternative));
            let variant = named(alternative).unwrap_or_default();
            let [old, new] = names.map(|name| Item::Variant(name.to_owned(), variant.to_owned()));
            let place = Subject::new(place.label.clone(), place.direction, &[(old, new)]);
            self.change(&place, &what, Fails::IF_SENT);
        }
        // A generated union keeps an alternative that it doesn't know.
        for alternative in gained {
            let what = format!("gains the alternative {}", label(self.new, alternative));
            self.change(place, &what, Fails::NEVER);
        }

        let [before, after] = [old, new].map(|union| union["discriminator"].get("propertyName"));
        if before != after {
            let what = format!("has a discriminator that {}", transition(before, after));
            self.change(
                place,
                &what,
                Fails { if_sent: after.is_some(), if_received: before.is_some() },
            );
        }
        // `oneOf` refuses a value that fits two alternatives.
        match (old.get("oneOf").is_some(), new.get("oneOf").is_some()) {
            (false, true) => self.change(place, "changes from `anyOf` to `oneOf`", Fails::IF_SENT),
            (true, false) => self.change(place, "changes from `oneOf` to `anyOf`", Fails::NEVER),
            _ => {}
        }
    }

    /// The values of the discriminator that stand for one alternative.
    pub(super) fn tags(&mut self, place: &Subject, old: &Value, new: &Value) {
        let [before, after] = [old, new].map(|it| it.get("$tags"));
        if before != after {
            let is_lost = texts(&old["$tags"]).any(|tag| texts(&new["$tags"]).all(|it| it != tag));
            let what = format!("has a tag that {}", transition(before, after));
            self.change(place, &what, Fails { if_sent: is_lost, if_received: is_lost });
        }
    }
}

fn label(api: &Api, alternative: &Value) -> String {
    format!("`{}`", named(alternative).unwrap_or(kind(api.target(alternative))))
}
