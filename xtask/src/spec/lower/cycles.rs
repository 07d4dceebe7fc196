//! Finds the types that contain each other with no list or map in between, and so need a `Box`.

use std::collections::BTreeMap;

use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;

use crate::spec::{Api, alternatives, members, named};

/// A group number for each type. Types that contain each other have the same number.
type Groups<'a> = BTreeMap<&'a str, usize>;

/// The cycles among types. One with a union is boxed at the union, and one of structs at their fields.
pub(super) struct Cycles<'a> {
    of_structs: Groups<'a>,
    of_any_types: Groups<'a>,
}

impl<'a> Cycles<'a> {
    pub(super) fn of(api: &'a Api) -> Self {
        let mut graph = DiGraphMap::new();
        for (owner, schema) in &api.schemas {
            let fields = members(&schema["properties"]).filter_map(|(_, field)| named(field));
            graph.extend(fields.map(|held| (owner.as_str(), held)));
        }
        let of_structs = groups(&graph);
        for (owner, schema) in &api.schemas {
            graph.extend(alternatives(schema).filter_map(named).map(|held| (owner.as_str(), held)));
        }
        Self { of_structs, of_any_types: groups(&graph) }
    }

    /// Returns whether `held`, which `owner` contains, also contains `owner` through structs alone.
    pub(super) fn in_struct_cycle(&self, owner: &str, held: &str) -> bool {
        self.of_structs[owner] == self.of_structs[held]
    }

    /// Returns whether `held` also contains `owner`, through structs and unions.
    pub(super) fn in_any_cycle(&self, owner: &str, held: &str) -> bool {
        self.of_any_types[owner] == self.of_any_types[held]
    }
}

fn groups<'a>(graph: &DiGraphMap<&'a str, ()>) -> Groups<'a> {
    let groups = kosaraju_scc(graph).into_iter().zip(0..);
    groups.flat_map(|(names, number)| names.into_iter().map(move |name| (name, number))).collect()
}
