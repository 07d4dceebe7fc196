//! The state of one call in the model.

use std::collections::VecDeque;

use super::scenario::{Input, Setting};
use crate::runtime::policy::{Caller, Duplicates, Event, Fact, Progress};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Call {
    pub(super) caller: Caller,
    pub(super) input: Input,
    /// The user's setting for duplicates, against which the model checks the policy's behaviour.
    pub(super) setting: Setting,
    /// The number of attempts that the call may still make, which is zero once it has ended.
    pub(super) attempts_left: u32,
    pub(super) progress: Progress,
    pub(super) empty_in_a_row: u32,
    pub(super) claimed: Option<Claimed>,
    /// The queue of the call's reports that have not reached the store yet.
    pub(super) line: VecDeque<Event>,
}

/// An attempt that has claimed the key, but has not been sent yet.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Claimed {
    pub(super) attempt: i64,
    pub(super) is_overruled: bool,
    pub(super) is_reissued: bool,
    pub(super) sent: Option<Fact>,
}

impl Call {
    pub(super) fn new(
        index: usize,
        (input, setting, attempts_left): (Input, Setting, u32),
    ) -> Self {
        let duplicates = match setting {
            Setting::Unset | Setting::RetryInDoubt => Duplicates::Unset,
            Setting::Forbidden => Duplicates::Forbidden,
            Setting::Allowed => Duplicates::Allowed,
        };
        let progress = Progress::start(duplicates, true);
        let (input_hash, is_at_most_once) = (input.hash().to_owned(), progress.is_at_most_once);
        let caller =
            Caller { holder: index as i64, input_hash, is_at_most_once, ..Caller::default() };
        Self {
            caller,
            input,
            setting,
            attempts_left,
            progress,
            empty_in_a_row: 0,
            claimed: None,
            line: [].into(),
        }
    }

    /// Returns whether the call can claim. Its events share a queue, so earlier reports go first.
    pub(super) fn may_claim(&self) -> bool {
        self.attempts_left > 0 && self.claimed.is_none() && self.line.is_empty()
    }

    /// Returns whether the call has sent or has queued reports. Until then, a crash equals giving up.
    pub(super) fn has_sent_or_reports(&self) -> bool {
        self.progress.attempts > 0 || !self.line.is_empty()
    }

    pub(super) fn is_over(&self) -> bool {
        self.attempts_left == 0 && self.line.is_empty()
    }

    pub(super) fn crash(&mut self) {
        self.end(false);
        self.line.clear();
    }

    /// Ends the call and resets its counters, which would only make equivalent states differ.
    pub(super) fn end(&mut self, must_release: bool) {
        (self.attempts_left, self.progress, self.claimed) = (0, Progress::default(), None);
        self.empty_in_a_row = 0;
        self.line.extend(must_release.then_some(Event::Release(self.caller.holder)));
    }
}
