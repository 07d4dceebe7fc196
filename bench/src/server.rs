//! A server that does as little as it can, so that the clients' costs dominate.

use std::convert::Infallible;
use std::iter;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::Result;
use axum::Router;
use axum::body::{Body, Bytes};
use axum::extract::DefaultBodyLimit;
use axum::http::StatusCode;
use axum::response::IntoResponse;
use axum::routing::{get, post};
use axum::serve::ListenerExt;
use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::stream;
use serde::{Deserialize, Serialize};
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::link::{self, Protocol, Tls};
use crate::window::Window;

pub const THUMBNAILS: usize = 20;
pub const THUMBNAIL_BYTES: usize = 200_000;
const CHUNK: usize = 100_000;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Config {
    /// The size of the PDF, which must be at most 100,000 or a multiple of 100,000.
    pub pdf_bytes: usize,
    pub has_sha256: bool,
    /// The rate limit in renders per second, and whether the window is fixed rather than sliding.
    pub limit: Option<(usize, bool)>,
    /// Whether every render gets a 503.
    pub is_down: bool,
    pub protocol: Protocol,
    pub round_trip: Duration,
}

pub async fn serve(config: Config, certificate: &Path) -> Result<()> {
    let listener = link::listen()?;
    let mut address = listener.local_addr()?;
    if !config.round_trip.is_zero() {
        address = link::delay(address, config.round_trip)?;
    }
    let url = format!(
        "{}://{address}",
        if config.protocol == Protocol::Plain { "http" } else { "https" }
    );

    let chunk: Bytes = b"%PDF-".iter().copied().cycle().take(config.pdf_bytes.min(CHUNK)).collect();
    let chunks = iter::repeat_n(chunk, config.pdf_bytes.div_ceil(CHUNK));
    let sha256 = config.has_sha256.then(|| {
        let mut hash = Sha256::new();
        chunks.clone().for_each(|chunk| hash.update(&chunk));
        hex::encode(hash.finalize())
    });
    let document = json!({
        "documentId": "doc_5k2m", "organizationId": "org_81", "environment": "sandbox",
        "projectId": "7c9e6679-7425-40de-944b-e07fc1f90ae7", "projectSlug": "billing",
        "templateId": "16fd2706-8baf-433b-82eb-8c7fada847da", "templateSlug": "invoice",
        "apiKeyId": "886313e1-3b8a-5372-9b90-0c9aee199e5d", "format": "A4", "orientation": "portrait", "locale": "en-GB",
        "createdAt": "2026-11-30T23:10:04.120Z", "expiresAt": "2026-11-30T23:25:04.120Z",
        "pageCount": 2, "sizeBytes": config.pdf_bytes, "metadata": {},
        "diagnostics": [], "sha256": sha256,
        "presignedPdfUrl": format!("{url}/pdf?signature={}", "5".repeat(64)),
    });
    let image = BASE64_STANDARD
        .encode((0..THUMBNAIL_BYTES).map(|n| (n * 31 % 251) as u8).collect::<Vec<_>>());
    let thumbnail = json!({ "page": 1, "width": 400, "height": 566, "contentType": "image/png", "data": image });
    let thumbnails = json!({ "thumbnails": vec![thumbnail; THUMBNAILS] });
    let [document, thumbnails] = [document, thumbnails].map(|json| {
        (
            [("content-type", "application/json"), ("x-request-id", "req_1")],
            Bytes::from(json.to_string()),
        )
    });

    let (start, renders) = (Instant::now(), Arc::new(AtomicUsize::new(0)));
    let window = config.limit.map(|(limit, is_fixed)| {
        (limit, Arc::new(Mutex::new(Window::new(1.0, is_fixed.then_some(0.0)))))
    });
    let counter = Arc::clone(&renders);
    let render = async move |_: Bytes| {
        counter.fetch_add(1, Ordering::Relaxed);
        let now = start.elapsed().as_secs_f64();
        if config.is_down {
            (StatusCode::SERVICE_UNAVAILABLE, r#"{"error":"ORGANIZATION_MIGRATING"}"#)
                .into_response()
        } else if window
            .is_some_and(|(limit, window)| window.lock().unwrap().admit(now, limit).is_err())
        {
            (
                StatusCode::TOO_MANY_REQUESTS,
                [("retry-after", "1")],
                r#"{"error":"RATE_LIMIT_EXCEEDED"}"#,
            )
                .into_response()
        } else {
            document.into_response()
        }
    };
    let pdf = async move || {
        (
            [("content-length", config.pdf_bytes)],
            Body::from_stream(stream::iter(chunks.map(Ok::<_, Infallible>))),
        )
    };
    let router = Router::new()
        .route("/v1/render", post(render))
        .route("/v1/documents/{id}/thumbnails", post(async move |_: Bytes| thumbnails))
        .route("/pdf", get(pdf))
        .route("/renders", get(async move || renders.load(Ordering::Relaxed).to_string()))
        .layer(DefaultBodyLimit::disable());
    if config.protocol == Protocol::Plain {
        println!("{url}");
        return Ok(
            axum::serve(listener.tap_io(|socket| _ = socket.set_nodelay(true)), router).await?
        );
    }
    let listener = Tls::start(listener, config.protocol, certificate)?;
    println!("{url}");
    Ok(axum::serve(listener, router).await?)
}
