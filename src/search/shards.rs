//! One shard's results in a form that loses nothing, and the merging of all shards' into one page.
//!
//! A hit of the page is among its own shard's first as many. That holds for groups too, since a
//! group's best hit leads that group in its shard. Facets come whole, as a value that is rare in one
//! shard may be among the commonest of all.

use std::cmp::{Ordering, Reverse};
use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::collect::cursor::{Cursor, Order};
use super::collect::{Collector, ExactSum, Sorted, check_buckets};
use super::{Search, SearchOptions};
use crate::document::{Date, Number, Value};
use crate::error::{Error, Result};
use crate::hits::{Bucket, FieldStats, Hit, Results, Sides};
use crate::segment::sections::doc_values::DocValue;

/// Scores are bits and numbers are text, so that no format can round them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Part {
    hits: Vec<PartHit>,
    /// Whether the shard has no hits after these.
    is_all: bool,
    total: Option<u64>,
    facets: Vec<(String, Vec<Count>)>,
    histograms: Vec<(String, Vec<Count>)>,
    stats: Vec<(String, Totals)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct PartHit {
    id: String,
    score: u32,
    sides: Option<[Option<u32>; 2]>,
    /// Its place in the order, if that is more than the scores'.
    cursor: Option<String>,
    group: Option<Scalar>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Count(Scalar, u64, Option<Vec<Count>>);

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Totals {
    count: u64,
    extremes: Vec<Scalar>,
    /// `None` for dates.
    sum: Option<Vec<(usize, i128)>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Scalar {
    Keyword(String),
    Number(String),
    Date(i64),
}

/// The shard that has a hit of the merged page, and the hit's position there.
pub(crate) type Origin = (usize, usize);

fn mismatch() -> Error {
    Error::invalid("the shards' results are not those of one search")
}

impl Scalar {
    fn of(value: &Value) -> Self {
        match value {
            Value::Number(number) => Self::Number(number.to_string()),
            Value::Date(date) => Self::Date(date.as_micros()),
            other => Self::Keyword(other.as_str().unwrap_or_default().to_owned()),
        }
    }

    fn key(&self) -> Result<DocValue<'_>> {
        Ok(match self {
            Self::Keyword(keyword) => DocValue::Keyword(keyword),
            Self::Number(text) => DocValue::number(text.parse().map_err(|_| mismatch())?),
            Self::Date(micros) => DocValue::Number(Number::from(*micros)),
        })
    }

    fn value(&self) -> Result<Value> {
        Ok(match (self, self.key()?) {
            (Self::Date(micros), _) => Value::Date(Date::from_micros(*micros)),
            (_, DocValue::Number(number)) => Value::Number(number),
            (_, DocValue::Keyword(keyword)) => Value::Keyword(keyword.to_owned()),
        })
    }
}

fn counts(buckets: &[Bucket]) -> Vec<Count> {
    let count = |bucket: &Bucket| {
        Count(
            Scalar::of(&bucket.value),
            bucket.count,
            bucket.facet().map(counts),
        )
    };
    buckets.iter().map(count).collect()
}

impl Search<'_> {
    /// The bytes of the cursor that the search starts after.
    fn cursor_bytes(&self) -> Result<Option<Vec<u8>>> {
        let after = self.options.after.as_deref();
        (after.map(|text| Cursor::unseal(text, self.plans.fingerprint))).transpose()
    }

    /// The shard's results, with all the hits that the merged page could take.
    pub fn part(&self) -> Result<(Results, Part)> {
        let order = self.order()?;
        let bytes = self.cursor_bytes()?;
        let after = bytes
            .as_deref()
            .map(|bytes| Cursor::decode(bytes, order.keys.len()))
            .transpose()?;
        let mut options = self.options.clone().offset(0).facet_limit(usize::MAX);
        options.limit = self.options.offset.saturating_add(self.options.limit);
        options.now = after.as_ref().and_then(|after| after.now).or(options.now);
        // A group is out if another shard has a hit of it before the cursor, so all start again.
        if let (Some(after), Some(_)) = (&after, &options.group) {
            options.limit = options.limit.saturating_add(after.passed);
            options.after = None;
        }
        // One more than the page tells whether another follows.
        options.limit = options.limit.saturating_add(options.is_ordered().into());
        let search = Search {
            options: &options,
            ..*self
        };
        let results = search.results()?;

        let mut hits = Vec::from_iter(results.hits.iter().enumerate().map(|(at, hit)| {
            PartHit {
                id: hit.id().to_owned(),
                score: hit.score().to_bits(),
                sides: (results.sides.get(at))
                    .map(|sides| [sides.text, sides.vector].map(|side| side.map(f32::to_bits))),
                cursor: None,
                group: None,
            }
        }));
        if options.is_ordered() {
            search.place(&results.hits, &order, &mut hits)?;
        }
        let by_field = |all: &[(String, Vec<Bucket>)]| {
            Vec::from_iter(
                all.iter()
                    .map(|(field, buckets)| (field.clone(), counts(buckets))),
            )
        };
        let stats = results.stats.iter().map(|(field, stats)| {
            let extremes = stats.min.iter().chain(&stats.max).map(Scalar::of).collect();
            (
                field.clone(),
                Totals {
                    count: stats.count,
                    extremes,
                    sum: stats.exact_sum.clone(),
                },
            )
        });
        let part = Part {
            hits,
            is_all: results.next.is_none(),
            total: results.total,
            facets: by_field(&results.facets),
            histograms: by_field(&results.histograms),
            stats: stats.collect(),
        };
        Ok((results, part))
    }

    /// Gives each hit its cursor and its group, by sorting the hits once more.
    fn place(&self, hits: &[Hit], order: &Order, placed: &mut [PartHit]) -> Result<()> {
        let mut found = Vec::from_iter(
            hits.iter()
                .filter_map(|hit| Some((hit.address?, hit.score()))),
        );
        found.sort_unstable_by_key(|&(address, _)| address);
        let mut sorted = Sorted::new(self.corpus, self.options, order, None, hits.len() + 1);
        for segment in found.chunk_by(|a, b| a.0.segment == b.0.segment) {
            sorted.begin_segment(segment[0].0.segment)?;
            for &(address, score) in segment {
                sorted.collect(&[address.doc], &[score])?;
            }
        }
        for (hit, entry) in placed.iter_mut().zip(sorted.finish()?) {
            hit.group = entry.group.map(|group| match group.composed() {
                (Some(DocValue::Number(number)), _) => Scalar::Number(number.to_string()),
                (_, keyword) => Scalar::Keyword(keyword.into_owned()),
            });
            let cursor = Cursor {
                position: entry.position,
                passed: 0,
                now: self.options.present(),
            };
            hit.cursor = Some(cursor.seal(self.plans.fingerprint));
        }
        Ok(())
    }

    /// The results of one index with all the shards' documents, and where each hit is.
    pub fn merge(&self, parts: &[&Part]) -> Result<(Results, Vec<Origin>)> {
        let options = self.options;
        let mut results = Results::default();
        let origins = if options.is_ordered() {
            self.ordered_origins(parts, &mut results.next)?
        } else {
            let mut hits = Vec::from_iter(each_hit(parts));
            hits.sort_by(|(_, a), (_, b)| {
                let by_score = f32::from_bits(b.score).partial_cmp(&f32::from_bits(a.score));
                by_score
                    .unwrap_or(Ordering::Equal)
                    .then_with(|| a.id.cmp(&b.id))
            });
            let page = hits.into_iter().skip(options.offset).take(options.limit);
            page.map(|(origin, _)| origin).collect()
        };
        for &(shard, at) in &origins {
            let hit = &parts[shard].hits[at];
            results
                .hits
                .push(Hit::new(&hit.id, f32::from_bits(hit.score)));
            let sides = hit
                .sides
                .map(|sides| sides.map(|side| side.map(f32::from_bits)));
            results
                .sides
                .extend(sides.map(|[text, vector]| Sides { text, vector }));
        }
        results.total = parts.iter().map(|part| part.total).sum();
        for (field, lists) in by_field(parts, |part| &part.facets)? {
            results.facets.push((field, commonest(&lists, options)?));
        }
        for (field, lists) in by_field(parts, |part| &part.histograms)? {
            let buckets = added_up(&lists, options)?;
            check_buckets(buckets.len())?;
            results.histograms.push((field, buckets));
        }
        for (field, totals) in by_field(parts, |part| &part.stats)? {
            results.stats.push((field, field_stats(&totals)?));
        }
        Ok((results, origins))
    }

    fn ordered_origins(&self, parts: &[&Part], next: &mut Option<String>) -> Result<Vec<Origin>> {
        let (options, order, fingerprint) = (self.options, self.order()?, self.plans.fingerprint);
        let decode = |bytes| Cursor::decode(bytes, order.keys.len());
        let bytes = self.cursor_bytes()?;
        let after = bytes.as_deref().map(decode).transpose()?;
        let sealed = each_hit(parts)
            .map(|(_, hit)| Cursor::unseal(hit.cursor.as_ref().ok_or_else(mismatch)?, fingerprint));
        let sealed = sealed.collect::<Result<Vec<_>>>()?;
        let mut entries = Vec::new();
        for ((origin, hit), bytes) in each_hit(parts).zip(&sealed) {
            entries.push((
                decode(bytes)?,
                hit.group.as_ref().map(Scalar::key).transpose()?,
                origin,
            ));
        }
        entries.sort_by(|a, b| a.0.position.compare(&b.0.position, &order));
        // The order is certain only up to the first place at which a shard's hits were cut off.
        let is_cut = |&(_, _, (shard, at)): &(_, _, Origin)| {
            !parts[shard].is_all && at + 1 == parts[shard].hits.len()
        };
        let cut = entries.iter().position(is_cut);
        entries.truncate(cut.map_or(usize::MAX, |last| last + 1));
        let mut seen = BTreeSet::new();
        entries.retain(|(cursor, group, _)| {
            group.is_none_or(|group| seen.insert(group))
                && (after.as_ref())
                    .is_none_or(|after| cursor.position.compare(&after.position, &order).is_gt())
        });
        let end = options.offset.saturating_add(options.limit);
        if cut.is_some() && entries.len() <= end {
            return Err(Error::invalid(
                "this cursor is from other documents; start again from the first page",
            ));
        }
        let has_more = entries.len() > end;
        entries.truncate(end);
        let page = entries.get_mut(options.offset..).unwrap_or_default();
        if let Some((last, ..)) = page.last_mut().filter(|_| has_more) {
            last.passed = after.map_or(0, |after| after.passed).saturating_add(end);
            *next = Some(last.seal(fingerprint));
        }
        Ok(page.iter().map(|&(_, _, origin)| origin).collect())
    }
}

fn each_hit<'p>(parts: &[&'p Part]) -> impl Iterator<Item = (Origin, &'p PartHit)> {
    let shards = parts.iter().enumerate();
    shards.flat_map(|(shard, part)| {
        (part.hits.iter().enumerate()).map(move |(at, hit)| ((shard, at), hit))
    })
}

/// Each field of `member`, with what every shard has for it.
fn by_field<'p, T>(
    parts: &[&'p Part],
    member: impl Fn(&'p Part) -> &'p Vec<(String, T)>,
) -> Result<Vec<(String, Vec<&'p T>)>> {
    let fields = member(parts.first().ok_or_else(mismatch)?)
        .iter()
        .enumerate();
    let gathered = fields.map(|(at, (field, _))| {
        let own = |&part: &&'p Part| {
            member(part)
                .get(at)
                .filter(|(own, _)| own == field)
                .map(|(_, value)| value)
        };
        let values = parts.iter().map(own).collect::<Option<_>>();
        Ok((field.clone(), values.ok_or_else(mismatch)?))
    });
    gathered.collect()
}

/// In the order of their values.
fn added_up(lists: &[&Vec<Count>], options: &SearchOptions) -> Result<Vec<Bucket>> {
    let mut alike = BTreeMap::<_, Vec<&Count>>::new();
    for count in lists.iter().copied().flatten() {
        alike.entry(count.0.key()?).or_default().push(count);
    }
    let buckets = alike.into_values().map(|counts| {
        let facets: Option<Vec<_>> = counts.iter().map(|count| count.2.as_ref()).collect();
        Ok(Bucket {
            value: counts[0].0.value()?,
            count: counts
                .iter()
                .fold(0, |sum: u64, count| sum.saturating_add(count.1)),
            facet: facets
                .map(|facets| commonest(&facets, options))
                .transpose()?,
        })
    });
    buckets.collect()
}

fn commonest(lists: &[&Vec<Count>], options: &SearchOptions) -> Result<Vec<Bucket>> {
    let mut buckets = added_up(lists, options)?;
    // Stable, so equal counts stay in the order of their values.
    buckets.sort_by_key(|bucket| Reverse(bucket.count));
    buckets.truncate(options.facet_limit);
    Ok(buckets)
}

fn field_stats(all: &[&Totals]) -> Result<FieldStats> {
    let mut sum = ExactSum::default();
    let mut extremes = BTreeMap::new();
    for totals in all {
        sum.add_parts(totals.sum.as_deref().unwrap_or_default());
        for extreme in &totals.extremes {
            extremes.insert(extreme.key()?, extreme.value()?);
        }
    }
    let has_sum = all.iter().all(|totals| totals.sum.is_some());
    Ok(FieldStats {
        count: all
            .iter()
            .fold(0, |sum: u64, totals| sum.saturating_add(totals.count)),
        min: extremes.values().next().cloned(),
        max: extremes.values().next_back().cloned(),
        exact_sum: has_sum.then(|| sum.parts()),
        sum: sum.finish().filter(|_| has_sum),
    })
}
