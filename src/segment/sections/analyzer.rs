//! The analyzer that made a segment's terms.
//!
//! One index may hold segments of several versions of its analyzer, and this is how each is known.
//! A segment without the section has version 1. Release 0.1 would look for version 1's terms
//! in any segment, so a later version's section is one that it must refuse to read.

use super::{Flush, Kind, Merge, Merging, Section, Writers};
use crate::analysis::{Analyzer, AnalyzerSpec};
use crate::codec::varint::{self, Input};
use crate::error::{Error, ErrorKind, Result};
use crate::segment::Segment;
use crate::segment::file::{IfUnknown, PagedFile, SharedFile, Tag};

const TAG: Tag = *b"ANLZ";

pub(super) const SECTION: Section = Section {
    tag: TAG,
    kind: Kind::Data,
    writers: Some(Writers {
        flush,
        merge: Merging::Whole(merge),
    }),
    check: |segment| segment.analyzer().map(drop),
};

fn flush(input: &Flush, file: &SharedFile) -> Result<()> {
    write(&input.analyzer.spec(), file)
}

fn merge(input: &Merge, file: &SharedFile) -> Result<()> {
    let versions = input
        .sources
        .iter()
        .map(|source| source.segment.analyzer_version());
    if versions.clone().min() != versions.max() {
        let message = "segments of two versions of the analyzer cannot be merged into one";
        return Err(Error::new(ErrorKind::Conflict, message));
    }
    for source in input.sources {
        if let Some(spec) = source.segment.analyzer()? {
            return write(&spec, file);
        }
    }
    Ok(())
}

fn write(spec: &AnalyzerSpec, file: &SharedFile) -> Result<()> {
    let file = &mut file.lock();
    let start = file.position();
    file.append(|out| {
        out.extend(spec.version.to_le_bytes());
        varint::put_bytes(out, spec.name.as_bytes());
        varint::put_bytes(out, spec.language.as_deref().unwrap_or_default().as_bytes());
        out.push(spec.stop_words.is_some().into());
        for word in spec.stop_words.iter().flatten() {
            varint::put_bytes(out, word.as_bytes());
        }
    })?;
    let rule = if spec.version > 1 {
        IfUnknown::RefuseToRead
    } else {
        IfUnknown::Drop
    };
    file.end_section(TAG, rule, start);
    Ok(())
}

fn decode(bytes: &[u8]) -> Option<AnalyzerSpec> {
    let mut input = Input(bytes);
    let version = u32::from_le_bytes(input.array()?);
    let name = input.str()?.to_owned();
    let language = Some(input.str()?.to_owned()).filter(|code| !code.is_empty());
    let mut stop_words = (input.byte()? != 0).then(Vec::new);
    while !input.is_empty() {
        stop_words.as_mut()?.push(input.str()?.to_owned());
    }
    Some(AnalyzerSpec {
        name,
        version,
        language,
        stop_words,
    })
}

/// Refuses a version that this release lacks.
pub(in crate::segment) fn read_version(file: &PagedFile) -> Result<u32> {
    let Some(span) = file.optional_section(TAG)? else {
        return Ok(1);
    };
    let head = file
        .pages()
        .get(span.at, span.len.min(size_of::<u32>() as u64))?;
    match Input(head).array().map(u32::from_le_bytes) {
        None | Some(0) => Err(file.pages().damaged("its analyzer is malformed")),
        Some(version) if version > Analyzer::NEWEST_VERSION => {
            Err(Error::too_new(file.path(), "read"))
        }
        Some(version) => Ok(version),
    }
}

impl Segment {
    /// `None` if the segment does not record it.
    pub fn analyzer(&self) -> Result<Option<AnalyzerSpec>> {
        let Some(span) = self.optional_section(TAG)? else {
            return Ok(None);
        };
        let spec = decode(self.pages().get(span.at, span.len)?);
        spec.map(Some)
            .ok_or_else(|| self.pages().damaged("its analyzer is malformed"))
    }
}
