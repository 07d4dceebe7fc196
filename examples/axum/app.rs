//! The routes that the vendor's contract asks of an example app. Add your own access control.

use axum::body::Body;
use axum::extract::{Path, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use polipage::types::RenderRequest;
use polipage::{Client, Data, Error, ErrorKind};
use serde_json::json;

pub(crate) fn router(client: Client) -> Router {
    Router::new()
        .route("/render/pdf", get(|State(client)| stream_pdf(client, "welcome")))
        .route("/errors/not-found", get(|State(client)| stream_pdf(client, "does-not-exist")))
        .route("/documents/{id}", get(redirect_to_pdf))
        .with_state(client)
}

/// Passes the PDF on chunk by chunk, so its size costs no memory. If the download fails midway the
/// connection is cut, and the browser doesn't take half a file for a whole one.
async fn stream_pdf(client: Client, template: &str) -> Result<Response, AppError> {
    let request =
        RenderRequest::new("getting-started", template, Data::new(&json!({ "name": "World" }))?);
    let document = client.render(&request).await?;
    let chunks = client.download(&document).stream().await?;
    let headers =
        [(header::CONTENT_TYPE, "application/pdf"), (header::CACHE_CONTROL, "private, no-store")];
    Ok((headers, Body::from_stream(chunks)).into_response())
}

async fn redirect_to_pdf(
    State(client): State<Client>,
    Path(id): Path<String>,
) -> Result<Response, AppError> {
    let document = client.get_document(&id).await?;
    Ok((StatusCode::FOUND, [(header::LOCATION, document.presigned_pdf_url.as_str())])
        .into_response())
}

struct AppError(Error);

impl From<Error> for AppError {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl IntoResponse for AppError {
    fn into_response(self) -> Response {
        let Self(error) = self;
        let status = match (error.kind(), error.status()) {
            (ErrorKind::Api, Some(status)) if !status.is_redirection() => status,
            (ErrorKind::Network, _) => StatusCode::SERVICE_UNAVAILABLE,
            (ErrorKind::Timeout, _) => StatusCode::GATEWAY_TIMEOUT,
            (ErrorKind::InvalidOptions, _) => StatusCode::BAD_REQUEST,
            _ => StatusCode::BAD_GATEWAY,
        };
        let body = json!({
            "code": error.code(),
            "message": error.message(),
            "status": status.as_u16(),
            "requestId": error.request_id(),
        });
        (status, Json(body)).into_response()
    }
}
