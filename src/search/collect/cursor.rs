//! A place in a sorted order, and the text that stands for it from one page to the next.
//!
//! A cursor holds values and an id, never a document's number, so it outlives commits and merges.

use std::cmp::Ordering;

use crate::codec::varint::{self, Input};
use crate::document::Date;
use crate::error::{Error, Result};
use crate::query::Query;
use crate::search::SearchOptions;
use crate::search::collation::Collator;
use crate::search::options::{SortBy, SortKey};
use crate::segment::sections::doc_values::DocValue;

/// A document's value for each sort key, and its id.
#[derive(Clone, Default)]
pub(in crate::search) struct Position<'a> {
    pub values: Vec<Option<DocValue<'a>>>,
    pub id: &'a str,
}

/// The order of a sorted search.
pub(in crate::search) struct Order<'a> {
    /// At least one.
    pub keys: &'a [SortKey],
    pub collator: Option<Collator>,
}

impl Order<'_> {
    /// Ascending, for the values of a field.
    pub fn compare(&self, a: &DocValue, b: &DocValue) -> Ordering {
        match (&self.collator, a, b) {
            (Some(collator), DocValue::Keyword(a), DocValue::Keyword(b)) => collator.compare(a, b),
            _ => a.cmp(b),
        }
    }
}

impl Position<'_> {
    pub fn compare(&self, other: &Position, order: &Order) -> Ordering {
        self.compare_values(other, order)
            .then_with(|| self.id.cmp(other.id))
    }

    pub fn compare_values(&self, other: &Position, order: &Order) -> Ordering {
        let pairs = self.values.iter().zip(&other.values).zip(order.keys);
        let mut orders = pairs.map(|(pair, key)| match pair {
            (Some(own), Some(other)) => {
                let ascending = if key.by == SortBy::Id {
                    own.cmp(other)
                } else {
                    order.compare(own, other)
                };
                if key.is_descending {
                    ascending.reverse()
                } else {
                    ascending
                }
            }
            (own, other) => own.is_none().cmp(&other.is_none()),
        });
        orders
            .find(|order| order.is_ne())
            .unwrap_or(Ordering::Equal)
    }
}

/// The last hit of a page.
pub(in crate::search) struct Cursor<'a> {
    pub position: Position<'a>,
    /// The hits up to and with this one.
    pub passed: usize,
    /// The present that the scores faded to, if they did.
    pub now: Option<Date>,
}

/// A checksum of all that decides the order of the hits, or 0 if the search has no use for one.
pub(in crate::search) fn fingerprint(query: &Query, options: &SearchOptions) -> u32 {
    if !options.is_ordered() {
        return 0;
    }
    let SearchOptions {
        sort,
        group,
        bm25,
        weights,
        locale,
        ..
    } = options;
    let decay = (options.decay.as_ref()).map(|decay| (&decay.field, decay.half_life));
    crc32fast::hash(
        format!("{query}{sort:?}{group:?}{bm25:?}{weights:?}{locale:?}{decay:?}").as_bytes(),
    )
}

fn checksum(bytes: &[u8], fingerprint: u32) -> [u8; 4] {
    let mut hasher = crc32fast::Hasher::new_with_initial(fingerprint);
    hasher.update(bytes);
    hasher.finalize().to_le_bytes()
}

fn refusal() -> Error {
    Error::invalid(
        "this cursor is not from the same query and sort, or is cut short; start again from the first page",
    )
}

impl<'a> Cursor<'a> {
    /// Hex digits, which need no escaping anywhere.
    pub fn seal(&self, fingerprint: u32) -> String {
        let mut bytes = Vec::new();
        varint::put(&mut bytes, self.passed as u64);
        varint::put_bytes(&mut bytes, self.position.id.as_bytes());
        for value in &self.position.values {
            let (tag, text) = match value {
                None => (0, String::new()),
                Some(DocValue::Number(number)) => (1, number.to_string()),
                Some(DocValue::Keyword(keyword)) => (2, (*keyword).to_owned()),
            };
            bytes.push(tag);
            varint::put_bytes(&mut bytes, text.as_bytes());
        }
        bytes.extend(
            self.now
                .iter()
                .flat_map(|now| now.as_micros().to_le_bytes()),
        );
        bytes.extend(checksum(&bytes, fingerprint));
        bytes.iter().map(|byte| format!("{byte:02x}")).collect()
    }

    /// The bytes for [`decode`](Self::decode), if the cursor was sealed with `fingerprint`.
    pub fn unseal(text: &str, fingerprint: u32) -> Result<Vec<u8>> {
        let byte = |at| u8::from_str_radix(text.get(at..at + 2)?, 16).ok();
        let bytes: Option<Vec<u8>> = (0..text.len()).step_by(2).map(byte).collect();
        match bytes.as_deref().and_then(<[u8]>::split_last_chunk) {
            Some((body, sum)) if *sum == checksum(body, fingerprint) => Ok(body.to_vec()),
            _ => Err(refusal()),
        }
    }

    pub fn decode(bytes: &'a [u8], keys: usize) -> Result<Self> {
        let mut input = Input(bytes);
        let mut read = || {
            let passed = input.u64()?.try_into().ok()?;
            let id = input.str()?;
            let values = (0..keys).map(|_| match (input.byte()?, input.str()?) {
                (0, _) => Some(None),
                (1, number) => Some(Some(DocValue::Number(number.parse().ok()?))),
                (_, keyword) => Some(Some(DocValue::Keyword(keyword))),
            });
            let values = values.collect::<Option<_>>()?;
            let position = Position { values, id };
            let now = input.array().map(i64::from_le_bytes).map(Date::from_micros);
            Some(Self {
                position,
                passed,
                now,
            })
        };
        read().ok_or_else(refusal)
    }
}
