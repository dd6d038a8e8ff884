//! `lexmap classify`.

use std::io::{self, IsTerminal, Write};
use std::num::NonZero;
use std::path::PathBuf;
use std::thread;

use indicatif::ProgressBar;
use lexmap::{Classifier, Document, JsonView, Prediction, Subject};

use super::fields::Fields;
use super::open::{SpaceArgs, label_field};
use super::weighting::WeightingArgs;
use crate::failure::{Failure, Result};
use crate::input::{Input, InputArgs};
use crate::output::{Out, Safe, json_line, object, progress};

/// The threads share the documents in batches of about this many bytes.
const BATCH_BYTES: usize = 1 << 20;

/// Label documents with a trained model, or by their nearest neighbours in an index
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  lexmap classify spam.model inbox.jsonl
  lexmap classify mail.lexmap ~/inbox --label label -k 5")]
pub struct Args {
    /// A file that `lexmap train` wrote, or an index's folder
    #[arg(value_name = "MODEL|INDEX")]
    source: PathBuf,
    /// Files or folders, as `lexmap index` reads them; - is JSON Lines on standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// With an index: the keyword field that holds each document's class
    #[arg(long, value_name = "FIELD")]
    label: Option<String>,
    /// With an index: how many neighbours vote [default: 5]
    #[arg(short, value_name = "N")]
    k: Option<NonZero<usize>>,
    /// The id's field [default: the index's, else id, then _id, else PATH:ROW]
    #[arg(long, value_name = "FIELD")]
    id: Option<String>,
    /// The fields to read [default: the index's searchable fields]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    text: Vec<String>,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    space: SpaceArgs,
}

type Classify<'a> = dyn Fn(&Document) -> lexmap::Result<Prediction> + Sync + 'a;

impl Args {
    pub fn run(self, out: &mut Out, json: bool) -> Result {
        if !self.source.is_dir() {
            return self.by_model(out, json);
        }
        let no_label = || {
            Failure::usage(
                "to classify by an index's documents, name their labels' field in --label",
            )
        };
        let label = self.label.as_ref().ok_or_else(no_label)?;
        let (reader, tfidf) = self.space.open(&self.source, "Weighing")?;
        let label = label_field(&reader, label)?;
        let k = self.k.map_or(5, NonZero::get);
        // A fault of the labels shows now, and not as one of the first record.
        tfidf.classify(Subject::Text(""), label, k)?;
        let tfidf = tfidf.progress(|_, _| {});
        let texts = reader.fields().filter(|(_, kind)| kind.is_text());
        let fields = self.fields(
            JsonView::new(&reader)?.id_field().map(str::to_owned),
            texts.map(|(name, _)| name),
            label,
        );
        self.label_all(out, json, fields, &|document| {
            tfidf.classify(Subject::Document(document), label, k)
        })
    }

    fn by_model(&self, out: &mut Out, json: bool) -> Result {
        let model = Classifier::open(&self.source).map_err(|error| {
            Failure::new(crate::failure::chain(&error))
                .hint("give a file that `lexmap train` wrote, or an index's folder")
        })?;
        let is_weighted = self.space.weighting != WeightingArgs::default();
        if self.label.is_some() || self.k.is_some() || is_weighted || !self.space.with.is_empty() {
            return Err(Failure::usage(
                "--label, -k, --with and the weighting flags go with an index; a model has its own settings",
            ));
        }
        let fields = self.fields(None, model.text_fields(), model.label_field());
        self.label_all(out, json, fields, &|document| {
            Ok(model.classify_document(document))
        })
    }

    fn fields<'a>(
        &'a self,
        id: Option<String>,
        texts: impl Iterator<Item = &'a str>,
        label: &'a str,
    ) -> Fields<'a> {
        Fields::new(id, texts)
            .except(label)
            .with_flags(self.id.as_deref(), &self.text)
    }

    fn label_all(
        &self,
        out: &mut Out,
        json: bool,
        mut fields: Fields,
        classify: &Classify,
    ) -> Result {
        let mut input = Input::find(&self.paths, Some(&self.source), &self.input)?;
        input.expect_columns(fields.texts());
        // A program that feeds a pipe may wait for each answer before it asks again.
        let piped = input.bytes().is_none();
        let bar = if io::stdout().is_terminal() {
            ProgressBar::hidden()
        } else {
            progress::bytes("Classifying", input.bytes())
        };
        let threads = self.space.resources.threads();
        let mut batch = Vec::new();
        let mut bytes = 0;
        let notes = input.read(&bar, &mut |origin, record| {
            bytes += record
                .values()
                .map(|(_, text)| text.len() + 64)
                .sum::<usize>();
            batch.push(fields.document(origin, &record)?);
            if piped || bytes >= BATCH_BYTES {
                bytes = 0;
                label_batch(out, json, &std::mem::take(&mut batch), threads, classify)?;
            }
            Ok(())
        });
        // The records before a bad one still get their labels.
        label_batch(out, json, &batch, threads, classify)?;
        bar.finish_and_clear();
        notes?.report();
        fields.report("the label is only a guess");
        Ok(())
    }
}

fn label_batch(
    out: &mut Out,
    json: bool,
    batch: &[Document],
    threads: usize,
    classify: &Classify,
) -> Result {
    let label = |some: &[Document]| some.iter().map(classify).collect::<Vec<_>>();
    let mut shares = batch.chunks(batch.len().div_ceil(threads).max(16));
    let own = shares.next().unwrap_or_default();
    let predictions = thread::scope(|scope| {
        let others: Vec<_> = shares
            .map(|some| scope.spawn(move || label(some)))
            .collect();
        let mut all = label(own);
        all.extend(
            others
                .into_iter()
                .flat_map(|other| other.join().expect("the library does not panic")),
        );
        all
    });
    for (document, prediction) in batch.iter().zip(predictions) {
        let prediction = prediction?;
        let (id, label, score) = (document.id(), prediction.label(), prediction.score());
        if json {
            json_line(out, &object! { id: id, label: label, score: score })?;
        } else {
            writeln!(out, "{}\t{}\t{score:.3}", Safe(id), Safe(label))?;
        }
    }
    Ok(out.flush()?)
}
