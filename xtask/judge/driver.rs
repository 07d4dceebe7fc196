//! Makes the calls that the judge asks for. It is a module of the crate that `cargo xtask judge` builds.
//!
//! Each input line is a test case in JSON. For each, the driver prints the call's result or error,
//! and the alternative that each union value was decoded as.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::env;
use std::io::stdin;

use futures_util::future::LocalBoxFuture;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::wire::{self, Json, Maybe};
use crate::{Client, Error, ErrorKind, Response, RetryPolicy};

pub(crate) type Outcome<T = Value> = Result<T, String>;
pub(crate) type Run = for<'a> fn(&'a Client, Case) -> LocalBoxFuture<'a, Outcome>;

#[derive(Deserialize)]
pub(crate) struct Case {
    /// The route or webhook to test.
    subject: String,
    /// The input values, by keys such as `query limit` and `body`.
    inputs: BTreeMap<String, Value>,
    /// The status of the expected response, as the spec writes it.
    pub(crate) status: String,
}

impl Case {
    pub(crate) fn optional<T: DeserializeOwned + Choices>(
        &mut self,
        input: &str,
    ) -> Outcome<Option<T>> {
        let value = self.inputs.remove(input).map(|value| Json::from(value).decode::<T>());
        let value = value
            .transpose()
            .map_err(|problem| format!("the type of {input} rejects it: {problem}"))?;
        record("request", &value);
        Ok(value)
    }

    pub(crate) fn required<T: DeserializeOwned + Choices>(&mut self, input: &str) -> Outcome<T> {
        self.optional(input)?.ok_or_else(|| format!("the client requires {input}"))
    }

    pub(crate) fn check_all_is_used(&self) -> Outcome<()> {
        self.inputs.keys().next().map_or(Ok(()), |it| Err(format!("the client cannot send {it}")))
    }
}

thread_local! {
    /// The union choices of the current case, each with the direction of its value.
    static CHOICES: RefCell<Vec<(&'static str, Choice)>> = RefCell::default();
}

/// One value of a union, and the alternative that it was decoded as.
#[derive(Serialize)]
pub(crate) struct Choice {
    union: &'static str,
    /// The positions of the alternatives that the variant stands for. Empty if it is unrecognized.
    chosen: Vec<usize>,
    value: Value,
}

impl Choice {
    pub(crate) fn new(union: &'static str, chosen: Vec<usize>, value: &impl Serialize) -> Self {
        Self { union, chosen, value: json!(value) }
    }
}

/// Finds the unions in a value, at any depth.
pub(crate) trait Choices {
    fn choices(&self, _: &mut Vec<Choice>) {}
}

macro_rules! impl_leaves {
    ($($ty:ty),*) => {$(impl Choices for $ty {})*};
}

impl_leaves!(bool, u8, i32, i64, u32, u64, f64, String, Value, serde_json::Map<String, Value>);
impl_leaves!(
    chrono::NaiveDate,
    chrono::DateTime<chrono::Utc>,
    wire::Blob,
    wire::Data,
    wire::Decimal
);
impl_leaves!(wire::MetadataValue, wire::PresignedUrl, wire::Secret, wire::Upload);

macro_rules! impl_containers {
    ($($ty:ty => |$this:ident| $elements:expr;)*) => {$(
        impl<T: Choices> Choices for $ty {
            fn choices(&self, found: &mut Vec<Choice>) {
                let $this = self;
                $elements.into_iter().for_each(|element| T::choices(element, found));
            }
        }
    )*};
}

impl_containers! {
    Box<T> => |it| [&**it];
    Option<T> => |it| it;
    Maybe<T> => |it| it.value();
    Vec<T> => |it| it;
    BTreeMap<String, T> => |it| it.values();
}

fn record(way: &'static str, value: &impl Choices) {
    let mut found = Vec::new();
    value.choices(&mut found);
    CHOICES.with_borrow_mut(|all| all.extend(found.into_iter().map(|choice| (way, choice))));
}

/// Records the union choices in a response body, and encodes the body again.
pub(crate) fn encode_body<T: Serialize + Choices>(value: &T) -> Outcome {
    record("response", value);
    json(value)
}

pub(crate) fn json<T: Serialize + ?Sized>(value: &T) -> Outcome {
    serde_json::to_value(value).map_err(|error| error.to_string())
}

pub(crate) fn success<T>(result: &Result<Response<T>, Error>) -> Outcome<&Response<T>> {
    result.as_ref().map_err(Error::to_string)
}

pub(crate) fn failure<T>(result: &Result<Response<T>, Error>) -> Outcome<&Error> {
    match result {
        Err(error) if error.kind() == ErrorKind::Api => Ok(error),
        Err(error) => Err(error.to_string()),
        Ok(_) => Err("an error was treated as a success".to_owned()),
    }
}

pub(crate) fn response<const N: usize>(body: Value, headers: [(&str, Value); N]) -> Value {
    json!({ "body": body, "headers": Value::from_iter(headers) })
}

/// Runs the cases on stdin. The program's arguments are the base URL and the API key.
#[tokio::main(flavor = "current_thread")]
pub async fn main() {
    let arguments: Vec<_> = env::args().collect();
    let client = Client::builder().base_url(&arguments[1]).api_key(&arguments[2]);
    let client = client.retry(RetryPolicy::default().max_retries(0)).build();
    let client = client.expect("the judge gives valid options");
    for line in stdin().lines() {
        let case: Case = serde_json::from_str(&line.expect("a line")).expect("a case");
        let outcome = match crate::calls::of(&case.subject) {
            Some(run) => run(&client, case).await,
            None => Err("it was not generated".to_owned()),
        };
        println!("{}", json!({ "outcome": outcome, "choices": CHOICES.take() }));
    }
}
