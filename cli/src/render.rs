//! `polipage render`.

use std::fs;
use std::io::{self, IsTerminal};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use polipage::{Data, RetryPolicy};

use crate::args::RenderArgs;
use crate::{client_builder, describe, rows, say, signals};

pub(crate) async fn run(args: RenderArgs) -> Result<bool> {
    let client = client_builder()?.retry(RetryPolicy::default().at_most_once()).build()?;
    ensure!(
        args.out != Path::new("-"),
        "--out must name a file: a PDF is not written to standard output"
    );
    let is_input = fs::canonicalize(&args.out)
        .is_ok_and(|out| fs::canonicalize(&args.data).is_ok_and(|data| data == out));
    ensure!(!is_input, "--out names the file with the data, which the PDF would replace");
    if args.data == Path::new("-") && io::stdin().is_terminal() {
        say!(stderr, "Reading a JSON object from standard input.");
    }
    let json =
        rows::read_whole(&args.data, args.encoding).with_context(|| rows::name(&args.data))?;
    let request =
        args.template.request(Data::from_json(json).with_context(|| rows::name(&args.data))?);

    let (interrupted, _) = signals::watch(|| {})?;
    let error = match client.render_to_file(&request, &args.out).cancel_on(interrupted).await {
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
        let pays = if error.document_id().is_some() { "pays" } else { "may pay" };
        say!(stderr, "Running this again {pays} for a second document.");
        say!(stderr, "`polipage batch` keeps a ledger against that, and retries downloads.");
    } else {
        say!(stderr, "Nothing was stored, so it is safe to run this again.");
    }
    Ok(false)
}
