//! A test of the crate that `cargo xtask try` makes of `meanings.yaml`.

use serde_json::{Value, json};
use trial::types::*;
use trial::{Client, ErrorKind, headers};
use wiremock::matchers::any;
use wiremock::{Mock, MockServer, Request, ResponseTemplate};

async fn serve(response: ResponseTemplate) -> (MockServer, Client) {
    let server = MockServer::start().await;
    Mock::given(any()).respond_with(response).mount(&server).await;
    let client = Client::builder().base_url(server.uri()).api_key("key").build().unwrap();
    (server, client)
}

fn ok(json: &str) -> ResponseTemplate {
    ResponseTemplate::new(200).set_body_raw(json, "application/json")
}

async fn sent(server: &MockServer) -> Vec<Request> {
    server.received_requests().await.unwrap()
}

fn order(json: Value) -> Order {
    serde_json::from_value(json).unwrap()
}

fn decimal(digits: &str) -> Decimal {
    digits.parse().unwrap()
}

#[test]
fn constant_is_read_as_its_own_alternative() {
    let read = order(
        json!({ "status": "failed", "stage": "failed", "owner": "me", "due": "2026-01-02T03:04:05Z" }),
    );
    assert_eq!(read.status, Some(OrderStatus::Failed));
    assert_eq!(read.stage, Some(OrderStage::Failed(Failed::Failed)));
    assert_eq!(read.owner, Some(OrderOwner::Me(OrderOwnerMe::Me)));
    assert!(matches!(read.due, Some(OrderDue::DateTime(_))));
}

#[test]
fn value_that_no_alternative_has_is_unrecognized_and_not_the_first() {
    let read =
        order(json!({ "stage": "refunded", "due": "soon", "note": { "ok": false }, "reply": 7 }));
    assert_eq!(read.stage.unwrap().unrecognized(), Some(&json!("refunded")));
    assert_eq!(read.due.unwrap().unrecognized(), Some(&json!("soon")));
    assert_eq!(read.note.unwrap().unrecognized(), Some(&json!({ "ok": false })));
    assert_eq!(read.reply.unwrap().unrecognized(), Some(&json!(7)));
}

#[test]
fn boolean_and_integer_are_tags_both_ways() {
    assert!(matches!(
        order(json!({ "outcome": { "ok": false } })).outcome,
        Some(Outcome::OkFalse(_))
    ));
    assert!(matches!(serde_json::from_str(r#"{"version":2.0}"#).unwrap(), Form::Second(_)));
    assert_eq!(json!(Form::Second(Second::new(0))), json!({ "version": 2 }));
}

#[test]
fn enum_deep_in_an_alternative_does_not_take_the_value_of_another() {
    let read = order(json!({ "mark": "s", "marks": { "a": "m" } }));
    assert_eq!(read.mark, Some(OrderMark::Size(Size::S)));
    assert_eq!(read.marks, Some(OrderMarks::Map2([("a".to_owned(), Size::M)].into())));
}

#[test]
fn fraction_and_null_distinguish_alternatives() {
    let read = order(json!({ "rate": 0.5, "tax": { "rate": 20.5 }, "step": { "is": null } }));
    assert_eq!(read.rate, Some(0.5));
    assert!(matches!(read.tax, Some(OrderTax::Rate205(_))));
    assert!(matches!(read.step, Some(OrderStep::New(_))));
}

#[test]
fn text_that_only_looks_like_a_date_stays_as_it_is() {
    let day = |text: &str| order(json!({ "day": text })).day.unwrap();
    for text in ["10-11-12", "2020-1-2", " 2020-01-02"] {
        assert_eq!(day(text), OrderDay::String(text.to_owned()));
    }
    assert!(matches!(day("2020-01-02"), OrderDay::Date(_)));
    assert!(matches!(day("2020-01-02T03:04:05+02:00"), OrderDay::DateTime(_)));
}

#[tokio::test]
async fn union_in_a_header_reads_a_number_and_a_text() {
    for (text, json, is_known) in
        [("120", json!(120), true), ("never", json!("never"), true), ("1.5", json!("1.5"), false)]
    {
        let (_server, client) = serve(ok("{}").insert_header("x-wait", text)).await;
        let wait = client.put_price(1.0).await.unwrap().header(headers::X_WAIT).unwrap().unwrap();
        assert_eq!((json!(wait), wait.unrecognized().is_none()), (json, is_known));
    }
}

#[test]
fn decimal_keeps_its_digits_beside_a_union_and_in_what_is_unrecognized() {
    let price = r#"{"fee":0.10,"floor":0.20,"rebate":{"off":0.30},"tip":0.40}"#;
    let read: Price = serde_json::from_str(price).unwrap();
    assert_eq!(serde_json::to_string(&read).unwrap(), price);
    assert!(read.rebate.unwrap().unrecognized().is_some());
}

#[test]
fn number_or_integer_keeps_a_large_integer() {
    let count = |json| order(json!({ "count": json })).count.unwrap();
    assert_eq!(count(json!((1_i64 << 53) + 1)), OrderCount::Integer((1 << 53) + 1));
    assert_eq!(count(json!(1.5)), OrderCount::Number(1.5));
    assert_eq!(json!(count(json!(u64::MAX))), json!(u64::MAX));
}

#[test]
fn unquoted_value_of_a_text_enum_keeps_its_spelling() {
    assert_eq!(OrderEdition::KNOWN, ["1.10", "1.1", "+1", "True"]);
}

#[tokio::test]
async fn decimal_keeps_its_digits_in_a_field_a_union_a_map_and_a_header() {
    let price =
        r#"{"gross":"0.10","net":12345678901234567890.10,"rebate":[0.30],"units":3,"vat":1.50}"#;
    // With `3.0` for an integer, the body is read the slow way.
    for response in [price, &price.replace(":3,", ":3.0,")] {
        let (_server, client) = serve(ok(response).insert_header("x-tax", "0.20")).await;
        let read = client.put_price(1.0).await.unwrap();
        assert_eq!(serde_json::to_string(&*read).unwrap(), price);
        assert_eq!(read.header(headers::X_TAX).unwrap(), Some(decimal("0.20")));
    }
}

#[test]
fn decimal_is_refused_where_it_is_no_number_or_its_digits_are_gone() {
    for text in ["", "1,5", "NaN", "\"1\"", "1 2", ".5"] {
        assert_eq!(
            text.parse::<Decimal>().unwrap_err().kind(),
            ErrorKind::InvalidOptions,
            "{text}"
        );
    }
    #[derive(Debug, serde::Deserialize)]
    #[serde(tag = "job")]
    enum Job {
        Price(Price),
    }
    for price in [r#""net":0.30"#, r#""rebate":[0.30]"#, r#""vat":0.30"#] {
        let read = serde_json::from_str(&format!(r#"{{"job":"Price",{price}}}"#));
        let error = read.map(|Job::Price(price)| price).unwrap_err();
        assert!(error.to_string().contains("would lose its digits"), "{error}");
    }
}

#[tokio::test]
async fn whole_number_has_no_fraction_outside_json_and_a_decimal_has_its_digits() {
    let (server, client) = serve(ok("{}")).await;
    let form = PutPriceRequest::new().with_net(decimal("42.0")).with_weight(42.0);
    let call = client.put_price(42.0).above(1e21).exactly(decimal("0.30")).x_rate(42.0);
    call.body(&form).await.unwrap();

    let request = &sent(&server).await[0];
    assert_eq!(request.url.path(), "/prices/42");
    assert_eq!(request.url.query(), Some("above=1000000000000000000000&exactly=0.30"));
    assert_eq!(request.headers["x-rate"], "42");
    assert_eq!(request.body, b"net=42.0&weight=42");
}

#[tokio::test]
async fn nan_is_refused_wherever_it_stands() {
    let (server, client) = serve(ok("{}")).await;
    let form = PutPriceRequest::new().with_weight(f64::NAN);
    let order = Order::new().with_count(OrderCount::Number(f64::INFINITY));
    for error in [
        client.put_price(f64::NAN).await.unwrap_err(),
        client.put_price(1.0).above(f64::NAN).await.unwrap_err(),
        client.put_price(1.0).x_rate(f64::NAN).await.unwrap_err(),
        client.put_price(1.0).body(&form).await.unwrap_err(),
        client.put_order(&order).await.unwrap_err(),
    ] {
        assert_eq!(error.kind(), ErrorKind::InvalidOptions, "{error}");
    }
    assert!(sent(&server).await.is_empty());
}

#[tokio::test]
async fn secret_is_sent_and_read_and_no_debug_shows_it() {
    let account = r#"{"codes":["hush"],"exportUrl":"https://s.example/hush","key":"hush","login":{"token":"hush"},"password":"hush","pin":"hush"}"#;
    let (server, client) = serve(ok(account)).await;
    let response = client.put_account(&Account::new("hush")).await.unwrap();
    assert_eq!(sent(&server).await[0].body, br#"{"password":"hush"}"#);
    assert_eq!(response.export_url.as_ref().unwrap().as_str(), "https://s.example/hush");
    assert!(!format!("{response:?}").contains("hush"), "{response:?}");
}

#[tokio::test]
async fn secret_in_a_query_or_as_a_response_body_is_hidden_from_debug() {
    let (server, _) = serve(ResponseTemplate::new(200).set_body_string("hush")).await;
    let (events, logged) = std::sync::mpsc::channel();
    let client = Client::builder().base_url(server.uri()).api_key("key");
    let client = client.on_request(move |event| events.send(format!("{event:?}")).unwrap());
    let token = client.build().unwrap().new_token("hush").await.unwrap();
    assert_eq!(
        (token.as_str(), sent(&server).await[0].url.query()),
        ("hush", Some("password=hush"))
    );
    let shown = format!("{token:?} {}", logged.recv().unwrap());
    assert!(!shown.contains("hush"), "{shown}");
}

#[tokio::test]
async fn file_is_uploaded_though_the_body_may_be_json_too() {
    let (server, client) = serve(ResponseTemplate::new(204)).await;
    let receipt = AddReceiptRequest::new(Upload::new("a.pdf", "PDF")).with_net(decimal("0.30"));
    client.add_receipt(&receipt.with_day(json!("2026-01-02"))).await.unwrap();
    let body = String::from_utf8(sent(&server).await.remove(0).body).unwrap();
    assert!(body.contains("filename=\"a.pdf\"") && body.contains("name=\"net\"\r\n\r\n0.30\r\n"));
}

/// A request may ask for a stream with a flag. The call must not wait for its timeout and retry.
#[tokio::test]
async fn event_stream_that_arrives_anyway_fails_the_call_at_once() {
    let stream = ResponseTemplate::new(200).set_body_raw("data: 1\n\n", "text/event-stream");
    let (_server, client) = serve(stream).await;
    let error = client.add_receipt(&AddReceiptRequest::new(Upload::default())).await.unwrap_err();
    assert!(error.message().contains("event stream"), "{error}");
    assert_eq!((error.attempts(), error.may_have_stored()), (1, true));
}
