//! How a folder is mirrored.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use serde::Deserialize;

use crate::api::WriterOptions;
use crate::merge::Progress;
use crate::records::message::Spelling;

/// The options of [`Index::sync`](crate::Index::sync).
///
/// It deserializes from an object with the keys `force`, `substring`, `encoding`, `set`, `pre`, `pre_glob` and
/// `pre_timeout`. Since `pre` runs a program, ask [`runs_a_program`](Self::runs_a_program) of
/// options that a stranger may have written.
#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[must_use]
pub struct SyncOptions {
    pub(super) force: bool,
    pub(super) substring: bool,
    pub(super) encoding: Option<String>,
    pub(super) set: BTreeMap<String, Keywords>,
    pub(super) pre: Option<String>,
    #[serde(deserialize_with = "crate::records::names")]
    pub(super) pre_glob: Vec<String>,
    pub(super) pre_timeout: u32,
    #[serde(skip)]
    pub(super) writer: WriterOptions,
    #[serde(skip)]
    pub(super) progress: Arc<Progress>,
    #[serde(skip)]
    pub(super) spelling: Spelling,
}

#[derive(Clone, Debug, Default, Deserialize)]
pub(super) struct Keywords(#[serde(deserialize_with = "crate::records::names")] pub Vec<String>);

impl SyncOptions {
    /// UTF-8, no converter, and no force.
    pub fn new() -> Self {
        Self {
            force: false,
            substring: false,
            encoding: None,
            set: BTreeMap::new(),
            pre: None,
            pre_glob: Vec::new(),
            pre_timeout: 60,
            writer: WriterOptions::new(),
            progress: Arc::new(|_, _| {}),
            spelling: Spelling::default(),
        }
    }

    /// Whether to leave just what a new index would get. That removes every document that is not a
    /// file of the folder, even if the folder is empty, and drops text that other options gave.
    pub fn force(self, force: bool) -> Self {
        Self { force, ..self }
    }

    /// Whether `text` gets an [index of substrings](crate::Writer::index_substrings), which later runs keep.
    pub fn substring(self, substring: bool) -> Self {
        Self { substring, ..self }
    }

    /// The encoding of the files that do not name their own, such as `windows-1251` or `gbk`.
    pub fn encoding(mut self, label: impl Into<String>) -> Self {
        self.encoding = Some(label.into());
        self
    }

    /// Gives every file this keyword, besides any others given for the field. The index remembers a
    /// field's keywords until a later run sets that field. An empty keyword is none.
    pub fn set(mut self, field: impl Into<String>, keyword: impl Into<String>) -> Self {
        let keywords = self.set.entry(field.into()).or_default();
        keywords.0.push(keyword.into());
        self
    }

    /// A command that prints a file's text, run without a shell. The file's path replaces `{}` or
    /// is the last argument, and the file is its standard input too.
    pub fn pre(mut self, command: impl Into<String>) -> Self {
        self.pre = Some(command.into());
        self
    }

    /// The files that [`pre`](Self::pre) gets, such as `*.pdf`; by default, all. `!` excludes.
    pub fn pre_glob(mut self, globs: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.pre_glob.extend(globs.into_iter().map(Into::into));
        self
    }

    /// The seconds that [`pre`](Self::pre) may take for one file; 60 by default.
    pub fn pre_timeout(mut self, seconds: u32) -> Self {
        self.pre_timeout = seconds;
        self
    }

    /// The writer's resources. What cancels the writer also stops the listing and the reading.
    pub fn writer(mut self, options: WriterOptions) -> Self {
        self.writer = options;
        self
    }

    /// Is called after each file with the bytes read so far, and those of all the changed files.
    pub fn progress(mut self, report: impl Fn(u64, u64) + Send + Sync + 'static) -> Self {
        self.progress = Arc::new(report);
        self
    }

    /// Makes errors and warnings name these options as a command's flags, such as `--pre-glob`.
    pub fn named_as_flags(mut self) -> Self {
        self.spelling = Spelling::Flags;
        self
    }

    /// Whether it has a [`pre`](Self::pre).
    pub fn runs_a_program(&self) -> bool {
        self.pre.is_some()
    }
}

impl Default for SyncOptions {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for SyncOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SyncOptions")
            .field("force", &self.force)
            .field("encoding", &self.encoding)
            .field("set", &self.set)
            .field("pre", &self.pre)
            .field("pre_glob", &self.pre_glob)
            .finish_non_exhaustive()
    }
}
