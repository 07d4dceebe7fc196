//! Runs the vendor's conformance cases, from the file that `POLI_CONTRACT` names.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};
use std::{env, fs};

use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::{StreamExt, TryStreamExt, stream};
use polipage::chrono::DateTime;
use polipage::types::RenderRequest;
use polipage::{CancellationToken, Client, Error, RetryPolicy, reqwest};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tokio::net::TcpListener;

use crate::app;
use crate::idempotency::is_lowercase_uuid_v4;
use crate::support::{Ending, KEY, Reply, Scripted, Seen, ms, quick, until};

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs the vendor's contract.json, named by POLI_CONTRACT"]
async fn every_case_of_the_vendors_contract_passes() {
    let path = env::var("POLI_CONTRACT")
        .expect("set POLI_CONTRACT to the path of the vendor's contract.json");
    let contract: Value = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
    assert_eq!(contract["formatVersion"], 2, "this runner does not know the file's format");

    let cases = list(&contract["cases"]);
    assert!(!cases.is_empty(), "the contract has no cases");
    let runs = stream::iter(cases)
        .map(async |case| tokio::spawn(run(case.clone())).await.err().map(|_| text(&case["id"])));
    let failed: Vec<_> = runs.buffered(4).filter_map(async |failure| failure).collect().await;
    assert!(failed.is_empty(), "{} of {} cases fail: {failed:#?}", failed.len(), cases.len());
    println!("all {} cases pass", cases.len());
}

async fn run(case: Value) {
    let server = Scripted::start(list(&case["responses"]).iter().map(reply)).await;
    let mut expect: Value =
        serde_json::from_str(&case["expect"].to_string().replace("{{mock}}", &server.url)).unwrap();
    match text(&case["kind"]) {
        "sdk" => run_sdk(&case, &server, &mut expect).await,
        "impl" => run_app(&case, &server, &expect).await,
        kind => panic!("unknown kind of case: {kind}"),
    }
    check_requests(&server.seen(), list(&expect["requests"]));
}

async fn run_sdk(case: &Value, server: &Scripted, expect: &mut Value) {
    let (options, token, events) =
        (&case["options"], CancellationToken::new(), Arc::new(Mutex::new(Vec::new())));
    let (requests, retries, stopper) = (Arc::clone(&events), Arc::clone(&events), token.clone());
    let stop_after = case["stopAfterRetryEvents"].as_u64();
    let policy = RetryPolicy::default()
        .max_retries(options["maxRetries"].as_u64().unwrap() as u32)
        .delay(millis(&options["retryDelayMs"]));
    let client = server
        .builder()
        .api_key(case["apiKey"].as_str().unwrap_or(KEY))
        .timeout(millis(&options["timeoutMs"]))
        .retry(policy)
        .on_request(move |e| {
            requests.lock().unwrap().push(json!({ "type": "request", "attempt": e.attempt }))
        })
        .on_retry(move |e| {
            let delay = e.delay.as_millis() as u64;
            let event = json!({ "type": "retry", "attempt": e.attempt, "delayMs": delay });
            retries.lock().unwrap().push(event);
            if stop_after == Some(u64::from(e.attempt) - 1) {
                stopper.cancel();
            }
        })
        .build();

    let start = Instant::now();
    if let Some(wait) = case["call"]["cancelAfterMs"].as_u64() {
        let (token, server, sent) =
            (token.clone(), server.clone(), list(&expect["requests"]).len());
        tokio::spawn(async move {
            tokio::time::sleep(ms(wait)).await;
            // On a busy machine, the attempt that is to be cancelled may not have left by then.
            until(|| server.seen().len() >= sent).await;
            token.cancel();
        });
    }
    let result = async { call(&client?, &case["call"], token).await }.await;

    if let Some(stop) = stop_after {
        expect["requests"].as_array_mut().unwrap().truncate(stop as usize);
        expect["events"].as_array_mut().unwrap().truncate(2 * stop as usize);
    } else {
        assert_has(
            &result.map_or_else(
                |error| describe(&error),
                |value| json!({ "ok": true, "value": value }),
            ),
            &expect["result"],
        );
        assert!(start.elapsed() >= millis(&expect["minCallMs"]), "the call ended early");
    }
    assert_has(&json!(*events.lock().unwrap()), &expect["events"]);
}

async fn call(client: &Client, call: &Value, token: CancellationToken) -> Result<Value, Error> {
    let (id, options) = (call["args"][0].as_str().unwrap_or_default(), call["args"].get(1));
    let request = || serde_json::from_value::<RenderRequest>(call["args"][0].clone()).unwrap();
    let digest = |bytes: &[u8]| json!({ "length": bytes.len(), "sha256": hex::encode(Sha256::digest(bytes)) });
    Ok(match text(&call["method"]) {
        "render.document" => json!(*client.render(&request()).cancel_on(token).await?),
        "render.pdf" => digest(&client.render_pdf(&request()).cancel_on(token).await?.bytes),
        "render.pdfStream" => {
            let document = client.render(&request()).cancel_on(token.clone()).await?;
            digest(
                &client
                    .download(&document)
                    .cancel_on(token)
                    .stream()
                    .await?
                    .try_collect::<Vec<_>>()
                    .await?
                    .concat(),
            )
        }
        "documents.get" => json!(*client.get_document(id).cancel_on(token).await?),
        "documents.delete" => json!(*client.delete_document(id).cancel_on(token).await?),
        "documents.preview" => {
            let preview = client.preview_document(id).cancel_on(token).await?;
            json!({ "html": preview.as_str(), "pageCount": preview.page_count() })
        }
        "documents.thumbnails" => {
            let request = serde_json::from_value(json!({ "thumbnails": options })).unwrap();
            json!(client.create_thumbnails(id, &request).cancel_on(token).await?.thumbnails)
        }
        method => panic!("unknown method: {method}"),
    })
}

fn describe(error: &Error) -> Value {
    json!({ "ok": false, "error": {
        "code": error.code(), "message": error.message(), "status": error.status().map(|status| status.as_u16()),
        "requestId": error.request_id(), "retryable": error.is_retryable(),
        "isAuthError": error.is_auth_error(), "isNetworkError": error.is_network_error(),
        "isRateLimitError": error.is_rate_limit_error(), "isValidationError": error.is_validation_error(),
    } })
}

async fn run_app(case: &Value, server: &Scripted, expect: &Value) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url =
        format!("http://{}{}", listener.local_addr().unwrap(), text(&case["request"]["path"]));
    let client = server.builder().retry(quick()).build().unwrap();
    tokio::spawn(
        axum::serve(listener, app::router(client, CancellationToken::new())).into_future(),
    );

    let browser = reqwest::Client::builder()
        .no_proxy()
        .redirect(reqwest::redirect::Policy::none())
        .build()
        .unwrap();
    let response = browser
        .request(text(&case["request"]["method"]).parse().unwrap(), url)
        .send()
        .await
        .unwrap();
    let header = |name| {
        response
            .headers()
            .get(name)
            .map(|value: &reqwest::header::HeaderValue| value.to_str().unwrap())
    };
    let mut found = json!({ "status": response.status().as_u16(), "contentType": header("content-type"), "location": header("location") });
    found["json"] = serde_json::from_slice(&response.bytes().await.unwrap()).unwrap_or_default();
    found["requests"] = expect["requests"].clone();
    assert_has(&found, expect);
}

fn reply(response: &Value) -> Reply {
    let body = match (response.get("json"), response["base64"].as_str()) {
        (Some(json), _) => json.to_string().into(),
        (_, Some(base64)) => BASE64_STANDARD.decode(base64).unwrap(),
        _ => response["text"].as_str().unwrap_or_default().into(),
    };
    let reply = match response["fault"].as_str() {
        None => Reply::new(response["status"].as_u64().unwrap() as u16, body),
        Some("drop") => Reply::none(Ending::Drop),
        Some("hang") => Reply::none(Ending::Hang),
        Some(fault) => panic!("unknown fault: {fault}"),
    };
    response["headers"].as_object().into_iter().flatten().fold(reply, |reply, (name, value)| {
        let seconds_ahead = text(value)
            .strip_prefix("{{httpDate+")
            .and_then(|rest| rest.strip_suffix("}}")?.parse::<u64>().ok());
        // A second is added because an HTTP-date drops the fraction.
        let date = seconds_ahead.map(|seconds| {
            httpdate::fmt_http_date(SystemTime::now() + Duration::from_secs(seconds + 1))
        });
        reply.header(name, date.as_deref().unwrap_or(text(value)))
    })
}

fn check_requests(seen: &[Seen], wanted: &[Value]) {
    assert_eq!(seen.len(), wanted.len(), "{seen:#?}");
    let mut keys = HashSet::new();
    for (index, (got, want)) in seen.iter().zip(wanted).enumerate() {
        assert_eq!((&*got.method, &*got.path), (text(&want["method"]), text(&want["path"])));
        assert_eq!(
            got.headers.get("authorization").cloned(),
            (want["auth"] == "bearer").then(|| format!("Bearer {KEY}"))
        );
        match (text(&want["idempotencyKey"]), got.headers.get("idempotency-key")) {
            ("absent", None) => {}
            ("stable", Some(key)) if is_lowercase_uuid_v4(key) => _ = keys.insert(key),
            mismatch => panic!("idempotency key: {mismatch:?}"),
        }
        if let Some(body) = want.get("json") {
            assert_eq!(&serde_json::from_str::<Value>(&got.body).unwrap(), body);
        }
        assert!(
            got.at - seen[index.saturating_sub(1)].at >= millis(&want["minGapMsBefore"]),
            "request {index} came early"
        );
    }
    assert!(keys.len() <= 1, "the key changed between attempts");
}

#[track_caller]
fn assert_has(found: &Value, wanted: &Value) {
    assert!(has(found, wanted), "found {found:#}\nwanted {wanted:#}");
}

/// Whether `found` holds every field of `wanted`. `{min, max}` is a range, and times compare as times.
fn has(found: &Value, wanted: &Value) -> bool {
    let time = |value: &Value| DateTime::parse_from_rfc3339(value.as_str()?).ok();
    match wanted {
        Value::Object(range) if range.keys().eq(["max", "min"]) => {
            (range["min"].as_u64()..=range["max"].as_u64()).contains(&found.as_u64())
        }
        Value::Object(fields) => {
            found.is_object() && fields.iter().all(|(name, wanted)| has(&found[name], wanted))
        }
        Value::Array(wanted) => found.as_array().is_some_and(|found| {
            found.len() == wanted.len() && found.iter().zip(wanted).all(|(a, b)| has(a, b))
        }),
        _ => found == wanted || time(wanted).is_some_and(|wanted| time(found) == Some(wanted)),
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn millis(value: &Value) -> Duration {
    ms(value.as_u64().unwrap_or(0))
}
