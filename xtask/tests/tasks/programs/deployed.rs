//! One build of the SDK. With no argument it is the server, and with a URL a program that renders there.

use std::{env, io};

use polipage::testing::FakeApi;
use polipage::types::RenderRequest;
use polipage::{Client, Data};

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let Some(url) = env::args().nth(1) else {
        let api = FakeApi::start().unwrap();
        println!("{}", api.url());
        io::read_to_string(io::stdin()).unwrap();
        return;
    };
    let client = Client::builder().api_key(FakeApi::API_KEY).base_url(url).build().unwrap();
    match client.render(&RenderRequest::new("billing", "invoice", Data::default())).await {
        Ok(document) => print!("{} page", document.page_count),
        Err(error) => print!("{}, paid: {}", error.code(), error.document_id().is_some()),
    }
}
