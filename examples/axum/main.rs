//! A web app that streams PDFs to a browser. Without `POLI_PAGE_API_KEY` it uses the fake API.

mod app;

use std::env;

use polipage::Client;
use polipage::testing::FakeApi;
use tokio::net::TcpListener;

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let fake;
    let client = if env::var_os("POLI_PAGE_API_KEY").is_some_and(|key| !key.is_empty()) {
        Client::from_env()?
    } else {
        println!("POLI_PAGE_API_KEY is not set, so this uses a fake API.");
        fake = FakeApi::start()?;
        fake.client()
    };
    let listener = TcpListener::bind("127.0.0.1:3000").await?;
    println!("Open http://{}/render/pdf", listener.local_addr()?);
    Ok(axum::serve(listener, app::router(client)).await?)
}
