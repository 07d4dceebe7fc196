//! Tests the behaviour that all commands share.

use std::process::Stdio;
use std::time::Duration;

use polipage::http::StatusCode;
use polipage::testing::Fault;

use crate::support::{Exit, TestCli};

/// Returns the help of a command, followed by that of each subcommand.
fn helps(cli: &TestCli, command: &str) -> Vec<String> {
    let help = cli.run(&format!("{command} --help")).expect(0, "Example").stdout;
    let listed = help
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .take_while(|it| !it.is_empty());
    let below =
        listed.filter_map(|line| line.split_whitespace().next()).filter(|name| *name != "help");
    let below: Vec<_> = below.flat_map(|name| helps(cli, &format!("{command} {name}"))).collect();
    assert!(help.contains("--json"));
    [vec![format!("$ polipage{command} --help\n{help}")], below].concat()
}

#[test]
fn every_help_has_an_example() {
    insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!("help", helps(&TestCli::new(), "").join("\n"));
    });
}

#[test]
fn with_json_standard_output_is_json() {
    let cli = TestCli::with_month_end();
    let render =
        "render common.json --project getting-started --template welcome --out a.pdf --json";
    let id = cli.run(render).json()["document_id"].as_str().unwrap().to_owned();
    let documents = ["get", "download", "preview", "thumbnails", "proof", "delete --yes"];
    let documents = documents.map(|command| format!("documents {command} {id}"));
    let others = [
        "whoami",
        "verify a.pdf",
        "publish billing --dry-run",
        "publish billing",
        "batch december.xlsx --job month-end.toml --out out --limit 1 --dry-run",
        "batch december.xlsx --job month-end.toml --out out --limit 1",
        "ledger restore out",
        "ledger create out",
        "ledger schema",
        "ledger list out",
        "ledger show out 00041",
        "ledger reissue out 00041",
        "ledger reissue out 00041 --cancel",
        "batch december.xlsx --job month-end.toml --out out",
        "report out",
        "erase out 00041 --yes",
        "ledger forget out 00042 --yes",
        "ledger prune out --older-than 1d --yes",
        "completions zsh",
    ];
    for command in others.into_iter().chain(documents.iter().map(String::as_str)) {
        assert!(
            cli.run(&format!("{command} --json")).expect(0, "").json().is_object(),
            "{command}"
        );
    }
}

#[test]
fn closed_pipe_ends_quietly() {
    let cli = TestCli::with_rows(3);
    for command in [
        "batch rows.csv --project p --template t --key id -o out",
        "report out --format csv",
        "ledger list out",
        "completions bash",
        "--help",
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let exit =
            Exit::from(cli.command(command).stdout(Stdio::from(writer)).output()).expect(0, "");
        assert!(!exit.stderr.contains("pipe"), "{exit:?}");
    }
}

#[test]
fn no_color_is_obeyed() {
    let cli = TestCli::new();
    let has_colour = |no_color| {
        let mut command = cli.command("--help");
        Exit::from(command.env("CLICOLOR_FORCE", "1").env("NO_COLOR", no_color).output())
            .stdout
            .contains('\x1b')
    };
    assert_eq!([has_colour(""), has_colour("1")], [true, false]);
}

#[test]
fn password_is_never_printed() {
    let cli = TestCli::with_rows(1);
    for command in [
        "ledger list postgres://ada:hunter2@127.0.0.1:1/db?nonsense=1",
        "ledger list postgres//ada:hunter2@127.0.0.1:1/db",
        "ledger list mysql://127.0.0.1:1/db?password=hunter2",
        "report postgres://ada:hunter2@127.0.0.1:1/db",
        "whoami postgres://ada:hunter2@127.0.0.1:1/db",
        "erase postgres://ada:hunter2@127.0.0.1:1/db 1",
    ] {
        let exit = cli.run(command).expect(2, "error");
        assert!(!format!("{exit:?}").contains("hunter2"), "{exit:?}");
    }
}

#[test]
fn api_key_or_link_in_the_wrong_place_is_never_printed() {
    let cli = TestCli::new();
    let api_key = format!("pp_live_{}", "hunter22".repeat(4));
    let other_shape = format!("pp_live{}", "-hunter22".repeat(4));
    let glued = format!("Bearer{api_key}");
    for secret in [&api_key, &other_shape, &glued, "https://127.0.0.1:1/a.pdf?signature=hunter2"] {
        for command in ["whoami", "verify", "report"] {
            let exit = cli.run(&format!("{command} {secret}")).expect(2, "<hidden>");
            assert!(!format!("{exit:?}").contains("hunter2"), "{exit:?}");
        }
    }
}

#[test]
fn long_path_is_not_taken_for_an_api_key() {
    let cli = TestCli::new();
    for path in
        ["app_exports/december/invoices/of/the/shop", "app_invoices_of_december_2026_final_version"]
    {
        cli.run(&format!("report {path}")).expect(2, path);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn output_that_a_full_disk_cuts_short_is_a_failure() {
    let cli = TestCli::with_rows(1);
    cli.batch("rows.csv").expect(0, "1 of 1");
    for command in
        ["report out --format csv", "report out --json", "ledger list out", "completions zsh"]
    {
        let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
        Exit::from(cli.command(command).stdout(full).output())
            .expect(1, "the output is incomplete");
    }
}

#[test]
fn gateways_refusal_does_not_blame_the_api_key() {
    let cli = TestCli::with_rows(1);
    for status in [StatusCode::UNAUTHORIZED, StatusCode::FORBIDDEN] {
        cli.api.inject(Fault::gateway_error(status).times(2));
        for exit in [cli.run("whoami"), cli.batch("rows.csv")] {
            let exit = exit.expect(1, "a proxy or a gateway has refused this");
            assert!(!format!("{exit:?}").contains("POLI_PAGE_API_KEY"), "{exit:?}");
        }
    }
}

#[test]
fn replay_that_meets_a_busy_api_may_be_tried_again() {
    let cli = TestCli::new();
    cli.write("data.json", "{}");
    let render =
        "render data.json --project p --template t -o a.pdf --key k --ledger sqlite://l.db";
    cli.run(render).expect(0, "Rendered");
    cli.api.inject(Fault::error("RATE_LIMIT_EXCEEDED").retry_after(Duration::ZERO).always());
    cli.run(render).expect(1, "try again in a moment");
}
