//! A copy of the project to edit, and a user's program to build against it.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::{env, fs};

use serde_json::Value;
use xtask::spec::SPEC;

pub(crate) fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

pub(crate) fn spec() -> Value {
    serde_norway::from_slice(&fs::read(root().join(SPEC)).unwrap()).unwrap()
}

/// The spec with a JSON merge patch applied at `pointer`: `null` removes a member.
pub(crate) fn patched(mut spec: Value, pointer: &str, patch: &Value) -> Value {
    fn merge(target: &mut Value, patch: &Value) {
        let (Some(members), Some(changes)) = (target.as_object_mut(), patch.as_object()) else {
            return *target = patch.clone();
        };
        for (key, change) in changes {
            match change {
                Value::Null => {
                    _ = members.remove(key).unwrap_or_else(|| panic!("no `{key}` to remove"))
                }
                _ => merge(members.entry(key).or_insert(Value::Null), change),
            }
        }
    }
    merge(spec.pointer_mut(pointer).unwrap_or_else(|| panic!("no {pointer}")), patch);
    spec
}

pub(crate) fn stderr(output: &Output) -> &str {
    str::from_utf8(&output.stderr).unwrap()
}

pub(crate) fn stdout(output: &Output) -> &str {
    str::from_utf8(&output.stdout).unwrap()
}

/// Every file below `directory`, by its path from there.
pub(crate) fn files(directory: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for entry in fs::read_dir(directory).unwrap().map(Result::unwrap) {
        let name = PathBuf::from(entry.file_name());
        if entry.file_type().unwrap().is_dir() {
            found.extend(files(&entry.path()).into_iter().map(|path| name.join(path)));
        } else {
            found.push(name);
        }
    }
    found.sort();
    found
}

pub(crate) struct Project {
    pub(crate) root: PathBuf,
}

impl Project {
    /// At a fixed place, so that cargo's cache serves the next run.
    pub(crate) fn copy(name: &str) -> Self {
        let this = Self { root: Path::new(env!("CARGO_TARGET_TMPDIR")).join(name) };
        _ = fs::remove_dir_all(&this.root);
        let trees = ["src", "openapi", "docs", "tests/snapshots"].into_iter();
        let trees = trees.flat_map(|tree| {
            files(&root().join(tree)).into_iter().map(move |path| Path::new(tree).join(path))
        });
        for path in trees.chain(["Cargo.toml", "build.rs", "README.md"].map(PathBuf::from)) {
            this.write(&path, fs::read(root().join(&path)).unwrap());
        }
        this
    }

    pub(crate) fn write(&self, path: impl AsRef<Path>, contents: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub(crate) fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    pub(crate) fn set_spec(&self, spec: &Value) {
        self.write(SPEC, serde_norway::to_string(spec).unwrap());
    }

    /// Returns the paths that changed.
    pub(crate) fn regenerate(&self, spec: &Value) -> Vec<String> {
        self.set_spec(spec);
        xtask::codegen::generate(&self.root).unwrap().0.write(&self.root).unwrap()
    }

    pub(crate) fn xtask(&self, arguments: &[&str]) -> Output {
        let mut command = Command::new(env!("CARGO_BIN_EXE_xtask"));
        command.args(arguments).env("CARGO_MANIFEST_DIR", self.root.join("xtask")).output().unwrap()
    }

    /// Runs cargo on a user's crate that has `program` as its `main.rs`.
    pub(crate) fn cargo(&self, arguments: &[&str], program: &str) -> Output {
        self.cargo_with("", arguments, program)
    }

    /// `more` has further lines for the crate's manifest.
    pub(crate) fn cargo_with(&self, more: &str, arguments: &[&str], program: &str) -> Output {
        let name = self.root.file_name().unwrap().display();
        let manifest = format!(
            r#"
            package = {{ name = "user-of-{name}", edition = "2024" }}
            dependencies.polipage.path = ".."
            dependencies.tokio = {{ version = "1", features = ["macros", "rt"] }}
            {more}
            profile.dev.debug = false
            [workspace]
            "#
        );
        self.write("user/Cargo.toml", manifest);
        self.write("user/Cargo.lock", fs::read(root().join("Cargo.lock")).unwrap());
        self.write("user/src/main.rs", program);
        Command::new(env!("CARGO"))
            .args(["--offline", "--quiet"])
            .args(arguments)
            .current_dir(self.root.join("user"))
            .env("CARGO_TARGET_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("users"))
            .output()
            .unwrap()
    }
}
