//! The handlers that describe the caller and publish a project.

use std::collections::BTreeSet;
use std::time::SystemTime;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::json;

use super::incoming::{Incoming, Outcome, time};
use crate::project::manifest::Manifest;
use crate::project::rules::{self, Totals};
use crate::runtime::crypto::Sha256;
use crate::testing::response::{ApiError, FakeResponse};
use crate::testing::spec::sample;
use crate::testing::state::State;
use crate::types::{
    ApiKeyInfo, Auth, AuthMode, ErrorCode, FileEncoding, KeyType, Me, Organization, ProjectFile,
    Publication, PublishRequest,
};

/// The id that all API keys share.
pub(super) const KEY_ID: &str = "key_fake";

pub(super) fn me(_: &mut State, incoming: &Incoming<'_>) -> Outcome {
    let auth = Auth {
        mode: AuthMode::ApiKey,
        key_type: Some(KeyType::Service),
        environment: Some(incoming.environment.to_owned()),
        role: None,
        ..sample()
    };
    let key = ApiKeyInfo {
        id: KEY_ID.to_owned(),
        name: "Fake".to_owned(),
        prefix: format!("pp_{}_", incoming.environment),
        preview: "…".to_owned(),
        created_at: time(SystemTime::UNIX_EPOCH),
        last_used_at: None,
        ..sample()
    };
    let org = Organization {
        id: incoming.organization.to_owned(),
        slug: "fake".to_owned(),
        name: "Fake".to_owned(),
        tier: "fake".to_owned(),
        lifecycle_status: "active".to_owned(),
        ..sample()
    };
    Ok(FakeResponse::json(&Me { auth, user: None, key: Some(key), org: Some(org), ..sample() }))
}

pub(super) fn publish(state: &mut State, incoming: &Incoming<'_>) -> Outcome {
    let request: PublishRequest = incoming.body()?;
    let total_bytes = request.files.iter().map(size).sum::<Result<usize, _>>()?;
    if state.is_strict {
        check_strictly(&request, incoming)?;
    }
    let templates = request.files.iter().filter_map(|file| {
        let (slug, name) = file.path.strip_prefix("templates/")?.split_once('/')?;
        name.to_lowercase().ends_with(".html").then(|| slug.to_owned())
    });
    let projects = &mut state.organization(incoming.organization).projects;
    projects.insert(incoming.parameter.to_owned(), templates.collect());

    let hash = Sha256::of(json!(request.files).to_string());
    Ok(FakeResponse::json(&Publication {
        environment: request.environment,
        project: incoming.parameter.to_owned(),
        published_at: time(SystemTime::now()),
        bundle_hash: format!("sha256:{hash}"),
        log_id: format!("log_{}", state.requests.len() + 1),
        file_count: request.files.len() as u32,
        total_bytes: total_bytes as u64,
        ..sample()
    }))
}

fn size(file: &ProjectFile) -> Result<usize, ApiError> {
    if file.encoding == FileEncoding::Utf8 {
        return Ok(file.content.len());
    }
    let bytes = STANDARD.decode(&file.content);
    Ok(bytes.map_err(|_| ApiError::invalid("files", "has bad base64"))?.len())
}

fn check_strictly(request: &PublishRequest, incoming: &Incoming<'_>) -> Result<(), ApiError> {
    let too_large = |problem| ApiError::from(ErrorCode::BundleTooLarge).with_detail(problem);
    if request.environment != incoming.environment {
        return Err(ErrorCode::EnvironmentMismatch.into());
    }
    rules::check_body(incoming.request.body.len()).map_err(too_large)?;
    rules::check_message(request.message.as_deref().unwrap_or_default())
        .map_err(|problem| ApiError::invalid("message", &problem))?;

    let (mut totals, mut paths) = (Totals::default(), BTreeSet::new());
    for file @ ProjectFile { path, .. } in &request.files {
        if !rules::is_published(path) {
            let detail = format!("{path} is not a file that a project may have");
            return Err(ApiError::from(ErrorCode::UnsupportedFileType).with_detail(detail));
        }
        if !paths.insert(path) {
            return Err(ApiError::invalid("files", &format!("has {path} twice")));
        }
        totals.add(path, size(file)?).map_err(too_large)?;
    }
    Manifest::of(&request.files).map(drop).map_err(|problem| ApiError::invalid("files", &problem))
}
