//! Finds the lists whose frequencies, each times a factor, add up to those of one term in a field or
//! under field weights, so that no position need be read.

use crate::error::Result;
use crate::search::context::SegmentContext;
use crate::segment::postings::{Postings, RARE_POSTINGS};

pub(super) struct Factored<'a> {
    pub postings: Postings<'a>,
    pub factor: f32,
}

pub(super) enum Lists<'a> {
    /// The term does not occur.
    None,
    /// The first has every match, and the others only correct its frequencies.
    Exact(Vec<Factored<'a>>),
    /// As `Exact` for the documents that only the first has. The rest need their positions.
    Partial(Vec<Factored<'a>>),
    Positions,
}

/// `term` is an index among the plan's terms, and `field` the only one that counts.
pub(super) fn find<'a>(
    context: &'a SegmentContext<'a>,
    term: usize,
    field: Option<u32>,
) -> Result<Lists<'a>> {
    let Some(offset) = context.weight.offset(term, context.ordinal) else {
        return Ok(Lists::None);
    };
    context.meter.spend(RARE_POSTINGS as usize)?;
    let open = |offset, factor| -> Result<Factored> {
        let postings = context.postings(offset)?;
        Ok(Factored { postings, factor })
    };
    let weights = context.weights.as_ref();
    if field.is_none() && weights.is_none() {
        return Ok(Lists::Exact(vec![open(offset, 1.0)?]));
    }
    let is_common = context.segment.list_at(offset)?.df > RARE_POSTINGS;
    let Some(section) = context.segment.short_fields()?.filter(|_| is_common) else {
        return Ok(Lists::Positions);
    };
    let term = context.weight.term(term).as_bytes();
    if let Some(field) = field {
        if !section.covers(field) || weights.is_some_and(|weights| weights.exact_split().is_none())
        {
            return Ok(Lists::Positions);
        }
        let factor = weights.map_or(1.0, |weights| weights.each[field as usize]);
        return match section.list(field, term)? {
            Some(own) => Ok(Lists::Exact(vec![open(own, factor)?])),
            None => Ok(Lists::None),
        };
    }
    let split = weights.and_then(|weights| weights.split.as_ref());
    let Some(split) = split.filter(|split| split.is_exact || split.rest == 1.0) else {
        return Ok(Lists::Positions);
    };
    let mut lists = vec![open(offset, split.rest)?];
    for short in &split.short {
        if let Some(own) = section.list(short.number, term)? {
            lists.push(open(own, short.extra)?);
        }
    }
    Ok(if split.is_exact {
        Lists::Exact(lists)
    } else {
        Lists::Partial(lists)
    })
}
