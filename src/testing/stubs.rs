//! The responses that a test has stubbed.

use std::collections::{HashMap, VecDeque};

use super::response::FakeResponse;

#[derive(Default)]
pub(super) struct Stubs(HashMap<&'static str, StubQueue>);

#[derive(Default)]
struct StubQueue {
    unused: VecDeque<FakeResponse>,
    latest: Option<FakeResponse>,
}

impl Stubs {
    pub(super) fn add(&mut self, operation: &'static str, response: FakeResponse) {
        self.0.entry(operation).or_default().unused.push_back(response);
    }

    /// Returns the operation's next stub. Each is used once, in order, and the last one repeats.
    pub(super) fn next(&mut self, operation: &str) -> Option<FakeResponse> {
        let stubs = self.0.get_mut(operation)?;
        if let Some(response) = stubs.unused.pop_front() {
            stubs.latest = Some(response);
        }
        stubs.latest.clone()
    }
}
