//! How a row ended, as the report and the summary name it.

use polipage::ErrorKind;
use polipage::batch::Outcome;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Status {
    Done,
    Failed,
    InDoubt,
    #[default]
    NotStarted,
}

impl Status {
    pub(super) fn of(outcome: &Outcome) -> Self {
        match &outcome.result {
            Ok(_) => Self::Done,
            Err(_) if outcome.document_id.is_some() => Self::Failed,
            Err(error) if error.may_have_stored() => Self::InDoubt,
            Err(error) if error.kind() == ErrorKind::Aborted => Self::NotStarted,
            Err(_) => Self::Failed,
        }
    }
}
