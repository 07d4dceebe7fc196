//! Reading a project's folder, and publishing it.

use std::fs;

use polipage::project::Project;
use polipage::testing::FakeApi;
use polipage::types::FileEncoding;
use tempfile::TempDir;

use crate::support::request;

const MANIFEST: &str = r#"{
    "project": { "name": "Billing" },
    "cloud": { "projectSlug": "billing", "apiUrl": "http://127.0.0.1:1" },
    "templates": [{ "name": "invoice", "template": "invoice.html", "mock": "mock.json" }]
}"#;

fn write(folder: &TempDir, path: &str, content: impl AsRef<[u8]>) {
    let path = folder.path().join(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

fn folder() -> TempDir {
    let folder = TempDir::new().unwrap();
    write(&folder, "poli-page.json", format!("\u{feff}{MANIFEST}"));
    write(&folder, "templates/invoice/invoice.html", "<h1>{{ number }}</h1>");
    folder
}

#[test]
fn only_the_files_that_the_rules_name_are_taken() {
    let folder = folder();
    let taken =
        ["assets/fonts/A.TTF", "assets/images/deep/logo", "partials/x.HTML", "tailwind.css"];
    let left = [
        ".env",
        "assets/fonts/licence.txt",
        "assets/icons/.DS_Store",
        "assets/images/build.log",
        "assets/images/node_modules/x.png",
        "invoice.html",
        "templates/Bad Name/x.html",
        "templates/invoice/script.js",
        "templates/stray.html",
    ];
    taken.iter().chain(&left).for_each(|path| write(&folder, path, "x"));
    #[cfg(unix)]
    for (target, link) in [(".env", "partials/link.html"), ("templates", "assets/icons/folder")] {
        std::os::unix::fs::symlink(folder.path().join(target), folder.path().join(link)).unwrap();
    }

    let project = Project::read(folder.path()).unwrap();
    let mut expected = [&taken[..], &["poli-page.json", "templates/invoice/invoice.html"]].concat();
    expected.sort_unstable();
    assert_eq!(Vec::from_iter(project.files().iter().map(|file| &file.path)), expected);
    for file in project.files() {
        assert_eq!(file.encoding == FileEncoding::Base64, file.path.starts_with("assets/"));
    }
    assert!(project.skipped().contains(&"assets/images/node_modules/".to_owned()));
}

#[test]
fn project_that_the_api_would_refuse_is_refused_with_the_cause() {
    let megabytes = |count: usize| vec![b'x'; count << 20];
    for (files, cause) in [
        (vec![("poli-page.json", b"{}".to_vec())], "missing field `project`"),
        (vec![("poli-page.json", MANIFEST.replace("invoice.html", "x.html").into())], "x.html"),
        (
            vec![("poli-page.json", MANIFEST.replace("}]", r#"}, { "name": "note" }]"#).into())],
            "templates/note/",
        ),
        (vec![("partials/a.html", vec![0xe9])], "partials/a.html is not UTF-8"),
        (vec![("partials/a.html", megabytes(5))], "4 MiB for a file"),
        (vec![("assets/icons/a", megabytes(3)), ("assets/icons/b", megabytes(2))], "the assets"),
        (vec![("assets/icons/a", megabytes(4))], "5 MiB, with assets in base64"),
    ] {
        let folder = folder();
        files.iter().for_each(|(path, content)| write(&folder, path, content));
        let error = Project::read(folder.path()).unwrap_err();
        assert!(error.message().contains(cause), "{error}");
    }
    let folder = folder();
    (0..999).for_each(|number| write(&folder, &format!("partials/{number}.html"), ""));
    assert!(Project::read(folder.path()).unwrap_err().message().contains("1000 files"));
}

#[tokio::test]
async fn folder_goes_to_the_keys_own_environment_and_organization() {
    let (api, folder) = (FakeApi::start().unwrap(), folder());
    let client = api.strict(true).builder().api_key("pp_live_1").build().unwrap();
    let receipt = client.publish_folder(&Project::read(folder.path()).unwrap()).await.unwrap();
    assert_eq!((receipt.environment.as_str(), receipt.file_count), ("live", 2));
    client.render(&request()).await.unwrap();

    write(&folder, "poli-page.json", MANIFEST.replace("apiUrl", "orgId"));
    let error = client.publish_folder(&Project::read(folder.path()).unwrap()).await.unwrap_err();
    assert!(error.message().contains("`cloud.orgId`"), "{error}");
    assert_eq!(api.requests().last().unwrap().operation, "get_me");
}

#[test]
fn what_the_vendors_tool_would_refuse_is_a_warning() {
    let complete = MANIFEST.replace(r#""apiUrl""#, r#""orgSlug": "o", "projectId": "p", "apiUrl""#);
    let mock = r#""mock": "mock.json""#;
    let with = |fields: &str| complete.replace(mock, &format!("{mock}, {fields}"));
    for (manifest, faults) in [
        (with(r#""format": "Letter", "orientation": "landscape""#), vec![]),
        (r#"{ "project": { "name": "Billing" } }"#.to_owned(), vec![]),
        (MANIFEST.to_owned(), vec!["has no `orgSlug`", "has no `projectId`"]),
        (complete.replace(r#""template""#, r#""file""#), vec![r#""invoice" has no `template`"#]),
        (complete.replace(mock, r#""mock": {}"#), vec!["has no `mock`"]),
        (with(r#""format": "a4", "orientation": 1"#), vec![r#""a4", not one of A3"#, "1, not one"]),
    ] {
        let folder = folder();
        write(&folder, "poli-page.json", manifest);
        let warnings = Project::read(folder.path()).unwrap().warnings();
        assert_eq!(warnings.len(), faults.len(), "{warnings:?}");
        assert!(warnings.iter().zip(faults).all(|(it, fault)| it.contains(fault)), "{warnings:?}");
    }
}
