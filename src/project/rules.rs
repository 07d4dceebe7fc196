//! The rules for which files of a project are published, and the limits on their number and size.
//!
//! The values come from the vendor's CLI, as of API 0.19. The strict fake API uses them too.

const MIB: usize = 1 << 20;

pub(crate) const MANIFEST: &str = "poli-page.json";
pub(crate) const MAX_FILES: usize = 1_000;
pub(crate) const MAX_FILE_BYTES: usize = 4 * MIB;
pub(crate) const MAX_ASSET_BYTES: usize = 4 * MIB;
pub(crate) const MAX_BODY_BYTES: usize = 5 * MIB;
pub(crate) const MAX_MESSAGE_CHARS: usize = 500;

/// The folders that are skipped at any depth.
pub(super) const SKIPPED_FOLDERS: [&str; 5] = ["node_modules", ".git", "output", "dist", ".poli"];
/// The only top-level folders that contain published files.
pub(super) const ROOT_FOLDERS: [&str; 3] = ["templates", "partials", "assets"];

/// Returns whether a file is published. `path` is relative to the project's root, and `/`-separated.
pub(crate) fn is_published(path: &str) -> bool {
    let lower_case = path.to_lowercase();
    let ends_in = |endings: &[&str]| endings.iter().any(|ending| lower_case.ends_with(ending));
    let parts: Vec<_> = path.split('/').collect();
    let is_skipped = |part: &&str| SKIPPED_FOLDERS.contains(part) || ["", ".", ".."].contains(part);
    if ends_in(&[".ds_store", ".log"]) || parts.iter().any(is_skipped) {
        return false;
    }
    match parts[..] {
        [MANIFEST | "tailwind.css"] => true,
        ["templates", slug, _, ..] => is_slug(slug) && ends_in(&[".html", ".json", ".css"]),
        ["partials", _, ..] => ends_in(&[".html"]),
        ["assets", "images" | "icons", _, ..] => true,
        ["assets", "fonts", _, ..] => ends_in(&[".woff2", ".woff", ".ttf", ".otf"]),
        _ => false,
    }
}

pub(crate) fn is_asset(path: &str) -> bool {
    path.starts_with("assets/")
}

/// Returns whether `text` has only lower-case letters, digits and interior hyphens.
pub(super) fn is_slug(text: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    !text.is_empty() && text.chars().all(is_allowed) && text.trim_matches('-') == text
}

/// The running totals of a project's files, which are checked against the limits.
#[derive(Default)]
pub(crate) struct Totals {
    files: usize,
    asset_bytes: usize,
    pub(crate) bytes: usize,
}

impl Totals {
    /// Counts one more file, and returns an error if that exceeds a limit.
    pub(crate) fn add(&mut self, path: &str, bytes: usize) -> Result<(), String> {
        self.files += 1;
        self.bytes = self.bytes.saturating_add(bytes);
        if bytes > MAX_FILE_BYTES {
            return Err(format!(
                "{path} is over the limit of {} MiB for a file",
                MAX_FILE_BYTES / MIB
            ));
        }
        self.asset_bytes += if is_asset(path) { bytes } else { 0 };
        if self.files > MAX_FILES {
            Err(format!("the project is over the limit of {MAX_FILES} files"))
        } else if self.asset_bytes > MAX_ASSET_BYTES {
            Err(format!(
                "with {path}, the assets are over the limit of {} MiB",
                MAX_ASSET_BYTES / MIB
            ))
        } else {
            check_body(self.bytes)
        }
    }
}

pub(crate) fn check_body(bytes: usize) -> Result<(), String> {
    if bytes > MAX_BODY_BYTES {
        let limit = MAX_BODY_BYTES / MIB;
        return Err(format!("the request is over the limit of {limit} MiB, with assets in base64"));
    }
    Ok(())
}

pub(crate) fn check_message(message: &str) -> Result<(), String> {
    if message.chars().count() > MAX_MESSAGE_CHARS {
        return Err(format!("the message is over the limit of {MAX_MESSAGE_CHARS} characters"));
    }
    Ok(())
}
