//! How permissive the translation of a schema is.

/// The set of values that a translation allows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::api_diff) enum Mode {
    /// Everything that the spec allows.
    Allowed,
    /// Only the values with no undeclared member. This needs the schema in normal form.
    Sent,
    /// What the spec allows, plus what generated types also read: new values, new fields, former
    /// names, and null for an absent value.
    Readable,
}
