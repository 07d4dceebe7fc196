//! Renders an invoice from a typed struct, and prints the path of the PDF.
//!
//! To paste this into a crate of your own, add `polipage` with feature `testing`, `tokio` with
//! `macros` and `rt-multi-thread`, `serde` with `derive`, and `serde_json`.

use std::{env, fs, path};

use polipage::testing::{FakeApi, Fault};
use polipage::types::{ErrorCode, PageFormat, RenderRequest};
use polipage::{ClientBuilder, Data};
use serde::Serialize;

#[derive(Serialize)]
struct Invoice {
    number: &'static str,
    customer: &'static str,
    lines: Vec<InvoiceLine>,
    total: &'static str,
}

#[derive(Serialize)]
struct InvoiceLine {
    item: &'static str,
    quantity: u32,
    price: &'static str,
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let fake;
    let builder = if env::var_os("POLI_PAGE_API_KEY").is_some_and(|key| !key.is_empty()) {
        ClientBuilder::from_env()
    } else {
        println!(
            "POLI_PAGE_API_KEY is not set, so this uses a fake API, which refuses the first attempt."
        );
        fake = FakeApi::start()?;
        fake.inject(Fault::error(ErrorCode::PublishInProgress));
        fake.builder()
    };
    let client = builder
        .at_most_once() // The client never retries if that could bill twice.
        .on_retry(|retry| println!("Retrying in {:.0?}, after {}", retry.delay, retry.reason))
        .build()?;

    let invoice = Invoice {
        number: "2026-001",
        customer: "Example Café",
        lines: vec![
            InvoiceLine { item: "Espresso beans, 1 kg", quantity: 4, price: "21.50" },
            InvoiceLine { item: "Delivery", quantity: 1, price: "6.00" },
        ],
        total: "92.00 €",
    };
    // Every account starts with this project and template. Put your own here.
    let request = RenderRequest::new("getting-started", "welcome", Data::new(&invoice)?)
        .with_format(PageFormat::A4);

    let pdf = client.render_pdf(&request).await?;
    println!(
        "Rendered {}. Attempts: {}. Possible duplicates: {}.",
        pdf.document.document_id,
        pdf.attempts(),
        pdf.possible_duplicates()
    );

    let path = path::absolute("quickstart.pdf")?;
    fs::write(&path, &pdf.bytes)?;
    println!("{}", path.display());
    Ok(())
}
