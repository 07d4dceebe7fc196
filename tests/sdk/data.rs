//! Template data arrives as it was meant, or is refused.

use std::collections::BTreeMap;

use polipage::Data;
use polipage::http::Method;
use polipage::types::RenderRequest;
use serde::{Deserialize, Serialize};

use crate::support::Scripted;

#[derive(Serialize)]
struct Net(f64);

#[derive(Serialize)]
struct Range(f64, f64);

#[derive(Serialize)]
enum Price {
    Plain(Option<Net>),
    Pair(u8, (Range,)),
    Taxed { rate: f32 },
}

#[derive(Serialize)]
struct Invoice {
    lines: Vec<Price>,
    #[serde(flatten)]
    totals: BTreeMap<&'static str, f64>,
}

fn invoices_with(number: f64) -> [(Invoice, &'static str); 4] {
    let invoice = |line| Invoice { lines: vec![Price::Plain(None), line], totals: [].into() };
    [
        (invoice(Price::Plain(Some(Net(number)))), "`lines[1]`"),
        (invoice(Price::Pair(1, (Range(0.0, number),))), "`lines[1]"),
        (invoice(Price::Taxed { rate: number as f32 }), ".rate`"),
        (Invoice { lines: Vec::new(), totals: [("gross", number)].into() }, "`gross`"),
    ]
}

#[test]
fn nan_or_infinity_at_any_depth_is_an_error_that_names_its_field() {
    for number in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
        for (invoice, field) in invoices_with(number) {
            let error = Data::new(&invoice).unwrap_err();
            assert!(
                error.code() == "invalid_options" && error.message().contains(field),
                "{error}"
            );
        }
    }
    for (invoice, _) in invoices_with(0.1) {
        let expected = serde_json::to_string(&invoice).unwrap();
        assert_eq!(Data::new(&invoice).unwrap().as_json(), expected);
    }
}

#[tokio::test]
async fn nan_in_the_body_of_a_raw_request_is_not_sent() {
    let server = Scripted::start([]).await;
    let (client, body) = (server.client(), BTreeMap::from([("total", f64::NAN)]));
    let error = client.request(Method::POST, "/v1/stamps").json(&body).await.unwrap_err();
    assert!(error.message().contains("`total`: JSON has no NaN"), "{error}");
    assert!(server.seen().is_empty());
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type")]
enum Tagged {
    Render { request: RenderRequest },
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Flat {
    #[serde(flatten)]
    request: RenderRequest,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
enum Plain {
    Render { request: RenderRequest },
}

fn request(json: &str) -> RenderRequest {
    RenderRequest::new("p", "t", Data::from_json(json).unwrap())
}

fn through_a_queue<T: Serialize + for<'a> Deserialize<'a>>(job: &T) -> serde_json::Result<T> {
    serde_json::from_str(&serde_json::to_string(job)?)
}

#[test]
fn queued_data_keeps_its_digits_and_order_or_is_refused() {
    let exact = r#"{"z":[-1,18446744073709551615,null,true],"a":{"net":"4.50 \"€\""}}"#;
    let (tagged, flat) =
        (Tagged::Render { request: request(exact) }, Flat { request: request(exact) });
    assert_eq!(
        (through_a_queue(&tagged).unwrap(), through_a_queue(&flat).unwrap()),
        (tagged, flat)
    );

    for number in ["4.50", "1e2", "-0", "123456789012345678901234"] {
        let request = || request(&format!(r#"{{"lines":[{{"net":[{number}]}}]}}"#));
        let errors = [
            through_a_queue(&Tagged::Render { request: request() }).unwrap_err(),
            through_a_queue(&Flat { request: request() }).unwrap_err(),
        ];
        assert!(errors.iter().all(|it| it.to_string().contains("`net` would lose")), "{errors:?}");
        let plain = Plain::Render { request: request() };
        assert_eq!(through_a_queue(&plain).unwrap(), plain);
    }
}

#[test]
fn data_keeps_its_digits_through_another_format() {
    let request = request(r#"{"z":4.50,"a":1}"#);
    let yaml = serde_norway::to_string(&request).unwrap();
    assert_eq!(serde_norway::from_str::<RenderRequest>(&yaml).unwrap(), request);
    assert!(serde_norway::from_str::<Data>("total: .nan").is_err());
}
