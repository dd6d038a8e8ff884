//! Several passages of one document: the best, and then the best of what each leaves on either side.

use std::cmp::Reverse;
use std::ops::Range;

use super::highlighter::{Highlighter, overlap};
use super::marks::{Mark, Scratch};
use super::snippet::{Snippet, SnippetOptions};
use super::window;
use crate::cancel::Cancellation;
use crate::document::Document;
use crate::error::Result;

/// Passages are chosen among this many of a document's first matches, which take 32 MiB.
const MAX_MARKS: usize = 1 << 20;

/// A part of a value that no passage has taken, with its best stretch of marks.
struct Gap<'a> {
    value: usize,
    room: Range<usize>,
    marks: &'a [Mark],
    score: u64,
    span: Range<usize>,
}

impl Highlighter {
    /// Up to `count` passages that do not overlap, in the order of the text. With no match, it is what
    /// [`snippet`](Self::snippet) gives.
    pub fn snippets(
        &self,
        document: &Document,
        count: usize,
        options: &SnippetOptions,
        cancellation: &Cancellation,
    ) -> Result<Vec<Snippet>> {
        let (meter, max_chars) = (&cancellation.meter(), options.max_chars);
        let texts = Vec::from_iter(document.texts().filter(|(field, _)| options.allows(field)));
        let (mut all, mut scratch, mut held) = (Vec::new(), Scratch::default(), 0);
        for &text in texts.iter().filter(|_| count > 1) {
            let mut own = Vec::<Mark>::new();
            self.matcher
                .scan(text, overlap(max_chars), &mut scratch, meter, |marks| {
                    let place = |mark: &Mark| (mark.range.start, mark.pattern);
                    let last = own.last().map(place);
                    let new = marks.iter().filter(|mark| Some(place(mark)) > last);
                    own.extend(new.take(MAX_MARKS - held - own.len()).cloned());
                })?;
            held += own.len();
            all.push(own);
        }
        if held == 0 {
            return Ok(self
                .snippet(document, options, cancellation)?
                .into_iter()
                .take(count)
                .collect());
        }
        let gap = |value: usize, room: Range<usize>, marks| {
            let (score, span) =
                window::best_span(texts[value].1, marks, &self.matcher.weights, max_chars)?;
            Some(Gap {
                value,
                span: span.start..span.end.min(room.end),
                room,
                marks,
                score,
            })
        };
        let whole = all
            .iter()
            .enumerate()
            .map(|(value, marks)| gap(value, 0..texts[value].1.len(), marks));
        let (mut gaps, mut chosen) = (Vec::from_iter(whole.flatten()), Vec::new());
        while chosen.len() < count
            && let Some(best) = (0..gaps.len()).max_by_key(|&at| {
                (
                    gaps[at].score,
                    Reverse((gaps[at].value, gaps[at].span.start)),
                )
            })
        {
            let Gap {
                value,
                room,
                marks,
                span,
                ..
            } = gaps.swap_remove(best);
            meter.spend(marks.len() + gaps.len())?;
            let (field, text) = texts[value];
            let snippet = Snippet::new(
                document,
                (field, text),
                (room.clone(), span.clone()),
                marks,
                max_chars,
                meter,
            )?;
            let taken = snippet.start()..snippet.start() + snippet.text().len();
            let before = marks.partition_point(|mark| mark.range.start < taken.start);
            // A passage too short for any of its match must still use that up.
            let after =
                marks.partition_point(|mark| mark.range.start < taken.end.max(span.start + 1));
            gaps.extend(gap(value, room.start..taken.start, &marks[..before]));
            gaps.extend(gap(value, taken.end..room.end, &marks[after..]));
            chosen.push((value, snippet));
        }
        chosen.sort_by_key(|(value, snippet)| (*value, snippet.start()));
        Ok(chosen.into_iter().map(|(_, snippet)| snippet).collect())
    }
}
