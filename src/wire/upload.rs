//! A file to send in a form.

use serde::{Deserialize, Serialize};

use super::Blob;

/// A file in a multipart form. It is held in memory, so that a retry can send it again.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Upload {
    // No ordinary field has these names, so the form encoder can distinguish a file from an object.
    #[serde(rename = "$fileName")]
    pub(crate) file_name: String,
    #[serde(rename = "$contentType")]
    pub(crate) content_type: Option<String>,
    #[serde(rename = "$base64")]
    pub(crate) content: Blob,
}

impl Upload {
    /// Creates a file. Its media type is its field's first in the spec, or `application/octet-stream`.
    #[must_use]
    pub fn new(file_name: impl Into<String>, content: impl Into<Vec<u8>>) -> Self {
        Self { file_name: file_name.into(), content_type: None, content: content.into().into() }
    }

    /// Sets the file's media type, such as `image/png`.
    #[must_use]
    pub fn with_content_type(mut self, content_type: impl Into<String>) -> Self {
        self.content_type = Some(content_type.into());
        self
    }
}

super::inline_schema!(Upload, { "type": "string", "format": "binary" });
