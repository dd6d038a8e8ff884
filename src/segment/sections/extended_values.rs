//! An empty section that marks a segment with field kinds or value codes that the first release
//! lacks. That release would take them for damage, and with the mark it refuses them as too new.

use super::{Flush, Merge, Section};
use crate::error::Result;
use crate::segment::file::{SharedFile, Tag};
use crate::segment::summary::Summary;

const TAG: Tag = *b"XVAL";

pub(super) const SECTION: Section = Section {
    tag: TAG,
    flush,
    merge,
    check: |_| Ok(()),
};

fn flush(input: &Flush, file: &SharedFile) -> Result<()> {
    write(input.stores_extended_values, input.summary, file)
}

fn merge(input: &Merge, file: &SharedFile) -> Result<()> {
    let mut is_marked = false;
    for source in input.sources {
        is_marked |= source.segment.optional_section(TAG)?.is_some();
    }
    write(is_marked, input.summary, file)
}

fn write(has_extended_values: bool, summary: &Summary, file: &SharedFile) -> Result<()> {
    if has_extended_values || summary.fields.iter().any(|field| field.kind.is_extended()) {
        file.lock().section(TAG, &[])?;
    }
    Ok(())
}
