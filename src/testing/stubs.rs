//! The responses that a test has stubbed.

use std::collections::{HashMap, VecDeque};

use super::answer::Answer;

#[derive(Default)]
pub(super) struct Stubs(HashMap<&'static str, OfOperation>);

#[derive(Default)]
struct OfOperation {
    unused: VecDeque<Answer>,
    latest: Option<Answer>,
}

impl Stubs {
    pub(super) fn add(&mut self, operation: &'static str, answer: Answer) {
        self.0.entry(operation).or_default().unused.push_back(answer);
    }

    /// Returns the operation's next stub. Each is used once, in order, and the last one repeats.
    pub(super) fn next(&mut self, operation: &str) -> Option<Answer> {
        let stubs = self.0.get_mut(operation)?;
        if let Some(answer) = stubs.unused.pop_front() {
            stubs.latest = Some(answer);
        }
        stubs.latest.clone()
    }
}
