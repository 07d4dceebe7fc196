//! Properties of the API's error codes, from the spec. The policy uses these, never a code's name.

/// One error code's entry in `x-values`. The generator writes the values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct CodeFacts {
    /// `neverRetried`: the cause will not clear up by waiting.
    pub(crate) is_never_retried: bool,
    /// `beforeAnyWork`: the statuses with which the code shows that nothing was stored.
    pub(crate) before_any_work: &'static [u16],
    /// `stopsBatch`: no other job would fare better.
    pub(crate) stops_batch: bool,
    /// `perDocument`: an error for one stored document says nothing about the others.
    pub(crate) is_per_document: bool,
}

impl CodeFacts {
    /// The properties of a code that the spec does not list.
    pub(crate) const NONE: Self = Self {
        is_never_retried: false,
        before_any_work: &[],
        stops_batch: false,
        is_per_document: false,
    };
}

/// A table of the error codes that have any of these properties.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Codes(pub(crate) &'static [(&'static str, CodeFacts)]);

impl Codes {
    pub(crate) fn facts(self, code: &str) -> CodeFacts {
        let known = self.0.iter().find(|(known, _)| *known == code);
        known.map_or(CodeFacts::NONE, |(_, facts)| *facts)
    }
}
