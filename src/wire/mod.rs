//! The handwritten types and serde helpers that generated types are built from. It sends nothing.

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

/// Whether to leave out a `readOnly` field. An answer that is stored or passed on keeps it.
#[allow(dead_code, reason = "the spec decides whether it is used")]
pub(crate) fn is_in_request_or_absent<T: Default + PartialEq>(value: &T) -> bool {
    body::is_in_request() || *value == T::default()
}

/// Implements `JsonSchema` as the schema given.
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

/// The traits of a generated enum, on top of its `as_str` and `From<&str>`.
macro_rules! open_enum {
    ($name:ident) => {
        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl std::str::FromStr for $name {
            type Err = std::convert::Infallible;

            fn from_str(text: &str) -> Result<Self, std::convert::Infallible> {
                Ok(text.into())
            }
        }

        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                if matches!(self, Self::Unrecognized(_)) {
                    crate::wire::union::count_unrecognized();
                }
                serializer.serialize_str(self.as_str())
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                Ok(String::deserialize(deserializer)?.as_str().into())
            }
        }

        // Examples, not `enum`: any other text is valid too.
        crate::wire::inline_schema!($name, { "type": "string", "examples": ($name::KNOWN) });
    };
}

pub(crate) use {inline_schema, open_enum};
