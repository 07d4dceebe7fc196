//! What the spec says of an operation. The generator writes the values.

use std::collections::BTreeMap;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, PercentEncode, utf8_percent_encode};
use serde_json::value::RawValue;

use super::api_key::Credentials;
use crate::error::Error;
use crate::runtime::policy::Receipt;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Operation {
    pub(crate) id: &'static str,
    /// With its `{placeholders}`, and any fixed query. Empty for a route that the spec lacks.
    pub(crate) path: &'static str,
    /// Its `x-effect`.
    pub(crate) stores: Stores,
    /// Its `security`.
    pub(crate) credentials: Credentials,
    /// The ledger covers the operations that have one.
    pub(crate) replay: Option<Replay>,
}

impl Operation {
    pub(in crate::runtime) fn may_store(&self) -> bool {
        self.stores != Stores::Never
    }
}

/// When an operation stores, and bills.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stores {
    Never,
    EachTime,
    /// The API takes the requests with one `Idempotency-Key` for one.
    OnceForEachKey,
}

/// How the result of an operation is fetched again: its `replay` link.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Replay {
    /// A GET with the same answer.
    pub(crate) operation: &'static Operation,
    /// The one placeholder of its path, braces included.
    pub(crate) placeholder: &'static str,
    /// The members that lead to the id in the answer.
    pub(crate) id: &'static [Member],
    /// The members that lead to the hash of the stored file.
    pub(crate) sha256: Option<&'static [Member]>,
    /// Whether the input's hash leaves out the path.
    pub(crate) is_known_by_body: bool,
}

/// The names that one member of an answer is read by: its own, and then any former one.
type Member = &'static [&'static str];

impl Replay {
    /// Finds the id in an answer, whatever else is wrong with it: the document is paid for.
    pub(crate) fn receipt(&self, body: &[u8]) -> Option<Receipt> {
        let body: &RawValue = serde_json::from_slice(body).ok()?;
        Some(Receipt {
            document_id: text_at(body, self.id)?,
            pdf_sha256: self.sha256.and_then(|members| text_at(body, members)),
        })
    }

    /// The path that fetches the result with this id.
    pub(crate) fn path(&self, id: &str) -> Result<String, Error> {
        check_segment(self.placeholder, id)?;
        Ok(self.operation.path.replace(self.placeholder, &encode_path(id).to_string()))
    }
}

/// The string or integer that `members` lead to.
fn text_at(mut json: &RawValue, members: &[Member]) -> Option<String> {
    for names in members {
        let object: BTreeMap<String, &RawValue> = serde_json::from_str(json.get()).ok()?;
        json = names.iter().filter_map(|name| object.get(*name)).find(|it| it.get() != "null")?;
    }
    let integer = || Some(json.get().parse::<i128>().ok()?.to_string());
    // PostgreSQL cannot store a NUL, and one row that it refuses would hold up all the others.
    serde_json::from_str(json.get()).ok().or_else(integer).filter(|text| !text.contains('\0'))
}

/// Encodes all but the unreserved characters. Progenitor's own set lets `\` through, which URL
/// parsing then takes for `/`.
pub(crate) fn encode_path(segment: &str) -> PercentEncode<'_> {
    const RESERVED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    utf8_percent_encode(segment, RESERVED)
}

/// No encoding keeps `.` or `..` one segment: URL parsing resolves even `%2E%2E`.
pub(crate) fn check_segment(name: &str, value: &str) -> Result<(), Error> {
    match value {
        dots @ ("." | "..") => Err(Error::invalid(format!(
            "`{name}` cannot be \"{dots}\": in a URL, that names another route"
        ))),
        _ => Ok(()),
    }
}
