//! The library's one error type.

use std::fmt::{self, Display};
use std::io;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::{Path, PathBuf};

/// The result of any fallible call in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, for a program to match on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Nothing exists at the path given for an index or a model.
    NotFound,
    /// The path given for an index holds something else.
    NotAnIndex,
    /// The file or the bytes given for a model are something else.
    NotAModel,
    /// The path for a new index or model is already taken.
    AlreadyExists,
    /// Another writer has the index open.
    Locked,
    /// A file fails its checksum or breaks the format. [`Error::path`] names it.
    Damaged,
    /// A file needs a newer release of lexmap, or a feature that this build lacks.
    Unsupported,
    /// The operating system refused an operation; the error's source says why.
    Io,
    /// An earlier failure has stopped this writer. Roll back, and if that fails too, drop the
    /// writer and open a new one.
    WriterStopped,
    /// A document, query or option is not acceptable as given.
    InvalidInput,
    /// The query syntax is wrong at [`Error::offset`].
    Syntax,
    /// The input is past one of the documented limits.
    LimitExceeded,
    /// A field is used as two kinds, or two indexes differ in their analyzers or fields.
    Conflict,
    /// No live document has the id.
    UnknownId,
    /// The call needs the documents' text, and the index does not store it.
    NotStored,
    /// The search or job passed its deadline, or its cancel flag was set.
    Cancelled,
}

impl ErrorKind {
    /// Its name in `serve` and in Python, such as `invalid_input`.
    pub fn name(self) -> &'static str {
        match self {
            Self::NotFound => "not_found",
            Self::NotAnIndex => "not_an_index",
            Self::NotAModel => "not_a_model",
            Self::AlreadyExists => "already_exists",
            Self::Locked => "locked",
            Self::Damaged => "damaged",
            Self::Unsupported => "unsupported",
            Self::Io => "io",
            Self::WriterStopped => "writer_stopped",
            Self::InvalidInput => "invalid_input",
            Self::Syntax => "syntax",
            Self::LimitExceeded => "limit_exceeded",
            Self::Conflict => "conflict",
            Self::UnknownId => "unknown_id",
            Self::NotStored => "not_stored",
            Self::Cancelled => "cancelled",
        }
    }
}

/// A failure, with a message that says what failed and where. The operating system's own error,
/// if there is one, is the [`source`](std::error::Error::source), and is not part of the message.
///
/// ```
/// let error = lexmap::Query::parse("cats AND").unwrap_err();
/// assert_eq!(error.kind(), lexmap::ErrorKind::Syntax);
/// ```
#[derive(thiserror::Error)]
#[error(transparent)]
pub struct Error(Box<Details>);

#[derive(Debug, thiserror::Error)]
#[error("{}{message}", prefix(.path.as_deref()))]
struct Details {
    kind: ErrorKind,
    message: String,
    path: Option<PathBuf>,
    offset: Option<usize>,
    source: Option<io::Error>,
}

fn prefix(path: Option<&Path>) -> String {
    path.map_or_else(String::new, |path| format!("{}: ", path.display()))
}

/// This is what a `main` that returns the error prints, so it leaves out what is absent.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Error");
        fields.field("kind", &self.0.kind);
        fields.field("message", &self.to_string());
        if let Some(offset) = &self.0.offset {
            fields.field("offset", offset);
        }
        if let Some(source) = &self.0.source {
            fields.field("source", source);
        }
        fields.finish()
    }
}

/// For `?` in a function that returns [`io::Result`]. The kind is the operating system's if it
/// refused something, or else the nearest one. [`io::Error::downcast`] gives the error back.
impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        use io::ErrorKind as Io;
        let kind = match error.kind() {
            ErrorKind::Io => error.0.source.as_ref().map_or(Io::Other, Self::kind),
            ErrorKind::NotFound | ErrorKind::UnknownId => Io::NotFound,
            ErrorKind::AlreadyExists => Io::AlreadyExists,
            ErrorKind::Locked => Io::ResourceBusy,
            ErrorKind::NotAnIndex | ErrorKind::NotAModel | ErrorKind::Damaged => Io::InvalidData,
            ErrorKind::Unsupported | ErrorKind::NotStored => Io::Unsupported,
            ErrorKind::InvalidInput
            | ErrorKind::Syntax
            | ErrorKind::LimitExceeded
            | ErrorKind::Conflict => Io::InvalidInput,
            // Not `Interrupted`, which the standard library's loops answer by trying again.
            ErrorKind::Cancelled | ErrorKind::WriterStopped => Io::Other,
        };
        Self::new(kind, error)
    }
}

// Nothing in an error changes once it is returned.
impl UnwindSafe for Error {}
impl RefUnwindSafe for Error {}

impl Error {
    /// The kind of failure.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The file or folder at fault, if there is one.
    pub fn path(&self) -> Option<&Path> {
        self.0.path.as_deref()
    }

    /// For [`ErrorKind::Syntax`], the byte offset of the fault in the query's text.
    pub fn offset(&self) -> Option<usize> {
        self.0.offset
    }

    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            kind,
            message: message.into(),
            path: None,
            offset: None,
            source: None,
        }))
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidInput, message)
    }

    pub(crate) fn syntax(offset: usize, message: impl Into<String>) -> Self {
        let mut error = Self::new(ErrorKind::Syntax, message);
        error.0.offset = Some(offset);
        error
    }

    pub(crate) fn unknown_id(id: &str) -> Self {
        Self::new(
            ErrorKind::UnknownId,
            format!("no document has the id {id:?}"),
        )
    }

    /// `what` says what is wrong with the file's bytes.
    #[cold]
    pub(crate) fn damaged(path: &Path, what: impl Display) -> Self {
        Self::new(ErrorKind::Damaged, format!("the file is damaged: {what}")).at(path)
    }

    /// `action` is what this release cannot do with the file.
    pub(crate) fn too_new(path: &Path, action: &str) -> Self {
        let message = format!("a newer release of lexmap wrote this; upgrade to {action} it");
        Self::new(ErrorKind::Unsupported, message).at(path)
    }

    /// `action` completes "cannot …".
    #[cold]
    pub(crate) fn io(path: &Path, action: &str, source: io::Error) -> Self {
        let mut error = Self::new(ErrorKind::Io, format!("cannot {action}")).at(path);
        error.0.source = Some(source);
        error
    }

    /// Adds what follows from the failure.
    pub(crate) fn and(mut self, effect: impl Display) -> Self {
        self.0.message = format!("{}; {effect}", self.0.message);
        self
    }

    /// A failure of the caller's own writer, which has no path.
    #[cold]
    pub(crate) fn output(source: io::Error) -> Self {
        let mut error = Self::new(ErrorKind::Io, "cannot write the output");
        error.0.source = Some(source);
        error
    }

    /// Names the file at fault.
    pub(crate) fn at(mut self, path: &Path) -> Self {
        self.0.path = Some(path.to_owned());
        self
    }
}
