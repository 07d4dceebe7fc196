use polipage::testing::{FakeApi, Fault};
use user::{Issued, issue};

#[tokio::test]
async fn invoice_is_stored_once_and_a_lost_response_goes_to_review() {
    let api = FakeApi::start().unwrap();
    let first = issue(&api.client(), 1).await.unwrap();
    assert_eq!(first, Issued::Stored(api.documents()[0].document_id.clone()));

    api.inject(Fault::lost_answer());
    assert_eq!(issue(&api.client(), 2).await.unwrap(), Issued::NeedsReview);
    assert_eq!(api.documents().len(), 2);
}
