//! Compares the callers' results and the ledger with what the server stored.

use std::collections::{BTreeMap, BTreeSet};

use super::calls::Account;
use super::server::Arrival;
use crate::ledger::{Entry, EntryState};

/// How often each kind of event happened.
pub(super) type Census = BTreeMap<String, u64>;

/// The result of a check. An error describes the violation.
pub(super) type Verdict<T = ()> = Result<T, String>;

pub(super) struct Judge<'a> {
    /// The records of all calls, indexed by call number.
    pub(super) accounts: &'a [Account],
    pub(super) arrivals: &'a [Arrival],
    pub(super) has_ledger: bool,
    /// Whether middleware may delay a request, or discard its response.
    pub(super) has_meddler: bool,
}

pub(super) fn require(holds: bool, rule: &str, evidence: impl std::fmt::Debug) -> Verdict {
    if holds { Ok(()) } else { Err(format!("{rule}: {evidence:#?}")) }
}

impl Judge<'_> {
    pub(super) fn keys(&self) -> BTreeSet<(&str, &str)> {
        self.accounts.iter().map(|account| (&*account.tenant, &*account.key)).collect()
    }

    /// Returns the renders of one key among the first `end` arrivals.
    fn arrivals_of(&self, tenant: &str, key: &str, end: usize) -> Vec<&Arrival> {
        let has_key = |account: &Account| account.tenant == tenant && account.key == key;
        self.arrivals[..end].iter().filter(|it| has_key(&self.accounts[it.call])).collect()
    }

    pub(super) fn calls(&self) -> Verdict {
        self.accounts.iter().try_for_each(|account| self.call(account))
    }

    fn call(&self, account: &Account) -> Verdict {
        let own =
            self.arrivals.iter().filter(|it| it.call == account.number && it.is_stored).count();
        let before = self.arrivals_of(&account.tenant, &account.key, account.arrivals_before);
        // Without a ledger, a call cannot know of others.
        let earlier = before.iter().filter(|it| it.is_stored && self.has_ledger).count();
        let evidence = (account, ("own", own), ("earlier", earlier));

        if account.is_at_most_once && own > 0 {
            require(own + earlier == 1, "at most once stored a duplicate", evidence)?;
        }
        if let (true, Some(Err(error))) = (account.is_at_most_once && own > 0, &account.result) {
            require(!error.is_retryable(), "an error invites a second document", evidence)?;
        }
        if let Some(dropped_at) = account.dropped_at.filter(|_| !self.has_meddler) {
            let is_late = |it: &Arrival| it.call == account.number && it.sent_at > dropped_at;
            require(!self.arrivals.iter().any(is_late), "a dropped call sent again", evidence)?;
        }
        let reported = match &account.result {
            Some(Ok(document)) => 1 + document.possible_duplicates(),
            // A call that ended before the ledger had responded knows nothing, and stored nothing.
            Some(Err(error)) if error.attempts() > 0 || own > 0 => {
                error.possible_duplicates() + u32::from(error.document_id().is_some())
            }
            _ => return Ok(()),
        };
        if account.is_deduplicated && !self.has_ledger {
            require(reported <= 1, "a deduplicated retry counted as a duplicate", evidence)?;
        }
        require(own + earlier <= reported as usize, "a document went unreported", evidence)
    }

    fn was_answered_though_dropped(&self, account: &Account) -> bool {
        let is_answered = |it: &Arrival| it.call == account.number && it.is_answered;
        let can_hear = account.waits_for_answers && self.has_ledger && !self.has_meddler;
        account.dropped_at.is_some() && can_hear && self.arrivals.iter().any(is_answered)
    }

    pub(super) fn entry(&self, tenant: &str, key: &str, entry: Option<Entry>) -> Verdict {
        let arrivals = self.arrivals_of(tenant, key, self.arrivals.len());
        let calls: Vec<_> =
            self.accounts.iter().filter(|it| it.tenant == tenant && it.key == key).collect();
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
        let has_id = |call: &&Account| {
            matches!(call.result, Some(Ok(_))) || self.was_answered_though_dropped(call)
        };
        if calls.iter().any(has_id) {
            require(state == Some(EntryState::Done), "the ledger lost an id", evidence)?;
        }
        // The attempts of a call that the server deduplicates count as one possible document.
        let risks =
            arrivals.iter().enumerate().filter(|(_, it)| !it.is_refused).map(|(place, it)| {
                (it.call, if self.accounts[it.call].is_deduplicated { 0 } else { place })
            });
        require(
            counted <= BTreeSet::from_iter(risks).len(),
            "a doubt was raised for nothing",
            evidence,
        )
    }

    pub(super) fn census(&self) -> Census {
        let mut census = Census::new();
        for account in self.accounts {
            let kind = match &account.result {
                None if self.was_answered_though_dropped(account) => "dropped and recorded",
                None => "dropped",
                Some(Ok(document)) if document.replayed() => "replayed",
                Some(Ok(document)) if document.possible_duplicates() > 0 => "duplicate",
                Some(Ok(it)) if account.is_deduplicated && it.attempts() > 1 => "deduplicated",
                Some(Ok(_)) => "rendered",
                Some(Err(error)) => error.code(),
            };
            *census.entry(kind.to_owned()).or_default() += 1;
        }
        census
    }
}
