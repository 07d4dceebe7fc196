// Generated from openapi/poli-page.yaml by `cargo xtask codegen`. Do not edit.

//! A call of every operation with every field set, and the policy's inputs from the spec.
#![allow(deprecated)]
use polipage::{Client, types};
use crate::wire::{Wire, sample};

pub(crate) async fn each_operation(client: &Client, wire: &mut Wire) {
    wire.send("get_document", client.get_document("id")).await;
    wire.schema::<types::Document>("get_document", "response");
    wire.send("delete_document", client.delete_document("id")).await;
    wire.send("preview_document", client.preview_document("id")).await;
    wire.send("get_document_proof", client.get_document_proof("id")).await;
    wire.schema::<types::DocumentProof>("get_document_proof", "response");
    wire.send(
            "create_thumbnails",
            client
                .create_thumbnails(
                    "id",
                    &sample(
                        "{\"thumbnails\":{\"format\":\"jpeg\",\"pages\":[1],\"quality\":1,\"width\":1}}",
                    ),
                ),
        )
        .await;
    wire.schema::<types::ThumbnailsRequest>("create_thumbnails", "request");
    wire.schema::<types::Thumbnails>("create_thumbnails", "response");
    wire.send(
            "verify_integrity",
            client.verify_integrity(&sample("{\"sha256\":\"sha256\"}")),
        )
        .await;
    wire.schema::<types::IntegrityRequest>("verify_integrity", "request");
    wire.schema::<types::IntegrityMatches>("verify_integrity", "response");
    wire.send("get_me", client.get_me()).await;
    wire.schema::<types::Me>("get_me", "response");
    wire.send(
            "publish_project",
            client
                .publish_project(
                    "project",
                    &sample(
                        "{\"environment\":\"environment\",\"files\":[{\"content\":\"content\",\"encoding\":\"utf8\",\"path\":\"path\"}],\"message\":\"message\"}",
                    ),
                ),
        )
        .await;
    wire.schema::<types::PublishRequest>("publish_project", "request");
    wire.schema::<types::Publication>("publish_project", "response");
    wire.send(
            "render",
            client
                .render(
                    &sample(
                        "{\"data\":{\"key\":\"value\"},\"environment\":\"environment\",\"format\":\"A3\",\"locale\":\"locale\",\"metadata\":{\"key\":\"metadata\"},\"orientation\":\"portrait\",\"project\":\"project\",\"template\":\"template\"}",
                    ),
                ),
        )
        .await;
    wire.schema::<types::RenderRequest>("render", "request");
    wire.schema::<types::Document>("render", "response");
}

pub(crate) const POLICY: &[&str] = &[
    "an error has its code at /code or /error",
    "an error that is not JSON is INTERNAL_ERROR",
    "a key starts with pp_<environment>_",
    "a key ends with 32 hex digits",
    "the environment sandbox is not billed",
    "get_document: effect none",
    "delete_document: effect none",
    "preview_document: effect none",
    "get_document_proof: effect none",
    "create_thumbnails: effect stores",
    "verify_integrity: effect none",
    "get_me: effect none",
    "publish_project: effect stores",
    "render: effect stores",
    "render: replay by GET /v1/documents/{id}",
    "render: replay takes id from /documentId",
    "render: replay hashes the body",
    "render: replay takes the SHA-256 from /sha256",
    "CLIENT_VERSION_UNSUPPORTED: stops a batch",
    "ENVIRONMENT_MISMATCH: stops a batch",
    "ENVIRONMENT_NOT_FOUND: stops a batch",
    "FORBIDDEN: is about one document",
    "MISSING_ORG_CONTEXT: stops a batch",
    "MISSING_TEMPLATE_SLUG: stops a batch",
    "NOT_FOUND: stops a batch",
    "ORGANIZATION_MIGRATING: comes before any work with 503",
    "ORGANIZATION_PURGED: stops a batch",
    "OVERAGE_CAP_EXCEEDED: is never retried",
    "OVERAGE_CAP_EXCEEDED: stops a batch",
    "PROJECT_NOT_FOUND: stops a batch",
    "PROJECT_NOT_IN_ENVIRONMENT: stops a batch",
    "PROJECT_REQUIRED_FOR_DOCUMENT: stops a batch",
    "PUBLISH_IN_PROGRESS: comes before any work with 503",
    "PUBLISH_IN_PROGRESS: comes before any work with 409",
    "QUOTA_EXCEEDED: is never retried",
    "QUOTA_EXCEEDED: stops a batch",
    "STORAGE_ACCESS_DENIED: is never retried",
    "STORAGE_ACCESS_DENIED: stops a batch",
    "TEMPLATE_HTML_MISSING: stops a batch",
    "TEMPLATE_NOT_FOUND: stops a batch",
    "TEMPLATE_UNSAFE: stops a batch",
];
