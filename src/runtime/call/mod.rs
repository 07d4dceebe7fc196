//! The parts of a call: its operation, body, options, hooks and tenant. Nothing here sends requests.

pub(super) mod api_key;
pub(super) mod charge;
pub(super) mod conventions;
pub(super) mod extras;
pub(super) mod hooks;
mod limits;
pub(super) mod operation;
pub(super) mod payload;
pub(super) mod retry_policy;
pub(super) mod state;
pub(super) mod supervisor;
pub(super) mod tenant;
