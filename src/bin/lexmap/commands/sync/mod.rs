//! `lexmap sync`: makes an index mirror a folder.

mod convert;
mod file;
mod front_matter;
mod html;
mod listing;
mod markdown;
mod mirror;
mod watch;

use std::io::Write;
use std::path::PathBuf;

use encoding_rs::Encoding;
use lexmap::{Document, Reader, Snippet};

use super::analyze::AnalyzerArgs;
use super::open::ResourceArgs;
use crate::failure::Result;
use crate::input;
use crate::output::Out;
use convert::ConvertArgs;
use file::Format;
use mirror::Changes;

/// The metadata key for the folder that an index mirrors.
const FOLDER_KEY: &str = "lexmap.sync";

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
    /// Mirror the folder even if the index holds other documents, and remove those
    #[arg(long)]
    force: bool,
    /// The encoding of files with no byte-order mark, such as windows-1251 or gbk [default: UTF-8]
    #[arg(long, value_name = "LABEL", value_parser = input::encoding)]
    encoding: Option<&'static Encoding>,
    #[command(flatten)]
    convert: ConvertArgs,
    #[command(flatten)]
    analysis: AnalyzerArgs,
    #[command(flatten)]
    resources: ResourceArgs,
}

impl Args {
    pub fn run(self, out: &mut Out, json: bool) -> Result {
        if self.watch {
            return self.watch(|changes| print(out, json, changes));
        }
        print(out, json, &self.mirror(self.force)?)
    }
}

fn print(out: &mut Out, json: bool, changes: &Changes) -> Result {
    let Changes {
        added,
        updated,
        removed,
        unchanged,
    } = changes;
    if json {
        writeln!(
            out,
            r#"{{"added":{added},"updated":{updated},"removed":{removed},"unchanged":{unchanged}}}"#
        )?;
    } else {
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
    let folder = PathBuf::from(str::from_utf8(reader.metadata(FOLDER_KEY)?).ok()?);
    let format = Format::of_stamp(document.get_str(file::STAMP)?)?;
    let path = folder.join(document.id());
    let current = std::env::current_dir().unwrap_or_default();
    let inside = path.strip_prefix(&current).ok();
    let path = inside
        .filter(|_| current.parent().is_some())
        .unwrap_or(&path)
        .display();
    let snippet = snippet.filter(|snippet| format.keeps_lines() && snippet.field() == "text");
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
