//! Small tools for reading and printing Rust.

use anyhow::Result;
use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::visit_mut::{self, VisitMut};

use crate::spec::SPEC;

/// Formats a type or a signature on one line, as it appears in the generated files.
pub(super) fn text(tokens: impl ToTokens) -> String {
    let spaces = [(" :: ", "::"), (" < ", "<"), (" >", ">"), (" ,", ","), ("& ", "&")];
    let last_commas = [(",>", ">"), (",)", ")")];
    let text = tokens.to_token_stream().to_string();
    spaces.iter().chain(&last_commas).fold(text, |text, (from, to)| text.replace(from, to))
}

/// Formats a file. Prettyplease is pinned by the lock file, so the toolchain cannot alter the result.
pub(super) fn print(tokens: TokenStream) -> Result<String> {
    let mut file: syn::File = syn::parse2(tokens)?;
    ShortPaths.visit_file_mut(&mut file);
    let mut text = format!("// Generated from {SPEC} by `cargo xtask codegen`. Do not edit.\n\n");
    let mut previous = "";
    for line in prettyplease::unparse(&file).lines() {
        // Prettyplease leaves no blank line between items.
        let starts_item = ["///", "#[", "impl", "pub", "const", "static", "open_enum"]
            .iter()
            .any(|start| line.trim_start().starts_with(start));
        if starts_item && previous.ends_with(['}', ';']) && !previous.trim_start().starts_with("//")
        {
            text.push('\n');
        }
        text.extend([line, "\n"]);
        previous = line;
    }
    Ok(text)
}

/// Writes `Option` for `::std::option::Option`, and so on for the prelude.
struct ShortPaths;

impl VisitMut for ShortPaths {
    fn visit_path_mut(&mut self, path: &mut syn::Path) {
        if let [root, _, name] = path.segments.iter().collect::<Vec<_>>()[..]
            && root.ident == "std"
            && ["Box", "Option", "String", "Vec"].iter().any(|short| name.ident == short)
        {
            *path = name.clone().into();
        }
        path.leading_colon = None;
        visit_mut::visit_path_mut(self, path);
    }
}
