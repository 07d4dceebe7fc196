//! A scripted server, for the programs that check what it gets.

use std::time::Duration;

use polipage::{Client, RetryPolicy};
use wiremock::matchers::any;
use wiremock::{Mock, MockServer, Request, ResponseTemplate};

/// Starts a server that sends these responses in order, and returns it with a client.
pub async fn serve<const N: usize>(responses: [ResponseTemplate; N]) -> (MockServer, Client) {
    let server = MockServer::start().await;
    for response in responses {
        Mock::given(any()).respond_with(response).up_to_n_times(1).mount(&server).await;
    }
    let quick = RetryPolicy::default().delay(Duration::ZERO);
    let client = Client::builder().api_key("key").base_url(server.uri()).retry(quick).build();
    (server, client.unwrap())
}

pub fn status(status: u16) -> ResponseTemplate {
    ResponseTemplate::new(status)
}

pub async fn sent(server: &MockServer) -> Vec<Request> {
    server.received_requests().await.unwrap()
}

pub fn body(request: &Request) -> &str {
    str::from_utf8(&request.body).unwrap()
}
