//! A page of hits that are sorted by fields, grouped, or after a cursor.

use super::collation::Collator;
use super::collect::cursor::{Cursor, Order, Position};
use super::collect::{Collector, Entry, Sorted};
use super::context::SegmentContext;
use super::options::{SortBy, SortKey};
use super::scorer::{BooleanScorer, NO_MIN_SCORE};
use super::weight::Weight;
use super::{Search, matches, maxscore, slices};
use crate::error::Result;
use crate::hits::Hit;

const BY_SCORE: &[SortKey] = &[SortKey {
    by: SortBy::Score,
    is_descending: true,
}];

impl<'a> Search<'a> {
    pub(super) fn order(&self) -> Result<Order<'a>> {
        let sort = &self.options.sort;
        Ok(Order {
            keys: if sort.is_empty() { BY_SCORE } else { sort },
            collator: self
                .options
                .locale
                .as_deref()
                .map(Collator::new)
                .transpose()?,
        })
    }

    /// The hits, and the cursor of the next page.
    pub(super) fn ordered_page(&self) -> Result<(Vec<Hit>, Option<String>)> {
        let options = self.options;
        let order = &self.order()?;
        let fingerprint = self.plans.fingerprint;
        let bytes = options
            .after
            .as_deref()
            .map(|text| Cursor::unseal(text, fingerprint))
            .transpose()?;
        let after = bytes
            .as_deref()
            .map(|bytes| Cursor::decode(bytes, order.keys.len()))
            .transpose()?;
        if let Some(now) = after.as_ref().and_then(|after| after.now)
            && options.present() != Some(now)
            && options.decay.is_some()
        {
            let options = &options.clone().now(now);
            return Search { options, ..*self }.ordered_page();
        }
        let end = options.offset.saturating_add(options.limit);
        // One more than the page tells whether another follows.
        let mut entries = self.first_after(order, after.as_ref(), end.saturating_add(1))?;
        let has_more = entries.len() > end;
        entries.truncate(end);
        let page = entries.get(options.offset..).unwrap_or_default();
        let next = page.last().filter(|_| has_more).map(|last| {
            let before = after.as_ref().map_or(0, |after| after.passed);
            let cursor = Cursor {
                position: last.position.clone(),
                passed: before.saturating_add(end),
                now: options.present(),
            };
            cursor.seal(fingerprint)
        });
        let mut scores: Vec<_> = page.iter().map(|entry| entry.score).collect();
        if scores.contains(&None) {
            let addresses: Vec<_> = page.iter().map(|entry| Some(entry.address)).collect();
            scores = self.score_docs(&addresses)?;
        }
        let hit = |(entry, score): (&Entry, Option<_>)| {
            Hit::new(entry.position.id, score.unwrap_or(0.0)).at(entry.address)
        };
        Ok((page.iter().zip(scores).map(hit).collect(), next))
    }

    /// At least `wanted` entries from the cursor on, or all that there are.
    fn first_after<'s>(
        &self,
        order: &'s Order,
        after: Option<&'s Cursor>,
        wanted: usize,
    ) -> Result<Vec<Entry<'s>>>
    where
        'a: 's,
    {
        let (Some(after), Some(_)) = (after, &self.options.group) else {
            return self.first(order, after.map(|after| &after.position), wanted);
        };
        // A group is out if its first hit lies before the cursor, so those hits must be found again.
        let mut keep = after.passed.saturating_add(wanted);
        loop {
            let mut entries = self.first(order, None, keep)?;
            let is_all = entries.len() < keep;
            entries.retain(|entry| entry.position.compare(&after.position, order).is_gt());
            if is_all || entries.len() >= wanted {
                return Ok(entries);
            }
            keep = keep.saturating_mul(2);
        }
    }

    fn first<'s>(
        &self,
        order: &'s Order,
        after: Option<&'s Position>,
        keep: usize,
    ) -> Result<Vec<Entry<'s>>>
    where
        'a: 's,
    {
        let group = self.options.group.as_deref();
        let leads_by_score = order.keys[0].by == SortBy::Score;
        let empty = || Sorted::new(self.corpus, self.options, order, after, keep);
        if order.keys.iter().any(|key| key.by == SortBy::Score) {
            if let Some(ranking) = &self.plans.ranking {
                self.options.validate(&self.corpus.fields)?;
                return ranking.collect(*self, empty)?.finish();
            }
            let collect = |weights: &[Weight]| {
                let mut floor = NO_MIN_SCORE;
                if leads_by_score && group.is_none() && after.is_none() {
                    floor = self.floor(weights, keep)?;
                }
                let mut sorted = empty();
                for weight in weights {
                    slices::drive_alone(weight, &mut sorted, |root, sorted| {
                        maxscore::collect_segment(root, floor, sorted)
                    })?;
                }
                Ok(sorted)
            };
            let sorted = if leads_by_score {
                self.rank(collect)?
            } else {
                collect(&self.weights()?)?
            };
            return sorted.finish();
        }
        let mut sorted = empty();
        for weight in &self.unscored_weights()? {
            for segment in weight.segments() {
                let context = SegmentContext::new(weight, segment)?;
                if let Some(mut root) = BooleanScorer::open(&context, &weight.root)? {
                    sorted.begin_segment(segment)?;
                    if !sorted.walk(&mut root)? {
                        matches::collect_segment(&mut root, &mut sorted)?;
                    }
                }
            }
        }
        sorted.finish()
    }
}
