//! A program with no runtime of its own.

use polipage::Data;
use polipage::testing::FakeApi;
use polipage::types::RenderRequest;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let api = FakeApi::start()?;
    let request = RenderRequest::new("billing", "invoice", Data::from_json(r#"{"name": "Ada"}"#)?);
    api.client().render_to_file(&request, "blocking.pdf").wait()?;
    Ok(())
}
