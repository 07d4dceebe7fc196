//! Builds, matches and destructures generated types in each way that the compiler allows.

use polipage::types::{Document, ErrorCode, PageFormat, RenderRequest, ThumbnailOptions};
use polipage::{Data, serde_json::json};

fn _read(Document { page_count, .. }: Document) -> u32 {
    page_count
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
