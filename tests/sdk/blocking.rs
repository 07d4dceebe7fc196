//! Tests `.wait()`, both outside and inside a runtime.

use std::fs;
use std::io::Read;

use polipage::testing::{FakeApi, Fault};

use crate::support::{quick, request};

fn use_everything(api: &FakeApi, client: polipage::Client) {
    api.inject(Fault::lost_answer());
    let pdf = client.render_pdf(&request()).retry(quick()).wait().unwrap();
    assert_eq!(pdf.possible_duplicates(), 1);

    let directory = tempfile::tempdir().unwrap();
    let (path, mut read) = (directory.path().join("a.pdf"), Vec::new());
    client.download(&pdf.document).save(&path).wait().unwrap();
    assert_eq!(client.download(&pdf.document).bytes().wait().unwrap(), pdf.bytes);
    let mut reader = client.download(&pdf.document).reader().unwrap();
    drop(client);
    reader.read_to_end(&mut read).unwrap();
    assert_eq!([fs::read(path).unwrap(), read], [&pdf.bytes[..]; 2]);
}

#[test]
fn works_with_no_runtime() {
    let api = FakeApi::start().unwrap();
    use_everything(&api, api.client());
}

#[tokio::test]
async fn works_on_a_runtimes_only_thread_after_async_calls() {
    let api = FakeApi::start().unwrap();
    let client = api.client();
    client.get_me().await.unwrap();
    // This is more calls than tokio lets one task make before it has to yield.
    for _ in 0..200 {
        assert_eq!(client.get_me().wait().unwrap().attempts(), 1);
    }
    use_everything(&api, client);
}

#[tokio::test(flavor = "multi_thread")]
async fn works_inside_a_task() {
    let api = FakeApi::start().unwrap();
    tokio::spawn(async move { use_everything(&api, api.client()) }).await.unwrap();
}

#[test]
fn reader_keeps_failing_after_a_cut() {
    let api = FakeApi::start().unwrap();
    let client = api.inject(Fault::cut_body().on("download")).client();
    let document = client.render(&request()).wait().unwrap();
    let mut reader = client.download(&document).reader().unwrap();
    for _ in 0..2 {
        assert!(
            reader
                .read_to_end(&mut Vec::new())
                .unwrap_err()
                .to_string()
                .starts_with("DOWNLOAD_FAILED")
        );
    }
}
