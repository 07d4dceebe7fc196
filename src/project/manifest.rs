//! `poli-page.json`.
//!
//! Its `cloud.apiUrl` is never read: a cloned repository must not be able to redirect an API key.

use serde::Deserialize;

use super::rules::{MANIFEST, is_slug};
use crate::types::ProjectFile;

#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Manifest {
    pub(super) project: About,
    pub(super) cloud: Option<Cloud>,
    templates: Option<Vec<Template>>,
}

#[derive(Clone, Debug, Deserialize)]
pub(super) struct About {
    pub(super) name: String,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Cloud {
    pub(super) project_slug: Option<String>,
    pub(super) org_id: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
struct Template {
    name: String,
    template: Option<String>,
}

impl Manifest {
    /// Reads the manifest among `files`. Each template that it lists must be among them too, since
    /// a publish replaces the whole project.
    pub(crate) fn of(files: &[ProjectFile]) -> Result<Self, String> {
        let find = |path: &str| files.iter().find(|file| file.path == path);
        let file = find(MANIFEST).ok_or(format!("the project has no {MANIFEST}"))?;
        let manifest: Self = serde_json::from_str(&file.content)
            .map_err(|error| format!("{MANIFEST} is not valid: {error}"))?;
        for Template { name, template } in manifest.templates.iter().flatten() {
            if !is_slug(name) {
                let cure = "name it in lower-case letters, digits and hyphens";
                return Err(format!("{MANIFEST} lists the template {name:?}: {cure}"));
            }
            let file_name = template.as_deref().unwrap_or_default().trim_start_matches("./");
            let path = format!("templates/{name}/{file_name}");
            let is_there = match template {
                Some(_) => find(&path).is_some(),
                None => files.iter().any(|file| file.path.starts_with(&path)),
            };
            if !is_there {
                return Err(format!("{MANIFEST} lists {path}, which is missing or is a link"));
            }
        }
        Ok(manifest)
    }
}
