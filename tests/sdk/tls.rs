//! Real TLS handshakes, on loopback.

use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use polipage::batch::Job;
use polipage::reqwest::Certificate;
use rcgen::{BasicConstraints, CertificateParams, IsCa, KeyPair};
use tokio::net::TcpListener;
use tokio::time::timeout;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::crypto::aws_lc_rs;
use tokio_rustls::rustls::pki_types::PrivatePkcs8KeyDer;

use crate::support::{PDF, Reply, Scripted, builder, ms, request};

async fn server() -> (Scripted, Certificate) {
    server_of([Reply::document(), Reply::pdf()], IsCa::NoCa).await
}

async fn server_of(replies: [Reply; 2], is_ca: IsCa) -> (Scripted, Certificate) {
    let mut params = CertificateParams::new(["127.0.0.1".to_owned()]).unwrap();
    params.is_ca = is_ca;
    let key = KeyPair::generate().unwrap();
    let certificate = params.self_signed(&key).unwrap();
    let key = PrivatePkcs8KeyDer::from(key.serialize_der());
    let config = ServerConfig::builder_with_provider(aws_lc_rs::default_provider().into())
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![certificate.der().clone()], key.into())
        .unwrap();
    let server = Scripted::with_tls(replies, Some(Arc::new(config).into())).await;
    (server, Certificate::from_der(certificate.der()).unwrap())
}

#[tokio::test]
async fn renders_and_downloads_over_tls_with_the_users_root() {
    let (server, root) = server().await;
    let client = server
        .builder()
        .configure_http(move |http| http.tls_certs_only([root.clone()]))
        .build()
        .unwrap();
    assert_eq!(client.render_pdf(&request()).await.unwrap().bytes, PDF);
}

#[tokio::test]
async fn unknown_ca_sends_nothing_names_the_fix_and_is_not_an_outage() {
    for is_ca in [IsCa::NoCa, IsCa::Ca(BasicConstraints::Unconstrained)] {
        let (server, _) = server_of([Reply::document(), Reply::pdf()], is_ca).await;
        let error = server.client().render(&request()).await.unwrap_err();
        assert_eq!(
            (error.code(), error.may_have_stored(), server.seen().len()),
            ("network_error", false, 0)
        );
        assert!(error.to_string().contains("SSL_CERT_FILE"), "{error}");

        let jobs = Vec::from_iter((0..100).map(|key| Job::new(key.to_string(), request())));
        let batch = server.client().batch(jobs).concurrency(1).wait_for_api(Duration::MAX);
        let mut outcomes = batch.run();
        assert_eq!(timeout(ms(30_000), outcomes.by_ref().count()).await, Ok(1));
        assert!(outcomes.stopped_by().unwrap().to_string().contains("SSL_CERT_FILE"));
    }
}

#[tokio::test]
async fn timeout_in_the_handshake_sent_nothing_so_at_most_once_retries_it() {
    let silent = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let client = builder(&format!("https://{}", silent.local_addr().unwrap()))
        .timeout(ms(50))
        .build()
        .unwrap();
    let error = client.render(&request()).at_most_once().await.unwrap_err();
    assert_eq!((error.code(), error.attempts(), error.may_have_stored()), ("timeout", 3, false));
}

#[tokio::test]
async fn download_follows_no_redirect_from_https_to_http() {
    let plain = Scripted::start([Reply::pdf()]).await;
    let (server, root) = server_of(
        [Reply::document(), Reply::new(307, "").header("location", &plain.url)],
        IsCa::NoCa,
    )
    .await;
    let builder = server.builder().configure_http(move |http| http.tls_certs_only([root.clone()]));
    let error = builder.build().unwrap().render_pdf(&request()).await.unwrap_err();
    assert!(
        error.message().ends_with("redirects from https to another scheme")
            && plain.seen().is_empty(),
        "{error}"
    );
}
