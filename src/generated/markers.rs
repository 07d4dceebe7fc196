// Generated from openapi/poli-page.yaml by `cargo xtask codegen`. Do not edit.

//! A marker for each operation.
