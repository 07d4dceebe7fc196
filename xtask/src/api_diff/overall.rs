//! The second check of a body, parameter or header in which the rules have found no break.
//!
//! It compares everything that may be sent with the receiver's schema as written. That catches what
//! the normal form drops, and interactions between parts, such as overlapping alternatives.

use super::direction::Direction;
use super::message::{Message, NO_EXAMPLE};
use super::subject::Subject;
use super::values::{self, Mode, Search, Translator};
use super::{Diff, Finding, Verdict};

impl<'a> Diff<'a> {
    /// Compares the subject's message rule by rule, and then in its entirety.
    pub(super) fn compare_message(&mut self, place: &Subject<'a>) {
        let Some(message) = place.message.as_deref() else { return };
        let [sent, taken] = [message.sender, message.receiver].map(|side| &side.entry["schema"]);
        let [old, new] = message.direction.order(sent, taken);
        self.cache.worst = None;
        self.schema(place, old, new);

        let types = message.sender.api.reachable([sent]).into_iter();
        let types = types.map(|name| (name.to_owned(), message.direction));
        let of_types = types.filter_map(|key| self.cache.of_types.get(&key)).max();
        let worst = of_types.copied().max(self.cache.worst);
        if worst <= Some(Verdict::Safe) {
            self.report_inclusion(place, message, worst.is_some());
        }
    }

    /// Runs the second check. `has_rows` means that the rules found changes, all of them safe.
    fn report_inclusion(&mut self, place: &Subject, message: &Message, has_rows: bool) {
        let [sent, taken] = [message.sender, message.receiver].map(|side| &side.entry["$written"]);
        let key = format!("{sent} {taken} {}", message.of_receiver().is_text);
        let have_the_same_targets = || {
            message.sender.api.document.targets(sent)
                == message.receiver.api.document.targets(taken)
        };
        if !self.cache.checked.insert((key, message.direction))
            || (sent == taken && have_the_same_targets())
        {
            return;
        }
        let finding = self.check_inclusion(message, has_rows);
        let is_the_same = || {
            let taken =
                message.direction.translator(message.receiver.api).written(taken, Mode::Allowed);
            values::covers(&message.allowed()[0], &taken)
        };
        let what = match finding {
            Finding::Safe if has_rows || is_the_same() => return,
            Finding::Safe => "has different constraints, which reject no valid value",
            Finding::Undecided(_) => "changes in a way that cannot be proved safe",
            _ if message.direction == Direction::Sent => "is narrower overall",
            _ => "is wider overall",
        };
        self.record(format!("{} {what}", place.label), place.if_sent(finding), &[]);
    }

    /// Checks the entire message. `is_lenient` allows the extras that generated types can read.
    pub(super) fn check_inclusion(&self, message: &Message, is_lenient: bool) -> Finding {
        let schema = &message.sender.entry["schema"];
        let (sent, read) = match message.direction {
            Direction::Sent => (Some(message.sent(schema)), None),
            Direction::Received if is_lenient => {
                let sender =
                    Translator { without: &self.cache.unrecognized, ..message.of_sender() };
                let written = &message.receiver.entry["$written"];
                let read = message.of_receiver().written(written, Mode::Readable);
                (Some(sender.normal(schema, Mode::Sent)), Some(read))
            }
            Direction::Received => (None, None),
        };
        let read = read.as_ref().unwrap_or_else(|| &message.allowed()[1]);
        if sent.as_ref().is_some_and(|sent| values::covers_structurally(read, sent)) {
            return Finding::Safe;
        }
        let [allowed, taken] = message.allowed();
        if values::covers(taken, allowed) {
            return Finding::Safe;
        }
        let search = values::lost(&Vec::from_iter(sent.iter().chain([allowed])), read);
        let Search::Candidates(values) = search else { return Finding::Safe };
        message.prove(values, false).map_or(Finding::Undecided(NO_EXAMPLE), Finding::Fails)
    }
}
