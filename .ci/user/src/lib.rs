//! Code of the user's own, for them to test on the fake API.

use polipage::types::RenderRequest;
use polipage::{Client, Data, Error};

#[derive(Debug, PartialEq)]
pub enum Issued {
    Stored(String),
    NeedsReview,
}

pub async fn issue(client: &Client, number: u32) -> Result<Issued, Error> {
    let data = Data::new(&serde_json::json!({ "number": number }))?;
    let request = RenderRequest::new("billing", "invoice", data);
    match client.render(&request).at_most_once().await {
        Ok(document) => Ok(Issued::Stored(document.into_inner().document_id)),
        Err(error) if error.may_have_stored() => Ok(Issued::NeedsReview),
        Err(error) => Err(error),
    }
}
