//! The live documents that a search sees, and their statistics.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::codec::simd::Simd;
use crate::commit::manifest::Fields;
use crate::document::FieldKind;
use crate::error::Result;
use crate::query::plan::Vocabulary;
use crate::segment::{LiveSegment, lookups, union};

/// The segments of one snapshot, or of several that are searched as one.
pub(crate) struct Corpus {
    /// The largest first, since it gives the best threshold for the rest.
    pub segments: Vec<LiveSegment>,
    pub fields: Fields,
    pub documents: u64,
    pub tokens: u64,
    pub field_tokens: BTreeMap<String, u64>,
    pub simd: Simd,
}

impl Corpus {
    pub fn new(mut segments: Vec<LiveSegment>, fields: Fields) -> Self {
        segments.sort_by_key(|segment| Reverse(segment.live_documents()));
        let (mut field_tokens, mut tokens) = (BTreeMap::<String, u64>::new(), 0_u64);
        for segment in &segments {
            for (field, live) in segment
                .summary()
                .fields
                .iter()
                .zip(segment.live_field_tokens())
            {
                let total = field_tokens.entry(field.name.clone()).or_default();
                *total = total.saturating_add(live);
                tokens = tokens.saturating_add(live);
            }
        }
        Self {
            documents: segments
                .iter()
                .map(|segment| u64::from(segment.live_documents()))
                .sum(),
            segments,
            fields,
            tokens,
            field_tokens,
            simd: Simd::detect(),
        }
    }

    /// The place in `segments`, and the number there, of the live document that has `id`.
    pub fn find(&self, id: &str) -> Result<Option<(usize, u32)>> {
        for (at, segment) in self.segments.iter().enumerate() {
            if let Some(doc) = segment.find(id)? {
                return Ok(Some((at, doc)));
            }
        }
        Ok(None)
    }

    /// For each term, the offset of its list in each segment.
    pub fn locate_all(&self, terms: &[&str]) -> Result<Vec<Option<u64>>> {
        let dictionaries = self.segments.iter().map(|segment| segment.terms());
        lookups::get_all(&dictionaries.collect::<Result<Vec<_>>>()?, terms)
    }

    /// The live df of the term whose offsets come first in `offsets`.
    pub fn live_df_at(&self, offsets: &[Option<u64>]) -> Result<u64> {
        let each = self.segments.iter().zip(offsets);
        each.map(|(segment, offset)| {
            offset.map_or(Ok(0), |offset| segment.live_df(offset).map(u64::from))
        })
        .sum()
    }

    /// Appends the offset of the term's list in each segment, and gives its live df.
    pub fn locate(&self, term: &str, offsets: &mut Vec<Option<u64>>) -> Result<u64> {
        let found = self.locate_all(&[term])?;
        offsets.extend(&found);
        self.live_df_at(&found)
    }

    /// The mean length of a document, where a token counts as its field's weight or else as 1.
    pub fn average_length(&self, weights: &BTreeMap<String, f64>) -> f64 {
        let (mut plain, mut weighted) = (self.tokens, 0.0);
        for (field, weight) in weights {
            let tokens = self.field_tokens.get(field).copied().unwrap_or(0);
            plain = plain.saturating_sub(tokens);
            weighted += weight * tokens as f64;
        }
        (plain as f64 + weighted) / self.documents.max(1) as f64
    }
}

impl Vocabulary for Corpus {
    fn field_kind(&self, field: &str) -> Option<FieldKind> {
        self.fields.get(field).copied()
    }

    fn field_names(&self) -> Vec<String> {
        self.fields.keys().cloned().collect()
    }

    fn live_df(&self, term: &str) -> Result<u64> {
        self.locate(term, &mut Vec::new())
    }

    fn matching<A: fst::Automaton>(
        &self,
        automaton: &A,
        visit: &mut dyn FnMut(&str, u64),
    ) -> Result<()> {
        let dictionaries = self.segments.iter().map(|segment| segment.terms());
        union::for_each_match(
            &dictionaries.collect::<Result<Vec<_>>>()?,
            automaton,
            |key, holders| {
                let mut df = 0;
                for holder in holders {
                    df += u64::from(self.segments[holder.source].live_df(holder.value)?);
                }
                match str::from_utf8(key) {
                    Ok(term) if df > 0 => visit(term, df),
                    Ok(_) => {}
                    Err(_) => {
                        return Err(self.segments[holders[0].source]
                            .pages()
                            .damaged("a term is not UTF-8"));
                    }
                }
                Ok(())
            },
        )
    }
}
