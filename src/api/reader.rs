//! A snapshot, and the documents in it. `search.rs` has its queries.

use std::fmt;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;

use super::Stats;
use crate::analysis::Analyzer;
use crate::commit::manifest::Fields;
use crate::commit::snapshot::Snapshot;
use crate::document::{Document, FieldKind};
use crate::error::{Error, Result};
use crate::hits::{DocAddress, Hit};
use crate::mining::Cache;
use crate::search::Corpus;
use crate::storage::Storage;

/// One commit of an index, which later commits do not change.
///
/// A reader takes no lock, and works beside a writer in any process. Share it between threads, or
/// clone it, which costs nothing. It keeps the disk space of its files in use until it is dropped.
///
/// Every method that reads the index can fail with [`ErrorKind::Damaged`](crate::ErrorKind::Damaged).
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let index = lexmap::Index::create(folder.path())?;
/// let mut reader = index.reader()?;
/// let mut writer = index.writer()?;
/// writer.put(lexmap::Document::new("n1").text("body", "The cat likes milk"))?;
/// writer.commit()?;
///
/// assert_eq!(reader.count("milk")?, 0);
/// reader.refresh()?;
/// assert_eq!(reader.count("milk")?, 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Reader(pub(super) Arc<View>);

pub(super) struct View {
    /// One, unless the reader is a pool.
    pub shards: Vec<Shard>,
    pub corpus: Corpus,
    pub analyzer: Analyzer,
    pub mining: Cache,
}

#[derive(Clone)]
pub(super) struct Shard {
    pub storage: Arc<dyn Storage>,
    pub snapshot: Snapshot,
}

impl Reader {
    pub(super) fn open(storage: Arc<dyn Storage>, supplied: &Analyzer) -> Result<Self> {
        let snapshot = Snapshot::load(&*storage, None)?;
        Self::of(
            vec![Shard { storage, snapshot }],
            Cache::default(),
            supplied,
        )
    }

    /// `supplied` has the application's tokenizer, if the indexes need one.
    fn of(shards: Vec<Shard>, mining: Cache, supplied: &Analyzer) -> Result<Self> {
        let first = shards
            .first()
            .ok_or_else(|| Error::invalid("a pool needs at least one reader"))?;
        let (mut fields, mut segments) = (Fields::new(), Vec::new());
        for Shard { storage, snapshot } in &shards {
            let joined = snapshot
                .manifest
                .join(&first.snapshot.manifest.analyzer, &mut fields);
            joined.map_err(|error| error.at(storage.root()))?;
            segments.extend_from_slice(&snapshot.segments);
        }
        let analyzer = first
            .snapshot
            .manifest
            .analyzer_from(supplied, first.storage.root())?;
        Ok(Self(Arc::new(View {
            corpus: Corpus::new(segments, fields),
            analyzer,
            shards,
            mining,
        })))
    }

    /// Searches several indexes as one, with their statistics pooled, so that every score is the one
    /// that a single index of all their documents would give. Each id belongs in one of them: an id
    /// that is in two counts twice. It reads no file.
    ///
    /// # Errors
    /// [`ErrorKind::Conflict`](crate::ErrorKind::Conflict) if their analyzers differ in more than
    /// their version, or a field is of two kinds;
    /// [`ErrorKind::InvalidInput`](crate::ErrorKind::InvalidInput) if there are none.
    pub fn pool(readers: &[Self]) -> Result<Self> {
        Self::of(
            readers
                .iter()
                .flat_map(|reader| reader.0.shards.iter().cloned())
                .collect(),
            Cache::default(),
            &readers
                .first()
                .map(|first| first.analyzer().clone())
                .unwrap_or_default(),
        )
    }

    /// Moves on to the last commit, and says whether that is another one. It reads only
    /// what is new, and leaves clones of this reader where they were.
    ///
    /// # Errors
    /// As [`Index::open`](crate::Index::open). The reader is then unchanged.
    pub fn refresh(&mut self) -> Result<bool> {
        let Some(successor) = self.successor()? else {
            return Ok(false);
        };
        let mut pairs = self.0.shards.iter().zip(&successor.0.shards);
        let changed = pairs.any(|(old, new)| old.snapshot.manifest != new.snapshot.manifest);
        *self = successor;
        Ok(changed)
    }

    /// A reader of the last commit, unless that is known to be this one's.
    pub(super) fn successor(&self) -> Result<Option<Self>> {
        let mut is_current = true;
        for Shard { storage, snapshot } in &self.0.shards {
            is_current = is_current && snapshot.is_current(&**storage)?;
        }
        if is_current {
            return Ok(None);
        }
        let shards = self.0.shards.iter().map(|Shard { storage, snapshot }| {
            Ok(Shard {
                storage: Arc::clone(storage),
                snapshot: Snapshot::load(&**storage, Some(snapshot))?,
            })
        });
        let shards = shards.collect::<Result<_>>()?;
        Self::of(shards, self.0.mining.successor(), self.analyzer()).map(Some)
    }

    /// The document as it was put, or its id alone if the index stores no documents. It takes a
    /// lookup in each segment, and decompresses the document and at most 4 KiB more.
    pub fn get(&self, id: &str) -> Result<Option<Document>> {
        self.read(self.0.corpus.find(id)?)
    }

    /// The document that a search of this reader found. It needs no lookup, and unlike
    /// [`get`](Self::get) it tells apart the documents of a [pool](Self::pool) that share an id. A
    /// hit from elsewhere goes by its id.
    ///
    /// It leaves out the vectors, which [`whole_document`](Self::whole_document) reads too.
    pub fn document(&self, hit: &Hit) -> Result<Option<Document>> {
        let corpus = &self.0.corpus;
        let read = |at: DocAddress| corpus.segment(at.segment).document_without_vectors(at.doc);
        corpus.address_of(hit)?.map(read).transpose()
    }

    /// As [`document`](Self::document), with its vectors.
    pub fn whole_document(&self, hit: &Hit) -> Result<Option<Document>> {
        self.read(self.0.corpus.address_of(hit)?)
    }

    fn read(&self, address: Option<DocAddress>) -> Result<Option<Document>> {
        let found = address.map(|address| {
            let segment = self.0.corpus.segment(address.segment);
            segment.document(&mut segment.stored(), address.doc)
        });
        found.transpose()
    }

    /// Whether a live document has `id`. It takes a lookup in each segment.
    pub fn contains(&self, id: &str) -> Result<bool> {
        Ok(self.0.corpus.find(id)?.is_some())
    }

    /// Every live document, as [`get`](Self::get) gives it, in no promised order. They are read as
    /// the iterator advances.
    pub fn documents(&self) -> impl Iterator<Item = Result<Document>> {
        self.0.corpus.segments.iter().flat_map(|segment| {
            let mut stored = segment.stored();
            segment
                .live_docs()
                .map(move |doc| segment.document(&mut stored, doc))
        })
    }

    /// The numbers of documents, segments, tokens and bytes. It reads no file.
    pub fn stats(&self) -> Stats {
        Stats::new(
            &self.0.corpus,
            self.0.shards.iter().map(|shard| &shard.snapshot),
        )
    }

    /// What [`Writer::set_metadata`](crate::Writer::set_metadata) had put under `key` at this commit.
    /// A pool gives that of the first index that has the key.
    pub fn metadata(&self, key: &str) -> Option<&[u8]> {
        self.0
            .shards
            .iter()
            .find_map(|shard| shard.snapshot.manifest.metadata.get(key))
            .map(Vec::as_slice)
    }

    /// Every field that the index has had, by name.
    pub fn fields(&self) -> impl Iterator<Item = (&str, FieldKind)> {
        self.0
            .corpus
            .fields
            .iter()
            .map(|(name, kind)| (&**name, *kind))
    }

    /// The kind of a field, or `None` if the index has never had it.
    pub fn field_kind(&self, name: &str) -> Option<FieldKind> {
        self.0.corpus.fields.get(name).copied()
    }

    /// The index's analyzer at this commit. A pool gives that of its first index.
    pub fn analyzer(&self) -> &Analyzer {
        &self.0.analyzer
    }

    /// Whether the index, or every index of a pool, keeps its documents.
    pub fn stores_documents(&self) -> bool {
        self.0
            .shards
            .iter()
            .all(|shard| shard.snapshot.manifest.stores_documents)
    }
}

// A snapshot never changes, and its caches take only finished values.
impl UnwindSafe for Reader {}
impl RefUnwindSafe for Reader {}

impl fmt::Debug for Reader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let paths: Vec<_> = self
            .0
            .shards
            .iter()
            .map(|shard| shard.storage.root())
            .collect();
        f.debug_struct("Reader")
            .field("paths", &paths)
            .field("stats", &self.stats())
            .finish()
    }
}
