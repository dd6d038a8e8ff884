//! `lexmap sync`: makes an index mirror a folder.

mod watch;

use std::io::Write;
use std::path::PathBuf;

use encoding_rs::Encoding;
use lexmap::{Document, ErrorKind, Index, Reader, Settings, Snippet, SyncOptions, SyncReport};

use super::analyze::AnalyzerArgs;
use super::open::{self, LockArgs, ResourceArgs};
use crate::failure::{Failure, Result};
use crate::input;
use crate::output::{Out, json_line, progress, warn};

/// Make an index mirror a folder, reading only the files that have changed
///
/// Each file is one document, whose id is its path in the folder. It has the text fields name,
/// title and text, the keywords folder, extension and tags, the date modified and the number size.
/// Hidden files, and those that .gitignore and .ignore files exclude, are left out. A run is one
/// commit.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  lexmap sync notes.lexmap ~/notes
  lexmap sync notes.lexmap ~/notes --watch
  lexmap sync papers.lexmap ~/papers --pre 'pdftotext {} -' --pre-glob '*.pdf'")]
pub struct Args {
    /// The index's folder
    index: PathBuf,
    /// The folder to mirror
    folder: PathBuf,
    /// Go on, and sync again whenever a file changes
    #[arg(long)]
    watch: bool,
    /// Remove all that is not in the folder, even if that is empty or the index holds other documents
    #[arg(long)]
    force: bool,
    /// Give the text an index of substrings, which makes grep fast, and which later runs keep
    #[arg(long)]
    substring: bool,
    /// A keyword for every file, which later runs remember; FIELD= takes it away; repeatable
    #[arg(long, value_name = "FIELD=KEYWORD", value_parser = keyword)]
    set: Vec<(String, String)>,
    /// The encoding of files that do not name their own, such as windows-1251 or gbk [default: UTF-8]
    #[arg(long, value_name = "LABEL", value_parser = input::encoding)]
    encoding: Option<&'static Encoding>,
    /// A command that prints a file's text, run without a shell. The file's path replaces {} or is
    /// the last argument, and the file is its standard input too
    #[arg(long, value_name = "COMMAND")]
    pre: Option<String>,
    /// The files to give to --pre, such as '*.pdf'; ! excludes; repeatable [default: all]
    #[arg(long, value_name = "GLOB", requires = "pre")]
    pre_glob: Vec<String>,
    /// The time that --pre may take for one file
    #[arg(long, value_name = "SECONDS", default_value_t = 60, requires = "pre")]
    pre_timeout: u32,
    #[command(flatten)]
    lock: LockArgs,
    #[command(flatten)]
    analysis: AnalyzerArgs,
    #[command(flatten)]
    resources: ResourceArgs,
}

fn keyword(text: &str) -> Result<(String, String), &'static str> {
    let (field, keyword) = text.split_once('=').ok_or("write it as in source=notes")?;
    Ok((field.trim().to_owned(), keyword.to_owned()))
}

impl Args {
    pub fn run(self, out: &mut Out, json: bool) -> Result {
        if self.watch {
            return self.watch(|report| print(out, json, report));
        }
        let mut report = self.mirror(self.force)?;
        report.take_warnings().iter().for_each(warn);
        print(out, json, &report)
    }

    fn mirror(&self, force: bool) -> Result<SyncReport> {
        let analyzer = self.analysis.analyzer(self.encoding)?;
        if let Ok(index) = Index::open(&self.index) {
            self.analysis.check(&analyzer, index.analyzer())?;
        }
        let mut options = SyncOptions::new()
            .named_as_flags()
            .force(force)
            .substring(self.substring)
            .pre_glob(&self.pre_glob)
            .pre_timeout(self.pre_timeout)
            .writer(self.lock.add_to(self.resources.options()))
            .progress(progress::stages("Reading"));
        if let Some(encoding) = self.encoding {
            options = options.encoding(encoding.name());
        }
        if let Some(command) = &self.pre {
            options = options.pre(command);
        }
        for (field, keyword) in &self.set {
            options = options.set(field, keyword);
        }
        let settings = Settings::new().analyzer(analyzer);
        let report = Index::sync_or_create(&self.index, settings, &self.folder, &options);
        report.map_err(|error| match error.kind() {
            ErrorKind::InvalidInput => Failure::usage(error),
            _ => open::explain(error),
        })
    }
}

fn print(out: &mut Out, json: bool, report: &SyncReport) -> Result {
    if json {
        json_line(out, report)?;
    } else {
        let (added, updated) = (report.added(), report.updated());
        let (removed, unchanged) = (report.removed(), report.unchanged());
        writeln!(
            out,
            "{added} added, {updated} updated, {removed} removed, {unchanged} unchanged."
        )?;
    }
    Ok(out.flush()?)
}

/// The file of a document that `sync` made, as a path from the current folder. If the document's
/// text has the file's lines, the line of the snippet's first match follows, as editors read it.
pub fn location(reader: &Reader, document: &Document, snippet: Option<&Snippet>) -> Option<String> {
    let (path, keeps_lines) = lexmap::shared::synced_file(reader, document)?;
    // On Windows the folder's canonical path has a prefix that the current one lacks.
    let current = std::fs::canonicalize(".").unwrap_or_default();
    let inside = path.strip_prefix(&current).ok();
    let path = inside
        .filter(|_| current.parent().is_some())
        .unwrap_or(&path)
        .display();
    let snippet = snippet.filter(|snippet| keeps_lines && snippet.field() == "text");
    Some(
        match snippet.and_then(|snippet| line_of(document, snippet)) {
            Some(line) => format!("{path}:{line}"),
            None => path.to_string(),
        },
    )
}

fn line_of(document: &Document, snippet: &Snippet) -> Option<usize> {
    let text = document.get_str("text")?;
    let start = text.find(snippet.text())? + snippet.ranges().first()?.start;
    Some(1 + text[..start].matches('\n').count())
}
