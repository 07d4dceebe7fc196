//! Lists the policy's inputs from the spec as the lines of a snapshot.

use proc_macro2::TokenStream;
use quote::quote;

use crate::model::{CodeFacts, Conventions, Member, Model, Operation, Replay};

pub(super) fn generate(model: &Model) -> TokenStream {
    let mut lines = of_conventions(&model.conventions);
    for Operation { name, effect, replay, .. } in &model.operations {
        lines.push(format!("{name}: effect {effect}"));
        lines.extend(replay.iter().flat_map(of_link).map(|fact| format!("{name}: replay {fact}")));
    }
    for (code, facts) in &model.error_codes {
        lines.extend(of_code(facts).iter().map(|fact| format!("{code}: {fact}")));
    }
    quote!(pub(crate) const POLICY: &[&str] = &[#(#lines),*];)
}

/// Returns a line for each convention that affects retries or the ledger.
fn of_conventions(conventions: &Conventions) -> Vec<String> {
    let Conventions {
        error_code,
        code_if_not_json,
        key_formats,
        key_hex_digits,
        unbilled_environment,
        ..
    } = conventions;
    let mut lines = vec![format!("an error has its code at {}", error_code.join(" or "))];
    lines
        .extend(code_if_not_json.iter().map(|code| format!("an error that is not JSON is {code}")));
    lines.extend(
        key_formats
            .iter()
            .map(|(before, after)| format!("a key starts with {before}<environment>{after}")),
    );
    lines.extend(key_hex_digits.map(|count| format!("a key ends with {count} hex digits")));
    lines.extend(
        unbilled_environment.iter().map(|name| format!("the environment {name} is not billed")),
    );
    lines
}

fn of_link(link: &Replay) -> Vec<String> {
    let Replay { path, parameter, id, sha256, is_known_by_body, .. } = link;
    let mut facts = vec![
        format!("by GET {path}"),
        format!("takes {parameter} from {}", pointer(id)),
        format!("hashes {}", if *is_known_by_body { "the body" } else { "the URL and the body" }),
    ];
    facts.extend(
        sha256.iter().map(|members| format!("takes the SHA-256 from {}", pointer(members))),
    );
    facts
}

fn pointer(members: &[Member]) -> String {
    members.iter().map(|names| format!("/{}", names.join("|"))).collect()
}

fn of_code(facts: &CodeFacts) -> Vec<String> {
    let CodeFacts { is_never_retried, before_any_work, stops_batch, is_per_document } = facts;
    let flags = [
        (is_never_retried, "is never retried"),
        (stops_batch, "stops a batch"),
        (is_per_document, "is about one document"),
    ];
    let flags = flags.into_iter().filter(|(holds, _)| **holds).map(|(_, fact)| fact.to_owned());
    let early = before_any_work.iter().map(|status| format!("comes before any work with {status}"));
    flags.chain(early).collect()
}
