//! What a request's keys do: to the query's words, as [`SearchOptions`], or as a TF-IDF weighting.

use std::time::Duration;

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
        query = self.time_zone.iter().fold(query, Query::time_zone);
        let Some(least) = self.min_match.as_deref().map(str::trim) else {
            return Ok(query);
        };
        let narrowed = match least.strip_suffix('%') {
            Some(share) => (share.parse().ok().filter(|&share| share <= 100))
                .map(|share| query.min_match_percent(share)),
            None => least.parse().ok().map(|words| query.min_match(words)),
        };
        narrowed.ok_or_else(|| {
            let least = quoted(least);
            Error::invalid(format!(
                "`min_match` is a number of words, or a share up to 100%, not {least}"
            ))
        })
    }

    /// `query` with the keys that change its scores and not its matches.
    pub(super) fn boosted(&self, mut query: Query, reader: &Reader) -> Result<Query> {
        for (filter, score) in &self.boost {
            query = query.should(
                filter
                    .query_in(reader, &self.zone())?
                    .constant_score(*score),
            );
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
        options = self.with_decay(options, reader)?;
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

    fn with_decay(&self, mut options: SearchOptions, reader: &Reader) -> Result<SearchOptions> {
        if let Some(now) = &self.now {
            options = options.now(*self.zone().instants(now.trim())?.start());
        }
        match &self.decay[..] {
            [] => Ok(options),
            [(field, span)] => Ok(options.decay(reader.spelling(field), half_life(span)?)),
            _ => Err(Error::invalid("a search takes one `decay`")),
        }
    }

    fn with_order(&self, mut options: SearchOptions, reader: &Reader) -> SearchOptions {
        let spelt = |name: &str| reader.spelling(name).to_owned();
        for key in &self.sort {
            let (name, is_descending) = match key.rsplit_once(':') {
                Some((name, order @ ("asc" | "desc"))) => (name, order == "desc"),
                _ => (&**key, false),
            };
            // A field that is called `id` and can be sorted comes before the ids themselves.
            let is_sortable = |(_, kind): (_, FieldKind)| kind.is_keyword() || kind.is_numeric();
            let is_id = matches!(&*name.to_lowercase(), "id" | "_id")
                && !reader.find(name).is_some_and(is_sortable);
            options = match (is_id, is_descending) {
                _ if matches!(&**key, "_score" | "_score:desc") => options.sort_by_score(),
                (true, false) => options.sort_by_id(),
                (true, true) => options.sort_by_id_descending(),
                (false, false) => options.sort(spelt(name)),
                (false, true) => options.sort_descending(spelt(name)),
            };
        }
        options = with(options, self.collate.as_deref(), SearchOptions::collate);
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
        with(
            options.time_zone(self.zone()),
            self.histogram_by.as_ref().map(|name| reader.spelling(name)),
            SearchOptions::histogram_by,
        )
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
        if tunes_bm25 || self.explain || self.feedback || self.orders() || !self.decay.is_empty() {
            return Err(Error::invalid(
                "the scorer tfidf takes no k1, b, weight, explain, feedback, boost, decay, sort, after or group",
            ));
        }
        Ok(())
    }
}

/// Reads a number with a unit, such as `12h`.
fn half_life(text: &str) -> Result<Duration> {
    const DAY: f64 = 86_400.0;
    let units = [
        ("s", 1.0),
        ("m", 60.0),
        ("h", 3600.0),
        ("d", DAY),
        ("w", 7.0 * DAY),
        ("y", 365.25 * DAY),
    ];
    let read = |(unit, seconds): (&str, f64)| {
        let amount: f64 = text.strip_suffix(unit)?.trim_end().parse().ok()?;
        Duration::try_from_secs_f64(amount * seconds).ok()
    };
    units.into_iter().find_map(read).ok_or_else(|| {
        let text = quoted(text);
        Error::invalid(format!(
            "a half-life is a number with s, m, h, d, w or y, such as 30d, not {text}"
        ))
    })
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
