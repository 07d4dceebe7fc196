//! A program whose features leave out a part of TLS. It prints the errors that it gets.

use std::net::TcpListener;

use polipage::Client;
use polipage::ledger::Ledger;

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = server.local_addr().unwrap();
    let base_url = format!("https://{address}");
    println!("{}", Client::builder().api_key("key").base_url(&base_url).build().unwrap_err());

    // Without the feature `postgres`, the ledger does not open.
    if let Ok(ledger) = Ledger::open(&format!("postgres://ada:secret@{address}/db")) {
        let section = ledger.section(&base_url, "live").unwrap();
        println!("{}", section.entries().lookup("key").await.unwrap_err());
    }
}
