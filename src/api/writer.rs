//! The one writer of an index: a transaction at a time.

mod alter;
mod create;
mod purge;
mod substrings;
mod update;
mod upgrade;
mod values;

use std::fmt;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;

use super::index::Handle;
use super::{Index, Reader, WriterOptions};
use crate::analysis::Analyzer;
use crate::commit::lock::WriteLock;
use crate::commit::manifest::{self, Manifest};
use crate::commit::publish::EmptiedFolder;
use crate::commit::workspace::Workspace;
use crate::document::{self, Document, FieldKind};
use crate::error::{Error, ErrorKind, Result};
use crate::limits;
use crate::merge::{MergeOptions, Scheduler};
use crate::query::Query;
use crate::search::{self, Corpus, SearchOptions};
use crate::segment::LiveSegment;
use crate::write::{self, Deletes, FlushedSegment, Pipeline, RecentChanges};

/// Waiting deletes, and the copies that [`Writer::get`] needs, may each take one part in this many
/// of the memory budget. That is a margin beside the buffers, and still makes flushes rare.
const BUDGET_PARTS: usize = 8;

/// Changes an index. No reader sees a change before [`commit`](Self::commit), and dropping the
/// writer discards those that were not committed.
///
/// A document or query that is refused changes nothing, and the writer goes on. After
/// [`ErrorKind::Io`] or [`ErrorKind::Damaged`] every call fails with [`ErrorKind::WriterStopped`]
/// until [`rollback`](Self::rollback), so that half of a batch is never committed by mistake. If
/// what failed was a sync, the append to the log or the final rename, the rollback fails too: drop the writer and open a
/// new one, which finds the index at either the last commit or the failed one.
///
/// A writer keeps all others waiting, so drop it once it has committed: the next one from the same
/// [`Index`] opens in microseconds. A commit waits for the disk, so put many documents in each when
/// you can.
///
/// Segments are merged in the background, on a thread that belongs to the [`Index`]. Dropping the
/// writer lets the next one in at once, and waits for merges only if no clone of that is left.
///
/// A writer belongs to the process that opened it. In a forked child its calls fail with
/// [`ErrorKind::WriterStopped`], and dropping it touches neither the files nor the lock.
///
/// ```
/// use lexmap::{Document, Query};
/// # let folder = tempfile::tempdir()?;
/// # let index = lexmap::Index::create(folder.path())?;
/// let mut writer = index.writer()?;
/// writer.put(Document::new("a").text("body", "A first draft").number("year", 2026))?;
/// writer.put(Document::new("a").text("body", "The final text").number("year", 2026))?;
/// writer.put(Document::new("b").text("body", "An old text").number("year", 1999))?;
/// assert_eq!(writer.delete_matching(Query::range("year", ..2000))?, 1);
/// writer.commit()?;
/// assert_eq!(index.reader()?.stats().documents(), 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Writer {
    pipeline: Pipeline,
    /// Holds the lock, the last commit and the segments of the next. Later puts are still in the pipeline.
    merges: Scheduler,
    workspace: Arc<Workspace>,
    options: WriterOptions,
    analyzer: Analyzer,
    /// The fields and metadata of the next commit.
    manifest: Manifest,
    deletes: Deletes,
    /// `None` until the transaction first reads, so that one which only writes copies nothing.
    recent: Option<RecentChanges>,
    has_failed: bool,
    is_new: bool,
    /// After `merges`, which has the lock.
    emptied: Option<EmptiedFolder>,
    /// Last, since dropping it may wait for merges, and the lock is to be free by then.
    handle: Arc<Handle>,
}

impl Writer {
    /// `saw_creation` says that the index's creation is known to have finished.
    pub(super) fn new(
        index: &Index,
        lock: WriteLock,
        saw_creation: bool,
        options: WriterOptions,
    ) -> Result<Self> {
        let Index {
            storage, handle, ..
        } = index;
        let threads = handle.thread_count(options.threads);
        let merge_options = MergeOptions {
            threads,
            ..options.for_merges()
        };
        let merges = handle.begin(storage, saw_creation, lock, merge_options)?;
        let workspace = Arc::clone(&merges.workspace);
        let manifest = merges.state().publisher.current().manifest.clone();
        let analyzer = manifest.analyzer_from(index.analyzer(), storage.root())?;
        let writer = Self {
            pipeline: Pipeline::new(
                Arc::clone(&workspace),
                analyzer.clone(),
                manifest.stores_documents,
                threads,
                options.memory,
            ),
            merges,
            workspace,
            options,
            analyzer,
            manifest,
            deletes: Deletes::default(),
            recent: None,
            has_failed: false,
            is_new: false,
            emptied: None,
            handle: Arc::clone(handle),
        };
        writer.pipeline.index_substrings(writer.substring_fields());
        Ok(writer)
    }

    /// Adds a document, replacing any that has its id. Most calls only queue it; now and then one
    /// analyses a batch or writes a segment.
    ///
    /// # Errors
    /// [`ErrorKind::InvalidInput`] for an empty id or field name, or a number that is not finite;
    /// [`ErrorKind::Conflict`] if a field is of another kind than before;
    /// [`ErrorKind::LimitExceeded`]; [`ErrorKind::Io`].
    pub fn put(&mut self, document: Document) -> Result<()> {
        self.check_running()?;
        document.validate()?;
        document.check_vectors(&self.manifest.fields)?;
        let kinds = document.fields().map(|(name, value)| (name, value.kind()));
        manifest::declare(&mut self.manifest.fields, kinds)?;
        if let Some(recent) = &mut self.recent {
            recent.put(&document, self.manifest.stores_documents);
        }
        self.pipeline.limit_threads(self.merges.free_threads());
        self.stop_on_failure(|writer| {
            writer.pipeline.put(document)?;
            writer.flush_if_over_budget()
        })
    }

    /// Deletes the document that has `id`, if there is one. The id is looked up at the commit.
    ///
    /// # Errors
    /// [`ErrorKind::Io`], if so many deletes are waiting that they are applied now.
    pub fn delete(&mut self, id: &str) -> Result<()> {
        self.check_running()?;
        self.deletes
            .insert(id, self.pipeline.next_sequence_number());
        if let Some(recent) = &mut self.recent {
            recent.delete(id);
        }
        self.stop_on_failure(Self::flush_if_over_budget)
    }

    /// Deletes every document that matches, including those put since the last commit, and gives
    /// their number. It first writes what is waiting as a segment, so do not call it for each put.
    /// A text needs [every word](Query::every_word) that it has.
    ///
    /// # Errors
    /// As [`Reader::search_with`]; [`ErrorKind::Io`]; and [`ErrorKind::InvalidInput`] if the query
    /// matches everything only because a list is empty. [`Query::everything`] deletes all.
    pub fn delete_matching(&mut self, query: impl Into<Query>) -> Result<u64> {
        self.attempt(Self::flush)?;
        let query = query.into().for_change()?;
        let segments = &mut self.merges.state().segments;
        let corpus = Corpus::new(segments.clone(), self.manifest.fields.clone());
        let mut options = SearchOptions::new();
        options.cancellation = self.options.cancellation.clone();
        let plan = search::plan(&corpus, &self.analyzer, &query, &options);
        // A query that is refused stops nothing, but damage met while planning it does.
        self.has_failed = plan
            .as_ref()
            .is_err_and(|error| error.kind() == ErrorKind::Damaged);
        let plan = plan?;
        let mut deleted = 0;
        self.has_failed = true;
        search::for_each_match(&corpus, &plan, |matched, docs| {
            options.check_cancelled()?;
            for segment in segments.iter_mut().filter(|segment| segment.is(matched)) {
                *segment = segment.without(docs)?;
                deleted += docs.len() as u64;
            }
            Ok(())
        })?;
        self.has_failed = false;
        segments.retain(|segment| segment.live_documents() > 0);
        Ok(deleted)
    }

    /// Puts a value of the application's own, such as its place in a log, into the next commit and
    /// all later ones. Every writer copies all of it, so keep it small. Keys that start with
    /// `lexmap.` are for the `lexmap` command.
    ///
    /// # Errors
    /// [`ErrorKind::LimitExceeded`] past 1 MiB of keys and values.
    pub fn set_metadata(&mut self, key: &str, value: impl AsRef<[u8]>) -> Result<()> {
        self.check_running()?;
        let others = self
            .manifest
            .metadata
            .iter()
            .filter(|(other, _)| *other != key);
        let bytes: usize = others.map(|(key, value)| key.len() + value.len()).sum();
        limits::check(
            bytes + key.len() + value.as_ref().len(),
            limits::METADATA_BYTES,
            "bytes of metadata",
        )?;
        self.manifest
            .metadata
            .insert(key.to_owned(), value.as_ref().to_vec());
        Ok(())
    }

    /// Leaves the metadata under `key` out of the next commit and all later ones.
    ///
    /// # Errors
    /// [`ErrorKind::WriterStopped`] after an earlier failure.
    pub fn remove_metadata(&mut self, key: &str) -> Result<()> {
        self.check_running()?;
        self.manifest.metadata.remove(key);
        Ok(())
    }

    /// The metadata under `key`, as the next commit will have it.
    pub fn metadata(&self, key: &str) -> Option<&[u8]> {
        self.manifest.metadata.get(key).map(Vec::as_slice)
    }

    /// Fixes a field's kind before any document has it, so that queries may name it: a query
    /// for a field that the index has never had is an error. It takes effect with the next commit,
    /// and may be repeated.
    ///
    /// # Errors
    /// As [`put`](Self::put).
    pub fn declare_field(&mut self, name: &str, kind: FieldKind) -> Result<()> {
        self.check_running()?;
        document::validate_field_name(name)?;
        if let Some(&known) = self
            .manifest
            .fields
            .get(name)
            .filter(|known| **known != kind)
        {
            return Err(manifest::conflict(name, known, kind));
        }
        manifest::declare(&mut self.manifest.fields, [(name, kind)])
    }

    /// Every field, by name, as the next commit will have them.
    pub fn fields(&self) -> impl Iterator<Item = (&str, FieldKind)> {
        self.manifest
            .fields
            .iter()
            .map(|(name, kind)| (&**name, *kind))
    }

    /// Makes all changes since the last commit durable and visible, together. Once it returns, they
    /// survive a crash or a power cut.
    ///
    /// A small commit is one append to the log and one sync. The merges that are then due run in the
    /// [background](WriterOptions::background_merges), unless they are tiny. A commit waits for them
    /// only once they have fallen behind by dozens of segments.
    ///
    /// # Errors
    /// [`ErrorKind::Io`] or [`ErrorKind::Damaged`]; the index is then whole, at the last commit or,
    /// after a failed sync, perhaps at this one. [`ErrorKind::WriterStopped`] if something else has
    /// changed the index, which can happen only if the lock file or the folder was replaced.
    ///
    /// If a background merge has failed, the commit returns its error and does nothing else. The
    /// changes are kept and, unless what failed was a sync or the rename, the next commit makes them.
    pub fn commit(&mut self) -> Result<()> {
        self.report_failed_merge()?;
        self.attempt(|writer| {
            let manifest = writer.end_transaction()?;
            writer.merges.commit(manifest)
        })
    }

    /// Waits for the background merges to end, with the lock held. It commits nothing. See
    /// [`Index::wait_for_merges`] for a way that lets other writers in.
    ///
    /// # Errors
    /// That of a merge which failed, if no commit has returned it. No document is lost by it.
    pub fn wait_for_merges(&mut self) -> Result<()> {
        self.check_process()?;
        self.merges.wait();
        self.report_failed_merge()
    }

    /// Commits, and rewrites the index as one segment with no deleted documents. It takes time in
    /// step with the index, and as much free disk space again.
    ///
    /// # Errors
    /// As [`commit`](Self::commit).
    pub fn merge(&mut self) -> Result<()> {
        self.check_process()?;
        self.merges.cancel();
        self.report_failed_merge()?;
        self.attempt(|writer| {
            let manifest = writer.end_transaction()?;
            let mut state = writer.merges.state();
            let merged = writer.merges.merger().compact(&state.segments)?;
            state.segments.clone_from(&merged);
            state.publisher.publish_afresh(manifest, merged)
        })
    }

    /// Takes in the documents of other indexes without analysing them again, as if they were put in
    /// that order. They become visible with the next commit. It costs a merge of those indexes.
    ///
    /// Documents from another [version](Analyzer::version) of the analyzer are analysed again if all
    /// their text is stored. Otherwise they keep their terms, in segments of their own.
    ///
    /// Their metadata is not taken. For indexes of records, `RecordWriter::merge_from` also takes what
    /// they remember of their mappings.
    ///
    /// # Errors
    /// [`ErrorKind::Conflict`] if one has another analyzer, has a field as another kind, or differs
    /// in whether it stores documents; and as [`commit`](Self::commit).
    pub fn merge_from(&mut self, others: &[Reader]) -> Result<()> {
        self.check_running()?;
        let (mut fields, mut foreign) = (self.manifest.fields.clone(), Vec::new());
        for (order, shard) in (0..).zip(others.iter().flat_map(|reader| &reader.0.shards)) {
            shard.snapshot.check_writable(shard.storage.root())?;
            let theirs = &shard.snapshot.manifest;
            let joined = theirs
                .join(&self.manifest.analyzer, &mut fields)
                .and_then(|()| theirs.check_stores(self.manifest.stores_documents));
            joined.map_err(|error| error.at(shard.storage.root()))?;
            let flushed = |segment: &LiveSegment| FlushedSegment::at(segment.clone(), order);
            foreign.extend(shard.snapshot.segments.iter().map(flushed));
        }
        self.manifest.fields = fields;
        self.attempt(|writer| {
            writer.flush()?;
            let segments = &mut writer.merges.state().segments;
            let all = write::apply_deletes(segments, foreign, Deletes::default())?;
            let (mut own, taken): (Vec<_>, Vec<_>) = all
                .into_iter()
                .partition(|segment| segments.iter().any(|own| own.is(segment)));
            own.extend(writer.adopt(taken)?);
            *segments = own;
            Ok(())
        })?;
        self.add_missing_substrings()
    }

    /// Discards all changes since the last commit.
    ///
    /// # Errors
    /// [`ErrorKind::WriterStopped`] after a failed sync or rename.
    pub fn rollback(&mut self) -> Result<()> {
        self.check_process()?;
        self.pipeline.abandon();
        self.deletes = Deletes::default();
        self.recent = None;
        self.has_failed = false;
        let mut state = self.merges.state();
        let current = state.publisher.current().clone();
        self.manifest = current.manifest;
        self.pipeline.index_substrings(self.substring_fields());
        state.segments = current.segments;
        state.publisher.abandon(&self.workspace);
        self.workspace.check_not_poisoned()
    }

    fn stopped(&self, message: &str) -> Error {
        Error::new(ErrorKind::WriterStopped, message).at(self.workspace.storage.root())
    }

    fn check_process(&self) -> Result<()> {
        if self.workspace.is_inherited() {
            let message = "this writer belongs to the process that this one was forked from; \
                           open a new one here";
            return Err(self.stopped(message));
        }
        self.merges.lock.note_use();
        Ok(())
    }

    fn check_running(&self) -> Result<()> {
        self.check_process()?;
        if self.workspace.is_poisoned() {
            // If a background merge did it, the caller has not yet been told why.
            self.merges.take_failure()?;
            return self.workspace.check_not_poisoned();
        }
        if self.has_failed {
            return Err(self.stopped("an earlier change failed; roll back, or open a new writer"));
        }
        Ok(())
    }

    fn report_failed_merge(&self) -> Result<()> {
        self.check_running()?;
        self.merges.take_failure()
    }

    /// Does something that may be left half done, if the writer is running.
    fn attempt<T>(&mut self, change: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.check_running()?;
        self.stop_on_failure(change)
    }

    fn stop_on_failure<T>(&mut self, change: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        // Stays set if a callback of the caller's panics.
        self.has_failed = true;
        let result = change(self)?;
        self.has_failed = false;
        Ok(result)
    }

    /// Writes the waiting puts as segments, and applies them and the waiting deletes to the others.
    fn flush(&mut self) -> Result<()> {
        let flushed = self.pipeline.drain()?;
        let deletes = std::mem::take(&mut self.deletes);
        if let Some(recent) = &mut self.recent {
            *recent = RecentChanges::default();
        }
        let segments = &mut self.merges.state().segments;
        *segments = write::apply_deletes(segments, flushed, deletes)?;
        Ok(())
    }

    fn flush_if_over_budget(&mut self) -> Result<()> {
        let recent = self.recent.as_ref().map_or(0, RecentChanges::memory);
        if self.deletes.memory().max(recent) > self.options.memory / BUDGET_PARTS {
            self.flush()?;
        }
        Ok(())
    }

    /// Flushes, and gives the manifest to publish.
    fn end_transaction(&mut self) -> Result<Manifest> {
        self.recent = None;
        self.flush()?;
        self.manifest.is_provisional = false;
        Ok(self.manifest.clone())
    }

    #[cfg(any(test, fuzzing))]
    pub(crate) fn scheduler(&mut self) -> &mut Scheduler {
        &mut self.merges
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        // What cannot be cleared away now is cleared by the next writer.
        let _ = self.rollback();
        if self.is_new && !self.workspace.is_inherited() {
            self.emptied = self.merges.state().publisher.remove_if_provisional();
        }
    }
}

// A change that a panic cuts short stops the writer until it is rolled back.
impl UnwindSafe for Writer {}
impl RefUnwindSafe for Writer {}

impl fmt::Debug for Writer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path = self.workspace.storage.root();
        f.debug_struct("Writer")
            .field("path", &path)
            .field("options", &self.options)
            .finish_non_exhaustive()
    }
}
