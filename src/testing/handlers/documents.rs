//! The handlers for stored documents.

use std::time::{SystemTime, UNIX_EPOCH};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use http::HeaderValue;
use serde_json::{Map, Value, json};

use super::account::KEY_ID;
use super::incoming::{Incoming, Outcome, time};
use crate::testing::pdf;
use crate::testing::response::{ApiError, FakeResponse};
use crate::testing::spec::sample;
use crate::testing::state::{State, StoredDocument};
use crate::types::{
    Document, DocumentProof, ErrorCode, ImageFormat, IntegrityMatches, IntegrityRequest,
    PageFormat, PresignedUrl, Thumbnail, Thumbnails, ThumbnailsRequest,
};

pub(in crate::testing) const DOWNLOAD_PATH: &str = "/storage/{id}/document.pdf";

/// The API's default thumbnail width, in pixels.
const THUMBNAIL_WIDTH: u32 = 400;

pub(super) fn get(state: &mut State, incoming: &Incoming<'_>) -> Outcome {
    Ok(FakeResponse::json(&descriptor(state, stored(state, incoming)?)))
}

pub(super) fn delete(state: &mut State, incoming: &Incoming<'_>) -> Outcome {
    let index = index(state, incoming)?;
    state.documents[index].is_deleted = true;
    Ok(FakeResponse::no_content())
}

pub(super) fn preview(state: &mut State, incoming: &Incoming<'_>) -> Outcome {
    let document = stored(state, incoming)?;
    let text = pdf::lines(&document.document_id, &document.request)
        .join("\n")
        .replace('&', "&amp;")
        .replace('<', "&lt;");
    let mut response = FakeResponse::new(
        "text/html; charset=utf-8",
        format!("<!doctype html><meta charset=utf-8><pre>{text}</pre>"),
    );
    response.headers.insert("x-document-page-count", document.page_count.into());
    response
        .headers
        .insert("content-security-policy", HeaderValue::from_static("default-src 'none'"));
    Ok(response)
}

/// Returns thumbnails that are each one white pixel, whatever size the response declares.
pub(super) fn thumbnails(state: &mut State, incoming: &Incoming<'_>) -> Outcome {
    let page_count = stored(state, incoming)?.page_count;
    let options = incoming.body::<ThumbnailsRequest>()?.thumbnails.unwrap_or_default();
    let width = options.width.unwrap_or(THUMBNAIL_WIDTH);
    let (media, image): (_, &[u8]) = match options.format {
        Some(ImageFormat::Png) => ("image/png", include_bytes!("blank.png")),
        Some(ImageFormat::Webp) => ("image/webp", include_bytes!("blank.webp")),
        _ => ("image/jpeg", include_bytes!("blank.jpeg")),
    };
    let mut pages: Vec<_> = options.pages.iter().map(|&page| page as usize).collect();
    if pages.is_empty() {
        pages.extend(1..=page_count);
    }
    if pages.iter().any(|page| *page > page_count) {
        return Err(ApiError::invalid("pages", "must be pages of the document, counted from 1"));
    }
    // A4 is 210 by 297 mm.
    let height = width.saturating_mul(297) / 210;
    let thumbnails = pages.into_iter().map(|page| Thumbnail {
        page: page as u32,
        width,
        height,
        content_type: media.to_owned(),
        data: image.to_vec().into(),
        ..sample()
    });
    Ok(FakeResponse::json(&Thumbnails { thumbnails: thumbnails.collect(), ..sample() }))
}

pub(super) fn proof(state: &mut State, incoming: &Incoming<'_>) -> Outcome {
    let proof = summary(stored(state, incoming)?);
    let [header, payload] = [json!({ "alg": "none" }), json!(proof)]
        .map(|part| URL_SAFE_NO_PAD.encode(part.to_string()));
    Ok(FakeResponse::json(&DocumentProof {
        proof,
        jws: format!("{header}.{payload}."),
        ..sample()
    }))
}

pub(super) fn verify(state: &mut State, incoming: &Incoming<'_>) -> Outcome {
    let IntegrityRequest { sha256, .. } = incoming.body()?;
    let own = state.documents.iter().filter(|it| it.organization == incoming.organization);
    let matches = own.filter(|document| !document.is_deleted && document.sha256 == sha256);
    Ok(FakeResponse::json(&IntegrityMatches {
        matches: matches.map(summary).collect(),
        ..sample()
    }))
}

/// Serves a PDF to anyone who has a valid link, because the storage does not check organizations.
pub(in crate::testing) fn download(state: &State, id: &str, query: &str) -> Outcome {
    let (generation, expiry) = query.split_once('.').unwrap_or_default();
    let has_expired = expiry.parse().map_or(true, |at: u128| at <= millis(SystemTime::now()));
    if generation != signature(state) || (state.is_strict && has_expired) {
        return Err(ErrorCode::Forbidden.into());
    }
    let index = *state.by_id.get(id).ok_or(ErrorCode::DocumentNotFound)?;
    Ok(FakeResponse::new("application/pdf", unless_deleted(&state.documents[index])?.pdf.clone()))
}

/// Returns the index of the requested document in `state.documents`.
fn index(state: &State, incoming: &Incoming<'_>) -> Result<usize, ErrorCode> {
    let index = *state.by_id.get(incoming.parameter).ok_or(ErrorCode::DocumentNotFound)?;
    let is_own = state.documents[index].organization == incoming.organization;
    if is_own { Ok(index) } else { Err(ErrorCode::Forbidden) }
}

fn stored<'a>(state: &'a State, incoming: &Incoming<'_>) -> Result<&'a StoredDocument, ErrorCode> {
    unless_deleted(&state.documents[index(state, incoming)?])
}

fn unless_deleted(document: &StoredDocument) -> Result<&StoredDocument, ErrorCode> {
    if document.is_deleted { Err(ErrorCode::DocumentGone) } else { Ok(document) }
}

pub(super) fn descriptor(state: &State, document: &StoredDocument) -> Document {
    let StoredDocument { document_id: id, request, .. } = document;
    let expiry = SystemTime::now() + state.link_lifetime;
    let query = format!("{}.{}", signature(state), millis(expiry));
    let link = format!("{}{}?{query}", state.url, DOWNLOAD_PATH.replace("{id}", id));
    Document {
        document_id: id.clone(),
        organization_id: document.organization.clone(),
        project_id: Some(format!("prj_{}", request.project)),
        project_slug: Some(request.project.clone()),
        template_id: Some(format!("tpl_{}", request.template)),
        template_slug: Some(request.template.clone()),
        environment: document.environment.clone(),
        api_key_id: Some(KEY_ID.to_owned()),
        created_at: time(document.created_at),
        page_count: document.page_count as u32,
        size_bytes: document.pdf.len() as u64,
        format: request.format.clone().unwrap_or(PageFormat::A4),
        orientation: request.orientation.clone(),
        locale: request.locale.clone(),
        metadata: request.metadata.iter().map(|(name, it)| (name.clone(), json!(it))).collect(),
        presigned_pdf_url: PresignedUrl::new(link),
        expires_at: time(expiry),
        sha256: Some(document.sha256.clone()),
        ..sample()
    }
}

/// Returns made-up fields for a proof or an integrity match, because the spec defines none.
fn summary(document: &StoredDocument) -> Map<String, Value> {
    let fields = [("documentId", &document.document_id), ("sha256", &document.sha256)];
    fields.into_iter().map(|(name, value)| (name.to_owned(), json!(value))).collect()
}

fn signature(state: &State) -> String {
    format!("signature=fake-{}", state.link_generation)
}

fn millis(time: SystemTime) -> u128 {
    time.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis()
}
