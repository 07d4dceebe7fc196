//! Plays docs/releasing.md, and compares the review's advice with what each SDK does on each server.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use serde_json::Value;
use xtask::spec::SPEC;

use crate::support::{Project, stderr, stdout};

struct Play {
    project: Project,
    /// The programs that were built on the last release, and on the last `codegen`.
    old: PathBuf,
    new: PathBuf,
    /// Each order that the review has named, and that has proved right.
    orders: Vec<String>,
}

#[test]
#[ignore = "it compiles a user's crate; .ci/run runs it"]
fn manuals_changes_reach_a_green_gate_and_the_order_to_deploy_in_is_right() {
    let project = Project::released("plays");
    let [first, old, new] = ["first", "old", "new"].map(|it| project.root.join("user").join(it));
    build(&project, &first);
    let start = project.git("rev-parse HEAD");
    let mut play = Play { project, old, new, orders: Vec::new() };

    for title in ["An addition", "A removal", "A rename"] {
        play.project.git(&format!("reset --hard {}", start.trim()));
        fs::copy(&first, &play.old).unwrap();
        play.section(title);
        play.project.expect(0, "api-diff --released");
    }
    // The same rename, with the name kept in Rust alone.
    play.project.edit(SPEC, "x-formerly: pageCount", "x-rust-name: page_count");
    play.command("cargo xtask codegen");
    assert_eq!(play.orders, ["server_first", "sdk_first", "any", "sdk_first", "none"]);
}

impl Play {
    /// Applies its diffs and runs its commands. What it quotes must be in their output.
    fn section(&mut self, title: &str) {
        let manual = self.project.read("docs/releasing.md").replace('\r', "");
        let section = manual.split("\n## ").find(|it| it.starts_with(title)).unwrap();
        let mut log = String::new();
        for part in section.split("```") {
            if let Some(diff) = part.strip_prefix("diff") {
                self.apply(diff);
            } else if let Some(commands) = part.strip_prefix("sh\n") {
                log = commands.lines().map(|command| self.command(command)).collect();
            } else {
                for quote in part.lines().filter_map(|line| line.strip_prefix("> ")) {
                    assert!(log.contains(quote), "{quote}\n{log}");
                }
            }
        }
    }

    fn apply(&self, diff: &str) {
        for file in diff.split("\n--- ").skip(1) {
            let (path, hunks) = file.split_once('\n').unwrap();
            for hunk in hunks.split("@@\n") {
                let [old, new] = ['+', '-'].map(|others| {
                    let lines = hunk.lines().filter(|line| !line.starts_with(others));
                    String::from_iter(lines.map(|line| format!("\n{}", &line[1..]))) + "\n"
                });
                self.project.edit(path, &old, &new);
            }
        }
    }

    fn command(&mut self, line: &str) -> String {
        if let Some(arguments) = line.strip_prefix("git ") {
            let (arguments, message) = arguments.split_once(" \"").unwrap_or((arguments, ""));
            return self.project.git(format!("{arguments} {}", message.replace(' ', "_")).trim());
        }
        let task = line.strip_prefix("cargo xtask ").unwrap();
        let (task, code) = task.split_once(" # exits with ").unwrap_or((task, "0"));
        let log = self.project.expect(code.parse().unwrap(), task);
        match task {
            "codegen" => self.check_advice(),
            "release" => _ = fs::copy(&self.new, &self.old).unwrap(),
            _ => {}
        }
        log
    }

    fn check_advice(&mut self) {
        build(&self.project, &self.new);
        let (old, new) = (&self.old, &self.new);
        assert!(works(old, old) && works(new, new));
        let happened = match (works(old, new), works(new, old)) {
            (true, true) => "any",
            (false, true) => "sdk_first",
            (true, false) => "server_first",
            (false, false) => "none",
        };
        let review = self.project.xtask(&["api-diff", "--released", "--format", "json"]);
        let review: Value = serde_json::from_slice(&review.stdout).unwrap();
        assert_eq!(review["order"], happened, "{review:#}");
        self.orders.push(happened.to_owned());
    }
}

/// The SDK and its fake must build with no warning.
fn build(project: &Project, program: &Path) {
    let features = r#"dependencies.polipage.features = ["testing"]"#;
    let output = project.cargo_with(features, &["build"], include_str!("programs/deployed.rs"));
    assert!(output.status.success() && stderr(&output).is_empty(), "{}", stderr(&output));
    let built = Path::new(env!("CARGO_TARGET_TMPDIR")).join("users/debug/user-of-plays");
    fs::copy(built.with_extension(env::consts::EXE_EXTENSION), program).unwrap();
}

/// Whether one build's client can read the render that another build's fake gives it.
fn works(sdk: &Path, server: &Path) -> bool {
    let server = Command::new(server).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
    let mut server = server.unwrap();
    let url = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let output = Command::new(sdk).arg(url).output().unwrap();
    server.wait().unwrap();
    match stdout(&output) {
        "1 page" => true,
        "invalid_response, paid: true" => false,
        other => panic!("{other}{}", stderr(&output)),
    }
}
