//! Applies an OpenAPI Overlay, so that our extensions and corrections survive an update of the spec.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use enumset::EnumSet;
use roas_overlay::apply::{Apply, ApplyOptions};
use roas_overlay::validation::Validate;
use roas_overlay::{v1_0, v1_1};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::json::{list, members, text_of};

/// Returns the overlay's path: `api.overlay.yaml` for `api.yaml` or `api.json`, in the same folder.
pub(crate) fn overlay_of(spec: &Path) -> PathBuf {
    spec.with_extension("overlay.yaml")
}

pub(super) fn apply(overlay: Value, spec: &mut Value) -> Result<()> {
    // The keys are checked here because `roas_overlay` silently ignores unknown ones.
    expect_keys(&overlay, "the overlay", &["overlay", "info", "extends", "actions"])?;
    let is_first_version = text_of(&overlay["overlay"]).starts_with("1.0");
    let keys = ["target", "description", "update", "remove", "copy"];
    for (index, action) in list(&overlay["actions"]).enumerate() {
        let place = format!("actions[{index}]");
        expect_keys(action, &place, if is_first_version { &keys[..4] } else { &keys })?;
        let requested =
            [!action["update"].is_null(), action["remove"] == true, action["copy"].is_string()];
        let count = requested.into_iter().filter(|is_asked| *is_asked).count();
        ensure!(count == 1, "{place}: give it one of `update`, `remove` and `copy`");
    }
    if is_first_version {
        run::<v1_0::Overlay>(overlay, spec)
    } else {
        run::<v1_1::Overlay>(overlay, spec)
    }
}

fn run<O: DeserializeOwned + Validate + Apply>(overlay: Value, spec: &mut Value) -> Result<()> {
    let overlay: O = serde_json::from_value(overlay)?;
    overlay.validate(EnumSet::empty())?;
    overlay.apply(spec, ApplyOptions::ErrorOnZeroMatch | ApplyOptions::ErrorOnMixedKindMatch)?;
    Ok(())
}

fn expect_keys(object: &Value, place: &str, known: &[&str]) -> Result<()> {
    match members(object).find(|(key, _)| !known.contains(&key.as_str()) && !key.starts_with("x-"))
    {
        Some((key, _)) => bail!("{place}: `{key}` is not one of {}", known.join(", ")),
        None => Ok(()),
    }
}
