//! Chooses the passage that a snippet shows.

use std::ops::Range;

use unicode_segmentation::GraphemeCursor;

use super::marks::Mark;
use crate::analysis::is_inside_word;

/// Edges move by at most this many bytes to fall between words.
const MAX_WORD_BYTES: usize = 40;

/// The first of the best stretches of marks that fit `max_chars`, with its score. Each key counts
/// its weight once, and each mark a little more.
pub(super) fn best_span(
    text: &str,
    marks: &[Mark],
    weights: &[u64],
    max_chars: usize,
) -> Option<(u64, Range<usize>)> {
    // Each mark's bounds, in characters from the first mark.
    let mut byte = marks.first()?.range.start;
    let mut chars = 0;
    let place = |mark: &Mark| {
        chars += text[byte..mark.range.start].chars().count();
        byte = mark.range.start;
        chars..chars + text[mark.range.clone()].chars().count()
    };
    let places: Vec<_> = marks.iter().map(place).collect();

    let mut counts = vec![0_usize; weights.len()];
    let mut first = 0;
    let mut score = 0;
    let mut best = (0, 0..0);
    for (last, mark) in marks.iter().enumerate() {
        counts[mark.key] += 1;
        score += 1 + u64::from(counts[mark.key] == 1) * weights[mark.key];
        while first < last && places[last].end - places[first].start > max_chars {
            let key = marks[first].key;
            counts[key] -= 1;
            score -= 1 + u64::from(counts[key] == 0) * weights[key];
            first += 1;
        }
        if score > best.0 {
            best = (score, first..last + 1);
        }
    }
    let chosen = &marks[best.1];
    let end = chosen.iter().map(|mark| mark.range.end).max()?;
    Some((best.0, chosen.first()?.range.start..end))
}

/// `span` with what context fits `max_chars`, or its start if even `span` does not fit.
pub(super) fn around(text: &str, span: Range<usize>, max_chars: usize) -> Range<usize> {
    let count = |part: &str, most| part.chars().take(most).count();
    let spare = max_chars - count(&text[span.clone()], max_chars);
    let after = count(text[span.end..].trim_end(), spare - spare / 3);
    let earliest = text[..span.start].char_indices().rev().take(spare - after);
    let earliest = earliest.last().map_or(span.start, |(at, _)| at);
    let start = opening(text, earliest..span.start);
    let latest = text[start..].char_indices().nth(max_chars);
    let latest = latest.map_or(text.len(), |(at, _)| start + at);
    start..closing(text, span.end.min(latest)..latest)
}

/// The best place within `choice` to start: the text's start, a sentence's, or a word's.
fn opening(text: &str, choice: Range<usize>) -> usize {
    let context = &text[choice.clone()];
    let ends_sentence = |&(at, c): &(usize, char)| match c {
        '.' | '!' | '?' => context[at + 1..].starts_with(char::is_whitespace),
        '\n' => context[at + 1..].starts_with(['\n', '\r']),
        _ => matches!(c, '。' | '！' | '？'),
    };
    let before = &text[..choice.start];
    let skipped = if before.trim_end().is_empty() {
        0
    } else if let Some((at, stop)) = context.char_indices().find(ends_sentence) {
        at + stop.len_utf8()
    } else if before.ends_with(char::is_whitespace) {
        0
    } else {
        let space = context.find(char::is_whitespace);
        let edge = || {
            context
                .find(|c| !is_inside_word(c))
                .filter(|_| before.ends_with(is_inside_word))
        };
        let near = |at: &usize| *at <= MAX_WORD_BYTES;
        (space.filter(near).or_else(edge).filter(near)).unwrap_or(0)
    };
    let start = choice.end - context[skipped..].trim_start().len();
    let mut places = (start..choice.end).take(MAX_WORD_BYTES);
    places
        .find(|&at| splits_no_glyph(text, at))
        .unwrap_or(choice.end)
}

/// The best place within `choice` to end.
fn closing(text: &str, choice: Range<usize>) -> usize {
    let mut context = &text[choice.clone()];
    let after = &text[choice.end..];
    let is_near = |at| choice.len() - at <= MAX_WORD_BYTES;
    if after.starts_with(|c: char| !c.is_whitespace())
        && let Some(space) = context.rfind(char::is_whitespace)
        && is_near(space)
    {
        context = &context[..space];
    } else if after.starts_with(is_inside_word)
        && is_near(context.trim_end_matches(is_inside_word).len())
    {
        context = context.trim_end_matches(is_inside_word);
    }
    let end = choice.start + context.trim_end().len();
    let mut places = (choice.start..=end).rev().take(MAX_WORD_BYTES);
    places.find(|&at| splits_no_glyph(text, at)).unwrap_or(end)
}

fn splits_no_glyph(text: &str, at: usize) -> bool {
    text.is_char_boundary(at)
        && GraphemeCursor::new(at, text.len(), true).is_boundary(text, 0) == Ok(true)
}
