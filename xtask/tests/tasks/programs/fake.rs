//! The fake API on a spec that has changed: `limits.yaml`, and fields that were renamed and added.

use polipage::http::Method;
use polipage::ledger::Ledger;
use polipage::serde_json::{self, Value, json};
use polipage::testing::{FakeApi, sample};
use polipage::types::{
    AddPetAnswer, Crate, Document, Pet, RenderRequest, SubmitLimitedRequest, Upload,
    UploadLimitedRequest,
};
use polipage::{Client, Data, Error, headers};
use wiremock::matchers::any;
use wiremock::{Mock, MockServer, ResponseTemplate};

/// Returns the fields that the fake rejected.
fn refused<T>(result: Result<T, Error>) -> String {
    let Err(error) = result else { return String::new() };
    Vec::from_iter(error.issues().unwrap().keys().cloned()).join(" ")
}

#[tokio::test]
async fn parameters_are_checked_against_their_limits_in_every_style() {
    let api = FakeApi::start().unwrap();
    let client = api.client();
    let find = || client.find_limited("id");
    // Text that looks like a number stays text.
    let (fine, big) = (Crate::new().with_size(9).with_label("123"), Crate::new().with_size(10));

    let call = find().each(["é,é", "1"]).commas(["a,b", "c"]).pipes(["a b", "c"]).spaces(["a+b"]);
    let call = call.deep(fine.clone()).flat(fine.clone()).joined(fine.clone()).coded(fine.clone());
    let call = call.x_words(["a", "b"]).x_crate(fine).crumb("a;b").both("az").query("either", 5);
    assert_eq!(refused(call.await), "");

    for (call, field) in [
        (client.find_limited("long"), "id"),
        (find().each(["a", "b", "c"]), "each"),
        (find().each(["long"]), "each"),
        (find().commas(["a", "b", "c"]), "commas"),
        (find().pipes(["a", "long"]), "pipes"),
        (find().spaces(["a", "b", "c"]), "spaces"),
        (find().deep(big.clone()), "size"),
        (find().flat(big.clone()), "size"),
        (find().query("size", "big"), "size"),
        (find().joined(big.clone()), "size"),
        (find().coded(big.clone()), "size"),
        (find().both("a"), "both"),
        (find().both("z"), "both"),
        (find().x_words(["a", "b", "c"]), "X-Words"),
        (find().x_crate(big.clone()), "size"),
        (find().crumb("long"), "crumb"),
    ] {
        assert_eq!(refused(call.await), field, "{:?}", api.requests().last().unwrap().query);
    }
}

#[tokio::test]
async fn fields_of_a_form_are_checked_against_their_limits() {
    let api = FakeApi::start().unwrap();
    let client = api.client();
    let file = |bytes: &[u8]| UploadLimitedRequest::new(Upload::new("a.bin", bytes));
    for (form, field) in [
        (file(b"\xff\r\n\0").with_note("é,é").with_words(["1", "2"]).with_crate(Crate::new()), ""),
        (file("ééé".as_bytes()), "file"),
        (file(b"").with_note("long"), "note"),
        (file(b"").with_words(["a", "b", "c"]), "words"),
        (file(b"").with_crate(Crate::new().with_size(10)), "size"),
    ] {
        assert_eq!(refused(client.upload_limited(&form).await), field);
    }
    assert_eq!(refused(client.request(Method::POST, "/limits").await), "body");

    assert_eq!(refused(client.submit_limited().await), "");
    for (form, field) in [
        (SubmitLimitedRequest::new("a&b").with_words(["a", "b"]), ""),
        (SubmitLimitedRequest::new("long").with_words(["a", "b", "c"]), "note words"),
    ] {
        assert_eq!(refused(client.submit_limited().body(&form).await), field);
    }
}

#[tokio::test]
async fn responses_have_the_headers_that_their_status_requires() {
    let api = FakeApi::start().unwrap();
    let client = api.client();
    for _ in 0..2 {
        let response = client.find_limited("id").await.unwrap();
        assert_eq!(response.header(headers::X_COUNT).unwrap(), Some(12));
        assert_eq!(response.header(headers::X_SIZES).unwrap(), Some(vec![1]));
        assert!(["x-maybe", "x-why"].iter().all(|name| !response.headers().contains_key(*name)));
        api.stub("find_limited", &Crate::new());
    }
    let error = client.find_limited("long").await.unwrap_err();
    assert_eq!(error.headers().unwrap()["x-why"], "limits");
}

#[tokio::test]
#[expect(deprecated, reason = "the one operation that returns bytes is")]
async fn stub_gets_the_status_whose_body_it_is() {
    let api = FakeApi::start().unwrap();
    let (client, pet) = (api.client(), sample::<Pet>());
    api.stub("add_pet", &pet).stub("add_pet", "soon").stub("add_pet", &());
    let created = AddPetAnswer::Created(pet.clone());
    for response in [created, AddPetAnswer::Accepted("soon".into()), AddPetAnswer::NoContent] {
        assert_eq!(*client.add_pet(&pet).await.unwrap(), response);
    }
    api.stub("type_", &[0xff_u8, 0]);
    assert_eq!(client.type_().await.unwrap()[..], [0xff, 0]);
}

#[tokio::test]
async fn render_follows_a_field_that_was_renamed_and_one_that_was_added() {
    let api = FakeApi::start().unwrap();
    let request = RenderRequest::new("billing", "invoice", Data::default());
    let pdf = api.client().render_pdf(&request).await.unwrap();
    let sent: Value = serde_json::from_slice(pdf.raw_body()).unwrap();
    assert_eq!((&sent["pages"], sent.get("pageCount")), (&Value::from(1), None));
    assert_eq!((pdf.document.page_count, pdf.document.region.as_str()), (1, "region"));
}

#[test]
fn renamed_field_is_read_by_either_name_or_by_both() {
    let read = |fields: Value| {
        let mut json = json!(sample::<Document>());
        let all = json.as_object_mut().unwrap();
        all.retain(|name, _| !["pages", "keyId", "flaws"].contains(&name.as_str()));
        all.extend(fields.as_object().unwrap().clone());
        let document = serde_json::from_value::<Document>(json).map_err(|it| it.to_string())?;
        Ok((document.page_count, document.api_key_id, document.diagnostics.len()))
    };
    let flaws = json!([{ "kind": "clipped", "message": "m" }]);
    for fields in [
        json!({ "pages": 3, "keyId": "k", "flaws": flaws }),
        json!({ "pageCount": 3, "apiKeyId": "k", "diagnostics": flaws }),
        json!({ "pages": 3, "pageCount": 2, "keyId": null, "apiKeyId": "k", "flaws": flaws, "diagnostics": [] }),
    ] {
        assert_eq!(read(fields), Ok((3, Some("k".to_owned()), 1)));
    }
    assert_eq!(read(json!({ "pages": 3, "flaws": null })), Ok((3, None, 0)));
    assert_eq!(read(json!({})), Err("missing field `pages`".to_owned()));
}

#[tokio::test]
async fn ledger_finds_the_id_by_its_former_name() {
    let mut response = json!(sample::<Document>());
    response.as_object_mut().unwrap().remove("uid");
    response["documentId"] = json!("doc_old");
    let server = MockServer::start().await;
    Mock::given(any())
        .respond_with(ResponseTemplate::new(200).set_body_json(response))
        .mount(&server)
        .await;
    let builder = Client::builder().api_key(FakeApi::API_KEY).base_url(server.uri());
    let client = builder.ledger(Ledger::in_memory()).build().unwrap();
    let request = RenderRequest::new("billing", "invoice", Data::default());
    assert_eq!(client.render(&request).idempotency_key("k").await.unwrap().document_id, "doc_old");
    let entry = client.ledger().lookup("k").await.unwrap().unwrap();
    assert_eq!(entry.document_id.as_deref(), Some("doc_old"));
}
