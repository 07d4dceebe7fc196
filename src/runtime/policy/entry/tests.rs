//! A table of cases. Each is a story of one key, the last step's verdict, and the entry that is left.
//!
//! In a story, `a` and `b` are calls with one input and `c` a call with another. A capital letter is
//! a call at most once. Each call makes one attempt, whose document has the call's name.

use std::time::Duration;

use super::*;
use crate::runtime::policy::Effect;

const CASES: &[(&str, &str, &str)] = &[
    // A call.
    ("a claims", "Send 0", "Held, 1 doubts"),
    ("a claims, a claims", "Send 0", "Held, 1 doubts"),
    ("a claims, a stores", "Noted 1", "Done a"),
    ("a claims, a stores, a stores", "Noted 1", "Done a"),
    ("a claims, a is-refused, a releases", "Noted 0", "none"),
    ("a claims, a loses, a releases", "Noted 1", "InDoubt, 1 doubts"),
    ("a claims, b claims", "Wait", "Held, 1 doubts"),
    ("a claims, c claims", "Conflict", "Held, 1 doubts"),
    ("a claims, a stores, B claims", "Replay a 1", "Done a"),
    ("a claims, a stores, c claims", "Conflict", "Done a"),
    ("a claims, lapse, B claims", "InDoubt 1", "InDoubt, 1 doubts"),
    ("a claims, lapse, b claims, b stores", "Noted 2", "Done b, 1 doubts"),
    (
        "a claims, lapse, b claims, b is-refused, b is-refused, b releases",
        "Noted 1",
        "InDoubt, 1 doubts",
    ),
    ("a claims, lapse, b claims, b stores, a is-refused", "Noted 1", "Done b"),
    ("a claims, lapse, b claims, b stores, a stores", "Noted 2", "Done b, 1 doubts"),
    // Resolving.
    ("a claims, lapse, look, nothing", "Applied", "Free"),
    ("a claims, lapse, look, nothing, nothing", "Applied", "Free"),
    ("a claims, lapse, b claims, lapse, look, found", "Applied", "Done found, 1 doubts"),
    ("a claims, look, nothing", "NotInDoubt", "Held, 1 doubts"),
    (
        "a claims, lapse, look, b claims, b loses, b releases, nothing",
        "Changed",
        "InDoubt, 2 doubts",
    ),
    ("a claims, lapse, look, a loses, nothing", "Changed", "InDoubt, 1 doubts"),
    // A call that a person has overruled.
    ("a claims, lapse, look, nothing, a loses", "Noted 1", "InDoubt, 1 doubts"),
    ("a claims, lapse, look, nothing, a loses, a loses", "Noted 1", "InDoubt, 1 doubts"),
    ("a claims, lapse, look, nothing, a stores", "Noted 1", "Done a"),
    ("a claims, lapse, look, nothing, a is-refused", "Noted 0", "Free"),
    ("a claims, lapse, look, nothing, B claims, B stores, a loses", "Noted 2", "Done b, 1 doubts"),
    ("a claims, lapse, look, found-a, a stores", "Noted 1", "Done a"),
    (
        "a claims, lapse, look, nothing, B claims, lapse, look, found-a, a stores, a stores",
        "Noted 2",
        "Done a, 1 doubts",
    ),
    ("a claims, lapse, forget, a loses", "Noted 1", "InDoubt, 1 doubts"),
    ("a claims, a stores, reissue, c claims, lapse, look, nothing, c stores", "Noted 1", "Done c"),
    // Reissuing, erasing and forgetting.
    ("reissue", "NotDone", "none"),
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
    ("a claims, lapse, erase, a stores, b claims", "Erased", "Done a, erased"),
    ("a claims, lapse, erase, look, nothing, b claims", "Erased", "Free, erased"),
    ("a claims, a stores, reissue, erase, c claims", "Erased", "Done a, erased"),
    ("a claims, a stores, reissue, c claims, lapse, erase", "Applied", "Done a, 1 doubts, erased"),
    ("a claims, a stores, erase, reissue, B claims", "Send 0", "Held, 1 doubts"),
    ("a claims, a stores, erase, reissue, cancel", "Applied", "Done a, erased"),
    ("a claims, forget", "Held", "Held, 1 doubts"),
    ("a claims, a stores, forget", "Applied", "none"),
    // A note, and a ledger that is rolled back to its backup. Without a backup it is then empty.
    ("a claims, a stores, note, catch-up", "None", "Done a"),
    ("a claims, a stores, note, rollback, catch-up", "Forgotten", "none"),
    ("a claims, a stores, note, rollback, b claims", "Forgotten", "none"),
    ("a claims, a stores, note, rollback, restore, restore", "None", "Done a"),
    ("a claims, a stores, note, rollback, restore, c claims", "Conflict", "Done a"),
    ("a claims, a loses, note, rollback, restore, B claims", "InDoubt 1", "InDoubt, 1 doubts"),
    ("a claims, backup, a stores, note, rollback, lapse, b claims", "Replay a 1", "Done a"),
    (
        "a claims, a stores, note, rollback, b claims-alone, lapse, catch-up",
        "Behind",
        "Done a, 1 doubts",
    ),
    (
        "a claims, a stores, note, rollback, b claims-alone, b stores, catch-up",
        "Behind",
        "Done b, 1 doubts",
    ),
    (
        "a claims, a stores, reissue, backup, c claims, c stores, note, rollback, c claims",
        "Forgotten",
        "Done a, reissued",
    ),
    (
        "a claims, a stores, backup, reissue, c claims, c stores, note, rollback, restore",
        "Forgotten",
        "Done c",
    ),
    ("a claims, a stores, backup, erase, note, rollback, b claims", "Erased", "Done a, erased"),
    (
        "a claims, lapse, look, nothing, backup, a loses, note, rollback, restore, look, nothing, catch-up",
        "None",
        "Free",
    ),
    (
        "a claims, lapse, look, nothing, backup, a loses, note, rollback, B claims",
        "Forgotten",
        "Free",
    ),
    // The note is the older side.
    ("a claims, note, a stores, catch-up", "None", "Done a"),
    ("a claims, lapse, note, look, nothing, B claims", "Send 0", "Held, 1 doubts"),
    ("a claims, a stores, note, reissue, c claims, c stores, catch-up", "None", "Done c"),
    ("a claims, a stores, erase, note, reissue, catch-up", "None", "Done a, reissued"),
    // The note of an older report has no hash and no attempts.
    ("a claims, a stores, old-note, rollback, restore, c claims", "Replay a 1", "Done a"),
    ("a claims, backup, a stores, old-note, rollback, lapse, catch-up", "Behind", "Done a"),
    ("a claims, lapse, old-note, rollback, b claims", "Forgotten", "none"),
    ("a claims, lapse, old-note, look, nothing, catch-up", "None", "Free"),
    (
        "a claims, lapse, look, nothing, backup, b claims, lapse, old-note, rollback, catch-up",
        "Forgotten",
        "Free",
    ),
];

#[derive(Default)]
struct Story {
    entry: Option<Entry>,
    backup: Option<Entry>,
    seen: Entry,
    note: Option<Note>,
    verdict: Option<Verdict>,
}

fn receipt(id: &str) -> Option<Receipt> {
    Some(Receipt { document_id: id.to_lowercase(), pdf_sha256: None })
}

impl Story {
    fn of(steps: &str) -> Self {
        let mut story = Self::default();
        for (now, step) in (0..).zip(steps.split(", ")) {
            let entry = story.entry.clone().unwrap_or_default();
            match step {
                "lapse" => story
                    .entry
                    .iter_mut()
                    .flat_map(|it| &mut it.hold)
                    .for_each(|it| it.is_live = false),
                "backup" => story.backup = Some(entry),
                "rollback" => story.entry = story.backup.take(),
                "look" => story.seen = entry,
                "note" => story.note = Some(entry.note()),
                "old-note" => {
                    story.note =
                        Some(Note { input_hash: None, attempts: Vec::new(), ..entry.note() })
                }
                _ => {
                    let (entry, verdict) = apply(story.entry.as_ref(), &story.event(step), now);
                    (story.entry, story.verdict) = (entry, Some(verdict));
                }
            }
        }
        story
    }

    fn event(&self, step: &str) -> Event {
        let (name, deed) = step.split_once(' ').unwrap_or(("a", step));
        let holder = name.to_lowercase().as_bytes()[0].into();
        let caller = Caller {
            holder,
            input_hash: name.eq_ignore_ascii_case("c").to_string(),
            is_at_most_once: name != name.to_lowercase(),
            lease: Duration::from_secs(30),
            ..Caller::default()
        };
        let end = |effect, receipt| {
            Event::End(
                caller.clone(),
                Report { attempt: holder, effect, status: None, request_id: None, receipt },
            )
        };
        match deed {
            "claims" => {
                Event::Begin(Caller { note: self.note.clone().map(Box::new), ..caller }, holder)
            }
            "claims-alone" => Event::Begin(caller, holder),
            "stores" => end(Effect::Done, receipt(name)),
            "loses" => end(Effect::Unknown, None),
            "is-refused" => end(Effect::Refused, None),
            "releases" => Event::Release(holder),
            "nothing" => Event::Resolve { seen: self.seen.clone(), document: None },
            "found" => Event::Resolve { seen: self.seen.clone(), document: receipt("found") },
            "found-a" => Event::Resolve { seen: self.seen.clone(), document: receipt("a") },
            "reissue" => Event::Reissue,
            "cancel" => Event::CancelReissue,
            "erase" => Event::Erase,
            "forget" => Event::Forget,
            "catch-up" => Event::CatchUp(self.note.clone().unwrap()),
            "restore" => Event::Restore(self.note.clone().unwrap()),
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
            Verdict::Noted { possible_documents } => format!("Noted {possible_documents}"),
            Verdict::Compared(gap) => format!("{gap:?}"),
            Verdict::Decided { objection, .. } => {
                objection.map_or("Applied".to_owned(), |it| format!("{it:?}"))
            }
            other => format!("{other:?}"),
        }
    }

    fn entry(&self) -> String {
        let Some(entry) = &self.entry else { return "none".to_owned() };
        let mut text = format!("{:?}", entry.state());
        text.extend(entry.document_id().map(|id| format!(" {id}")));
        text.extend((entry.doubts > 0).then(|| format!(", {} doubts", entry.doubts)));
        text.extend(entry.awaits_reissue().then_some(", reissued"));
        text.extend(entry.is_erased().then_some(", erased"));
        text
    }
}

#[test]
fn each_story_ends_as_the_table_says() {
    let ends = CASES.iter().map(|(steps, verdict, entry)| {
        let story = Story::of(steps);
        (steps, [story.verdict(), story.entry()], [*verdict, *entry])
    });
    let wrong: Vec<_> = ends.filter(|(_, found, expected)| found != expected).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn only_a_key_that_is_done_or_free_is_pruned() {
    for (steps, is_pruned) in [
        ("a claims, a stores", true),
        ("a claims, lapse, look, nothing", true),
        ("a claims", false),
        ("a claims, lapse", false),
        ("a claims, a stores, erase", false),
    ] {
        assert_eq!(Story::of(steps).entry.unwrap().may_be_pruned(), is_pruned, "{steps}");
    }
}

#[test]
fn lease_is_cut_only_if_its_holder_cannot_have_been_given_it() {
    // Between two attempts, a call's lease is not in the history.
    for (steps, seconds_left, is_from_the_future, cut_to) in [
        ("a claims", 30, true, None),
        ("a claims", 3600, false, Some(30)),
        ("a claims, a loses", 3600, false, None),
        ("a claims, a loses", 3600, true, Some(10)),
        ("a claims, a loses", 90_000, false, Some(10)),
    ] {
        let cut = Story::of(steps)
            .entry
            .unwrap()
            .lease_to_cut(Duration::from_secs(seconds_left), is_from_the_future);
        assert_eq!(cut.map(|(_, lease)| lease.as_secs()), cut_to, "{steps}, {seconds_left} s");
    }
}
