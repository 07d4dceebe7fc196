//! YAML parses an unquoted `1.10`, `+1` or `True` as a number or a boolean, and loses its spelling.
//! A string enum would then send the wrong value, so this module rereads such values as strings.

use std::fmt;

use serde::Deserializer;
use serde::de::{DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_norway::Value as Yaml;

/// Restores the spelling of string enum values in `yaml`, which is `text` parsed without merging.
pub(super) fn restore_string_enums(text: &str, yaml: &mut Yaml) -> serde_norway::Result<()> {
    if !has_any_misread(yaml) {
        return Ok(());
    }
    RestoreStrings(yaml).deserialize(serde_norway::Deserializer::from_str(text))
}

/// Returns whether a schema allows only strings, and perhaps null.
fn is_text(schema: &Yaml) -> bool {
    match &schema["type"] {
        Yaml::Sequence(kinds) => {
            kinds.iter().any(|it| it == "string")
                && kinds.iter().all(|it| it == "string" || is_null(it))
        }
        kind => kind == "string",
    }
}

fn is_null(kind: &Yaml) -> bool {
    kind.is_null() || kind == "null"
}

/// Returns whether the values of `enum` or `const` are scalars, some parsed as numbers or booleans.
fn are_misread(values: &Yaml) -> bool {
    let values = values.as_sequence().map_or(std::slice::from_ref(values), Vec::as_slice);
    values.iter().any(|it| it.is_number() || it.is_bool())
        && !values.iter().any(|it| it.is_sequence() || it.is_mapping())
}

fn has_any_misread(yaml: &Yaml) -> bool {
    match yaml {
        Yaml::Sequence(elements) => elements.iter().any(has_any_misread),
        Yaml::Mapping(members) => {
            (is_text(yaml) && (are_misread(&yaml["enum"]) || are_misread(&yaml["const"])))
                || members.values().any(has_any_misread)
        }
        _ => false,
    }
}

/// A visitor that walks the file in step with the value that was parsed from it.
struct RestoreStrings<'a>(&'a mut Yaml);

impl<'de> DeserializeSeed<'de> for RestoreStrings<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        if self.0.is_mapping() || self.0.is_sequence() {
            deserializer.deserialize_any(self)
        } else {
            deserializer.deserialize_ignored_any(IgnoredAny).map(drop)
        }
    }
}

impl<'de> Visitor<'de> for RestoreStrings<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the same as was read before")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<(), A::Error> {
        for element in self.0.as_sequence_mut().into_iter().flatten() {
            access.next_element_seed(RestoreStrings(element))?;
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<(), A::Error> {
        let is_text = is_text(self.0);
        while let Some(key) = access.next_key::<String>()? {
            let value = &mut self.0[key.as_str()];
            match (key.as_str(), value.is_sequence()) {
                ("enum", true) if is_text && are_misread(value) => {
                    let texts: Vec<Option<String>> = access.next_value()?;
                    *value =
                        texts.into_iter().map(|it| it.map_or(Yaml::Null, Yaml::from)).collect();
                }
                ("const", false) if is_text && are_misread(value) => {
                    *value = access.next_value::<String>()?.into();
                }
                _ => access.next_value_seed(RestoreStrings(value))?,
            }
        }
        Ok(())
    }
}
