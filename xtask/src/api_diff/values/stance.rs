//! How generous a translation of a schema is.

/// Which values the translation is to allow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::api_diff) enum Stance {
    /// All that the spec does.
    Allowed,
    /// Those with no member that the spec is silent on. It takes the normal form.
    Sent,
    /// Also what generated types read beyond the spec: new values, new fields, former names, and
    /// null for none.
    Readable,
}
