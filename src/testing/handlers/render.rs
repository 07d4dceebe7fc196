//! The render handler and its checks.

use std::time::SystemTime;

use chrono::{DateTime, Datelike, Months, NaiveTime, Utc};
use serde_json::json;

use super::documents::descriptor;
use super::incoming::{Incoming, Outcome};
use crate::runtime::Random;
use crate::runtime::crypto::Sha256;
use crate::testing::pdf;
use crate::testing::response::{ApiError, FakeResponse};
use crate::testing::state::{State, StoredDocument};
use crate::types::{Document, ErrorCode, RenderRequest};

/// The API's limits, as of its version 0.10.
const MAX_BODY_BYTES: usize = 2 << 20;
const MAX_PAGES: usize = 200;

/// The project and template that every account has in its sandbox.
const WELCOME: (&str, &str) = ("getting-started", "welcome");

pub(super) fn render(state: &mut State, incoming: &Incoming<'_>) -> Outcome {
    let request: RenderRequest = incoming.body()?;
    check(&request, incoming)?;
    if state.is_strict {
        check_strictly(state, &request, incoming)?;
    }
    let key = incoming.request.idempotency_key();
    if let Some(duplicate) = key.and_then(|key| state.duplicate(incoming.organization, key)) {
        return Ok(FakeResponse::json(&descriptor(state, duplicate)));
    }
    let (quota, renders) = (state.quota, state.organization(incoming.organization).renders);
    if quota.is_some_and(|quota| renders >= quota) {
        return Err(ApiError::from(ErrorCode::QuotaExceeded).retry_after(seconds_to_next_month()));
    }

    // The id is random, so that a ledger from an earlier run never refers to this run's documents.
    let id = format!("doc_{:016x}", Random::from_os().id());
    let (pdf, page_count) = pdf::write(&id, &request);
    if state.is_strict && page_count > MAX_PAGES {
        return Err(ErrorCode::DocumentTooLarge.into());
    }
    let document = StoredDocument {
        document_id: id,
        request,
        idempotency_key: key.map(str::to_owned),
        sha256: Sha256::of(&pdf),
        pdf: pdf.into_boxed_slice().into(),
        is_deleted: false,
        environment: incoming.environment.to_owned(),
        organization: incoming.organization.to_owned(),
        created_at: SystemTime::now(),
        page_count,
    };
    let diagnostics = incoming.diagnostics.to_vec();
    let mut response = json!(Document { diagnostics, ..descriptor(state, &document) });
    if incoming.diagnostics.is_empty() {
        // The generated type omits an empty list, but the real API sends it.
        response["diagnostics"] = json!([]);
    }
    state.organization(incoming.organization).renders += 1;
    state.by_id.insert(document.document_id.clone(), state.documents.len());
    state.documents.push(document);
    Ok(FakeResponse::json(&response))
}

/// Applies the checks that have their own error codes and that no schema can express.
fn check(request: &RenderRequest, incoming: &Incoming<'_>) -> Result<(), ErrorCode> {
    if request.project.is_empty() {
        Err(ErrorCode::ProjectRequiredForDocument)
    } else if request.template.is_empty() {
        Err(ErrorCode::MissingTemplateSlug)
    } else if request.environment.as_ref().is_some_and(|name| name != incoming.environment) {
        Err(ErrorCode::EnvironmentMismatch)
    } else {
        Ok(())
    }
}

fn check_strictly(
    state: &mut State,
    RenderRequest { project, template, .. }: &RenderRequest,
    incoming: &Incoming<'_>,
) -> Result<(), ApiError> {
    if incoming.request.body.len() > MAX_BODY_BYTES {
        return Err(ErrorCode::RenderBodyTooLarge.into());
    }
    let has_template = match state.organization(incoming.organization).projects.get(project) {
        Some(templates) => templates.contains(template),
        None if project != WELCOME.0 => {
            let detail = format!("The fake API has no project {project:?}: publish it first");
            return Err(ApiError::from(ErrorCode::ProjectNotFound).with_detail(detail));
        }
        None if incoming.environment != "sandbox" => {
            return Err(ErrorCode::ProjectNotInEnvironment.into());
        }
        None => template == WELCOME.1,
    };
    if !has_template {
        let detail = format!("The project {project:?} has no template {template:?}");
        return Err(ApiError::from(ErrorCode::TemplateNotFound).with_detail(detail));
    }
    Ok(())
}

fn seconds_to_next_month() -> Option<u64> {
    let now = DateTime::<Utc>::from(SystemTime::now()).naive_utc();
    let reset = now.date().with_day(1)?.checked_add_months(Months::new(1))?;
    (reset.and_time(NaiveTime::MIN) - now).num_seconds().try_into().ok()
}
