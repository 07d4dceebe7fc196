//! Rules for a request's body, and for the media types of any body.

use serde_json::Value;

use super::differences::zip;
use super::direction::Direction;
use super::operations::{need, pair};
use super::samples::{Carrier, Part, failure};
use super::subject::Subject;
use super::{Diff, Finding, Pair};
use crate::codegen::Origin;
use crate::model::Format;
use crate::spec::{Body, Operation, is_required, members};

impl<'a> Diff<'a> {
    pub(super) fn request(&mut self, label: &str, old: &'a Operation, new: &'a Operation) {
        let (carrier, own) = (Carrier::Request(old), pair(old, new, Origin::Body));
        let method = pair(old, new, Origin::Operation);
        let if_left_out = |body| {
            let reason = "The old spec allows this, and the new one requires a body.";
            if is_required(body) { failure(self.old, carrier, None, reason) } else { Finding::Safe }
        };
        match (&old.body, &new.body) {
            (Some(before), Some(after)) => {
                let label = format!("The request of `{}`", old.name);
                if is_required(before) != is_required(after) {
                    self.record(
                        format!("{label} becomes {}", need(after)),
                        if_left_out(after).if_used(),
                        &[own.clone(), method],
                    );
                }
                self.body(&label, carrier, [before, after], &[own]);
                self.record_unhandled(&label, before, after, &["content", "required"]);
            }
            (None, Some(body)) => {
                self.record(format!("{label} now takes a body"), if_left_out(body), &[method]);
            }
            (Some(body), None) => {
                let finding =
                    self.failure_of(carrier, Body::of(body), "The new spec takes no body.");
                let finding = if is_required(body) { finding } else { finding.if_used() };
                self.record(format!("{label} no longer takes a body"), finding, &[(own.0, None)]);
            }
            (None, None) => {}
        }
    }

    /// Compares two objects that each have a `content`. `carrier` comes from the sender's spec.
    pub(super) fn body(
        &mut self,
        label: &str,
        carrier: Carrier<'a>,
        [old, new]: [&'a Value; 2],
        origins: &[Pair],
    ) {
        let offers = || zip(&old["content"], &new["content"]);
        if offers().all(|(_, before, after)| before.is_none() || after.is_none()) {
            return self.media_changed(label, carrier, [old, new], origins);
        }
        let is_sent = carrier.direction() == Direction::Sent;
        for (media, before, after) in offers() {
            match (before, after) {
                (Some(before), Some(after)) => {
                    let message = self.message(carrier, Part::Body(media), [before, after]);
                    self.compare_message(&Subject::of(label, message, origins));
                    self.record_unhandled(
                        label,
                        before,
                        after,
                        &["schema", "$encoding", "$hasFiles"],
                    );
                }
                // A client chooses the media type, so having more to choose from does not harm it.
                (None, _) => {
                    let is_json = Body::of(old).is_some_and(|body| body.format == Format::Json);
                    let finding = if is_sent || is_json || members(&old["content"]).count() > 1 {
                        Finding::Safe
                    } else {
                        Finding::Undecided(
                            "Deployed programs do not say which media type they accept.",
                        )
                    };
                    self.record(format!("{label} may now be {media}"), finding, origins);
                }
                (Some(before), None) => {
                    let reason = format!("The new spec has no `{media}` here.");
                    let finding = if is_sent {
                        failure(self.old, carrier, Some((Part::Body(media), before)), &reason)
                    } else {
                        failure(self.new, carrier, None, &reason)
                    };
                    self.record(format!("{label} may no longer be {media}"), finding, origins);
                }
            }
        }
    }

    /// Compares two bodies that have no media type in common.
    fn media_changed(
        &mut self,
        label: &str,
        carrier: Carrier,
        [old, new]: [&Value; 2],
        origins: &[Pair],
    ) {
        let [before, after] = [old, new].map(Body::of);
        let [from, to] = [before, after].map(|body| body.map_or("nothing", |body| body.media));
        let finding = match carrier.direction() {
            _ if from == to => return,
            Direction::Sent if before.is_none() && !is_required(new) => Finding::Safe,
            Direction::Sent => {
                self.failure_of(carrier, before, &format!("The new spec takes {to} here."))
            }
            Direction::Received if before.is_none() => Finding::Safe,
            Direction::Received => {
                self.failure_of(carrier, after, &format!("Deployed programs expect {from} here."))
            }
        };
        self.record(format!("{label} changes from {from} to {to}"), finding, origins);
    }

    /// Returns a failure whose example contains the sender's body.
    fn failure_of(&self, carrier: Carrier, body: Option<Body>, reason: &str) -> Finding {
        let [sender, _] = carrier.direction().order(self.old, self.new);
        failure(
            sender,
            carrier,
            body.map(|body| (Part::Body(body.concrete_media()), body.entry)),
            reason,
        )
    }
}
