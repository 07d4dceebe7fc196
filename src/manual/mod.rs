//! The manual, one topic a page. The [ledger](crate::ledger) has its page in its own module.

/// The pages link to each other's files. The first definition of a link counts, so `links.md` turns
/// them into links within rustdoc.
macro_rules! pages {
    ($($name:ident),+) => {$(
        #[doc = include_str!("links.md")]
        #[doc = include_str!(concat!("../../docs/", stringify!($name), ".md"))]
        pub mod $name {}
    )+};
}

pages!(
    architecture,
    batch,
    configuration,
    errors,
    performance,
    regenerating,
    retries,
    service,
    testing
);
