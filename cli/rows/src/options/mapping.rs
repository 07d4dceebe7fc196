//! `--map`: which column goes to which field.

use std::fmt;

use anyhow::{Result, ensure};

use crate::values::tree::MAX_DEPTH;

#[derive(Clone, Debug)]
pub(crate) struct Mapping {
    pub(crate) column: String,
    pub(crate) field: Field,
}

/// A place in a document's data, such as `customer.name` or `items[].price`.
#[derive(Clone, Debug)]
pub(crate) struct Field {
    /// The names that lead to the field or, with `[]`, to its list.
    pub(crate) path: Vec<String>,
    /// The names that lead to the field within a list element, if the path has `[]`.
    pub(crate) in_element: Option<Vec<String>>,
}

impl Mapping {
    pub(crate) fn parse(text: &str) -> Result<Self, &'static str> {
        const FORM: &str =
            "write COLUMN=FIELD, as in 'Billing Name=customer.name' or 'Item=items[].name'";
        let (column, field) =
            text.rsplit_once('=').filter(|it| !it.0.trim().is_empty()).ok_or(FORM)?;
        Ok(Self { column: column.trim().to_owned(), field: Field::parse(field)? })
    }
}

impl Field {
    pub(crate) fn parse(text: &str) -> Result<Self, &'static str> {
        const FORM: &str = "write a field as in customer.name or items[].name";
        let names = |path: &str| {
            let names: Vec<_> = path.split('.').map(|name| name.trim().to_owned()).collect();
            let is_name = |name: &String| !name.is_empty() && !name.contains(['[', ']']);
            (names.len() < MAX_DEPTH && names.iter().all(is_name)).then_some(names).ok_or(FORM)
        };
        let (path, in_element) = match text.trim().split_once("[]") {
            None => (names(text)?, None),
            Some((_, rest)) if rest.contains("[]") => return Err("a field may have only one []"),
            Some((list, "")) => (names(list)?, Some(Vec::new())),
            Some((list, rest)) => (names(list)?, Some(names(rest.strip_prefix('.').ok_or(FORM)?)?)),
        };
        Ok(Self { path, in_element })
    }

    fn steps(&self) -> Vec<&str> {
        let inside = self
            .in_element
            .iter()
            .flat_map(|names| std::iter::once("[]").chain(names.iter().map(String::as_str)));
        self.path.iter().map(String::as_str).chain(inside).collect()
    }
}

impl fmt::Display for Field {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.steps().join(".").replace(".[]", "[]"))
    }
}

/// Rejects two columns that map to the same field, or to a field and a part of it.
pub(crate) fn check(mappings: &[Mapping]) -> Result<()> {
    // After sorting, only neighbours need comparing: if any two fields overlap, two adjacent ones do.
    let mut sorted: Vec<_> = mappings.iter().map(|it| (it.field.steps(), &it.column)).collect();
    sorted.sort();
    for ((one, first), (other, second)) in sorted.iter().zip(sorted.iter().skip(1)) {
        let fork = one.iter().zip(other).find(|(a, b)| a != b);
        ensure!(
            fork.is_some_and(|(a, b)| *a != "[]" && *b != "[]"),
            "--map sends `{first}` and `{second}` to fields that overlap: give each its own"
        );
    }
    Ok(())
}
