//! A string that the spec marks as a secret, which `Debug` hides.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A password, a token or a signed link. It converts from a string.
///
/// It has no `Display`, and `Debug` hides all of it, so it reaches no log by accident. `Serialize`
/// writes the complete value.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Secret(String);

impl Secret {
    /// Returns the secret in plain text.
    #[must_use]
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl<T: Into<String>> From<T> for Secret {
    fn from(text: T) -> Self {
        Self(text.into())
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret(<hidden>)")
    }
}

super::inline_schema!(Secret, { "type": "string", "format": "password" });
