//! `polipage check-api`, which compares a real server's responses with the spec.
//!
//! It skips publishing, which would replace the user's templates.

use anyhow::{Result, ensure};
use percent_encoding::utf8_percent_encode;
use polipage::http::Method;
use polipage::testing::compare_with_spec;
use polipage::types::{Document, ErrorCode};
use polipage::{CancellationToken, Client};
use polipage_rows::words::shell_quote;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::output::{Output, say};
use crate::record::names;
use crate::{connect, signals};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  polipage check-api https://api.poli.page")]
pub(crate) struct Args {
    /// The API's base URL. POLI_PAGE_BASE_URL is not used
    base_url: String,
    /// The project to render from, with empty data
    #[arg(long, default_value = "getting-started")]
    project: String,
    /// The template to render
    #[arg(long, default_value = "welcome")]
    template: String,
}

struct Check {
    client: Client,
    output: Output,
    /// The token of a second Ctrl-C, which cancels even the render and the deletion.
    cancel: CancellationToken,
    matches_spec: bool,
}

pub(super) async fn run(args: Args, output: Output) -> Result<bool> {
    const ONLY_SANDBOX: &str =
        "this renders, so it takes only a sandbox API key: set POLI_PAGE_API_KEY to one";
    let client = connect::builder()?.base_url(&args.base_url).at_most_once().build()?;
    ensure!(client.environment() == "sandbox", ONLY_SANDBOX);
    let (stop, cancel) = signals::watch(|| say!("Stopping, once the document is deleted."));
    let mut check = Check { client, output, cancel, matches_spec: true };

    let Some(me) = check.call("get_me", Method::GET, "/v1/me", None).await else {
        return Ok(false);
    };
    ensure!(me["auth"]["environment"].as_str().is_none_or(|name| name == "sandbox"), ONLY_SANDBOX);
    let request = json!({ "project": args.project, "template": args.template, "data": {} });
    let document =
        check.call("render", Method::POST, "/v1/render", Some(request)).await.unwrap_or_default();
    let Some(id) = document["documentId"].as_str() else {
        say!("The other operations need a document's id, so they were not called.");
        return Ok(false);
    };

    let path = format!("/v1/documents/{}", utf8_percent_encode(id, names::RESERVED));
    stop.run_until_cancelled(check.use_document(&path, &document)).await;
    if check.call("delete_document", Method::DELETE, &path, None).await.is_none() {
        let id = shell_quote(id);
        say!("The document was not deleted. Next: `polipage documents delete {id}`.");
    }
    Ok(check.matches_spec && !stop.is_cancelled())
}

impl Check {
    async fn use_document(&mut self, path: &str, document: &Value) {
        // Without the PDF, any hash still shows the shape of the response.
        let hash = self.download(document).await.unwrap_or_else(|| hex::encode(Sha256::digest("")));
        self.call("get_document", Method::GET, path, None).await;
        self.call("preview_document", Method::GET, &format!("{path}/preview"), None).await;
        self.call(
            "create_thumbnails",
            Method::POST,
            &format!("{path}/thumbnails"),
            Some(json!({})),
        )
        .await;
        self.call("get_document_proof", Method::GET, &format!("{path}/proof"), None).await;
        self.call(
            "verify_integrity",
            Method::POST,
            "/v1/integrity/verify",
            Some(json!({ "sha256": hash })),
        )
        .await;
    }

    /// Downloads the PDF, and returns its hash.
    async fn download(&mut self, document: &Value) -> Option<String> {
        let Ok(document) = serde_json::from_value::<Document>(document.clone()) else {
            self.print("download", vec!["the SDK cannot read the render's response".to_owned()]);
            return None;
        };
        let pdf = self.client.download(&document).bytes().await;
        self.print("download", Vec::from_iter(pdf.as_ref().err().map(ToString::to_string)));
        Some(hex::encode(Sha256::digest(pdf.ok()?)))
    }

    /// Calls an operation as a raw request, so that a response the SDK cannot parse is compared too.
    async fn call(
        &mut self,
        operation: &str,
        method: Method,
        path: &str,
        body: Option<Value>,
    ) -> Option<Value> {
        let mut call = self.client.request(method, path).cancel_on(self.cancel.clone());
        if let Some(body) = &body {
            call = call.json(body);
        }
        if operation == "preview_document" {
            call = call.header("accept", "text/html");
        }
        match call.await {
            Ok(response) => {
                self.print(operation, compare_with_spec(operation, &response));
                return Some(response.json().unwrap_or_default());
            }
            Err(error)
                if matches!(
                    error.api_code(),
                    Some(ErrorCode::ThumbnailsNotAvailable | ErrorCode::ProofNotAvailable)
                ) =>
            {
                let data = json!({ "operation": operation, "skipped": error.code() });
                self.output.data(
                    &data,
                    format!("{operation}: not compared, as the API says {}", error.code()),
                );
            }
            Err(error) => self.print(operation, vec![error.to_string()]),
        }
        None
    }

    fn print(&mut self, operation: &str, differences: Vec<String>) {
        self.matches_spec &= differences.is_empty();
        let verdict = if differences.is_empty() { "as the spec says" } else { "differs" };
        let details: String =
            differences.iter().map(|difference| format!("\n  {difference}")).collect();
        let data = json!({ "operation": operation, "differences": differences });
        self.output.data(&data, format!("{operation}: {verdict}{details}"));
    }
}
