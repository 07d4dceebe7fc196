//! `polipage render`.

use anyhow::{Context, Result};
use polipage::{ClientBuilder, Data, RetryPolicy};

use crate::args::RenderArgs;
use crate::{describe, rows, say};

pub(crate) async fn run(args: RenderArgs) -> Result<bool> {
    let client = ClientBuilder::from_env().retry(RetryPolicy::default().at_most_once()).build()?;
    let json =
        rows::read_whole(&args.data, args.encoding).with_context(|| rows::name(&args.data))?;
    let request =
        args.template.request(Data::from_json(json).with_context(|| rows::name(&args.data))?);

    let error = match client.render_to_file(&request, &args.out).await {
        Ok(document) => {
            for diagnostic in &document.diagnostics {
                say!(stderr, "warning: {}: {}", diagnostic.kind, diagnostic.message);
            }
            say!(stderr, "Rendered {}. Pages: {}.", document.document_id, document.page_count);
            say!(stdout, "{}", args.out.display());
            return Ok(true);
        }
        Err(error) if error.attempts() == 0 => return Err(error.into()),
        Err(error) => error,
    };
    say!(stderr, "error: {}", describe(&error));
    if error.may_have_stored() {
        say!(
            stderr,
            "Running this again may pay for a second document. `polipage batch` keeps a ledger against that."
        );
    } else {
        say!(stderr, "Nothing was stored, so it is safe to run this again.");
    }
    Ok(false)
}
