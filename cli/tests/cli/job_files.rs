//! Tests `--job`.

use std::fs;

use crate::support::{TestCli, json_lines};

#[test]
fn job_file_holds_flags_and_the_command_line_wins() {
    let cli = TestCli::new();
    cli.write("rows.csv", "id,n\n1,a\n2,b\n");
    fs::create_dir(cli.path("jobs")).unwrap();
    let job = "\u{feff}rows = '../rows.csv'\nproject = 'p'\ntemplate = 't'\nkey = ['id']\nout = 'pdfs'\n\
        limit = 1\nretry_in_doubt = false\nmap = ['n=name']\n";
    cli.write("jobs/job.toml", job);
    cli.run("batch --job jobs/job.toml").expect(0, "1 of 1 documents done");
    cli.run("batch --limit 2 --job jobs/job.toml")
        .expect(0, "2 of 2 documents done (1 rendered now)");
    assert_eq!(cli.pdfs("jobs/pdfs").len(), 2);
    assert_eq!(cli.api.documents()[0].request.data.as_json(), r#"{"name":"a"}"#);

    for (text, message) in [
        ("kye = 'id'", "`kye` is not a batch flag"),
        ("\nledger = postgres://a:hunter2@b", "line 2"),
    ] {
        cli.write("job.toml", text);
        assert!(!cli.run("batch --job job.toml").expect(2, message).stderr.contains("hunter2"));
    }
}

#[test]
fn rules_and_checks_on_the_command_line_add_to_the_files() {
    let cli = TestCli::new();
    cli.write(
        "rows.csv",
        "id,status,to,n\n1,ok,N,1\n2,void,N,2\n3,ok,S,4\n4,ok,W,8\n5,test,N,16\n",
    );
    cli.write("job.toml", "skip = 'status=void'\nwhere = ['to=N', 'to=S']\nmap = ['id=id', 'n=n']");
    let run = |flags: &str| cli.batch(&format!("rows.csv --job job.toml --dry-run {flags}"));
    for (flags, keys) in [
        ("--skip status=test", "1 3"),
        ("--where n=2 --where n=4 --where n=8", "3"),
        ("--where To=n", "1 5"),
        ("--skip status=void", "1 3 5"),
    ] {
        let documents = json_lines(&run(flags).expect(0, "").stdout);
        let found: Vec<_> = documents.iter().map(|it| it["key"].as_str().unwrap()).collect();
        assert_eq!(found.join(" "), keys, "{flags}");
    }
    run("--where to=W").expect(2, "both must match");
    run("--only 1 --map to=to --map status=n").expect(0, r#""data":{"to":"N","n":"ok","id":"1"}"#);

    cli.write("job.toml", "total = 'n=30'");
    run("--total id=15").expect(2, "`n` adds up to 31");
}

#[test]
fn flags_that_pay_again_are_not_allowed() {
    let cli = TestCli::with_rows(1);
    for line in [
        "retry-in-doubt = true",
        "render_forgotten = true",
        "accept = 'other-template'",
        "accept = ['totals', 'other-ledger']",
        "accept = 'other-environment'",
    ] {
        cli.write("job.toml", line);
        cli.batch("rows.csv --job job.toml").expect(2, "it is not allowed in a job file");
    }
    cli.write("rows.csv", "id,n\n01,a\n1 ,b\n");
    cli.write("job.toml", "accept = 'similar-keys'");
    cli.batch("rows.csv --job job.toml --accept odd-keys").expect(0, "2 of 2");
}

#[test]
fn works_in_a_folder_whose_name_has_a_meaning_in_a_url() {
    for folder in ["month%20end", "100%", "what?", "a#b c"]
        .into_iter()
        .filter(|it| cfg!(unix) || *it != "what?")
    {
        let cli = TestCli::with_rows(1);
        fs::create_dir(cli.path(folder)).unwrap();
        cli.write(&format!("{folder}/job.toml"), "ledger = 'sqlite://all.sqlite'");
        let job = format!("--job '{folder}/job.toml'");
        cli.run(&format!("ledger create out {job}")).expect(0, "is created");
        cli.live(cli.batch_command(&format!("rows.csv {job}"))).expect(0, "1 rendered now");
        assert!(cli.path(&format!("{folder}/all.sqlite")).is_file(), "{folder}");
        for command in
            [format!("report out {job}"), "report out".into(), format!("ledger list out {job}")]
        {
            cli.run(&command).expect(0, "done");
        }
    }
}

#[test]
fn no_error_prints_a_password() {
    let (cli, url) = (TestCli::with_rows(1), "postgres://ada:hunter2@127.0.0.1:1/db");
    let flags =
        "rows out project key like lookup skip rate limit accept check encoding name ledgre";
    let misplaced = flags.split(' ').map(|flag| format!("{flag} = '{url}'"));
    let malformed = [
        format!("ledger = ['{url}', '{url}']"),
        format!("ledger = {{ '{url}' = 'x' }}"),
        format!("'{url}' = true"),
        format!("['{url}']\n['{url}']"),
        format!("ledger = '{url}"),
        format!("ledger = '{}'", url.replace("://", ":/")),
        format!("ledger = '{}'", url.replace("postgres", "mysql")),
        format!("ledger = '{url}?nonsense=1'"),
        format!("ledger = 'sqlite://{url}'"),
        "ledger = 'host=db password=hunter2'".to_owned(),
    ];
    for line in misplaced.chain(malformed) {
        cli.write("job.toml", &line);
        let exit = cli.batch("rows.csv --job job.toml --check --json").expect(2, "error");
        assert!(!format!("{exit:?}").contains("hunter2"), "{line}: {exit:?}");
    }
}
