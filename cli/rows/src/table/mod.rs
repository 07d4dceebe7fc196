//! Step 2: from lines to records, using the header.

pub(crate) mod body;
mod header;
mod paths;
pub(crate) mod sheet;
pub(crate) mod source;
pub(crate) mod spec;
