//! Builds a new index from the remains of a damaged one.
//!
//! A segment that passes its check is merged as it is. Of any other, only the stored documents are
//! trusted, each under its own pages' checksums, and they are indexed again.

use std::collections::HashMap;
use std::sync::Arc;

use super::MEMORY;
use super::check::{check_segment, fault_in_changes};
use super::remains::Remains;
use crate::analysis::Analyzer;
use crate::commit::manifest::{self, Manifest};
use crate::commit::publish::Publisher;
use crate::commit::workspace::Workspace;
use crate::document::FieldKind;
use crate::error::{Error, Result};
use crate::merge::Merger;
use crate::segment::{DocId, LiveSegment, records, union};
use crate::storage::Storage;
use crate::write::{self, Deletes, FlushedSegment, Pipeline};

/// What [`Index::salvage`](crate::Index::salvage) saved, and what it could not.
#[derive(Debug)]
pub struct Salvage {
    recovered: u64,
    lost: u64,
    lost_ids: Vec<String>,
    problems: Vec<Error>,
}

impl Salvage {
    /// The documents in the new index.
    pub fn recovered(&self) -> u64 {
        self.recovered
    }

    /// The documents that could not be read. If the manifest was lost along with a whole segment,
    /// that segment's are not counted, and [`problems`](Self::problems) says so.
    pub fn lost(&self) -> u64 {
        self.lost
    }

    /// The ids of the lost documents, in order, as far as they could be read.
    pub fn lost_ids(&self) -> &[String] {
        &self.lost_ids
    }

    /// One error for each damaged file, which also says what follows from it beyond lost documents,
    /// such as deleted ones that are back. Empty if the index was whole.
    pub fn problems(&self) -> &[Error] {
        &self.problems
    }
}

pub(crate) fn salvage(
    source: &dyn Storage,
    dest: Arc<dyn Storage>,
    analyzer: Option<&Analyzer>,
) -> Result<Salvage> {
    let remains = Remains::open(source, analyzer)?;
    let supplied = analyzer.cloned().unwrap_or_default();
    let mut rescue = Rescue {
        analyzer: remains.manifest.analyzer_from(&supplied, source.root())?,
        is_guessed: remains.is_guessed,
        report: Salvage {
            recovered: 0,
            lost: remains.lost,
            lost_ids: Vec::new(),
            problems: remains.problems,
        },
    };
    Publisher::build(dest, remains.manifest, |workspace, manifest| {
        // Of two documents with one id the later wins, so those that may have been deleted go first.
        let undeleted = remains.undeleted.iter().map(without_replaced);
        let mut all = Vec::new();
        for (order, segment) in (0_u64..).zip(undeleted.chain(remains.segments)) {
            for mut flushed in rescue.segment(segment, workspace, manifest)? {
                flushed.delay(order << 32);
                all.push(flushed);
            }
        }
        let merger = Merger {
            workspace,
            threads: 1,
            progress: &|_, _| {},
        };
        let segments = merger.rewrite(&write::apply_deletes(&[], all, Deletes::default())?)?;
        let live = segments
            .iter()
            .map(|segment| u64::from(segment.live_documents()));
        rescue.report.recovered = live.sum();
        Ok(segments)
    })?;
    rescue.report.lost_ids.sort_unstable();
    Ok(rescue.report)
}

/// Deletes again each document that another in its segment replaced, as far as that can be read.
fn without_replaced(segment: &LiveSegment) -> LiveSegment {
    let is_replaced = |&doc: &DocId| {
        let last = segment.id(doc).and_then(|id| segment.find(id));
        matches!(last, Ok(Some(last)) if last != doc)
    };
    let replaced: Vec<_> = (0..segment.documents()).filter(is_replaced).collect();
    segment
        .without(&replaced)
        .unwrap_or_else(|_| segment.clone())
}

/// Adds to `problem` the text that indexing the segment's stored documents again will leave out.
fn with_unstored(problem: Error, segment: &LiveSegment) -> Error {
    let fields = segment.summary().fields.iter();
    let unstored = fields.filter(|field| field.kind == FieldKind::UnstoredText);
    unstored.fold(problem, |problem, field| {
        let name = &field.name;
        problem.and(format!(
            "its documents lose the field {name:?}, which is not stored"
        ))
    })
}

struct Rescue {
    analyzer: Analyzer,
    /// The manifest is made up.
    is_guessed: bool,
    report: Salvage,
}

impl Rescue {
    /// Sound segments that hold what is readable of `segment`.
    fn segment(
        &mut self,
        segment: LiveSegment,
        workspace: &Arc<Workspace>,
        manifest: &mut Manifest,
    ) -> Result<Vec<FlushedSegment>> {
        // Another analyzer may have made the terms, and the documents are there to make them again.
        let distrusts_terms = self.is_guessed
            && segment.stored().exists()
            && segment.analyzer().ok().flatten().as_ref() != Some(&manifest.analyzer);
        if !distrusts_terms {
            let checked = check_segment(&segment, manifest).and_then(|()| {
                let Some(fault) = fault_in_changes(&segment, manifest)? else {
                    return Ok(());
                };
                Err(segment
                    .pages()
                    .damaged(&format!("its changes are damaged: {fault}")))
            });
            match checked {
                Ok(()) => {
                    return Ok(vec![FlushedSegment::at(segment, 0)]);
                }
                Err(problem) => self.report.problems.push(with_unstored(problem, &segment)),
            }
        } else if let Err(problem) = segment.pages().verify_all() {
            self.report.problems.push(problem);
        }
        self.index_again(&segment, workspace, manifest)
    }

    fn index_again(
        &mut self,
        segment: &LiveSegment,
        workspace: &Arc<Workspace>,
        manifest: &mut Manifest,
    ) -> Result<Vec<FlushedSegment>> {
        let analyzer = self.analyzer.clone();
        let store = manifest.stores_documents;
        let mut pipeline = Pipeline::new(Arc::clone(workspace), analyzer, store, 1, MEMORY);
        let ids = Ids::of(segment);
        let mut stored = segment.stored();
        let mut next = 0;
        let mut lose = |doc: DocId| {
            if segment.is_live(doc) {
                self.report.lost += 1;
                self.report.lost_ids.extend(ids.get(doc).map(str::to_owned));
            }
        };
        for block in 0..stored.blocks() {
            let Some(docs) = stored
                .load_block(block)
                .ok()
                .filter(|docs| docs.start >= next)
            else {
                continue;
            };
            (std::mem::replace(&mut next, docs.end)..docs.start).for_each(&mut lose);
            for doc in docs.filter(|&doc| segment.is_live(doc)) {
                let record = ids.get(doc).zip(stored.record(doc).ok());
                let document = record.and_then(|(id, record)| records::decode_stored(id, record));
                let document =
                    document.and_then(|stored| segment.with_vectors(stored, doc, false).ok());
                let document = document.map(|written| segment.patched(doc, written));
                let accepted = document.filter(|document| {
                    let kinds = document.fields().map(|(name, value)| (name, value.kind()));
                    document.validate().is_ok()
                        && document
                            .fields()
                            .flat_map(|(_, value)| value.as_vector())
                            .flatten()
                            .all(|value| value.is_finite())
                        && manifest::declare(&mut manifest.fields, kinds).is_ok()
                });
                match accepted {
                    Some(document) => pipeline.put(document)?,
                    None => lose(doc),
                }
            }
        }
        (next..segment.documents()).for_each(lose);
        pipeline.drain()
    }
}

/// A segment has each id twice, in its column and in its dictionary, and either will do.
struct Ids<'a> {
    segment: &'a LiveSegment,
    from_dictionary: HashMap<DocId, String>,
}

impl<'a> Ids<'a> {
    fn of(segment: &'a LiveSegment) -> Self {
        let mut from_dictionary = HashMap::new();
        // With both damaged, a document has no name.
        let _ = segment.id_dictionary().and_then(|dictionary| {
            union::for_each_key(&[dictionary], |id, holders| {
                let doc = segment.doc_at(holders[0].value)?;
                if let (Err(_), Ok(id)) = (segment.id(doc), str::from_utf8(id)) {
                    from_dictionary.insert(doc, id.to_owned());
                }
                Ok(())
            })
        });
        Self {
            segment,
            from_dictionary,
        }
    }

    fn get(&self, doc: DocId) -> Option<&str> {
        let other = || self.from_dictionary.get(&doc).map(String::as_str);
        self.segment.id(doc).ok().or_else(other)
    }
}
