//! The optional sections of a segment.
//!
//! A segment may lack any of these, as those of an earlier release do, and its readers must then
//! give the same answers some slower way. To add one, write a module that has its writer, its
//! reader and its check, and list its [`Section`] in [`OPTIONAL`]. When it ends the section, the
//! module chooses the [`IfUnknown`](super::file::IfUnknown) rule for releases that do not know it.

pub(super) mod analyzer;
pub(crate) mod common_terms;
pub(crate) mod doc_values;
mod extended_values;
pub(crate) mod least_lengths;
pub(crate) mod short_fields;
pub(crate) mod words;

use super::file::{SharedFile, Tag};
use super::source::Source;
use super::summary::Summary;
use super::{DocId, Segment};
use crate::analysis::Analyzer;
use crate::error::Result;

/// How one optional section is made and verified. Either writer may leave it out.
struct Section {
    tag: Tag,
    flush: fn(&Flush, &SharedFile) -> Result<()>,
    /// Must cope with sources that lack the section.
    merge: fn(&Merge, &SharedFile) -> Result<()>,
    /// Called only if the segment has the section, once its required ones have passed.
    check: fn(&Segment) -> Result<()>,
}

const OPTIONAL: &[Section] = &[
    doc_values::SECTION,
    extended_values::SECTION,
    analyzer::SECTION,
    words::SECTION,
    short_fields::SECTION,
    common_terms::SECTION,
    least_lengths::SECTION,
];

/// The documents of a segment that is being flushed.
pub(crate) struct Flush<'a> {
    pub summary: &'a Summary,
    pub lengths: &'a [u32],
    /// A document's layout, encoded by [`encode_layout`](super::records::encode_layout).
    pub layouts: &'a dyn Fn(DocId) -> &'a [u8],
    /// Visits the terms of a field, in byte order. It may leave out those that are rare in the segment.
    pub field_terms: &'a dyn Fn(u32, &mut short_fields::TermVisitor) -> Result<()>,
    /// A document's keywords and numbers, encoded by
    /// [`encode_attribute`](super::records::encode_attribute).
    pub attributes: &'a dyn Fn(DocId) -> &'a [u8],
    /// Whether a stored document has a value code that no field's kind gives away.
    pub stores_extended_values: bool,
    pub analyzer: &'a Analyzer,
    /// Visits the entries of the words dictionary.
    pub words: &'a dyn Fn(&mut words::EntryVisitor) -> Result<()>,
}

/// The inputs of a segment that is being merged, in the order of its documents.
pub(crate) struct Merge<'a> {
    pub summary: &'a Summary,
    pub sources: &'a [Source<'a>],
}

pub(super) fn is_known(tag: Tag) -> bool {
    OPTIONAL.iter().any(|section| section.tag == tag)
}

/// Whether rewriting the segment would give it a section that makes searches faster.
pub(crate) fn is_outdated(segment: &Segment) -> bool {
    doc_values::is_missing(segment)
        || short_fields::is_missing(segment)
        || common_terms::is_missing(segment)
        || least_lengths::is_missing(segment)
}

pub(crate) fn flush(input: &Flush, file: &SharedFile) -> Result<()> {
    (OPTIONAL.iter()).try_for_each(|section| (section.flush)(input, file))
}

pub(crate) fn merge(input: &Merge, file: &SharedFile) -> Result<()> {
    (OPTIONAL.iter()).try_for_each(|section| (section.merge)(input, file))
}

pub(crate) fn check(segment: &Segment) -> Result<()> {
    for section in OPTIONAL {
        if segment.optional_section(section.tag)?.is_some() {
            (section.check)(segment)?;
        }
    }
    Ok(())
}
