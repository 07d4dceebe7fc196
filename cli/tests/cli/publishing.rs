//! A publish says where it goes, and a saved preview loads nothing remote.

#[cfg(unix)]
use std::{fs::File, io::Write};

use crate::support::{Desk, Ended};

const LIVE_KEY: &str = "pp_live_1";

fn published(desk: &Desk) -> usize {
    desk.api.requests().iter().filter(|it| it.operation == "publish_project").count()
}

#[test]
fn key_of_another_environment_is_refused_and_a_script_needs_its_yes() {
    let desk = Desk::with_month_end();
    let live = |flags: &str| {
        let mut command = desk.command(&format!("publish billing {flags}"));
        Ended::from(command.env("POLI_PAGE_API_KEY", LIVE_KEY).output())
    };
    live("--env sandbox").expect(2, "--env is `sandbox`, and the API key is for `live`");
    desk.run("publish billing --env live").expect(2, "the API key is for `sandbox`");
    live("--env live").expect(2, "irreversibly: to go ahead, add --yes");
    assert_eq!(published(&desk), 0);

    for flags in ["--env live --yes", "--yes"] {
        let ended = live(flags).expect(0, "the project `billing` to the environment `live`");
        assert!(!ended.stderr.contains("warning"), "{ended:?}");
    }
    assert_eq!(published(&desk), 2);
}

/// A terminal's two ends: its keyboard, and what a command has as its input.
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
        let (desk, (mut keyboard, input)) = (Desk::with_month_end(), terminal());
        keyboard.write_all(typed.as_bytes()).unwrap();
        let mut command = desk.command(&format!("publish billing {flags}"));
        let ended = Ended::from(command.env("POLI_PAGE_API_KEY", key).stdin(input).output());
        let ended = ended.expect(if is_published { 0 } else { 2 }, "Publishing the project");
        assert_eq!(ended.stderr.contains("irreversibly. Go ahead?"), is_asked, "{ended:?}");
        assert_eq!(published(&desk), usize::from(is_published), "{ended:?}");
    }
}

#[test]
fn manifest_that_the_vendors_tool_refuses_is_published_with_a_warning() {
    let desk = Desk::with_month_end();
    desk.write("billing/poli-page.json", r#"{"project":{"name":"B"},"cloud":{"projectSlug":"b"}}"#);
    let dry_run = desk.run("publish billing --dry-run --json").json();
    assert_eq!(dry_run["warnings"].as_array().unwrap().len(), 2);
    desk.run("publish billing").expect(0, "would refuse poli-page.json: `cloud` has no `orgSlug`.");
}

#[test]
fn saved_preview_has_a_policy_before_all_that_could_load() {
    let (desk, page) = (Desk::new(), "<!doctype html><img src='http://127.0.0.1:1/pixel'>");
    desk.api.stub("preview_document", page);
    desk.run("documents preview doc_1 --out a.html").expect(0, "a.html");
    let saved = String::from_utf8(desk.read("a.html")).unwrap();
    let (before, _) = saved.split_once("<img").unwrap();
    assert!(before.starts_with("<!doctype html><meta"), "{saved}");
    assert!(
        before.contains(r#""Content-Security-Policy" content="default-src 'none';"#),
        "{saved}"
    );
    assert_eq!(desk.run("documents preview doc_1").stdout.trim_end(), page);
}
