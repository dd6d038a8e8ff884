//! Verifies that both orders of each column hold exactly the pairs in the attributes.

use std::hash::{BuildHasher, RandomState};

use super::{DocValue, ValueColumn};
use crate::error::Result;
use crate::segment::{DocId, Segment};

/// A sum of hashes, which is the same for the same pairs in any order.
#[derive(Clone, Copy, Default, PartialEq)]
struct Digest(u64);

impl Digest {
    fn add(&mut self, hasher: &RandomState, doc: DocId, value: DocValue) {
        self.0 = self.0.wrapping_add(match value {
            DocValue::Keyword(keyword) => hasher.hash_one((doc, keyword)),
            DocValue::Number(number) => {
                let bits = number.as_f64().to_bits();
                hasher.hash_one((doc, number.as_i64(), number.as_u64(), bits))
            }
        });
    }
}

pub(super) fn check(segment: &Segment) -> Result<()> {
    let hasher = RandomState::new();
    let mut wanted = vec![Digest::default(); segment.summary().fields.len()];
    for doc in 0..segment.documents() {
        segment.attributes(doc, |field, value| {
            if let Some(value) = DocValue::of(value) {
                wanted[field as usize].add(&hasher, doc, value);
            }
        })?;
    }
    for (field, wanted) in (0..).zip(wanted) {
        let found = match segment.doc_values(field)? {
            Some(column) => [by_ordinal(&column, &hasher)?, by_doc(&column, &hasher)?],
            None => [Digest::default(); 2],
        };
        if found != [wanted; 2] {
            let fault = "a field's column differs from the documents' values";
            return Err(segment.pages().damaged(fault));
        }
    }
    Ok(())
}

fn by_ordinal(column: &ValueColumn, hasher: &RandomState) -> Result<Digest> {
    let mut digest = Digest::default();
    let mut previous = None;
    for ordinal in 0..column.distinct() {
        let value = column.value(ordinal)?;
        let pairs = column.pairs_of(ordinal..ordinal + 1)?;
        if pairs.is_empty() || previous.replace(value) >= Some(value) {
            return Err(column.malformed());
        }
        let mut least = 0;
        for pair in pairs {
            let doc = column.doc(pair)?;
            if doc < least {
                return Err(column.malformed());
            }
            least = doc;
            digest.add(hasher, doc, value);
        }
    }
    Ok(digest)
}

fn by_doc(column: &ValueColumn, hasher: &RandomState) -> Result<Digest> {
    let mut digest = Digest::default();
    let mut previous = None;
    column.for_each_by_doc(|doc, ordinal| {
        if previous.replace(doc) == Some(doc) && column.is_single_valued() {
            return Err(column.malformed());
        }
        digest.add(hasher, doc, column.value(ordinal)?);
        Ok(())
    })?;
    Ok(digest)
}
