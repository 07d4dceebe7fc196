//! The answers that a test has chosen.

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

    /// Each is given once, in order, and the last from then on.
    pub(super) fn next(&mut self, operation: &str) -> Option<Answer> {
        let stubs = self.0.get_mut(operation)?;
        if let Some(answer) = stubs.unused.pop_front() {
            stubs.latest = Some(answer);
        }
        stubs.latest.clone()
    }
}
