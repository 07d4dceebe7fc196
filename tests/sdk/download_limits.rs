//! Tests downloads that are redirected, slow, endless or silently truncated.

use std::fs;

use futures_util::{StreamExt, TryStreamExt};
use polipage::batch::{Delivery, Job};
use polipage::ledger::Ledger;
use serde_json::json;

use crate::support::{Ending, PDF, Reply, SIGNATURE, Scripted, document_with, ms, request};

fn redirect(status: u16, to: &str) -> Reply {
    Reply::new(status, "").header("location", to)
}

#[tokio::test]
async fn five_redirects_are_followed_with_no_secret_and_a_sixth_is_not() {
    let other = Scripted::start([Reply::pdf()]).await;
    let hops = [301, 302, 303, 308].map(|status| redirect(status, "next"));
    let last = redirect(307, &format!("{}/there.pdf", other.url));
    let server = Scripted::start([Reply::document()].into_iter().chain(hops).chain([last])).await;
    assert_eq!(server.client().render_pdf(&request()).await.unwrap().bytes, PDF);
    let headers = other.seen().remove(0).headers;
    assert!(!headers.contains_key("authorization") && !format!("{headers:?}").contains(SIGNATURE));

    let hops = vec![redirect(307, &format!("/again?signature={SIGNATURE}")); 6];
    let server = Scripted::start([Reply::document()].into_iter().chain(hops)).await;
    let error = server.client().render_pdf(&request()).await.unwrap_err();
    assert_eq!(error.message(), "Failed to download PDF: HTTP 307, after too many redirects");
    assert!(error.document_id() == Some("doc_1") && !format!("{error:?}").contains(SIGNATURE));
}

#[tokio::test]
async fn file_has_a_limit_which_the_documents_own_size_raises() {
    let directory = tempfile::tempdir().unwrap();
    let over = Err("Failed to download PDF: the body is over the limit of 20 bytes for a file");
    let its_size = Reply::json(200, &document_with("sizeBytes", json!(PDF.len())));
    for (descriptor, download, expected) in [
        (Reply::document(), Reply::pdf().ending(Ending::Endless), over),
        (Reply::document(), Reply::pdf().ending(Ending::Stall), over),
        (its_size, Reply::pdf(), Ok(())),
    ] {
        let server = Scripted::start([descriptor, download]).await;
        let client = server.builder().max_file_bytes(20).build().unwrap();
        let saved = client.render_to_file(&request(), directory.path().join("a.pdf")).await;
        assert_eq!(saved.as_ref().map(drop).map_err(|error| error.message()), expected);
        assert_eq!(fs::read_dir(&directory).unwrap().count(), usize::from(expected.is_ok()));
    }
}

#[tokio::test]
async fn slow_download_fails_with_no_option_set() {
    let drip = Reply::new(200, [PDF, &[b' '; 100_000]].concat()).ending(Ending::Drip(ms(10)));
    let server = Scripted::start([Reply::document(), drip.clone(), drip]).await;
    let client = server.builder().timeout(ms(2000)).build().unwrap();
    let (document, directory) = (client.render(&request()).await.unwrap(), tempfile::tempdir());
    let directory = directory.unwrap();
    let download = || client.download(&document).deadline(ms(30_000));
    let (saved, streamed) = tokio::join!(download().save(directory.path().join("a.pdf")), async {
        download().stream().await?.try_for_each(async |_| Ok(())).await
    });
    for error in [saved.unwrap_err(), streamed.unwrap_err()] {
        assert_eq!(
            error.message(),
            "Failed to download PDF: the download is slower than 1024 bytes per second"
        );
    }
}

#[tokio::test]
async fn slow_reader_of_a_stream_is_not_a_slow_download() {
    let slow = Reply::pdf().ending(Ending::Drip(ms(5)));
    let client = Scripted::start([Reply::document(), slow]).await.client();
    let document = client.render(&request()).await.unwrap();
    let (mut stream, mut pdf) = (client.download(&document).stream().await.unwrap(), Vec::new());
    while let Some(chunk) = stream.chunk().await.unwrap() {
        pdf.extend(chunk);
        tokio::time::pause();
        tokio::time::advance(ms(600_000)).await;
        tokio::time::resume();
    }
    assert_eq!(pdf, PDF);
}

#[tokio::test]
async fn batch_keeps_no_pdf_that_has_neither_a_hash_nor_an_end() {
    let replies = [Reply::document(), Reply::new(200, &PDF[..20]), Reply::document(), Reply::pdf()];
    let server = Scripted::start(replies).await;
    let client = server.builder().ledger(Ledger::in_memory()).build().unwrap();
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("a.pdf");
    let outcomes: Vec<_> =
        client.batch(vec![Job::new("k", request()).save_to(&path)]).run().collect().await;
    assert_eq!(*outcomes[0].result.as_ref().unwrap(), Delivery::Rendered);
    assert_eq!(fs::read(path).unwrap(), PDF);
}
