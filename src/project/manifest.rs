//! The project's manifest, `poli-page.json`.
//!
//! Its `cloud.apiUrl` is never read: a cloned repository must not be able to redirect an API key.

use serde::Deserialize;
use serde_json::Value;

use super::rules::{MANIFEST, is_slug};
use crate::types::{Orientation, PageFormat, ProjectFile};

#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Manifest {
    pub(super) project: ProjectInfo,
    pub(super) cloud: Option<Cloud>,
    templates: Option<Vec<Template>>,
}

#[derive(Clone, Debug, Deserialize)]
pub(super) struct ProjectInfo {
    pub(super) name: String,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Cloud {
    pub(super) project_slug: Option<String>,
    pub(super) org_id: Option<String>,
    org_slug: Option<Value>,
    project_id: Option<Value>,
}

#[derive(Clone, Debug, Deserialize)]
struct Template {
    name: String,
    template: Option<String>,
    // These fields accept any JSON, because an invalid value causes only a warning.
    mock: Option<Value>,
    format: Option<Value>,
    orientation: Option<Value>,
}

impl Manifest {
    /// Parses the manifest in `files`. Each template that it lists must be in `files` too, since a
    /// publish replaces the entire project.
    pub(crate) fn of(files: &[ProjectFile]) -> Result<Self, String> {
        let find = |path: &str| files.iter().find(|file| file.path == path);
        let file = find(MANIFEST).ok_or(format!("the project has no {MANIFEST}"))?;
        let manifest: Self = serde_json::from_str(&file.content)
            .map_err(|error| format!("{MANIFEST} is not valid: {error}"))?;
        for Template { name, template, .. } in manifest.templates.iter().flatten() {
            if !is_slug(name) {
                let hint = "name it in lower-case letters, digits and hyphens";
                return Err(format!("{MANIFEST} lists the template {name:?}: {hint}"));
            }
            let path = path_in_template(name, template.as_deref().unwrap_or_default());
            let is_there = match template {
                Some(_) => find(&path).is_some(),
                None => files.iter().any(|file| file.path.starts_with(&path)),
            };
            if !is_there {
                return Err(format!("{MANIFEST} lists {path}, which is missing or is a symlink"));
            }
        }
        Ok(manifest)
    }

    /// Returns the name of each template, and the path of its mock file if it has one.
    pub(super) fn mocks(&self) -> impl Iterator<Item = (&str, Option<String>)> {
        self.templates.iter().flatten().map(|Template { name, mock, .. }| {
            let file = mock.as_ref().and_then(Value::as_str);
            (name.as_str(), file.map(|file| path_in_template(name, file)))
        })
    }

    /// Lists the problems that the vendor's CLI would reject. How the server treats them is unknown.
    pub(super) fn warnings(&self) -> Vec<String> {
        let mut problems = Vec::new();
        if let Some(Cloud { org_slug, project_id, .. }) = &self.cloud {
            for (name, value) in [("orgSlug", org_slug), ("projectId", project_id)] {
                if !is_text(value.as_ref()) {
                    problems.push(format!("`cloud` has no `{name}`"));
                }
            }
        }
        for template in self.templates.iter().flatten() {
            let name = &template.name;
            problems
                .extend(template.problems().iter().map(|it| format!("the template {name:?} {it}")));
        }
        let warning = |fault| format!("the vendor's command line would refuse {MANIFEST}: {fault}");
        problems.into_iter().map(warning).collect()
    }
}

impl Template {
    fn problems(&self) -> Vec<String> {
        let mut problems = Vec::new();
        if self.template.is_none() {
            problems.push("has no `template`".to_owned());
        }
        if !is_text(self.mock.as_ref()) {
            problems.push("has no `mock`".to_owned());
        }
        for (field, value, known) in [
            ("format", &self.format, PageFormat::KNOWN),
            ("orientation", &self.orientation, Orientation::KNOWN),
        ] {
            if let Some(value) = value.as_ref().filter(|value| !known.iter().any(|it| value == it))
            {
                problems
                    .push(format!("has the `{field}` {value}, not one of {}", known.join(", ")));
            }
        }
        problems
    }
}

fn path_in_template(template: &str, file: &str) -> String {
    format!("templates/{template}/{}", file.trim_start_matches("./"))
}

fn is_text(value: Option<&Value>) -> bool {
    value.is_some_and(Value::is_string)
}
