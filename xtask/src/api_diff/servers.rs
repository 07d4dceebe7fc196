//! Rules for `servers`. The first, with its variables' defaults, is the default base URL.

use serde_json::Value;

use super::samples::{Carrier, failure};
use super::{Diff, Finding};
use crate::spec::{Operation, as_text, list, members, text_of};

/// The limit on a server's URLs, which multiply with each variable that lists values.
const MAX_URLS: usize = 1_000;

impl Diff<'_> {
    pub(super) fn servers(&mut self) {
        let [old, new] = [self.old, self.new].map(|api| &api.document.root["servers"]);
        self.server_lists("The API", self.old.operations.first(), old, new);
    }

    pub(super) fn own_servers(&mut self, label: &str, old: &Operation, new: &Operation) {
        let [before, after] =
            [old, new].map(|it| it.rest.get("servers").filter(|it| list(it).count() > 0));
        if before.or(after).is_some() {
            let usual = [self.old, self.new].map(|api| &api.document.root["servers"]);
            self.server_lists(
                label,
                Some(old),
                before.unwrap_or(usual[0]),
                after.unwrap_or(usual[1]),
            );
        }
    }

    /// Compares two lists of servers. `operation` supplies the example request.
    fn server_lists(
        &mut self,
        label: &str,
        operation: Option<&Operation>,
        old: &Value,
        new: &Value,
    ) {
        let [before, after] =
            [old, new].map(|servers| Vec::from_iter(list(servers).flat_map(urls)));
        if before.len().max(after.len()) >= MAX_URLS && old != new {
            self.record(
                format!("{label} has other servers, too many to compare"),
                Finding::NO_RULE,
                &[],
            );
            return;
        }
        for (before, after) in list(old).flat_map(|it| list(new).map(move |other| (it, other))) {
            if before["url"] != after["url"] {
                continue;
            }
            let label = format!("The server `{}`", text_of(&before["url"]));
            self.record_extensions(&label, before, after);
            for (name, variable) in members(&before["variables"]) {
                let label = format!("{label}, in its variable `{name}`");
                self.record_extensions(&label, variable, &after["variables"][name]);
            }
        }
        let gone = |url: &str| {
            let reason = format!("At {url}, a request goes to a server that the new spec lacks.");
            operation.map_or(Finding::fails(&reason), |it| {
                failure(self.old, Carrier::Request(it), None, &reason)
            })
        };
        let moved = before.first().zip(after.first()).filter(|(from, to)| from != to);
        if let Some((from, to)) = moved {
            let reason = "Deployed programs keep the old one. On the new SDK, the same source goes to the new one.";
            let finding =
                if after.contains(from) { Finding::Undecided(reason) } else { gone(from) };
            self.record(
                format!("{label} moves its default server from `{from}` to `{to}`"),
                finding,
                &[],
            );
        }
        let has_a_row = |url: &String| moved.is_some_and(|(from, to)| url == from || url == to);
        for url in before.iter().filter(|url| !after.contains(url) && !has_a_row(url)) {
            self.record(format!("{label} loses the server `{url}`"), gone(url).if_used(), &[]);
        }
        for url in after.iter().filter(|url| !before.contains(url) && !has_a_row(url)) {
            self.record(format!("{label} gains the server `{url}`"), Finding::Safe, &[]);
        }
    }
}

/// Expands a server's URL with each choice of variables, defaults first. `*` stands for any value.
fn urls(server: &Value) -> Vec<String> {
    let mut urls = vec![text_of(&server["url"]).to_owned()];
    for (name, variable) in members(&server["variables"]) {
        let listed = variable.get("default").into_iter().chain(list(&variable["enum"]));
        let listed = listed.map(as_text);
        let values: Vec<_> =
            listed.chain(variable.get("enum").is_none().then(|| "*".into())).collect();
        let with_each = |url: &String| {
            Vec::from_iter(values.iter().map(|it| url.replace(&format!("{{{name}}}"), it)))
        };
        urls = urls.iter().flat_map(with_each).take(MAX_URLS).collect();
    }
    urls.iter().map(|url| url.trim_end_matches('/').to_owned()).collect()
}
