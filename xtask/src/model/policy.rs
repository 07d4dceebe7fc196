//! What the spec tells the runtime: how the key is sent, what stores, and what each error code shows.

use std::fmt;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) enum Credentials {
    #[default]
    None,
    Bearer,
    Basic,
    /// Its name is in lower case.
    Header(String),
}

/// An operation's `x-effect`. The later ones are the graver.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Effect {
    None,
    Deduplicates,
    Stores,
}

impl fmt::Display for Effect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::None => "none",
            Self::Deduplicates => "deduplicates",
            Self::Stores => "stores",
        })
    }
}

/// An operation's `replay` link.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Replay {
    /// The name of the GET that fetches the result.
    pub(crate) operation: String,
    /// That GET's path.
    pub(crate) path: String,
    /// The one parameter of that path.
    pub(crate) parameter: String,
    /// The members that lead to the result's id in the answer.
    pub(crate) id: Vec<Member>,
    /// The members that lead to the hash of the stored file: `x-sha256`.
    pub(crate) sha256: Option<Vec<Member>>,
    /// Whether a ledger tells inputs apart by the body alone: `x-input: body`.
    pub(crate) is_known_by_body: bool,
}

/// The names that one member of an answer is read by: its own, and then any former one.
pub(crate) type Member = Vec<String>;

/// What `x-values` says of an error code.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct CodeFacts {
    pub(crate) is_never_retried: bool,
    /// Its statuses, if it is marked `beforeAnyWork`.
    pub(crate) before_any_work: Vec<u16>,
    pub(crate) stops_batch: bool,
    pub(crate) is_per_document: bool,
}

/// What `x-conventions` says of the whole API. `src/runtime/call/conventions.rs` has the meaning of each.
#[derive(Clone, Debug, Default)]
pub(crate) struct Conventions {
    pub(crate) error_code: Vec<String>,
    pub(crate) error_message: Vec<String>,
    pub(crate) error_issues: Vec<String>,
    pub(crate) error_request_id: Vec<String>,
    pub(crate) code_if_not_json: Option<String>,
    pub(crate) request_id_header: Option<String>,
    pub(crate) key_formats: Vec<(String, String)>,
    pub(crate) key_hex_digits: Option<u64>,
    pub(crate) unbilled_environment: Option<String>,
}
