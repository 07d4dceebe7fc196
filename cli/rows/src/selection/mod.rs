//! Step 3: the records to use, with their keys and looked-up columns, grouped by key.

pub(crate) mod elements;
pub(crate) mod filter;
pub(crate) mod groups;
pub(crate) mod heuristics;
mod key;
mod key_filler;
pub(crate) mod lookup;
mod lookup_table;
mod rules;
mod spill;
pub(crate) mod summary;
