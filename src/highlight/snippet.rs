//! A passage of a document, with the query's words marked.

use std::ops::Range;

use foldhash::HashSet;

use super::marks::Mark;
use super::window;
use crate::cancel::Meter;
use crate::document::Document;
use crate::error::Result;

/// The length of a [`Snippet`], and where it may come from.
///
/// ```
/// let under_a_title = lexmap::SnippetOptions::new().field("body").max_chars(80);
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct SnippetOptions {
    pub(super) max_chars: usize,
    /// Empty for all of them.
    fields: Vec<String>,
}

impl SnippetOptions {
    /// Up to 160 characters, from any text field.
    pub fn new() -> Self {
        Self {
            max_chars: 160,
            fields: Vec::new(),
        }
    }

    /// The most characters in the passage. With `usize::MAX` it is a whole value, such as a title.
    pub fn max_chars(self, max_chars: usize) -> Self {
        Self { max_chars, ..self }
    }

    /// Takes the passage from this text field only. Repeat it to allow several.
    pub fn field(mut self, name: impl Into<String>) -> Self {
        self.fields.push(name.into());
        self
    }

    pub(super) fn allows(&self, field: &str) -> bool {
        self.fields.is_empty() || self.fields.iter().any(|name| name == field)
    }
}

impl Default for SnippetOptions {
    fn default() -> Self {
        Self::new()
    }
}

/// The passage of a document that best shows why it matched, with the matching words' places.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Snippet {
    field: String,
    value: usize,
    text: String,
    ranges: Vec<Range<usize>>,
    /// Where it starts in its value: in bytes, in characters and in UTF-16 units.
    start: [usize; 3],
    has_more_before: bool,
    has_more_after: bool,
}

impl Snippet {
    /// The text field that the passage is from.
    pub fn field(&self) -> &str {
        &self.field
    }

    /// Which of the field's values it is from, counted from 0.
    pub fn value(&self) -> usize {
        self.value
    }

    /// The passage exactly as the document has it, so escape it for wherever it is shown.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The bytes of [`text`](Self::text) to highlight, in order. No two touch.
    pub fn ranges(&self) -> &[Range<usize>] {
        &self.ranges
    }

    /// The offset of its text in the field's value, in bytes.
    pub fn start(&self) -> usize {
        self.start[0]
    }

    /// The same in characters.
    pub fn start_in_chars(&self) -> usize {
        self.start[1]
    }

    /// The same in UTF-16 code units.
    pub fn start_in_utf16(&self) -> usize {
        self.start[2]
    }

    /// Whether the field's value starts before the passage, for showing an ellipsis.
    pub fn has_more_before(&self) -> bool {
        self.has_more_before
    }

    /// Whether the field's value goes on after the passage.
    pub fn has_more_after(&self) -> bool {
        self.has_more_after
    }

    /// The passage as HTML, with the matches in `<mark>` elements and everything else escaped.
    /// Control characters other than white space become U+FFFD.
    pub fn to_html(&self) -> String {
        let mut html = String::with_capacity(self.text.len() + 16 * (self.ranges.len() + 1));
        let mut at = 0;
        for range in &self.ranges {
            escape(&self.text[at..range.start], &mut html);
            html.push_str("<mark>");
            escape(&self.text[range.clone()], &mut html);
            html.push_str("</mark>");
            at = range.end;
        }
        escape(&self.text[at..], &mut html);
        html
    }

    /// The passage of `text`, which is one of the values of `document`, around `span`.
    pub(super) fn new(
        document: &Document,
        (field, text): (&str, &str),
        (room, span): (Range<usize>, Range<usize>),
        marks: &[Mark],
        max_chars: usize,
        meter: &Meter,
    ) -> Result<Self> {
        let content = window::leading_space(text, meter)?..window::trailing_space(text, meter)?;
        let room = content.start.max(room.start)..content.end.min(room.end);
        let window = window::around(&text[..room.end], &room, span, max_chars);
        let before = &text[..window.start];
        let (chars, astral) = (
            before.chars().count(),
            before.bytes().filter(|&byte| byte >= 0xf0).count(),
        );
        let inside = |mark: &Mark| {
            let range = mark.range.start.max(window.start)..mark.range.end.min(window.end);
            (!range.is_empty()).then(|| Mark {
                range: range.start - window.start..range.end - window.start,
                ..*mark
            })
        };
        let passage = &text[window.clone()];
        Ok(Self {
            field: field.to_owned(),
            value: (document.get_all(field))
                .position(|value| {
                    value
                        .searched_text()
                        .is_some_and(|own| std::ptr::eq(own, text))
                })
                .unwrap_or(0),
            text: passage.to_owned(),
            ranges: highlights(passage, &Vec::from_iter(marks.iter().filter_map(inside))),
            start: [window.start, chars, chars + astral],
            has_more_before: content.start < window.start,
            has_more_after: window.end < content.end,
        })
    }
}

fn escape(mut text: &str, html: &mut String) {
    // In UTF-8, the controls past ASCII start with C2.
    static MAY_CHANGE: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], 0);
        while byte < 256 {
            let is_listed = matches!(
                byte as u8,
                ..b' ' | b'&' | b'<' | b'>' | b'"' | b'\'' | 0x7f | 0xc2
            );
            table[byte] = is_listed && !(byte as u8).is_ascii_whitespace();
            byte += 1;
        }
        table
    };
    let may_change = |byte| MAY_CHANGE[usize::from(byte)];
    loop {
        let (same, rest) = text.split_at(text.bytes().position(may_change).unwrap_or(text.len()));
        html.push_str(same);
        let mut rest = rest.chars();
        match rest.next() {
            None => return,
            Some('&') => html.push_str("&amp;"),
            Some('<') => html.push_str("&lt;"),
            Some('>') => html.push_str("&gt;"),
            Some('"') => html.push_str("&quot;"),
            Some('\'') => html.push_str("&#39;"),
            Some(c) if c.is_control() => html.push('\u{fffd}'),
            Some(c) => html.push(c),
        }
        text = rest.as_str();
    }
}

/// Merges sorted ranges. Where a passage has 大学 whole, a stray 大 is noise, and is left out.
fn highlights(passage: &str, marks: &[Mark]) -> Vec<Range<usize>> {
    let written = |mark: &Mark| passage[mark.range.clone()].chars();
    let is_lone = |mark: &Mark| written(mark).nth(1).is_none();
    let bigrams = marks.iter().filter(|mark| mark.is_bigram && !is_lone(mark));
    let in_bigrams: HashSet<char> = bigrams.flat_map(written).collect();
    let is_stray = |mark: &Mark| is_lone(mark) && written(mark).all(|c| in_bigrams.contains(&c));
    let kept = marks.iter().filter(|mark| !is_stray(mark));
    let mut ranges: Vec<_> = kept.map(|mark| mark.range.clone()).collect();
    ranges.dedup_by(|next, merged| {
        let touches = next.start <= merged.end;
        if touches {
            merged.end = merged.end.max(next.end);
        }
        touches
    });
    ranges
}
