//! Finds the components that nothing refers to. No code is generated for them.

use std::collections::BTreeSet;

use serde_json::Value;

use super::json::{list, members, pointer_of, pointer_to, text_of};
use super::notes::Note;
use super::spelling::place;
use crate::model::ERROR_CODE;

/// Returns a note for each unused component.
pub(super) fn components(components: &Value, root: &Value) -> Vec<Note> {
    let mut used = BTreeSet::from([pointer_to("/components/schemas", ERROR_CODE)]);
    let mut pending = vec![root];
    while let Some(value) = pending.pop() {
        let target = pointer_of(text_of(&value["$ref"])).unwrap_or_default();
        used.insert(Vec::from_iter(target.split('/').take(4)).join("/"));
        let schemes = list(&value["security"]).flat_map(members);
        used.extend(schemes.map(|(name, _)| pointer_to("/components/securitySchemes", name)));
        pending.extend(members(value).map(|(_, member)| member).chain(list(value)));
    }

    // Examples are only documentation, so an unused one is not reported.
    let groups =
        members(components).filter(|(kind, _)| !kind.starts_with("x-") && *kind != "examples");
    let all = groups.flat_map(|(kind, group)| {
        members(group).map(move |(name, _)| pointer_to(&pointer_to("/components", kind), name))
    });
    let unused = all.filter(|pointer| !used.contains(pointer));
    unused
        .map(|pointer| {
            Note::new("nothing refers to it, so it is not generated").at(place(&pointer))
        })
        .collect()
}
