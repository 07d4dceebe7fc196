//! The extra requirements that the SDK's handwritten code places on this API's own spec.

use super::{Api, is_enum};
use crate::model::{Credentials, ERROR_CODE};

/// Returns whether a spec describes this API, as one that the vendor has published would.
pub(crate) fn is_ours(api: &Api) -> bool {
    api.operations.iter().any(|operation| operation.route() == "POST /v1/render")
}

pub(crate) fn problems(api: &Api) -> Vec<String> {
    let mut problems = Vec::new();
    let mut need =
        |holds: bool, problem: &str| problems.extend((!holds).then(|| problem.to_owned()));
    need(
        api.base_url.starts_with("https://") && !api.base_url.contains('{'),
        "servers: the first is the default base URL, so it must be https, with a default for each variable",
    );
    need(
        api.schemas.get(ERROR_CODE).is_some_and(is_enum),
        "components.schemas: add the enum `ErrorCode`",
    );
    need(
        api.error_codes().values().any(|facts| facts.is_never_retried),
        "components.schemas.ErrorCode: no code is `neverRetried`, so a spent quota would be retried: put its `x-values` back",
    );
    need(
        api.conventions.key_formats.iter().any(|(before, after)| before == "pp_" && after == "_"),
        "x-conventions: `keyFormats` has lost `pp_{environment}_`, which stored ledgers depend on: put that back",
    );

    let render = api.operations.iter().find(|operation| operation.name == "render");
    let link = render.and_then(|render| render.replay_link());
    need(
        render.is_some(),
        "paths: no operation is named `render`: give the render that `operationId`",
    );
    need(
        render.is_none_or(|render| render.credentials != Credentials::None),
        "render: it has no `security`, so the API key would not be sent: add a security requirement",
    );
    need(
        render.is_none() || link.is_some(),
        "render: it has lost its `replay` link, and without that no ledger covers it: put the link back",
    );
    need(
        link.is_none_or(|link| link["x-input"] == "body"),
        "render: its `replay` link has lost `x-input: body`, which stored ledgers depend on: put that back",
    );
    problems
}
