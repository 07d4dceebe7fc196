//! A project's folder of templates, read for publishing.
//!
//! ```no_run
//! use polipage::project::Project;
//!
//! # async fn publish(client: polipage::Client) -> Result<(), polipage::Error> {
//! let project = Project::read("billing")?.with_message("Add the credit note")?;
//! let receipt = client.publish_folder(&project).await?;
//! println!("{} files are in {}", receipt.file_count, receipt.environment);
//! # Ok(()) }
//! ```

mod folder;
pub(crate) mod manifest;
pub(crate) mod rules;

use std::fmt;
use std::path::Path;

use folder::Walk;
use manifest::Manifest;

use crate::client::{Call, Client};
use crate::error::Error;
use crate::template::Template;
use crate::types::{KeyType, Me, ProjectFile, Publication, PublishRequest};

/// The files of a project, checked against the API's rules and limits.
#[derive(Clone)]
pub struct Project {
    manifest: Manifest,
    slug: Option<String>,
    /// The publish request, complete except for the environment, which comes from the API key.
    request: PublishRequest,
    skipped: Vec<String>,
    bytes: usize,
}

impl Project {
    /// Reads the folder that contains `poli-page.json`. This blocks, and follows no symbolic links.
    ///
    /// # Errors
    /// Returns `io_error` if a file cannot be read, and `invalid_options` if the manifest is
    /// missing or invalid, a template is not UTF-8, or the project exceeds a limit.
    pub fn read(folder: impl AsRef<Path>) -> Result<Self, Error> {
        let mut walk = Walk::default();
        walk.visit(folder.as_ref(), "")?;
        let Walk { mut files, mut skipped, totals } = walk;
        files.sort_by(|one, other| one.path.cmp(&other.path));
        skipped.sort();

        let manifest = Manifest::of(&files).map_err(Error::invalid)?;
        let slug = manifest.cloud.as_ref().and_then(|cloud| cloud.project_slug.clone());
        let request = PublishRequest::new("", files);
        let body_bytes = serde_json::to_vec(&request).map_or(usize::MAX, |body| body.len());
        rules::check_body(body_bytes).map_err(Error::invalid)?;
        Ok(Self { manifest, slug, request, skipped, bytes: totals.bytes })
    }

    /// Sets the slug to publish to, overriding the manifest's `cloud.projectSlug`.
    #[must_use]
    pub fn with_slug(mut self, slug: impl Into<String>) -> Self {
        self.slug = Some(slug.into());
        self
    }

    /// Adds a note for the publish log.
    ///
    /// # Errors
    /// Returns `invalid_options` if `message` is longer than 500 characters.
    pub fn with_message(mut self, message: impl Into<String>) -> Result<Self, Error> {
        rules::check_message(self.request.message.insert(message.into()))
            .map_err(Error::invalid)?;
        Ok(self)
    }

    /// Returns the manifest's `project.name`.
    #[must_use]
    pub fn name(&self) -> &str {
        &self.manifest.project.name
    }

    /// Returns the slug to publish to. A project without a slug cannot be published.
    #[must_use]
    pub fn slug(&self) -> Option<&str> {
        self.slug.as_deref().filter(|slug| !slug.is_empty())
    }

    /// Returns the files that would be published, sorted by path.
    #[must_use]
    pub fn files(&self) -> &[ProjectFile] {
        &self.request.files
    }

    /// Returns the total size on disk of the files that would be published.
    #[must_use]
    pub fn total_bytes(&self) -> usize {
        self.bytes
    }

    /// Returns the paths that are not published. A folder's path ends in `/`.
    #[must_use]
    pub fn skipped(&self) -> &[String] {
        &self.skipped
    }

    /// Returns each template that the manifest lists, with its mock file.
    ///
    /// # Errors
    /// Fails in the same cases as [`template`](Self::template).
    pub fn templates(&self) -> Result<Vec<Template>, Error> {
        self.manifest.mocks().map(|(name, _)| self.template(name)).collect()
    }

    /// Returns the named template, for checking data against the mock file that would be published.
    ///
    /// # Errors
    /// Returns `invalid_options` if the project has no slug or no such template, or if the mock
    /// file is missing or is not a JSON object.
    pub fn template(&self, name: &str) -> Result<Template, Error> {
        let Some((_, path)) = self.manifest.mocks().find(|(listed, _)| *listed == name) else {
            return Err(Error::invalid(format!("the manifest lists no template {name:?}")));
        };
        let Some(file) = self.files().iter().find(|file| Some(&file.path) == path.as_ref()) else {
            return Err(Error::invalid(format!(
                "the template {name:?} has no mock file: name one as its `mock` in the manifest"
            )));
        };
        Template::new(self.required_slug()?, name, &file.content)
            .map_err(|error| Error::invalid(format!("{}: {}", file.path, error.message())))
    }

    fn required_slug(&self) -> Result<&str, Error> {
        self.slug().ok_or_else(|| {
            Error::invalid("the project has no slug: set `cloud.projectSlug` in its manifest")
        })
    }

    /// Lists the manifest problems that the vendor's CLI would reject. None blocks a publish here.
    #[must_use]
    pub fn warnings(&self) -> Vec<String> {
        self.manifest.warnings()
    }

    /// Returns the request that [`Client::publish_folder`] sends for the API key that `me` describes.
    ///
    /// The request's `environment` is the one whose project would be replaced. To confirm it before
    /// publishing, call this method and then [`Client::publish_project`].
    ///
    /// # Errors
    /// Returns `invalid_options` if the API key may not publish this project.
    pub fn request_for(&self, me: &Me) -> Result<PublishRequest, Error> {
        if me.auth.key_type != Some(KeyType::Service) {
            return Err(Error::invalid(
                "only a service key may publish, and this API key is not one",
            ));
        }
        let own = me.org.as_ref().map_or("", |org| &org.id);
        let wanted = self.manifest.cloud.as_ref().and_then(|cloud| cloud.org_id.as_ref());
        if let Some(wanted) = wanted.filter(|wanted| **wanted != own) {
            let problem =
                format!("the manifest's `cloud.orgId` is {wanted:?}, the API key's {own:?}");
            return Err(
                Error::invalid(problem).hint("use an API key of the project's organization")
            );
        }
        let Some(environment) = me.auth.environment.clone() else {
            return Err(Error::invalid("the API key has no environment"));
        };
        Ok(PublishRequest { environment, ..self.request.clone() })
    }
}

impl fmt::Debug for Project {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Project")
            .field("slug", &self.slug)
            .field("files", &self.files().len())
            .finish_non_exhaustive()
    }
}

impl Client {
    /// Replaces the project in the API key's own environment with `project`. This cannot be undone.
    ///
    /// The call first looks up the API key, which must be a service key. If the manifest names an
    /// organization, the key must belong to it.
    pub fn publish_folder<'a>(&'a self, project: &'a Project) -> Call<'a, Publication> {
        Call::new(self, "publish_folder", move |scope| async move {
            let slug = project.required_slug()?;
            let me = self.get_me().within(&scope).await?;
            let request = project.request_for(&me)?;
            self.publish_project(slug, &request).within(&scope).await
        })
    }
}
