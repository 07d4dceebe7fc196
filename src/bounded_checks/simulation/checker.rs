//! Compares the callers' results and the ledger with what the server stored.

use std::collections::{BTreeMap, BTreeSet};

use super::calls::CallLog;
use super::server::Arrival;
use crate::ledger::{Entry, EntryState};

/// How often each kind of event happened.
pub(super) type Counts = BTreeMap<String, u64>;

/// The result of a check. An error describes the violation.
pub(super) type Verdict<T = ()> = Result<T, String>;

pub(super) struct Checker<'a> {
    /// The records of all calls, indexed by call number.
    pub(super) records: &'a [CallLog],
    pub(super) arrivals: &'a [Arrival],
    pub(super) has_ledger: bool,
    /// Whether middleware may delay a request, or discard its response.
    pub(super) has_middleware: bool,
}

pub(super) fn require(holds: bool, rule: &str, evidence: impl std::fmt::Debug) -> Verdict {
    if holds { Ok(()) } else { Err(format!("{rule}: {evidence:#?}")) }
}

impl Checker<'_> {
    pub(super) fn keys(&self) -> BTreeSet<(&str, &str)> {
        self.records.iter().map(|record| (&*record.tenant, &*record.key)).collect()
    }

    /// Returns the renders of one key among the first `end` arrivals.
    fn arrivals_of(&self, tenant: &str, key: &str, end: usize) -> Vec<&Arrival> {
        let has_key = |record: &CallLog| record.tenant == tenant && record.key == key;
        self.arrivals[..end].iter().filter(|it| has_key(&self.records[it.call])).collect()
    }

    pub(super) fn calls(&self) -> Verdict {
        self.records.iter().try_for_each(|record| self.call(record))
    }

    fn call(&self, record: &CallLog) -> Verdict {
        let own =
            self.arrivals.iter().filter(|it| it.call == record.number && it.is_stored).count();
        let before = self.arrivals_of(&record.tenant, &record.key, record.arrivals_before);
        // Without a ledger, a call cannot know of others.
        let earlier = before.iter().filter(|it| it.is_stored && self.has_ledger).count();
        let evidence = (record, ("own", own), ("earlier", earlier));

        if record.is_at_most_once && own > 0 {
            require(own + earlier == 1, "at most once stored a duplicate", evidence)?;
        }
        if let (true, Some(Err(error))) = (record.is_at_most_once && own > 0, &record.result) {
            require(!error.is_retryable(), "an error invites a second document", evidence)?;
        }
        if let Some(dropped_at) = record.dropped_at.filter(|_| !self.has_middleware) {
            let is_late = |it: &Arrival| it.call == record.number && it.sent_at > dropped_at;
            require(!self.arrivals.iter().any(is_late), "a dropped call sent again", evidence)?;
        }
        let reported = match &record.result {
            Some(Ok(document)) => 1 + document.possible_duplicates(),
            // A call that ended before the ledger had responded knows nothing, and stored nothing.
            Some(Err(error)) if error.attempts() > 0 || own > 0 => {
                error.possible_duplicates() + u32::from(error.document_id().is_some())
            }
            _ => return Ok(()),
        };
        if record.is_deduplicated && !self.has_ledger {
            require(reported <= 1, "a deduplicated retry counted as a duplicate", evidence)?;
        }
        require(own + earlier <= reported as usize, "a document went unreported", evidence)
    }

    fn got_response_though_dropped(&self, record: &CallLog) -> bool {
        let has_response = |it: &Arrival| it.call == record.number && it.has_response;
        let can_record = record.waits_for_responses && self.has_ledger && !self.has_middleware;
        record.dropped_at.is_some() && can_record && self.arrivals.iter().any(has_response)
    }

    pub(super) fn entry(&self, tenant: &str, key: &str, entry: Option<Entry>) -> Verdict {
        let arrivals = self.arrivals_of(tenant, key, self.arrivals.len());
        let calls: Vec<_> =
            self.records.iter().filter(|it| it.tenant == tenant && it.key == key).collect();
        let stored = arrivals.iter().filter(|arrival| arrival.is_stored).count();
        let state = entry.as_ref().map(|entry| entry.state);
        let counted = entry.as_ref().map_or(0, |entry| {
            entry.possible_duplicates as usize + usize::from(entry.document_id.is_some())
        });
        let evidence = (&entry, &arrivals, &calls);

        require(stored <= counted, "the ledger lacks a document", evidence)?;
        require(state != Some(EntryState::Held), "a key stayed held", evidence)?;
        if calls.iter().all(|call| call.is_at_most_once) {
            require(stored <= 1, "calls at most once stored a duplicate between them", evidence)?;
        }
        let has_id = |call: &&CallLog| {
            matches!(call.result, Some(Ok(_))) || self.got_response_though_dropped(call)
        };
        if calls.iter().any(has_id) {
            require(state == Some(EntryState::Done), "the ledger lost an id", evidence)?;
        }
        // The attempts of a call that the server deduplicates count as one possible document.
        let risks =
            arrivals.iter().enumerate().filter(|(_, it)| !it.is_refused).map(|(place, it)| {
                (it.call, if self.records[it.call].is_deduplicated { 0 } else { place })
            });
        require(
            counted <= BTreeSet::from_iter(risks).len(),
            "a doubt was raised for nothing",
            evidence,
        )
    }

    pub(super) fn counts(&self) -> Counts {
        let mut counts = Counts::new();
        for record in self.records {
            let kind = match &record.result {
                None if self.got_response_though_dropped(record) => "dropped and recorded",
                None => "dropped",
                Some(Ok(document)) if document.replayed() => "replayed",
                Some(Ok(document)) if document.possible_duplicates() > 0 => "duplicate",
                Some(Ok(it)) if record.is_deduplicated && it.attempts() > 1 => "deduplicated",
                Some(Ok(_)) => "rendered",
                Some(Err(error)) => error.code(),
            };
            *counts.entry(kind.to_owned()).or_default() += 1;
        }
        counts
    }
}
