//! The compiler confirms `api-diff`'s verdicts on source, for all of `changes.yaml` in one build.
//!
//! Each distinct set of bindings becomes a module of one copy of the SDK. For each change, a program
//! uses every item of the old bindings, and is compiled against the new ones.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use serde_json::Value;
use syn::punctuated::Punctuated;
use syn::{FnArg, ImplItem, Item, ItemImpl, Token, Visibility, parse_quote};
use xtask::api_diff::Verdict;
use xtask::spec::Document;
use xtask::trial;

use crate::api_diff::{cases, verdicts};
use crate::support::{Project, stderr, stdout};

const DEPENDENCIES: &str = r#"dependencies.wiremock = "0.6""#;

#[test]
#[ignore = "it takes a long build, so .ci/run runs it"]
fn compiler_confirms_each_source_verdict() {
    let project = Project::copy("verdicts");
    let mut sdk = Sdk { project: &project, all: Vec::new() };
    // Each by the old and the new bindings, with the changes that it stands for.
    let (mut compile, mut fail) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, Vec<_>>::new());
    let mut calls = Vec::new();
    for (case, old, new) in cases() {
        let call = case["sends"].as_str();
        let [old, new] = [old, new].map(|spec| sdk.add(&spec, call.is_some()));
        // The other test compares the report with this verdict.
        let breaks = verdicts(case.get("overall").unwrap_or(&case["breaks"])).1 == Verdict::Breaks;
        let programs = if breaks && call.is_none() && case["compiles"] != true {
            &mut fail
        } else {
            &mut compile
        };
        programs.entry((old, new)).or_default().push(case["says"].clone());
        compile.entry((old, old)).or_default();
        calls.extend(
            call.into_iter().flat_map(|call| [(old, call.to_owned()), (new, call.to_owned())]),
        );
    }
    sdk.finish();

    let modules = |folder: &str, programs: &BTreeMap<(usize, usize), _>| -> String {
        let modules = programs.keys().map(|(old, new)| {
            let program = sdk.all[*old].released_program(*new);
            project.write(format!("user/src/{folder}on_{old}_{new}.rs"), program);
            format!("mod on_{old}_{new};\n")
        });
        format!("#![allow(warnings)]\n{}", modules.collect::<String>())
    };
    project.write("user/src/bin/failing/main.rs", modules("bin/failing/", &fail) + "fn main() {}");
    project.write("user/src/server.rs", include_str!("programs/server.rs"));
    let main = modules("", &compile) + &main_that_sends(&calls);
    let binary = Path::new(env!("CARGO_TARGET_TMPDIR")).join("users/debug/user-of-verdicts");
    _ = std::fs::remove_file(&binary);
    let build = project.cargo_with(
        DEPENDENCIES,
        &["build", "--keep-going", "--message-format=short"],
        &main,
    );

    let has_failed =
        |(old, new): &(usize, usize)| stderr(&build).contains(&format!("/on_{old}_{new}.rs:"));
    let wrong = compile.iter().filter(|(pair, _)| has_failed(pair));
    let wrong: Vec<_> = wrong.chain(fail.iter().filter(|(pair, _)| !has_failed(pair))).collect();
    assert!(wrong.is_empty() && binary.exists(), "{}\n{wrong:?}", stderr(&build));

    let run = Command::new(binary).output().unwrap();
    let sent: Vec<_> = stdout(&run).lines().collect();
    assert!(!calls.is_empty() && sent.len() == calls.len(), "{}", stderr(&run));
    sent.chunks(2).for_each(|pair| assert_ne!(pair[0], pair[1]));
}

/// It prints what each call sends.
fn main_that_sends(calls: &[(usize, String)]) -> String {
    let calls = calls.iter().map(|(number, call)| {
        format!(
            r#"{{
                use polipage::bindings::b{number}::{{types::*, *}};
                let (server, client) = server::serve([server::status(400)]).await;
                _ = Client(client).{call}.await;
                let request = &server::sent(&server).await[0];
                println!("{{:?}} {{}}", request.url.query(), server::body(request));
            }}"#
        )
    });
    let calls: String = calls.collect();
    format!("mod server; #[tokio::main(flavor = \"current_thread\")] async fn main() {{ {calls} }}")
}

/// A copy of the SDK that has many bindings beside its own.
struct Sdk<'a> {
    project: &'a Project,
    all: Vec<Bindings>,
}

impl Sdk<'_> {
    /// Returns the number of the spec's bindings.
    fn add(&mut self, spec: &Value, can_send: bool) -> usize {
        let bindings = Bindings::of(spec, can_send);
        self.all.iter().position(|other| *other == bindings).unwrap_or_else(|| {
            self.all.push(bindings);
            self.all.len() - 1
        })
    }

    fn finish(&self) {
        let mut library = self.project.read("src/lib.rs") + "#[allow(warnings)] pub mod bindings {";
        for (number, bindings) in self.all.iter().enumerate() {
            library += &format!("pub mod b{number} {{ {} }}\n", bindings.module());
        }
        self.project.write("src/lib.rs", library + "}");
    }
}

#[derive(PartialEq)]
struct Bindings {
    /// The text of each module.
    modules: BTreeMap<&'static str, String>,
    /// Otherwise its methods have their signatures, and no bodies: those would take minutes to build.
    can_send: bool,
}

impl Bindings {
    fn of(spec: &Value, can_send: bool) -> Self {
        let (files, trial) = trial::generate(Document::parse(&spec.to_string()).unwrap()).unwrap();
        assert!(trial.is_complete(), "{trial}");
        let mut modules = BTreeMap::new();
        for name in ["types", "headers", "markers", "methods", "operations"] {
            let (_, text) =
                files.iter().find(|(path, _)| *path == format!("src/generated/{name}.rs")).unwrap();
            let code =
                Vec::from_iter(text.lines().filter(|line| !line.trim_start().starts_with("//")))
                    .join("\n");
            let code = match name {
                "methods" if can_send => {
                    code.replace("Call, Client,", "Call,") + "use super::Client;"
                }
                "methods" => signatures(&code),
                "operations" if !can_send => continue,
                _ => code,
            };
            modules.insert(name, code);
        }
        Self { modules, can_send }
    }

    /// Each has a `Client` of its own, so that their methods do not collide.
    fn module(&self) -> String {
        let client = if self.can_send {
            quote! {
                pub use crate::Call;
                impl std::ops::Deref for Client {
                    type Target = crate::Client;
                    fn deref(&self) -> &crate::Client { &self.0 }
                }
            }
        } else {
            quote!(
                pub struct Call<'a, T, Op = ()>(std::marker::PhantomData<(&'a (), T, Op)>);
            )
        };
        let head = quote! {
            pub use crate::wire::{Blob, Data, Header, Html, MetadataValue, PresignedUrl};
            pub use {::bytes, ::chrono, ::futures_util, ::serde_json, crate::Error};
            pub struct Client(pub crate::Client);
            #client
        };
        let modules =
            self.modules.iter().map(|(name, code)| format!("pub mod {name} {{ {code} }}"));
        head.to_string() + &modules.collect::<String>()
    }

    /// A program that uses each public item as its signature allows, for the bindings of that number.
    fn released_program(&self, number: usize) -> String {
        let bindings = format_ident!("b{number}");
        let mut program = quote!(use polipage::bindings::#bindings::{types::*, *};);
        for (name, code) in self.modules.iter().filter(|(name, _)| **name != "operations") {
            let module = format_ident!("{name}");
            for item in syn::parse_file(code).unwrap().items {
                program.extend(
                    uses(&module, &item).into_iter().map(|it| quote!(const _: () = { #it };)),
                );
            }
        }
        let file = prettyplease::unparse(&syn::parse2(program).unwrap());
        file.replace("crate::wire::", "").replace("crate::error::", "")
    }
}

/// Only the `impl` blocks, with nothing in their functions.
fn signatures(methods: &str) -> String {
    let mut blocks = quote!(
        use super::{Call, Client, markers, types};
    );
    for item in syn::parse_file(methods).unwrap().items {
        let Item::Impl(mut block) = item else { continue };
        for item in &mut block.items {
            let ImplItem::Fn(function) = item else { continue };
            let is_a_stream = function.sig.ident == "items";
            function.block = if is_a_stream {
                parse_quote!({ futures_util::stream::empty() })
            } else {
                parse_quote!({ loop {} })
            };
        }
        block.to_tokens(&mut blocks);
    }
    blocks.to_string()
}

/// One function for each way to use an item.
fn uses(module: &syn::Ident, item: &Item) -> Vec<TokenStream> {
    let derives = |name: &syn::Ident, attributes: &[syn::Attribute]| {
        let lists = attributes.iter().filter(|it| it.path().is_ident("derive"));
        let names = lists.flat_map(|it| {
            it.parse_args_with(Punctuated::<syn::Ident, Token![,]>::parse_terminated).unwrap()
        });
        let names = names
            .filter(|it| ["Clone", "Default", "Eq", "PartialEq"].iter().any(|known| it == known));
        quote!(fn f(it: #module::#name) -> impl Sized #(+ #names)* { it })
    };
    match item {
        Item::Struct(item) => {
            let name = &item.ident;
            let fields = item
                .fields
                .iter()
                .map(|syn::Field { ident, ty, .. }| quote!(fn f(it: #name) -> #ty { it.#ident }));
            fields.chain([derives(name, &item.attrs)]).collect()
        }
        Item::Enum(item) => {
            let name = &item.ident;
            let variants = item.variants.iter().filter(|it| it.ident != "Unrecognized");
            let variants =
                variants.map(|syn::Variant { ident, fields, .. }| match fields.iter().next() {
                    Some(syn::Field { ty, .. }) => {
                        quote!(fn f(it: #ty) -> #name { #name::#ident(it) })
                    }
                    None => quote!(fn f() -> #name { #name::#ident }),
                });
            variants.chain([derives(name, &item.attrs)]).collect()
        }
        Item::Const(syn::ItemConst { vis: Visibility::Public(_), ident, ty, .. }) => {
            vec![quote!(fn f() -> #ty { #module::#ident })]
        }
        Item::Impl(block) if block.trait_.is_none() => calls(block),
        _ => Vec::new(),
    }
}

/// A function with each method's signature, which passes its arguments on.
fn calls(block: &ItemImpl) -> Vec<TokenStream> {
    let owner: TokenStream =
        block.self_ty.to_token_stream().to_string().replace("'_", "'a").parse().unwrap();
    let calls = block.items.iter().filter_map(|item| {
        let ImplItem::Fn(syn::ImplItemFn { vis: Visibility::Public(_), sig, .. }) = item else {
            return None;
        };
        let (arguments, names): (Vec<_>, Vec<_>) = sig
            .inputs
            .iter()
            .map(|input| match input {
                FnArg::Receiver(it) if it.to_token_stream().to_string().starts_with('&') => {
                    (quote!(this: &'a #owner), quote!(this))
                }
                FnArg::Receiver(_) => (quote!(this: #owner), quote!(this)),
                FnArg::Typed(it) => (quote!(#it), it.pat.to_token_stream()),
            })
            .unzip();
        let output = sig.output.to_token_stream().to_string().replace("Self", &owner.to_string());
        let (name, output) = (&sig.ident, output.parse::<TokenStream>().unwrap());
        Some(quote!(fn f<'a>(#(#arguments),*) #output { <#owner>::#name(#(#names),*) }))
    });
    calls.collect()
}
