// Generated from openapi/poli-page.yaml by `cargo xtask codegen`. Do not edit.

//! One public method for each operation.
#![allow(clippy::all, deprecated, unused_imports)]
use super::{markers, operations, types};
use crate::binding::{self, Binding};
use crate::client::{Call, Client, Page, Paging};
use crate::runtime::policy::{CodeFacts, Codes};
use crate::runtime::{Conventions, Credentials, Operation, Stores};

pub(crate) const DEFAULT_BASE_URL: &str = "https://api.poli.page";

/// How the key is sent to a route that is not in the spec.
pub(crate) const USUAL_CREDENTIALS: Credentials = Credentials::Bearer;

pub(crate) static CONVENTIONS: Conventions = Conventions {
    error_code: &["/code", "/error"],
    error_message: &["/detail", "/title", "/message"],
    error_issues: &["/issues"],
    error_request_id: &["/requestId"],
    code_if_not_json: Some("INTERNAL_ERROR"),
    request_id_header: Some("x-request-id"),
    key_formats: &[("pp_", "_")],
    key_hex_digits: Some(32),
    unbilled_environment: Some("sandbox"),
};

pub(crate) const ERROR_CODES: Codes = Codes(
    &[
        (
            "CLIENT_VERSION_UNSUPPORTED",
            CodeFacts {
                is_never_retried: false,
                before_any_work: &[],
                stops_batch: true,
                is_per_document: false,
            },
        ),
        (
            "ENVIRONMENT_MISMATCH",
            CodeFacts {
                is_never_retried: false,
                before_any_work: &[],
                stops_batch: true,
                is_per_document: false,
            },
        ),
        (
            "ENVIRONMENT_NOT_FOUND",
            CodeFacts {
                is_never_retried: false,
                before_any_work: &[],
                stops_batch: true,
                is_per_document: false,
            },
        ),
        (
            "FORBIDDEN",
            CodeFacts {
                is_never_retried: false,
                before_any_work: &[],
                stops_batch: false,
                is_per_document: true,
            },
        ),
        (
            "MISSING_ORG_CONTEXT",
            CodeFacts {
                is_never_retried: false,
                before_any_work: &[],
                stops_batch: true,
                is_per_document: false,
            },
        ),
        (
            "MISSING_TEMPLATE_SLUG",
            CodeFacts {
                is_never_retried: false,
                before_any_work: &[],
                stops_batch: true,
                is_per_document: false,
            },
        ),
        (
            "NOT_FOUND",
            CodeFacts {
                is_never_retried: false,
                before_any_work: &[],
                stops_batch: true,
                is_per_document: false,
            },
        ),
        (
            "ORGANIZATION_MIGRATING",
            CodeFacts {
                is_never_retried: false,
                before_any_work: &[503],
                stops_batch: false,
                is_per_document: false,
            },
        ),
        (
            "ORGANIZATION_PURGED",
            CodeFacts {
                is_never_retried: false,
                before_any_work: &[],
                stops_batch: true,
                is_per_document: false,
            },
        ),
        (
            "OVERAGE_CAP_EXCEEDED",
            CodeFacts {
                is_never_retried: true,
                before_any_work: &[],
                stops_batch: true,
                is_per_document: false,
            },
        ),
        (
            "PROJECT_NOT_FOUND",
            CodeFacts {
                is_never_retried: false,
                before_any_work: &[],
                stops_batch: true,
                is_per_document: false,
            },
        ),
        (
            "PROJECT_NOT_IN_ENVIRONMENT",
            CodeFacts {
                is_never_retried: false,
                before_any_work: &[],
                stops_batch: true,
                is_per_document: false,
            },
        ),
        (
            "PROJECT_REQUIRED_FOR_DOCUMENT",
            CodeFacts {
                is_never_retried: false,
                before_any_work: &[],
                stops_batch: true,
                is_per_document: false,
            },
        ),
        (
            "PUBLISH_IN_PROGRESS",
            CodeFacts {
                is_never_retried: false,
                before_any_work: &[503, 409],
                stops_batch: false,
                is_per_document: false,
            },
        ),
        (
            "QUOTA_EXCEEDED",
            CodeFacts {
                is_never_retried: true,
                before_any_work: &[],
                stops_batch: true,
                is_per_document: false,
            },
        ),
        (
            "STORAGE_ACCESS_DENIED",
            CodeFacts {
                is_never_retried: true,
                before_any_work: &[],
                stops_batch: true,
                is_per_document: false,
            },
        ),
        (
            "TEMPLATE_HTML_MISSING",
            CodeFacts {
                is_never_retried: false,
                before_any_work: &[],
                stops_batch: true,
                is_per_document: false,
            },
        ),
        (
            "TEMPLATE_NOT_FOUND",
            CodeFacts {
                is_never_retried: false,
                before_any_work: &[],
                stops_batch: true,
                is_per_document: false,
            },
        ),
        (
            "TEMPLATE_UNSAFE",
            CodeFacts {
                is_never_retried: false,
                before_any_work: &[],
                stops_batch: true,
                is_per_document: false,
            },
        ),
    ],
);

static GET_DOCUMENT: Operation = Operation {
    id: "get_document",
    path: "/v1/documents/{id}",
    stores: Stores::Never,
    credentials: Credentials::Bearer,
    replay: None,
};

static DELETE_DOCUMENT: Operation = Operation {
    id: "delete_document",
    path: "/v1/documents/{id}",
    stores: Stores::Never,
    credentials: Credentials::Bearer,
    replay: None,
};

static PREVIEW_DOCUMENT: Operation = Operation {
    id: "preview_document",
    path: "/v1/documents/{id}/preview",
    stores: Stores::Never,
    credentials: Credentials::Bearer,
    replay: None,
};

static GET_DOCUMENT_PROOF: Operation = Operation {
    id: "get_document_proof",
    path: "/v1/documents/{id}/proof",
    stores: Stores::Never,
    credentials: Credentials::Bearer,
    replay: None,
};

static CREATE_THUMBNAILS: Operation = Operation {
    id: "create_thumbnails",
    path: "/v1/documents/{id}/thumbnails",
    stores: Stores::EachTime,
    credentials: Credentials::Bearer,
    replay: None,
};

static VERIFY_INTEGRITY: Operation = Operation {
    id: "verify_integrity",
    path: "/v1/integrity/verify",
    stores: Stores::Never,
    credentials: Credentials::Bearer,
    replay: None,
};

static GET_ME: Operation = Operation {
    id: "get_me",
    path: "/v1/me",
    stores: Stores::Never,
    credentials: Credentials::Bearer,
    replay: None,
};

static PUBLISH_PROJECT: Operation = Operation {
    id: "publish_project",
    path: "/v1/projects/{project}/publish",
    stores: Stores::EachTime,
    credentials: Credentials::Bearer,
    replay: None,
};

static RENDER: Operation = Operation {
    id: "render",
    path: "/v1/render",
    stores: Stores::EachTime,
    credentials: Credentials::Bearer,
    replay: Some(crate::runtime::Replay {
        operation: &GET_DOCUMENT,
        placeholder: "{id}",
        id: &[&["documentId"]],
        sha256: Some(&[&["sha256"]]),
        is_known_by_body: true,
    }),
};

/// The operations that have a `replay` link.
pub(crate) fn covered_by_the_ledger() -> Vec<&'static Operation> {
    vec![& RENDER]
}

/// The operations of the API. Each returns a [`Call`]: await it, or set its options first.
impl Client {
    /// Describes a stored document, with a fresh link to its PDF.
    ///
    /// Nothing is rendered. A document that was deleted or has expired gives `DOCUMENT_GONE`.
    ///
    /// - `id`: The document's id.
    ///
    /// Its responses may have the headers `X_REQUEST_ID`.
    ///
    /// `Error::body` reads its errors as `ErrorBody`.
    ///
    /// Sends `GET /v1/documents/{id}`.
    pub fn get_document<'a>(
        &'a self,
        id: &'a str,
    ) -> Call<'a, types::Document, markers::GetDocument> {
        Call::new(
            self,
            GET_DOCUMENT.id,
            move |scope| async move {
                let request = Binding::new(scope, &GET_DOCUMENT, &[])?;
                Ok(
                    operations::Client::new(request)
                        .send_get_document(&binding::segment("id", &id)?)
                        .await?
                        .0,
                )
            },
        )
    }

    /// Deletes a stored document.
    ///
    /// Deleting it a second time succeeds too.
    ///
    /// - `id`: The document's id.
    ///
    /// Its responses may have the headers `X_REQUEST_ID`.
    ///
    /// `Error::body` reads its errors as `ErrorBody`.
    ///
    /// Sends `DELETE /v1/documents/{id}`.
    pub fn delete_document<'a>(
        &'a self,
        id: &'a str,
    ) -> Call<'a, (), markers::DeleteDocument> {
        Call::new(
            self,
            DELETE_DOCUMENT.id,
            move |scope| async move {
                let request = Binding::new(scope, &DELETE_DOCUMENT, &[])?;
                Ok(
                    operations::Client::new(request)
                        .send_delete_document(&binding::segment("id", &id)?)
                        .await?
                        .0
                        .map(drop),
                )
            },
        )
    }

    /// Fetches a stored document as HTML.
    ///
    /// The number of pages comes in a header.
    ///
    /// - `id`: The document's id.
    ///
    /// Its responses may have the headers `CONTENT_SECURITY_POLICY`, `X_DOCUMENT_PAGE_COUNT`, `X_REQUEST_ID`.
    ///
    /// `Error::body` reads its errors as `ErrorBody`.
    ///
    /// Sends `GET /v1/documents/{id}/preview`.
    pub fn preview_document<'a>(
        &'a self,
        id: &'a str,
    ) -> Call<'a, crate::wire::Html, markers::PreviewDocument> {
        Call::new(
            self,
            PREVIEW_DOCUMENT.id,
            move |scope| async move {
                let request = Binding::new(scope, &PREVIEW_DOCUMENT, &[])?;
                Ok(
                    operations::Client::new(request)
                        .send_preview_document(&binding::segment("id", &id)?)
                        .await?
                        .decode(binding::html)?,
                )
            },
        )
    }

    /// Fetches the vendor's signed statement about a stored document.
    ///
    /// This SDK does not verify the signature. The response's shape is inferred.
    ///
    /// - `id`: The document's id.
    ///
    /// Its responses may have the headers `RETRY_AFTER`, `X_REQUEST_ID`.
    ///
    /// `Error::body` reads its errors as `ErrorBody`.
    ///
    /// Sends `GET /v1/documents/{id}/proof`.
    pub fn get_document_proof<'a>(
        &'a self,
        id: &'a str,
    ) -> Call<'a, types::DocumentProof, markers::GetDocumentProof> {
        Call::new(
            self,
            GET_DOCUMENT_PROOF.id,
            move |scope| async move {
                let request = Binding::new(scope, &GET_DOCUMENT_PROOF, &[])?;
                Ok(
                    operations::Client::new(request)
                        .send_get_document_proof(&binding::segment("id", &id)?)
                        .await?
                        .0,
                )
            },
        )
    }

    /// Makes images of a stored document's pages.
    ///
    /// Billed as a render, outside the sandbox. Only paid plans have them.
    ///
    /// - `id`: The document's id.
    ///
    /// Its responses may have the headers `RETRY_AFTER`, `X_REQUEST_ID`.
    ///
    /// `Error::body` reads its errors as `ErrorBody`.
    ///
    /// A ledger does not cover this call, since its result cannot be fetched again.
    ///
    /// Sends `POST /v1/documents/{id}/thumbnails`.
    pub fn create_thumbnails<'a>(
        &'a self,
        id: &'a str,
        body: &'a types::ThumbnailsRequest,
    ) -> Call<'a, types::Thumbnails, markers::CreateThumbnails> {
        Call::new(
            self,
            CREATE_THUMBNAILS.id,
            move |scope| async move {
                let request = Binding::new(scope, &CREATE_THUMBNAILS, &[])?
                    .json("application/json", &body)?;
                Ok(
                    operations::Client::new(request)
                        .send_create_thumbnails(&binding::segment("id", &id)?)
                        .await?
                        .0,
                )
            },
        )
    }

    /// Finds the stored documents that have a given SHA-256.
    ///
    /// A match shows that a PDF is, byte for byte, one that the API rendered.
    ///
    /// Its responses may have the headers `X_REQUEST_ID`.
    ///
    /// `Error::body` reads its errors as `ErrorBody`.
    ///
    /// Sends `POST /v1/integrity/verify`.
    pub fn verify_integrity<'a>(
        &'a self,
        body: &'a types::IntegrityRequest,
    ) -> Call<'a, types::IntegrityMatches, markers::VerifyIntegrity> {
        Call::new(
            self,
            VERIFY_INTEGRITY.id,
            move |scope| async move {
                let request = Binding::new(scope, &VERIFY_INTEGRITY, &[])?
                    .json("application/json", &body)?;
                Ok(operations::Client::new(request).send_verify_integrity().await?.0)
            },
        )
    }

    /// Returns the owner of this API key.
    ///
    /// A way to check a key, and its environment, without rendering.
    ///
    /// Its responses may have the headers `X_REQUEST_ID`.
    ///
    /// `Error::body` reads its errors as `ErrorBody`.
    ///
    /// Sends `GET /v1/me`.
    pub fn get_me<'a>(&'a self) -> Call<'a, types::Me, markers::GetMe> {
        Call::new(
            self,
            GET_ME.id,
            move |scope| async move {
                let request = Binding::new(scope, &GET_ME, &[])?;
                Ok(operations::Client::new(request).send_get_me().await?.0)
            },
        )
    }

    /// Replaces an environment's entire copy of a project.
    ///
    /// Only a service key may publish. A body may be 5 MiB, with 1,000 files and 4 MiB of assets.
    ///
    /// - `project`: The project's slug.
    ///
    /// Its responses may have the headers `X_REQUEST_ID`.
    ///
    /// `Error::body` reads its errors as `ErrorBody`.
    ///
    /// A ledger does not cover this call, since its result cannot be fetched again.
    ///
    /// Sends `POST /v1/projects/{project}/publish`.
    pub fn publish_project<'a>(
        &'a self,
        project: &'a str,
        body: &'a types::PublishRequest,
    ) -> Call<'a, types::Publication, markers::PublishProject> {
        Call::new(
            self,
            PUBLISH_PROJECT.id,
            move |scope| async move {
                let request = Binding::new(scope, &PUBLISH_PROJECT, &[])?
                    .json("application/json", &body)?;
                Ok(
                    operations::Client::new(request)
                        .send_publish_project(&binding::segment("project", &project)?)
                        .await?
                        .0,
                )
            },
        )
    }

    /// Renders a template and stores the PDF.
    ///
    /// Every render is billed, outside the sandbox. The response describes the document and links to it.
    ///
    /// As of API 0.10, a body may be 2 MB, a document 200 pages, and a key may send 120 requests
    /// per 60 s. While the project is being published, a render waits up to 10 s and is then
    /// refused with `PUBLISH_IN_PROGRESS`.
    ///
    /// Its responses may have the headers `RETRY_AFTER`, `X_REQUEST_ID`.
    ///
    /// `Error::body` reads its errors as `ErrorBody`.
    ///
    /// Sends `POST /v1/render`.
    pub fn render<'a>(
        &'a self,
        body: &'a types::RenderRequest,
    ) -> Call<'a, types::Document, markers::Render> {
        Call::new(
            self,
            RENDER.id,
            move |scope| async move {
                let request = Binding::new(scope, &RENDER, &[])?
                    .json("application/json", &body)?;
                Ok(operations::Client::new(request).send_render().await?.0)
            },
        )
    }
}
