//! Chooses the passage that a snippet shows.

use std::ops::Range;

use unicode_segmentation::GraphemeCursor;

use super::marks::Mark;
use crate::analysis::is_inside_word;
use crate::cancel::{Meter, WORK_PER_CHECK};
use crate::error::Result;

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
        // No passage spans a longer gap, so its exact length does not matter.
        let gap = &text[byte..mark.range.start];
        chars += first_chars(gap, max_chars.saturating_add(1)).0;
        byte = mark.range.start;
        chars..chars + first_chars(&text[mark.range.clone()], usize::MAX).0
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

/// `span` with what context fits `max_chars`, or its start if even `span` does not fit. `content` is
/// `text` without the white space at its ends.
pub(super) fn around(
    text: &str,
    content: &Range<usize>,
    span: Range<usize>,
    max_chars: usize,
) -> Range<usize> {
    let spare = max_chars - first_chars(&text[span.clone()], max_chars).0;
    let following = text.get(span.end..content.end).unwrap_or_default();
    let after = first_chars(following, spare - spare / 3).0;
    let earliest = start_of_last_chars(&text[..span.start], spare - after);
    let earliest = earliest.max(content.start.min(span.start));
    let start = opening(text, content.start, earliest..span.start);
    let latest = start + first_chars(&text[start..], max_chars).1;
    start..closing(text, span.end.min(latest)..latest)
}

/// The characters and the bytes in the first `most` characters of `text`.
pub(super) fn first_chars(text: &str, most: usize) -> (usize, usize) {
    let len = text.len().min(most);
    if text.as_bytes()[..len].is_ascii() {
        return (len, len);
    }
    let add = |(chars, bytes), c: char| (chars + 1, bytes + c.len_utf8());
    text.chars().take(most).fold((0, 0), add)
}

fn start_of_last_chars(text: &str, most: usize) -> usize {
    let start = text.len().saturating_sub(most);
    if text.as_bytes()[start..].is_ascii() {
        return start;
    }
    let last = text.char_indices().rev().take(most).last();
    last.map_or(text.len(), |(at, _)| at)
}

/// Where the white space at the start of `text` ends.
pub(super) fn leading_space(text: &str, meter: &Meter) -> Result<usize> {
    let mut at = 0;
    loop {
        let end = text.floor_char_boundary(at + WORK_PER_CHECK);
        at = end - text[at..end].trim_start().len();
        if at < end || end == text.len() {
            return Ok(at);
        }
        meter.spend(WORK_PER_CHECK)?;
    }
}

/// Where the white space at the end of `text` starts.
pub(super) fn trailing_space(text: &str, meter: &Meter) -> Result<usize> {
    let mut at = text.len();
    loop {
        let start = text.floor_char_boundary(at.saturating_sub(WORK_PER_CHECK));
        at = start + text[start..at].trim_end().len();
        if at > start || start == 0 {
            return Ok(at);
        }
        meter.spend(WORK_PER_CHECK)?;
    }
}

/// The best place within `choice` to start: the text's start, a sentence's, or a word's.
fn opening(text: &str, content_start: usize, choice: Range<usize>) -> usize {
    let context = &text[choice.clone()];
    let ends_sentence = |&(at, c): &(usize, char)| match c {
        '.' | '!' | '?' => context[at + 1..].starts_with(char::is_whitespace),
        '\n' => context[at + 1..].starts_with(['\n', '\r']),
        _ => matches!(c, '。' | '！' | '？'),
    };
    let before = &text[..choice.start];
    let skipped = if choice.start <= content_start {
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
    if let Some(&[before, after]) = text.as_bytes().get(at.wrapping_sub(1)..=at)
        && (before | after).is_ascii()
    {
        return (before, after) != (b'\r', b'\n');
    }
    text.is_char_boundary(at)
        && GraphemeCursor::new(at, text.len(), true).is_boundary(text, 0) == Ok(true)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cancel::Cancellation;

    #[test]
    fn the_short_cuts_measure_text_as_walking_it_does() {
        let parts = ["a", "bc", " ", "\r", "\n", "é", "\u{301}", "猫", "\u{3000}"];
        let (mut random, never) = (fastrand::Rng::with_seed(8), Cancellation::default());
        for round in 0..3000 {
            let (among, most) = (random.usize(1..=parts.len()), random.usize(..20));
            let part = |_| parts[random.usize(..among)];
            let text: String = (0..round % 16).map(part).collect();
            let first = String::from_iter(text.chars().take(most));
            assert_eq!(
                first_chars(&text, most),
                (first.chars().count(), first.len())
            );
            let last = String::from_iter(text.chars().rev().take(most));
            assert_eq!(start_of_last_chars(&text, most), text.len() - last.len());
            for (at, _) in text.char_indices() {
                let plain = GraphemeCursor::new(at, text.len(), true).is_boundary(&text, 0);
                assert_eq!(Ok(splits_no_glyph(&text, at)), plain);
            }
            let space = " \u{3000}".repeat(if round < 50 { WORK_PER_CHECK } else { 0 });
            let (text, meter) = (format!("{space}{text}{space}"), never.meter());
            let start = text.len() - text.trim_start().len();
            assert_eq!(leading_space(&text, &meter).unwrap(), start);
            assert_eq!(
                trailing_space(&text, &meter).unwrap(),
                text.trim_end().len()
            );
        }
    }
}
