//! Runs the command in a temporary directory, against a fake API.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::thread::sleep;
use std::time::Duration;

use polipage::testing::FakeApi;
use serde_json::Value;
use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{ConnectOptions, SqliteConnection};

pub(crate) const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

pub(crate) const LIVE_KEY: &str = "pp_live_00000000000000000000000000000000";

pub(crate) struct TestCli {
    pub(crate) api: FakeApi,
    directory: tempfile::TempDir,
}

/// The exit code and output of a command.
#[derive(Debug)]
pub(crate) struct Exit {
    pub(crate) code: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl From<std::io::Result<Output>> for Exit {
    fn from(output: std::io::Result<Output>) -> Self {
        let Output { status, stdout, stderr } = output.unwrap();
        Self {
            code: status.code(),
            stdout: String::from_utf8(stdout).unwrap(),
            stderr: String::from_utf8(stderr).unwrap(),
        }
    }
}

impl Exit {
    #[track_caller]
    pub(crate) fn expect(self, code: i32, text: &str) -> Self {
        assert!(
            self.code == Some(code) && (self.stdout.contains(text) || self.stderr.contains(text)),
            "expected {code} and {text:?}: {self:#?}"
        );
        self
    }

    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("{self:#?}"))
    }
}

impl TestCli {
    pub(crate) fn new() -> Self {
        Self { api: FakeApi::start().unwrap(), directory: tempfile::tempdir().unwrap() }
    }

    /// Adds `rows.csv`, whose keys count from 0.
    pub(crate) fn with_rows(count: usize) -> Self {
        let this = Self::new();
        this.write(
            "rows.csv",
            (0..count).fold("id,total\n".to_owned(), |text, id| text + &format!("{id},{id}.50\n")),
        );
        this
    }

    /// Adds the files of the manual's month-end, and makes the fake strict.
    pub(crate) fn with_month_end() -> Self {
        let this = Self::new();
        copy(&Path::new(ROOT).join("examples/month-end"), this.directory.path());
        this.api.strict(true);
        this
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    pub(crate) fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_polipage"));
        command
            .args(shlex::split(arguments).unwrap())
            .current_dir(&self.directory)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
            .env("POLI_PAGE_API_KEY", FakeApi::API_KEY)
            .env("POLI_PAGE_BASE_URL", self.api.url());
        command
    }

    /// `arguments` name the rows, and may name another `--out`.
    pub(crate) fn batch_command(&self, arguments: &str) -> Command {
        let out = if arguments.contains("--out") { "" } else { "--out out" };
        let key = if arguments.contains("--key") { "" } else { "--key id" };
        self.command(&format!("batch --project billing --template invoice {key} {out} {arguments}"))
    }

    pub(crate) fn run(&self, arguments: &str) -> Exit {
        self.command(arguments).output().into()
    }

    /// Runs a batch in a shell, after `setup`.
    #[cfg(unix)]
    pub(crate) fn batch_after(&self, setup: &str, arguments: &str) -> Exit {
        let (batch, mut shell) = (self.batch_command(arguments), Command::new("sh"));
        shell.args(["-c", &format!("{setup}; exec \"$@\""), "sh"]);
        shell.arg(batch.get_program()).args(batch.get_args()).current_dir(&self.directory);
        shell.envs(batch.get_envs().flat_map(|(name, value)| Some((name, value?)))).output().into()
    }

    pub(crate) fn live(&self, mut command: Command) -> Exit {
        command.env("POLI_PAGE_API_KEY", LIVE_KEY).output().into()
    }

    /// Looks at a key, such as `out 0`, and resolves what that shows.
    pub(crate) fn resolve(&self, key: &str, flags: &str) -> Exit {
        let stamp = self.run(&format!("ledger show {key} --json")).json()["stamp"].take();
        self.run(&format!("ledger resolve {key} --seen {stamp} {flags}"))
    }

    /// Returns the data of each document that a dry run finds.
    #[track_caller]
    pub(crate) fn data(&self, arguments: &str) -> Vec<Value> {
        let exit = self.batch(&format!("{arguments} --dry-run")).expect(0, "nothing was sent");
        json_lines(&exit.stdout).into_iter().map(|mut row| row["data"].take()).collect()
    }

    pub(crate) fn batch(&self, arguments: &str) -> Exit {
        self.batch_command(arguments).output().into()
    }

    pub(crate) fn report(&self) -> Vec<Value> {
        json_lines(&fs::read_to_string(self.path("out/report.jsonl")).unwrap())
    }

    /// Returns the PDFs in a directory, whose only other entries may be the report, ledger and `superseded`.
    pub(crate) fn pdfs(&self, directory: &str) -> BTreeMap<String, Vec<u8>> {
        let entries = fs::read_dir(self.path(directory)).unwrap().map(Result::unwrap);
        let files = entries.filter(|entry| entry.file_name() != "superseded").map(|entry| {
            (entry.file_name().into_string().unwrap(), fs::read(entry.path()).unwrap())
        });
        let pdfs: BTreeMap<_, _> = files
            .filter(|(name, _)| !["report.jsonl", "ledger.sqlite"].contains(&&**name))
            .collect();
        assert_eq!(pdfs.keys().find(|name| !name.ends_with(".pdf")), None);
        pdfs
    }

    /// Returns the PDFs that the API stored, by their row's key.
    pub(crate) fn stored(&self) -> BTreeMap<String, Vec<Vec<u8>>> {
        let mut stored = BTreeMap::<_, Vec<_>>::new();
        for document in self.api.documents() {
            let data: Value = serde_json::from_str(document.request.data.as_json()).unwrap();
            stored
                .entry(data["id"].as_str().unwrap().to_owned())
                .or_default()
                .push(document.pdf.into());
        }
        stored
    }

    pub(crate) fn wait_for_documents(&self, count: usize) {
        until(|| self.api.documents().len() >= count);
    }

    pub(crate) fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// Runs SQL on the folder's ledger. The connection stays open, with its locks, while the result is kept.
    pub(crate) fn sql(&self, sql: &'static str) -> SqliteConnection {
        let options = SqliteConnectOptions::new().filename(self.path("out/ledger.sqlite"));
        tokio::runtime::Runtime::new().unwrap().block_on(async {
            let mut connection = options.connect().await.unwrap();
            sqlx::raw_sql(sql).execute(&mut connection).await.unwrap();
            connection
        })
    }

    /// Kills a run, and expires its leases so that the test need not wait.
    pub(crate) fn kill(&self, mut run: Child) {
        run.kill().unwrap();
        run.wait().unwrap();
        self.sql("UPDATE polipage_ledger SET lease_until = 0");
    }
}

pub(crate) fn until(mut condition: impl FnMut() -> bool) {
    for _ in 0..40_000 {
        if condition() {
            return;
        }
        sleep(Duration::from_millis(5));
    }
    panic!("the condition never held");
}

pub(crate) fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        if entry.path().is_dir() {
            copy(&entry.path(), &to.join(entry.file_name()));
        } else {
            fs::copy(entry.path(), to.join(entry.file_name())).unwrap();
        }
    }
}

pub(crate) fn json_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}
