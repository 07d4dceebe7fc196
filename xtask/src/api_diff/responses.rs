//! Rules for statuses, and for the headers and links of responses.

use std::collections::BTreeMap;

use serde_json::Value;

use super::message::OLD_NAME;
use super::operations::{need, pair};
use super::renames::Matching;
use super::samples::{Carrier, Part, failure};
use super::schemas::types_of;
use super::subject::Subject;
use super::{Diff, Finding, Pair};
use crate::codegen::Origin;
use crate::model::is_success;
use crate::spec::{Body, Operation, is_required, members, without, without_docs};

/// A response, with its status as the spec writes it.
type Response<'a> = (&'a String, &'a Value);

impl<'a> Diff<'a> {
    pub(super) fn responses(&mut self, old: &'a Operation, new: &'a Operation) {
        // If an operation has one success status, deployed programs do not check which they get.
        let has_one = old.successes().count() == 1;
        let Matching { pairs, lost, gained } = Matching::of([&old.responses, &new.responses])
            .by(|old, new| old.0 == new.0)
            .by(|old, new| old.0.eq_ignore_ascii_case(new.0))
            .by(|old, new| has_one && is_success(old.0) && is_success(new.0));

        let label = format!("Operation `{}`", old.name);
        for (before, after) in pairs {
            if !before.0.eq_ignore_ascii_case(after.0) {
                let text = format!("{label} returns {} instead of {}", after.0, before.0);
                self.record(text, Finding::Safe, &[]);
            }
            self.response([old, new], before, after);
        }
        for before in lost {
            let finding = match covering(new, before.0) {
                Some(after) => self.read_as(new, before, after),
                None if is_success(before.0) && new.successes().next().is_none() => {
                    let reason =
                        "The old spec lets this succeed, and the new one has no success for it.";
                    failure(self.old, Carrier::Request(old), None, reason)
                }
                None => Finding::Safe,
            };
            let mut origins = vec![(Origin::Status(old.name.clone(), before.0.clone()), None)];
            if is_success(before.0) {
                origins.push(pair(old, new, Origin::Operation));
                origins.extend(old.response_enum.clone().map(|name| (Origin::Type(name), None)));
            }
            origins
                .extend(types_of(self.old, Body::of_response(before.1).and_then(|it| it.typed())));
            self.record(format!("{label} no longer returns {}", before.0), finding, &origins);
        }
        for after in gained {
            let any_success = old
                .successes()
                .next()
                .filter(|_| old.response_enum.is_none() && is_success(after.0));
            let expected = any_success.or(covering(old, after.0));
            let finding = expected.map_or(Finding::Safe, |before| self.read_as(new, before, after));
            let method = is_success(after.0).then(|| pair(old, new, Origin::Operation));
            self.record(format!("{label} may now return {}", after.0), finding, method.as_slice());
        }
    }

    /// Checks whether deployed programs can read `after` as `before`. Fields get no separate rows.
    fn read_as(&self, new: &'a Operation, before: Response<'a>, after: Response<'a>) -> Finding {
        let carrier = Carrier::Response(new, after.0);
        let required = |response: Response<'a>| {
            members(&response.1["headers"]).filter(|(_, it)| is_required(it))
        };
        if required(before)
            .any(|(name, _)| required(after).all(|(it, _)| !it.eq_ignore_ascii_case(name)))
        {
            return self.missing_header(carrier);
        }
        match [before, after].map(|(_, response)| Body::of_response(response)) {
            [None, _] => Finding::Safe,
            // The runtime can build an error from any body.
            [_, None] if !is_success(after.0) => Finding::Safe,
            [Some(expected), Some(body)] if expected.format == body.format => {
                let message =
                    self.message(carrier, Part::Body(body.media), [expected.entry, body.entry]);
                self.check_inclusion(&message, true)
            }
            [Some(expected), _] => {
                let reason = format!("Deployed programs expect {} here.", expected.media);
                failure(self.new, carrier, None, &reason)
            }
        }
    }

    fn response(
        &mut self,
        [old, new]: [&'a Operation; 2],
        before: Response<'a>,
        after: Response<'a>,
    ) {
        let is_sole = is_success(before.0) && old.response_enum.is_none();
        let which = if is_sole { "response".to_owned() } else { format!("{} response", before.0) };
        let label = format!("The {which} of `{}`", old.name);
        let own = Origin::Status(old.name.clone(), before.0.clone());
        let origins: [Pair; 1] = [(own, Some(Origin::Status(new.name.clone(), after.0.clone())))];
        self.body(&label, Carrier::Response(new, after.0), [before.1, after.1], &origins);
        if !is_success(before.0) {
            self.error_code(before.1, after.1);
        }
        self.headers(&label, [old, new], before, after);

        // The `billing` module has the rules for the `replay` link.
        let links = [before.1, after.1].map(|it| without_docs(&without(&it["links"], &["replay"])));
        if links[0] != links[1] {
            self.record(
                format!("{label} has other links, which the SDK does not follow"),
                Finding::Safe,
                &[],
            );
        }
        self.record_unhandled(&label, before.1, after.1, &["content", "headers", "links"]);
    }

    fn headers(
        &mut self,
        label: &str,
        [old, new]: [&'a Operation; 2],
        before: Response<'a>,
        after: Response<'a>,
    ) {
        let Matching { pairs, lost, gained } =
            Matching::of([before.1, after.1].map(|it| members(&it["headers"])))
                .by(|old, new| old.0 == new.0)
                .by(|old, new| old.0.eq_ignore_ascii_case(new.0))
                .by_rust_name(|(name, header)| (name, header));
        let carrier = Carrier::Response(new, after.0);
        let origin = |name: &String| {
            [(Origin::Header(old.name.clone(), before.0.clone(), name.clone()), None)]
        };
        // Every header is read as an `Option`, so only a missing required one is a failure.
        let if_left_out = |this: &Self, header| {
            if is_required(header) { this.missing_header(carrier) } else { Finding::Safe }
        };

        for ((old_name, was), (name, is)) in pairs {
            let (label, part) = (format!("Header `{old_name}`"), Part::Parameter(name, is));
            if !old_name.eq_ignore_ascii_case(name) {
                let finding = failure(self.new, carrier, Some((part, is)), OLD_NAME);
                self.record(format!("{label} is renamed to `{name}`"), finding, &origin(old_name));
            }
            if is_required(was) != is_required(is) {
                self.record(format!("{label} becomes {}", need(is)), if_left_out(self, was), &[]);
            }
            self.record_unhandled(&label, was, is, &["schema", "required"]);
            let place =
                Subject::of(&label, self.message(carrier, part, [was, is]), &origin(old_name));
            self.compare_message(&Subject {
                is_optional: !is_required(was) && !is_required(is),
                ..place
            });
        }
        for (name, header) in lost {
            self.record(
                format!("{label} loses header `{name}`"),
                if_left_out(self, header),
                &origin(name),
            );
        }
        for (name, _) in gained {
            self.record(format!("{label} gains header `{name}`"), Finding::Safe, &[]);
        }
    }

    fn missing_header(&self, carrier: Carrier) -> Finding {
        let reason = "The new spec allows this, and the old one promised a header that it lacks.";
        failure(self.new, carrier, None, reason)
    }
}

/// Returns the response that covers an unlisted status: its range, or `default` for an error.
fn covering<'a>(operation: &'a Operation, status: &str) -> Option<Response<'a>> {
    let range = range_of(&operation.responses, status);
    range.or(operation.responses.get_key_value("default").filter(|_| !is_success(status)))
}

/// Returns the response for the range that contains a status, such as `4XX` for 404.
pub(super) fn range_of<'a>(
    responses: &'a BTreeMap<String, Value>,
    status: &str,
) -> Option<Response<'a>> {
    responses.iter().find(|(range, _)| {
        range.get(..1) == status.get(..1) && range.to_uppercase().ends_with("XX")
    })
}
