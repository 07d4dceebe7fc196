//! `polipage init`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use encoding_rs::Encoding;
use polipage::project::Project;
use polipage_rows::{Draft, toml_string};
use serde_json::json;

use crate::like::read_mock;
use crate::output::Output;

#[derive(clap::Args)]
#[command(after_help = "Example:
  polipage init december.xlsx --like billing/templates/invoice/mock.json > job.toml")]
pub(crate) struct Args {
    /// A workbook, CSV, tab-separated text, JSON Lines or a JSON array
    export: PathBuf,
    /// The template's mock file
    #[arg(long, value_name = "FILE")]
    like: PathBuf,
    /// The export's encoding, if it is not Unicode, such as windows-1252
    #[arg(long, value_parser = polipage_rows::encoding)]
    encoding: Option<&'static Encoding>,
}

pub(super) fn run(Args { export, like, encoding }: &Args, output: Output) -> Result<bool> {
    for path in [export, like] {
        ensure!(
            path.is_file(),
            "{} is not a file: `init` needs files that it can read again",
            path.display()
        );
    }
    let (project, template) = slugs(like);
    let mock = read_mock(like, "", "").context("--like")?;
    let sample = mock.mock().data.as_json();
    let draft = Draft {
        export,
        encoding: *encoding,
        sample,
        template: template.as_deref().unwrap_or_default(),
    };
    let reading = draft.text().with_context(|| export.display().to_string())?;

    let slug = |flag: &str, slug: Option<String>| match slug {
        Some(slug) => format!("{flag} = {}", toml_string(&slug)),
        None => format!("# {flag} = \"SLUG\""),
    };
    let job = [
        "# Decide each line that is commented out, and then try this with `polipage batch --dry-run`.",
        "# Paths are relative to this file's folder.",
        &slug("project", project),
        &slug("template", template),
        &format!("like = {}", toml_string(like.to_str().context("the path of --like is not Unicode")?)),
        "",
        "# One ledger for all folders keeps a document from being paid for in two.",
        "# ledger = \"sqlite://company.sqlite\"",
        reading.trim_end(),
    ]
    .join("\n");
    output.data(&json!({ "job": job }), &job);
    Ok(true)
}

/// Returns the project's and the template's slugs, if the mock is in a project's `templates/SLUG/`.
fn slugs(mock: &Path) -> (Option<String>, Option<String>) {
    let mock = std::path::absolute(mock).unwrap_or_default();
    let in_templates = |folder: &&Path| folder.parent().is_some_and(|it| it.ends_with("templates"));
    let Some(folder) = mock.parent().filter(in_templates) else { return (None, None) };
    let project = folder.ancestors().nth(2).and_then(|root| Project::read(root).ok());
    let template = folder.file_name().map(|name| name.to_string_lossy().into_owned());
    (project.and_then(|it| it.slug().map(String::from)), template)
}
