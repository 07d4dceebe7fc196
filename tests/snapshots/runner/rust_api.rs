//! The Rust API, generated and handwritten, from rustdoc's JSON.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;
use std::process::Command;

/// Auto traits that no user relies on.
const UNPROMISED: [&str; 5] =
    ["Freeze", "RefUnwindSafe", "StructuralPartialEq", "UnsafeUnpin", "UnwindSafe"];

/// Lists the SDK's features except those of TLS, which add nothing to the API and take long to build.
fn features() -> String {
    let manifest = include_str!("../../../Cargo.toml").lines();
    let section = manifest.skip_while(|line| *line != "[features]").take_while(|it| !it.is_empty());
    let names = section.filter_map(|line| Some(line.split_once(" = ")?.0));
    Vec::from_iter(names.filter(|name| *name != "default" && !name.contains("tls"))).join(",")
}

#[test]
#[ignore = "it checks the SDK's dependencies again; `cargo xtask codegen` and .ci/run run it"]
fn rust_api() {
    // This has its own directory, since enabling JSON on stable would rebuild the dependencies.
    let target = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../target/rustdoc-json");
    let rustdoc = Command::new(env!("CARGO"))
        .args(["rustdoc", "--quiet", "--package", "polipage", "--lib", "--no-default-features"])
        .args(["--features", &features(), "--target-dir"])
        .arg(&target)
        .args(["--", "-Zunstable-options", "--output-format=json"])
        .env("RUSTC_BOOTSTRAP", "1")
        .status();
    assert!(rustdoc.unwrap().success());
    let api = public_api::Builder::from_rustdoc_json(target.join("doc/polipage.json"))
        .omit_blanket_impls(true)
        // Two swapped strings still compile, and then do the wrong thing.
        .include_function_parameter_names(true)
        .build()
        .expect("public-api cannot read this toolchain's rustdoc JSON: update it in Cargo.toml");

    // A type's traits go on one line, without their methods.
    let (mut lines, mut trait_impls, mut traits) =
        (BTreeSet::new(), HashSet::new(), BTreeMap::<_, BTreeSet<_>>::new());
    // The manual is in the documentation alone: no program can name it.
    for item in api.items().filter(|item| !item.to_string().contains("polipage::manual")) {
        let full = item.to_string();
        assert!(!full.contains("progenitor"), "{full}");
        let line = shorten(&full);
        match line
            .strip_prefix("impl")
            .map(|rest| rest.split(" where ").next().unwrap().split_once(" for "))
        {
            Some(Some((name, owner))) => {
                trait_impls.insert(item.id());
                let name = if name.starts_with('<') {
                    name.split_once("> ").unwrap().1
                } else {
                    name.trim()
                };
                if !UNPROMISED.contains(&name.trim_start_matches('!')) {
                    traits.entry(owner.to_owned()).or_default().insert(name.to_owned());
                }
            }
            Some(None) => {}
            None if item.parent_id().is_some_and(|parent| trait_impls.contains(&parent))
                && !line.starts_with("pub type") => {}
            None => _ = lines.insert(keyed(&line)),
        }
    }
    lines.extend(
        traits.into_iter().map(|(owner, names)| {
            format!("{owner} implements {}", Vec::from_iter(names).join(", "))
        }),
    );
    crate::assert_lines("rust_api", lines);
}

/// Drops the modules from the standard library's paths, and all but the crate from other crates'.
fn shorten(line: &str) -> String {
    let is_in_path = |c: char| c.is_alphanumeric() || "_:".contains(c);
    let words = line.split_inclusive(|c| !is_in_path(c)).map(|word| {
        match (word.split_once("::"), word.rsplit_once("::")) {
            (Some(("polipage", rest)), _) => rest.to_owned(),
            (Some(("core" | "alloc" | "std", _)), Some((_, name)))
                if name.starts_with(char::is_uppercase) && !name.starts_with("Error") =>
            {
                name.to_owned()
            }
            (Some((root, _)), Some((_, name))) if !root.is_empty() => {
                format!("{}::{name}", root.trim_end_matches("_core"))
            }
            _ => word.to_owned(),
        }
    });
    words.collect()
}

/// Puts the item's path first, so that sorting keeps a type's lines together.
fn keyed(line: &str) -> String {
    let is_qualifier = |word: &&str| {
        word.starts_with("#[")
            || ["pub", "async", "const", "enum", "fn", "mod", "struct", "type", "use"]
                .contains(word)
    };
    let words: Vec<_> = line.split(' ').collect();
    let (qualifiers, rest) =
        words.split_at(words.iter().take_while(|word| is_qualifier(word)).count());
    let qualifiers: Vec<_> =
        qualifiers.iter().copied().filter(|word| !["pub", "fn"].contains(word)).collect();
    if qualifiers.is_empty() {
        rest.join(" ")
    } else {
        format!("{} [{}]", rest.join(" "), qualifiers.join(" "))
    }
}
