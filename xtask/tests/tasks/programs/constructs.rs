//! Calls the operations of `constructs.yaml`, and checks the bytes that the server gets.
#![cfg(test)]

mod details;
mod fake;
mod server;

use futures_util::{StreamExt, TryStreamExt};
use polipage::serde_json::{self, Value, json};
use polipage::testing::FakeApi;
use polipage::types::{AddPetAnswer, Cat, Pet, PostLoginRequest, Range, Upload, UploadRequest};
use wiremock::ResponseTemplate;

use server::{body, sent, serve, status};

fn page(names: &[&str], next: Value) -> ResponseTemplate {
    let pets: Value = names.iter().map(|name| json!({ "kind": "cat", "name": name })).collect();
    status(200).set_body_json(json!({ "pets": pets, "next": next }))
}

fn name(pet: Pet) -> String {
    let Pet::Cat(cat) = pet else { panic!("{pet:?}") };
    cat.name
}

#[tokio::test]
async fn parameters_are_written_in_their_styles_and_text_stays_text() {
    let (server, client) = serve([page(&[], Value::Null)]).await;
    let call = client.list_pets().limit(5).limit(20).timeout_parameter(3).tag(["a&b", "é"]);
    let call = call.ids(["1,5", "2"]).pipes(["x,y", "z"]).words(["p", "q"]);
    let call = call.size(Range::new().with_max(9)).age(Range::new().with_min(1));
    call.x_kinds(["cat", "dog"]).x_mood(Value::Null).session("a; b").await.unwrap();

    let request = &sent(&server).await[0];
    assert_eq!(
        request.url.query().unwrap(),
        "limit=20&timeout=3&tag=a%26b&tag=%C3%A9&ids=1%2C5,2&pipes=x%2Cy%7Cz&words=p%20q&size%5Bmax%5D=9&min=1"
    );
    assert_eq!(request.headers["x-kinds"], "cat,dog");
    assert_eq!(request.headers.get("x-mood"), None);
    assert_eq!(request.headers["cookie"], "session=a%3B%20b");
    assert_eq!(request.headers["accept"], "application/json");
}

#[tokio::test]
async fn element_that_holds_its_separator_is_refused() {
    let (server, client) = serve([]).await;
    for call in [
        client.list_pets().words(["a b"]),
        client.list_pets().pipes(["a|b"]),
        client.list_pets().x_kinds(["a,b"]),
    ] {
        assert!(call.await.unwrap_err().message().contains("which separates them"));
    }
    assert!(sent(&server).await.is_empty());
}

#[tokio::test]
async fn items_come_page_by_page_under_the_policy() {
    let pages = [
        page(&["a", "b"], json!("c 1")),
        status(500),
        page(&[], json!("c2")),
        page(&["c"], json!("")),
    ];
    let (server, client) = serve(pages).await;
    let mut items = client.list_pets().limit(2).items().map_ok(name);
    assert_eq!(items.next().await.unwrap().unwrap(), "a");
    assert_eq!(sent(&server).await.len(), 1);
    assert_eq!(items.try_collect::<Vec<_>>().await.unwrap(), ["b", "c"]);

    let requests = sent(&server).await;
    let queries: Vec<_> = requests.iter().map(|it| it.url.query().unwrap()).collect();
    let second = "limit=2&cursor=c%201";
    assert_eq!(queries, ["limit=2", second, second, "limit=2&cursor=c2"]);
}

#[tokio::test]
async fn cursor_that_repeats_ends_the_stream_with_an_error() {
    let (_server, client) = serve([page(&["a"], json!("y")), page(&["b"], json!("x"))]).await;
    let items = client.list_pets().cursor("x").items();
    let items: Vec<_> =
        items.map(|it| it.map_or_else(|error| error.code().into(), name)).collect().await;
    assert_eq!(items, ["a", "b", "invalid_response"]);
}

#[tokio::test]
async fn union_is_tagged_and_each_status_has_its_own_body() {
    let dog = json!({ "id": "d1", "kind": "dog", "name": "Rex", "barks": true });
    let bird = json!({ "kind": "bird", "wings": 2 });
    let created = |pet| status(201).set_body_json(pet);
    let responses =
        [created(&dog), created(&bird), status(202).set_body_string("soon"), status(204)];
    let (server, client) = serve(responses).await;
    let add = async |pet| client.add_pet(&pet).await.unwrap().into_inner();

    let cat = Pet::Cat(Cat::new("", "Tom").with_lives(9).with_chip("c"));
    let AddPetAnswer::Created(rex) = add(cat.clone()).await else { panic!() };
    assert!(matches!(&rex, Pet::Dog(dog) if dog.id.as_deref() == Some("d1")));
    assert_eq!(json!(rex), dog);
    let AddPetAnswer::Created(unknown) = add(rex).await else { panic!() };
    assert_eq!(unknown.unrecognized(), Some(&bird));
    assert_eq!(add(unknown).await, AddPetAnswer::Accepted("soon".into()));
    assert_eq!(add(cat).await, AddPetAnswer::NoContent);

    let requests = sent(&server).await;
    assert_eq!(requests[0].headers["content-type"], "application/json");
    assert_eq!(body(&requests[0]), r#"{"chip":"c","kind":"cat","lives":9,"name":"Tom"}"#);
    assert_eq!(body(&requests[1]), r#"{"barks":true,"kind":"dog","name":"Rex"}"#);
    assert_eq!(body(&requests[2]), r#"{"kind":"bird","wings":2}"#);
}

#[tokio::test]
async fn form_is_encoded_and_sent_again_on_a_retry() {
    let (server, client) = serve([status(500), status(200).set_body_string("héllo")]).await;
    let greeting =
        client.post_login().body(&PostLoginRequest::new("a&b=c").with_scopes(["r", "w"])).await;
    let greeting = greeting.unwrap();
    assert_eq!((greeting.as_str(), greeting.possible_duplicates()), ("héllo", 1));
    for request in sent(&server).await {
        assert_eq!(request.headers["content-type"], "application/x-www-form-urlencoded");
        assert_eq!(body(&request), "scopes=r&scopes=w&user=a%26b%3Dc");
    }
}

#[tokio::test]
async fn multipart_is_the_same_bytes_on_a_retry() {
    let (server, client) = serve([status(500), status(204)]).await;
    let file = Upload::new("a\"\r\n.png", "PNG").with_content_type("image/png");
    let form = UploadRequest::new(file).with_note("hi").with_size(Range::new().with_min(1));
    client.upload(&form).await.unwrap();

    let requests = sent(&server).await;
    assert_eq!(requests[0].body, requests[1].body);
    let media = requests[1].headers["content-type"].to_str().unwrap();
    let boundary = media.strip_prefix("multipart/form-data; boundary=").unwrap();
    assert_eq!(
        body(&requests[1]).replace(boundary, "B"),
        "--B\r\nContent-Disposition: form-data; name=\"file\"; filename=\"a%22%0D%0A.png\"\r\n\
         Content-Type: image/png\r\n\r\nPNG\r\n\
         --B\r\nContent-Disposition: form-data; name=\"note\"\r\n\r\nhi\r\n\
         --B\r\nContent-Disposition: form-data; name=\"size\"\r\n\
         Content-Type: application/json\r\n\r\n{\"min\":1}\r\n--B--\r\n"
    );
}

#[tokio::test]
#[expect(deprecated, reason = "the spec says so, and this warns if the method does not")]
async fn bytes_are_sent_and_received_unchanged() {
    let (server, client) = serve([status(500), status(200).set_body_bytes([0xff, 0])]).await;
    assert_eq!(client.type_().body(vec![0, 0xfe]).await.unwrap()[..], [0xff, 0]);
    for request in sent(&server).await {
        assert_eq!(request.headers["content-type"], "image/png");
        assert_eq!(request.body, [0, 0xfe]);
    }
}

#[tokio::test]
async fn recursive_type_with_awkward_names_keeps_all_that_it_holds() {
    let tree = json!({
        "type": "self", "user_name": "a", "userName": "b", "extra": 7, "anything": [1, null],
        "self": { "type": "A", "leaf": 3 },
        "branches": { "left": { "leaf": { "min": 1 } }, "right": { "leaf": "x", "type": "" } },
    });
    let (server, client) =
        serve([status(200).set_body_json(&tree), status(204), status(204)]).await;
    let response =
        client.replace_tree(&serde_json::from_value(tree.clone()).unwrap()).await.unwrap();
    assert_eq!(json!(*response), tree);
    assert_eq!(sent(&server).await[0].body_json::<Value>().unwrap(), tree);
    client.new_operation().await.unwrap();
    client.n2fa().await.unwrap();
}

#[tokio::test]
async fn fake_checks_a_new_operation_and_responds_with_its_example() {
    let api = FakeApi::start().unwrap();
    let client = api.client();
    let names: Vec<_> = client.list_pets().items().map_ok(name).try_collect().await.unwrap();
    assert_eq!(names, ["Example"]);
    let error = client.list_pets().limit(51).await.unwrap_err();
    assert_eq!(error.issues().unwrap().keys().collect::<Vec<_>>(), ["limit"]);
}
