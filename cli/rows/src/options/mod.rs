//! The flags that say how a file is read.

pub(crate) mod accept;
pub(crate) mod encoding;
pub(crate) mod lookup;
pub(crate) mod mapping;
pub(crate) mod pair;
pub(crate) mod pattern;
pub(crate) mod read;
