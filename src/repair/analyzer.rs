//! Finds out which analyzer made the terms of an index whose manifest is lost.

use std::path::Path;

use crate::analysis::{Analyzer, AnalyzerSpec};
use crate::error::{Error, ErrorKind, Result};
use crate::segment::{LiveSegment, union};

/// Stemming a stem seldom changes it, while about half of all other words change. So terms of which
/// more than one in this many change are not the standard analyzer's.
const CHANGED_ONE_IN: u64 = 8;

/// The analyzer for the new index, and what the report must say of it.
pub(super) fn recover(
    segments: &[LiveSegment],
    given: Option<&Analyzer>,
    root: &Path,
) -> Result<(AnalyzerSpec, &'static str)> {
    let recorded = (segments.iter()).filter_map(|segment| segment.analyzer().ok().flatten());
    if let Some(newest) = recorded.max_by_key(|spec| spec.version) {
        return Ok((newest, "the analyzer is the one that the segments record"));
    }
    // Segments that record none are of release 0.1, which had only version 1.
    let keeps_terms = segments.iter().any(|segment| !segment.stored().exists());
    let analyzer = given.cloned().unwrap_or_default();
    let analyzer = if keeps_terms {
        analyzer.at_version(1)
    } else {
        analyzer
    };
    let note = if given.is_some() {
        "the analyzer is the one given"
    } else if !keeps_terms {
        "the choice of analyzer is lost, so the new index has the standard one"
    } else if could_have_made(&analyzer, segments) {
        "the choice of analyzer is lost, and the terms look like the standard one's; if the index \
         had another, or a language, salvage it again and name that"
    } else {
        let message = "the manifest is lost, no documents are stored, and the terms are not the \
                       standard analyzer's; name the index's analyzer with Index::salvage_with, or \
                       with --analyzer and --language";
        return Err(Error::new(ErrorKind::NotStored, message).at(root));
    };
    Ok((analyzer.spec(), note))
}

/// Whether a search for nearly each term, typed as it is, would find it.
fn could_have_made(analyzer: &Analyzer, segments: &[LiveSegment]) -> bool {
    let mut words = 0;
    let mut changed = 0;
    for dictionary in segments.iter().filter_map(|segment| segment.terms().ok()) {
        // What is damaged gives no evidence, and is reported later.
        let _ = union::for_each_key(&[dictionary], |term, _| {
            let term = String::from_utf8_lossy(term);
            // No analyzer changes numbers and codes, however many there are.
            if !term.contains(char::is_numeric) {
                words += 1;
                changed += u64::from(analyzer.tokens(&term).all(|token| token.term() != term));
            }
            Ok(())
        });
    }
    changed * CHANGED_ONE_IN <= words
}
