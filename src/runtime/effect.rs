//! May an attempt have stored a document?

use std::{error, iter};

use http::StatusCode;

/// The API answers with these before it starts to render.
const REFUSED_WITH_503: [&str; 2] = ["PUBLISH_IN_PROGRESS", "ORGANIZATION_MIGRATING"];

/// How an attempt of a POST ended, for the server.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Effect {
    NotSent,
    Refused,
    Done,
    Unknown,
}

impl Effect {
    pub(super) fn may_have_stored(self) -> bool {
        matches!(self, Self::Done | Self::Unknown)
    }

    pub(super) fn of_answer(status: StatusCode, code: Option<&str>) -> Self {
        match status.as_u16() {
            200..=299 => Self::Done,
            400..=499 => Self::Refused,
            503 if code.is_some_and(|code| REFUSED_WITH_503.contains(&code)) => Self::Refused,
            _ => Self::Unknown,
        }
    }
}

/// Whether the error itself shows that the server did nothing.
pub(super) fn proves_not_sent(error: &reqwest::Error) -> bool {
    let causes = iter::successors(Some(error as &dyn error::Error), |error| error.source());
    // h2 reports the server's GOAWAY only on the streams that it excludes. The others fail, if
    // they do, with the I/O error of the closing socket.
    let was_turned_away = |h2: &h2::Error| {
        h2.is_remote() && (h2.is_go_away() || h2.reason() == Some(h2::Reason::REFUSED_STREAM))
    };
    error.is_connect() || causes.filter_map(|cause| cause.downcast_ref()).any(was_turned_away)
}
