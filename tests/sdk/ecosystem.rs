//! Tests the extension points: middleware, hooks and HTTP settings.

use std::io;

use polipage::http::{self, Extensions};
use polipage::reqwest::{self, Request, Response};
use polipage::reqwest_middleware::{self, Middleware, Next};
use polipage::{Client, Error, ErrorKind, async_trait};

use crate::support::{
    Canned, Ending, KEY, Reply, Scripted, builder, in_child, ms, quick, refusing, request,
};

enum Layer {
    Sign,
    Fail,
    SendTwice,
    /// Reports to this URL after the server has responded.
    Audit(String),
    /// Replaces the response with a 429.
    Disguise,
}

#[async_trait]
impl Middleware for Layer {
    async fn handle(
        &self,
        mut request: Request,
        extensions: &mut Extensions,
        next: Next<'_>,
    ) -> reqwest_middleware::Result<Response> {
        match self {
            Self::Sign => {
                let length = request.body().unwrap().as_bytes().unwrap().len();
                request.headers_mut().insert("x-signed", length.into());
            }
            Self::Fail => {
                return Err(reqwest_middleware::Error::middleware(io::Error::other("no token")));
            }
            Self::SendTwice => _ = next.clone().run(request.try_clone().unwrap(), extensions).await,
            Self::Audit(url) => {
                next.run(request, extensions).await?;
                return Ok(reqwest::Client::builder().no_proxy().build()?.get(url).send().await?);
            }
            Self::Disguise => {
                _ = next.run(request, extensions).await;
                return Ok(http::Response::builder().status(429).body("").unwrap().into());
            }
        }
        next.run(request, extensions).await
    }
}

#[tokio::test]
async fn own_middleware_and_headers_apply_to_each_attempt() {
    let server = Scripted::start([Reply::error(500, "INTERNAL_ERROR"), Reply::document()]).await;
    let client =
        server.builder().middleware(Layer::Sign).header("User-Agent", "mine").build().unwrap();
    assert_eq!(client.render(&request()).await.unwrap().attempts(), 2);
    for seen in server.seen() {
        assert_eq!(
            (&*seen.headers["x-signed"], &*seen.headers["user-agent"]),
            (&*seen.body.len().to_string(), "mine")
        );
    }
}

#[tokio::test]
async fn own_middlewares_error_is_the_source_and_is_not_retried() {
    let client = Scripted::start([]).await.builder().middleware(Layer::Fail).build().unwrap();
    let error = client.render(&request()).await.unwrap_err();
    assert_eq!(
        (error.kind(), error.attempts(), error.may_have_stored()),
        (ErrorKind::Middleware, 1, false)
    );
    assert_eq!(std::error::Error::source(&error).unwrap().to_string(), "no token");
}

#[tokio::test]
async fn own_middleware_cannot_resend_a_post() {
    let server = Scripted::start([Reply::none(Ending::Drop), Reply::document()]).await;
    let error = server
        .builder()
        .middleware(Layer::SendTwice)
        .build()
        .unwrap()
        .render(&request())
        .await
        .unwrap_err();
    assert_eq!(
        (error.kind(), error.may_have_stored(), server.seen().len()),
        (ErrorKind::Middleware, true, 1)
    );
}

#[tokio::test]
async fn own_http_settings_apply_but_cannot_turn_redirects_on() {
    let proxy = Scripted::start([Reply::new(307, "").header("location", "/again")]).await;
    let ((url, _socket), proxy_url) = (refusing(), proxy.url.clone());
    let client = builder(&url)
        .configure_http(move |http| {
            http.proxy(reqwest::Proxy::all(&proxy_url).unwrap())
                .redirect(reqwest::redirect::Policy::limited(5))
        })
        .build()
        .unwrap();
    assert_eq!(client.render(&request()).await.unwrap_err().status().unwrap(), 307);
    assert_eq!(
        proxy.seen().iter().map(|seen| &seen.path).collect::<Vec<_>>(),
        [&format!("{url}/v1/render")]
    );
}

#[tokio::test]
async fn retry_if_replaces_what_is_retried() {
    let server = Scripted::start([
        Reply::error(404, "TEMPLATE_NOT_FOUND"),
        Reply::error(500, "INTERNAL_ERROR"),
    ])
    .await;
    let policy = quick().retry_if(|error| error.code() == "TEMPLATE_NOT_FOUND");
    let error = server.client().render(&request()).retry(policy).await.unwrap_err();
    assert_eq!((error.code(), error.attempts()), ("INTERNAL_ERROR", 2));
}

#[tokio::test]
async fn panicking_hook_does_not_cost_the_document() {
    let server = Scripted::start([Reply::error(500, "INTERNAL_ERROR"), Reply::document()]).await;
    let client = server
        .builder()
        .on_request(|_| panic!("in a hook"))
        .on_retry(|_| panic!("in a hook"))
        .build()
        .unwrap();
    assert_eq!(client.render(&request()).await.unwrap().possible_duplicates(), 1);
}

#[tokio::test(start_paused = true)]
async fn new_api_key_reaches_a_call_in_mid_backoff() {
    let server = Canned::new([
        Reply::error(503, "PUBLISH_IN_PROGRESS").header("retry-after", "2"),
        Reply::document(),
    ]);
    let (client, request) = (server.builder().build().unwrap(), request());
    let rotate = async {
        tokio::time::sleep(ms(1000)).await;
        client.clone().set_api_key("new\n").unwrap();
        client.set_api_key("").unwrap_err();
    };
    tokio::join!(client.render(&request), rotate).0.unwrap();
    assert_eq!(
        server.each(|request| request.headers()["authorization"].clone()),
        [&format!("Bearer {KEY}"), "Bearer new"]
    );
}

#[tokio::test(start_paused = true)]
async fn retry_copies_no_body() {
    let server = Canned::new([Reply::error(500, "INTERNAL_ERROR")]);
    server.builder().build().unwrap().render(&request()).await.unwrap_err();
    let addresses = server.each(|request| request.body().unwrap().as_bytes().unwrap().as_ptr());
    assert_eq!(addresses, [addresses[0]; 3]);
}

#[tokio::test]
async fn calls_can_be_spawned_and_errors_are_small() {
    let client = Scripted::start([Reply::document(), Reply::pdf()]).await.client();
    let task = tokio::spawn(async move { client.render_pdf(&request()).await });
    assert_eq!(task.await.unwrap().unwrap().document.document_id, "doc_1");
    assert_eq!(size_of::<Error>(), size_of::<usize>());
}

#[tokio::test(flavor = "multi_thread")]
async fn from_env_reads_both_variables_and_skips_the_proxy_for_loopback() {
    let (api, proxy) = (Scripted::start([Reply::document()]).await, Scripted::start([]).await);
    let variables = [("HTTP_PROXY", &*proxy.url), ("NO_PROXY", "")];
    if in_child("from_env_reads_both_variables", &api.url, &variables) {
        Client::from_env().unwrap().render(&request()).await.unwrap();
        return;
    }
    assert_eq!(
        (&api.seen()[0].headers["authorization"], proxy.seen().len()),
        (&format!("Bearer {KEY}"), 0)
    );
}

#[tokio::test]
async fn middleware_cannot_pass_a_sent_render_off_as_unsent_or_refused() {
    let (nowhere, _socket) = refusing();
    for (layer, reply) in [
        (Layer::Audit(nowhere), Reply::document()),
        (Layer::Disguise, Reply::document()),
        (Layer::Disguise, Reply::none(Ending::Drop)),
    ] {
        let server = Scripted::start([reply]).await;
        let client = server.builder().middleware(layer).build().unwrap();
        let error = client.render(&request()).retry(quick()).at_most_once().await.unwrap_err();
        assert_eq!((error.may_have_stored(), server.seen().len()), (true, 1));
    }
}

#[tokio::test]
async fn response_serializes_as_its_value() {
    let server = Scripted::start([Reply::document()]).await;
    let document = server.client().render(&request()).await.unwrap();
    assert_eq!(serde_json::json!(document), serde_json::json!(*document));
}
