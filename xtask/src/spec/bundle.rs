//! Bundles a spec that is split over several files into one document.
//!
//! The target of a `$ref` component in the main file replaces that component. Any other schema becomes
//! a component, under its own name or its file's. Everything else is inlined where it is used.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use percent_encoding::percent_decode_str;
use serde_json::{Map, Value, json};

use super::json::{as_text, members, overlaid, pointer_to, text_of, without};
use super::spelling::{is_within, place};
use super::vocabulary::{Holds, Kind};
use super::yaml::{self, Order};

/// A function that reads a file relative to the main file's folder, or returns `None` if it is absent.
pub type Read<'a> = dyn Fn(&Path) -> Result<Option<String>> + 'a;

/// A file, and a JSON pointer within it.
type Target = (PathBuf, String);

const SCHEMAS: &str = "/components/schemas";

struct Bundler<'a> {
    read: &'a Read<'a>,
    order: &'a mut Order,
    main: &'a Path,
    files: BTreeMap<PathBuf, Value>,
    /// The JSON pointer in the bundle of each target that is not inlined.
    locations: BTreeMap<Target, String>,
    /// The pointers of the bundle's components.
    taken: BTreeSet<String>,
    /// The schemas that have yet to become components, with their names.
    pending: Vec<(String, Target)>,
    /// The targets that are being copied, for detecting cycles.
    copying: Vec<Target>,
}

/// Returns the bundled document, and the files that it was made from.
pub(super) fn bundle(main: &Path, read: &Read, order: &mut Order) -> Result<(Value, Vec<PathBuf>)> {
    let (files, locations, taken, pending, copying) = Default::default();
    let mut bundler = Bundler { read, order, main, files, locations, taken, pending, copying };
    let root = bundler.fetch(&(main.to_owned(), String::new()))?;
    check_version(&root)?;
    bundler.locations.insert((main.to_owned(), String::new()), String::new());
    bundler.assign_locations(&root["components"], main, "/components")?;

    let mut bundle = bundler.copy(&root, main, Holds::One(Kind::Root), "")?;
    let mut added = Map::new();
    while let Some((name, target)) = bundler.pending.pop() {
        let at = pointer_to(SCHEMAS, &name);
        let source = bundler.fetch(&target)?;
        let schema = bundler.copy(&source, &target.0, Holds::One(Kind::Schema), &at)?;
        added.insert(name, schema);
    }
    if !added.is_empty() {
        let schemas = overlaid(&bundle["components"]["schemas"], &added.into());
        bundle["components"] = overlaid(&bundle["components"], &json!({ "schemas": schemas }));
    }
    Ok((bundle, bundler.files.into_keys().collect()))
}

fn check_version(root: &Value) -> Result<()> {
    let version = as_text(&root["openapi"]);
    match Vec::from_iter(version.split('.'))[..] {
        ["3", "0" | "1", ..] => Ok(()),
        ["3", _, ..] => bail!(
            "openapi: version {version} is newer than 3.1, and its new keys would not be understood. If it uses none, write 3.1.0"
        ),
        _ if root.get("swagger").is_some() => {
            bail!("openapi: convert this Swagger 2.0 file to 3.0 or 3.1 first")
        }
        _ => bail!("openapi: write version 3.0.x or 3.1.x"),
    }
}

impl Bundler<'_> {
    fn fetch(&mut self, (file, pointer): &Target) -> Result<Value> {
        if !self.files.contains_key(file) {
            let text = (self.read)(file)?.context("there is no such file")?;
            self.files.insert(file.clone(), yaml::parse(&text, self.order)?);
        }
        self.files[file].pointer(pointer).cloned().context("it does not resolve in that file")
    }

    /// Calls [`fetch`](Self::fetch) for the `$ref` at `at`, and adds that location to any error.
    fn follow(&mut self, target: &Target, at: &str) -> Result<Value> {
        let (file, pointer) = (target.0.display(), &target.1);
        let fragment = if pointer.is_empty() { String::new() } else { format!("#{pointer}") };
        self.fetch(target).with_context(|| format!("{}: $ref `{file}{fragment}`", place(at)))
    }

    /// Makes each `$ref` the bundle's location of its target, from `components` down to each component.
    fn assign_locations(&mut self, value: &Value, file: &Path, at: &str) -> Result<()> {
        if let Some(target) = target_of(text_of(&value["$ref"]), file) {
            if target.0 == self.main || self.locations.contains_key(&target) {
                return Ok(());
            }
            self.locations.insert(target.clone(), at.to_owned());
            let value = self.follow(&target, at)?;
            return self.assign_locations(&value, &target.0, at);
        }
        let is_a_component = at.matches('/').count() == 3;
        for (name, member) in
            members(value).filter(|(name, _)| !is_a_component && !name.starts_with("x-"))
        {
            self.taken.insert(pointer_to(at, name));
            self.assign_locations(member, file, &pointer_to(at, name))?;
        }
        Ok(())
    }

    fn location_of(&self, (file, pointer): &Target) -> Option<String> {
        let around = self
            .locations
            .iter()
            .filter(|((it, outer), _)| it == file && is_within(pointer, outer));
        let ((_, outer), location) = around.max_by_key(|((_, outer), _)| outer.len())?;
        Some(format!("{location}{}", &pointer[outer.len()..]))
    }

    /// Copies `value` from `file` for the location `at` in the bundle, and resolves its references.
    fn copy(&mut self, value: &Value, file: &Path, holds: Holds, at: &str) -> Result<Value> {
        let (Holds::One(kind) | Holds::Many(kind) | Holds::Named(kind)) = holds else {
            return Ok(value.clone());
        };
        let reference = text_of(&value["$ref"]);
        let is_local = file == self.main && reference.starts_with('#');
        if let Some(target) = target_of(reference, file).filter(|_| !is_local) {
            let beside = self.copy(&without(value, &["$ref"]), file, holds, at)?;
            let copied = self.reference(target, holds, at)?;
            return Ok(if copied.is_object() { overlaid(&copied, &beside) } else { copied });
        }

        if let Value::Array(elements) = value {
            let each = elements.iter().enumerate();
            return each
                .map(|(index, it)| self.copy(it, file, Holds::One(kind), &format!("{at}/{index}")))
                .collect();
        }
        let mut copied = if value.is_object() { json!({}) } else { value.clone() };
        for (key, member) in members(value) {
            let inner =
                if holds == Holds::Named(kind) { Some(Holds::One(kind)) } else { kind.holds(key) };
            copied[key] =
                self.copy(member, file, inner.unwrap_or(Holds::Any), &pointer_to(at, key))?;
        }
        // A discriminator's mapping also contains references, or else the names of components.
        for (tag, schema) in members(&value["mapping"]).filter(|_| kind == Kind::Discriminator) {
            let text = text_of(schema);
            if text.contains(['/', '#'])
                || [".yaml", ".yml", ".json"].iter().any(|it| text.ends_with(it))
            {
                // Bundlers often leave a dangling reference here, which `discriminator` reports.
                let is_there = target_of(text, file).is_some_and(|it| self.fetch(&it).is_ok());
                if is_there {
                    let schema =
                        self.copy(&json!({ "$ref": text }), file, Holds::One(Kind::Schema), at)?;
                    copied["mapping"][tag] = schema["$ref"].clone();
                }
            }
        }
        Ok(copied)
    }

    /// Returns what replaces a `$ref` to `target` in the bundle: a local `$ref`, or a copy.
    fn reference(&mut self, target: Target, holds: Holds, at: &str) -> Result<Value> {
        let value = self.follow(&target, at)?;
        let location = match self.location_of(&target) {
            None if holds == Holds::One(Kind::Schema) => Some(self.make_component(&target)),
            location => location,
        };
        let can_stay = matches!(holds, Holds::One(kind) if kind.can_be_referenced());
        if let Some(location) = location.filter(|location| can_stay && location != at) {
            return Ok(json!({ "$ref": format!("#{}", location.replace('%', "%25")) }));
        }
        ensure!(!self.copying.contains(&target), "{}: its $ref leads back to itself", place(at));
        self.copying.push(target.clone());
        let copied = self.copy(&value, &target.0, holds, at);
        self.copying.pop();
        copied
    }

    /// Gives a schema an unused component name, and returns its JSON pointer in the bundle.
    fn make_component(&mut self, target: &Target) -> String {
        let (file, pointer) = target;
        let stem = file.file_stem().unwrap_or_default().to_string_lossy();
        let wanted = pointer.rsplit_once('/').map_or(&*stem, |(_, last)| last).to_owned();
        let mut names = [wanted.clone()].into_iter().chain((2..).map(|n| format!("{wanted}{n}")));
        let name =
            names.find(|name| self.taken.insert(pointer_to(SCHEMAS, name))).unwrap_or_default();
        let location = pointer_to(SCHEMAS, &name);
        self.locations.insert(target.clone(), location.clone());
        self.pending.push((name, target.clone()));
        location
    }
}

/// Returns the target of a `$ref` in `file`, or `None` for a URL or absolute path, which is not read.
fn target_of(reference: &str, file: &Path) -> Option<Target> {
    let (path, pointer) = reference.split_once('#').unwrap_or((reference, ""));
    if reference.is_empty() || path.contains(':') || path.starts_with('/') {
        return None;
    }
    let [path, pointer] = [path, pointer].map(|it| percent_decode_str(it).decode_utf8_lossy());
    let mut target = file.to_owned();
    if !path.is_empty() {
        target.pop();
    }
    for step in Path::new(&*path).components() {
        match step {
            Component::CurDir => {}
            Component::ParentDir if target.file_name().is_some() => _ = target.pop(),
            step => target.push(step),
        }
    }
    Some((target, pointer.into_owned()))
}
