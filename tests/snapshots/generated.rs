// Generated from openapi/poli-page.yaml by `cargo xtask codegen`. Do not edit.

//! Calls every operation, with every field set.
#![allow(deprecated)]
use polipage::{Client, types};
use crate::wire::{Wire, sample};

pub(crate) async fn each_operation(client: &Client, wire: &mut Wire) {
    wire.send("get_document", client.get_document("id")).await;
    wire.schema::<types::Document>("get_document", "answer");
    wire.send("delete_document", client.delete_document("id")).await;
    wire.send("preview_document", client.preview_document("id")).await;
    wire.send("get_document_proof", client.get_document_proof("id")).await;
    wire.schema::<types::DocumentProof>("get_document_proof", "answer");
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
    wire.schema::<types::Thumbnails>("create_thumbnails", "answer");
    wire.send(
            "verify_integrity",
            client.verify_integrity(&sample("{\"sha256\":\"sha256\"}")),
        )
        .await;
    wire.schema::<types::IntegrityRequest>("verify_integrity", "request");
    wire.schema::<types::IntegrityMatches>("verify_integrity", "answer");
    wire.send("get_me", client.get_me()).await;
    wire.schema::<types::Me>("get_me", "answer");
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
    wire.schema::<types::Publication>("publish_project", "answer");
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
    wire.schema::<types::Document>("render", "answer");
}
