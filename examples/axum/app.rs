//! The routes. Add your own access control.
//!
//! `/invoices/{number}` shows how to render for a browser. The other routes are the ones that the
//! vendor's SDK contract requires of an example app.

use axum::extract::{Path, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use polipage::types::RenderRequest;
use polipage::{CancellationToken, Client, Data, Error, ErrorKind, PdfResponse, PdfStream};
use serde_json::json;

#[derive(Clone)]
struct App {
    client: Client,
    /// The token that is cancelled when the process receives a shutdown signal.
    stop: CancellationToken,
}

pub(crate) fn router(client: Client, stop: CancellationToken) -> Router {
    Router::new()
        .route("/invoices/{number}", get(invoice))
        .route("/render/pdf", get(|State(app)| sample(app, "welcome")))
        .route("/errors/not-found", get(|State(app)| sample(app, "does-not-exist")))
        .route("/documents/{id}", get(redirect_to_pdf))
        .with_state(App { client, stop })
}

async fn invoice(State(app): State<App>, Path(number): Path<u64>) -> Result<PdfResponse, AppError> {
    let data = Data::new(&json!({ "name": "World", "number": number }))?;
    let request = RenderRequest::new("getting-started", "welcome", data);
    let document = app
        .client
        .render(&request)
        // The key identifies the invoice rather than the request, so a second click is not billed,
        // even if the browser abandoned the first.
        .idempotency_key(format!("invoice-{number}"))
        // During a deploy, the attempt in flight finishes, and no new attempt starts.
        .stop_on(app.stop)
        .await?;
    // The PDF is streamed chunk by chunk, so memory use does not depend on its size.
    let pdf = app.client.download(&document).stream().await?;
    Ok(pdf.inline(format!("Invoice № {number}.pdf")))
}

/// Renders a new document on each visit, because the vendor's contract requires a generated key here.
async fn sample(app: App, template: &str) -> Result<PdfStream, AppError> {
    let data = Data::new(&json!({ "name": "World" }))?;
    let request = RenderRequest::new("getting-started", template, data);
    let document = app.client.render(&request).stop_on(app.stop).await?;
    Ok(app.client.download(&document).stream().await?)
}

async fn redirect_to_pdf(
    State(app): State<App>,
    Path(id): Path<String>,
) -> Result<Response, AppError> {
    let document = app.client.get_document(&id).await?;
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
        eprintln!("{error}");
        let (status, code, message) = match error.status().map(|status| status.as_u16()) {
            // These statuses concern our own API key, plan or rate limit, which the visitor cannot fix.
            Some(401..=403 | 429) => {
                (StatusCode::SERVICE_UNAVAILABLE, "unavailable", "PDFs are not available right now")
            }
            _ => (status_of(&error), error.code(), error.message()),
        };
        let body = json!({
            "code": code,
            "message": if error.kind() == ErrorKind::Ledger { "Try again later" } else { message },
            "status": status.as_u16(),
            "requestId": error.request_id(),
        });
        (status, Json(body)).into_response()
    }
}

fn status_of(error: &Error) -> StatusCode {
    match (error.kind(), error.status()) {
        (ErrorKind::Api, Some(status)) if !status.is_redirection() => status,
        (ErrorKind::Network | ErrorKind::Aborted | ErrorKind::Ledger, _) => {
            StatusCode::SERVICE_UNAVAILABLE
        }
        (ErrorKind::Conflict | ErrorKind::InDoubt, _) => StatusCode::CONFLICT,
        (ErrorKind::Timeout, _) => StatusCode::GATEWAY_TIMEOUT,
        (ErrorKind::InvalidOptions, _) => StatusCode::BAD_REQUEST,
        _ => StatusCode::BAD_GATEWAY,
    }
}
