//! The handwritten types and serde helpers that the generated types use. This module does no I/O.

mod any_format;
mod blob;
mod body;
mod data;
#[allow(dead_code, unreachable_pub, reason = "the spec decides whether it is used")]
mod decimal;
mod decode;
mod finite;
mod header;
mod html;
#[allow(dead_code, unreachable_pub, reason = "the spec decides whether it is used")]
mod maybe;
mod metadata;
mod open_enum;
mod presigned_url;
#[allow(dead_code, unreachable_pub, reason = "the spec decides whether it is used")]
mod secret;
#[allow(dead_code, unreachable_pub, reason = "the spec decides whether it is used")]
pub(crate) mod union;
#[allow(dead_code, unreachable_pub, reason = "the spec decides whether it is used")]
mod upload;

use serde::{Deserialize, Deserializer};

pub use blob::Blob;
pub(crate) use body::{to_body, to_payload, to_plain};
pub use data::Data;
#[allow(unreachable_pub, unused_imports, reason = "the spec decides whether it is used")]
pub use decimal::Decimal;
#[allow(unused_imports, reason = "the spec decides whether it is used")]
pub(crate) use decode::decode_buffered;
pub(crate) use decode::{Json, without_value};
pub(crate) use finite::write_finite;
pub use header::Header;
pub(crate) use header::Spelling;
pub use html::Html;
#[allow(unreachable_pub, unused_imports, reason = "the spec decides whether it is used")]
pub use maybe::Maybe;
pub use metadata::MetadataValue;
pub(crate) use open_enum::open_enum;
pub use presigned_url::PresignedUrl;
#[allow(unreachable_pub, unused_imports, reason = "the spec decides whether it is used")]
pub use secret::Secret;
#[allow(unreachable_pub, reason = "the spec decides whether it is used")]
pub use upload::Upload;

pub(crate) fn null_as_default<'de, D, T>(deserializer: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: Default + Deserialize<'de>,
{
    Ok(Option::deserialize(deserializer)?.unwrap_or_default())
}

/// Returns whether to omit a `readOnly` field. A response that is stored or forwarded keeps it.
#[allow(dead_code, reason = "the spec decides whether it is used")]
pub(crate) fn is_in_request_or_absent<T: Default + PartialEq>(value: &T) -> bool {
    body::is_in_request() || *value == T::default()
}

macro_rules! inline_schema {
    ($name:ident, $schema:tt) => {
        #[cfg(feature = "schemars")]
        impl schemars::JsonSchema for $name {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!($schema)
            }
        }
    };
}

pub(crate) use inline_schema;
