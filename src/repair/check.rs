//! Verifies a commit: every checksum, and then what searches and merges take for granted.
//!
//! Checksums find what a disk did. The invariants find what a bug did before the checksum was made.

use std::hash::{BuildHasher, RandomState};

use super::{ensure, lists};
use crate::commit::manifest::Manifest;
use crate::commit::names::FileKind;
use crate::commit::snapshot::Snapshot;
use crate::document::shape;
use crate::error::{Error, Result};
use crate::segment::records::{self, ValueRef};
use crate::segment::summary::Summary;
use crate::segment::{LiveSegment, Segment, sections, union};
use crate::storage::Storage;

pub(crate) fn check(storage: &dyn Storage) -> Result<()> {
    let snapshot = Snapshot::load(storage, None)?;
    for (files, segment) in snapshot.entries() {
        check_segment(segment, &snapshot.manifest)?;
        if let Some(stamp) = files.deletions
            && !deletions_add_up(segment)?
        {
            let path = storage.root().join(FileKind::Deletions.name(stamp.id));
            return Err(Error::damaged(&path, "it miscounts the deleted tokens"));
        }
    }
    check_ids_are_unique(&snapshot.segments)
}

pub(super) fn check_segment(segment: &LiveSegment, manifest: &Manifest) -> Result<()> {
    segment.pages().verify_all()?;
    check_summary(segment, manifest)?;
    let recorded = segment.analyzer()?;
    let agree = recorded.is_none_or(|spec| spec.is_compatible(&manifest.analyzer));
    ensure(agree, segment, "its analyzer differs from the index's")?;
    check_ids(segment)?;
    check_layouts(segment)?;
    let hasher = RandomState::new();
    let agree =
        keywords_in_attributes(segment, &hasher)? == lists::check_keywords(segment, &hasher)?;
    ensure(
        agree,
        segment,
        "the keyword lists differ from the documents' keywords",
    )?;
    lists::check_terms(segment)?;
    let agree = segment.stored().exists() == manifest.stores_documents;
    ensure(
        agree,
        segment,
        "it differs from the index in storing documents",
    )?;
    check_stored(segment, manifest)?;
    sections::check(segment)
}

fn check_summary(segment: &Segment, manifest: &Manifest) -> Result<()> {
    let summary = segment.summary();
    let mut names: Vec<_> = summary.fields.iter().map(|field| &field.name).collect();
    names.sort_unstable();
    let sound = names.is_sorted_by(|a, b| a < b)
        && *summary == Summary::new(summary.documents, summary.fields.clone());
    ensure(sound, segment, "its summary is malformed")?;
    let mut fields = summary.fields.iter();
    let known = fields.all(|field| manifest.fields.get(&field.name) == Some(&field.kind));
    ensure(known, segment, "its fields differ from the index's")
}

/// Each entry of the dictionary leads to a document with that id, and one leads to each live one.
fn check_ids(segment: &LiveSegment) -> Result<()> {
    const FAULT: &str = "the ids differ from their dictionary";
    (0..segment.documents()).try_for_each(|doc| segment.id(doc).map(drop))?;
    let mut live = 0;
    lists::for_each_entry(segment, segment.id_dictionary()?, |id, value| {
        let doc = segment.doc_at(value)?;
        live += u32::from(segment.is_live(doc));
        ensure(segment.id(doc)?.as_bytes() == id, segment, FAULT)
    })?;
    ensure(live == segment.live_documents(), segment, FAULT)
}

fn check_ids_are_unique(segments: &[LiveSegment]) -> Result<()> {
    let dictionaries = segments.iter().map(|segment| segment.id_dictionary());
    union::for_each_key(&dictionaries.collect::<Result<Vec<_>>>()?, |_, holders| {
        let mut live = 0;
        holders.iter().try_for_each(|holder| {
            let segment = &segments[holder.source];
            live += u32::from(segment.is_live(segment.doc_at(holder.value)?));
            ensure(
                live < 2,
                segment,
                "one of its ids is live in another segment too",
            )
        })
    })
}

/// The documents' values add up to the summary's tokens, field by field.
fn check_layouts(segment: &Segment) -> Result<()> {
    let fields = &segment.summary().fields;
    let (mut tokens, mut extents) = (vec![0; fields.len()], Vec::new());
    for (length, doc) in segment.lengths()?.all()?.zip(0..) {
        segment.layout(doc, length, &mut extents)?;
        for extent in &extents {
            let is_text = extent.len > 0 && fields[extent.field as usize].kind.is_text();
            ensure(is_text, segment, "a document's layout is malformed")?;
            tokens[extent.field as usize] += u64::from(extent.len);
        }
    }
    let agree = fields.iter().map(|field| field.tokens).eq(tokens);
    ensure(agree, segment, "the lengths differ from its summary")
}

/// Whether the deletions' tokens are those of the deleted documents.
pub(super) fn deletions_add_up(segment: &LiveSegment) -> Result<bool> {
    let deleted = (0..segment.documents()).filter(|&doc| !segment.is_live(doc));
    let again = segment
        .with_deletions(None)
        .without(&Vec::from_iter(deleted))?;
    Ok(again.live_field_tokens().eq(segment.live_field_tokens()))
}

/// Checks the attributes, and gives the sum of the hashes of each keyword with each document.
fn keywords_in_attributes(segment: &Segment, hasher: &RandomState) -> Result<u64> {
    let (fields, mut hashes, mut sum) = (&segment.summary().fields, Vec::new(), 0_u64);
    for doc in 0..segment.documents() {
        let mut fit = true;
        segment.attributes(doc, |field, value| {
            let field = &fields[field as usize];
            match value {
                ValueRef::Keyword(keyword) if field.kind.is_keyword() => {
                    let key = records::keyword_key(&field.name, keyword);
                    hashes.push(hasher.hash_one((&*key, doc)));
                }
                ValueRef::Number(number) if field.kind.is_numeric() => {
                    fit &= number.as_f64().is_finite()
                }
                _ => fit = false,
            }
        })?;
        ensure(fit, segment, "an attribute is not of its field's kind")?;
        hashes.sort_unstable();
        hashes.dedup();
        sum = hashes.drain(..).fold(sum, u64::wrapping_add);
    }
    Ok(sum)
}

/// The blocks hold each document once, as `put` would accept it and with its own attributes.
fn check_stored(segment: &Segment, manifest: &Manifest) -> Result<()> {
    const MISSING: &str = "a stored document is missing";
    let (fields, mut stored, mut next) = (&segment.summary().fields, segment.stored(), 0);
    for block in 0..stored.blocks() {
        let docs = stored.load_block(block)?;
        ensure(docs.start == next, segment, MISSING)?;
        next = docs.end;
        for doc in docs {
            let document = segment.document(&mut stored, doc)?;
            let mut agree = document.validate().is_ok()
                && (document.shape().is_empty() || shape::decode(document.shape()).is_some())
                && (document.fields())
                    .all(|(name, value)| manifest.fields.get(name) == Some(&value.kind()));
            let mut values = (document.fields())
                .filter_map(|(name, value)| Some((name, ValueRef::attribute(value)?)));
            segment.attributes(doc, |field, value| {
                let own = values.next();
                agree &= own == Some((&*fields[field as usize].name, value));
            })?;
            agree &= values.next().is_none();
            ensure(
                agree,
                segment,
                "a stored document differs from the indexed one",
            )?;
        }
    }
    ensure(
        next == segment.documents() || !stored.exists(),
        segment,
        MISSING,
    )
}
