//! Fades a score by the age of a document's date.
//!
//! The factor is never above 1, so a bound on a score is one on the faded score too, and pruning
//! stays exact.

use std::time::Duration;

use super::values::FieldValues;
use crate::codec::simd::LANES;
use crate::document::Date;
use crate::error::Result;
use crate::scoring::Score;
use crate::segment::DocId;

/// An older document fades no further. A float could not hold its score, and all the old ones would tie.
const MAX_HALF_LIVES: f64 = 100.0;

#[derive(Clone, Debug)]
pub(crate) struct Decay {
    pub field: String,
    pub half_life: Duration,
    /// The present, unless the options name another.
    pub asked_at: Date,
}

/// A decay in one segment.
pub(super) struct Fading<'a> {
    pub dates: FieldValues<'a>,
    pub half_life: Duration,
    pub now: Date,
}

impl Fading<'_> {
    /// Multiplies the score of each of `docs` by the factor of its latest date, if it has any.
    pub fn apply(&self, docs: &[DocId], scores: &mut [Score]) -> Result<()> {
        let mut latest = [None; LANES];
        self.dates.for_each(docs, |lane, value| {
            latest[lane] = latest[lane].max(value.as_number().and_then(|micros| micros.as_i64()));
        })?;
        for (score, micros) in scores.iter_mut().zip(latest) {
            let age = micros.map_or(0, |micros| self.now.as_micros().saturating_sub(micros));
            let half_lives = age as f64 / 1e6 / self.half_life.as_secs_f64();
            *score *= libm::exp2(-half_lives.clamp(0.0, MAX_HALF_LIVES)) as Score;
        }
        Ok(())
    }
}
