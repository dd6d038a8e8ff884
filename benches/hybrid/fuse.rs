//! Measures BM25, a dense ranking and their fusions on a judged collection. See docs/hybrid.md.
//!
//! FOLDER holds corpus.jsonl, queries.jsonl and qrels.tsv in BEIR's form, and the output of
//! dense.py as dense.jsonl.

use std::collections::{BTreeMap, HashMap};
use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};

use lexmap::{Document, Fusion, Hit, Index};
use serde_json::Value;

type Result<T> = std::result::Result<T, Box<dyn Error>>;
/// Each judged document's grade.
type Grades = HashMap<String, f64>;

/// Hits taken from each ranking.
const DEPTH: usize = 100;
const METHODS: [&str; 4] = ["BM25", "dense", "reciprocal rank", "normalised score"];

fn main() -> Result<()> {
    let folder = PathBuf::from(std::env::args_os().nth(1).ok_or("usage: hybrid FOLDER")?);
    let scratch = tempfile::tempdir()?;
    let index = Index::create(scratch.path().join("index"))?;
    let mut writer = index.writer()?;
    for record in records(&folder.join("corpus.jsonl"))? {
        let document = Document::new(text(&record, "_id")?).text("title", text(&record, "title")?);
        writer.put(document.text("text", text(&record, "text")?))?;
    }
    writer.commit()?;
    let reader = index.reader()?;

    let queries = by_id(&folder.join("queries.jsonl"), "_id")?;
    let dense = by_id(&folder.join("dense.jsonl"), "query_id")?;
    let judged = judgments(&folder.join("qrels.tsv"))?;
    let mut sums = [0.0; METHODS.len()];
    for (id, grades) in &judged {
        let missing = || format!("the judged query {id} has no text or no dense ranking");
        let (query, dense) = queries.get(id).zip(dense.get(id)).ok_or_else(missing)?;
        let (words, vectors) = (reader.search(text(query, "text")?, DEPTH)?, hits(dense)?);
        let fuse = |fusion: Fusion| fusion.add(&words, 1.0).add(&vectors, 1.0).top(10);
        let by_rank = fuse(Fusion::reciprocal_rank())?;
        let by_score = fuse(Fusion::normalized_score())?;
        for (sum, ranking) in sums.iter_mut().zip([words, vectors, by_rank, by_score]) {
            *sum += ndcg_at_10(&ranking, grades);
        }
    }
    println!("nDCG@10 over {} queries", judged.len());
    for (method, sum) in METHODS.iter().zip(sums) {
        println!("{method:18}{:.3}", sum / judged.len() as f64);
    }
    Ok(())
}

fn ndcg_at_10(ranking: &[Hit], grades: &Grades) -> f64 {
    let gain = |grades: Vec<f64>| -> f64 {
        let discounted = grades
            .iter()
            .zip(2..12)
            .map(|(g, n)| g / f64::from(n).log2());
        discounted.sum()
    };
    let mut ideal: Vec<_> = grades.values().copied().collect();
    ideal.sort_by(|a, b| b.total_cmp(a));
    let grade = |hit: &Hit| grades.get(hit.id()).copied().unwrap_or(0.0);
    gain(ranking.iter().map(grade).collect()) / gain(ideal)
}

fn read(path: &Path) -> Result<String> {
    Ok(fs::read_to_string(path).map_err(|error| format!("{}: {error}", path.display()))?)
}

fn records(path: &Path) -> Result<Vec<Value>> {
    let parse = |line| Ok(serde_json::from_str(line)?);
    read(path)?.lines().map(parse).collect()
}

fn by_id(path: &Path, key: &str) -> Result<HashMap<String, Value>> {
    let entry = |record| Ok((text(&record, key)?.to_owned(), record));
    records(path)?.into_iter().map(entry).collect()
}

fn text<'a>(record: &'a Value, key: &str) -> Result<&'a str> {
    let missing = || format!("a record has no string {key:?}").into();
    record[key].as_str().ok_or_else(missing)
}

fn hits(record: &Value) -> Result<Vec<Hit>> {
    let hit = |hit: &Value| {
        let score = hit["score"].as_f64().ok_or("a hit has no score")?;
        Ok(Hit::new(text(hit, "id")?, score as f32))
    };
    let hits = record["hits"].as_array().ok_or("a record has no hits")?;
    hits.iter().map(hit).collect()
}

fn judgments(path: &Path) -> Result<BTreeMap<String, Grades>> {
    let mut judged = BTreeMap::<String, Grades>::new();
    for line in read(path)?.lines().skip(1) {
        let [query, document, grade] = line.split('\t').collect::<Vec<_>>()[..] else {
            return Err(format!("{}: {line:?} is not three columns", path.display()).into());
        };
        let grades = judged.entry(query.to_owned()).or_default();
        grades.insert(document.to_owned(), grade.parse()?);
    }
    Ok(judged)
}
