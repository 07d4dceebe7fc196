//! The traits that all generated enums share.

/// Implements the common traits of a generated enum, using its `as_str` and `From<&str>`.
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

        // The schema uses `examples` rather than `enum`, because any other string is valid too.
        crate::wire::inline_schema!($name, { "type": "string", "examples": ($name::KNOWN) });
    };
}

pub(crate) use open_enum;
