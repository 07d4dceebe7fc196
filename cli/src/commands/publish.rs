//! `polipage publish`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use polipage::project::Project;
use serde_json::json;

use crate::connect;
use crate::output::{Output, say, table};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  polipage publish billing --dry-run")]
pub(crate) struct Args {
    /// The folder that holds poli-page.json
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The project's slug [default: the manifest's cloud.projectSlug]
    #[arg(long)]
    project: Option<String>,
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
    if args.dry_run {
        let (bytes, skipped) = (project.total_bytes(), project.skipped());
        let files: Vec<_> = project.files().iter().map(|file| file.path.as_str()).collect();
        let data = json!({ "project": project.slug(), "files": files, "skipped": skipped, "total_bytes": bytes });
        output.data(&data, files.join("\n"));
        say!("{} files of {bytes} bytes are within the limits. Nothing was sent.", files.len());
        return Ok(true);
    }

    ensure!(
        project.slug().is_some(),
        "the manifest has no `cloud.projectSlug`: add it, or pass --project SLUG"
    );
    let receipt = connect::client()?.publish_folder(&project).await?.into_inner();
    let text = table(&[
        ("Project", receipt.project.clone()),
        ("Environment", receipt.environment.clone()),
        ("Files", format!("{}, of {} bytes", receipt.file_count, receipt.total_bytes)),
        ("Hash", receipt.bundle_hash.clone()),
    ]);
    output.data(&receipt, text);
    Ok(true)
}
