//! The ledger: one suite, run on each store.

#[cfg(all(feature = "sqlite", feature = "postgres"))]
mod base_urls;
#[cfg(all(unix, feature = "sqlite", feature = "postgres"))]
mod cluster;
#[cfg(all(feature = "sqlite", feature = "postgres"))]
mod damage;
#[cfg(all(feature = "sqlite", feature = "postgres"))]
mod database;
mod decisions;
#[cfg(all(unix, feature = "sqlite", feature = "postgres"))]
mod fleet;
#[cfg(all(feature = "sqlite", feature = "postgres"))]
mod formats;
mod history;
#[cfg(all(unix, feature = "sqlite", feature = "postgres"))]
mod operated;
#[cfg(all(unix, feature = "sqlite", feature = "postgres"))]
mod processes;
#[cfg(all(unix, feature = "sqlite", feature = "postgres"))]
mod protection;
mod table;
#[cfg(all(unix, feature = "sqlite", feature = "postgres"))]
mod urls;
#[cfg(all(unix, feature = "sqlite", feature = "postgres"))]
mod worker;

use polipage::ledger::{Entries, Entry, EntryState, Ledger};
use polipage::testing::FakeApi;
use polipage::types::Document;
use polipage::{Client, ClientBuilder, Error, Response};

use crate::support::{ms, quick, request};

/// A fake API, and an empty store.
struct World {
    api: FakeApi,
    ledger: Ledger,
    url: String,
    _directory: tempfile::TempDir,
}

impl World {
    async fn new(store: &str) -> Self {
        let directory = tempfile::tempdir().unwrap();
        let url = match store {
            "sqlite" => format!("sqlite://{}", directory.path().join("ledger.sqlite").display()),
            #[cfg(all(feature = "sqlite", feature = "postgres"))]
            "postgres" => database::create_in_postgres().await,
            _ => String::new(),
        };
        Self { _directory: directory, ..Self::at(&url) }
    }

    /// Uses the store at `url`, or a store in memory if there is none.
    fn at(url: &str) -> Self {
        let ledger = if url.is_empty() { Ledger::in_memory() } else { Ledger::open(url).unwrap() };
        let (api, directory) = (FakeApi::start().unwrap(), tempfile::tempdir().unwrap());
        Self { api, ledger, url: url.to_owned(), _directory: directory }
    }

    /// On a database, each has its own connections, as another process would.
    fn builder(&self) -> ClientBuilder {
        let ledger = Ledger::open(&self.url).unwrap_or_else(|_| self.ledger.clone());
        self.api.builder().retry(quick()).ledger(ledger)
    }

    fn client(&self) -> Client {
        self.builder().build().unwrap()
    }

    fn renders_sent(&self) -> usize {
        self.api.requests().iter().filter(|request| request.operation == "render").count()
    }

    fn stored(&self) -> usize {
        self.api.documents().len()
    }
}

async fn render(client: &Client, key: &str) -> Result<Response<Document>, Error> {
    client.render(&request()).idempotency_key(key).await
}

async fn render_despite_doubt(client: &Client, key: &str) -> Result<Response<Document>, Error> {
    client.render(&request()).idempotency_key(key).allow_duplicates().await
}

async fn state(client: &Client, key: &str) -> Option<EntryState> {
    client.ledger().lookup(key).await.unwrap().map(|entry| entry.state)
}

/// Resolves a key as it stands now.
async fn resolve(entries: Entries<'_>, key: &str, found: Option<&str>) -> Result<(), Error> {
    let seen = entries.lookup(key).await?.unwrap_or_else(|| Entry::new(key));
    entries.resolve(&seen, found).await
}

/// The state of a key, once nobody holds it.
async fn settled_state(client: &Client, key: &str) -> Option<EntryState> {
    for _ in 0..3000 {
        match state(client, key).await {
            Some(EntryState::Held) => tokio::time::sleep(ms(20)).await,
            state => return state,
        }
    }
    panic!("`{key}` stayed held");
}

/// Makes a test of each function for each store named.
macro_rules! on_stores {
    ([$($store:ident),+]: $tests:tt) => { $(on_stores!(@ $store $tests);)+ };
    (@ memory $tests:tt) => { on_stores!(@module memory, all(), [], $tests); };
    (@ sqlite $tests:tt) => { on_stores!(@module sqlite, feature = "sqlite", [], $tests); };
    (@ postgres $tests:tt) => {
        on_stores!(@module postgres, feature = "postgres", [ignore = "needs a server, named by POLIPAGE_TEST_POSTGRES"], $tests);
    };
    (@module $store:ident, $enabled:meta, $attributes:tt, [$($test:ident),+ $(,)?]) => {
        #[cfg($enabled)]
        mod $store { $(crate::ledger::on_stores!(@test $store, $attributes, $test);)+ }
    };
    (@test $store:ident, [$($attribute:meta)?], $test:ident) => {
        #[tokio::test(flavor = "multi_thread")]
        $(#[$attribute])?
        async fn $test() {
            super::$test(super::World::new(stringify!($store)).await).await;
        }
    };
}
use on_stores;
