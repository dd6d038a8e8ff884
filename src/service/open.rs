//! Opening or creating an index from options in JSON.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::Service;
use crate::analysis::Analyzer;
use crate::api::{Index, Settings, WriterOptions};
use crate::error::{Error, Result};
use crate::records::message::quoted;
use crate::records::{Mapping, Names};
use crate::request::RecordWriter;
use crate::request::json::Members;

/// The keys of a mapping that describe the records, and that the index does not remember.
const FORMATS: [&str; 4] = ["date_format", "decimal", "split", "time_zone"];

impl Service {
    /// Opens the index at `path`, or creates it, with options in a JSON object.
    ///
    /// The keys are those of a [`Mapping`], and `analyzer`, `language`, `stop_words`, `store`,
    /// `lock_timeout`, `threads`, `memory`, `with` and `create`. It takes the writer's lock only if
    /// the index lacks one of the fields.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("shop.lexmap");
    /// let service = lexmap::Service::open(path, r#"{"keyword": ["tag"], "language": "de"}"#)?;
    /// assert!(service.answer(r#"{"op": "search", "filter": {"tag": "home"}}"#).contains(r#""hits":[]"#));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) or [`Conflict`](crate::ErrorKind::Conflict)
    /// for an option that is unknown or that contradicts the index; and as [`Index::open_or_create`].
    pub fn open(path: impl AsRef<Path>, options: impl AsRef<[u8]>) -> Result<Self> {
        let mut members = Members::parse(options.as_ref())?;
        let wanted = Wanted::take(&mut members)?;
        let may_create = members.take("create")?.unwrap_or(true);
        let shards: Vec<PathBuf> = members.take("with")?.unwrap_or_default();
        let mut options = WriterOptions::new();
        options = members
            .take("threads")?
            .into_iter()
            .fold(options, WriterOptions::threads);
        if let Some(megabytes) = members.take::<usize>("memory")? {
            options = options.memory(megabytes.saturating_mul(1 << 20));
        }
        if let Some(milliseconds) = members.take("lock_timeout")? {
            options = options.lock_timeout(Duration::from_millis(milliseconds));
        }
        let formats = members
            .0
            .iter()
            .filter(|(key, _)| FORMATS.contains(&&**key));
        let formats = formats
            .map(|(key, value)| (key.clone(), (*value).to_owned()))
            .collect();
        let mapping: Mapping = members.rest()?;

        let analyzer = wanted.analyzer()?;
        let settings = Settings::new()
            .analyzer(analyzer.clone())
            .store_documents(wanted.store.unwrap_or(true));
        // A mapping that contradicts itself must not leave an index behind.
        let is_plain = mapping.is_declared_in(None)?;
        let index = if may_create {
            Index::open_or_create_with(path, settings)
        } else {
            Index::open(path)
        }?;
        wanted.check(&analyzer, &index)?;
        if !is_plain && !mapping.is_declared_in(Some(&index.latest()?))? {
            RecordWriter::new(index.writer_with(options.clone())?, mapping)?.commit()?;
        }
        Ok(Self {
            shards: shards.iter().map(Index::open).collect::<Result<_>>()?,
            formats,
            ..Self::new(index).writer_options(options)
        })
    }
}

/// The settings that are given. An index that exists must have them.
struct Wanted {
    analyzer: Option<String>,
    language: Option<String>,
    stop_words: Option<Names>,
    store: Option<bool>,
}

impl Wanted {
    fn take(members: &mut Members) -> Result<Self> {
        Ok(Self {
            analyzer: members.take("analyzer")?,
            language: members.take("language")?,
            stop_words: members.take("stop_words")?,
            store: members.take("store")?,
        })
    }

    fn analyzer(&self) -> Result<Analyzer> {
        let mut analyzer = match self.analyzer.as_deref() {
            None | Some("standard") => Analyzer::standard(),
            Some("simple") => Analyzer::simple(),
            Some("whitespace") => Analyzer::whitespace(),
            Some(name) => {
                let name = quoted(name);
                return Err(Error::invalid(format!(
                    "the analyzer must be one of standard, simple, whitespace, not {name}"
                )));
            }
        };
        if let Some(code) = &self.language {
            analyzer = analyzer.with_language(code)?;
        }
        Ok(self.stop_words.iter().fold(analyzer, |analyzer, words| {
            analyzer.with_stop_words(&words.0)
        }))
    }

    fn check(&self, wanted: &Analyzer, index: &Index) -> Result<()> {
        let found = index.analyzer();
        let differences = [
            (
                "analyzer",
                self.analyzer.is_some() && wanted.name() != found.name(),
            ),
            (
                "language",
                self.language.is_some() && wanted.language() != found.language(),
            ),
            (
                "stop_words",
                self.stop_words.is_some() && wanted.stop_words() != found.stop_words(),
            ),
            ("store", self.store == Some(!index.stores_documents())),
        ];
        match differences.iter().find(|(_, differs)| *differs) {
            Some((key, _)) => {
                let message = format!("the index was created with another `{key}`");
                Err(Error::invalid(message)
                    .and("leave the option out, or make a new index")
                    .at(index.path()))
            }
            None => Ok(()),
        }
    }
}
