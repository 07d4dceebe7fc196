//! The verdict on source: what the old generated Rust has, and the new one lacks.

use std::collections::{BTreeMap, BTreeSet};

use super::{Change, Row, Verdict};
use crate::codegen::{Origin, Signature, Surface};

/// A description of each item that a program can no longer use as before, by the item's path.
type Losses = BTreeMap<String, String>;

/// Sets each row's verdict on source, and adds a row for each loss that no row explains. Also
/// returns the paths of all removed or changed items.
pub(super) fn check(rows: Vec<Row>, old: &Surface, new: &Surface) -> (Vec<Change>, Vec<String>) {
    let (losses, swaps) = (losses(old, new), swaps(old, new));
    let (mut changes, mut reported) = (Vec::new(), consequences(old, &losses));
    let mut scopes = Vec::new();
    for Row { mut change, origins, within, .. } in rows {
        let mut rust = BTreeSet::new();
        for (before, after) in &origins {
            let paths = old.origins.get(before).map_or(&[][..], Vec::as_slice);
            reported.extend(paths.iter().cloned());
            let loss = paths.iter().find_map(|path| losses.get(path)).cloned();
            rust.extend(loss.or_else(|| moved(old, before, new, after.as_ref()?)));
        }
        change.source = if rust.is_empty() { Verdict::Safe } else { Verdict::Breaks };
        change.rust = Vec::from_iter(rust);
        changes.push(change);
        scopes.push(within);
    }

    let unreported =
        Vec::from_iter(losses.iter().filter(|(path, _)| !reported.contains(*path)).chain(&swaps));
    // Any change to a type or operation may have caused such a loss in it or in a type it uses.
    let damaged =
        BTreeSet::from_iter(unreported.iter().flat_map(|(path, _)| causes(old, new, path)));
    for (change, within) in changes.iter_mut().zip(scopes) {
        if change.source == Verdict::Safe && within.iter().any(|it| damaged.contains(it)) {
            change.source = Verdict::Undecided;
        }
    }
    for (_, loss) in unreported {
        changes.push(Change { source: Verdict::Breaks, ..Change::new(loss.clone()) });
    }
    (changes, losses.into_keys().chain(swaps.into_keys()).collect())
}

/// Returns the types and operations whose changes may have caused the loss of an item.
fn causes(old: &Surface, new: &Surface, path: &str) -> Vec<Origin> {
    let mut causes = Vec::new();
    for (origin, _) in old.origins.iter().filter(|(_, paths)| paths.iter().any(|it| it == path)) {
        let owner = origin.owner();
        // A type disappears with its last use, and its `new` and setters with the last request use.
        if !new.items.contains_key(path) {
            causes.extend(old.dependents.get(&owner).into_iter().flatten().cloned());
        }
        causes.push(owner);
    }
    causes
}

fn losses(old: &Surface, new: &Surface) -> Losses {
    let mut losses = Losses::new();
    for (path, before) in &old.items {
        let loss = match new.items.get(path) {
            None => format!("`{path}` is no longer generated"),
            Some(after) if after.types == before.types || is_a_swap(before, after) => continue,
            Some(after) => format!("`{path}` changes from `{}` to `{}`", before.types, after.types),
        };
        losses.insert(path.clone(), loss);
    }
    // Alternatives are skipped, since only a rule knows which new one matches which old one.
    let by_name = old.origins.iter().filter(|(it, _)| !matches!(it, Origin::Alternative(..)));
    for (origin, paths) in by_name {
        losses.extend(moved(old, origin, new, origin).map(|loss| (paths[0].clone(), loss)));
    }
    losses
}

/// Detects a part whose Rust name changed. The old name may still compile but mean another part.
fn moved(old: &Surface, before: &Origin, new: &Surface, after: &Origin) -> Option<String> {
    let (path, successor) = (old.origins.get(before)?.first()?, new.origins.get(after)?.first()?);
    let own_name = |path: &str| path.rsplit([':', '.']).next().unwrap_or_default().to_owned();
    let is_named = match before {
        // A required parameter has its method's path, so it has no name of its own here.
        Origin::Parameter(..) => {
            !(path.starts_with("Client::") && successor.starts_with("Client::"))
        }
        Origin::Operation(_) | Origin::Field(..) | Origin::Value(..) | Origin::Alternative(..) => {
            true
        }
        _ => false,
    };
    let has_moved = is_named && own_name(path) != own_name(successor);
    has_moved.then(|| format!("What `{path}` stood for is now `{successor}`"))
}

/// Returns the losses that follow from another, such as a lost type's parts or a lost field's setter.
fn consequences(old: &Surface, losses: &Losses) -> BTreeSet<String> {
    let paths_of = |origin: &Origin| old.origins.get(origin).into_iter().flatten();
    let is_lost =
        |origin: &Origin| paths_of(origin).next().is_some_and(|it| losses.contains_key(it));
    let mut consequences = BTreeSet::new();
    for origin in old.origins.keys().filter(|origin| is_lost(origin)) {
        consequences.extend(paths_of(origin).skip(1).cloned());
        match origin {
            Origin::Parameter(name, ..) | Origin::Body(name) | Origin::Pagination(name)
                if is_lost(&Origin::Operation(name.clone())) =>
            {
                consequences
                    .extend(paths_of(origin).filter(|path| path.starts_with("Call<")).cloned());
            }
            Origin::Field(owner, _) => {
                consequences.extend(paths_of(&Origin::Required(owner.clone())).cloned())
            }
            _ => {}
        }
    }
    let is_a_lost_types = |path: &&String| {
        let Some((module, rest)) = path.split_once("::") else { return false };
        let owner = rest.split_once([':', '.']).map(|(owner, _)| format!("{module}::{owner}"));
        owner.is_some_and(|owner| losses.contains_key(&owner))
    };
    consequences.extend(losses.keys().filter(is_a_lost_types).cloned());
    consequences
}

/// Finds reordered arguments. Two swapped strings still compile, but do the wrong thing.
fn swaps(old: &Surface, new: &Surface) -> Losses {
    let swaps = old.items.iter().filter_map(|(path, before)| {
        let after = new.items.get(path).filter(|after| is_a_swap(before, after))?;
        let [from, to] = [before, after].map(|it| it.arguments.join("`, `"));
        let loss = format!("The arguments of `{path}` change places, from (`{from}`) to (`{to}`)");
        Some((path.clone(), loss))
    });
    swaps.collect()
}

fn is_a_swap(old: &Signature, new: &Signature) -> bool {
    let has_the_same = BTreeSet::from_iter(&old.arguments) == BTreeSet::from_iter(&new.arguments);
    (has_the_same || old.types == new.types) && are_reordered(&old.arguments, &new.arguments)
}

/// Returns whether an argument that kept its name has moved to another position.
pub(super) fn are_reordered(old: &[String], new: &[String]) -> bool {
    old.iter().enumerate().any(|(place, name)| new.contains(name) && new.get(place) != Some(name))
}
