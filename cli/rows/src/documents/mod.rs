//! Step 5: from the records of one key to a document's data.

pub(crate) mod assembler;
mod convert;
mod name;
pub(crate) mod sample;
