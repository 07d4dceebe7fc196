//! Modules import one way, and the policy is pure.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use petgraph::algo::tarjan_scc;
use petgraph::graphmap::DiGraphMap;
use proc_macro2::{TokenStream, TokenTree};

use crate::imports::{self, Imports};
use crate::support::{files, root};

/// The modules of the SDK. Each may import only those after it.
const LAYERS: [&str; 21] = [
    "bounded_checks",
    "testing",
    "batch",
    "project",
    "template",
    "web",
    "helpers",
    "download",
    "from_env",
    "builder",
    "ledger",
    "render",
    "types",
    "generated",
    "binding",
    "client",
    "response",
    "wire",
    "runtime",
    "background",
    "error",
];

/// A file's tokens, flattened, without its comments and its tests.
fn words(path: &Path) -> Vec<String> {
    fn flatten(tokens: TokenStream, words: &mut Vec<String>) {
        for token in tokens {
            match token {
                TokenTree::Group(group) => {
                    words.push("(".into());
                    flatten(group.stream(), words);
                    words.push(")".into());
                }
                TokenTree::Literal(_) => {}
                other => words.push(other.to_string()),
            }
        }
    }
    let text = fs::read_to_string(path).unwrap();
    let mut words = Vec::new();
    flatten(text.split("#[cfg(test)]\nmod tests").next().unwrap().parse().unwrap(), &mut words);
    words
}

/// What follows each `root::` in a file. For a list in braces, that is `(`.
fn named_after(root: &str, words: &[String]) -> BTreeSet<String> {
    let paths = words.windows(4).filter(|path| path[..3] == [root, ":", ":"]);
    paths.map(|path| path[3].clone()).collect()
}

fn sources(directory: &str) -> impl Iterator<Item = (String, Vec<String>)> {
    let directory = root().join(directory);
    let is_source =
        |path: &PathBuf| path.extension().unwrap() == "rs" && !path.ends_with("tests.rs");
    let paths = files(&directory).into_iter().filter(is_source);
    paths.map(move |path| (path.display().to_string(), words(&directory.join(path))))
}

#[test]
fn modules_import_one_way() {
    let depth = |module: &str| LAYERS.iter().position(|layer| *layer == module);
    let mut imports = 0;
    for (path, words) in sources("src") {
        let module = path.split(['/', '.']).next().unwrap();
        if ["lib", "manual"].contains(&module) {
            continue;
        }
        let own = depth(module).unwrap_or_else(|| panic!("give `{module}` its place in LAYERS"));
        for imported in named_after("crate", &words) {
            let is_below = depth(&imported).is_some_and(|other| other >= own);
            assert!(is_below, "{path} names `crate::{imported}`, which is no module below its own");
            imports += 1;
        }
    }
    assert!(imports > 50, "the imports were not found");
}

#[test]
fn policy_is_pure() {
    const IMPURE: [&str; 18] = [
        "async",
        "fastrand",
        "getrandom",
        "await",
        "tokio",
        "rand",
        "tracing",
        "reqwest",
        "static",
        "thread_local",
        "Instant",
        "elapsed",
        "println",
        "eprintln",
        "Cell",
        "RefCell",
        "HashMap",
        "HashSet",
    ];
    assert!(sources("src/runtime/policy").count() > 5);
    for (path, words) in sources("src/runtime/policy") {
        // The lifetime `'static` is no state.
        let text = words.join(" ").replace("' static", "");
        let impure = text.split(' ').find(|word| IMPURE.contains(word));
        assert_eq!(impure, None, "{path}");
        // That rules out files, sockets, threads, locks and the environment.
        let mut from_std = named_after("std", &words);
        from_std.retain(|module| !["collections", "time"].contains(&module.as_str()));
        assert_eq!(from_std, BTreeSet::new(), "{path}");
        assert_eq!(named_after("crate", &words), BTreeSet::new(), "{path}");
        assert!(!named_after("super", &words).contains("super"), "{path}");
        assert!(!named_after("SystemTime", &words).contains("now"), "{path}");
    }
}

#[test]
fn generator_reads_only_the_typed_model() {
    let directory = root().join("xtask/src/codegen");
    assert!(files(&directory).len() > 20);
    for path in files(&directory) {
        let text = fs::read_to_string(directory.join(&path)).unwrap();
        // `mod.rs` loads the spec. JSON Schema's `$ref` is written for progenitor and for the fake.
        let text = text.replace("crate::spec::SPEC", "").replace("\"$ref\"", "");
        assert!(path == Path::new("mod.rs") || !text.contains("crate::spec"), "{path:?}");
        for line in text.lines() {
            let is_indexed = line.match_indices("[\"").any(|(at, _)| {
                line[..at].ends_with(|c: char| c.is_alphanumeric() || "_)]".contains(c))
            });
            let has_a_lookup = [".get(\"", ".pointer(", "\"$"].iter().any(|it| line.contains(it));
            assert!(!is_indexed && !has_a_lookup, "{path:?}: {line}");
        }
    }
}

/// The checks report only errors, so no run prints a warning and then pays.
#[test]
fn checks_of_a_batch_print_nothing() {
    const PRINTING: [&str; 7] =
        ["say", "say_line", "Stdout", "Output", "stderr", "println", "eprintln"];
    for directory in ["cli/rows/src", "cli/src/batch/check"] {
        assert!(sources(directory).count() > 4, "{directory}");
        for (path, words) in sources(directory) {
            assert_eq!(words.iter().find(|word| PRINTING.contains(&word.as_str())), None, "{path}");
        }
    }
}

#[test]
fn files_of_the_reader_import_only_earlier_steps() {
    const ORDER: &str =
        "words problems spool values options formats table selection checks documents read draft";
    let step =
        |path: &[String]| ORDER.split(' ').position(|it| it == path[0]).expect("a place in ORDER");

    let mut imports = imports::of_crate("cli/rows/src");
    // In this crate, declaring a module counts too, so no file may use an item of its parent.
    for child in Vec::from_iter(imports.keys().cloned()) {
        if let Some((_, parent)) = child.split_last() {
            imports.get_mut(parent).unwrap().insert(child.clone());
        }
    }
    assert!(imports.values().map(BTreeSet::len).sum::<usize>() > 150, "the imports were not found");
    for (own, named) in imports.iter().filter(|(own, _)| !own.is_empty()) {
        let later = named.iter().find(|other| other.is_empty() || step(other) > step(own));
        assert_eq!(later, None, "{own:?} imports a later step");
    }
    assert_eq!(cycles(&imports), []);

    let manifest = fs::read_to_string(root().join("cli/rows/Cargo.toml")).unwrap();
    assert!(!manifest.lines().any(|line| line.starts_with("polipage")), "it depends on the SDK");
}

/// Each group of files that import each other, directly or through others.
fn cycles(imports: &Imports) -> Vec<BTreeSet<String>> {
    let edges = imports.iter().flat_map(|(own, others)| others.iter().map(move |it| (own, it)));
    let groups = tarjan_scc(&DiGraphMap::<_, ()>::from_edges(edges));
    let cycles = groups.into_iter().filter(|group| group.len() > 1);
    cycles.map(|group| group.iter().map(|file| file.join("::")).collect()).collect()
}

#[test]
fn files_form_no_cycle_in_any_crate() {
    for directory in
        ["src", "cli/src", "cli/rows/src", "xtask/src", "bench/src", "examples/queue/src"]
    {
        let imports = imports::of_crate(directory);
        assert!(imports.values().any(|it| !it.is_empty()), "{directory}: no imports were found");
        assert_eq!(cycles(&imports), [], "{directory}");
    }
}

/// Two folders can import each other though none of their files do.
#[test]
fn folders_of_the_runtime_form_no_cycle() {
    let folder =
        |file: &[String]| file.get(..2).filter(|it| it[0] == "runtime").map(<[String]>::to_vec);
    let mut imports = Imports::new();
    for (file, others) in imports::of_crate("src") {
        let Some(own) = folder(&file) else { continue };
        let others = others.iter().filter_map(|other| folder(other)).filter(|other| *other != own);
        imports.entry(own.clone()).or_default().extend(others);
    }
    let [driver, attempt] = ["driver", "attempt"].map(|it| vec!["runtime".into(), it.to_owned()]);
    assert!(imports[&driver].contains(&attempt), "the imports were not found");
    assert_eq!(cycles(&imports), []);
}

#[test]
fn cycle_is_found_however_its_imports_are_written() {
    let cycles_with = |second: &str| {
        let sources = [
            ("lib.rs", "mod outer;"),
            ("outer/mod.rs", "mod first; mod second; pub use first::First as Renamed;"),
            ("outer/first.rs", "use super::second::Second; pub struct First(Second);"),
            ("outer/second.rs", second),
        ];
        cycles(&imports::of_sources(sources.map(|(path, text)| (path.into(), text.into()))))
    };
    let both = BTreeSet::from(["outer::first".to_owned(), "outer::second".to_owned()]);
    for second in [
        "use super::first::First;",
        "use crate::outer::{first::{self, First}};",
        "use super::first::*;",
        "use super::Renamed;",
        "use super::first; fn f() { assert!(first::check()); }",
        "fn f(_: crate::outer::Renamed) {}",
        "mod inline { use super::super::first::First; }",
    ] {
        assert_eq!(cycles_with(second), std::slice::from_ref(&both), "{second}");
    }
    assert_eq!(cycles_with("fn f() { quote! { super::first::First }; }"), []);
}
