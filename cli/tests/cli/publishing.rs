//! Tests that `publish` names its environment, and that a saved preview loads nothing remote.

#[cfg(unix)]
use std::{fs::File, io::Write};

use crate::support::{Exit, TestCli};

const LIVE_KEY: &str = "pp_live_1";

fn published(cli: &TestCli) -> usize {
    cli.api.requests().iter().filter(|it| it.operation == "publish_project").count()
}

#[test]
fn key_of_another_environment_is_refused_and_a_script_needs_its_yes() {
    let cli = TestCli::with_month_end();
    let live = |flags: &str| {
        let mut command = cli.command(&format!("publish billing {flags}"));
        Exit::from(command.env("POLI_PAGE_API_KEY", LIVE_KEY).output())
    };
    live("--env sandbox").expect(2, "--env is `sandbox`, and the API key is for `live`");
    cli.run("publish billing --env live").expect(2, "the API key is for `sandbox`");
    live("--env live").expect(2, "irreversibly: to go ahead, add --yes");
    assert_eq!(published(&cli), 0);

    for flags in ["--env live --yes", "--yes"] {
        let exit = live(flags).expect(0, "the project `billing` to the environment `live`");
        assert!(!exit.stderr.contains("warning"), "{exit:?}");
    }
    assert_eq!(published(&cli), 2);
}

/// Returns both ends of a terminal: the one to type into, and the command's input.
#[cfg(unix)]
fn terminal() -> (File, File) {
    use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
    let keyboard = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    grantpt(&keyboard).and_then(|()| unlockpt(&keyboard)).unwrap();
    let name = ptsname(&keyboard, Vec::new()).unwrap();
    let flags = rustix::fs::OFlags::RDONLY | rustix::fs::OFlags::NOCTTY;
    let input = rustix::fs::open(name, flags, rustix::fs::Mode::empty()).unwrap();
    (keyboard.into(), input.into())
}

#[test]
#[cfg(unix)]
fn terminal_is_asked_first_outside_the_sandbox() {
    for (key, flags, typed, is_asked, is_published) in [
        (LIVE_KEY, "", "\n", true, false),
        (LIVE_KEY, "--env live", "no\n", true, false),
        (LIVE_KEY, "", "y\n", true, true),
        (LIVE_KEY, "--yes", "no\n", false, true),
        ("pp_sandbox_1", "", "no\n", false, true),
    ] {
        let (cli, (mut keyboard, input)) = (TestCli::with_month_end(), terminal());
        keyboard.write_all(typed.as_bytes()).unwrap();
        let mut command = cli.command(&format!("publish billing {flags}"));
        let exit = Exit::from(command.env("POLI_PAGE_API_KEY", key).stdin(input).output());
        let exit = exit.expect(if is_published { 0 } else { 2 }, "Publishing the project");
        assert_eq!(exit.stderr.contains("irreversibly. Go ahead?"), is_asked, "{exit:?}");
        assert_eq!(published(&cli), usize::from(is_published), "{exit:?}");
    }
}

#[test]
fn manifest_that_the_vendors_tool_refuses_is_published_with_a_warning() {
    let cli = TestCli::with_month_end();
    cli.write("billing/poli-page.json", r#"{"project":{"name":"B"},"cloud":{"projectSlug":"b"}}"#);
    let dry_run = cli.run("publish billing --dry-run --json").json();
    assert_eq!(dry_run["warnings"].as_array().unwrap().len(), 2);
    cli.run("publish billing").expect(0, "would refuse poli-page.json: `cloud` has no `orgSlug`.");
}

#[test]
fn saved_preview_has_a_policy_before_all_that_could_load() {
    let (cli, page) = (TestCli::new(), "<!doctype html><img src='http://127.0.0.1:1/pixel'>");
    cli.api.stub("preview_document", page);
    cli.run("documents preview doc_1 --out a.html").expect(0, "a.html");
    let saved = String::from_utf8(cli.read("a.html")).unwrap();
    let (before, _) = saved.split_once("<img").unwrap();
    assert!(before.starts_with("<!doctype html><meta"), "{saved}");
    assert!(
        before.contains(r#""Content-Security-Policy" content="default-src 'none';"#),
        "{saved}"
    );
    assert_eq!(cli.run("documents preview doc_1").stdout.trim_end(), page);
}
