//! The manual, one topic a page. The [ledger](crate::ledger) has its page in its own module.

/// The pages link to each other's files. The first definition of a link counts, so `links.md` turns
/// them into links within rustdoc.
macro_rules! pages {
    ($($name:ident: $file:literal,)+) => {$(
        #[doc = include_str!("links.md")]
        #[doc = include_str!(concat!("../../docs/", $file))]
        pub mod $name {}
    )+};
}

pages! {
    architecture: "architecture.md",
    bindings: "bindings.md",
    calling: "calling.md",
    errors: "errors.md",
    performance: "performance.md",
    regenerating: "regenerating.md",
    releasing: "releasing.md",
    retries: "retries.md",
    reviewing: "reviewing.md",
    service: "service.md",
    testing: "testing.md",
}

/// A program that follows the last release's manual must keep working.
#[cfg(doctest)]
#[doc = include_str!("../../.ci/released/examples.md")]
mod released {}
