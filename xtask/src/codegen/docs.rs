//! The spec's descriptions as doc comments.

use proc_macro2::TokenStream;
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};
use quote::quote;

use crate::model::Docs;

/// Returns doc attributes with the description of a part of the spec, or else with `fallback`.
pub(super) fn described(part: &Docs, fallback: impl FnOnce() -> String) -> TokenStream {
    if part.description.trim().is_empty() { docs(&fallback()) } else { docs(&part.description) }
}

/// Returns `#[deprecated]` for a deprecated part. OpenAPI has no key for the reason, so the note is
/// the paragraph that starts with "Deprecated", or else the entire description.
pub(super) fn deprecation(part: &Docs) -> TokenStream {
    if !part.is_deprecated {
        return TokenStream::new();
    }
    let description = part.description.as_str();
    let own = description.split("\n\n").map(str::trim).find(|it| it.starts_with("Deprecated"));
    let reason = own.map_or(description, |it| it.strip_prefix("Deprecated:").unwrap_or(it));
    match Vec::from_iter(reason.split_whitespace()).join(" ") {
        note if note.is_empty() => quote!(#[deprecated]),
        note => quote!(#[deprecated(note = #note)]),
    }
}

/// Returns one doc attribute per line, so that they print as `///`.
pub(super) fn docs(text: &str) -> TokenStream {
    // The compiler rejects a lone CR and bidirectional control characters in a comment.
    let is_refused = |c| matches!(c, '\r' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let text = without_doctests(text.replace(is_refused, "").trim());
    let lines = text.lines().map(|line| format!(" {line}").trim_end().to_owned());
    quote!(#(#[doc = #lines])*)
}

/// Marks as `text` each code block that rustdoc would treat as Rust and run as a test.
fn without_doctests(markdown: &str) -> String {
    let mut marked = markdown.to_owned();
    let events: Vec<_> = Parser::new(markdown).into_offset_iter().collect();
    // Editing from the end keeps the earlier ranges valid.
    for (event, range) in events.into_iter().rev() {
        let Event::Start(Tag::CodeBlock(kind)) = event else { continue };
        let block = &markdown[range.clone()];
        match kind {
            CodeBlockKind::Fenced(language) if language.is_empty() || language.contains("rust") => {
                let fence = block.len() - block.trim_start_matches(['`', '~']).len();
                let line = block.find('\n').unwrap_or(block.len());
                marked.replace_range(range.start + fence..range.start + line, "text");
            }
            CodeBlockKind::Fenced(_) => {}
            CodeBlockKind::Indented => {
                let line = markdown[..range.start].rfind('\n').map_or(0, |end| end + 1);
                let lead = &markdown[line..range.start];
                let margin = lead.strip_suffix("    ").or(lead.strip_suffix('\t')).unwrap_or(lead);
                marked.insert_str(range.start + block.trim_end().len(), &format!("\n{margin}```"));
                marked.insert_str(line, &format!("{margin}```text\n"));
            }
        }
    }
    marked
}
