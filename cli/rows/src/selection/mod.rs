//! Step 3: the records to use, with their keys and looked-up columns, grouped by key.

pub(crate) mod account;
mod continued;
pub(crate) mod elements;
pub(crate) mod filter;
pub(crate) mod groups;
pub(crate) mod guesses;
mod key;
pub(crate) mod lookup;
mod lookup_table;
mod rules;
mod spill;
