//! Matches columns with fields by name.

use super::profile::ColumnProfile;
use crate::documents::sample::Shape;
use crate::options::mapping::Field;
use crate::values::columns::fold;

/// Synonyms, each paired with the word that replaces it for comparison.
const SYNONYMS: [(&str, &str); 6] = [
    ("qty", "quantity"),
    ("no", "number"),
    ("nr", "number"),
    ("postcode", "zip"),
    ("postalcode", "zip"),
    ("zipcode", "zip"),
];

/// A field of the sample that has a single value.
pub(super) struct Leaf<'a> {
    /// The field's path as flags name it, such as `items[].price`.
    pub(super) path: String,
    pub(super) shape: &'a Shape,
}

/// A column that `--map` can name.
pub(super) struct Candidate<'a> {
    /// The column's name as flags write it.
    pub(super) name: String,
    /// The name prefixed with the join column's name, if a lookup adds this column.
    pub(super) full_name: Option<String>,
    pub(super) column: &'a ColumnProfile,
}

pub(super) fn leaves<'a>(path: &str, shape: &'a Shape) -> Vec<Leaf<'a>> {
    match shape {
        Shape::Object(fields, _) => {
            let dot = if path.is_empty() { "" } else { "." };
            fields.iter().flat_map(|(name, it)| leaves(&format!("{path}{dot}{name}"), it)).collect()
        }
        Shape::List(element) => leaves(&format!("{path}[]"), element),
        _ => vec![Leaf { path: path.to_owned(), shape }],
    }
}

/// Normalizes a name's letter case and word separators, so that `items[].price` equals `Item price`.
pub(super) fn simplify(name: &str) -> String {
    let mut spaced = String::new();
    for character in name.replace("s[]", "[]").chars() {
        let starts_a_word = character.is_uppercase() && spaced.ends_with(char::is_lowercase);
        spaced.extend(starts_a_word.then_some(' ').into_iter().chain([character]));
    }
    let name = fold(&spaced).replace("postal code", "zip").replace("zip code", "zip");
    let words = name.split(|c: char| !c.is_alphanumeric());
    words.map(|word| SYNONYMS.iter().find(|it| it.0 == word).map_or(word, |it| it.1)).collect()
}

/// Returns, for each field, the index of the only column with its name that no other field claims.
///
/// A column matches the full path, perhaps after the template's name, or else the path's last part.
pub(super) fn matches(
    leaves: &[Leaf<'_>],
    columns: &[Candidate<'_>],
    template: &str,
) -> Vec<Option<usize>> {
    let last_part =
        |path: &str| simplify(path.trim_end_matches('.').rsplit('.').next().unwrap_or_default());
    let full_names: Vec<_> =
        columns.iter().map(|it| simplify(it.full_name.as_ref().unwrap_or(&it.name))).collect();
    let last_names: Vec<_> =
        columns.iter().map(|it| it.full_name.is_none().then(|| last_part(&it.name))).collect();
    let paths: Vec<_> = leaves.iter().map(|leaf| simplify(&leaf.path)).collect();
    let last_parts: Vec<_> = leaves.iter().map(|leaf| last_part(&leaf.path)).collect();

    let find = |(at, leaf): (usize, &Leaf<'_>)| {
        Field::parse(&leaf.path).ok()?;
        let mut names = vec![paths[at].clone(), simplify(template) + &paths[at]];
        // If there is also a column `Invoice`, `Number` may be just a row counter.
        if paths[at] == "number" && full_names.contains(&paths[at]) {
            names.push(simplify(template));
        }
        let mut found: Vec<_> =
            (0..columns.len()).filter(|it| names.contains(&full_names[*it])).collect();
        // If there is also a column `Billing name`, a bare `Name` is ambiguous.
        let fields = last_parts.iter().filter(|it| **it == last_parts[at]).count();
        let same_suffixes = full_names.iter().filter(|it| it.ends_with(&last_parts[at])).count();
        if found.is_empty() && fields == 1 && same_suffixes == 1 {
            // `seller.name` must not match `customer.name`, but two lists may have different names.
            let is_unqualified = |name: &str| {
                !name.contains('.') || (name.contains("[]") && leaf.path.contains("[]"))
            };
            let has_it = |it: &usize| {
                last_names[*it].as_ref() == Some(&last_parts[at])
                    && is_unqualified(&columns[*it].name)
            };
            found = (0..columns.len()).filter(has_it).collect();
        }
        found.pop().filter(|_| found.is_empty())
    };
    let found: Vec<_> = leaves.iter().enumerate().map(find).collect();
    let is_claimed_once =
        |column: &usize| found.iter().filter(|it| **it == Some(*column)).count() == 1;
    found.iter().map(|column| column.filter(is_claimed_once)).collect()
}
