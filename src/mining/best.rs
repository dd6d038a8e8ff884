//! Keeps the k best documents: by falling score, and then by the bytes of their ids.

use super::Space;
use crate::error::Result;

#[derive(Clone, Copy)]
pub(super) struct Found<'a> {
    pub score: f32,
    pub id: &'a str,
    pub doc: u32,
}

pub(super) struct Best<'a> {
    k: usize,
    found: Vec<Found<'a>>,
    /// No document below this is among the best k. One at it may be, by its id.
    pub floor: f32,
}

impl<'a> Best<'a> {
    pub fn new(k: usize) -> Self {
        Self {
            k,
            found: Vec::new(),
            floor: if k == 0 {
                f32::INFINITY
            } else {
                f32::NEG_INFINITY
            },
        }
    }

    #[inline]
    pub fn offer(&mut self, space: &Space<'a>, doc: u32, score: f32) -> Result<()> {
        if score >= self.floor {
            // Adding 0 turns −0 into 0, which it ties with.
            let (score, id) = (score + 0.0, space.id(doc)?);
            self.found.push(Found { score, id, doc });
            if self.found.len() > self.k.saturating_add(self.k / 2) {
                self.cut();
            }
        }
        Ok(())
    }

    fn cut(&mut self) {
        self.found
            .sort_by(|a, b| b.score.total_cmp(&a.score).then_with(|| a.id.cmp(b.id)));
        self.found.truncate(self.k);
        self.floor = self.found.last().map_or(self.floor, |last| last.score);
    }

    pub fn finish(mut self) -> Vec<Found<'a>> {
        self.cut();
        self.found
    }
}
