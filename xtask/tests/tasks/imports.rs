//! Finds which files of a crate import which others.
//!
//! A re-export is followed to the file that defines the item. A method call is not seen, since that
//! would take type inference.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use syn::UseTree;

use crate::support::{files, root};

/// The segments of a Rust path. A file is named by the path of its module.
pub(crate) type Segments = Vec<String>;

/// For each file, the other files that it imports.
pub(crate) type Imports = BTreeMap<Segments, BTreeSet<Segments>>;

#[derive(Default)]
struct File {
    /// What each name of a `use` stands for.
    aliases: BTreeMap<String, Segments>,
    /// The paths in its code, and those that it imports privately.
    paths: Vec<Segments>,
    /// The modules that it declares.
    modules: BTreeSet<String>,
}

/// Reads the crate whose source is in `directory`, without its unit tests.
pub(crate) fn of_crate(directory: &str) -> Imports {
    let directory = root().join(directory);
    let paths = files(&directory).into_iter().map(|path| path.display().to_string());
    let sources = paths.filter(|path| path.ends_with(".rs") && !path.ends_with("tests.rs"));
    of_sources(
        sources.map(|path| (path.clone(), fs::read_to_string(directory.join(path)).unwrap())),
    )
}

/// Takes each file's path within the crate's source, and its text.
pub(crate) fn of_sources(sources: impl IntoIterator<Item = (String, String)>) -> Imports {
    let mut files = BTreeMap::new();
    for (path, text) in sources {
        let parts = path.trim_end_matches(".rs").split('/');
        let module = parts.filter(|part| !["mod", "lib", "main"].contains(part)).map(String::from);
        let code = text.split("#[cfg(test)]\nmod tests").next().unwrap();
        let mut file = File::default();
        file.scan(code.parse().unwrap(), 0);
        files.insert(Segments::from_iter(module), file);
    }
    let imports_of = |(own, file): (&Segments, &File)| {
        let others = file.paths.iter().filter_map(|path| resolve(&files, own.clone(), path));
        (own.clone(), others.filter(|other| other != own).collect())
    };
    files.iter().map(imports_of).collect()
}

/// The file that defines the item which `path` names in `module`, if that is in this crate.
fn resolve(
    files: &BTreeMap<Segments, File>,
    mut module: Segments,
    path: &[String],
) -> Option<Segments> {
    for (index, segment) in path.iter().enumerate() {
        let file = &files[&module];
        let child = [module.as_slice(), std::slice::from_ref(segment)].concat();
        match segment.as_str() {
            "crate" => module.clear(),
            "super" => _ = module.pop(),
            "self" => {}
            _ if files.contains_key(&child) => module = child,
            _ => {
                return match file.aliases.get(segment).filter(|alias| alias[0] != *segment) {
                    Some(alias) => resolve(files, module, &[alias, &path[index + 1..]].concat()),
                    // The root's inline modules only re-export.
                    None if module.is_empty() && file.modules.contains(segment) => None,
                    None => (index > 0).then_some(module),
                };
            }
        }
    }
    None
}

impl File {
    /// `depth` counts the inline modules around the tokens.
    fn scan(&mut self, tokens: TokenStream, depth: usize) {
        let tokens = Vec::from_iter(tokens);
        let word = |at: usize| match tokens.get(at) {
            Some(TokenTree::Group(_)) => "(".to_owned(),
            other => other.map(ToString::to_string).unwrap_or_default(),
        };
        let mut at = 0;
        while at < tokens.len() {
            let before = |steps: usize| at.checked_sub(steps).map(word).unwrap_or_default();
            match (&tokens[at], word(at).as_str()) {
                // These hold generated code, or a visibility.
                (TokenTree::Group(_), _) if before(2).ends_with("quote") || before(1) == "pub" => {}
                (TokenTree::Group(group), _) => {
                    let is_module = before(2) == "mod" && group.delimiter() == Delimiter::Brace;
                    self.scan(group.stream(), depth + usize::from(is_module));
                }
                (_, "mod") => _ = self.modules.insert(word(at + 1)),
                (_, "use") if word(at + 1) != "<" => {
                    let end = (at..).find(|at| word(*at) == ";").unwrap();
                    let tree = syn::parse2(tokens[at + 1..end].iter().cloned().collect()).unwrap();
                    let is_reexport = before(1) == "pub" || before(2) == "pub";
                    self.import(&tree, Vec::new(), is_reexport, depth);
                    at = end;
                }
                (TokenTree::Ident(_), first) if ![".", "mod"].contains(&before(1).as_str()) => {
                    let mut path = vec![first.to_owned()];
                    while word(at + 1) == ":" && word(at + 2) == ":" {
                        at += 3;
                        path.push(word(at));
                    }
                    self.paths.push(from_the_file(path, depth));
                }
                _ => {}
            }
            at += 1;
        }
    }

    fn import(&mut self, tree: &UseTree, mut path: Segments, is_reexport: bool, depth: usize) {
        let (item, alias) = match tree {
            UseTree::Path(step) => {
                path.push(step.ident.to_string());
                return self.import(&step.tree, path, is_reexport, depth);
            }
            UseTree::Group(group) => {
                let import = |tree| self.import(tree, path.clone(), is_reexport, depth);
                return group.items.iter().for_each(import);
            }
            UseTree::Name(name) => (name.ident.to_string(), None),
            UseTree::Rename(rename) => (rename.ident.to_string(), Some(rename.rename.to_string())),
            UseTree::Glob(_) => ("*".to_owned(), None),
        };
        path.extend((item != "self").then_some(item));
        let (alias, path) = (alias.or(path.last().cloned()).unwrap(), from_the_file(path, depth));
        self.paths.extend((!is_reexport).then(|| path.clone()));
        if alias != "*" {
            self.aliases.entry(alias).or_insert(path);
        }
    }
}

/// Drops each `super` that only leaves an inline module.
fn from_the_file(path: Segments, depth: usize) -> Segments {
    let supers = path.iter().take(depth).take_while(|segment| *segment == "super").count();
    path[supers..].to_vec()
}
