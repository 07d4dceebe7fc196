//! What the spec says of the API's error codes. The policy goes by these facts, and never by a name.

/// An entry of `x-values`. The generator writes the values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct CodeFacts {
    /// `neverRetried`: the cause outlasts any wait.
    pub(crate) is_never_retried: bool,
    /// `beforeAnyWork`: the statuses with which the code shows that nothing was stored.
    pub(crate) before_any_work: &'static [u16],
    /// `stopsBatch`: no other job would fare better.
    pub(crate) stops_batch: bool,
    /// `perDocument`: where it refuses one stored document, it says nothing of the others.
    pub(crate) is_per_document: bool,
}

impl CodeFacts {
    /// Those of a code that the spec does not know.
    pub(crate) const NONE: Self = Self {
        is_never_retried: false,
        before_any_work: &[],
        stops_batch: false,
        is_per_document: false,
    };
}

/// Each code that has any facts, with them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Codes(pub(crate) &'static [(&'static str, CodeFacts)]);

impl Codes {
    pub(crate) fn facts(self, code: &str) -> CodeFacts {
        let known = self.0.iter().find(|(known, _)| *known == code);
        known.map_or(CodeFacts::NONE, |(_, facts)| *facts)
    }
}
