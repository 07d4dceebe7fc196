//! The maintainer's tools, on edited copies of the real spec.

mod api_diff;
mod billing;
mod codegen;
mod constructs;
mod drift;
mod files;
mod fuzz;
mod imports;
mod invariants;
mod keys;
mod layers;
mod plays;
mod refusals;
mod releases;
mod soundness;
mod source_verdicts;
mod support;
mod surprises;
mod wording;
