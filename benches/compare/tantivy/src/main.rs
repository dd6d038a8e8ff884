//! The published tantivy crate, driven for side-by-side figures.
//!
//!     tantivy-compare index DIR CORPUS THREADS (plain | english)
//!     tantivy-compare search DIR QUERIES K REPEATS        K = 0 counts the matches
//!     tantivy-compare commits DIR CORPUS
//!
//! `plain` indexes `text` unstemmed and stores only ids. `english` stems and stores `title` and
//! `text`.

use std::io::{BufRead, BufReader, BufWriter, Write};
use std::time::Instant;
use std::{env, fs};

use serde_json::{Value, json};
use tantivy::collector::{Count, TopDocs};
use tantivy::query::QueryParser;
use tantivy::schema::{
    Field, IndexRecordOption, STORED, STRING, Schema, TEXT, TextFieldIndexing, TextOptions,
};
use tantivy::{Index, IndexWriter, TantivyDocument, Term};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const MEMORY: usize = 256 << 20;

fn main() -> Result {
    let args: Vec<String> = env::args().skip(1).collect();
    match args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["index", dir, corpus, threads, mode] => {
            index(&create(dir, mode == "english")?, corpus, threads.parse()?)
        }
        ["search", dir, queries, k, repeats] => search(dir, queries, k.parse()?, repeats.parse()?),
        ["commits", dir, corpus] => commits(&create(dir, true)?, corpus),
        _ => Err("see the top of main.rs for the arguments".into()),
    }
}

fn create(dir: &str, english: bool) -> Result<Index> {
    let mut schema = Schema::builder();
    schema.add_text_field("id", STRING | STORED);
    if english {
        let stemmed = TextFieldIndexing::default()
            .set_tokenizer("en_stem")
            .set_index_option(IndexRecordOption::WithFreqsAndPositions);
        let options = TextOptions::default().set_indexing_options(stemmed);
        schema.add_text_field("title", options.clone() | STORED);
        schema.add_text_field("text", options | STORED);
    } else {
        schema.add_text_field("text", TEXT);
    }
    fs::create_dir_all(dir)?;
    Ok(Index::create_in_dir(dir, schema.build())?)
}

fn records(path: &str) -> Result<impl Iterator<Item = Result<Value>>> {
    let lines = BufReader::new(fs::File::open(path)?).lines();
    Ok(lines.map(|line| Ok(serde_json::from_str(&line?)?)))
}

fn string<'a>(record: &'a Value, name: &str) -> Result<&'a str> {
    Ok((record[name].as_str()).ok_or_else(|| format!("a record has no {name}"))?)
}

fn document(schema: &Schema, record: &Value) -> Result<TantivyDocument> {
    let mut document = TantivyDocument::new();
    for (field, entry) in schema.fields() {
        document.add_text(field, string(record, entry.name())?);
    }
    Ok(document)
}

fn index(index: &Index, corpus: &str, threads: usize) -> Result {
    let (schema, start) = (index.schema(), Instant::now());
    let mut writer: IndexWriter = index.writer_with_num_threads(threads, MEMORY)?;
    for record in records(corpus)? {
        writer.add_document(document(&schema, &record?)?)?;
    }
    writer.commit()?;
    writer.wait_merging_threads()?;
    let committed = start.elapsed().as_secs_f64();
    let mut writer: IndexWriter = index.writer_with_num_threads(1, 50 << 20)?;
    let segments = index.searchable_segment_ids()?;
    if segments.len() > 1 {
        writer.merge(&segments).wait()?;
    }
    writer.garbage_collect_files().wait()?;
    let merged = start.elapsed().as_secs_f64();
    println!("{}", json!({"commit_s": committed, "merged_s": merged}));
    Ok(())
}

/// Replaces one document by its id and commits, for each record.
fn commits(index: &Index, corpus: &str) -> Result {
    let schema = index.schema();
    let id = schema.get_field("id")?;
    let mut writer: IndexWriter = index.writer_with_num_threads(1, MEMORY)?;
    for (record, total) in records(corpus)?.zip(1..) {
        let record = record?;
        writer.delete_term(Term::from_field_text(id, string(&record, "id")?));
        writer.add_document(document(&schema, &record)?)?;
        writer.commit()?;
        println!("{}", json!({"committed": total}));
    }
    Ok(writer.wait_merging_threads()?)
}

fn search(dir: &str, queries: &str, k: usize, repeats: usize) -> Result {
    let index = Index::open_in_dir(dir)?;
    let (schema, searcher) = (index.schema(), index.reader()?.searcher());
    let names = ["title", "text"].into_iter();
    let fields: Vec<Field> = names.flat_map(|name| schema.get_field(name)).collect();
    let parser = QueryParser::for_index(&index, fields);
    let queries = records(queries)?.collect::<Result<Vec<_>>>()?;
    let mut out = BufWriter::new(std::io::stdout().lock());
    for record in (0..repeats).flat_map(|_| &queries) {
        let (text, start) = (string(record, "text")?, Instant::now());
        let query = parser.parse_query(text)?;
        let total = match k {
            0 => searcher.search(&query, &Count)?,
            _ => (searcher.search(&query, &TopDocs::with_limit(k).order_by_score())?).len(),
        };
        let took = start.elapsed().as_secs_f64() * 1e6;
        let answer = json!({"query_id": record["id"], "took_us": took, "total": total});
        writeln!(out, "{answer}")?;
    }
    Ok(out.flush()?)
}
