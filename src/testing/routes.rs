//! What each operation of the fake API does.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use chrono::{DateTime, SecondsFormat, Utc};
use http::{HeaderValue, Method};
use percent_encoding::percent_decode_str;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::answer::{Answer, Refusal};
use super::fault::DOWNLOAD;
use super::pdf;
use super::state::{SentRequest, State, StoredDocument};
use crate::generated::methods as api;
use crate::runtime::Operation;
use crate::types::{
    Blob, ErrorCode, FileEncoding, ImageFormat, IntegrityRequest, Orientation, PageFormat,
    PublishRequest, RenderRequest, ThumbnailsRequest,
};

type Outcome = Result<Answer, Refusal>;

pub(super) struct Route {
    method: Method,
    pub(super) operation: &'static Operation,
    pub(super) handler: fn(&mut State, &Incoming<'_>) -> Outcome,
}

pub(super) struct Incoming<'a> {
    pub(super) request: &'a SentRequest,
    /// The path parameter, decoded. No route has two.
    pub(super) parameter: &'a str,
    pub(super) query: &'a str,
    pub(super) environment: &'a str,
}

const fn route(
    method: Method,
    operation: &'static Operation,
    handler: fn(&mut State, &Incoming<'_>) -> Outcome,
) -> Route {
    Route { method, operation, handler }
}

pub(super) static ROUTES: [Route; 10] = [
    route(Method::POST, &api::RENDER, render),
    route(Method::GET, &api::GET_DOCUMENT, get_document),
    route(Method::DELETE, &api::DELETE_DOCUMENT, delete_document),
    route(Method::GET, &api::PREVIEW_DOCUMENT, preview),
    route(Method::POST, &api::CREATE_THUMBNAILS, thumbnails),
    route(Method::GET, &api::GET_DOCUMENT_PROOF, proof),
    route(Method::POST, &api::VERIFY_INTEGRITY, verify),
    route(Method::GET, &api::GET_ME, me),
    route(Method::POST, &api::PUBLISH_PROJECT, publish),
    route(
        Method::GET,
        &Operation {
            id: DOWNLOAD,
            path: "/storage/{id}/document.pdf",
            stores: false,
            replay: None,
        },
        download,
    ),
];

/// The route of a request, and its path parameter.
pub(super) fn find(method: &Method, path: &str) -> Option<(&'static Route, String)> {
    ROUTES.iter().filter(|route| route.method == method).find_map(|route| {
        let Some((before, rest)) = route.operation.path.split_once('{') else {
            return (route.operation.path == path).then(|| (route, String::new()));
        };
        let parameter = path.strip_prefix(before)?.strip_suffix(rest.split_once('}')?.1)?;
        let is_one_segment = !parameter.is_empty() && !parameter.contains('/');
        is_one_segment
            .then(|| (route, percent_decode_str(parameter).decode_utf8_lossy().into_owned()))
    })
}

fn render(state: &mut State, incoming: &Incoming<'_>) -> Outcome {
    let request = checked_render(incoming)?;
    let key = incoming.request.idempotency_key();
    let is_twin =
        |document: &&StoredDocument| key.is_some() && document.idempotency_key.as_deref() == key;
    if let Some(twin) = state.deduplicates.then(|| state.documents.iter().find(is_twin)).flatten() {
        return Ok(Answer::json(&descriptor(state, twin)));
    }

    // Random, so that a ledger from an earlier run never names a document of this one.
    let id = format!("doc_{:016x}", rand::random::<u64>());
    let (pdf, page_count) = pdf::write(&id, &request);
    let document = StoredDocument {
        document_id: id,
        request,
        idempotency_key: key.map(str::to_owned),
        sha256: hex::encode(Sha256::digest(&pdf)),
        pdf: pdf.into_boxed_slice().into(),
        is_deleted: false,
        environment: incoming.environment.to_owned(),
        created_at: SystemTime::now(),
        page_count,
    };
    let mut answer = descriptor(state, &document);
    answer["diagnostics"] = json!([]);
    state.by_id.insert(document.document_id.clone(), state.documents.len());
    state.documents.push(document);
    Ok(Answer::json(&answer))
}

fn checked_render(incoming: &Incoming<'_>) -> Result<RenderRequest, Refusal> {
    const FIELDS: [&str; 8] = [
        "project",
        "template",
        "data",
        "format",
        "orientation",
        "locale",
        "metadata",
        "environment",
    ];
    let fields: BTreeMap<String, Box<RawValue>> = parse(incoming)?;
    if let Some(unknown) = fields.keys().find(|field| !FIELDS.contains(&field.as_str())) {
        return Err(Refusal::invalid(unknown, "is not a field of a render"));
    }
    let request: RenderRequest = parse(incoming)?;
    match &request {
        RenderRequest { project, .. } if project.is_empty() => {
            Err(ErrorCode::ProjectRequiredForDocument.into())
        }
        RenderRequest { template, .. } if template.is_empty() => {
            Err(ErrorCode::MissingTemplateSlug.into())
        }
        RenderRequest { format: Some(PageFormat::Unrecognized(_)), .. } => {
            Err(Refusal::invalid("format", "is not known"))
        }
        RenderRequest { orientation: Some(Orientation::Unrecognized(_)), .. } => {
            Err(Refusal::invalid("orientation", "is not known"))
        }
        RenderRequest { environment: Some(name), .. } if name != incoming.environment => {
            Err(ErrorCode::EnvironmentMismatch.into())
        }
        _ => Ok(request),
    }
}

fn get_document(state: &mut State, incoming: &Incoming<'_>) -> Outcome {
    Ok(Answer::json(&descriptor(state, stored(state, incoming)?)))
}

fn delete_document(state: &mut State, incoming: &Incoming<'_>) -> Outcome {
    let place = state.by_id.get(incoming.parameter).ok_or(ErrorCode::DocumentNotFound)?;
    state.documents[*place].is_deleted = true;
    Ok(Answer::no_content())
}

fn preview(state: &mut State, incoming: &Incoming<'_>) -> Outcome {
    let document = stored(state, incoming)?;
    let text = pdf::lines(&document.document_id, &document.request)
        .join("\n")
        .replace('&', "&amp;")
        .replace('<', "&lt;");
    let mut answer = Answer::new(
        "text/html; charset=utf-8",
        format!("<!doctype html><meta charset=utf-8><pre>{text}</pre>"),
    );
    answer.headers.insert("x-document-page-count", document.page_count.into());
    answer
        .headers
        .insert("content-security-policy", HeaderValue::from_static("default-src 'none'"));
    Ok(answer)
}

/// Each image is one white pixel, whatever size the answer gives it.
fn thumbnails(state: &mut State, incoming: &Incoming<'_>) -> Outcome {
    let page_count = stored(state, incoming)?.page_count;
    let options = parse::<ThumbnailsRequest>(incoming)?.thumbnails.unwrap_or_default();
    let (format, width) =
        (options.format.unwrap_or(ImageFormat::Jpeg), options.width.unwrap_or(400));
    let image: &[u8] = match format {
        ImageFormat::Jpeg => include_bytes!("blank.jpeg"),
        ImageFormat::Png => include_bytes!("blank.png"),
        ImageFormat::Webp => include_bytes!("blank.webp"),
        _ => return Err(Refusal::invalid("format", "is not known")),
    };
    let mut pages: Vec<_> = options.pages.iter().map(|&page| page as usize).collect();
    if pages.is_empty() {
        pages.extend(1..=page_count);
    }
    if !(50..=2000).contains(&width) {
        return Err(Refusal::invalid("width", "must be from 50 to 2000"));
    } else if options.quality.is_some_and(|quality| !(1..=100).contains(&quality)) {
        return Err(Refusal::invalid("quality", "must be from 1 to 100"));
    } else if pages.iter().any(|page| !(1..=page_count).contains(page)) {
        return Err(Refusal::invalid("pages", "must be pages of the document, counted from 1"));
    }
    let thumbnail = |page| {
        json!({
            "page": page, "width": width, "height": width * 297 / 210,
            "contentType": format!("image/{format}"), "data": Blob::encode(image),
        })
    };
    Ok(Answer::json(&json!({ "thumbnails": pages.into_iter().map(thumbnail).collect::<Value>() })))
}

fn proof(state: &mut State, incoming: &Incoming<'_>) -> Outcome {
    let proof = summary(stored(state, incoming)?);
    let [header, payload] = [json!({ "alg": "none" }), proof.clone()]
        .map(|part| URL_SAFE_NO_PAD.encode(part.to_string()));
    Ok(Answer::json(&json!({ "proof": proof, "jws": format!("{header}.{payload}.") })))
}

fn verify(state: &mut State, incoming: &Incoming<'_>) -> Outcome {
    let IntegrityRequest { sha256, .. } = parse(incoming)?;
    let matches =
        state.documents.iter().filter(|document| !document.is_deleted && document.sha256 == sha256);
    Ok(Answer::json(&json!({ "matches": matches.map(summary).collect::<Value>() })))
}

fn me(_: &mut State, incoming: &Incoming<'_>) -> Outcome {
    let (environment, prefix) = (incoming.environment, format!("pp_{}_", incoming.environment));
    Ok(Answer::json(&json!({
        "auth": {
            "mode": "api-key", "keyType": "service", "environment": environment, "role": null,
        },
        "user": null,
        "key": {
            "id": "key_fake", "name": "Fake", "prefix": prefix, "preview": "…",
            "createdAt": time(SystemTime::UNIX_EPOCH), "lastUsedAt": null,
        },
        "org": {
            "id": "org_fake", "slug": "fake", "name": "Fake", "tier": "fake",
            "lifecycleStatus": "active",
        },
    })))
}

fn publish(state: &mut State, incoming: &Incoming<'_>) -> Outcome {
    let request: PublishRequest = parse(incoming)?;
    let mut total_bytes = 0;
    for file in &request.files {
        total_bytes += match file.encoding {
            FileEncoding::Utf8 => file.content.len(),
            _ => STANDARD
                .decode(&file.content)
                .map_err(|_| Refusal::invalid("files", "has bad base64"))?
                .len(),
        };
    }
    Ok(Answer::json(&json!({
        "environment": request.environment,
        "project": incoming.parameter,
        "publishedAt": time(SystemTime::now()),
        "bundleHash": hex::encode(Sha256::digest(json!(request.files).to_string())),
        "logId": format!("log_{}", state.requests.len() + 1),
        "fileCount": request.files.len(),
        "totalBytes": total_bytes,
    })))
}

fn download(state: &mut State, incoming: &Incoming<'_>) -> Outcome {
    if incoming.query != signature(state) {
        return Err(ErrorCode::Forbidden.into());
    }
    Ok(Answer::new("application/pdf", stored(state, incoming)?.pdf.clone()))
}

fn parse<T: DeserializeOwned>(incoming: &Incoming<'_>) -> Result<T, Refusal> {
    serde_json::from_slice(&incoming.request.body)
        .map_err(|error| Refusal::invalid("body", &error.to_string()))
}

fn stored<'a>(state: &'a State, incoming: &Incoming<'_>) -> Result<&'a StoredDocument, ErrorCode> {
    let document = &state.documents
        [*state.by_id.get(incoming.parameter).ok_or(ErrorCode::DocumentNotFound)?];
    if document.is_deleted { Err(ErrorCode::DocumentGone) } else { Ok(document) }
}

fn descriptor(state: &State, document: &StoredDocument) -> Value {
    let StoredDocument { document_id: id, request, .. } = document;
    json!({
        "documentId": id,
        "organizationId": "org_fake",
        "projectId": format!("prj_{}", request.project),
        "projectSlug": request.project,
        "templateId": format!("tpl_{}", request.template),
        "templateSlug": request.template,
        "environment": document.environment,
        "apiKeyId": "key_fake",
        "createdAt": time(document.created_at),
        "pageCount": document.page_count,
        "sizeBytes": document.pdf.len(),
        "format": request.format.as_ref().unwrap_or(&PageFormat::A4),
        "orientation": request.orientation,
        "locale": request.locale,
        "metadata": request.metadata,
        "presignedPdfUrl": format!("{}/storage/{id}/document.pdf?{}", state.url, signature(state)),
        "expiresAt": time(SystemTime::now() + Duration::from_mins(15)),
        "sha256": document.sha256,
    })
}

/// The real fields of a proof and of a match are not public. These are made up.
fn summary(document: &StoredDocument) -> Value {
    json!({ "documentId": document.document_id, "sha256": document.sha256 })
}

fn signature(state: &State) -> String {
    format!("signature=fake-{}", state.link_generation)
}

fn time(time: SystemTime) -> String {
    DateTime::<Utc>::from(time).to_rfc3339_opts(SecondsFormat::Millis, true)
}
