//! The queries a second that one shared reader answers on one thread and on two, as JSON.
//!
//! Usage: `threads INDEX QUERIES.jsonl`. `compare.py threads` runs it.

use std::error::Error;
use std::time::Instant;
use std::{env, fs, thread};

use lexmap::{Index, Query, Reader};

const ROUNDS: usize = 15;
const REPEATS: usize = 3;

/// Each reader gets a thread, which starts at its own place in the queries and answers them all.
fn rate(readers: &[&Reader], queries: &[String]) -> lexmap::Result<f64> {
    let (start, each) = (Instant::now(), queries.len() * REPEATS);
    let answer = |place: usize| {
        let own = queries.iter().cycle();
        own.skip(place * queries.len() / readers.len())
            .take(each)
            .try_for_each(|text| readers[place].search(Query::parse(text)?, 10).map(drop))
    };
    thread::scope(|scope| {
        let threads: Vec<_> = (0..readers.len())
            .map(|place| scope.spawn(move || answer(place)))
            .collect();
        threads
            .into_iter()
            .try_for_each(|thread| thread.join().expect("a search panicked"))
    })?;
    Ok((each * readers.len()) as f64 / start.elapsed().as_secs_f64())
}

fn main() -> Result<(), Box<dyn Error>> {
    let [_, index, file] = &env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: threads INDEX QUERIES.jsonl".into());
    };
    let mut queries = Vec::new();
    for line in fs::read_to_string(file)?.lines() {
        let row: serde_json::Value = serde_json::from_str(line)?;
        queries.push(
            row["text"]
                .as_str()
                .ok_or("a query has no text")?
                .to_owned(),
        );
    }
    let index = Index::open(index)?;
    let (shared, other, mut best) = (index.reader()?, index.reader()?, [0.0_f64; 3]);
    // Two threads with a reader each share nothing but the machine, and so show what it allows.
    let cases: [&[&Reader]; 3] = [&[&shared], &[&shared, &shared], &[&shared, &other]];
    for _ in 0..ROUNDS {
        for (best, readers) in best.iter_mut().zip(cases) {
            *best = best.max(rate(readers, &queries)?);
        }
    }
    let [one, shared, apart] = best;
    println!(
        "{}",
        serde_json::json!({"one": one, "shared": shared, "apart": apart})
    );
    Ok(())
}
