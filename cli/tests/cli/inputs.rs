//! Checks problematic exports against their expected results. The files are outside the repository.

use std::path::PathBuf;
use std::{env, fs};

use serde_json::Value;

use crate::support::{Exit, TestCli};

/// Converts every number to a float, so that `12.00` equals `12`.
fn by_value(json: &Value) -> Value {
    match json {
        Value::Number(number) => number.as_f64().into(),
        Value::Array(elements) => elements.iter().map(by_value).collect(),
        Value::Object(members) => members.iter().map(|(name, it)| (name, by_value(it))).collect(),
        other => other.clone(),
    }
}

pub(crate) fn sorted(documents: impl Iterator<Item = Value>) -> Vec<String> {
    let mut texts: Vec<_> = documents.map(|json| by_value(&json).to_string()).collect();
    texts.sort();
    texts
}

#[test]
#[ignore = "needs the folder that POLI_INPUTS names"]
fn each_export_gives_its_stated_result() {
    let folder = PathBuf::from(env::var_os("POLI_INPUTS").unwrap());
    let cases: Vec<Value> =
        serde_json::from_slice(&fs::read(folder.join("cases.json")).unwrap()).unwrap();
    assert!(!cases.is_empty());
    for case in cases {
        let cli = TestCli::new();
        let texts =
            |field: &str| case[field].as_array().into_iter().flatten().filter_map(Value::as_str);
        let run = |file: PathBuf| {
            let mut command = cli.command("batch --project billing --template invoice --key");
            command.arg(case["key"].as_str().unwrap()).arg("--out").arg(cli.path("out"));
            Exit::from(command.arg(file).args(texts("flags")).current_dir(&folder).output())
        };
        if let Some(earlier) = case["earlier"].as_str() {
            cli.write("earlier.csv", earlier);
            run(cli.path("earlier.csv")).expect(0, "documents done");
        }
        let before = cli.api.documents().len();
        let exit = run(case["file"].as_str().unwrap().into());
        let documents = cli.api.documents().split_off(before);
        let sent = sorted(
            documents.iter().map(|it| serde_json::from_str(it.request.data.as_json()).unwrap()),
        );

        let is_right = match exit.code {
            Some(0) => {
                case["sends"].as_array().is_some_and(|it| sorted(it.iter().cloned()) == sent)
            }
            Some(2) => {
                case["refusal"].is_array()
                    && sent.is_empty()
                    && texts("refusal").all(|it| exit.stderr.contains(it))
            }
            _ => false,
        };
        assert!(is_right, "{}: {sent:?} {exit:#?}", case["file"]);
    }
}
