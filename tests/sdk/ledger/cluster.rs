//! A PostgreSQL server and a PgBouncer of a test's own, from Debian's packages.

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::process::Command;

use crate::support::until;

pub(super) struct Cluster {
    directory: tempfile::TempDir,
    pub(super) port: u16,
}

fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

impl Cluster {
    pub(super) fn start() -> Self {
        let this = Self { directory: tempfile::tempdir().unwrap(), port: free_port() };
        this.pg_ctl("initdb -o '--auth=trust --username=polipage --encoding=UTF8 --no-sync'");
        let port = this.port;
        this.configure(&format!(
            "port={port}\nlisten_addresses='127.0.0.1'\nunix_socket_directories=''"
        ));
        this.pg_ctl("start");
        this
    }

    pub(super) fn url(&self) -> String {
        format!("postgres://polipage@127.0.0.1:{}/postgres", self.port)
    }

    /// Writes a file that only the server's user can read, and returns its path.
    pub(super) fn write(&self, name: &str, contents: &str) -> PathBuf {
        let path = self.directory.path().join(name);
        fs::write(&path, contents).unwrap();
        assert!(self.run(&format!("chmod 600 {name}")));
        path
    }

    /// Adds to the settings. They apply from the next start.
    pub(super) fn configure(&self, settings: &str) {
        let path = self.directory.path().join("data/postgresql.conf");
        fs::write(&path, fs::read_to_string(&path).unwrap() + settings + "\n").unwrap();
    }

    pub(super) fn log(&self) -> String {
        fs::read_to_string(self.directory.path().join("log")).unwrap()
    }

    pub(super) fn pg_ctl(&self, action: &str) {
        assert!(self.try_pg_ctl(action), "pg_ctl {action} failed");
    }

    /// Signals the process that takes new connections.
    pub(super) fn signal(&self, signal: &str) {
        assert!(self.run(&format!("kill -{signal} $(head -n 1 data/postmaster.pid)")));
    }

    fn try_pg_ctl(&self, action: &str) -> bool {
        let pg_ctl = "$(ls /usr/lib/postgresql/*/bin/pg_ctl | sort -V | tail -n 1)";
        self.run(&format!("{pg_ctl} --silent --pgdata data --log log {action} >/dev/null"))
    }

    /// Starts a PgBouncer in transaction mode, and returns its URL.
    pub(super) async fn pooled_url(&self) -> String {
        let (server, port) = (self.port, free_port());
        self.write("users", r#""polipage" """#);
        let settings = format!(
            "[databases]\npostgres = host=127.0.0.1 port={server}\n\
             [pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n\
             auth_type = trust\nauth_file = users\npool_mode = transaction\ndefault_pool_size = 2\n\
             server_login_retry = 1\nlogfile = pgbouncer.log\npidfile = pgbouncer.pid\n"
        );
        self.write("pgbouncer.ini", &settings);
        assert!(self.run("/usr/sbin/pgbouncer --quiet --daemon pgbouncer.ini"));
        until(|| TcpStream::connect(("127.0.0.1", port)).is_ok()).await;
        format!("postgres://polipage@127.0.0.1:{port}/postgres")
    }

    /// Runs a shell command in the directory. Neither server will run as root.
    fn run(&self, command: &str) -> bool {
        let is_root = fs::metadata("/proc/self").is_ok_and(|process| process.uid() == 0);
        let as_owner = "chown -R postgres . 2>/dev/null; runuser -u postgres -- sh -c \"$0\"";
        let mut shell = Command::new("sh");
        shell.args(["-c", if is_root { as_owner } else { "sh -c \"$0\"" }, command]);
        shell.current_dir(self.directory.path()).status().unwrap().success()
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        self.run("test ! -f pgbouncer.pid || kill -KILL $(cat pgbouncer.pid)");
        self.try_pg_ctl("stop -m immediate");
    }
}
