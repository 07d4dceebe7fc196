//! A publish says where it goes, and a saved preview loads nothing remote.

use std::io::Write;
use std::process::{Command, Stdio};

use crate::support::{Desk, Ended};

const LIVE_KEY: &str = "pp_live_1";

fn published(desk: &Desk) -> usize {
    desk.api.requests().iter().filter(|it| it.operation == "publish_project").count()
}

#[test]
fn key_of_another_environment_is_refused_and_a_script_is_not_asked() {
    let desk = Desk::with_month_end();
    let live = |flags: &str| {
        let mut command = desk.command(&format!("publish billing {flags}"));
        Ended::from(command.env("POLI_PAGE_API_KEY", LIVE_KEY).output())
    };
    live("--env sandbox").expect(2, "--env is `sandbox`, and the API key is for `live`");
    desk.run("publish billing --env live").expect(2, "the API key is for `sandbox`");
    assert_eq!(published(&desk), 0);

    for flags in ["--env live", ""] {
        let ended = live(flags).expect(0, "the project `billing` to the environment `live`");
        assert!(!ended.stderr.contains("warning"), "{ended:?}");
    }
    assert_eq!(published(&desk), 2);
}

/// `script` gives the command a terminal.
#[test]
#[cfg(target_os = "linux")]
fn terminal_is_asked_first_outside_the_sandbox() {
    for (key, flags, typed, is_asked, is_published) in [
        (LIVE_KEY, "", "\n", true, false),
        (LIVE_KEY, "--env live", "no\n", true, false),
        (LIVE_KEY, "", "y\n", true, true),
        (LIVE_KEY, "--yes", "", false, true),
        ("pp_sandbox_1", "", "", false, true),
    ] {
        let desk = Desk::with_month_end();
        let mut terminal = Command::new("script")
            .args(["-qec", &format!("\"$POLIPAGE\" publish billing {flags}"), "/dev/null"])
            .env("POLIPAGE", env!("CARGO_BIN_EXE_polipage"))
            .envs([("POLI_PAGE_API_KEY", key), ("POLI_PAGE_BASE_URL", desk.api.url())])
            .current_dir(desk.path(""))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        terminal.stdin.as_mut().unwrap().write_all(typed.as_bytes()).unwrap();
        let code = if is_published { 0 } else { 2 };
        let ended = Ended::from(terminal.wait_with_output()).expect(code, "Publishing the project");
        assert_eq!(ended.stdout.contains("no way back. Go ahead?"), is_asked, "{ended:?}");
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
