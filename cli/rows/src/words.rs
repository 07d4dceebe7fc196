//! Helpers that format parts of messages.

/// Quotes the start of a user's text, for a message.
pub(crate) fn quoted(text: &str) -> String {
    const MAX_CHARS: usize = 80;
    format!("{:?}", text.chars().take(MAX_CHARS).collect::<String>())
}

/// Formats a count with its noun, as in `1 line` or `2 lines`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Quotes a word for a POSIX shell if needed, for a command that the user may paste.
pub fn shell_quote(word: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "-_./+:@%".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word.to_owned();
    }
    format!("'{}'", word.replace('\'', r"'\''"))
}
