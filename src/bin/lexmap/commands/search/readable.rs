//! Answers for a person.

use std::io::Write;
use std::ops::Range;

use lexmap::{Bucket, Document, Explanation, Response, Results, Snippet};

use super::print::Printer;
use crate::commands::sync;
use crate::failure::Result;
use crate::input::same_name;
use crate::output::{Out, Safe, Shown, count, paragraph};

/// Characters of a title, or of a document's start, shown with a hit.
const PREVIEW: usize = 150;

impl Printer<'_> {
    pub(super) fn readable(&self, out: &mut Out, response: &Response) -> Result {
        let results = response.results();
        if let Some(suggestion) = response.suggestion() {
            let lead = if self.args.correct {
                "Searched for:"
            } else {
                "Did you mean:"
            };
            writeln!(out, "{lead} {}", self.style.strong(Safe(suggestion)))?;
        }
        for completion in response.completions() {
            writeln!(out, "{}", Safe(completion))?;
        }
        for index in 0..response.hits().len() {
            self.hit(out, response, index)?;
        }
        if response.hits().is_empty() && response.completions().is_empty() && self.args.k > 0 {
            writeln!(out, "{}", self.style.faint("No hits."))?;
        }
        if let Some(total) = results.total() {
            writeln!(out, "{} in all", count(total, "matching document"))?;
        }
        self.counts(out, results)?;
        if let Some(cursor) = results.next() {
            let next = format!("The next page: --after {}", Safe(cursor));
            writeln!(out, "{}", self.style.faint(next))?;
        }
        Ok(())
    }

    pub(super) fn counts(&self, out: &mut Out, results: &Results) -> Result {
        for (field, buckets) in results.facets() {
            self.buckets(out, field, "", buckets)?;
        }
        for (field, buckets) in results.histograms() {
            self.buckets(out, field, "from ", buckets)?;
        }
        for (field, stats) in results.stats() {
            let values = count(stats.count(), "value");
            write!(out, "{}  {values}", self.style.strong(Safe(field)))?;
            if let (Some(min), Some(max)) = (stats.min(), stats.max()) {
                write!(out, ", from {} to {}", Shown(min), Shown(max))?;
            }
            if let Some(sum) = stats.sum() {
                write!(out, ", sum {sum}")?;
            }
            writeln!(out)?;
        }
        Ok(())
    }

    fn buckets(&self, out: &mut Out, field: &str, prefix: &str, buckets: &[Bucket]) -> Result {
        writeln!(out, "{}", self.style.strong(Safe(field)))?;
        for bucket in buckets {
            write!(out, "{:>9}  {prefix}", bucket.count())?;
            match (&self.args.time_zone, bucket.value().as_date()) {
                (Some(zone), Some(date)) => writeln!(out, "{}", zone.format(date))?,
                _ => writeln!(out, "{}", Shown(bucket.value()))?,
            }
            for inner in bucket.facet().unwrap_or_default() {
                writeln!(out, "{:>20}  {}", inner.count(), Shown(inner.value()))?;
            }
        }
        Ok(())
    }

    fn hit(&self, out: &mut Out, response: &Response, index: usize) -> Result {
        let hit = &response.hits()[index];
        let rank = self.first_rank().saturating_add(index);
        let score = self.style.faint(format!("{:.3}", hit.score()));
        let document = response
            .document(index)
            .filter(|_| self.reader.stores_documents());
        let snippet = response.snippet(index);
        let location = document.and_then(|document| sync::location(self.reader, document, snippet));
        let name = self
            .style
            .name(Safe(location.as_deref().unwrap_or(hit.id())));
        writeln!(out, "{rank:>2}. {name}  {score}")?;
        if let Some(document) = document {
            if let Some(snippets) = response.snippets(index) {
                snippets
                    .iter()
                    .try_for_each(|snippet| self.snippet(out, snippet))?;
            } else if self.args.fields.is_none() {
                self.title_and_passage(out, document, snippet, location.is_some())?;
            }
            self.chosen_fields(out, document)?;
        }
        if let Some(explanation) = response.explanation(index) {
            self.explanation(out, explanation)?;
        }
        if document.is_some() {
            writeln!(out)?;
        }
        Ok(())
    }

    /// The fields that --fields names, or else those that the hits are sorted by.
    fn chosen_fields(&self, out: &mut Out, document: &Document) -> Result {
        let is_sort_key = |name: &str| {
            let mut keys = self.args.order.sort.iter();
            keys.any(|key| same_name(key.trim_end_matches(":desc").trim_end_matches(":asc"), name))
        };
        for (name, value) in document.fields() {
            if self.args.fields.is_some() || is_sort_key(name) {
                writeln!(
                    out,
                    "    {}: {}",
                    self.style.faint(Safe(name)),
                    Shown(value)
                )?;
            }
        }
        Ok(())
    }

    fn explanation(&self, out: &mut Out, explanation: &Explanation) -> Result {
        for part in explanation.parts() {
            let label = self.style.strong(Safe(part.label()));
            write!(out, "    {:+.3} {label}", part.score())?;
            // A boost has no statistics.
            if part.df() == 0 {
                writeln!(out)?;
                continue;
            }
            let mut inputs = format!(
                "idf {:.3} (df {}), frequency {}, length {} of average {:.1}",
                part.idf(),
                part.df(),
                part.frequency(),
                part.length(),
                part.average_length(),
            );
            if part.boost() != 1.0 {
                inputs += &format!(", boost {}", part.boost());
            }
            writeln!(out, "  {}", self.style.faint(inputs))?;
        }
        Ok(())
    }

    /// The snippet is one of the two, and a field's start is the other.
    fn title_and_passage(
        &self,
        out: &mut Out,
        document: &Document,
        snippet: Option<&Snippet>,
        is_file: bool,
    ) -> Result {
        let texts = || {
            let searched = document
                .fields()
                .filter(|(_, value)| value.kind().is_text());
            searched.filter_map(|(name, value)| Some((name, value.as_str()?)))
        };
        let is_title = |name: &str| same_name(name, "title") || same_name(name, "name");
        // A synced file's name is in its path already.
        let is_shown = |name: &str| name != "name" || !is_file;
        let title = texts().find(|(name, _)| is_title(name) && is_shown(name));
        let snippet = snippet.filter(|snippet| is_shown(snippet.field()));
        let body = texts().find(|(name, _)| !is_title(name) && !self.args.no_snippet);
        for (in_title, text) in [(true, title), (false, body)] {
            match (snippet, text) {
                (Some(snippet), _) if is_title(snippet.field()) == in_title => {
                    self.snippet(out, snippet)?;
                }
                (_, Some((_, text))) => paragraph(out, self.style, 4, &preview(text), &[])?,
                (_, None) => {}
            }
        }
        Ok(())
    }

    fn snippet(&self, out: &mut Out, snippet: &Snippet) -> Result {
        let ellipsis = |has_more| if has_more { "…" } else { "" };
        let before = ellipsis(snippet.has_more_before());
        let after = ellipsis(snippet.has_more_after());
        let shift = |mark: &Range<usize>| mark.start + before.len()..mark.end + before.len();
        let marks: Vec<_> = snippet.ranges().iter().map(shift).collect();
        let text = format!("{before}{}{after}", snippet.text());
        Ok(paragraph(out, self.style, 4, &text, &marks)?)
    }
}

fn preview(text: &str) -> String {
    let Some((end, _)) = text.char_indices().nth(PREVIEW) else {
        return text.to_owned();
    };
    let word_end = text[..end]
        .rfind(char::is_whitespace)
        .filter(|&at| at > end / 2);
    format!("{}…", &text[..word_end.unwrap_or(end)])
}
