//! The files behind the paths on a command line, and the format of each.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::ops::ControlFlow;
use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf};

use indicatif::ProgressBar;
use lexmap::shared::{Found, Gzip, extension, walk};

use crate::failure::{Failure, Result};
use crate::interrupt;

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Format {
    /// JSON objects, one after another or in an array
    #[value(alias = "jsonl")]
    Json,
    Csv,
    Tsv,
    /// Each file is one document
    Text,
}

pub struct Source {
    path: PathBuf,
    /// The path as ids and messages spell it.
    pub name: String,
    /// None for a pipe.
    pub length: Option<u64>,
    /// Whether a folder's walk came upon it, as opposed to the user naming it.
    pub walked: bool,
    /// Whether half or more of that folder's files are not records, as in a source tree.
    pub among_texts: bool,
}

impl Source {
    pub fn named(path: &Path) -> Result<Self> {
        if path == "-" {
            return Ok(Self::new(path, None, false));
        }
        let metadata = fs::metadata(path).map_err(|error| Failure::file(path, error))?;
        let length = metadata.is_file().then_some(metadata.len());
        Ok(Self::new(path, length, false))
    }

    fn new(path: &Path, length: Option<u64>, walked: bool) -> Self {
        // `./docs//a.md` and `docs/a.md` are one document, on any system.
        let parts = path.components().filter(|part| *part != Component::CurDir);
        let name = match parts.collect::<PathBuf>().into_os_string().into_string() {
            Ok(name) => name.replace(MAIN_SEPARATOR, "/"),
            Err(raw) => raw.as_encoded_bytes().escape_ascii().to_string(),
        };
        Self {
            path: path.to_owned(),
            name,
            length,
            walked,
            among_texts: false,
        }
    }

    pub fn is_stdin(&self) -> bool {
        self.path == Path::new("-")
    }

    /// The name for messages.
    pub fn title(&self) -> &str {
        if self.is_stdin() {
            "standard input"
        } else {
            &self.name
        }
    }

    pub fn extension(&self) -> String {
        extension(&self.path)
    }

    /// The format that the name implies. A pipe with no telling name carries JSON Lines.
    pub fn format(&self) -> Format {
        match &*self.extension() {
            "json" | "jsonl" | "ndjson" => Format::Json,
            "csv" => Format::Csv,
            "tsv" | "tab" => Format::Tsv,
            _ if self.length.is_none() => Format::Json,
            _ => Format::Text,
        }
    }

    /// The bytes, unpacked if need be. `bar` advances by the bytes of the file itself.
    pub fn open(&self, bar: &ProgressBar) -> io::Result<Box<dyn Read>> {
        let path = self.path.clone();
        let file = bar.wrap_read(match self.length {
            Some(_) => Box::new(File::open(path)?),
            None if self.is_stdin() => interrupt::pipe(|| Ok(io::stdin().lock()))?,
            None => interrupt::pipe(|| File::open(path))?,
        });
        if self.name.to_lowercase().ends_with(".gz") {
            return Ok(Box::new(Gzip::new(BufReader::new(file))));
        }
        Ok(Box::new(file))
    }
}

/// The files under `folder` in order of name, without hidden and ignored ones and without the
/// folder `except`. `skip` hears of each entry that cannot be read, with the reason.
pub fn list(folder: &Path, except: Option<&Path>, mut skip: impl FnMut(String)) -> Vec<Source> {
    let mut sources = Vec::new();
    let shown = |relative| folder.join(relative).display().to_string();
    let walked = walk(folder, except, &mut |found| {
        match found {
            Found::File(relative, metadata) => {
                sources.push(Source::new(
                    &folder.join(relative),
                    Some(metadata.len()),
                    true,
                ));
            }
            Found::Folder(..) => {}
            Found::Special(relative) => skip(format!(
                "{}: it is a link or a special file",
                shown(relative)
            )),
            Found::Unreadable(relative, error) => skip(format!("{}: {error}", shown(relative))),
        }
        interrupt::check().map_or(ControlFlow::Break(()), ControlFlow::Continue)
    });
    if let Err(error) = walked {
        skip(format!("{}: {error}", folder.display()));
    }
    // A name that is not UTF-8 has escapes, which another file's name may have letter for letter.
    let names = sources
        .iter()
        .filter(|s| s.path.to_str().is_some() && s.name.contains('\\'));
    let names = HashSet::<_>::from_iter(names.map(|s| s.name.clone()));
    let twins = sources
        .iter_mut()
        .filter(|s| s.path.to_str().is_none() && names.contains(&s.name));
    twins.for_each(|s| s.name.insert_str(0, "./"));
    let texts = sources.iter().filter(|s| s.format() == Format::Text);
    let among_texts = 2 * texts.count() >= sources.len();
    sources.iter_mut().for_each(|s| s.among_texts = among_texts);
    sources
}
