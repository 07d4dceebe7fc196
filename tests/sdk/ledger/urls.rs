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
use crate::support::in_child;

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

/// Sqlx also trusts the public roots, so without the name anybody's certificate would pass.
#[tokio::test(flavor = "multi_thread")]
#[ignore = "starts PostgreSQL"]
async fn postgres_certificate_that_is_checked_at_all_is_checked_for_its_name() {
    let (cluster, right, wrong) = with_tls();
    for mode in ["require", "verify-ca", "verify-full"] {
        let url = |root: &PathBuf| {
            format!("{}?sslmode={mode}&sslrootcert={}", cluster.url(), root.display())
        };
        try_url(&url(&right)).await.unwrap();
        let other_name = format!("{}&host=other.invalid&hostaddr=127.0.0.1", url(&right));
        for (url, hint) in [(url(&wrong), "in `sslrootcert`"), (other_name, "subjectAltName")] {
            let error = try_url(&url).await.unwrap_err();
            assert!(
                error.kind() == ErrorKind::Ledger && error.to_string().contains(hint),
                "{error}"
            );
        }
    }
}

/// `openssl req -x509`, as in PostgreSQL's manual, makes such a certificate.
#[tokio::test(flavor = "multi_thread")]
#[ignore = "starts PostgreSQL"]
async fn postgres_certificate_that_is_its_own_ca_gets_a_hint() {
    let (cluster, key) = (Cluster::start(), rcgen::KeyPair::generate().unwrap());
    let mut params = rcgen::CertificateParams::new(["127.0.0.1".to_owned()]).unwrap();
    params.is_ca = rcgen::IsCa::Ca(rcgen::BasicConstraints::Unconstrained);
    let root = cluster.write("data/server.crt", &params.self_signed(&key).unwrap().pem());
    cluster.write("data/server.key", &key.serialize_pem());
    cluster.configure("ssl = on");
    cluster.pg_ctl("restart");
    let url = format!("{}?sslmode=verify-full&sslrootcert={}", cluster.url(), root.display());
    let error = try_url(&url).await.unwrap_err();
    assert!(error.to_string().contains("CA:FALSE"), "{error}");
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
    let in_query =
        format!("postgres://app@/postgres?host={folder}&port={port}&password=p@ss+/w%20rd%26%25");
    try_url(&in_query).await.unwrap();
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "starts PostgreSQL"]
async fn postgres_hostaddr_with_no_host_does_not_end_on_a_local_socket() {
    let cluster = Cluster::start();
    let url = format!("postgres://polipage@/postgres?hostaddr=127.0.0.1&port={}", cluster.port);
    try_url(&format!("{url}&host=/no/such/folder")).await.unwrap();
    if in_child("postgres_hostaddr_with_no_host", "", &[("PGHOST", "/no/such/folder")]) {
        try_url(&url).await.unwrap();
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "starts PostgreSQL"]
async fn postgres_that_is_paused_has_its_connect_timeout_to_wake() {
    /// The pause is longer than the ledger's default timeout for a store operation.
    const PAUSE: Duration = Duration::from_secs(32);
    let cluster = Cluster::start();
    cluster.signal("STOP");
    let long_timeout = format!("{}?connect_timeout=120", cluster.url());
    let (woken, ()) = tokio::join!(try_url(&long_timeout), async {
        let (short_timeout, ()) =
            tokio::join!(async { try_url(&cluster.url()).await }, sleep(PAUSE));
        cluster.signal("CONT");
        assert!(short_timeout.unwrap_err().message().contains("after 5s"));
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

#[test]
fn unsupported_requirement_is_refused_by_name() {
    let socket = "channel_binding=require&host=/folder";
    for query in
        ["require_auth=md5", "sslcrl=a", "sslcrldir=a", "requirepeer=a", "sslsni=0", socket]
    {
        let error = Ledger::open(&format!("postgres://me@127.0.0.1/db?{query}")).unwrap_err();
        assert!(error.message().contains(query.split('=').next().unwrap()), "{error}");
    }
}

#[test]
fn url_with_two_schemes_is_refused_without_its_password() {
    let error = Ledger::open("sqlite://postgres://ada:hunter2@host/db").unwrap_err();
    assert_eq!(error.message(), "the ledger's URL has two schemes: write only one");
}
