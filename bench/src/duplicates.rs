//! Counts the duplicates that each client stores and reports when responses are lost. Nothing is timed.

use anyhow::Result;
use futures_util::{StreamExt, stream};
use polipage::Data;
use polipage::testing::{FakeApi, Fault};
use polipage::types::RenderRequest;

use crate::load::CALLS;

/// The outcome of one call: whether it succeeded, and whether it warned of a possible extra document.
struct Ending {
    is_ok: bool,
    warns: bool,
}

pub async fn run() -> Result<()> {
    println!("| One response in ten lost | Succeed | Stored | Duplicates | Calls that warn |");
    println!("| --- | --: | --: | --: | --: |");
    for (name, retries) in [("Peer", 2), ("Peer, no retries", 0)] {
        let api = FakeApi::start()?;
        let builder = poli_page::PoliPage::builder().api_key(FakeApi::API_KEY).base_url(api.url());
        let client = builder.max_retries(retries).build()?;
        let call = async || {
            let input = poli_page::RenderInput {
                project: "billing".into(),
                template: "invoice".into(),
                data: serde_json::json!({}),
                ..Default::default()
            };
            // Neither the vendor's document type nor its error type can report a duplicate.
            Ending { is_ok: client.render.document(input).await.is_ok(), warns: false }
        };
        row(name, &api, call).await;
    }

    let request = RenderRequest::new("billing", "invoice", Data::from_json("{}")?);
    for (name, is_at_most_once) in [("polipage", false), ("polipage, at most once", true)] {
        let api = FakeApi::start()?;
        let builder = if is_at_most_once { api.builder().at_most_once() } else { api.builder() };
        let client = builder.build()?;
        let call = async || match client.render(&request).await {
            Ok(document) => Ending { is_ok: true, warns: document.possible_duplicates() > 0 },
            Err(error) => Ending { is_ok: false, warns: error.may_have_stored() },
        };
        row(name, &api, call).await;
    }
    Ok(())
}

async fn row(name: &str, api: &FakeApi, call: impl AsyncFn() -> Ending) {
    api.inject(Fault::lost_answer().sometimes(0.1));
    let endings: Vec<_> = stream::iter(0..CALLS).map(|_| call()).buffered(64).collect().await;
    let succeeded = endings.iter().filter(|ending| ending.is_ok).count();
    let warned = endings.iter().filter(|ending| ending.warns).count();
    // Every call stores at least one document, since only responses are lost.
    let stored = api.documents().len();
    println!("| {name} | {succeeded} | {stored} | {} | {warned} |", stored - CALLS);
}
