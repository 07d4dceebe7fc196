//! The gates against the last release: `cargo xtask released`, and `api-diff --released`.

use std::fs;

use xtask::released::{ACCEPTED, check, losses};
use xtask::spec::SPEC;

use crate::support::{Project, root, stderr, stdout};

#[test]
fn rust_api_has_all_that_the_release_had() {
    assert_eq!(check(root()).unwrap(), [""; 0]);
}

#[test]
fn change_is_a_loss_and_an_addition_is_not() {
    let old = "A implements Clone, Send\nA::f(u8)\nA::g()\n";
    assert_eq!(losses(old, "A implements Clone, Debug, Send\nA::f(u8)\nA::g()\nA::h()\n"), [""; 0]);
    assert_eq!(
        losses(old, "A implements Clone, !Send\nA::f(u16)\n"),
        ["A implements Send", "A::f(u8)", "A::g()"]
    );
}

#[test]
fn marker_of_a_call_is_a_loss_only_where_a_program_must_name_it() {
    let old = "Call<'a, T>::f(self)\ng() -> Call<'a, u8>\n";
    assert_eq!(losses(old, "Call<'a, T, Op>::f(self)\ng() -> Call<'a, u8>\n"), [""; 0]);
    assert_eq!(
        losses(old, "Call<'a, T, Op>::f(self)\ng() -> Call<'a, u8, G>\n"),
        ["g() -> Call<'a, u8>"]
    );
}

#[test]
fn argument_may_be_renamed_and_not_moved() {
    let old = "A::new<T: Send, U: Send>(project: impl Into<String>, template: impl Into<String>)\n";
    assert_eq!(losses(old, &old.replace("project", "slug")), [""; 0]);
    let swapped =
        old.replace("project", "x").replace("template", "project").replace('x', "template");
    assert_eq!(
        losses(old, &swapped),
        [
            "A::new<T: Send, U: Send>(impl Into<String>, impl Into<String>): it took (project, template), and takes (template, project)"
        ]
    );
}

#[test]
fn snapshots_name_the_arguments() {
    for path in ["tests/snapshots/rust_api.snap", ".ci/released/rust_api.snap"] {
        let line =
            "types::RenderRequest::new(project: impl Into<String>, template: impl Into<String>,";
        assert!(fs::read_to_string(root().join(path)).unwrap().contains(line), "{path}");
    }
}

#[test]
fn manuals_rename_goes_from_a_red_gate_to_a_green_one() {
    let (project, manual) =
        (Project::copy("rename"), include_str!("../../../docs/reviewing.md").replace('\r', ""));
    let released =
        fs::read_to_string(root().join(".ci/released/poli-page.yaml")).unwrap().replace('\r', "");
    project.write(".ci/released/poli-page.yaml", &released);
    project.write(ACCEPTED, "# Nothing yet.\n");
    // The exit code. The manual must show the report's first row.
    let gate = || {
        let output = project.xtask(&["api-diff", "--released"]);
        let row = stdout(&output).lines().filter(|line| line.starts_with('|')).nth(2);
        assert!(row.is_none_or(|row| manual.contains(row)), "{}", stdout(&output));
        (output.status.code().unwrap(), stdout(&output).to_owned() + stderr(&output))
    };
    let accepted = manual.split("```yaml\n").find(|block| block.starts_with("- reason:")).unwrap();
    let accepted = accepted.split("```").next().unwrap();

    let renamed = released.replace("logId", "entryId");
    project.write(SPEC, &renamed);
    assert!(matches!(gate(), (1, said) if said.contains("Version bump: **major**")));

    project.write(
        SPEC,
        renamed.replace("        entryId:\n", "        entryId:\n          x-rust-name: log_id\n"),
    );
    let (code, said) = gate();
    assert!(
        code == 1 && said.contains("Version bump: **minor**") && said.contains(ACCEPTED),
        "{said}"
    );
    let example = said.split("```http\n").nth(1).unwrap().split("```").next().unwrap();
    assert!(manual.contains(example), "{example}");

    project.write(ACCEPTED, accepted);
    assert_eq!(gate().0, 0);

    // A break of source cannot be accepted, and an entry must go with its change.
    project.write(SPEC, &renamed);
    assert_eq!(project.xtask(&["api-diff", "--released"]).status.code(), Some(1));
    project.write(SPEC, &released);
    assert!(matches!(gate(), (2, said) if said.contains("take it out: Field `Publication.logId`")));
}
