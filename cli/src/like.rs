//! The `--like` flag, which has the library check data against a template's mock file.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use polipage::{Data, Error};
use polipage_rows::{Contract, Mismatch};
use serde_json::value::RawValue;

use crate::values::TemplateArgs;

/// The library's messages for a field that has no value.
const ABSENT: [&str; 3] = ["is missing", "is null", "is blank"];

#[derive(clap::Args)]
pub(crate) struct MockArgs {
    /// The template's mock file, which the data must fit
    #[arg(long, value_name = "FILE")]
    like: Option<PathBuf>,
    /// A field of the mock file that may be missing or blank, such as 'items[].discount'
    #[arg(long, value_name = "FIELD", requires = "like")]
    optional: Vec<String>,
}

pub(crate) struct Mock(polipage::Template);

impl MockArgs {
    pub(crate) fn read(&self, template: &TemplateArgs) -> Result<Option<Mock>> {
        let Some(path) = &self.like else { return Ok(None) };
        let mut template =
            read_mock(path, &template.project, &template.template).context("--like")?;
        for field in &self.optional {
            // The mock's own data always passes, so only an unknown field can fail the check.
            template = template.optional(field.trim());
            ensure!(
                template.request(&template.mock().data).is_ok(),
                "--optional names `{field}`, and the mock has no such field"
            );
        }
        Ok(Some(Mock(template)))
    }
}

pub(crate) fn read_mock(path: &Path, project: &str, template: &str) -> Result<polipage::Template> {
    polipage::Template::new(project, template, polipage_rows::read_to_string(path, None)?)
        .map_err(|error| anyhow!("{}: {}", path.display(), error.message()))
}

impl Mock {
    pub(crate) fn check(&self, data: &Data) -> Result<()> {
        let Err(error) = self.0.request(data) else { return Ok(()) };
        let mismatches = mismatches(&error).map(|it| format!("\n  {}", it.describe(&it.path)));
        bail!("{}, so nothing was sent:{}", error.message(), String::from_iter(mismatches))
    }
}

impl Contract for Mock {
    fn sample(&self) -> &str {
        self.0.mock().data.as_json()
    }

    fn mismatches(&self, json: &str) -> Result<Vec<Mismatch>> {
        match self.0.request(serde_json::from_str::<&RawValue>(json)?) {
            Ok(_) => Ok(Vec::new()),
            Err(error) if error.issues().is_some() => Ok(mismatches(&error).collect()),
            Err(error) => Err(error.into()),
        }
    }
}

fn mismatches(error: &Error) -> impl Iterator<Item = Mismatch> {
    error.issues().into_iter().flatten().map(|(path, problems)| {
        let problem = problems.join(", and ");
        Mismatch { path: path.clone(), is_absent: ABSENT.contains(&&*problem), problem }
    })
}
