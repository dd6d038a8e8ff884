//! The one writer of an index: a transaction at a time.

use std::fmt;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;

use super::{Reader, WriterOptions};
use crate::analysis::Analyzer;
use crate::commit::manifest::{self, Manifest};
use crate::commit::publish::Publisher;
use crate::document::{self, Document, FieldKind};
use crate::error::{Error, ErrorKind, Result};
use crate::limits;
use crate::merge::Merger;
use crate::query::Query;
use crate::search::{self, Corpus, SearchOptions};
use crate::segment::LiveSegment;
use crate::write::{self, Deletes, Fresh, Pipeline};

/// Changes an index. No reader sees a change before [`commit`](Self::commit), and dropping the
/// writer discards those that were not committed.
///
/// A document or query that is refused changes nothing, and the writer goes on. After
/// [`ErrorKind::Io`] or [`ErrorKind::Damaged`] every call fails with [`ErrorKind::WriterStopped`]
/// until [`rollback`](Self::rollback), so that half of a batch is never committed by mistake. If
/// what failed was a sync or the final rename, the rollback fails too: drop the writer and open a
/// new one, which finds the index at either the last commit or the failed one.
///
/// Keep one writer for as long as there are changes to make, behind a `Mutex` if several threads
/// make them. A commit waits for the disk, so put many documents in each when you can.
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
    publisher: Publisher,
    options: WriterOptions,
    analyzer: Analyzer,
    /// The fields and metadata of the next commit.
    manifest: Manifest,
    /// No two live documents of these have the same id. Later puts are still in the pipeline.
    segments: Vec<LiveSegment>,
    deletes: Deletes,
    has_failed: bool,
}

impl Writer {
    pub(super) fn new(publisher: Publisher, options: WriterOptions) -> Result<Self> {
        let (current, options) = (publisher.current().clone(), options.with_threads_known());
        let analyzer = current
            .manifest
            .analyzer(publisher.workspace.storage.root())?;
        let (workspace, store) = (
            Arc::clone(&publisher.workspace),
            current.manifest.stores_documents,
        );
        Ok(Self {
            pipeline: Pipeline::new(
                workspace,
                analyzer.clone(),
                store,
                options.threads,
                options.memory,
            ),
            publisher,
            options,
            analyzer,
            manifest: current.manifest,
            segments: current.segments,
            deletes: Deletes::default(),
            has_failed: false,
        })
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
        let kinds = document.fields().map(|(name, value)| (name, value.kind()));
        manifest::declare(&mut self.manifest.fields, kinds)?;
        self.attempt(|writer| writer.pipeline.put(document))
    }

    /// Deletes the document that has `id`, if there is one. The id is looked up at the commit.
    ///
    /// # Errors
    /// [`ErrorKind::Io`], if so many deletes are waiting that they are applied now.
    pub fn delete(&mut self, id: &str) -> Result<()> {
        self.check_running()?;
        self.deletes.insert(id, self.pipeline.next_epoch());
        match self.deletes.memory() > self.options.memory / 8 {
            true => self.attempt(Self::settle),
            false => Ok(()),
        }
    }

    /// Deletes every document that matches, including those put since the last commit, and gives
    /// their number. It first writes what is waiting as a segment, so do not call it for each put.
    ///
    /// # Errors
    /// As [`Reader::search_with`], and [`ErrorKind::Io`].
    pub fn delete_matching(&mut self, query: impl Into<Query>) -> Result<u64> {
        self.attempt(Self::settle)?;
        let corpus = Corpus::new(self.segments.clone(), self.manifest.fields.clone());
        let plan = search::plan(
            &corpus,
            &self.analyzer,
            &query.into(),
            &SearchOptions::new(),
        );
        // A query that is refused stops nothing, but damage met while planning it does.
        self.has_failed = plan
            .as_ref()
            .is_err_and(|error| error.kind() == ErrorKind::Damaged);
        let (plan, mut deleted) = (plan?, 0);
        self.attempt(|writer| {
            search::for_each_match(&corpus, &plan, |matched, docs| {
                for segment in writer
                    .segments
                    .iter_mut()
                    .filter(|segment| segment.is(matched))
                {
                    *segment = segment.without(docs)?;
                    deleted += docs.len() as u64;
                }
                Ok(())
            })
        })?;
        self.segments.retain(|segment| segment.live_documents() > 0);
        Ok(deleted)
    }

    /// Puts a value of the application's own, such as its place in a log, into the next commit and
    /// all later ones. Every commit writes all of it, so keep it small. Keys that start with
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
    /// It costs four syncs. It also merges the segments that are due, so an occasional commit takes
    /// as long as rewriting them; see [`WriterOptions::auto_merge`].
    ///
    /// # Errors
    /// [`ErrorKind::Io`] or [`ErrorKind::Damaged`]; the index is then whole, at the last commit or,
    /// after a failed sync, perhaps at this one. [`ErrorKind::WriterStopped`] if something else has
    /// changed the index, which can happen only if the lock file or the folder was replaced.
    pub fn commit(&mut self) -> Result<()> {
        self.attempt(|writer| {
            writer.settle()?;
            if writer.options.auto_merge {
                writer.segments = writer.merger().merge_due(writer.segments.clone())?;
            }
            writer.publish()
        })
    }

    /// Commits, and rewrites the index as one segment with no deleted documents. It takes time in
    /// step with the index, and as much free disk space again.
    ///
    /// # Errors
    /// As [`commit`](Self::commit).
    pub fn merge(&mut self) -> Result<()> {
        self.attempt(|writer| {
            writer.settle()?;
            writer.segments = writer.merger().compact(&writer.segments)?;
            writer.publish()
        })
    }

    /// Takes in the documents of other indexes without analysing them again, as if they were put in
    /// that order. They become visible with the next commit. It costs a merge of those indexes.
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
            let fresh = |segment: &LiveSegment| Fresh::of_epoch(segment.clone(), order);
            foreign.extend(shard.snapshot.segments.iter().map(fresh));
        }
        self.manifest.fields = fields;
        self.attempt(|writer| {
            writer.settle()?;
            let all = write::resolve(&writer.segments, foreign, Deletes::default())?;
            let (mut own, taken): (Vec<_>, Vec<_>) = all
                .into_iter()
                .partition(|segment| writer.segments.iter().any(|own| own.is(segment)));
            own.extend(writer.merger().rewrite(&taken)?);
            writer.segments = own;
            Ok(())
        })
    }

    /// Discards all changes since the last commit.
    ///
    /// # Errors
    /// [`ErrorKind::WriterStopped`] after a failed sync or rename.
    pub fn rollback(&mut self) -> Result<()> {
        self.pipeline.abandon();
        let current = self.publisher.current().clone();
        (self.manifest, self.segments, self.deletes) =
            (current.manifest, current.segments, Deletes::default());
        self.publisher.clean_up();
        self.has_failed = self.publisher.workspace.is_in_doubt();
        self.check_running()
    }

    fn check_running(&self) -> Result<()> {
        let message = match (self.publisher.workspace.is_in_doubt(), self.has_failed) {
            (true, true) => {
                "this writer no longer knows what is on the disk; drop it, and open a new one"
            }
            (_, true) => "an earlier change failed; roll back, or open a new writer",
            _ => return Ok(()),
        };
        Err(Error::new(ErrorKind::WriterStopped, message).at(self
            .publisher
            .workspace
            .storage
            .root()))
    }

    /// Does something that may be left half done.
    fn attempt(&mut self, change: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.check_running()?;
        // Stays set if a callback of the caller's panics.
        self.has_failed = true;
        change(self)?;
        self.has_failed = false;
        Ok(())
    }

    /// Brings every waiting put and delete into `segments`.
    fn settle(&mut self) -> Result<()> {
        let fresh = self.pipeline.drain()?;
        self.segments = write::resolve(&self.segments, fresh, std::mem::take(&mut self.deletes))?;
        Ok(())
    }

    fn merger(&self) -> Merger<'_> {
        Merger {
            workspace: &self.publisher.workspace,
            threads: self.options.threads,
            progress: &*self.options.progress,
        }
    }

    fn publish(&mut self) -> Result<()> {
        self.publisher
            .publish(self.manifest.clone(), self.segments.clone())
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        // What cannot be cleared away now is cleared by the next writer.
        let _ = self.rollback();
    }
}

// A change that a panic cuts short stops the writer until it is rolled back.
impl UnwindSafe for Writer {}
impl RefUnwindSafe for Writer {}

impl fmt::Debug for Writer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path = self.publisher.workspace.storage.root();
        f.debug_struct("Writer")
            .field("path", &path)
            .field("options", &self.options)
            .finish_non_exhaustive()
    }
}
