//! Makes the snippets of one plan, for as many documents as a page has.

use std::sync::Mutex;

use super::marks::{Mark, Matcher, Scratch};
use super::snippet::{Snippet, SnippetOptions};
use super::window;
use crate::analysis::Analyzer;
use crate::cancel::Cancellation;
use crate::document::Document;
use crate::error::Result;
use crate::query::plan::Plan;

pub(crate) struct Highlighter {
    pub(super) matcher: Matcher,
    /// A thread that finds it taken does without, and so never waits.
    scratch: Mutex<(Scratch, Vec<Mark>)>,
}

/// The marks that two batches share, so that no passage is cut. A character starts at most two tokens.
pub(super) fn overlap(max_chars: usize) -> usize {
    max_chars.saturating_mul(2).max(4096)
}

impl Highlighter {
    pub fn new(plan: &Plan, analyzer: &Analyzer, cancellation: &Cancellation) -> Result<Self> {
        Ok(Self {
            matcher: Matcher::new(plan, analyzer, cancellation)?,
            scratch: Mutex::default(),
        })
    }

    /// The best passage that `options` allow, or the start of the first text if no word matches.
    /// `None` if the document has no such text. Takes time linear in the document.
    pub fn snippet(
        &self,
        document: &Document,
        options: &SnippetOptions,
        cancellation: &Cancellation,
    ) -> Result<Option<Snippet>> {
        let (mut shared, mut own) = (self.scratch.try_lock(), Default::default());
        let (scratch, best_marks) = shared.as_deref_mut().unwrap_or(&mut own);
        let (matcher, meter) = (&self.matcher, &cancellation.meter());
        let max_chars = options.max_chars;
        let texts = || document.texts().filter(|(field, _)| options.allows(field));
        let overlap = overlap(max_chars);
        let mut best = None::<((u64, usize), (usize, usize), _)>;
        for (value, (field, text)) in texts().enumerate() {
            matcher.scan((field, text), overlap, scratch, meter, |marks| {
                let Some((score, span)) =
                    window::best_span(text, marks, &matcher.weights, max_chars)
                else {
                    return;
                };
                // Between equal matches, the value that can show more around them wins.
                let merit = (score, window::first_chars(text, max_chars).0);
                let place = (value, span.start);
                // A passage at the end of one batch comes again in the next, with the marks after it.
                if (best.as_ref())
                    .is_none_or(|best| merit > best.0 || (merit, place) == (best.0, best.1))
                {
                    marks.clone_into(best_marks);
                    best = Some((merit, place, (field, text, span)));
                }
            })?;
        }
        if let Some((.., (field, text, span))) = best {
            return Snippet::new(
                document,
                (field, text),
                (0..text.len(), span),
                best_marks,
                max_chars,
                meter,
            )
            .map(Some);
        }
        for (field, text) in texts() {
            let start = window::leading_space(text, meter)?;
            if start < text.len() {
                return Snippet::new(
                    document,
                    (field, text),
                    (0..text.len(), start..start),
                    &[],
                    max_chars,
                    meter,
                )
                .map(Some);
            }
        }
        Ok(None)
    }
}
