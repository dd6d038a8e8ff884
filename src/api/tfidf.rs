//! A reader's TF-IDF jobs.

use std::borrow::Borrow;
use std::fmt;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::Reader;
use crate::analysis::Analyzer;
use crate::document::Document;
use crate::error::Result;
use crate::hits::Hit;
use crate::mining::{
    Classifier, Cluster, Duplicate, Job, Keyword, Matrix, Prediction, Space, Statistics, Subject,
    Training, Vector, Weighting,
};
use crate::query::Query;
use crate::search::SearchOptions;

/// One snapshot under one [`Weighting`]: its vectors, and all that is done with them. Every result
/// depends on the live documents alone, to the last bit. The manual's `docs/tfidf.md` has the
/// formulas, and the memory that each job takes.
///
/// The first job that needs the documents' norms reads all the postings once. The reader then keeps
/// the norms, at 16 to 24 bytes a document, for every handle with an equal weighting. Share a handle
/// between threads, or clone it, which costs nothing.
///
/// Any job can fail with [`Damaged`](crate::ErrorKind::Damaged) or
/// [`Cancelled`](crate::ErrorKind::Cancelled), any that takes an id with
/// [`UnknownId`](crate::ErrorKind::UnknownId), and any that outgrows [`memory`](Self::memory) with
/// [`Io`](crate::ErrorKind::Io), if it cannot write its temporary file.
///
/// ```
/// use lexmap::{Document, Subject, Weighting};
/// # let folder = tempfile::tempdir()?;
/// # let index = lexmap::Index::create(folder.path())?;
/// let mut writer = index.writer()?;
/// writer.put(Document::new("a").text("body", "Cats like milk, and cats like boxes"))?;
/// writer.put(Document::new("b").text("body", "Dogs like bones"))?;
/// writer.put(Document::new("c").text("body", "A box of milk"))?;
/// writer.commit()?;
///
/// let tfidf = index.reader()?.tfidf(Weighting::new())?;
/// assert_eq!(tfidf.keywords(Subject::Id("a"), 1)?[0].word(), "cats");
/// assert_eq!(tfidf.similar(Subject::Text("a bone"), 1)?[0].id(), "b");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct TfIdf {
    reader: Reader,
    /// For new text, at a version that some of the segments have.
    analyzer: Analyzer,
    statistics: Arc<Statistics>,
    job: Job,
}

impl Reader {
    /// TF-IDF over this snapshot. It reads nothing yet. The handle stays on the snapshot, so get
    /// another after a [`refresh`](Self::refresh).
    ///
    /// # Errors
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) for a value out of range.
    pub fn tfidf(&self, weighting: Weighting) -> Result<TfIdf> {
        weighting.validate()?;
        let newest = self.0.corpus.segments.last();
        let version = newest.map_or(self.0.analyzer.version(), |last| last.analyzer_version());
        Ok(TfIdf {
            analyzer: self.0.analyzer.at_version(version),
            statistics: self.0.mining.statistics(weighting),
            reader: self.clone(),
            job: Job::default(),
        })
    }
}

impl TfIdf {
    /// The most threads that a long job uses, counting the caller's; by default, or at 0, one to each
    /// core. They end with the job.
    pub fn threads(mut self, threads: usize) -> Self {
        self.job.threads = threads;
        self
    }

    /// The most bytes of documents' vectors that a job keeps on the heap; 256 MiB by default. Past
    /// it, an export takes more passes, and other jobs map a temporary file.
    pub fn memory(mut self, bytes: usize) -> Self {
        self.job.memory = bytes;
        self
    }

    /// Is called now and then, from any of a job's threads, with the work done and the whole of the
    /// stage under way. A job has a few stages.
    pub fn progress(mut self, report: impl Fn(u64, u64) + Send + Sync + 'static) -> Self {
        self.job.progress = Arc::new(report);
        self
    }

    /// Makes jobs fail with [`Cancelled`](crate::ErrorKind::Cancelled) once any thread sets `flag`.
    pub fn cancel_flag(mut self, flag: Arc<AtomicBool>) -> Self {
        self.job.cancellation.flag = Some(flag);
        self
    }

    /// One page of the documents that match `query`, by the sum of their weights of its terms. It
    /// lists every match, and scores those whose bounds could rank. Of `options` it takes the page, the deadline and the cancel flag; the
    /// rest are BM25's.
    ///
    /// # Errors
    /// As [`Reader::search_with`].
    pub fn search(&self, query: impl Into<Query>, options: &SearchOptions) -> Result<Vec<Hit>> {
        let prepared = self.reader.prepare(query, options)?;
        // The first search of a reader works out every document's norm, under the same deadline.
        let mut tfidf = self.clone();
        let own = &mut tfidf.job.cancellation;
        own.deadline = options.cancellation.deadline;
        own.flag = options.cancellation.flag.clone().or(own.flag.take());
        tfidf.space()?.search(prepared.run())
    }

    /// The subject's weights. Terms that no live document has are left out. It analyses the text,
    /// and looks each term up; for an id with no stored text, it passes over all the lists instead.
    pub fn vector(&self, subject: Subject) -> Result<Vector> {
        self.space()?.vector(subject)
    }

    /// The vectors of all the live documents, in the order of their ids. An id that is a whole
    /// number, or ends in a colon and one, goes by that number's value, and any other by its bytes.
    /// It reads the whole dictionary.
    pub fn matrix(&self) -> Result<Matrix<'_>> {
        self.space()?.matrix()
    }

    /// As [`matrix`](Self::matrix), with the same columns, and a row for each of `ids` in their order.
    pub fn matrix_of(&self, ids: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Matrix<'_>> {
        self.space()?.matrix_of(ids.into_iter())
    }

    /// As [`matrix`](Self::matrix), with the same columns, and a row for each of `documents` in their
    /// order. They need not be in the index and do not count in its statistics, so this gives a test
    /// set the weights of a training set. Their rows are held on the heap, at 8 bytes an entry.
    pub fn matrix_of_new(
        &self,
        documents: impl IntoIterator<Item = impl Borrow<Document>>,
    ) -> Result<Matrix<'_>> {
        self.space()?.matrix_of_new(documents.into_iter())
    }

    /// The `limit` heaviest words of the subject, as they are written, with no stop words. A word
    /// that no live document has counts as being in one. It costs about as much as
    /// [`vector`](Self::vector), but a reader's first Chinese text loads a dictionary.
    ///
    /// # Errors
    /// [`NotStored`](crate::ErrorKind::NotStored) for an id with no stored text.
    pub fn keywords(&self, subject: Subject, limit: usize) -> Result<Vec<Keyword>> {
        self.space()?.keywords(subject, limit)
    }

    /// The `limit` sentences that hold most of the weight of the subject's keywords, in their order
    /// and as they are written. Its cost and errors are those of [`keywords`](Self::keywords).
    pub fn summarize(&self, subject: Subject, limit: usize) -> Result<Vec<String>> {
        self.space()?.summarize(subject, limit)
    }

    /// Exactly the `limit` documents that have the greatest cosines with the subject, the nearest
    /// first; equal cosines go by id. An id's own document is left out, as is a cosine of 0.
    /// [`Vector::shared_terms`] says why a document is near.
    ///
    /// It runs on the calling thread, reads the lists of the subject's rarer terms, and takes about a
    /// nanosecond for each document of the index.
    pub fn similar(&self, subject: Subject, limit: usize) -> Result<Vec<Hit>> {
        self.space()?.similar(subject, limit, None)
    }

    /// As [`similar`](Self::similar), among the documents that match `filter`, which changes no
    /// cosine. The subject need not match it. It takes a byte for each document of the index.
    ///
    /// # Errors
    /// As [`Reader::search_with`].
    pub fn similar_matching(
        &self,
        subject: Subject,
        filter: impl Into<Query>,
        limit: usize,
    ) -> Result<Vec<Hit>> {
        let mut options = SearchOptions::new();
        options.cancellation = self.job.cancellation.clone();
        let filter = self.reader.prepare(filter, &options)?;
        self.space()?.similar(subject, limit, Some(filter.run()))
    }

    /// Every pair of documents whose cosine is `threshold` or more, the closest first, and then by
    /// their ids. Only pairs that share a rare term are compared, so time rises steeply as the
    /// threshold falls.
    ///
    /// # Errors
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) unless `0 < threshold ≤ 1`;
    /// [`LimitExceeded`](crate::ErrorKind::LimitExceeded) if there are over 2²⁰ pairs and, at 12 bytes
    /// each, they outgrow [`memory`](Self::memory).
    pub fn duplicates(
        &self,
        threshold: f32,
    ) -> Result<impl ExactSizeIterator<Item = Duplicate<'_>>> {
        self.space()?.duplicates(threshold)
    }

    /// The groups of documents that pairs of [`duplicates`](Self::duplicates) connect, the largest
    /// first, each in the order of its ids' bytes. It keeps no pairs, and compares equal vectors only
    /// once, so any number of copies is quick.
    ///
    /// # Errors
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) unless `0 < threshold ≤ 1`.
    pub fn duplicate_groups(&self, threshold: f32) -> Result<Vec<Vec<&str>>> {
        self.space()?.duplicate_groups(threshold)
    }

    /// Divides the documents into `clusters` groups, the largest first, by spherical k-means from
    /// k-means++ starts that `seed` fixes. Each of up to 100 rounds takes time in proportion to the
    /// postings times the clusters.
    ///
    /// # Errors
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) for no clusters, more clusters than
    /// documents, or no selected terms.
    pub fn cluster(&self, clusters: usize, seed: u64) -> Result<Vec<Cluster>> {
        self.space()?.cluster(clusters, seed)
    }

    /// Trains a classifier on the documents that have a label. Naive Bayes takes one pass over their
    /// vectors; the other methods take some tens for each class. If the label's field is also
    /// searchable, its words are no part of the vectors, here or in [`classify`](Self::classify).
    ///
    /// # Errors
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) for a value out of range, no keyword field of
    /// that name, fewer than two classes, a document with two labels, no selected terms, or naive
    /// Bayes with a negative idf; [`LimitExceeded`](crate::ErrorKind::LimitExceeded) if terms times
    /// classes is over 2²⁸.
    pub fn train(&self, training: &Training) -> Result<Classifier> {
        self.space()?.train(training)
    }

    /// The label in the keyword field `label_field` that the subject's nearest labelled `neighbours`
    /// favour, each voting with its cosine. If it shares no term with any, it gets the commonest label
    /// and a score of 0. It costs as much as [`similar`](Self::similar), once the labels are read.
    ///
    /// # Errors
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) for no neighbours, no keyword field of that
    /// name, fewer than two classes, or a document with two labels.
    pub fn classify(
        &self,
        subject: Subject,
        label_field: &str,
        neighbours: usize,
    ) -> Result<Prediction> {
        self.space()?.vote(subject, label_field, neighbours)
    }

    fn space(&self) -> Result<Space<'_>> {
        let view = &self.reader.0;
        Space::new(
            &view.corpus,
            &self.analyzer,
            &view.mining,
            &self.statistics,
            &self.job,
        )
    }
}

// A job changes nothing but the caches, which take only finished values.
impl UnwindSafe for TfIdf {}
impl RefUnwindSafe for TfIdf {}

impl fmt::Debug for TfIdf {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TfIdf")
            .field("reader", &self.reader)
            .field("weighting", &self.statistics.weighting)
            .finish_non_exhaustive()
    }
}
