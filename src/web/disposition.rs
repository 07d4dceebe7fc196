//! Builds `Content-Disposition` (RFC 6266) for a file name that may be untrusted text.

use http::HeaderValue;

use crate::runtime::encode_path;

#[derive(Clone, Copy)]
pub(super) enum Disposition {
    Inline,
    Attachment,
}

impl Disposition {
    /// Returns the header with the full name in `filename*`, and an ASCII fallback in `filename`.
    pub(super) fn header(self, file_name: &str) -> HeaderValue {
        let kind = match self {
            Self::Inline => "inline",
            Self::Attachment => "attachment",
        };
        let name = safe_name(file_name);
        // Clients disagree on what a quote, a semicolon or a percent sign means in `filename`.
        let ascii = name.replace(|c: char| !c.is_ascii() || "\";%".contains(c), "_");
        let value =
            format!("{kind}; filename=\"{ascii}\"; filename*=UTF-8''{}", encode_path(&name));
        HeaderValue::try_from(value).expect("it is printable ASCII")
    }
}

/// Returns a name that cannot point to another directory or be mistaken for another file type.
fn safe_name(text: &str) -> String {
    let reorders_text = |c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let is_unsafe = |c: char| c.is_control() || reorders_text(c) || c == '/' || c == '\\';
    let name = text.trim().replace(is_unsafe, "_");
    if name.is_empty() {
        "document.pdf".to_owned()
    } else if name.to_lowercase().ends_with(".pdf") {
        name
    } else {
        name + ".pdf"
    }
}

#[cfg(test)]
mod tests {
    use percent_encoding::percent_decode_str;
    use proptest::prelude::*;

    use super::*;
    use crate::runtime::seeded;

    #[test]
    fn name_stays_text_in_any_script() {
        for (text, ascii, encoded) in [
            ("a 1.PDF", "a 1.PDF", "a%201.PDF"),
            ("Счёт", "____.pdf", "%D0%A1%D1%87%D1%91%D1%82.pdf"),
            ("a\"; filename=b.exe", "a__ filename=b.exe.pdf", "a%22%3B%20filename%3Db.exe.pdf"),
            ("a\r\nb: c", "a__b: c.pdf", "a__b%3A%20c.pdf"),
            ("../a\\50%", ".._a_50_.pdf", ".._a_50%25.pdf"),
            ("a\u{202e}exe.pdf", "a_exe.pdf", "a_exe.pdf"),
            (" ", "document.pdf", "document.pdf"),
        ] {
            let expected = format!("inline; filename=\"{ascii}\"; filename*=UTF-8''{encoded}");
            assert_eq!(Disposition::Inline.header(text), expected);
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn no_text_adds_a_parameter(text in "(?s).{0,40}") {
            let header = Disposition::Attachment.header(&text);
            let parts: Vec<_> = header.to_str().unwrap().split(';').collect();
            prop_assert_eq!((parts.len(), parts[1].matches('"').count()), (3, 2));
            let encoded = parts[2].strip_prefix(" filename*=UTF-8''").unwrap();
            prop_assert_eq!(percent_decode_str(encoded).decode_utf8().unwrap(), safe_name(&text));
        }
    }
}
