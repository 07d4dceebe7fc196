//! Runtime policy from the spec: authentication, side effects and the meaning of each error code.

use std::fmt;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) enum Credentials {
    #[default]
    None,
    Bearer,
    Basic,
    /// The key is sent in this header, whose name is in lower case.
    Header(String),
}

/// An operation's `x-effect`. The variants are in order of increasing severity.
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
    /// The name of the GET operation that fetches the result.
    pub(crate) operation: String,
    /// The path of the GET operation.
    pub(crate) path: String,
    /// The name of the only parameter in `path`.
    pub(crate) parameter: String,
    /// The chain of fields that leads to the result's id in the response.
    pub(crate) id: Vec<Member>,
    /// The chain of fields that leads to the hash of the stored file, from `x-sha256`.
    pub(crate) sha256: Option<Vec<Member>>,
    /// Whether a ledger identifies an input by the request body alone (`x-input: body`).
    pub(crate) is_known_by_body: bool,
}

/// The names under which a response field is read: its current name, then any former one.
pub(crate) type Member = Vec<String>;

/// The properties of an error code, from `x-values`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct CodeFacts {
    pub(crate) is_never_retried: bool,
    /// The code's statuses if it is marked `beforeAnyWork`, and empty otherwise.
    pub(crate) before_any_work: Vec<u16>,
    pub(crate) stops_batch: bool,
    pub(crate) is_per_document: bool,
}

/// The API-wide settings of `x-conventions`. `src/runtime/call/conventions.rs` explains each.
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
