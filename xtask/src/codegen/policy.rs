//! What the spec tells the policy, as the lines of a snapshot.

use anyhow::Result;
use proc_macro2::TokenStream;
use quote::quote;

use crate::spec::{Api, CodeFacts, Member, Replay};

pub(super) fn generate(api: &Api) -> Result<TokenStream> {
    let mut lines = Vec::new();
    for operation in &api.operations {
        let name = &operation.name;
        lines.push(format!("{name}: effect {}", operation.effect()?));
        let link = api.replay(operation)?.map(of_link).unwrap_or_default();
        lines.extend(link.iter().map(|fact| format!("{name}: replay {fact}")));
    }
    for (code, facts) in api.error_codes() {
        lines.extend(of_code(facts).iter().map(|fact| format!("{code}: {fact}")));
    }
    Ok(quote!(pub(crate) const POLICY: &[&str] = &[#(#lines),*];))
}

fn of_link(link: Replay) -> Vec<String> {
    let Replay { target, parameter, id, sha256, is_known_by_body } = link;
    let mut facts = vec![
        format!("by {}", target.route()),
        format!("takes {parameter} from {}", pointer(&id)),
        format!("hashes {}", if is_known_by_body { "the body" } else { "the URL and the body" }),
    ];
    facts.extend(sha256.map(|members| format!("takes the SHA-256 from {}", pointer(&members))));
    facts
}

fn pointer(members: &[Member]) -> String {
    members.iter().map(|names| format!("/{}", names.join("|"))).collect()
}

fn of_code(facts: CodeFacts) -> Vec<String> {
    let CodeFacts { is_never_retried, before_any_work, stops_batch, is_per_document } = facts;
    let flags = [
        (is_never_retried, "is never retried"),
        (stops_batch, "stops a batch"),
        (is_per_document, "is about one document"),
    ];
    let flags = flags.into_iter().filter(|(holds, _)| *holds).map(|(_, fact)| fact.to_owned());
    let early = before_any_work.iter().map(|status| format!("comes before any work with {status}"));
    flags.chain(early).collect()
}
