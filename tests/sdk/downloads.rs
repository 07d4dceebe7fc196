//! A PDF arrives complete and correct, or the error names the document.

use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use futures_util::{StreamExt, TryStreamExt};
use polipage::testing::FakeApi;
use polipage::{CancellationToken, ErrorKind};
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::support::{
    Ending, PDF, Reply, Scripted, document_with, ms, request, timeout_for, until,
};

fn hashed(sha256: &str) -> Reply {
    Reply::json(200, &document_with("sha256", json!(sha256)))
}

/// A descriptor, a download that fails, and the reason given.
fn failures() -> Vec<(Reply, Reply, &'static str)> {
    let plain = |download, reason| (Reply::document(), download, reason);
    vec![
        plain(Reply::new(500, ""), "HTTP 500"),
        plain(Reply::new(302, ""), "HTTP 302"),
        plain(Reply::none(Ending::Drop), "network error"),
        plain(Reply::pdf().ending(Ending::Cut), "network error"),
        plain(Reply::new(200, &PDF[..20]).ending(Ending::Unframed), "the body is truncated"),
        plain(Reply::none(Ending::Hang), "timeout"),
        plain(Reply::pdf().ending(Ending::Stall), "timeout"),
        plain(Reply::new(200, "<html>Sign in</html>"), "the body is not a PDF"),
        plain(Reply::new(200, "%PD"), "the body is not a PDF"),
        plain(Reply::new(200, ""), "the body is not a PDF"),
        (hashed(&"0".repeat(64)), Reply::pdf(), "the body differs from the document's sha256"),
        (
            Reply::json(200, &document_with("presignedPdfUrl", json!("file:///x"))),
            Reply::pdf(),
            "the link is not an HTTP URL",
        ),
    ]
}

fn names(directory: &Path) -> Vec<String> {
    fs::read_dir(directory)
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect()
}

#[tokio::test]
async fn failed_download_is_not_retried_and_names_the_paid_document() {
    for (descriptor, download, reason) in failures() {
        let server = Scripted::start([descriptor, download]).await;
        let timeout = timeout_for(reason == "timeout");
        let error = server.client().render_pdf(&request()).timeout(timeout).await.unwrap_err();
        assert_eq!(
            (error.code(), error.message()),
            ("DOWNLOAD_FAILED", &*format!("Failed to download PDF: {reason}"))
        );
        assert_eq!(
            (error.document_id(), error.may_have_stored(), error.is_retryable()),
            (Some("doc_1"), true, false)
        );
        assert!(server.seen().len() <= 2);
    }
}

#[tokio::test]
async fn stream_reports_a_failure_as_its_last_item() {
    for (descriptor, download, reason) in failures() {
        let client = Scripted::start([descriptor, download]).await.client();
        let document = client.render(&request()).await.unwrap();
        let timeout = timeout_for(reason == "timeout");
        let last = match client.download(&document).timeout(timeout).stream().await {
            Ok(stream) => stream.collect::<Vec<_>>().await.pop().unwrap().map(drop),
            Err(error) => Err(error),
        };
        assert_eq!(last.unwrap_err().message(), format!("Failed to download PDF: {reason}"));
    }
}

#[tokio::test]
async fn failure_leaves_the_old_file_and_no_other() {
    for (descriptor, download, reason) in failures() {
        let (server, directory) =
            (Scripted::start([descriptor, download]).await, tempfile::tempdir().unwrap());
        let path = directory.path().join("a.pdf");
        fs::write(&path, "old").unwrap();
        let timeout = timeout_for(reason == "timeout");
        let error =
            server.client().render_to_file(&request(), &path).timeout(timeout).await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Download);
        assert_eq!(
            (names(directory.path()), fs::read(&path).unwrap()),
            (vec!["a.pdf".to_owned()], b"old".to_vec())
        );
    }
}

#[tokio::test]
async fn save_keeps_its_temporary_file_locked_and_removes_it_when_cancelled_or_dropped() {
    for is_dropped in [false, true] {
        // A small PDF gets its temporary file only once it is complete.
        let large = Reply::new(200, format!("%PDF-{}", " ".repeat(4 << 20)));
        let server = Scripted::start([Reply::document(), large.ending(Ending::Stall)]).await;
        let client = server.client();
        let (directory, token) = (tempfile::tempdir().unwrap(), CancellationToken::new());
        let document = client.render(&request()).await.unwrap();
        let mut save = client
            .download(&document)
            .cancel_on(token.clone())
            .save(directory.path().join("a.pdf"))
            .into_future();
        tokio::select! {
            result = &mut save => panic!("ended early: {result:?}"),
            () = until(|| server.seen().len() == 2 && names(directory.path()).len() == 1) => {}
        }
        let temporary = directory.path().join(&names(directory.path())[0]);
        let is_locked = || fs::File::open(&temporary).unwrap().try_lock_shared().is_err();
        tokio::select! {
            result = &mut save => panic!("ended early: {result:?}"),
            () = async { tokio::time::sleep(ms(100)).await; until(is_locked).await } => {}
        }
        if is_dropped {
            drop(save);
        } else {
            token.cancel();
            let error = save.await.unwrap_err();
            assert_eq!((error.code(), error.document_id()), ("aborted", Some("doc_1")));
        }
        until(|| names(directory.path()).is_empty()).await;
    }
}

#[tokio::test]
async fn hash_may_be_in_either_case_with_or_without_a_prefix() {
    let hash = hex::encode(Sha256::digest(PDF));
    for written in [
        hash.clone(),
        hash.to_uppercase(),
        format!("sha256:{hash}"),
        format!("sha256:{hash}").to_uppercase(),
    ] {
        let server = Scripted::start([hashed(&written), Reply::pdf()]).await;
        assert_eq!(server.client().render_pdf(&request()).await.unwrap().bytes, PDF);
    }
}

#[tokio::test]
async fn download_gets_no_key_no_header_and_no_hook() {
    let (server, hooks) =
        (Scripted::start([Reply::document(), Reply::pdf()]).await, Arc::new(AtomicU32::new(0)));
    let counter = Arc::clone(&hooks);
    let client = server
        .builder()
        .header("x-tenant", "a")
        .on_request(move |_| _ = counter.fetch_add(1, Ordering::SeqCst))
        .build()
        .unwrap();
    client.render_pdf(&request()).await.unwrap();
    assert_eq!(
        server.seen()[1].headers.keys().collect::<Vec<_>>(),
        ["accept", "host", "user-agent"]
    );
    assert_eq!(hooks.load(Ordering::SeqCst), 1);
}

#[tokio::test]
async fn timeout_covers_all_of_a_download_into_memory_but_each_gap_of_a_stream() {
    let slow = Reply::pdf().ending(Ending::Drip(ms(20)));
    let client = Scripted::start([Reply::document(), slow.clone(), slow]).await.client();
    let document = client.render(&request()).await.unwrap();
    let download = || client.download(&document).timeout(ms(500));
    assert_eq!(download().bytes().await.unwrap_err().message(), "Failed to download PDF: timeout");
    assert_eq!(
        download().stream().await.unwrap().try_collect::<Vec<_>>().await.unwrap().concat(),
        PDF
    );
}

#[tokio::test]
async fn pdf_over_the_memory_limit_is_refused_with_or_without_a_length() {
    for download in [
        Reply::pdf().header("content-length", "9000000000000"),
        Reply::pdf().ending(Ending::Endless),
    ] {
        let client = Scripted::start([Reply::document(), download])
            .await
            .builder()
            .max_pdf_bytes(10_000)
            .build()
            .unwrap();
        let error = client.render_pdf(&request()).await.unwrap_err();
        assert_eq!(
            error.message(),
            "Failed to download PDF: the body is over the limit of 10000 bytes"
        );
    }
}

#[tokio::test]
async fn render_to_file_checks_its_target_before_it_pays() {
    let (api, directory) = (FakeApi::start().unwrap(), tempfile::tempdir().unwrap());
    let root = directory.path();
    fs::write(root.join("file"), "").unwrap();
    for path in [
        root.to_owned(),
        root.join("file/a.pdf"),
        root.join("new/"),
        root.join("new").join("x".repeat(300)),
        "".into(),
    ] {
        let error = api.client().render_to_file(&request(), &path).await.unwrap_err();
        assert_eq!((error.code(), error.may_have_stored()), ("io_error", false), "{path:?}");
    }
    assert_eq!(api.requests().len(), 0);
}

#[tokio::test]
async fn large_pdf_is_saved_intact_into_new_directories() {
    let body: Vec<u8> =
        PDF.iter().copied().chain((0..5_000_000_u32).map(|n| (n % 251) as u8)).collect();
    let (server, directory) = (
        Scripted::start([Reply::document(), Reply::new(200, body.clone())]).await,
        tempfile::tempdir().unwrap(),
    );
    let path = directory.path().join("2026/12/a.pdf");
    server.client().render_to_file(&request(), &path).await.unwrap();
    assert!(fs::read(&path).unwrap() == body);
    assert_eq!(names(path.parent().unwrap()), ["a.pdf"]);
}

#[cfg(unix)]
#[tokio::test]
async fn saving_keeps_permissions_and_links_as_a_plain_write_would() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let (api, directory) = (FakeApi::start().unwrap(), tempfile::tempdir().unwrap());
    let [plain, new, private, link] =
        ["plain", "new", "private", "link"].map(|name| directory.path().join(name));
    fs::write(&plain, "").unwrap();
    fs::write(&private, "").unwrap();
    fs::set_permissions(&private, fs::Permissions::from_mode(0o600)).unwrap();
    symlink(&private, &link).unwrap();
    for path in [&new, &link] {
        api.client().render_to_file(&request(), path).await.unwrap();
    }
    let mode = |path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    assert_eq!((mode(&new), mode(&private)), (mode(&plain), 0o600));
    assert_eq!(fs::read(&private).unwrap(), api.documents()[1].pdf);
}

#[tokio::test]
async fn expired_link_is_replaced_without_a_render() {
    let api = FakeApi::start().unwrap();
    let client = api.client();
    let stale = client.render(&request()).await.unwrap();
    api.expire_links();
    let error = client.download(&stale).bytes().await.unwrap_err();
    let fresh = client.get_document(error.document_id().unwrap()).await.unwrap();
    assert_eq!(
        [client.download(&fresh).bytes().await.unwrap()],
        *api.documents().into_iter().map(|d| d.pdf).collect::<Vec<_>>()
    );
}
