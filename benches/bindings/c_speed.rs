//! What a request through C adds to a page. README.md gives the method.

#[path = "../../src/c/lib.rs"]
mod c;

use std::hint::black_box;
use std::time::Instant;

use lexmap::{Request, Service};
use serde_json::{Value, json};

const QUERIES: usize = 300;

fn least_micros(mut job: impl FnMut()) -> f64 {
    let time = |_| {
        let start = Instant::now();
        job();
        start.elapsed().as_secs_f64() * 1e6
    };
    (0..3).map(time).fold(f64::INFINITY, f64::min)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let corpus = std::fs::read_to_string(std::env::args().nth(1).ok_or("give the corpus")?)?;
    let rows = corpus
        .lines()
        .map(str::parse)
        .collect::<Result<Vec<Value>, _>>()?;
    let folder = tempfile::tempdir()?;
    let service = Service::open(folder.path(), "{}")?;
    let mut put = service.start_put("{}", &Default::default())?;
    for part in rows.chunks(1000) {
        put.add(json!({"documents": part}).to_string())?;
    }
    put.commit();
    service.index().wait_for_merges()?;

    let (reader, mut rust, mut through_c) = (service.index().latest()?, 0.0, 0.0);
    for row in rows.iter().step_by(rows.len() / QUERIES).take(QUERIES) {
        let words = row["text"]
            .as_str()
            .unwrap_or_default()
            .split(|c: char| !c.is_ascii_alphabetic());
        let text = Vec::from_iter(words.filter(|word| word.len() > 4).skip(1).take(2)).join(" ");
        let (json, request) = (
            json!({"op": "search", "text": text}).to_string(),
            Request::new(text),
        );
        rust += least_micros(|| {
            drop(black_box(
                request
                    .run(&reader)
                    .map(|page| serde_json::to_string(&page)),
            ))
        });
        // SAFETY: the pointer and the length are a string's, and the answer is freed once.
        through_c += least_micros(|| unsafe {
            c::lexmap_free(c::lexmap_request(
                Some(&service),
                json.as_ptr().cast(),
                json.len(),
            ));
        });
    }
    let [rust, through_c] = [rust, through_c].map(|sum| sum / QUERIES as f64);
    println!(
        "{} documents: a page takes {rust:.1} µs in Rust, and {through_c:.1} µs through C",
        reader.stats().documents()
    );
    Ok(())
}
