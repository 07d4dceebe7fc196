//! A PostgreSQL ledger's URL, as a report holds it.

use percent_encoding::percent_decode_str;
use polipage::reqwest::Url;

const DEFAULT_PORT: u16 = 5432;
/// `Url` takes no user or port without a host, as in `user:password@/db?host=/folder`. This stands in.
const NO_HOST: &str = "no-host.invalid";

fn parse(url: &str) -> Option<Url> {
    Url::parse(url).ok().or_else(|| {
        let (scheme, rest) = url.split_once("://")?;
        let authority = rest.split(['/', '?']).next()?;
        let (login, rest) = rest.split_at(authority.rfind('@').map_or(0, |at| at + 1));
        Url::parse(&format!("{scheme}://{login}{NO_HOST}{rest}")).ok()
    })
}

pub(super) fn without_password(url: &str) -> Option<String> {
    let mut url = parse(url)?;
    _ = url.set_password(None);
    let query = url.query().unwrap_or_default().split('&');
    let query: Vec<_> = query
        .filter(|pair| !percent_decode_str(pair).decode_utf8_lossy().contains("password"))
        .collect();
    let query = query.join("&");
    url.set_query(Some(query.as_str()).filter(|query| !query.is_empty()));
    Some(url.as_str().replacen(NO_HOST, "", 1))
}

/// The host, port and name of the database. Who logs in, and how, makes no difference.
pub(super) fn database(url: &str) -> Option<[String; 3]> {
    let url = parse(url).filter(|url| url.scheme().starts_with("postgres"))?;
    // The query overrides the rest.
    let given = |wanted: &str| {
        let pairs = url.query_pairs().filter(|(name, _)| name == wanted);
        pairs.last().map(|(_, value)| value.into_owned())
    };
    Some([
        given("host").or(url.host_str().map(str::to_lowercase))?,
        given("port").unwrap_or(url.port().unwrap_or(DEFAULT_PORT).to_string()),
        given("dbname").unwrap_or(url.path().trim_start_matches('/').to_owned()),
    ])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn url_with_no_host_loses_its_password_and_is_known_by_its_socket() {
        let name = without_password("postgres://ada:hunter2@/db?host=/a&password=hunter2").unwrap();
        assert_eq!(name, "postgres://ada@/db?host=/a");
        assert_eq!(database(&name).unwrap(), ["/a", "5432", "db"]);
        assert_eq!(database(&name), database("postgresql://bob:x@:5432/db?host=/a"));
        assert_ne!(database("postgres://h/db?host=/a"), database("postgres://h/db?host=/b"));
    }
}
