//! Verifies a commit: every checksum, and then what searches and merges take for granted.
//!
//! Checksums find what a disk did. The invariants find what a bug did before the checksum was made.

use std::hash::{BuildHasher, RandomState};

use super::{ensure, lists};
use crate::commit::manifest::Manifest;
use crate::commit::snapshot::Snapshot;
use crate::document::{Document, FieldKind, Value, shape};
use crate::error::{Error, Result};
use crate::segment::patch::{NewValue, Patch};
use crate::segment::records::{self, ValueRef};
use crate::segment::summary::Summary;
use crate::segment::updates::Updates;
use crate::segment::{DocId, LiveSegment, Segment, sections, union};
use crate::storage::Storage;

pub(crate) fn check(storage: &dyn Storage) -> Result<()> {
    let snapshot = Snapshot::load(storage, None)?;
    for segment in &snapshot.segments {
        check_segment(segment, &snapshot.manifest)?;
        if let Some(fault) = fault_in_changes(segment, &snapshot.manifest)? {
            let path = snapshot.changes_path(segment, storage.root());
            return Err(Error::damaged(
                path.as_deref().unwrap_or(segment.path()),
                fault,
            ));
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
    let known = fields
        .all(|field| field.kind != FieldKind::Stored && admits(manifest, &field.name, field.kind));
    ensure(known, segment, "its fields differ from the index's")
}

/// Each entry of the dictionary leads to a document with that id, and one leads to each live one.
fn check_ids(segment: &LiveSegment) -> Result<()> {
    const FAULT: &str = "the ids differ from their dictionary";
    (0..segment.documents()).try_for_each(|doc| segment.id(doc).map(drop))?;
    let mut live = 0;
    union::for_each_checked(segment.id_dictionary()?, |id, value| {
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

/// What is wrong with the deletions and updates of a segment that has passed its own check.
pub(super) fn fault_in_changes(
    segment: &LiveSegment,
    manifest: &Manifest,
) -> Result<Option<&'static str>> {
    if !deletions_add_up(segment)? {
        return Ok(Some("it miscounts the deleted tokens"));
    }
    let (bare, mut stored) = (segment.bare(), segment.stored());
    for (doc, patch) in segment.updates().into_iter().flat_map(Updates::all) {
        let written = bare.known_document(&mut stored, doc)?;
        let fixed = fixed_values(&written);
        let fits = |new: NewValue| admits(manifest, new.field, new.kind());
        if fixed.iter().any(|(name, _)| patch.replaces(name)) || !patch.values().all(fits) {
            return Ok(Some("an update's fields differ from the index's"));
        }
        let document = segment.known_document(&mut stored, doc)?;
        // A step's shape can reach a field that the step does not name.
        if fixed_values(&document) != fixed
            || !is_sound(&document, manifest)
            || !has_its_values(segment, doc, &document)?
        {
            return Ok(Some("an updated document differs from the indexed one"));
        }
    }
    Ok(None)
}

/// The texts and vectors, which no patch may change, by field.
fn fixed_values(document: &Document) -> Vec<(&str, &Value)> {
    let mut values = Vec::from_iter(
        document
            .fields()
            .filter(|(_, value)| !Patch::holds(value.kind())),
    );
    values.sort_by_key(|&(name, _)| name);
    values
}

/// Whether the deletions' tokens are those of the deleted documents.
fn deletions_add_up(segment: &LiveSegment) -> Result<bool> {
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
fn check_stored(segment: &LiveSegment, manifest: &Manifest) -> Result<()> {
    const MISSING: &str = "a stored document is missing";
    let (bare, mut stored, mut next) = (segment.bare(), segment.stored(), 0);
    for block in 0..stored.blocks() {
        let docs = stored.load_block(block)?;
        ensure(docs.start == next, segment, MISSING)?;
        next = docs.end;
        for doc in docs {
            let document = segment.written_document(&mut stored, doc)?;
            let agree = is_sound(&document, manifest) && has_its_values(&bare, doc, &document)?;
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

fn admits(manifest: &Manifest, field: &str, kind: FieldKind) -> bool {
    (manifest.fields.get(field)).is_some_and(|own| own.admits(kind))
}

fn is_sound(document: &Document, manifest: &Manifest) -> bool {
    document.validate().is_ok()
        && (document.shape().is_empty() || shape::decode(document.shape()).is_some())
        && (document.fields()).all(|(name, value)| admits(manifest, name, value.kind()))
}

/// Whether each field has the same keywords and numbers in `document` as filters see.
fn has_its_values(segment: &LiveSegment, doc: DocId, document: &Document) -> Result<bool> {
    let attribute = |(name, value)| Some((name, ValueRef::attribute(value)?));
    let mut stored = Vec::from_iter(document.fields().filter_map(attribute));
    let mut indexed = Vec::with_capacity(stored.len());
    segment.values(doc, |name, _, value| indexed.push((name, value)))?;
    for values in [&mut stored, &mut indexed] {
        values.sort_by_key(|&(name, _)| name);
    }
    Ok(stored == indexed)
}
