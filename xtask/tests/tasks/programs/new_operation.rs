//! Calls an operation that the checked-in spec doesn't have, on a server that fails once.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for (status, body) in [(500, "{}"), (200, r#"{"stampId":"stamp_1"}"#)] {
            let (mut socket, _) = listener.accept().unwrap();
            let lines = BufReader::new(&socket).lines().map(Result::unwrap);
            let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let header = |name| head.iter().find_map(|line| line.strip_prefix(name)).unwrap();
            assert_eq!(header("authorization: "), "Bearer key");
            let (key, ink) = (header("idempotency-key: "), header("x-stamp-ink: "));
            println!("{} key={key} x-stamp-ink={ink}", head[0].trim_end_matches(" HTTP/1.1"));
            write!(socket, "HTTP/1.1 {status} X\r\nretry-after: 0\r\n\r\n{body}").unwrap();
        }
    });

    let client = polipage::Client::builder().api_key("key").base_url(url).build().unwrap();
    let call = client.stamp_document("a/b", "red").label("paid & done");
    let stamp = call.idempotency_key("k").await.unwrap();
    let (attempts, duplicates) = (stamp.attempts(), stamp.possible_duplicates());
    println!("{} attempts={attempts} duplicates={duplicates}", stamp.stamp_id);
    println!("{}", client.stamp_document("..", "red").await.unwrap_err().code());
    println!("{}", client.stamp_document("a", "red\n").await.unwrap_err().code());
}
