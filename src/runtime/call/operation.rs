//! An operation's properties from the spec. The generator writes the values.

use std::collections::BTreeMap;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, PercentEncode, utf8_percent_encode};
use serde_json::value::RawValue;

use super::api_key::Credentials;
use crate::error::Error;
use crate::runtime::policy::Receipt;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Operation {
    pub(crate) id: &'static str,
    /// The path with its `{placeholders}` and any fixed query, or empty for a route not in the spec.
    pub(crate) path: &'static str,
    /// The operation's `x-effect`.
    pub(crate) stores: Stores,
    /// The operation's `security`.
    pub(crate) credentials: Credentials,
    /// The operation's `replay` link. The ledger covers only operations that have one.
    pub(crate) replay: Option<Replay>,
}

impl Operation {
    pub(in crate::runtime) fn may_store(&self) -> bool {
        self.stores != Stores::Never
    }
}

/// When an operation stores a result and is billed for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stores {
    Never,
    EachTime,
    /// The API treats requests with the same `Idempotency-Key` as one request.
    OnceForEachKey,
}

/// How the result of an operation is fetched again: its `replay` link.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Replay {
    /// The GET operation that returns the same response.
    pub(crate) operation: &'static Operation,
    /// The only placeholder in that operation's path, including the braces.
    pub(crate) placeholder: &'static str,
    /// The path of JSON fields to the id in the response.
    pub(crate) id: &'static [Member],
    /// The path of JSON fields to the hash of the stored file.
    pub(crate) sha256: Option<&'static [Member]>,
    /// Whether the input's hash leaves out the path.
    pub(crate) is_known_by_body: bool,
}

/// The names of one response field: its current name, followed by any former names.
type Member = &'static [&'static str];

impl Replay {
    /// Extracts the id from a response even if the rest is invalid, because the document is paid for.
    pub(crate) fn receipt(&self, body: &[u8]) -> Option<Receipt> {
        let body: &RawValue = serde_json::from_slice(body).ok()?;
        Some(Receipt {
            document_id: text_at(body, self.id)?,
            pdf_sha256: self.sha256.and_then(|members| text_at(body, members)),
        })
    }

    /// Returns the path that fetches the result with this id.
    pub(crate) fn path(&self, id: &str) -> Result<String, Error> {
        check_segment(self.placeholder, id)?;
        Ok(self.operation.path.replace(self.placeholder, &encode_path(id).to_string()))
    }
}

/// Returns the string or integer at the path `members`.
fn text_at(mut json: &RawValue, members: &[Member]) -> Option<String> {
    for names in members {
        let object: BTreeMap<String, &RawValue> = serde_json::from_str(json.get()).ok()?;
        json = names.iter().filter_map(|name| object.get(*name)).find(|it| it.get() != "null")?;
    }
    let integer = || Some(json.get().parse::<i128>().ok()?.to_string());
    // PostgreSQL cannot store a NUL, and one row that it refuses would block all the others.
    serde_json::from_str(json.get()).ok().or_else(integer).filter(|text| !text.contains('\0'))
}

/// Encodes all but the unreserved characters. Progenitor's own set lets `\` through, which URL
/// parsing then treats as `/`.
pub(crate) fn encode_path(segment: &str) -> PercentEncode<'_> {
    const RESERVED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    utf8_percent_encode(segment, RESERVED)
}

/// Rejects `.` and `..`, which no encoding can protect: URL parsing resolves even `%2E%2E`.
pub(crate) fn check_segment(name: &str, value: &str) -> Result<(), Error> {
    match value {
        dots @ ("." | "..") => Err(Error::invalid(format!(
            "`{name}` cannot be \"{dots}\": in a URL, that would lead to another route"
        ))),
        _ => Ok(()),
    }
}
