//! The gate against the last release, and `cargo xtask release`.

use serde_json::json;
use xtask::api_diff::compare_wire;
use xtask::release::{CHANGELOG, ReleaseCheck};
use xtask::spec::{Api, SPEC};

use crate::support::{Project, patched, root, spec};

const GATE: &str = "api-diff --released";
const SNAPSHOT: &str = "tests/snapshots/rust_api.snap";

#[test]
fn changelog_accepts_all_that_has_changed_since_the_release() {
    let gate = ReleaseCheck::check(root()).unwrap();
    assert!(gate.report.passes() && gate.todo.is_empty(), "{gate:#?}");
}

fn losses(old: &str, new: &str) -> Vec<String> {
    let api = Api::parse("openapi: 3.1.0").unwrap();
    let mut report = compare_wire(&api, &api);
    report.add_rust_losses(old, new);
    report.changes.into_iter().map(|change| change.text).collect()
}

#[test]
fn change_of_the_rust_api_is_a_loss_and_an_addition_is_not() {
    let kept = "A<'a> implements Clone, Send\nA<'a>::f<F: Fn() -> u8>(u8)\n";
    let old = format!("{kept}A::g: u8\nB [struct]\nB implements Clone\nB::h()\n");
    assert_eq!(losses(kept, &old.replace("Clone", "Clone, Debug")), [""; 0]);
    assert_eq!(
        losses(&old, &kept.replace("Send", "!Send").replace("(u8)", "(u16)")),
        [
            "`A::f` changes its type",
            "`A::g` is removed",
            "`A` no longer implements `Send`",
            "`B` is removed"
        ]
    );
}

#[test]
fn trait_may_be_handwritten_where_it_was_derived() {
    let by_hand = "A<'_> implements Debug\nA<'a> implements Clone\n";
    assert_eq!(losses("A<'a> implements Clone, Debug\n", by_hand), [""; 0]);
}

#[test]
fn conventions_that_the_released_spec_lacked_ask_for_no_order() {
    let old = Api::parse("openapi: 3.1.0").unwrap();
    let new = Api::parse("{ openapi: 3.1.0, x-conventions: { errorCode: [/code] } }").unwrap();
    let report = xtask::api_diff::compare(&old, &new).unwrap().to_string();
    assert!(report.contains("Deploy in **any order**"), "{report}");
}

#[test]
fn argument_may_be_renamed_and_not_moved() {
    let old = "A::new<T: Send, U: Send>(project: impl Into<String>, template: impl Into<String>)\n";
    assert_eq!(losses(old, &old.replace("project", "slug")), [""; 0]);
    let swapped =
        old.replace("project", "x").replace("template", "project").replace('x', "template");
    assert_eq!(losses(old, &swapped), ["`A::new` takes its arguments in another order"]);

    let line = "RenderRequest::new(project: impl Into<String>, template: impl Into<String>,";
    assert!(include_str!("../../../tests/snapshots/rust_api.snap").contains(line));
}

#[test]
fn break_of_source_passes_with_a_raised_version_and_an_upgrade_step_and_with_nothing_less() {
    let project = Project::released("break");
    project.edit(SNAPSHOT, "Client::environment(&self) -> String\n", "");
    assert!(project.expect(1, GATE).contains("the version must be 2.0.0 or later"));

    let entry = "- `Client::environment` is removed\n\n  Upgrade:";
    assert!(project.expect(1, "release").contains("has no `Upgrade:` for: `Client::environment`"));
    project.expect(1, GATE);
    project.edit(CHANGELOG, entry, &format!("{entry} read it\n  from the key."));
    assert!(project.expect(0, GATE).contains("Upgrade: read it from the key."));

    // Wrapped, and as an editor on Windows saves it.
    let changelog = project.read(CHANGELOG);
    project.edit(CHANGELOG, "` is removed\n\n", "` is\n  removed.\n");
    project.expect(0, GATE);
    project.write(CHANGELOG, format!("\u{feff}{}", changelog.replace('\n', "\r\n")));
    project.expect(0, GATE);

    project.write(CHANGELOG, changelog.replace("2.0.0", "1.3.0"));
    assert!(project.expect(2, GATE).contains("is at 1.3.0, and Cargo.toml at 2.0.0"));
    project.edit("Cargo.toml", "\nversion = \"2.0.0\"", "\nversion = \"1.3.0\"");
    assert!(project.expect(1, GATE).contains("the version must be 2.0.0 or later"));

    project.git(&format!("checkout {SNAPSHOT}"));
    assert!(project.expect(2, GATE).contains("remove it: - `Client::environment` is removed"));
}

#[test]
fn break_that_comes_of_the_spec_is_one_row_though_the_snapshot_shows_it_too() {
    let project = Project::released("one-row");
    let fields = "/components/schemas/Diagnostic/properties";
    project.set_spec(&patched(spec(), fields, &json!({ "path": null })));
    project.edit(SNAPSHOT, "types::Diagnostic::path: Option<String>\n", "");
    let todo = ReleaseCheck::check(&project.root).unwrap().todo;
    assert_eq!(
        todo[1..],
        ["CHANGELOG.md has no `Upgrade:` for: Field `Diagnostic.path` is removed"]
    );
}

#[test]
fn release_drafts_the_changelog_raises_the_version_and_moves_the_baseline() {
    let project = Project::released("release");
    assert!(project.expect(2, "release").contains("nothing has changed in the API since 1.2.3"));
    let overlay = "
        overlay: 1.0.0
        info: { title: t, version: '1' }
        actions: [{ target: $.components.schemas.User.properties, update: { age: { type: integer } } }]";
    project.write("openapi/poli-page.overlay.yaml", overlay);
    // An addition needs no handwritten entry.
    project.expect(0, GATE);
    assert!(project.expect(2, "release").contains("commit them first"));
    project.commit();

    let commit = project.git("rev-parse --short=7 HEAD");
    project.expect(0, "release");
    let (commit, entry) = (commit.trim(), "- Field `User.age` is added, optional");
    let start =
        format!("# Changelog\n\n## 1.3.0 ({commit})\n\n### API changes\n\n{entry}\n\n## 1.2.3 (");
    assert!(project.read(CHANGELOG).starts_with(&start), "{}", project.read(CHANGELOG));
    for (path, line) in [
        ("Cargo.toml", "[workspace.package]\nversion = \"1.3.0\""),
        ("Cargo.lock", "name = \"polipage-cli\"\nversion = \"1.3.0\""),
        ("bench/Cargo.lock", "name = \"polipage\"\nversion = \"1.3.0\""),
        ("cli/Cargo.toml", "path = \"..\", version = \"=1.3.0\""),
        ("examples/queue/Cargo.lock", "name = \"polipage\"\nversion = \"1.3.0\""),
        (".ci/released/examples.md", "From `docs/calling.md`:\n\n```rust\n"),
    ] {
        assert!(project.read(path).contains(line), "{path}");
    }
    assert!(project.expect(0, GATE).contains("None, other than wording"));

    project.write(".ci/released/poli-page.yaml", project.read(SPEC) + "# Fixed.\n");
    assert!(project.expect(2, GATE).contains(&format!("poli-page.yaml differs from {commit}")));
}

#[test]
fn release_fails_if_no_folder_of_it_is_kept() {
    let project = Project::released("no-folder");
    project.write("test", "echo 0 passed");
    project.edit(CHANGELOG, "## 1.2.3", "## 1.2.4 (unreleased)\n\n## 1.2.3");
    project.expect(0, "release --draft");
    project.commit();
    assert!(project.expect(2, "release").contains("did not create cli/tests/fixtures/folder-"));
    assert_eq!(project.git("status --porcelain"), "");
}

#[test]
fn changelog_that_cannot_be_read_names_the_cause() {
    let project = Project::copy("changelog");
    for (text, cause) in [
        ("", "no section names a release"),
        ("## Next\n\n## 0.1.0 (0000000)", "`Next`: title a section"),
        ("## 0.1.0 (--output=x)", "`0.1.0 (--output=x)`: title a section"),
        ("## 0.3.0 (unreleased)\n## 0.2.0 (unreleased)", "two sections are unreleased"),
    ] {
        project.write(CHANGELOG, text);
        assert!(project.expect(2, GATE).contains(cause), "{text}");
    }
}
