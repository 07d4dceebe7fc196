//! Tests live folders that three releases wrote, on SQLite and on PostgreSQL. Never regenerate one.
//!
//! | Key | History |
//! | --- | --- |
//! | 0 | Done |
//! | 1 | Corrected |
//! | 2 | In doubt |
//! | 3 | Erased |
//! | 4 | In doubt, and then rendered by `--retry-in-doubt` |
//! | 5 | In doubt, and resolved with its document |
//! | 6 | In doubt, resolved with none, and rendered |
//! | 7 | Reissued, and not yet corrected |
//! | 8 | Its correction is in doubt |
//! | 9 | In flight when the last run was killed |
//!
//! 32ede2a had no decisions, so there 1, 3 and 5 to 8 are just done. `ledger.sql` is from `pg_dump`.

use std::{env, fs};

use serde_json::{Value, json};
use sqlx::{AssertSqlSafe, Connection, PgConnection, raw_sql};

use crate::releases::{FIXTURES_URL, fixtures, replace_base_url};
use crate::support::{Exit, LIVE_KEY, TestCli, copy, json_lines};

const RELEASES: [&str; 3] = ["32ede2a", "e6e03ac", "75615cd"];
const FIXTURES_LEDGER: &str = "postgres://polipage@127.0.0.1:55432/story";

struct Folder {
    cli: TestCli,
    /// The flag that names its ledger.
    ledger: String,
}

fn execute(url: &str, sql: &str) {
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let mut connection = PgConnection::connect(url).await.unwrap();
        raw_sql(AssertSqlSafe(sql)).execute(&mut connection).await.unwrap();
    });
}

impl Folder {
    fn open(release: &str, store: &str) -> Self {
        let (cli, mut ledger) = (TestCli::with_rows(10), String::new());
        copy(&fixtures().join(format!("story-{release}-{store}")), &cli.path("out"));
        replace_base_url(&cli.path("out"), FIXTURES_URL, cli.api.url());
        if let Ok(sql) = fs::read_to_string(cli.path("out/ledger.sql")) {
            let (server, name) = (env::var("POLIPAGE_TEST_POSTGRES").unwrap(), fastrand::u64(..));
            let url = format!("{server}/story_{name}");
            execute(&format!("{server}/postgres"), &format!("CREATE DATABASE story_{name}"));
            execute(&url, &sql.replace(FIXTURES_URL, cli.api.url()));
            fs::remove_file(cli.path("out/ledger.sql")).unwrap();
            let report = fs::read_to_string(cli.path("out/report.jsonl")).unwrap();
            cli.write("out/report.jsonl", report.replace(FIXTURES_LEDGER, &url));
            ledger = format!("--ledger {url}");
        }
        Self { cli, ledger }
    }

    fn start(&self, command: &str) -> std::process::Child {
        let command = command
            .replace("batch", "batch rows.csv --project billing --template invoice --key id --out");
        let mut command = self.cli.command(&format!("{command} {}", self.ledger));
        command.env("POLI_PAGE_API_KEY", LIVE_KEY).spawn().unwrap()
    }

    fn run(&self, command: &str) -> Exit {
        self.start(command).wait_with_output().into()
    }

    fn totals(&self) -> Value {
        let report = self.run("report out --check --json").expect(1, "").json();
        json!(
            ["documents", "doubts", "in_doubt", "erased", "forgotten", "intact"]
                .map(|it| &report[it])
        )
    }
}

fn check_upgrade(store: &str) {
    for release in RELEASES {
        let (folder, is_oldest) = (Folder::open(release, store), release == RELEASES[0]);
        let (cli, old_report) = (&folder.cli, folder.cli.read("out/report.jsonl"));
        // The server had stored 11 and 13 documents, which are the sums of the first two totals.
        let totals = if is_oldest { json!([8, 3, 2, 0, 0, 8]) } else { json!([9, 4, 3, 1, 0, 7]) };
        // Two releases wrote no line for a row in flight, and a shared ledger does not name a key's folder.
        if release == RELEASES[2] || store == "sqlite" {
            assert_eq!(folder.totals(), totals, "{release}");
        }
        assert_eq!(cli.read("out/report.jsonl"), old_report);

        let pdfs = cli.pdfs("out");
        for run in [(); 3].map(|()| folder.start("batch out")) {
            Exit::from(run.wait_with_output()).expect(1, "(0 rendered now), 0 failed");
        }
        assert!(cli.pdfs("out") == pdfs && cli.api.requests().is_empty(), "{release}");
        assert_eq!(folder.totals(), totals, "{release}");

        let describe = |line: &Value| {
            let earlier = line["earlier"].as_array().unwrap().len();
            format!(
                "{} {} {earlier}",
                line["outcome"].as_str().unwrap(),
                line["possible_duplicates"]
            )
        };
        let expected = if is_oldest {
            "done 0 0|done 0 0|in_doubt 0 0|done 0 0|done 1 0|done 0 0|done 0 0|done 0 0|done 0 0|in_doubt 0 0"
        } else {
            "done 0 0|done 0 1|in_doubt 0 0|erased 0 0|done 1 0|done 0 0|done 0 0|done 0 0|in_doubt 0 1|in_doubt 0 0"
        };
        assert_eq!(
            Vec::from_iter(cli.report().iter().map(describe)).join("|"),
            expected,
            "{release}"
        );
        let listed = json_lines(&folder.run("ledger list out --json").stdout);
        assert_eq!(listed[3]["state"], if is_oldest { "done" } else { "erased" }, "{release}");

        // The unused reissue allows one correction, and no other key has gained one.
        cli.write("rows.csv", "id,total\n0,70\n1,71\n7,77\n");
        let rendered = usize::from(!is_oldest);
        folder
            .run("batch out --accept changed-data")
            .expect(1, &format!("({rendered} rendered now), {} failed", 3 - rendered));
    }
}

#[test]
fn folders_on_sqlite_stay_intact_when_three_runs_upgrade_them_at_once() {
    check_upgrade("sqlite");
}

#[test]
#[ignore = "needs a server, named by POLIPAGE_TEST_POSTGRES"]
fn folders_on_postgres_stay_intact_when_three_runs_upgrade_them_at_once() {
    check_upgrade("postgres");
}

#[test]
fn upgrade_that_is_killed_at_any_moment_loses_nothing() {
    for millis in (0..120).step_by(8) {
        let folder = Folder::open(RELEASES[millis / 8 % 2 + 1], "sqlite");
        let mut run = folder.start("batch out");
        std::thread::sleep(std::time::Duration::from_millis(millis as u64));
        run.kill().unwrap();
        run.wait().unwrap();
        assert_eq!(folder.totals(), json!([9, 4, 3, 1, 0, 7]), "after {millis} ms");
    }
}

#[test]
fn reports_alone_restore_a_ledger_that_pays_for_nothing_again() {
    for release in &RELEASES[1..] {
        let folder = Folder::open(release, "sqlite");
        fs::remove_file(folder.cli.path("out/ledger.sqlite")).unwrap();
        folder.run("ledger restore out").expect(0, "Keys restored");
        // The older one's report has no line for the row that was in flight.
        let new = usize::from(*release == RELEASES[1]);
        folder.run("batch out --dry-run").expect(
            0,
            &format!("{new} new, 6 already paid, 0 in conflict, {} in doubt, 1 erased", 3 - new),
        );
    }
}
