//! The text of a job file.

/// A job file being drafted. Anything uncertain is written commented out, so that it has no effect.
#[derive(Default)]
pub(super) struct Job {
    pub(super) text: String,
}

impl Job {
    pub(super) fn set(&mut self, reason: &str, flag: &str, value: &str) {
        self.lines(reason, [format!("{flag} = {}", toml_string(value))]);
    }

    /// Writes a question, and a commented-out line for each value that the user may choose.
    pub(super) fn ask(&mut self, question: &str, flag: &str, values: &[&str]) {
        self.lines(
            question,
            values.iter().map(|value| format!("# {flag} = {}", toml_string(value))),
        );
    }

    pub(super) fn lines(&mut self, comment: &str, lines: impl IntoIterator<Item = String>) {
        self.text += &format!("\n# {}\n", comment.replace(char::is_control, " "));
        self.text.extend(lines.into_iter().map(|line| line + "\n"));
    }
}

/// Quotes and escapes any text as a TOML string.
pub fn toml_string(text: &str) -> String {
    let escaped = text.chars().map(|c| match c {
        '"' | '\\' => format!("\\{c}"),
        _ if c.is_control() => format!("\\u{:04x}", u32::from(c)),
        _ => c.to_string(),
    });
    format!("\"{}\"", String::from_iter(escaped))
}
