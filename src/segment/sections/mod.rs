//! The sections that not every segment has.
//!
//! Each is of one of two [`Kind`]s. To add one, write a module that has its writer, its reader and its
//! check, and list its [`Section`] in [`SECTIONS`]. When it ends the section, the module chooses the
//! [`IfUnknown`](super::file::IfUnknown) rule for releases that do not know it.

pub(super) mod analyzer;
pub(crate) mod common_terms;
pub(crate) mod doc_values;
pub(crate) mod least_lengths;
pub(crate) mod short_fields;
pub(crate) mod trigrams;
mod twin_keys;
pub(crate) mod vectors;
pub(crate) mod words;

use zerocopy::little_endian::F32;

use super::file::{SharedFile, Tag};
use super::source::Source;
use super::summary::Summary;
use super::tasks::Tasks;
use super::{DocId, Segment};
use crate::analysis::Analyzer;
use crate::error::Result;

struct Section {
    tag: Tag,
    kind: Kind,
    /// `None` if it is written along with another section, or no longer at all.
    writers: Option<Writers>,
    /// Called only if the segment has the section, once its required ones have passed.
    check: fn(&Segment) -> Result<()>,
}

enum Kind {
    /// It says what no other section does, so a segment that has it gives wrong answers without it.
    Data,
    /// It can be worked out from the rest. A segment may lack it, as those of an earlier release do,
    /// and must then give the same answers some slower way.
    Accelerator {
        /// Whether a merge would write it for this segment.
        is_worthwhile: fn(&Segment) -> bool,
    },
}

/// Either may leave the section out.
struct Writers {
    flush: fn(&Flush, &SharedFile) -> Result<()>,
    /// Must cope with sources that lack the section.
    merge: Merging,
}

enum Merging {
    /// It is one task.
    Whole(fn(&Merge, &SharedFile) -> Result<()>),
    /// It adds tasks of its own, for threads to share.
    Divided(for<'a> fn(&mut Tasks<'a>, &'a Merge, &'a SharedFile) -> Result<()>),
    /// It runs before the tasks, and is given the number of threads that it may use.
    Ahead(fn(&Merge, usize, &SharedFile) -> Result<()>),
}

/// Empty. In format 1 it made release 0.1 refuse value codes that it did not know.
const EXTENDED_VALUES: Section = Section {
    tag: *b"XVAL",
    kind: Kind::Data,
    writers: None,
    check: |_| Ok(()),
};

const SECTIONS: &[Section] = &[
    doc_values::SECTION,
    EXTENDED_VALUES,
    analyzer::SECTION,
    short_fields::SECTION,
    common_terms::SECTION,
    least_lengths::SECTION,
    trigrams::SECTION,
    twin_keys::SECTION,
    words::SECTION,
    words::RELEASED_SECTION,
    words::UNPROVEN_SECTION,
    vectors::SECTION,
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
    /// The documents whose shapes [have twin keys](crate::document::shape::has_twin_keys), ascending.
    /// `None` if none is stored.
    pub twin_keys: Option<&'a [DocId]>,
    /// The numbers of the fields that get an index of substrings, ascending.
    pub substring_fields: &'a [u32],
    /// Visits a document's values of one of those.
    pub strings: &'a dyn Fn(DocId, u32, &mut trigrams::ValueVisitor),
    pub analyzer: &'a Analyzer,
    /// Visits the entries of the words dictionary.
    pub words: &'a dyn Fn(&mut words::EntryVisitor) -> Result<()>,
    /// A document's vector in a field.
    pub vectors: &'a (dyn Fn(DocId, u32) -> Option<&'a [F32]> + Sync),
}

/// The inputs of a segment that is being merged, in the order of its documents.
pub(crate) struct Merge<'a> {
    pub summary: &'a Summary,
    pub sources: &'a [Source<'a>],
    /// The fields that get an index of substrings even if no source has one.
    pub substring_fields: &'a [String],
}

pub(super) fn is_known(tag: Tag) -> bool {
    SECTIONS.iter().any(|section| section.tag == tag)
}

/// Whether rewriting the segment would give it a section that makes searches or updates faster.
pub(crate) fn is_outdated(segment: &Segment) -> bool {
    SECTIONS.iter().any(|section| match section.kind {
        Kind::Data => false,
        Kind::Accelerator { is_worthwhile } => {
            matches!(segment.optional_section(section.tag), Ok(None)) && is_worthwhile(segment)
        }
    })
}

fn writers() -> impl Iterator<Item = &'static Writers> {
    SECTIONS
        .iter()
        .filter_map(|section| section.writers.as_ref())
}

pub(crate) fn flush(input: &Flush, file: &SharedFile) -> Result<()> {
    writers().try_for_each(|writers| (writers.flush)(input, file))
}

/// Merges each section that has [`Writers`], at once or by adding tasks.
pub(crate) fn merge<'a>(
    tasks: &mut Tasks<'a>,
    input: &'a Merge,
    threads: usize,
    file: &'a SharedFile,
) -> Result<()> {
    for writers in writers() {
        match writers.merge {
            Merging::Whole(merge) => tasks.add(move || merge(input, file)),
            Merging::Divided(add_tasks) => add_tasks(tasks, input, file)?,
            Merging::Ahead(merge) => merge(input, threads, file)?,
        }
    }
    Ok(())
}

pub(crate) fn check(segment: &Segment) -> Result<()> {
    for section in SECTIONS {
        if segment.optional_section(section.tag)?.is_some() {
            (section.check)(segment)?;
        }
    }
    Ok(())
}
