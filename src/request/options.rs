//! What a request's keys do: to the query's words, as [`SearchOptions`], or as a TF-IDF weighting.

use super::Request;
use super::fields::Fields;
use crate::api::Reader;
use crate::document::FieldKind;
use crate::error::{Error, Result};
use crate::mining::Weighting;
use crate::query::Query;
use crate::records::message::quoted;
use crate::scoring::Bm25Idf;
use crate::search::SearchOptions;

impl Request {
    /// The query for the words of `text`.
    pub(super) fn words(&self, text: &str) -> Result<Query> {
        let mut query = if self.syntax {
            Query::parse(text)?
        } else {
            Query::text(text)
        };
        if self.all {
            query = query.all_words();
        }
        if self.prefix {
            query = query.as_you_type();
        }
        if self.fuzzy {
            query = query.with_typos();
        }
        Ok(query)
    }

    /// `query` with the keys that change its scores and not its matches.
    pub(super) fn boosted(&self, mut query: Query, reader: &Reader) -> Result<Query> {
        for (filter, score) in &self.boost {
            query = query.should(filter.query(reader)?.constant_score(*score));
        }
        for (field, weight) in &self.boost_by {
            query = query.boost_by(reader.spelling(field), *weight);
        }
        Ok(query)
    }

    pub(super) fn options(&self, reader: &Reader) -> Result<SearchOptions> {
        let mut options = SearchOptions::new()
            .offset(self.offset)
            .feedback(self.feedback);
        options = with(options, self.k, SearchOptions::limit);
        options = with(options, self.threads, SearchOptions::threads);
        options = self.with_bm25(options, reader)?;
        options = self.with_order(options, reader);
        Ok(self.with_aggregations(options, reader))
    }

    fn with_bm25(&self, mut options: SearchOptions, reader: &Reader) -> Result<SearchOptions> {
        options = with(options, self.k1, SearchOptions::k1);
        options = with(options, self.b, SearchOptions::b);
        if self.idf.as_deref() == Some("robertson") {
            options = options.idf(Bm25Idf::Robertson);
        }
        for (name, weight) in &self.weight {
            let found = reader.require(name, FieldKind::is_text, "text");
            if let Some((name, _)) =
                found.map_err(|error| Error::invalid(format!("`weight`: {error}")))?
            {
                options = options.weight(name, *weight);
            }
        }
        Ok(options)
    }

    fn with_order(&self, mut options: SearchOptions, reader: &Reader) -> SearchOptions {
        let spelt = |name| reader.spelling(name);
        for key in &self.sort {
            options = match key.rsplit_once(':') {
                _ if matches!(&**key, "_score" | "_score:desc") => options.sort_by_score(),
                Some((name, "desc")) => options.sort_descending(spelt(name)),
                Some((name, "asc")) => options.sort(spelt(name)),
                _ => options.sort(spelt(key)),
            };
        }
        options = with(options, self.after.as_deref(), SearchOptions::after);
        with(
            options,
            self.group.as_deref().map(spelt),
            SearchOptions::group,
        )
    }

    fn with_aggregations(&self, mut options: SearchOptions, reader: &Reader) -> SearchOptions {
        let spelt = |name| reader.spelling(name);
        options = options.total(self.total || self.count);
        options = with(options, self.facet_limit, SearchOptions::facet_limit);
        for name in &self.facet {
            options = options.facet(spelt(name));
        }
        for name in &self.facet_unfiltered {
            options = options.facet_unfiltered(spelt(name));
        }
        for name in &self.stats {
            options = options.stats(spelt(name));
        }
        for (name, step) in &self.histogram {
            options = options.histogram(spelt(name), *step);
        }
        options
    }

    /// The weighting for the scorer `tfidf`. It refuses the keys of the scorer that is not in use.
    pub(crate) fn weighting(&self) -> Result<Option<Weighting>> {
        let mut weighting = Weighting::new();
        weighting = with(weighting, parsed(&self.tf)?, Weighting::tf);
        weighting = with(weighting, parsed(&self.norm)?, Weighting::norm);
        weighting = with(weighting, self.slope, Weighting::slope);
        weighting = with(weighting, self.log_base, Weighting::log_base);
        weighting = with(weighting, self.min_df, Weighting::min_df);
        weighting = with(weighting, self.max_df, Weighting::max_df);
        weighting = with(weighting, self.max_features, Weighting::max_features);
        match self.scorer.as_deref() {
            Some("tfidf") => {
                self.check_suits_tfidf()?;
                Ok(Some(with(weighting, parsed(&self.idf)?, Weighting::idf)))
            }
            None | Some("bm25") => {
                let has_bm25_idf =
                    matches!(self.idf.as_deref(), None | Some("positive" | "robertson"));
                if weighting != Weighting::new() || !has_bm25_idf {
                    let message = "a weighting needs the scorer tfidf; bm25 takes only the idf positive or robertson";
                    return Err(Error::invalid(message));
                }
                Ok(None)
            }
            Some(other) => Err(Error::invalid(format!(
                "the scorer must be bm25 or tfidf, not {}",
                quoted(other)
            ))),
        }
    }

    fn check_suits_tfidf(&self) -> Result<()> {
        let tunes_bm25 = self.k1.is_some() || self.b.is_some() || !self.weight.is_empty();
        if tunes_bm25 || self.explain || self.feedback || self.orders() {
            return Err(Error::invalid(
                "the scorer tfidf takes no k1, b, weight, explain, feedback, boost, sort, after or group",
            ));
        }
        Ok(())
    }
}

/// Calls a builder's `setter` if there is a value.
fn with<B, T>(builder: B, value: Option<T>, setter: impl FnOnce(B, T) -> B) -> B {
    match value {
        Some(value) => setter(builder, value),
        None => builder,
    }
}

fn parsed<T: std::str::FromStr<Err = Error>>(name: &Option<String>) -> Result<Option<T>> {
    name.as_deref().map(str::parse).transpose()
}
