//! Prepares a preview for a file, which lacks the API's Content-Security-Policy and charset headers.

/// A Content-Security-Policy that loads nothing from outside the file and runs no script.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; font-src data:; \
    base-uri 'none'; form-action 'none'";

/// Puts the charset and the policy first, because a policy covers only what follows it. Only the
/// doctype precedes them, since a browser would otherwise use quirks mode.
pub(crate) fn as_file(html: &str) -> String {
    let html = html.trim_start_matches('\u{feff}');
    let doctype = html.to_ascii_lowercase().find("<!doctype").and_then(|start| {
        let length = html[start..].find('>')? + 1;
        Some(&html[start..start + length])
    });
    let doctype = doctype.unwrap_or_default();
    // A doctype that is not at the start also stays in place, where a browser ignores it.
    let rest = html.trim_start().strip_prefix(doctype).unwrap_or(html);
    format!(
        "{doctype}<meta charset=\"utf-8\"><meta http-equiv=\"Content-Security-Policy\" content=\"{POLICY}\">{rest}"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_but_a_doctype_comes_before_the_policy() {
        let policy = as_file("");
        for (html, before, after) in [
            ("\u{feff}\n<!DOCTYPE html><html><head>", "<!DOCTYPE html>", "<html><head>"),
            ("<img src=a><head>", "", "<img src=a><head>"),
            ("<!-- é --><!doctype html>a", "<!doctype html>", "<!-- é --><!doctype html>a"),
            ("<!doctype html", "", "<!doctype html"),
        ] {
            assert_eq!(as_file(html), format!("{before}{policy}{after}"));
        }
    }
}
