//! Checks that the order and repetition of merges do not affect the result.
//!
//! Three ledgers of one key diverge, as after rollbacks, and sometimes copy from each other. The
//! test merges snapshots of their entries from every step, through the public type and its JSON.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::ledger::Entry;
use crate::runtime::policy::{
    self, Caller, Decision, Effect, Event, FactKind, Facts, Id, Receipt, Report, Stored,
};

/// The index of a ledger, the kind of event to apply to it, and a random parameter for the event.
type Step = (usize, u8, usize);

fn event(
    ledgers: &[policy::Entry],
    sent: &mut Facts,
    (own, kind, choice): Step,
    now: i64,
) -> Event {
    let input_hash = (choice % 3).to_string();
    let receipt = |id: i64| Some(Receipt { document_id: id.to_string(), pdf_sha256: None });
    let decide = |decision| Event::Decide(Id(now), decision);
    let seen = ledgers[own].state().doubts();
    match kind {
        0..4 => Event::Begin(Caller { holder: now, input_hash, ..Caller::default() }, Id(now)),
        4..8 => {
            // Each attempt ends once, and its report may reach a ledger that never had its claim.
            let is_open = |it: &&policy::Fact| {
                matches!(it.what, FactKind::Sent { .. }) && sent.get(it.id.end_id()).is_none()
            };
            let Some(fact) = sent.iter().rfind(is_open).cloned() else { return Event::Read };
            let effect = [Effect::Done, Effect::Done, Effect::Unknown, Effect::Refused]
                [usize::from(kind - 4)];
            let receipt = receipt(fact.id.0).filter(|_| effect == Effect::Done);
            let report = Report {
                attempt: fact.id,
                empty_before: 0,
                effect,
                status: None,
                request_id: None,
                receipt,
            };
            let facts = report.facts(Some(fact), now);
            facts.iter().for_each(|fact| sent.insert(fact.clone()));
            Event::End(facts)
        }
        8 => decide(Decision::Resolve {
            seen,
            document: receipt(now).filter(|_| choice % 2 == 0),
            stored_at: Some(now / 2),
        }),
        9 => decide(Decision::Reissue { input_hash: Some(input_hash).filter(|_| choice % 2 == 0) }),
        10 => decide(Decision::CancelReissue),
        11 => decide(Decision::Keep { input_hash }),
        12 => decide(Decision::Erase),
        _ => Event::Restore(ledgers[choice % 3].facts.clone()),
    }
}

fn copies(steps: Vec<Step>) -> Vec<Entry> {
    let (mut ledgers, mut sent) = (<[policy::Entry; 3]>::default(), Facts::default());
    let mut copies = Vec::new();
    for (step, now) in steps.into_iter().zip(1..) {
        let event = event(&ledgers, &mut sent, step, now);
        let facts = policy::apply(Some(&ledgers[step.0]), &event, now).0.unwrap_or_default().facts;
        facts.iter().for_each(|fact| sent.insert(fact.clone()));
        ledgers[step.0] = policy::Entry { facts, hold: None };
        let json = serde_json::json!(Entry::new("k").with(ledgers[step.0].clone()));
        copies.push(serde_json::from_value(json).unwrap());
    }
    copies
}

fn merged<'a>(copies: impl IntoIterator<Item = &'a Entry>) -> Entry {
    let mut all = Entry::new("k");
    copies.into_iter().for_each(|copy| all.merge(copy));
    all
}

proptest! {
    #![proptest_config(Config { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn order_and_repetition_of_merges_change_nothing(
        steps in prop::collection::vec((0..3_usize, 0..14_u8, 0..6_usize), 1..40),
        picks in prop::collection::vec(any::<prop::sample::Index>(), 0..40),
    ) {
        let copies = copies(steps);
        let in_order = merged(&copies);
        // Merge random copies, with repeats, and then all copies, backwards and in two halves.
        let (early, late) = copies.split_at(copies.len() / 2);
        let halves = [merged(late.iter().rev()), merged(early.iter().rev())];
        let shuffled = merged(picks.iter().map(|pick| pick.get(&copies)).chain(&halves));

        for copy in &copies {
            for id in copy.payments().iter().filter_map(|it| it.document_id.as_ref()) {
                prop_assert!(shuffled.stored.state().knows(id));
            }
        }
        let facts = copies.iter().flat_map(|it| it.stored.facts.iter());
        let empty = facts.filter(|it| matches!(it.what, FactKind::Ended { stored: Stored::NoDocument { .. }, .. }));
        if std::collections::BTreeSet::from_iter(empty).len() <= 3 {
            prop_assert_eq!(shuffled, in_order);
        }
    }
}

/// Order matters in one case: an old copy puts a dropped attempt that stored nothing back in doubt.
#[test]
fn attempts_that_stored_nothing_do_not_pile_up_and_err_only_towards_a_doubt() {
    let copies = copies([(0, 0, 0), (0, 7, 0)].repeat(50));
    let (first, last) = (&copies[0], &copies[99]);
    assert_eq!((last.stored.facts.iter().count(), last.possible_duplicates), (6, 0));
    assert_eq!(merged([last, &copies[94]]).possible_duplicates, 0);
    assert_eq!(merged([last, first]).possible_duplicates, 1);
}

#[test]
fn last_refused_attempt_of_a_call_stands_for_all_before_it() {
    let (mut entry, mut in_flight) = (None, Vec::new());
    for number in 0..50 {
        let (attempt, effect) = ((i64::MAX - 9).wrapping_add(number.into()), Effect::Refused);
        entry = policy::apply(entry.as_ref(), &Event::Begin(Caller::default(), Id(attempt)), 0).0;
        in_flight.push(Entry::new("k").with(entry.clone().unwrap()));
        let (status, request_id, receipt) = Default::default();
        let report = Report {
            attempt: Id(attempt),
            empty_before: number,
            effect,
            status,
            request_id,
            receipt,
        };
        let sent = entry.as_ref().unwrap().facts.get(Id(attempt)).cloned();
        entry = policy::apply(entry.as_ref(), &Event::End(report.facts(sent, 0)), 0).0;
    }
    let last = Entry::new("k").with(entry.unwrap());
    assert_eq!(last.stored.facts.iter().count(), 2);
    assert!(in_flight.iter().all(|copy| merged([&last, copy]).payments().is_empty()));
}
