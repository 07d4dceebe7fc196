//! A web app that streams PDFs to a browser, and pays for each once.
//!
//! It needs the feature `axum`. Without `POLI_PAGE_API_KEY` it uses the fake API.
//! `LEDGER_URL` selects a durable ledger. With a live API key, first run `polipage ledger create`.

mod app;

use std::env;
use std::time::Duration;

use polipage::ledger::Ledger;
use polipage::testing::FakeApi;
use polipage::{CancellationToken, ClientBuilder};
use tokio::net::TcpListener;

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let fake;
    let builder = if env::var_os("POLI_PAGE_API_KEY").is_some_and(|key| !key.is_empty()) {
        ClientBuilder::from_env()
    } else {
        println!("POLI_PAGE_API_KEY is not set, so this uses a fake API.");
        fake = FakeApi::start()?;
        fake.builder()
    };
    let ledger = match env::var("LEDGER_URL") {
        Ok(url) => Ledger::open(&url)?,
        Err(_) => Ledger::in_memory(),
    };
    let client = builder.ledger(ledger).at_most_once().build()?;

    let stop = CancellationToken::new();
    tokio::spawn(cancel_on_signal(stop.clone()));
    let listener = TcpListener::bind("127.0.0.1:3000").await?;
    println!("Open http://{}/invoices/1", listener.local_addr()?);
    axum::serve(listener, app::router(client.clone(), stop.clone()))
        .with_graceful_shutdown(stop.cancelled_owned())
        .await?;

    // Renders may still be in flight for browsers that have disconnected.
    for key in client.shutdown(Duration::from_secs(25)).await?.keys {
        eprintln!("not recorded: {key}");
    }
    Ok(())
}

async fn cancel_on_signal(stop: CancellationToken) -> std::io::Result<()> {
    #[cfg(unix)]
    {
        use tokio::signal::unix::{SignalKind, signal};
        let mut terminate = signal(SignalKind::terminate())?;
        tokio::select! {
            _ = terminate.recv() => {}
            _ = tokio::signal::ctrl_c() => {}
        }
    }
    #[cfg(not(unix))]
    tokio::signal::ctrl_c().await?;
    stop.cancel();
    Ok(())
}
