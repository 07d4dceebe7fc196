//! The fake API's handlers. An operation without one responds with the spec's example.
//!
//! A handler receives only requests that the spec accepts. It builds the generated types, so only the
//! spec defines the field names on the wire. `..sample()` fills in fields that the spec adds later.

mod account;
mod documents;
mod incoming;
mod render;

use super::state::State;
pub(super) use documents::{DOWNLOAD_PATH, download};
pub(super) use incoming::{Incoming, Outcome};

type Handler = fn(&mut State, &Incoming<'_>) -> Outcome;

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
