//! The URLs that managed PostgreSQL hands out. Each test starts a server of its own.

use std::env;
use std::path::PathBuf;
use std::time::Duration;

use polipage::ledger::Ledger;
use polipage::{Error, ErrorKind};
use tokio::time::sleep;

use super::cluster::Cluster;
use super::database::execute;
use super::{World, render};
use crate::support::{in_child, warnings_of};

async fn try_url(url: &str) -> Result<(), Error> {
    render(&World::at(url).client(), "k").await.map(drop)
}

/// A server with a certificate for 127.0.0.1, that certificate's file, and a stranger's.
fn with_tls() -> (Cluster, PathBuf, PathBuf) {
    let cluster = Cluster::start();
    let [own, other] =
        [(); 2].map(|()| rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap());
    let right = cluster.write("data/server.crt", &own.cert.pem());
    let wrong = cluster.write("other.crt", &other.cert.pem());
    cluster.write("data/server.key", &own.signing_key.serialize_pem());
    cluster.configure("ssl = on");
    cluster.pg_ctl("restart");
    (cluster, right, wrong)
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "starts PostgreSQL"]
async fn postgres_require_checks_a_root_certificate_and_warns_that_it_checks_no_name() {
    let (cluster, right, wrong) = with_tls();
    for mode in ["require", "verify-ca", "verify-full"] {
        let url = |root: &PathBuf| {
            format!("{}?sslmode={mode}&sslrootcert={}", cluster.url(), root.display())
        };
        try_url(&url(&right)).await.unwrap();
        assert_eq!(try_url(&url(&wrong)).await.unwrap_err().kind(), ErrorKind::Ledger);

        let warnings = warnings_of(async { drop(Ledger::open(&url(&right)).unwrap()) }).await;
        assert_eq!(warnings.len(), usize::from(mode != "verify-full"), "{warnings:?}");
        assert!(warnings.iter().all(|warning| warning.contains("sslmode=verify-full")));
    }
}

/// `SSL_CERT_FILE` names the system's roots, so each case is a process of its own.
#[tokio::test(flavor = "multi_thread")]
#[ignore = "starts PostgreSQL"]
async fn postgres_system_roots_are_trusted_for_the_right_name_alone() {
    const NAME: &str = "postgres_system_roots_are_trusted";
    if let (Ok(url), Ok(cause)) = (env::var("LEDGER_URL"), env::var("EXPECTED_FAILURE")) {
        match try_url(&url).await {
            Ok(()) => assert_eq!(cause, ""),
            Err(error) => assert!(!cause.is_empty() && error.message().contains(&cause), "{error}"),
        }
        return;
    }
    let (cluster, right, wrong) = with_tls();
    let url = format!("{}?sslrootcert=system", cluster.url());
    for (roots, url, cause) in [
        (&right, url.clone(), ""),
        (&right, format!("{url}&sslmode=verify-full"), ""),
        (&right, format!("{url}&host=other.invalid&hostaddr=127.0.0.1"), "not valid for name"),
        (&wrong, url.clone(), "invalid peer certificate"),
    ] {
        let roots = ("SSL_CERT_FILE", roots.to_str().unwrap());
        let variables = [roots, ("LEDGER_URL", &url), ("EXPECTED_FAILURE", cause)];
        in_child(NAME, "", &variables);
    }
}

#[test]
fn system_roots_with_a_weaker_mode_are_refused() {
    for mode in ["disable", "allow", "prefer", "require", "verify-ca"] {
        let error = Ledger::open(&format!("postgres://me@h/db?sslrootcert=system&sslmode={mode}"));
        assert!(error.unwrap_err().message().contains("verify-full"), "{mode}");
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "starts PostgreSQL"]
async fn postgres_url_with_a_password_and_no_host_uses_the_socket() {
    let cluster = Cluster::start();
    execute(&cluster.url(), "CREATE ROLE app SUPERUSER LOGIN PASSWORD 'p@ss+/w rd&%'").await;
    let rules = cluster.write("data/pg_hba.conf", "local all all scram-sha-256");
    let folder = rules.parent().unwrap().display();
    cluster.configure(&format!("unix_socket_directories = '{folder}'"));
    cluster.pg_ctl("restart");

    let (login, port) = ("app:p%40ss+%2Fw%20rd&%25", cluster.port);
    for url in [
        format!("postgres://{login}@/postgres?host={folder}&port={port}"),
        format!("postgresql://{login}@:{port}/postgres?host={folder}&sslmode=require"),
    ] {
        try_url(&url).await.unwrap();
        let error = try_url(&url.replace(login, "app:wrong")).await.unwrap_err();
        assert!(error.message().contains("password authentication failed"), "{error}");
        assert!(error.message().contains(&folder.to_string()), "{error}");
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "starts PostgreSQL"]
async fn postgres_that_is_paused_has_its_connect_timeout_to_wake() {
    /// Longer than the ledger otherwise waits for a whole step.
    const PAUSE: Duration = Duration::from_secs(32);
    let cluster = Cluster::start();
    cluster.signal("STOP");
    let patient = format!("{}?connect_timeout=120", cluster.url());
    let (woken, ()) = tokio::join!(try_url(&patient), async {
        let (hasty, ()) = tokio::join!(async { try_url(&cluster.url()).await }, sleep(PAUSE));
        cluster.signal("CONT");
        assert!(hasty.unwrap_err().message().contains("after 5s"));
    });
    woken.unwrap();
}

#[test]
fn misspelt_parameter_of_a_postgres_url_is_refused() {
    let open = |query| Ledger::open(&format!("postgres://me@127.0.0.1/db?{query}"));
    assert!(open("ssl_mode=require").unwrap_err().message().contains("`ssl_mode`"));
    assert!(open("sslmode=requier").is_err());
    assert!(open("sslmode=require&channel_binding=prefer&connect_timeout=5").is_ok());
}
