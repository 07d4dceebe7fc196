//! Step 3: the records that count, with their keys and looked-up columns, gathered by key.

pub(crate) mod account;
pub(crate) mod filter;
pub(crate) mod groups;
mod guesses;
mod key;
pub(crate) mod lookup;
mod rules;
mod spill;
