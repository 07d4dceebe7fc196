//! Splits a PostgreSQL URL. `Url` would reject a login with no host, and decode `+` as a space.

use percent_encoding::percent_decode_str;

const DEFAULT_PORT: &str = "5432";

/// The parts of a PostgreSQL URL, as they were written. A missing part is empty.
pub struct UrlParts<'a> {
    scheme: &'a str,
    user: &'a str,
    password: &'a str,
    /// The host and the port.
    address: &'a str,
    database: &'a str,
    /// The query parameters, each as `name=value`.
    query: Vec<&'a str>,
}

impl<'a> UrlParts<'a> {
    /// Splits `url`, or returns `None` if it is not a PostgreSQL URL.
    #[must_use]
    pub fn of(url: &'a str) -> Option<Self> {
        let (scheme, rest) = url.split_once("://").filter(|_| url.starts_with("postgres"))?;
        let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (authority, database) = rest.split_once('/').unwrap_or((rest, ""));
        let (login, address) = authority.rsplit_once('@').unwrap_or(("", authority));
        let (user, password) = login.split_once(':').unwrap_or((login, ""));
        let query = query.split('&').filter(|pair| !pair.is_empty()).collect();
        Some(Self { scheme, user, password, address, database, query })
    }

    /// Lists every part under its libpq name, still percent-encoded. Later ones override earlier ones.
    pub(super) fn parameters(&self) -> Option<Vec<(&'a str, &'a str)>> {
        let with_port = self.address.rsplit_once(':').filter(|_| !self.address.ends_with(']'));
        let (host, port) = with_port.unwrap_or((self.address, ""));
        let mut parts = vec![
            ("user", self.user),
            ("password", self.password),
            ("host", host.trim_matches(['[', ']'])),
            ("port", port),
            ("dbname", self.database),
        ];
        parts.retain(|(_, value)| !value.is_empty());
        for pair in &self.query {
            parts.push(pair.split_once('=')?);
        }
        Some(parts)
    }

    /// Returns whether the URL lists several hosts, which libpq would try in turn.
    pub(super) fn has_several_hosts(&self) -> bool {
        self.address.contains(',')
    }

    /// Returns the host, port and name, which identify the database regardless of the user.
    #[must_use]
    pub fn database(&self) -> Option<[String; 3]> {
        let parameters = self.parameters()?;
        let given = |wanted| decode(parameters.iter().rfind(|(name, _)| *name == wanted)?.1);
        // The folder of a Unix socket keeps its letter case.
        let host = given("host").map(|it| if it.starts_with('/') { it } else { it.to_lowercase() });
        let port = given("port").unwrap_or(DEFAULT_PORT.to_owned());
        Some([host?, port, given("dbname").unwrap_or_default()])
    }

    /// Returns the URL in a form that may be stored and shown.
    #[must_use]
    pub fn without_password(&self) -> String {
        let Self { scheme, user, address, database, .. } = self;
        let is_public = |pair: &&str| decode(pair).is_some_and(|it| !it.contains("password"));
        let query = Vec::from_iter(self.query.iter().copied().filter(is_public)).join("&");
        let mut url = format!("{scheme}://");
        for (before, part, after) in
            [("", *user, "@"), ("", address, ""), ("/", database, ""), ("?", &query, "")]
        {
            if !part.is_empty() {
                url.extend([before, part, after]);
            }
        }
        url
    }
}

impl std::fmt::Debug for UrlParts<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("UrlParts").finish_non_exhaustive()
    }
}

pub(super) fn decode(text: &str) -> Option<String> {
    Some(percent_decode_str(text).decode_utf8().ok()?.into_owned())
}

#[cfg(test)]
mod tests {
    use super::UrlParts;

    fn database(url: &str) -> [String; 3] {
        UrlParts::of(url).unwrap().database().unwrap()
    }

    #[test]
    fn password_is_left_out_wherever_it_stands() {
        for (url, shown) in [
            ("ada:hunter2@/db?host=/a&password=hunter2", "ada@/db?host=/a"),
            ("ada:hun@ter2@[::1]:6543/db?%70assword=hunter2", "ada@[::1]:6543/db"),
            (":hunter2@h?sslpassword=hunter2&sslmode=require", "h?sslmode=require"),
        ] {
            let url = format!("postgres://{url}");
            assert_eq!(
                UrlParts::of(&url).unwrap().without_password(),
                format!("postgres://{shown}")
            );
        }
    }

    #[test]
    fn database_is_known_by_its_host_or_socket_whoever_logs_in() {
        assert_eq!(database("postgres://ada@/db?host=/a"), ["/a", "5432", "db"]);
        assert_eq!(database("postgresql://bob:x@:5432/db?host=/a"), ["/a", "5432", "db"]);
        assert_eq!(database("postgres://H/other?dbname=db"), ["h", "5432", "db"]);
        assert_ne!(database("postgres://h/db?host=/a"), database("postgres://h/db?host=/A"));
        // A report may contain a URL that `Ledger::open` rejects.
        assert_eq!(
            database("postgres://h/db?ssl-mode=require&application_name=a@b"),
            ["h", "5432", "db"]
        );
    }
}
