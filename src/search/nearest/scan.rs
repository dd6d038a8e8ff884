//! Finds the documents that are nearest to each of several targets, in one pass over the rows.
//!
//! A document is passed over only if its bound is below the k-th best exact score so far. One that
//! will probably enter the top k is scored at once, which raises that score. The others wait until
//! the segment ends, by when most of their bounds have fallen below it, so their floats are never read.

use std::ops::Range;

use crate::cancel::Meter;
use crate::codec::simd::{self, LANES, Lanes, ROWS_AHEAD, Rows, Simd};
use crate::codec::vector::{Centre, Probe, Target, Tile};
use crate::error::Result;
use crate::pool;
use crate::scoring::Score;
use crate::search::collect::{Collector, TopK};
use crate::search::context::SegmentContext;
use crate::search::{Corpus, DocAddress, Search, SegmentOrd, matches, slices};
use crate::segment::DocId;
use crate::segment::sections::vectors::Vectors;

/// The documents that may wait for each target.
const MAX_WAITING: usize = 8192;

/// A thread takes about as long to start as a tenth of this many rows take to scan.
const MIN_SHARED_ROWS: u64 = 20_000;

pub(super) type Scored = Vec<(DocAddress, Score)>;

/// The `k` best matches of `search` for each target, in order, of those that reach its floor.
pub(super) fn nearest(
    search: Search,
    field: &str,
    targets: &[(&Target, Score)],
    k: usize,
) -> Result<Vec<Scored>> {
    let work = search.corpus.documents.saturating_mul(targets.len() as u64);
    let shares = match search.options.threads {
        1 => 1,
        threads => (work / MIN_SHARED_ROWS).clamp(1, pool::thread_count(threads) as u64) as u32,
    };
    if shares == 1 {
        return scan(search, field, targets, k, Share { own: 0, of: 1 });
    }
    let each = |(): &mut (), own| scan(search, field, targets, k, Share { own, of: shares });
    let lists = pool::map(shares as usize, 0..shares, || (), each)?;
    let best = |target: usize| {
        let mut top = TopK::new(search.corpus, k);
        let mut entries = lists.iter().flat_map(|lists| &lists[target]);
        entries.try_for_each(|&(address, score)| top.offer(address, score))?;
        listed(top)
    };
    (0..targets.len()).map(best).collect()
}

fn listed(top: TopK) -> Result<Scored> {
    Ok(top
        .finish()?
        .iter()
        .map(|hit| (hit.address, hit.score))
        .collect())
}

/// One thread's part of each segment.
#[derive(Clone, Copy)]
struct Share {
    own: u32,
    of: u32,
}

impl Share {
    /// It starts at a whole word of a bitmap.
    fn docs(self, documents: u32) -> Range<DocId> {
        let len = documents.div_ceil(self.of).next_multiple_of(64);
        documents.min(self.own * len)..documents.min((self.own + 1) * len)
    }
}

fn scan(
    search: Search,
    field: &str,
    targets: &[(&Target, Score)],
    k: usize,
    share: Share,
) -> Result<Vec<Scored>> {
    let seeker = |&(target, floor)| Seeker {
        target,
        floor,
        top: TopK::new(search.corpus, k),
        probe: None,
        waiting: Vec::new(),
    };
    let mut scan = Scan {
        corpus: search.corpus,
        field,
        meter: &search.options.cancellation.meter(),
        seekers: targets.iter().map(seeker).collect(),
        segment: None,
        docs: Vec::with_capacity(LANES),
        rows: Vec::with_capacity(LANES),
        tile: Tile::new(),
        dots: [[0; LANES]; 4],
    };
    for weight in &search.unscored_weights()? {
        for segment in weight.segments() {
            let mut context = SegmentContext::new(weight, segment)?;
            context.docs = share.docs(context.segment.documents());
            slices::drive_slice(&context, &mut scan, |mut root, scan| {
                matches::collect_segment(&mut root, scan)
            })?;
        }
    }
    scan.seekers
        .into_iter()
        .map(|seeker| listed(seeker.top))
        .collect()
}

struct Scan<'a> {
    corpus: &'a Corpus,
    field: &'a str,
    meter: &'a Meter<'a>,
    seekers: Vec<Seeker<'a>>,
    /// `None` in a segment that has no vectors in the field.
    segment: Option<Segment<'a>>,
    /// The documents and the rows of the tile that is being filled.
    docs: Vec<DocId>,
    rows: Vec<&'a [u8]>,
    tile: Tile,
    /// Its rows' products with up to four probes.
    dots: [Lanes<i32>; 4],
}

#[derive(Clone, Copy)]
struct Segment<'a> {
    ordinal: SegmentOrd,
    vectors: Vectors<'a>,
    meter: &'a Meter<'a>,
    simd: Simd,
}

/// The search for one target.
struct Seeker<'a> {
    target: &'a Target,
    floor: Score,
    top: TopK<'a>,
    /// `None` if every document of this segment must be scored from its floats.
    probe: Option<Probe>,
    /// Documents of this segment, each after its bound.
    waiting: Vec<(Score, DocId)>,
}

impl<'a> Scan<'a> {
    #[inline(always)]
    fn push(&mut self, doc: DocId, row: &'a [u8]) -> Result<()> {
        if self.rows.len() < ROWS_AHEAD {
            simd::prefetch_row(row);
        } else {
            // The products ask for the rest. This much keeps the memory busy until they start.
            simd::prefetch(row, 0);
        }
        self.docs.push(doc);
        self.rows.push(row);
        if self.rows.len() == LANES {
            self.end_tile()
        } else {
            Ok(())
        }
    }

    fn end_tile(&mut self) -> Result<()> {
        let (mut docs, mut rows) = (
            std::mem::take(&mut self.docs),
            std::mem::take(&mut self.rows),
        );
        self.scan_tile(&docs, &rows[..])?;
        docs.clear();
        rows.clear();
        (self.docs, self.rows) = (docs, rows);
        Ok(())
    }

    fn scan_tile(&mut self, docs: &[DocId], rows: impl Rows<'a>) -> Result<()> {
        let Some(segment) = self.segment.filter(|_| !docs.is_empty()) else {
            return Ok(());
        };
        let (tile, dots, mut is_loaded) = (&mut self.tile, &mut self.dots, false);
        for some in self.seekers.chunks_mut(4) {
            segment
                .meter
                .spend(some.len() * docs.len() * segment.vectors.dimension.div_ceil(128))?;
            let weights = |at: usize| Some(&some.get(at)?.probe.as_ref()?.weights[..]);
            if let [Some(a), Some(b), Some(c), Some(d)] = std::array::from_fn(weights) {
                segment.simd.code_dots::<1, 4>(rows, [a, b, c, d], dots);
            } else {
                for (weights, dots) in (0..).map(weights).zip(dots.as_chunks_mut::<1>().0) {
                    weights
                        .into_iter()
                        .for_each(|weights| segment.simd.code_dots::<4, 1>(rows, [weights], dots));
                }
            }
            // By now the rows are in the cache.
            if !std::mem::replace(&mut is_loaded, true) {
                tile.load(rows);
            }
            for (seeker, dots) in some.iter_mut().zip(&*dots) {
                seeker.consider(&segment, docs, tile, dots)?;
            }
        }
        Ok(())
    }
}

impl Collector for Scan<'_> {
    fn begin_segment(&mut self, ordinal: SegmentOrd) -> Result<()> {
        let (meter, simd) = (self.meter, self.corpus.simd);
        let vectors = self.corpus.segment(ordinal).vectors(self.field)?;
        self.segment = vectors.map(|vectors| Segment {
            ordinal,
            vectors,
            meter,
            simd,
        });
        let centre = vectors.and_then(|vectors| Some(Centre::new(vectors.centre?, simd)));
        for seeker in &mut self.seekers {
            seeker.probe = centre
                .as_ref()
                .and_then(|centre| Probe::new(seeker.target, centre));
        }
        Ok(())
    }

    fn collect(&mut self, docs: &[DocId], _: &[Score]) -> Result<()> {
        let Some(segment) = self.segment else {
            return Ok(());
        };
        if segment.vectors.centre.is_none() {
            return (self.seekers.iter_mut())
                .try_for_each(|seeker| seeker.score_all(&segment, docs));
        }
        segment.simd.run(
            #[inline(always)]
            || {
                (segment.vectors).for_each_row(
                    docs,
                    #[inline(always)]
                    |doc, row| self.push(doc, row),
                )
            },
        )
    }

    fn collect_all(&mut self, documents: u32) -> Result<bool> {
        match self.segment {
            None => Ok(true),
            Some(Segment { vectors, .. }) if vectors.centre.is_none() => Ok(false),
            Some(Segment { vectors, simd, .. }) => vectors
                .for_each_batch(simd, documents, |docs, rows| self.scan_tile(docs, rows))
                .map(|()| true),
        }
    }

    fn end_segment(&mut self) -> Result<()> {
        self.end_tile()?;
        let Some(segment) = self.segment else {
            return Ok(());
        };
        (self.seekers.iter_mut()).try_for_each(|seeker| seeker.score_waiting(&segment))
    }
}

impl Seeker<'_> {
    /// No document below this is among the best.
    fn threshold(&self) -> Score {
        self.top.threshold().max(self.floor)
    }

    fn consider(
        &mut self,
        segment: &Segment,
        docs: &[DocId],
        tile: &Tile,
        dots: &Lanes<i32>,
    ) -> Result<()> {
        let Some(probe) = &self.probe else {
            return self.score_all(segment, docs);
        };
        let (bounds, threshold) = (probe.bounds(tile, dots, segment.simd), self.threshold());
        let mut likely = Vec::new();
        simd::for_each_lane(
            segment.simd.at_least(&bounds[..docs.len()], threshold),
            |lane| {
                let (estimate, entry) = (
                    probe.estimate(tile, lane, bounds[lane]),
                    (bounds[lane], docs[lane]),
                );
                if estimate >= threshold {
                    likely.push((estimate, entry));
                } else {
                    self.waiting.push(entry);
                }
            },
        );
        likely.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
        for (estimate, entry) in likely {
            if estimate >= self.threshold() {
                self.score_all(segment, &[entry.1])?;
            } else {
                self.waiting.push(entry);
            }
        }
        if self.waiting.len() >= MAX_WAITING {
            self.drop_beaten()?;
            if self.waiting.len() >= MAX_WAITING / 2 {
                self.score_waiting(segment)?;
            }
        }
        Ok(())
    }

    fn drop_beaten(&mut self) -> Result<()> {
        self.top.tighten()?;
        let threshold = self.threshold();
        self.waiting.retain(|&(bound, _)| bound >= threshold);
        Ok(())
    }

    fn score_waiting(&mut self, segment: &Segment) -> Result<()> {
        self.drop_beaten()?;
        self.waiting.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        while let Some((bound, doc)) = self.waiting.pop() {
            if bound >= self.threshold() {
                if let Some(&(_, next)) = self.waiting.last() {
                    segment
                        .vectors
                        .get(next)?
                        .into_iter()
                        .for_each(|next| simd::prefetch_row(zerocopy::IntoBytes::as_bytes(next)));
                }
                self.score_all(segment, &[doc])?;
            }
        }
        Ok(())
    }

    fn score_all(&mut self, segment: &Segment, docs: &[DocId]) -> Result<()> {
        for &doc in docs {
            segment.meter.spend(segment.vectors.dimension.div_ceil(8))?;
            let score = segment
                .vectors
                .get(doc)?
                .map(|vector| self.target.similarity(vector, segment.simd));
            if let Some(score) = score.filter(|&score| score >= self.floor) {
                self.top.offer(
                    DocAddress {
                        segment: segment.ordinal,
                        doc,
                    },
                    score,
                )?;
            }
        }
        Ok(())
    }
}
