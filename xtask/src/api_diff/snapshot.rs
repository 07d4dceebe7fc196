//! Finds the losses between two snapshots of the Rust API, which include the handwritten part.

use std::collections::{BTreeMap, BTreeSet};

use super::source::are_reordered;
use super::{Change, Report, Verdict};

impl Report {
    /// Adds a row for each item that the `old` snapshot had and the `new` one has lost or changed,
    /// unless a row about the spec already reports it.
    pub fn add_rust_losses(&mut self, old: &str, new: &str) {
        let [old, new] = [old, new].map(facts);
        let paths = BTreeSet::from_iter(new.keys().map(|fact| path_of(fact)));
        let gone = old.keys().map(|fact| path_of(fact)).filter(|path| !paths.contains(path));
        let gone = BTreeSet::from_iter(gone);
        let reported = BTreeSet::from_iter(self.lost_paths.iter().map(|it| it.replace('.', "::")));

        let mut rows: BTreeMap<String, Vec<String>> = BTreeMap::new();
        for (fact, arguments) in &old {
            let (path, own_trait) = (path_of(fact), fact.split_once(" implements ").map(|it| it.1));
            let owner = path.rsplit_once("::").map_or("", |(owner, _)| owner);
            let is_reported = reported.contains(&path)
                || reported.contains(owner)
                || own_trait.is_some_and(|name| reported.contains(&format!("{path}: {name}")));
            let (what, detail) = match (new.get(fact), own_trait) {
                _ if is_reported || gone.contains(owner) => continue,
                (Some(now), _) if are_reordered(arguments, now) => {
                    let [from, to] = [arguments, now].map(|names| names.join(", "));
                    let detail = format!("It took `({from})`, and takes `({to})`");
                    ("takes its arguments in another order".to_owned(), Some(detail))
                }
                (Some(_), _) => continue,
                (None, _) if gone.contains(&path) => ("is removed".to_owned(), None),
                (None, Some(name)) => (format!("no longer implements `{name}`"), None),
                (None, None) => ("changes its type".to_owned(), Some(format!("It was `{fact}`"))),
            };
            rows.entry(format!("`{path}` {what}")).or_default().extend(detail);
        }
        for (text, rust) in rows {
            self.changes.push(Change { source: Verdict::Breaks, rust, ..Change::new(text) });
        }
        self.sort();
    }
}

/// Maps each line to its argument names, since an argument may be renamed but not moved. A line of
/// traits becomes one entry per trait, since gaining a trait is not a loss.
fn facts(snapshot: &str) -> BTreeMap<String, Vec<String>> {
    let lines = snapshot.rsplit("---\n").next().unwrap_or_default().lines();
    let facts = lines.flat_map(|line| match line.split_once(" implements ") {
        Some((owner, traits)) => {
            // A derived trait names the type's lifetime, and a handwritten one does not.
            let owner = owner.replace("<'a", "<'_");
            let traits = traits.split(", ").filter(|name| !name.starts_with('!'));
            traits.map(|name| (format!("{owner} implements {name}"), Vec::new())).collect()
        }
        None => vec![without_names(line)],
    });
    facts.collect()
}

/// Removes each `name: ` that follows a `(` or a comma, and returns the rest and the names.
fn without_names(line: &str) -> (String, Vec<String>) {
    let is_in_a_name = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_';
    let (mut rest, mut names) = (String::new(), Vec::new());
    for piece in line.split_inclusive(": ") {
        let head = piece.strip_suffix(": ").unwrap_or_default();
        let (start, name) = head.split_at(head.trim_end_matches(is_in_a_name).len());
        if (start.ends_with('(') || start.ends_with(", ")) && name != "self" {
            names.push(name.to_owned());
            rest += start;
        } else {
            rest += piece;
        }
    }
    (rest, names)
}

/// Returns the item's path without generics: `Call::retry` for `Call<'a, T>::retry(self)`.
fn path_of(fact: &str) -> String {
    let (mut path, mut depth) = (String::new(), 0);
    for c in fact.replace("->", "").chars() {
        match c {
            '<' => depth += 1,
            '>' => depth -= 1,
            '(' | ' ' if depth == 0 => break,
            _ if depth == 0 => path.push(c),
            _ => {}
        }
    }
    path.trim_end_matches(':').to_owned()
}
