//! A request's keys as [`SearchOptions`], or as a TF-IDF weighting.

use super::{Request, fields};
use crate::api::Reader;
use crate::document::FieldKind;
use crate::error::{Error, Result};
use crate::hits::Step;
use crate::mining::Weighting;
use crate::records::message::quoted;
use crate::scoring::Bm25Idf;
use crate::search::SearchOptions;

impl Request {
    pub(super) fn options(&self, reader: &Reader) -> Result<SearchOptions> {
        let mut options = SearchOptions::new()
            .offset(self.offset)
            .feedback(self.feedback);
        options = with(options, self.k, SearchOptions::limit);
        options = self.with_bm25(options, reader)?;
        options = self.with_order(options, reader);
        self.with_aggregations(options, reader)
    }

    fn with_bm25(&self, mut options: SearchOptions, reader: &Reader) -> Result<SearchOptions> {
        options = with(options, self.k1, SearchOptions::k1);
        options = with(options, self.b, SearchOptions::b);
        if self.idf.as_deref() == Some("robertson") {
            options = options.idf(Bm25Idf::Robertson);
        }
        for item in &self.weight {
            let (name, weight) = split_number(item, '=', "weight", "FIELD=WEIGHT")?;
            let found = fields::require(reader, name, FieldKind::is_text, "text");
            if let Some((name, _)) =
                found.map_err(|error| error.and("only those can be weighed"))?
            {
                options = options.weight(name, weight);
            }
        }
        Ok(options)
    }

    fn with_order(&self, mut options: SearchOptions, reader: &Reader) -> SearchOptions {
        let spelt = |name| fields::spelling(reader, name);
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

    fn with_aggregations(
        &self,
        mut options: SearchOptions,
        reader: &Reader,
    ) -> Result<SearchOptions> {
        let spelt = |name| fields::spelling(reader, name);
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
        for item in &self.histogram {
            let malformed = || malformed(item, "histogram", "FIELD=STEP");
            let (name, step) = item.rsplit_once('=').ok_or_else(malformed)?;
            options = options.histogram(spelt(name.trim()), step.trim().parse::<Step>()?);
        }
        Ok(options)
    }

    /// The weighting for the scorer `tfidf`. It refuses the keys of the scorer that is not in use.
    pub(super) fn weighting(&self) -> Result<Option<Weighting>> {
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
            Some(other) => Err(malformed(other, "scorer", "bm25 or tfidf")),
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

/// What comes before the last `mark` of an item of `key`, and the finite number after it.
pub(super) fn split_number<'a>(
    item: &'a str,
    mark: char,
    key: &str,
    form: &str,
) -> Result<(&'a str, f64)> {
    let split = item.rsplit_once(mark).and_then(|(head, number)| {
        let number: f64 = number.trim().parse().ok()?;
        number.is_finite().then_some((head, number))
    });
    split.ok_or_else(|| malformed(item, key, form))
}

fn malformed(item: &str, key: &str, form: &str) -> Error {
    Error::invalid(format!(
        "the {key} {} is not of the form {form}",
        quoted(item)
    ))
}
