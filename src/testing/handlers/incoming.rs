//! The input and output types of the handlers.

use std::time::SystemTime;

use chrono::{DateTime, SubsecRound, TimeDelta, Utc};
use serde::de::DeserializeOwned;

use crate::testing::response::{ApiError, FakeResponse};
use crate::testing::state::SentRequest;
use crate::types::Diagnostic;

pub(crate) type Outcome = Result<FakeResponse, ApiError>;

pub(crate) struct Incoming<'a> {
    pub(crate) request: &'a SentRequest,
    /// The first path parameter, decoded.
    pub(crate) parameter: &'a str,
    pub(crate) query: &'a str,
    pub(crate) environment: &'a str,
    /// The id of the caller's organization.
    pub(crate) organization: &'a str,
    /// The diagnostics that the test has injected for this render.
    pub(crate) diagnostics: &'a [Diagnostic],
}

impl Incoming<'_> {
    pub(super) fn body<T: DeserializeOwned>(&self) -> Result<T, ApiError> {
        serde_json::from_slice(&self.request.body)
            .map_err(|error| ApiError::invalid("body", &error.to_string()))
    }
}

/// Converts a time so that it serializes with milliseconds, like the API's. Chrono omits `.000`.
pub(super) fn time(time: SystemTime) -> DateTime<Utc> {
    let time = DateTime::<Utc>::from(time).trunc_subsecs(3);
    time + TimeDelta::milliseconds((time.timestamp_subsec_millis() == 0).into())
}
