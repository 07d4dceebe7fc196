//! Table-driven tests. Each case lists steps on one key, the last verdict and the resulting entry.
//!
//! Calls `a` and `b` share an input, while `c` and `d` each have their own. A capital letter makes
//! the call at-most-once. Each call makes one attempt, whose document is named after the call.

use std::time::Duration;

use super::*;
use crate::runtime::policy::state::State;
use crate::runtime::policy::{Effect, Report};

const CASES: &[(&str, &str, &str)] = &[
    // These cases have only calls.
    ("a claims", "Send 0", "Held, 1 doubts"),
    ("a claims, a claims", "Send 0", "Held, 1 doubts"),
    ("a claims, a stores", "Noted 1", "Done a"),
    ("a claims, a stores, a stores", "Noted 1", "Done a"),
    ("a claims, a is-refused, a releases", "Noted 0", "Free"),
    ("a claims, a loses, a releases", "Noted 1", "InDoubt, 1 doubts"),
    ("a claims, b claims", "Wait", "Held, 1 doubts"),
    ("a claims, c claims", "Conflict", "Held, 1 doubts"),
    ("a claims, a is-refused, c claims", "Conflict", "Held"),
    ("a claims, a stores, B claims", "Replay a 1", "Done a"),
    ("a claims, a stores, c claims", "Conflict", "Done a"),
    ("a claims, expire, B claims", "InDoubt 1", "InDoubt, 1 doubts"),
    ("a claims, expire, b claims, b stores", "Noted 2", "Done b, 1 doubts"),
    (
        "a claims, expire, b claims, b is-refused, b is-refused, b releases",
        "Noted 1",
        "InDoubt, 1 doubts",
    ),
    ("a claims, expire, b claims, b stores, a is-refused", "Noted 1", "Done b"),
    ("a claims, expire, b claims, b stores, a stores", "Noted 2", "Done b, 1 doubts"),
    // An operator allows one more render despite the attempts in doubt that they saw.
    ("a claims, expire, look, B retries", "Send 1", "Held, 2 doubts"),
    (
        "a claims, expire, look, B retries, B loses, B releases, E retries",
        "InDoubt 2",
        "InDoubt, 2 doubts",
    ),
    ("look, a claims, expire, B retries", "InDoubt 1", "InDoubt, 1 doubts"),
    // An operator resolves attempts in doubt.
    ("a claims, expire, look, nothing", "Applied", "Free"),
    ("a claims, expire, look, nothing, nothing", "Applied", "Free"),
    ("a claims, expire, b claims, expire, look, found", "Applied", "Done found, 1 doubts"),
    ("a claims, look, nothing", "NotInDoubt", "Held, 1 doubts"),
    (
        "a claims, expire, look, b claims, b loses, b releases, nothing",
        "Changed",
        "InDoubt, 2 doubts",
    ),
    ("a claims, expire, look, a loses, nothing", "Changed", "InDoubt, 1 doubts"),
    // A call reports after a manual decision.
    ("a claims, expire, look, nothing, a loses", "Noted 1", "InDoubt, 1 doubts"),
    ("a claims, expire, look, nothing, a loses, a loses", "Noted 1", "InDoubt, 1 doubts"),
    ("a claims, expire, look, nothing, a stores", "Noted 1", "Done a"),
    ("a claims, expire, look, nothing, a is-refused", "Noted 0", "Free"),
    ("a claims, expire, look, nothing, B claims, B stores, a loses", "Noted 2", "Done b, 1 doubts"),
    ("a claims, expire, look, found-a, a stores", "Noted 1", "Done a"),
    (
        "a claims, expire, look, nothing, B claims, expire, look, found-a, a stores, a stores",
        "Noted 2",
        "Done a, 1 doubts",
    ),
    ("a claims, expire, forget, a loses", "Noted 1", "InDoubt, 1 doubts"),
    ("a claims, a stores, reissue, c claims, expire, look, nothing, c stores", "Noted 1", "Done c"),
    // An operator reissues, erases or forgets the key.
    ("reissue", "NotDone", "none"),
    (
        "a claims, expire, b claims, b stores, reissue, c claims, expire, look, found-early",
        "KnownDocument",
        "InDoubt, 1 doubts",
    ),
    (
        "a claims, expire, b claims, b stores, reissue, c claims, expire, look, found",
        "Applied",
        "Done found",
    ),
    ("a claims, a stores, reissue, c claims, expire, look, found-early", "Applied", "Done found"),
    (
        "a claims, a stores, reissue, c claims, expire, look, found-a",
        "KnownDocument",
        "InDoubt, 1 doubts",
    ),
    (
        "a claims, a stores, reissue, c claims, c stores, reissue, b claims",
        "Conflict",
        "Done c, reissued",
    ),
    (
        "a claims, a stores, reissue, c claims, c stores, reissue, D claims, D stores",
        "Noted 1",
        "Done d",
    ),
    (
        "a claims, a stores, reissue, c claims, c stores, reissue-for-a, B claims",
        "Send 0",
        "Held, 1 doubts",
    ),
    ("a claims, a stores, reissue-for-a, B claims, B stores, E claims", "Replay b 1", "Done b"),
    ("a claims, a stores, reissue-for-a, c claims", "Conflict", "Done a, reissued"),
    (
        "a claims, expire, b claims, b stores, reissue, c claims, c stores, a stores",
        "Noted 1",
        "Done c",
    ),
    ("a claims, a stores, keep-for-c, C claims", "Replay a 1", "Done a"),
    ("a claims, a stores, keep-for-c, D claims", "Conflict", "Done a"),
    ("a claims, a stores, keep-for-c, reissue, C claims", "Send 0", "Held, 1 doubts"),
    ("a claims, a stores, reissue, keep-for-c", "Reissued", "Done a, reissued"),
    ("a claims, a stores, reissue, B claims", "Replay a 1", "Done a, reissued"),
    ("a claims, a stores, reissue, C claims, C stores", "Noted 1", "Done c"),
    (
        "a claims, a stores, reissue, c claims, c is-refused, c releases",
        "Noted 0",
        "Done a, reissued",
    ),
    ("a claims, a stores, reissue, cancel, c claims", "Conflict", "Done a"),
    ("a claims, a stores, reissue, c claims, c stores, cancel", "NotReissued", "Done c"),
    ("erase, a claims", "Erased", "Free, erased"),
    ("a claims, erase", "Held", "Held, 1 doubts"),
    ("a claims, expire, erase, a stores, b claims", "Erased", "Done a, erased"),
    ("a claims, expire, erase, look, nothing, b claims", "Erased", "Free, erased"),
    ("a claims, a stores, reissue, erase, c claims", "Erased", "Done a, erased"),
    (
        "a claims, a stores, reissue, c claims, expire, erase",
        "Applied",
        "InDoubt, 1 doubts, erased",
    ),
    ("a claims, a stores, erase, reissue, B claims", "Send 0", "Held, 1 doubts"),
    ("a claims, a stores, erase, reissue, cancel", "Applied", "Done a, erased"),
    ("a claims, forget", "Held", "Held, 1 doubts"),
    ("a claims, a stores, forget", "Applied", "none"),
    // A folder has a copy, and the ledger is rolled back to its backup, or to empty if it has none.
    ("a claims, a stores, copy, catch-up", "Unchanged", "Done a"),
    ("a claims, a stores, copy, rollback, catch-up", "Forgotten", "none"),
    ("a claims, a stores, copy, rollback, b claims", "Forgotten", "none"),
    ("a claims, a stores, copy, rollback, restore, restore", "Unchanged", "Done a"),
    ("a claims, a stores, copy, rollback, restore, c claims", "Conflict", "Done a"),
    ("a claims, a loses, copy, rollback, restore, B claims", "InDoubt 1", "InDoubt, 1 doubts"),
    ("a claims, backup, a stores, copy, rollback, expire, b claims", "Replay a 1", "Done a"),
    (
        "a claims, a stores, copy, rollback, b claims-alone, b stores, catch-up",
        "Forgotten",
        "Done b",
    ),
    (
        "a claims, a stores, copy, rollback, b claims-alone, b stores, restore",
        "Changed",
        "Done a, 1 doubts",
    ),
    (
        "a claims, a stores, copy, rollback, c claims-alone, c stores, restore, c2 claims",
        "Replay c 2",
        "Done a, 1 doubts",
    ),
    (
        "a claims, a stores, reissue, backup, c claims, c stores, copy, rollback, c claims",
        "Forgotten",
        "Done a, reissued",
    ),
    (
        "a claims, a stores, backup, reissue, c claims, c stores, copy, rollback, restore",
        "Changed",
        "Done c",
    ),
    ("a claims, a stores, backup, reissue, copy, rollback, c claims", "Forgotten", "Done a"),
    (
        "a claims, expire, backup, look, nothing, copy, rollback, B claims",
        "Forgotten",
        "InDoubt, 1 doubts",
    ),
    ("a claims, a stores, backup, erase, copy, rollback, b claims", "Forgotten", "Done a"),
    (
        "a claims, expire, look, nothing, backup, a loses, copy, rollback, B claims",
        "InDoubt 1",
        "InDoubt, 1 doubts",
    ),
    // The copy is older than the ledger's entry.
    ("a claims, copy, a stores, catch-up", "Unchanged", "Done a"),
    ("a claims, copy, a is-refused, a releases, B claims", "Send 0", "Held, 1 doubts"),
    ("a claims, expire, copy, look, nothing, B claims", "Send 0", "Held, 1 doubts"),
    ("a claims, a stores, copy, reissue, c claims, c stores, catch-up", "Unchanged", "Done c"),
    ("a claims, a stores, erase, copy, reissue, catch-up", "Unchanged", "Done a, reissued"),
];

#[derive(Default)]
struct Scenario {
    entry: Option<Entry>,
    backup: Option<Entry>,
    seen: State,
    copy: Facts,
    /// The facts seen so far, from which each call's `Sent` fact is taken.
    sent: Facts,
    verdict: Option<Verdict>,
}

fn receipt(id: &str) -> Option<Receipt> {
    Some(Receipt { document_id: id.to_lowercase(), pdf_sha256: None })
}

fn input_of(name: &str) -> String {
    name[..1].to_lowercase().replace(['b', 'e'], "a")
}

impl Scenario {
    fn of(steps: &str) -> Self {
        let mut scenario = Self::default();
        let steps = Vec::from_iter(steps.split(", "));
        for ((number, step), now) in steps.iter().enumerate().zip((0..).step_by(10)) {
            let entry = scenario.entry.clone().unwrap_or_default();
            scenario.sent.merge(&entry.facts);
            match *step {
                "expire" => scenario
                    .entry
                    .iter_mut()
                    .flat_map(|it| &mut it.hold)
                    .for_each(|it| it.is_live = false),
                "backup" => scenario.backup = Some(entry),
                "rollback" => scenario.entry = scenario.backup.take(),
                "look" => scenario.seen = entry.state(),
                "copy" => scenario.copy = entry.facts,
                _ => {
                    // A step that is repeated is one event that is applied twice.
                    let is_repeat = number > 0 && steps[number - 1] == *step;
                    let at = if is_repeat { now - 10 } else { now };
                    let (entry, verdict) =
                        apply(scenario.entry.as_ref(), &scenario.event(step, at), at);
                    (scenario.entry, scenario.verdict) = (entry, Some(verdict));
                }
            }
        }
        scenario
    }

    fn event(&self, step: &str, now: i64) -> Event {
        let (name, action) = step.split_once(' ').unwrap_or(("a", step));
        let holder = name.to_lowercase().bytes().map(i64::from).sum();
        let (attempt, decision) = (Id(holder), |decision| Event::Decide(Id(1000 + now), decision));
        let caller = Caller {
            holder,
            input_hash: input_of(name),
            is_at_most_once: name != name.to_lowercase(),
            lease: Duration::from_secs(30),
            ..Caller::default()
        };
        let end = |effect, receipt| {
            let report = Report {
                attempt,
                empty_before: 0,
                effect,
                status: None,
                request_id: None,
                receipt,
            };
            Event::End(report.facts(self.sent.get(attempt).cloned(), now))
        };
        let resolve = |document, stored_at| {
            decision(Decision::Resolve { seen: self.seen.doubts(), document, stored_at })
        };
        match action {
            "claims" => Event::Begin(Caller { known: self.copy.clone(), ..caller }, attempt),
            "claims-alone" => Event::Begin(caller, attempt),
            "retries" => {
                let accepted_doubts = self.seen.payments.iter().map(|it| it.attempts[0]).collect();
                Event::Begin(Caller { accepted_doubts, ..caller }, attempt)
            }
            "stores" => end(Effect::Done, receipt(name)),
            "loses" => end(Effect::Unknown, None),
            "is-refused" => end(Effect::Refused, None),
            "releases" => Event::Release(holder),
            "nothing" => resolve(None, None),
            "found" => resolve(receipt("found"), Some(now)),
            "found-early" => resolve(receipt("found"), Some(0)),
            "found-a" => resolve(receipt("a"), None),
            "reissue" => decision(Decision::Reissue { input_hash: None }),
            "reissue-for-a" => decision(Decision::Reissue { input_hash: Some(input_of("a")) }),
            "keep-for-c" => decision(Decision::Keep { input_hash: input_of("c") }),
            "cancel" => decision(Decision::CancelReissue),
            "erase" => decision(Decision::Erase),
            "forget" => decision(Decision::Forget),
            "catch-up" => Event::Merge(self.copy.clone()),
            "restore" => Event::Restore(self.copy.clone()),
            _ => panic!("no such step: {step}"),
        }
    }

    fn verdict(&self) -> String {
        match self.verdict.as_ref().unwrap() {
            Verdict::Send { possible_documents } => format!("Send {possible_documents}"),
            Verdict::Replay { document_id, possible_documents } => {
                format!("Replay {document_id} {possible_documents}")
            }
            Verdict::InDoubt { possible_documents } => format!("InDoubt {possible_documents}"),
            Verdict::Recorded { possible_documents } => format!("Noted {possible_documents}"),
            Verdict::Merged { has_changed: true } => "Changed".to_owned(),
            Verdict::Merged { has_changed: false } => "Unchanged".to_owned(),
            Verdict::Decided { rejection, .. } => {
                rejection.map_or("Applied".to_owned(), |it| format!("{it:?}"))
            }
            other => format!("{other:?}"),
        }
    }

    fn entry(&self) -> String {
        let Some(entry) = &self.entry else { return "none".to_owned() };
        let state = entry.state();
        let doubts = state.possible_documents() - u32::from(state.document().is_some());
        let mut text = format!("{:?}", entry.phase(&state));
        text.extend(state.document_id().map(|id| format!(" {id}")));
        text.extend((doubts > 0).then(|| format!(", {doubts} doubts")));
        text.extend((!state.reissues.is_empty()).then_some(", reissued"));
        text.extend(state.is_erased.then_some(", erased"));
        text
    }
}

#[test]
fn each_scenario_ends_in_the_expected_state() {
    let ends = CASES.iter().map(|(steps, verdict, entry)| {
        let scenario = Scenario::of(steps);
        (steps, [scenario.verdict(), scenario.entry()], [*verdict, *entry])
    });
    let wrong: Vec<_> = ends.filter(|(_, found, expected)| found != expected).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn only_a_key_that_is_done_or_free_is_pruned() {
    for (steps, is_pruned) in [
        ("a claims, a stores", true),
        ("a claims, expire, look, nothing", true),
        ("a claims", false),
        ("a claims, expire", false),
        ("a claims, a stores, erase", false),
    ] {
        assert_eq!(Scenario::of(steps).entry.unwrap().may_be_pruned(), is_pruned, "{steps}");
    }
}

#[test]
fn lease_is_shortened_only_if_its_holder_cannot_have_been_given_it() {
    let entry = Scenario::of("a claims").entry.unwrap();
    let cut_to =
        |left| entry.lease_to_shorten(Duration::from_secs(left)).map(|it| it.lease.as_secs());
    assert_eq!([30, 3600].map(cut_to), [None, Some(30)]);
}
