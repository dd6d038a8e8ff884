//! `lexmap vectors`.

use std::error::Error;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use encoding_rs::Encoding;
use indicatif::ProgressBar;
use lexmap::{Document, JsonView, Matrix, Reader, Subject, TfIdf, Vector};

use super::fields::Fields;
use super::open::SpaceArgs;
use crate::failure::{Failure, Result};
use crate::input::{self, Input, InputArgs};
use crate::output::{Out, Safe, StagedFile, Style, count, json_line, object};

/// Print documents' TF-IDF weights, or export them as a matrix
///
/// With no ids it takes every document, in the order of their ids. It needs no stored text.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  lexmap vectors notes.lexmap n1 --tf sublinear
  lexmap vectors notes.lexmap --text 'a new note' --json
  lexmap vectors notes.lexmap --format svmlight --out notes.svm --min-df 2
  lexmap vectors notes.lexmap --file test.jsonl --format svmlight --out test.svm --min-df 2")]
pub struct Args {
    /// The index's folder
    index: PathBuf,
    /// The documents [default: all]
    #[arg(value_name = "ID", allow_negative_numbers = true)]
    ids: Vec<String>,
    /// New text, in place of ids
    #[arg(long, conflicts_with_all = ["ids", "format"], allow_hyphen_values = true)]
    text: Option<String>,
    /// New documents, in place of ids: a JSON, CSV or TSV file of records, or one text; - is standard
    /// input, which holds one text, or with --format JSON Lines
    #[arg(long, value_name = "FILE", conflicts_with_all = ["ids", "text"])]
    file: Option<PathBuf>,
    /// The encoding of a file with no byte-order mark [default: UTF-8]
    #[arg(long, value_name = "LABEL", value_parser = input::encoding)]
    encoding: Option<&'static Encoding>,
    /// Write a matrix, with a row for each document and a column for each term
    #[arg(long)]
    format: Option<Format>,
    /// The matrix's file; PATH.terms.json and PATH.ids.json then name its columns and rows
    /// [default: the matrix alone, to standard output]
    #[arg(long, value_name = "PATH", requires = "format")]
    out: Option<PathBuf>,
    #[command(flatten)]
    space: SpaceArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// For scikit-learn's load_svmlight_file
    Svmlight,
    /// Matrix Market, for SciPy's mmread
    Mtx,
}

impl Args {
    pub fn run(self, out: &mut Out, json: bool) -> Result {
        let path = self.out.as_deref().filter(|path| *path != Path::new("-"));
        if json && self.format.is_some() && path.is_none() {
            return Err(Failure::usage("with --json, a matrix needs --out PATH"));
        }
        let (reader, mut tfidf) = self.space.open(&self.index, "Exporting")?;
        if path.is_none() && io::stdout().is_terminal() {
            tfidf = tfidf.progress(|_, _| {});
        }
        let new = self.new_documents(&reader)?;
        if new.is_none() {
            let file = self
                .file
                .map(|path| input::read_to_string(&path, self.encoding));
            if let Some(text) = &file.transpose()?.or(self.text) {
                return print(out, json, None, &tfidf.vector(Subject::Text(text))?);
            }
        }
        let print = |id: &str, vector: &Vector| print(out, json, Some(id), vector);
        let matrix = match new {
            Some(documents) => tfidf.matrix_of_new(documents)?,
            None if self.ids.is_empty() => tfidf.matrix()?,
            None if self.format.is_none() => {
                return for_each_vector(&reader, &tfidf, &self.ids, print);
            }
            None => tfidf.matrix_of(&self.ids)?,
        };
        let Some(format) = self.format else {
            return for_each_row(&matrix, print);
        };
        match path {
            Some(path) => export(&matrix, format, path, out, json),
            None => write_matrix(&matrix, format, out, Failure::from),
        }
    }

    /// The documents of `--file`, unless it is one text whose vector is to be printed.
    fn new_documents(&self, reader: &Reader) -> Result<Option<Vec<Document>>> {
        let Some(path) = &self.file else {
            return Ok(None);
        };
        let args = InputArgs {
            encoding: self.encoding,
            ..InputArgs::default()
        };
        let mut input = Input::find(std::slice::from_ref(path), Some(&self.index), &args)?;
        if self.format.is_none() && !input.is_named_as_records() {
            return Ok(None);
        }
        let id = JsonView::new(reader)?.id_field().map(str::to_owned);
        let texts = reader.fields().filter(|(_, kind)| kind.is_text());
        let mut fields = Fields::new(id, texts.map(|(name, _)| name));
        input.expect_columns(fields.texts());
        let mut documents = Vec::new();
        let notes = input.read(&ProgressBar::hidden(), &mut |origin, record| {
            documents.push(fields.document(origin, &record)?);
            Ok(())
        })?;
        notes.report();
        fields.report("the row is empty");
        Ok(Some(documents))
    }
}

fn for_each_row(matrix: &Matrix, mut visit: impl FnMut(&str, &Vector) -> Result) -> Result {
    matrix.rows().try_for_each(|row| {
        let (id, vector) = row?;
        visit(id, &vector)
    })
}

/// From the stored text if there is any, and otherwise all from one pass over the index.
pub fn for_each_vector(
    reader: &Reader,
    tfidf: &TfIdf,
    ids: &[impl AsRef<str>],
    mut visit: impl FnMut(&str, &Vector) -> Result,
) -> Result {
    if !reader.stores_documents() {
        return for_each_row(&tfidf.matrix_of(ids)?, visit);
    }
    (ids.iter().map(AsRef::as_ref)).try_for_each(|id| visit(id, &tfidf.vector(Subject::Id(id))?))
}

fn print(out: &mut Out, json: bool, id: Option<&str>, vector: &Vector) -> Result {
    if json {
        return Ok(json_line(out, &object! { id: id, weights: vector })?);
    }
    if let Some(id) = id {
        writeln!(out, "{}", Style::stdout().name(Safe(id)))?;
    }
    let mut weights: Vec<_> = vector.iter().collect();
    weights.sort_by(|a, b| b.1.total_cmp(&a.1));
    for (term, weight) in weights {
        writeln!(out, "{weight:9.4}  {}", Safe(term))?;
    }
    Ok(())
}

/// `blame` makes the failure for an error of `out`.
fn write_matrix(
    matrix: &Matrix,
    format: Format,
    out: impl Write,
    blame: impl Fn(io::Error) -> Failure,
) -> Result {
    let written = match format {
        Format::Svmlight => matrix.write_svmlight(out),
        Format::Mtx => matrix.write_matrix_market(out),
    };
    written.map_err(|error| {
        match error
            .source()
            .and_then(|source| source.downcast_ref::<io::Error>())
        {
            Some(source) => blame(io::Error::new(source.kind(), source.to_string())),
            None => error.into(),
        }
    })
}

fn export(matrix: &Matrix, format: Format, path: &Path, out: &mut Out, json: bool) -> Result {
    let failed = |error| Failure::file(path, error);
    let staged = StagedFile::create(path).map_err(failed)?;
    write_matrix(matrix, format, &staged.file, failed)?;
    let [terms, ids] = ["terms.json", "ids.json"].map(|ending| path.with_added_extension(ending));
    let staged_terms = write_names(&terms, matrix.terms().map(Ok))?;
    let staged_ids = write_names(&ids, matrix.ids())?;
    // An earlier export stays whole until all three files are.
    crate::interrupt::check()?;
    let mut files = [staged, staged_terms, staged_ids].into_iter();
    files.try_for_each(StagedFile::publish).map_err(failed)?;
    let (rows, columns) = (matrix.ids().len() as u64, matrix.terms().len() as u64);
    if json {
        return Ok(json_line(out, &object! { rows: rows, columns: columns })?);
    }
    let (rows, columns) = (count(rows, "document"), count(columns, "term"));
    let [path, terms, ids] = [path, &terms, &ids].map(|path| path.display().to_string());
    let message = format!("Wrote {rows} by {columns} to {path}, with {ids} and {terms}.");
    Ok(writeln!(out, "{}", Safe(&message))?)
}

/// A JSON list, since an id may hold any character.
fn write_names<'a>(
    path: &Path,
    names: impl Iterator<Item = lexmap::Result<&'a str>>,
) -> Result<StagedFile> {
    let failed = |error| Failure::file(path, error);
    let staged = StagedFile::create(path).map_err(failed)?;
    let mut file = BufWriter::new(&staged.file);
    json_line(&mut file, &names.collect::<lexmap::Result<Vec<_>>>()?).map_err(failed)?;
    file.into_inner().map_err(|error| failed(error.into()))?;
    Ok(staged)
}
