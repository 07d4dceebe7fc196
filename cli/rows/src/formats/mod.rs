//! Step 1: from a file's bytes to lines of cells.

pub(crate) mod decode;
pub(crate) mod delimited;
pub(crate) mod input;
pub(crate) mod json;
pub(crate) mod text;
pub(crate) mod workbook;
