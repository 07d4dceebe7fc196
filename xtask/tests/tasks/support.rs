//! A copy of the project to edit, and a user's program to build against it.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::{env, fs};

use serde_json::Value;
use xtask::release::CHANGELOG;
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
    /// Copies the project to a fixed path, so that cargo's cache serves the next run.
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

    /// A copy that was released as it is, as 1.2.3, and has its own history.
    pub(crate) fn released(name: &str) -> Self {
        let this = Self::copy(name);
        for path in [
            "Cargo.toml",
            "Cargo.lock",
            "cli/Cargo.toml",
            "bench/Cargo.lock",
            "examples/queue/Cargo.lock",
        ] {
            let text = fs::read_to_string(root().join(path)).unwrap();
            this.write(path, text.replace('\r', ""));
        }
        this.write("test", "mkdir -p cli/tests/fixtures/folder-$POLIPAGE_RELEASE");
        this.write(".gitignore", "/user\n");
        this.write(".ci/released/poli-page.yaml", this.read(SPEC));
        this.write(".ci/released/rust_api.snap", this.read("tests/snapshots/rust_api.snap"));
        let sections = "## 1.2.3 (unreleased)\n\n- All.\n\n## 0.0.1 (0000000)\n";
        this.write(CHANGELOG, format!("# Changelog\n\n{sections}"));
        this.expect(0, "release --draft");
        this.git("init");
        this.commit();
        this.expect(0, "release");
        this.commit();
        this
    }

    /// Replaces a text that the file has once.
    pub(crate) fn edit(&self, path: &str, old: &str, new: &str) {
        let text = self.read(path).replace('\r', "");
        assert_eq!(text.matches(old).count(), 1, "{path}: {old}");
        self.write(path, text.replace(old, new));
    }

    pub(crate) fn git(&self, arguments: &str) -> String {
        let settings = "-c user.name=test -c user.email=test@example.com -c commit.gpgsign=false";
        let output = Command::new("git")
            .args(settings.split(' '))
            .args(arguments.split(' '))
            .current_dir(&self.root)
            .output()
            .unwrap();
        assert!(output.status.success(), "{}", stderr(&output));
        stdout(&output).to_owned()
    }

    pub(crate) fn commit(&self) {
        self.git("add --all");
        self.git("commit -m work");
    }

    /// The copy has none of the tests that a task would run. With `sh` for cargo, `cargo test` runs
    /// its script `test`.
    pub(crate) fn xtask(&self, arguments: &[&str]) -> Output {
        let mut command = Command::new(env!("CARGO_BIN_EXE_xtask"));
        command.env("CARGO", "sh").env("CARGO_MANIFEST_DIR", self.root.join("xtask"));
        command.args(arguments).output().unwrap()
    }

    /// Runs a task, which must exit with `code`. Returns its stdout and stderr.
    pub(crate) fn expect(&self, code: i32, task: &str) -> String {
        let output = self.xtask(&Vec::from_iter(task.split(' ')));
        let log = stdout(&output).to_owned() + stderr(&output);
        assert_eq!(output.status.code(), Some(code), "{task}: {log}");
        log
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
