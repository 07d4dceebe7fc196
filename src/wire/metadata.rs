//! The flat values that a render's labels may have.

use serde::{Deserialize, Serialize};
use serde_json::Number;

/// One label of a render's metadata. It converts from text, integers and `bool`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a string, a number or a boolean")]
#[non_exhaustive]
pub enum MetadataValue {
    /// Text.
    String(String),
    /// A number. Make a fraction with [`Number::from_f64`], which refuses what JSON can't hold.
    Number(Number),
    /// A flag.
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
