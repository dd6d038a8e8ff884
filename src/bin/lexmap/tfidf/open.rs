//! The flags that the TF-IDF commands share: the index, the resources and the subject.

use std::path::{Path, PathBuf};

use encoding_rs::Encoding;
use lexmap::{Reader, Subject, TfIdf};

use super::weighting::WeightingArgs;
use crate::commands::open::{self, ResourceArgs};
use crate::failure::{Failure, Result};
use crate::input;
use crate::output::{progress, some_of};

#[derive(clap::Args)]
pub struct SpaceArgs {
    /// Another shard to use as one with INDEX, with their statistics pooled; repeatable
    #[arg(long, value_name = "OTHER", help_heading = None)]
    pub with: Vec<PathBuf>,
    #[command(flatten)]
    pub resources: ResourceArgs,
    #[command(flatten)]
    pub weighting: WeightingArgs,
}

impl SpaceArgs {
    /// The handle shows progress under `label`.
    pub fn open(&self, index: &Path, label: &'static str) -> Result<(Reader, TfIdf)> {
        let weighting = self.weighting.weighting()?;
        let reader = open::pool(index, &self.with)?;
        if reader.stats().documents() == 0 {
            return Err(Failure::file(index, "the index has no documents")
                .hint("`lexmap index INDEX PATH...` adds some"));
        }
        let tfidf = reader
            .tfidf(weighting)?
            .threads(self.resources.threads())
            .memory(self.resources.bytes())
            .cancel_flag(crate::interrupt::catch());
        Ok((reader, tfidf.progress(progress::stages(label))))
    }
}

/// The index's own spelling of the keyword field that `--label` names.
pub fn label_field<'a>(reader: &'a Reader, name: &str) -> Result<&'a str> {
    let fault = match reader.find_field(name) {
        Some((name, kind)) if kind.is_keyword() => return Ok(name),
        Some((name, kind)) => {
            format!("\"{name}\" is a {kind} field, and labels need a keyword field")
        }
        None => format!("the index has no field \"{name}\""),
    };
    let keywords = reader.fields().filter(|(_, kind)| kind.is_keyword());
    let keywords = some_of(keywords.map(|(name, _)| name));
    Err(Failure::new(format!("--label: {fault}"))
        .hint(format!("the index's keyword fields are: {keywords}"))
        .hint(format!(
            "`lexmap index NEW PATH... --keyword {name}` makes an index that has it"
        )))
}

#[derive(clap::Args)]
pub struct SubjectArgs {
    /// The index's folder
    pub index: PathBuf,
    /// A document's id, byte for byte
    #[arg(required_unless_present_any = ["text", "file"], conflicts_with_all = ["text", "file"], allow_negative_numbers = true)]
    id: Option<String>,
    /// New text, in place of an id
    #[arg(long, conflicts_with = "file", allow_hyphen_values = true)]
    text: Option<String>,
    /// A file of new text, in place of an id; - is standard input
    #[arg(long, value_name = "FILE")]
    file: Option<PathBuf>,
    /// The encoding of a file with no byte-order mark [default: UTF-8]
    #[arg(long, value_name = "LABEL", value_parser = input::encoding)]
    pub encoding: Option<&'static Encoding>,
}

impl SubjectArgs {
    /// Runs `job` on the subject, reading `--file` if it is given.
    pub fn with<T>(&self, job: impl FnOnce(Subject) -> Result<T>) -> Result<T> {
        match (&self.id, &self.file) {
            (Some(id), _) => job(Subject::Id(id)),
            (_, Some(path)) => job(Subject::Text(&input::read_to_string(path, self.encoding)?)),
            _ => job(Subject::Text(self.text.as_deref().unwrap_or_default())),
        }
    }
}
