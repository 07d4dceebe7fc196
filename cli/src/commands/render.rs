//! `polipage render`.

use std::fs;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::builder::NonEmptyStringValueParser;
use encoding_rs::Encoding;
use polipage::types::{ErrorCode, RenderRequest};
use polipage::{Data, Error, ErrorKind};
use polipage_rows::words::shell_quote;
use serde_json::json;

use crate::like::MockArgs;
use crate::output::{self, Output, say};
use crate::paid::Reconciler;
use crate::record::{NamedLedger, Target, names};
use crate::values::TemplateArgs;
use crate::{advice, connect, signals};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  polipage render data.json --like mock.json --project billing --template invoice --out 1001.pdf
  polipage render --mock mock.json --project billing --template invoice --out sample.pdf")]
pub(crate) struct Args {
    /// A file with the template's data, or - for standard input
    #[arg(default_value = "-")]
    data: PathBuf,
    /// A template's mock file, with its locale and its data, in place of DATA
    #[arg(long, value_name = "FILE", conflicts_with = "data")]
    mock: Option<PathBuf>,
    #[command(flatten)]
    template: TemplateArgs,
    #[command(flatten)]
    like: MockArgs,
    /// The PDF to write
    #[arg(long, short, value_name = "FILE")]
    out: PathBuf,
    /// The document's key in the ledger, as a batch would have it. A rerun with it pays nothing
    #[arg(long, requires = "ledger", value_parser = NonEmptyStringValueParser::new())]
    key: Option<String>,
    /// The ledger that records --key: sqlite://PATH or postgres://…
    #[arg(long, value_name = "URL", requires = "key")]
    ledger: Option<String>,
    /// The input's encoding, if it is not Unicode, such as windows-1252
    #[arg(long, value_parser = polipage_rows::encoding)]
    encoding: Option<&'static Encoding>,
}

pub(super) async fn run(args: Args, output: Output) -> Result<bool> {
    let mut builder = connect::builder()?.at_most_once();
    // This command has no folder with its own ledger, so a ledger is always named by its URL.
    let ledger =
        args.ledger.as_deref().map(|url| NamedLedger::new(Some(url), &args.out)).transpose()?;
    if let Some(ledger) = &ledger {
        builder = builder.ledger(ledger.ledger.clone());
    }
    let (client, request) = (builder.build()?, request(&args)?);
    if let Some(ledger) = &ledger {
        Reconciler::new(ledger, Target::of(&client, ledger))?.check_is_created(&args.out).await?;
    }
    let (interrupted, forced) = signals::watch(|| {});
    let mut call = client.render_to_file(&request, &args.out).cancel_on(interrupted);
    if let Some(key) = &args.key {
        call = call.idempotency_key(names::ledger_key(&request.project, &request.template, key));
    }
    let result = call.await;
    let mut is_recorded = true;
    if args.ledger.is_some()
        && let Some(Err(error)) =
            forced.run_until_cancelled(client.ledger().close().into_future()).await
    {
        output::error(&error);
        is_recorded = false;
    }

    let document = match result {
        Ok(document) => document,
        Err(error) => return print_failure(error, &args),
    };
    for diagnostic in &document.diagnostics {
        say!("warning: {}: {}", diagnostic.kind, diagnostic.message);
    }
    let how = if document.replayed() { "Paid for earlier, and fetched again:" } else { "Rendered" };
    say!("{how} {}. Pages: {}.", document.document_id, document.page_count);
    let data = json!({
        "file": args.out.to_string_lossy(),
        "document_id": document.document_id,
        "page_count": document.page_count,
        "diagnostics": document.diagnostics,
        "replayed": document.replayed(),
        "possible_duplicates": document.possible_duplicates(),
    });
    output.data(&data, args.out.to_string_lossy());
    Ok(is_recorded)
}

fn request(args: &Args) -> Result<RenderRequest> {
    let input = args.mock.as_ref().unwrap_or(&args.data);
    ensure!(
        args.out != Path::new("-"),
        "--out must name a file: a PDF is not written to standard output"
    );
    let is_input = fs::canonicalize(&args.out)
        .is_ok_and(|out| fs::canonicalize(input).is_ok_and(|it| it == out));
    ensure!(!is_input, "--out names the file with the data, which the PDF would replace");
    if input == "-" && io::stdin().is_terminal() {
        say!("Reading a JSON object from standard input.");
    }
    let json = polipage_rows::read_to_string(input, args.encoding)?;
    let mut request = args.template.request(Data::default());
    let name = || polipage_rows::name(input);
    if args.mock.is_some() {
        let template = polipage::Template::new(&request.project, &request.template, json);
        let mock = template.with_context(name)?.mock().clone();
        (request.data, request.locale) = (mock.data, request.locale.or(mock.locale));
    } else {
        request.data = Data::from_json(json).with_context(name)?;
    }
    if let Some(mock) = args.like.read(&args.template)? {
        mock.check(&request.data)?;
    }
    Ok(request)
}

/// Prints the error, and whether running the command again could pay twice.
fn print_failure(error: Error, args: &Args) -> Result<bool> {
    let is_ledger_refusal = matches!(error.kind(), ErrorKind::Conflict | ErrorKind::InDoubt);
    if error.attempts() == 0 && !is_ledger_refusal {
        return Err(error.into());
    }
    output::error(&error);
    match (error.document_id(), &args.key) {
        (Some(_), Some(_)) => {
            say!("Running this again only fetches the document, and pays nothing.");
            if error.api_code() == Some(ErrorCode::DocumentGone) {
                say!(
                    "Next: the document has expired or was deleted. For a new one, use another --key."
                );
            } else {
                advice::for_error(&error).inspect(|next| say!("Next: {next}"));
            }
        }
        (Some(id), None) => {
            let id = shell_quote(id);
            say!("Running this again pays for a second document.");
            say!("Next: fetch this one, which is free: `polipage documents download {id}`.");
        }
        (None, Some(_)) if error.may_have_stored() => say!("Next: {}", advice::IN_DOUBT),
        (None, None) if error.may_have_stored() => {
            say!("Running this again may pay for a second document.");
            say!("Next time, --key and --ledger guard against that.");
        }
        (None, _) => {
            say!("Nothing was stored, so it is safe to run this again.");
            advice::for_error(&error).inspect(|next| say!("Next: {next}"));
        }
    }
    Ok(false)
}
