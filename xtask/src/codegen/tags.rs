//! The property that tells a union's alternatives apart, and its values for each.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::spec::{Api, alternatives, members, requires, texts};

/// The discriminator. Without one, a property that all require as an enum, with no value in common.
pub(super) fn property<'a>(api: &'a Api, union: &'a Value) -> Option<&'a str> {
    if let Some(property) = union["discriminator"]["propertyName"].as_str() {
        return Some(property);
    }
    let first = api.target(alternatives(union).next()?);
    members(&first["properties"]).map(|(name, _)| name.as_str()).find(|property| {
        let tags: Vec<_> = alternatives(union).map(|it| own(api, it, property)).collect();
        let are_distinct = BTreeSet::from_iter(tags.concat()).len() == tags.concat().len();
        let is_required = |it| requires(api.target(it), property);
        are_distinct
            && tags.iter().all(|values| !values.is_empty())
            && alternatives(union).all(is_required)
    })
}

/// The values that the discriminator gives an alternative, or else those that its schema lists.
pub(super) fn own<'a>(api: &'a Api, alternative: &'a Value, property: &str) -> Vec<&'a str> {
    let listed = &api.target(&api.target(alternative)["properties"][property])["enum"];
    texts(alternative.get("$tags").unwrap_or(listed)).collect()
}

/// As [`own`]. A union that has none has those of its alternatives.
pub(super) fn all<'a>(api: &'a Api, alternative: &'a Value, property: &str) -> Vec<&'a str> {
    let (own, union) = (own(api, alternative, property), api.target(alternative));
    if !own.is_empty() || self::property(api, union).is_some_and(|other| other != property) {
        return own;
    }
    let within: Vec<_> = alternatives(union).map(|it| all(api, it, property)).collect();
    // If one of them has no tag, only its shape can tell.
    if within.iter().any(Vec::is_empty) { Vec::new() } else { within.concat() }
}
