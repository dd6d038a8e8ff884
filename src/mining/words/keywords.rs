//! The heaviest words of a text.

use super::{Keyword, Word, WordCounts, keep_best};
use crate::error::Result;
use crate::mining::vector::Counts;
use crate::mining::{Space, Subject};
use crate::query::Query;
use crate::search::{self, SearchOptions};

impl Space<'_> {
    pub fn keywords(&self, subject: Subject, k: usize) -> Result<Vec<Keyword>> {
        let document = self.text(subject, "keywords")?;
        let mut words = WordCounts::new(self);
        document
            .texts()
            .for_each(|(_, text)| words.read(text, drop));
        // A word that no document has is the rarest there is, so here it counts as in one.
        let counts = Counts::of_document(self.analyzer, &document, None);
        let (_, scale) = counts.weigh(self.weighting(), self.pivot()?, |term| {
            let idf = self.selected_idf(term, self.corpus.live_df(term)?.max(1))?;
            Ok(idf.map(|idf| ((), idf)))
        })?;
        let mut keywords = Vec::new();
        for word in words.finish() {
            if let Some(weight) = self.unscaled_weight(&word)? {
                keywords.push(Keyword {
                    word: word.spelling,
                    weight: (weight * scale) as f32 + 0.0,
                });
            }
        }
        keep_best(&mut keywords, k);
        Ok(keywords)
    }

    /// `None` if the word is not selected. One of several bigrams is selected if they all are.
    pub(super) fn unscaled_weight(&self, word: &Word) -> Result<Option<f64>> {
        self.job.check_cancelled()?;
        let df = match &word.terms[..] {
            [term] => self.corpus.live_df(term)?,
            _ => {
                let options = SearchOptions::new();
                let phrase = Query::phrase(&word.spelling);
                let plans = search::plan(self.corpus, self.analyzer, &phrase, &options)?;
                search::count(self.corpus, &plans, &options)?
            }
        };
        let idfs = word
            .terms
            .iter()
            .map(|term| self.selected_idf(term, df.max(1)));
        let idfs = idfs.collect::<Result<Option<Vec<_>>>>()?;
        Ok(idfs.map(|idfs| self.weighting().damped(word.count) * idfs[0]))
    }
}
