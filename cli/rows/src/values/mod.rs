//! The types that the steps share, and the ways that people write numbers, dates and keys.

pub(crate) mod cell;
pub(crate) mod columns;
pub(crate) mod currency;
pub(crate) mod date;
pub(crate) mod number;
pub(crate) mod record;
pub mod spelling;
pub(crate) mod tree;
