//! The fake API's PDFs, which contain a notice followed by the request's data.

use std::collections::BTreeMap;

use pdf_writer::{Content, Name, Pdf, Rect, Ref, Str};
use serde_json::value::RawValue;

use crate::types::RenderRequest;

/// Lengths are in points. The page is A4.
const PAGE_WIDTH: f32 = 595.0;
const PAGE_HEIGHT: f32 = 842.0;
const MARGIN: f32 = 56.0;
const FONT_SIZE: f32 = 10.0;
const LINE_HEIGHT: f32 = 14.0;
/// The number of lines, and of Courier characters per line, that fit between the margins.
const LINES_PER_PAGE: usize = 50;
const LINE_LENGTH: usize = 80;
const FONT: Name<'static> = Name(b"F1");
/// The depth beyond which data is listed as JSON, since each level parses all its contents again.
const MAX_DEPTH: usize = 8;

/// Returns the PDF and its page count.
pub(super) fn write(id: &str, request: &RenderRequest) -> (Vec<u8>, usize) {
    let text: Vec<Vec<u8>> =
        lines(id, request).iter().map(|line| line.chars().map(win_ansi).collect()).collect();
    let wrapped: Vec<&[u8]> = text.iter().flat_map(|line| line.chunks(LINE_LENGTH)).collect();

    let mut pdf = Pdf::new();
    let mut next = Ref::new(1);
    let (catalog, tree, font) = (next.bump(), next.bump(), next.bump());
    pdf.catalog(catalog).pages(tree);
    pdf.type1_font(font).base_font(Name(b"Courier")).encoding_predefined(Name(b"WinAnsiEncoding"));
    let mut pages = Vec::new();
    for lines in wrapped.chunks(LINES_PER_PAGE) {
        let mut content = Content::new();
        content.begin_text().set_font(FONT, FONT_SIZE).next_line(MARGIN, PAGE_HEIGHT - MARGIN);
        for line in lines {
            content.show(Str(line)).next_line(0.0, -LINE_HEIGHT);
        }
        content.end_text();
        let (page, contents) = (next.bump(), next.bump());
        pdf.stream(contents, &content.finish());
        pdf.page(page)
            .parent(tree)
            .media_box(Rect::new(0.0, 0.0, PAGE_WIDTH, PAGE_HEIGHT))
            .contents(contents)
            .resources()
            .fonts()
            .pair(FONT, font);
        pages.push(page);
    }
    pdf.pages(tree)
        .kids(pages.iter().copied())
        .count(i32::try_from(pages.len()).unwrap_or(i32::MAX));
    (pdf.finish(), pages.len())
}

pub(super) fn lines(id: &str, request: &RenderRequest) -> Vec<String> {
    let mut lines = vec![
        "This is a stand-in from polipage's fake API. Poli Page did not render it.".to_owned(),
        "The fake does not render templates. This is the data that it was sent.".to_owned(),
        format!("Document {id}, template {}/{}", request.project, request.template),
        " ".to_owned(),
    ];
    list(request.data.as_json(), "", 0, &mut lines);
    lines
}

/// Appends one line per value. Numbers are read as raw JSON, so that `19.90` stays `19.90`.
fn list(json: &str, path: &str, depth: usize, lines: &mut Vec<String>) {
    let children: Vec<(String, &RawValue)> =
        if let Ok(members) = serde_json::from_str::<BTreeMap<_, _>>(json) {
            members.into_iter().collect()
        } else {
            let elements = serde_json::from_str::<Vec<_>>(json).unwrap_or_default();
            (1..).map(|number: usize| number.to_string()).zip(elements).collect()
        };
    if depth > 0 && (children.is_empty() || depth > MAX_DEPTH) {
        let value = serde_json::from_str::<String>(json).unwrap_or_else(|_| json.to_owned());
        return lines.push(format!("{}: {value}", path.trim_end()));
    }
    for (name, child) in children {
        list(child.get(), &format!("{path}{name} "), depth + 1, lines);
    }
}

/// Encodes a character for the built-in fonts, which have only Western European letters.
fn win_ansi(character: char) -> u8 {
    match character {
        '€' => 0x80,
        ' '..='~' | '\u{a0}'..='ÿ' => character as u8,
        _ => b'?',
    }
}
