//! The scalar values of a render's metadata.

use serde::{Deserialize, Serialize};
use serde_json::Number;

/// One value in a render's metadata. It converts from strings, integers and `bool`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a string, a number or a boolean")]
#[non_exhaustive]
pub enum MetadataValue {
    /// A string.
    String(String),
    /// A number. For a float, use [`Number::from_f64`], which rejects NaN and infinities.
    Number(Number),
    /// A boolean.
    Bool(bool),
}

macro_rules! convert {
    ($variant:ident from $($source:ty),+) => {$(
        impl From<$source> for MetadataValue {
            fn from(value: $source) -> Self {
                Self::$variant(value.into())
            }
        }
    )+};
}

convert!(String from &str, &String, String);
convert!(Number from i32, i64, u32, u64, usize, Number);
convert!(Bool from bool);

super::inline_schema!(MetadataValue, { "type": ["string", "number", "boolean"] });
