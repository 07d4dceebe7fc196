// Generated from openapi/poli-page.yaml by `cargo xtask codegen`. Do not edit.

//! Calls every operation, with every field set.
use polipage::{Client, types};
use crate::wire::{Wire, sample};

pub(crate) async fn each_operation(client: &Client, wire: &mut Wire) {
    wire.send(client.get_document("id")).await;
    wire.schema::<types::Document>("answer");
    wire.snapshot("get_document");
    wire.send(client.delete_document("id")).await;
    wire.snapshot("delete_document");
    wire.send(client.preview_document("id")).await;
    wire.snapshot("preview_document");
    wire.send(client.get_document_proof("id")).await;
    wire.schema::<types::DocumentProof>("answer");
    wire.snapshot("get_document_proof");
    wire.send(
            client
                .create_thumbnails(
                    "id",
                    &sample(
                        "{\"thumbnails\":{\"format\":\"jpeg\",\"pages\":[1],\"quality\":1,\"width\":1}}",
                    ),
                ),
        )
        .await;
    wire.schema::<types::ThumbnailsRequest>("request");
    wire.schema::<types::Thumbnails>("answer");
    wire.snapshot("create_thumbnails");
    wire.send(client.verify_integrity(&sample("{\"sha256\":\"sha256\"}"))).await;
    wire.schema::<types::IntegrityRequest>("request");
    wire.schema::<types::IntegrityMatches>("answer");
    wire.snapshot("verify_integrity");
    wire.send(client.get_me()).await;
    wire.schema::<types::Me>("answer");
    wire.snapshot("get_me");
    wire.send(
            client
                .publish_project(
                    "project",
                    &sample(
                        "{\"environment\":\"environment\",\"files\":[{\"content\":\"content\",\"encoding\":\"utf8\",\"path\":\"path\"}],\"message\":\"message\"}",
                    ),
                ),
        )
        .await;
    wire.schema::<types::PublishRequest>("request");
    wire.schema::<types::Publication>("answer");
    wire.snapshot("publish_project");
    wire.send(
            client
                .render(
                    &sample(
                        "{\"data\":{\"key\":\"value\"},\"environment\":\"environment\",\"format\":\"A3\",\"locale\":\"locale\",\"metadata\":{\"key\":\"metadata\"},\"orientation\":\"portrait\",\"project\":\"project\",\"template\":\"template\"}",
                    ),
                ),
        )
        .await;
    wire.schema::<types::RenderRequest>("request");
    wire.schema::<types::Document>("answer");
    wire.snapshot("render");
}
