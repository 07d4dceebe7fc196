//! `polipage publish`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use polipage::project::Project;
use serde_json::json;

use crate::connect;
use crate::output::{Confirm, Output, say, table};
use crate::record::SANDBOX;

#[derive(clap::Args)]
#[command(
    after_help = "It asks first only outside the sandbox.\n\nExample:\n  polipage publish billing --env sandbox"
)]
pub(crate) struct Args {
    /// The folder that contains poli-page.json
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The project's slug [default: the manifest's cloud.projectSlug]
    #[arg(long)]
    project: Option<String>,
    /// The environment to publish to. An API key of another is refused [default: the API key's]
    #[arg(long, value_name = "NAME")]
    env: Option<String>,
    #[command(flatten)]
    confirm: Confirm,
    /// A note for the publish log
    #[arg(long, short)]
    message: Option<String>,
    /// List the files and check the limits. Needs no API key, and sends nothing
    #[arg(long)]
    dry_run: bool,
}

pub(super) async fn run(args: Args, output: Output) -> Result<bool> {
    let mut project = Project::read(&args.folder)?;
    if let Some(slug) = args.project {
        project = project.with_slug(slug);
    }
    if let Some(message) = args.message {
        project = project.with_message(message)?;
    }
    project.skipped().iter().for_each(|path| say!("Left out: {path:?}"));
    let warnings = project.warnings();
    warnings.iter().for_each(|warning| say!("warning: {warning}."));
    if args.dry_run {
        let (bytes, skipped) = (project.total_bytes(), project.skipped());
        let files: Vec<_> = project.files().iter().map(|file| file.path.as_str()).collect();
        let data = json!({ "project": project.slug(), "files": files, "skipped": skipped, "total_bytes": bytes, "warnings": warnings });
        output.data(&data, files.join("\n"));
        say!("{} files of {bytes} bytes are within the limits. Nothing was sent.", files.len());
        return Ok(true);
    }

    let slug = project.slug();
    let slug =
        slug.context("the manifest has no `cloud.projectSlug`: add it, or pass --project SLUG")?;
    let client = connect::client()?;
    let request = project.request_for(&client.get_me().await?.into_inner())?;
    let environment = &request.environment;
    if let Some(wanted) = &args.env {
        ensure!(
            wanted == environment,
            "--env is `{wanted}`, and the API key is for `{environment}`: set POLI_PAGE_API_KEY to a key of that environment"
        );
    }
    say!(
        "Publishing the project `{slug}` to the environment `{environment}`, at {}.",
        client.base_url()
    );
    if environment != SANDBOX {
        let action =
            format!("replace all the templates of `{slug}` in `{environment}` irreversibly");
        args.confirm.ask(&action)?;
    }

    let receipt = client.publish_project(slug, &request).await?.into_inner();
    let text = table(&[
        ("Project", receipt.project.clone()),
        ("Environment", receipt.environment.clone()),
        ("Files", format!("{}, of {} bytes", receipt.file_count, receipt.total_bytes)),
        ("Hash", receipt.bundle_hash.clone()),
    ]);
    output.data(&receipt, text);
    Ok(true)
}
