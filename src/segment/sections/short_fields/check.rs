//! Verifies the section against the layouts and the positions.

use super::{RARE_POSTINGS, ShortFields, derive};
use crate::codec::simd::{LANES, Simd};
use crate::error::Result;
use crate::segment::{Segment, postings, union};

pub(super) fn check(segment: &Segment) -> Result<()> {
    let Some(section) = segment.short_fields()? else {
        return Ok(());
    };
    let ensure = |holds: bool| {
        let fault = "a short field's own lists or lengths differ from the documents'";
        holds
            .then_some(())
            .ok_or_else(|| segment.pages().damaged(fault))
    };
    let fields: Vec<u32> = section
        .covered
        .iter()
        .map(|covered| covered.field.get())
        .collect();
    ensure(fields.len() <= super::MAX_FIELDS)?;
    ensure(segment.lengths()?.all()?.max() == Some(section.longest))?;
    for &field in &fields {
        ensure(lengths_agree(segment, &section, field)?)?;
    }
    union::for_each_key(&[segment.terms()?], |term, holders| {
        let whole = holders[0].value;
        if postings::df_at(segment.pages(), whole)? <= RARE_POSTINGS {
            return Ok(());
        }
        for &field in &fields {
            let mut wanted = Vec::new();
            derive::from_positions(segment, whole, field, |doc, frequency| {
                wanted.push((doc, frequency));
                Ok(())
            })?;
            let mut wanted = wanted.into_iter();
            if let Some(offset) = section.list(field, term)? {
                derive::from_list(segment, offset, |doc, frequency| {
                    ensure(wanted.next() == Some((doc, frequency)))
                })?;
                ensure(skips_safely(segment, offset)?)?;
            }
            ensure(wanted.next().is_none())?;
        }
        Ok(())
    })
}

fn lengths_agree(segment: &Segment, section: &ShortFields, field: u32) -> Result<bool> {
    let Some(own) = section.lengths(field)? else {
        return Ok(false);
    };
    let mut extents = Vec::new();
    for ((doc, length), own) in (0..).zip(segment.lengths()?.all()?).zip(own.all()?) {
        segment.layout(doc, length, &mut extents)?;
        let values = extents.iter().filter(|extent| extent.field == field);
        if values.map(|extent| extent.len).sum::<u32>() != own {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Whether the list's impacts and ranks, which let a search skip, agree with its postings.
fn skips_safely(segment: &Segment, offset: u64) -> Result<bool> {
    let simd = Simd::detect();
    let list = segment.list_at(offset)?;
    let [mut docs, mut frequencies, mut lengths] = [[0; LANES]; 3];
    for block in 0..list.blocks() {
        let len = list.docs(simd, block, &mut docs)?;
        list.frequencies(simd, block, &mut frequencies);
        segment
            .lengths()?
            .gather(simd, &docs[..len], &mut lengths)?;
        let scale = segment.summary().impact_scale;
        let impact = scale.impact(&frequencies[..len], &lengths[..len]);
        let mut ranks = ((block * LANES) as u32..).zip(&docs[..len]);
        let is_ranked = list
            .bitmap
            .is_none_or(|bitmap| ranks.all(|(rank, &doc)| bitmap.rank(doc) == rank));
        if !is_ranked || list.impact > impact || list.block_impact(block) > impact {
            return Ok(false);
        }
    }
    Ok(true)
}
