//! A second dictionary, of only the terms with long lists.
//!
//! A prefix is completed by its commonest terms. A short prefix has thousands of others, and with
//! this section they need not be walked. The lists' writer makes it, since it knows each df.

use super::{Kind, Section};
use crate::error::Result;
use crate::segment::dictionary::{self, Dictionary, WrittenPart};
use crate::segment::file::{IfUnknown, SharedFile, Tag};
use crate::segment::postings::{self, RARE_POSTINGS};
use crate::segment::summary::Summary;
use crate::segment::{Segment, tags, union};

const TAG: Tag = *b"COMM";

pub(super) const SECTION: Section = Section {
    tag: TAG,
    kind: Kind::Accelerator { is_worthwhile },
    writers: None,
    check,
};

fn is_worthwhile(segment: &Segment) -> bool {
    segment.documents() > RARE_POSTINGS
}

/// Writes the tables of both dictionaries of terms, from the parts that the lists' writers gave.
pub(crate) fn write_term_tables(
    file: &SharedFile,
    summary: &Summary,
    parts: Vec<WrittenPart>,
) -> Result<()> {
    let (common, all) = parts.into_iter().partition(|part| part.is_common);
    dictionary::write_table(file, tags::TERMS, all)?;
    if summary.documents > RARE_POSTINGS {
        let mut file = file.lock();
        let table = file.write(&dictionary::encode_table(common))?;
        file.end_section(TAG, IfUnknown::Drop, table.at);
    }
    Ok(())
}

impl Segment {
    /// The entries of [`terms`](Self::terms) whose lists have over [`RARE_POSTINGS`] postings.
    pub fn common_terms(&self) -> Result<Option<Dictionary<'_>>> {
        let span = self.optional_section(TAG)?;
        span.map(|span| Dictionary::open(self.pages(), span))
            .transpose()
    }
}

fn check(segment: &Segment) -> Result<()> {
    let Some(common) = segment.common_terms()? else {
        return Ok(());
    };
    union::for_each_checked(common, |_, _| Ok(()))?;
    union::for_each_key(&[segment.terms()?, common], |_, holders| {
        let is_common = postings::df_at(segment.pages(), holders[0].value)? > RARE_POSTINGS;
        let agree = match holders {
            [only] => only.source == 0 && !is_common,
            [term, common] => term.source == 0 && term.value == common.value && is_common,
            _ => false,
        };
        let fault = "its dictionary of common terms differs from its lists";
        (agree.then_some(())).ok_or_else(|| segment.pages().damaged(fault))
    })
}
