//! A passage of a document, with the query's words marked.

use std::collections::HashSet;
use std::ops::Range;

use super::marks::{Mark, Matcher};
use super::window;
use crate::analysis::Analyzer;
use crate::cancel::Cancellation;
use crate::document::Document;
use crate::error::Result;
use crate::query::plan::Plan;

/// The length of a [`Snippet`], and where it may come from.
///
/// ```
/// let under_a_title = lexmap::SnippetOptions::new().field("body").max_chars(80);
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct SnippetOptions {
    max_chars: usize,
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

    fn allows(&self, field: &str) -> bool {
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
    text: String,
    ranges: Vec<Range<usize>>,
    has_more_before: bool,
    has_more_after: bool,
}

impl Snippet {
    /// The text field that the passage is from.
    pub fn field(&self) -> &str {
        &self.field
    }

    /// The passage exactly as the document has it, so escape it for wherever it is shown.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The bytes of [`text`](Self::text) to highlight, in order. No two touch.
    pub fn ranges(&self) -> &[Range<usize>] {
        &self.ranges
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
        let mut html = String::with_capacity(self.text.len());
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

    fn new(field: &str, text: &str, window: Range<usize>, marks: &[Mark]) -> Self {
        let inside = |mark: &Mark| {
            let range = mark.range.start.max(window.start)..mark.range.end.min(window.end);
            (!range.is_empty()).then(|| Mark {
                range: range.start - window.start..range.end - window.start,
                ..*mark
            })
        };
        let passage = &text[window.clone()];
        Self {
            field: field.to_owned(),
            text: passage.to_owned(),
            ranges: highlights(passage, &Vec::from_iter(marks.iter().filter_map(inside))),
            has_more_before: !text[..window.start].trim_end().is_empty(),
            has_more_after: !text[window.end..].trim_start().is_empty(),
        }
    }
}

fn escape(text: &str, html: &mut String) {
    for c in text.chars() {
        match c {
            '&' => html.push_str("&amp;"),
            '<' => html.push_str("&lt;"),
            '>' => html.push_str("&gt;"),
            '"' => html.push_str("&quot;"),
            '\'' => html.push_str("&#39;"),
            _ if c.is_control() && !c.is_ascii_whitespace() => html.push('\u{fffd}'),
            _ => html.push(c),
        }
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

/// The best passage that `options` allow, or the start of the first text if no word matches.
/// `None` if the document has no such text. Takes time linear in the document.
pub(crate) fn snippet(
    plan: &Plan,
    analyzer: &Analyzer,
    document: &Document,
    options: &SnippetOptions,
    cancellation: &Cancellation,
) -> Result<Option<Snippet>> {
    let max_chars = options.max_chars;
    let texts = || document.texts().filter(|(field, _)| options.allows(field));
    let matcher = Matcher::new(plan, analyzer, cancellation)?;
    // A character starts at most two tokens.
    let overlap = max_chars.saturating_mul(2).max(4096);
    let mut best: Option<((u64, usize), _, Snippet)> = None;
    for (value, (field, text)) in texts().enumerate() {
        // Between equal matches, the value that can show more around them wins.
        let context = text.chars().take(max_chars).count();
        matcher.scan(field, text, overlap, |marks| {
            let Some((score, span)) = window::best_span(text, marks, &matcher.weights, max_chars)
            else {
                return;
            };
            let merit = (score, context);
            let place = (value, span.start);
            // A passage at the end of one batch comes again in the next, with the marks after it.
            if (best.as_ref())
                .is_none_or(|best| merit > best.0 || (merit, place) == (best.0, best.1))
            {
                let window = window::around(text, span, max_chars);
                best = Some((merit, place, Snippet::new(field, text, window, marks)));
            }
        })?;
    }
    Ok(best.map(|(.., snippet)| snippet).or_else(|| {
        let (field, text) = texts().find(|(_, text)| !text.trim().is_empty())?;
        let start = text.len() - text.trim_start().len();
        let window = window::around(text, start..start, max_chars);
        Some(Snippet::new(field, text, window, &[]))
    }))
}
