//! A presigned link, whose signature `Debug` hides.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A link that grants access to anyone who has it.
///
/// It has no `Display`, and `Debug` hides its query, so it reaches no log by accident. `Serialize`
/// writes the complete link.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct PresignedUrl(String);

impl PresignedUrl {
    #[cfg(feature = "testing")]
    pub(crate) fn new(link: String) -> Self {
        Self(link)
    }

    /// Returns the complete link, including the signature.
    #[must_use]
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for PresignedUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = match self.0.split_once(['?', '#']) {
            Some((place, _)) => &format!("{place}?<hidden>"),
            None => &self.0,
        };
        f.debug_tuple("PresignedUrl").field(shown).finish()
    }
}

super::inline_schema!(PresignedUrl, { "type": "string", "format": "uri" });
