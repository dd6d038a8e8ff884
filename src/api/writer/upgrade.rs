//! Analyses stored documents again, with another analyzer or another version of one.

use std::sync::Arc;

use super::Writer;
use crate::analysis::Analyzer;
use crate::document::FieldKind;
use crate::error::{Error, ErrorKind, Result};
use crate::pool;
use crate::segment::LiveSegment;
use crate::segment::sections::words;
use crate::segment::source::Convert;
use crate::write::{self, Pipeline};

impl Writer {
    /// Commits, and moves the index to `analyzer` by analysing its stored documents again. Readers
    /// see the old index or the new one, and never a mixture. It takes about as long as indexing did,
    /// and as much free disk space again, unless the index has that analyzer already and no segment
    /// from release 0.2.
    ///
    /// ```
    /// use lexmap::{Analyzer, Document, Index, Settings};
    /// let old = Settings::new().analyzer(Analyzer::standard().with_version(1)?);
    /// let index = Index::in_memory_with(old)?;
    /// let mut writer = index.writer()?;
    /// writer.put(Document::new("a").text("body", "网络设备"))?;
    ///
    /// writer.upgrade(index.analyzer().newest())?;
    /// assert_eq!(index.reader()?.count("網絡")?, 1);
    /// # Ok::<(), lexmap::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`ErrorKind::NotStored`] if the index does not store all its text, and as
    /// [`commit`](Self::commit).
    pub fn upgrade(&mut self, analyzer: Analyzer) -> Result<()> {
        self.check_running()?;
        let stores_all_text = self.stores_all_text();
        let is_current = |segment: &LiveSegment| {
            segment.analyzer_version() == analyzer.version()
                && !(stores_all_text && words::has_unproven(segment))
        };
        if analyzer.spec() == self.manifest.analyzer
            && self.merges.state().segments.iter().all(is_current)
        {
            return self.commit();
        }
        if !stores_all_text {
            let message = "this index does not store all its text, so it cannot be analysed again; \
                           build a new one from the source";
            return Err(Error::new(ErrorKind::NotStored, message).at(self.workspace.storage.root()));
        }
        self.merges.cancel();
        self.report_failed_merge()?;
        self.attempt(|writer| {
            let mut manifest = writer.end_transaction()?;
            manifest.analyzer = analyzer.spec();
            let mut state = writer.merges.state();
            let analysed = writer.analyse_again(&state.segments, &analyzer, &Ok)?;
            let merged = writer.merges.merger().compact(&analysed)?;
            state.segments.clone_from(&merged);
            state.publisher.publish_afresh(manifest, merged)
        })?;
        self.manifest.analyzer = analyzer.spec();
        self.pipeline = self.pipeline_with(&analyzer);
        self.analyzer = analyzer;
        Ok(())
    }

    /// New segments with the live documents of `foreign`, which come from other indexes. Those of
    /// another version of the analyzer are brought to this index's, if their text is there.
    pub(super) fn adopt(&self, foreign: Vec<LiveSegment>) -> Result<Vec<LiveSegment>> {
        let is_kept = |segment: &LiveSegment| {
            segment.analyzer_version() == self.analyzer.version() || !self.stores_all_text()
        };
        let (mut kept, other): (Vec<_>, Vec<_>) = foreign.into_iter().partition(is_kept);
        kept.extend(self.analyse_again(&other, &self.analyzer, &Ok)?);
        self.merges.merger().rewrite(&kept)
    }

    pub(super) fn stores_all_text(&self) -> bool {
        let mut kinds = self.manifest.fields.values();
        self.manifest.stores_documents && kinds.all(|kind| *kind != FieldKind::UnstoredText)
    }

    pub(super) fn analyse_again(
        &self,
        segments: &[LiveSegment],
        analyzer: &Analyzer,
        convert: &Convert,
    ) -> Result<Vec<LiveSegment>> {
        write::index_again(self.pipeline_with(analyzer), segments, convert)
    }

    fn pipeline_with(&self, analyzer: &Analyzer) -> Pipeline {
        let pipeline = Pipeline::new(
            Arc::clone(&self.workspace),
            analyzer.clone(),
            self.manifest.stores_documents,
            pool::thread_count(self.options.threads),
            self.options.memory,
        );
        pipeline.index_substrings(self.substring_fields());
        pipeline
    }
}
