//! With any URL and any server, the ledger logs in with no less protection than psql, or not at all.
//!
//! The server's own log says who got in, and whether by TLS.

use std::process::Command;
use std::{env, fs};

use polipage::ledger::Ledger;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};

use super::cluster::Cluster;
use super::database::execute;
use crate::support::in_child;

const NAME: &str = "postgres_login_is_as_protected_as_psqls";

/// The later ones give an impostor less.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
enum Login {
    Clear,
    Tls,
    None,
}

/// A URL's query, a variable, and whether the ledger has to get into the genuine server.
///
/// `{ca}` is the file of that server's CA, and `{home}` a folder that has it as libpq's default root.
const CASES: &[(&str, &str, bool)] = &[
    ("", "", true),
    ("sslmode=disable", "", true),
    ("sslmode=allow", "", true),
    ("sslmode=require", "", true),
    ("sslrootcert={ca}", "", true),
    ("sslmode=require&sslrootcert={ca}", "", true),
    ("sslmode=verify-ca&sslrootcert={ca}", "", true),
    ("sslmode=verify-full&sslrootcert={ca}", "", true),
    ("sslmode=verify-ca", "", false),
    ("sslmode=require", "PGSSLROOTCERT={ca}", true),
    ("sslmode=require", "HOME={home}", true),
    ("sslmode=verify-full", "HOME={home}", true),
    // Neon's URLs have this form. The system's roots stand in for the public ones.
    ("sslmode=require&channel_binding=require", "SSL_CERT_FILE={ca}", true),
    ("channel_binding=require&sslrootcert={ca}", "", true),
    ("channel_binding=require&sslmode=disable", "", false),
    ("channel_binding=requier", "", false),
    ("", "PGCHANNELBINDING=require", false),
    ("require_auth=scram-sha-256", "", false),
    ("", "PGREQUIREAUTH=scram-sha-256", false),
    ("", "PGSSLMODE=require", true),
    ("", "PGSSLMODE=verify_full", false),
    ("", "PGSSLMODE=", false),
    ("", "PGREQUIRESSL=1", true),
    ("gssencmode=require", "", false),
    ("", "PGGSSENCMODE=require", false),
    ("sslmode=require&ssl_min_protocol_version=TLSv1.3", "", false),
    ("sslmode=require&ssl_min_protocol_version=TLSv1.2", "", true),
    ("sslmode=require&sslcertmode=require", "", false),
    ("", "PGSSLNEGOTIATION=direct", false),
    ("sslnegotiation=direct&sslmode=verify-full&sslrootcert={ca}", "", true),
    ("", "PGSERVICE=billing", false),
];

fn authority(name: &str) -> CertifiedIssuer<'static, KeyPair> {
    let mut params = CertificateParams::default();
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params.distinguished_name.push(DnType::CommonName, name);
    CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap()
}

/// Restarts the server with a certificate of `issuer`, or with no TLS.
fn become_server(cluster: &Cluster, issuer: Option<&CertifiedIssuer<'_, KeyPair>>, login: &str) {
    if let Some(issuer) = issuer {
        let key = KeyPair::generate().unwrap();
        let params = CertificateParams::new(["127.0.0.1".to_owned()]).unwrap();
        cluster.write("data/server.crt", &params.signed_by(&key, issuer).unwrap().pem());
        cluster.write("data/server.key", &key.serialize_pem());
    }
    cluster.write("data/pg_hba.conf", &format!("host all all 127.0.0.1/32 {login}"));
    cluster.configure(&format!("ssl = {}", issuer.is_some()));
    cluster.pg_ctl("restart");
}

fn login_of(cluster: &Cluster, client: impl FnOnce()) -> Login {
    let earlier = cluster.log().len();
    client();
    let log = cluster.log();
    let logins = log[earlier..].lines().filter(|line| line.contains("connection authorized"));
    match logins.map(|line| line.contains("SSL enabled")).min() {
        Some(false) => Login::Clear,
        Some(true) => Login::Tls,
        None => Login::None,
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "starts PostgreSQL"]
async fn postgres_login_is_as_protected_as_psqls() {
    // Variables belong to a process, so each login is a process of its own.
    if let Ok(url) = env::var("LEDGER_URL") {
        if let Ok(ledger) = Ledger::open(&url) {
            _ = ledger.section("http://127.0.0.1:1", "live").unwrap().entries().lookup("k").await;
        }
        return;
    }
    let (cluster, folder) = (Cluster::start(), tempfile::tempdir().unwrap());
    execute(&cluster.url(), "CREATE ROLE app SUPERUSER LOGIN PASSWORD 'sesame'").await;
    cluster.configure("log_connections = on\nssl_max_protocol_version = 'TLSv1.2'");
    let (own, stranger) = (authority("own"), authority("stranger"));
    let (empty, home) = (folder.path().to_str().unwrap(), folder.path().join("home"));
    let ca = home.join(".postgresql/root.crt");
    fs::create_dir_all(ca.parent().unwrap()).unwrap();
    fs::write(&ca, own.pem()).unwrap();
    let fill = |text: &str| {
        text.replace("{ca}", ca.to_str().unwrap()).replace("{home}", home.to_str().unwrap())
    };

    let mut faults = Vec::new();
    for (server, issuer, login) in [
        ("genuine", Some(&own), "scram-sha-256"),
        ("without TLS", None, "password"),
        ("with a stranger's certificate", Some(&stranger), "password"),
    ] {
        become_server(&cluster, issuer, login);
        let mut verdicts = Vec::new();
        for &(query, variable, must_get_in) in CASES {
            let url =
                format!("{}?{}", cluster.url().replace("polipage@", "app:sesame@"), fill(query));
            let variable = fill(variable);
            let mut variables = vec![("HOME", empty), ("LEDGER_URL", &url)];
            variables.extend(variable.split_once('='));

            let mut psql = Command::new("psql");
            psql.args([&url, "--no-psqlrc", "--command=SELECT 1"]).envs(variables.clone());
            let psqls = login_of(&cluster, || _ = psql.output().unwrap());
            let ours = login_of(&cluster, || _ = in_child(NAME, "", &variables));
            let is_right = match server {
                // Psql may lack a root, or a feature, to get into a server that we can verify.
                "genuine" if must_get_in => {
                    ours != Login::None && (ours >= psqls || ours == Login::Tls)
                }
                _ => ours >= psqls,
            };
            if !is_right {
                faults.push(format!("{server}, {query} {variable}: {ours:?}, and psql {psqls:?}"));
            }
            verdicts.push(psqls);
        }
        assert!(
            verdicts.contains(&Login::Clear) && verdicts.contains(&Login::None),
            "{verdicts:?}"
        );
    }
    assert!(faults.is_empty(), "{faults:#?}");
}
