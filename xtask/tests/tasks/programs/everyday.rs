//! Builds, matches and destructures generated types in each way that the compiler allows.

use std::time::Duration;

use polipage::operations::{DeleteDocument, Render};
use polipage::types::{
    Document, DocumentOwner, ErrorCode, PageFormat, RenderRequest, ThumbnailOptions,
};
use polipage::{Call, Client, Data, serde_json::json};

fn _read(Document { page_count, .. }: Document) -> u32 {
    page_count
}

fn _call<'a>(client: &'a Client, request: &'a RenderRequest) -> Call<'a, Document, Render> {
    client.render(request).timeout(Duration::from_secs(1))
}

fn _delete<'a>(
    client: &'a Client,
    Document { sha256, .. }: Document,
) -> (Call<'a, (), DeleteDocument>, Option<String>) {
    (client.delete_document("d"), sha256)
}

fn _name(owner: DocumentOwner) -> Option<String> {
    match owner {
        DocumentOwner::User(user) => Some(user.name),
        DocumentOwner::Organization(organization) => Some(organization.name),
        _ => None,
    }
}

fn main() {
    match PageFormat::from("A2") {
        PageFormat::A4 => unreachable!(),
        other => println!("{other} is new"),
    }
    match ErrorCode::from("NEW_CODE") {
        ErrorCode::QuotaExceeded => unreachable!(),
        other => println!("{} is new", other.as_str()),
    }
    let request = RenderRequest::new("p", "t", Data::from_json("{}").unwrap());
    let request = request.with_format("A2".into());
    assert_eq!(request.clone(), request);
    println!("{} {}", json!(request), json!(ThumbnailOptions::default()));
}
