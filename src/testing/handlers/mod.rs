//! What the operations of the fake API do. One that has no handler answers with the spec's example.
//!
//! A handler gets only requests that the spec accepts. It builds the generated types, so the spec
//! alone says what a field is called on the wire. `..sample()` fills in those that the spec gains.

mod account;
mod documents;
mod render;

use std::time::SystemTime;

use chrono::{DateTime, SubsecRound, TimeDelta, Utc};
use serde::de::DeserializeOwned;

use super::answer::{Answer, Refusal};
use super::state::{SentRequest, State};
use crate::types::Diagnostic;

pub(super) use documents::{DOWNLOAD_PATH, download};

pub(super) type Outcome = Result<Answer, Refusal>;
type Handler = fn(&mut State, &Incoming<'_>) -> Outcome;

pub(super) struct Incoming<'a> {
    pub(super) request: &'a SentRequest,
    /// The first path parameter, decoded.
    pub(super) parameter: &'a str,
    pub(super) query: &'a str,
    pub(super) environment: &'a str,
    /// The id of the caller's organization.
    pub(super) organization: &'a str,
    /// What the test has scripted for this render.
    pub(super) diagnostics: &'a [Diagnostic],
}

impl Incoming<'_> {
    fn body<T: DeserializeOwned>(&self) -> Result<T, Refusal> {
        serde_json::from_slice(&self.request.body)
            .map_err(|error| Refusal::invalid("body", &error.to_string()))
    }
}

pub(super) fn of(operation: &str) -> Option<Handler> {
    Some(match operation {
        "render" => render::render,
        "get_document" => documents::get,
        "delete_document" => documents::delete,
        "preview_document" => documents::preview,
        "create_thumbnails" => documents::thumbnails,
        "get_document_proof" => documents::proof,
        "verify_integrity" => documents::verify,
        "get_me" => account::me,
        "publish_project" => account::publish,
        _ => return None,
    })
}

/// The API's times always have milliseconds, and chrono writes none for a whole second.
fn time(time: SystemTime) -> DateTime<Utc> {
    let time = DateTime::<Utc>::from(time).trunc_subsecs(3);
    time + TimeDelta::milliseconds((time.timestamp_subsec_millis() == 0).into())
}
