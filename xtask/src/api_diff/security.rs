//! Rules for `security`: each way that deployed programs may authenticate must still work.

use serde_json::{Value, json};

use super::differences::zip;
use super::direction::Direction;
use super::samples::{Carrier, failure};
use super::{Diff, Finding};
use crate::model::Credentials;
use crate::spec::{Api, Operation, credentials_for, list, members, only, text_of, texts};

impl Diff<'_> {
    pub(super) fn security(&mut self, label: &str, old: &Operation, new: &Operation) {
        let [before, after] =
            [requirements(self.old, &old.rest), requirements(self.new, &new.rest)];
        // The SDK sends its key in one form. If that meets no requirement, any of them may be in use.
        let form_of = |requirement: &Value| {
            if *requirement == json!({}) {
                Some(Credentials::None)
            } else {
                credentials_for(requirement, &self.old.document)
            }
        };
        let used = before
            .iter()
            .filter(|requirement| form_of(requirement).as_ref() == Some(&old.credentials));
        let used: Vec<_> = used.cloned().collect();
        let used = if used.is_empty() { &before } else { &used };
        self.compare_requirements(label, Carrier::Request(old), [&before, &after], used);
    }

    /// Compares security requirements. `used` lists the sender's ones that may really be in use.
    pub(super) fn compare_requirements(
        &mut self,
        label: &str,
        carrier: Carrier,
        [old, new]: [&[Value]; 2],
        used: &[Value],
    ) {
        let [was, is] = [(self.old, old), (self.new, new)].map(|(api, requirements)| {
            Vec::from_iter(requirements.iter().map(|requirement| describe(api, requirement)))
                .join(" or ")
        });
        if was == is {
            return;
        }
        let direction = carrier.direction();
        let ([sender, _], [_, taken]) =
            (direction.order(self.old, self.new), direction.order(old, new));
        let is_closed = |requirement: &&Value| {
            taken.iter().all(|needs| !self.meets(requirement, needs, direction))
        };
        let finding = used.iter().find(is_closed).map_or(Finding::Safe, |requirement| {
            let reason = format!("With {}, a request is rejected.", describe(sender, requirement));
            failure(sender, carrier, None, &reason)
        });
        self.record(format!("{label} takes {is}, where it took {was}"), finding, &[]);
    }

    /// Returns whether a sender with the credentials `has` meets the receiver's `needs`.
    fn meets(&self, has: &Value, needs: &Value, direction: Direction) -> bool {
        let [sender, receiver] = direction.order(self.old, self.new);
        let is_the_scheme = |held: &str, needed: &str| {
            let [own, other] = [scheme(sender, held), scheme(receiver, needed)];
            // Schemes of one form may use different keys, so two names match only on a rename.
            let is_renamed = scheme(receiver, held).is_null() && scheme(sender, needed).is_null();
            form(own) == form(other)
                && (held == needed || (is_renamed && offers(own) == offers(other)))
        };
        members(needs).all(|(needed, scopes)| {
            let mut granted = members(has).filter(|(held, _)| is_the_scheme(held, needed));
            granted
                .any(|(_, granted)| texts(scopes).all(|scope| texts(granted).any(|it| it == scope)))
        })
    }

    /// Compares the security schemes. A change of their form is reported for each operation.
    pub(super) fn security_schemes(&mut self) {
        let [old, new] =
            [self.old, self.new].map(|api| &api.document.root["components"]["securitySchemes"]);
        for (name, ..) in zip(old, new) {
            let [old, new] = [self.old, self.new].map(|api| scheme(api, name));
            if form(old) != form(new) {
                continue;
            }
            let (label, [before, after]) =
                (format!("Security scheme `{name}`"), [old, new].map(offers));
            for lost in before.iter().filter(|it| !after.contains(it)) {
                let reason = "Programs may use it to get tokens. No example can be made: that is not a request to the API.";
                self.record(format!("{label} loses {lost}"), Finding::fails(reason).if_used(), &[]);
            }
            for gained in after.iter().filter(|it| !before.contains(it)) {
                self.record(format!("{label} gains {gained}"), Finding::Safe, &[]);
            }
            self.record_extensions(&format!("{label}, in its flows"), &old["flows"], &new["flows"]);
            for (name, flow) in members(&old["flows"]) {
                let label = format!("{label}, in its flow `{name}`");
                self.record_extensions(&label, flow, &new["flows"][name]);
            }
            self.record_unhandled(
                &label,
                old,
                new,
                &["type", "scheme", "in", "name", "flows", "openIdConnectUrl"],
            );
        }
        if self.old.default_credentials != self.new.default_credentials {
            let text = "On the new SDK, `Client::request` sends the key in another way";
            self.record(text.to_owned(), Finding::Safe, &[]);
        }
    }
}

/// Returns an operation's security requirements, or else the API's. One of them must be met. An
/// empty list becomes a single requirement that needs nothing.
pub(super) fn requirements(api: &Api, operation: &Value) -> Vec<Value> {
    let security = operation.get("security").unwrap_or(&api.document.root["security"]);
    if list(security).count() == 0 { vec![json!({})] } else { list(security).cloned().collect() }
}

fn scheme<'a>(api: &'a Api, name: &str) -> &'a Value {
    let document = &api.document;
    document.resolve(&document.root["components"]["securitySchemes"][name]).unwrap_or(&Value::Null)
}

/// Returns how a scheme's key is sent on the wire.
fn form(scheme: &Value) -> String {
    let [kind, http, place, name] =
        ["type", "scheme", "in", "name"].map(|key| text_of(&scheme[key]));
    match kind {
        "http" => http.to_lowercase(),
        "apiKey" if place == "header" => format!("header {}", name.to_lowercase()),
        "apiKey" => format!("{place} {name}"),
        other => other.to_owned(),
    }
}

/// Describes the URLs where programs get their tokens, and the available scopes.
fn offers(scheme: &Value) -> Vec<String> {
    let discovery = scheme["openIdConnectUrl"].as_str();
    let mut offers = Vec::from_iter(discovery.map(|url| format!("the `openIdConnectUrl` `{url}`")));
    for (name, flow) in members(&scheme["flows"]) {
        for (key, url) in members(&only(flow, &["authorizationUrl", "tokenUrl", "refreshUrl"])) {
            offers.push(format!("the `{key}` `{}` of its flow `{name}`", text_of(url)));
        }
        let scopes = members(&flow["scopes"]);
        offers.extend(scopes.map(|(scope, _)| format!("the scope `{scope}` of its flow `{name}`")));
    }
    offers
}

fn describe(api: &Api, requirement: &Value) -> String {
    let schemes = members(requirement).map(|(name, scopes)| {
        let mut details = Vec::from_iter(texts(scopes).map(|scope| format!("`{scope}`")));
        details.sort();
        details.insert(0, form(scheme(api, name)));
        format!("`{name}` ({})", details.join(", "))
    });
    let schemes: Vec<_> = schemes.collect();
    if schemes.is_empty() { "no key".to_owned() } else { schemes.join(" and ") }
}
