//! The request that each operation sends, and the JSON Schema of its types.

use std::collections::BTreeSet;
use std::fmt::Debug;

use polipage::{Call, Client};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde_json::Value;
use wiremock::MockServer;

#[tokio::test]
async fn wire() {
    let server = MockServer::start().await;
    let client = Client::builder().api_key("KEY").base_url(server.uri()).build().unwrap();
    let mut wire = Wire { server, requests: BTreeSet::new(), schemas: BTreeSet::new() };
    crate::generated::each_operation(&client, &mut wire).await;
    crate::assert_lines("requests", wire.requests);
    crate::assert_lines("schemas", wire.schemas);
}

pub(crate) fn sample<T: DeserializeOwned>(json: &str) -> T {
    serde_json::from_str(json).unwrap()
}

pub(crate) struct Wire {
    server: MockServer,
    requests: BTreeSet<String>,
    schemas: BTreeSet<String>,
}

impl Wire {
    pub(crate) async fn send<T: Debug + 'static, Op>(
        &mut self,
        operation: &str,
        call: Call<'_, T, Op>,
    ) {
        let error = call.idempotency_key("IDEMPOTENCY-KEY").await.unwrap_err();
        assert_eq!(
            error.status().map(u16::from),
            Some(404),
            "{operation} did not reach the server: {error}"
        );
        let request = self.server.received_requests().await.unwrap().pop().unwrap();

        let mut facts =
            vec![format!("{} {}", request.method, &request.url[url::Position::BeforePath..])];
        // The port changes with each run, and the length would repeat each change of the body.
        for (name, value) in request
            .headers
            .iter()
            .filter(|(name, _)| !["host", "content-length"].contains(&name.as_str()))
        {
            facts.push(format!(
                "header {name}: {}",
                value.to_str().unwrap().replace(env!("CARGO_PKG_VERSION"), "VERSION")
            ));
        }
        match request.body_json() {
            Ok(json) => leaves("body ", &json, &mut facts),
            Err(_) if request.body.is_empty() => {}
            Err(_) => facts.push(format!("body = {}", request.body.escape_ascii())),
        }
        self.requests.extend(facts.into_iter().map(|fact| format!("{operation}: {fact}")));
    }

    /// Each type appears once, however many operations share it.
    pub(crate) fn schema<T: JsonSchema>(&mut self, operation: &str, role: &str) {
        let mut generator = SchemaSettings::draft2020_12().for_serialize().into_generator();
        let reference = generator.subschema_for::<T>().to_value();
        self.schemas.insert(format!("{operation} {role}: {}", compact(reference)));

        for (name, mut schema) in generator.take_definitions(true) {
            let [fields, required, values] = ["properties", "required", "examples"]
                .map(|key| schema.as_object_mut().unwrap().remove(key).unwrap_or_default());
            for (field, schema) in fields.as_object().into_iter().flatten() {
                let is_required =
                    required.as_array().is_some_and(|names| names.iter().any(|name| name == field));
                self.schemas.insert(format!(
                    "{name}.{field}{}: {}",
                    if is_required { "" } else { "?" },
                    compact(schema.clone())
                ));
            }
            self.schemas.extend(
                values.as_array().into_iter().flatten().map(|value| format!("{name} = {value}")),
            );
            self.schemas.insert(format!("{name}: {}", compact(schema)));
        }
    }
}

fn compact(mut schema: Value) -> String {
    if let Some(keywords) = schema.as_object_mut() {
        keywords.retain(|keyword, _| !["title", "description"].contains(&keyword.as_str()));
    }
    schema.to_string().replace("#/$defs/", "")
}

fn leaves(path: &str, value: &Value, facts: &mut Vec<String>) {
    match value {
        Value::Object(members) if !members.is_empty() => {
            members.iter().for_each(|(key, value)| leaves(&format!("{path}/{key}"), value, facts))
        }
        Value::Array(elements) if !elements.is_empty() => elements
            .iter()
            .zip(0..)
            .for_each(|(value, index)| leaves(&format!("{path}/{index}"), value, facts)),
        leaf => facts.push(format!("{path} = {leaf}")),
    }
}
