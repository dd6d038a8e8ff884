//! The sections that let a search skip reading, on segments large enough for them to be used.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use lexmap::{Analyzer, Document, Index, Query, Settings, WriterOptions};

use super::released::hide_optional_sections;

fn create(folder: &std::path::Path) -> Index {
    let settings = Settings::new().analyzer(Analyzer::simple());
    Index::create_with(folder, settings.store_documents(false)).unwrap()
}

/// Each document is one word. Around the hundredth commonest of each first letter, the words of `a`
/// are common in some of the segments, those of `b` in none, and those of `c` in all.
#[test]
fn a_word_is_completed_to_its_commonest_terms_wherever_they_are_common() {
    let mut rng = fastrand::Rng::with_seed(1);
    let folder = tempfile::tempdir().unwrap();
    let index = create(folder.path());
    let mut words = BTreeMap::new();
    for segment in 0..2 {
        let options = WriterOptions::new().threads(1).auto_merge(false);
        let mut writer = index.writer_with(options).unwrap();
        for (letter, terms, dfs) in [
            ('a', 240, [5, 125, 133]),
            ('b', 150, [0, 3, 8]),
            ('c', 110, [135, 137, 139]),
        ] {
            for word in (0..terms).map(|n| format!("{letter}x{n}")) {
                for n in 0..dfs[rng.usize(..3)] {
                    let id = format!("{segment} {word} {n}");
                    writer.put(Document::new(&id).text("body", &word)).unwrap();
                    words.insert(id, word.clone());
                }
            }
        }
        for (id, _) in words.extract_if(.., |_, _| rng.u32(..100) == 0) {
            writer.delete(&id).unwrap();
        }
        writer.commit().unwrap();
        drop(writer);
        index.check().unwrap();
        completes_as_counting_does(&index, &words);
    }
    hide_optional_sections(&index);
    completes_as_counting_does(&Index::open(folder.path()).unwrap(), &words);
}

fn completes_as_counting_does(index: &Index, words: &BTreeMap<String, String>) {
    let mut dfs = BTreeMap::<&str, u32>::new();
    (words.values()).for_each(|word| *dfs.entry(word).or_default() += 1);
    for typed in ["ax", "bx", "cx"] {
        let mut best = Vec::from_iter(dfs.iter().filter(|(word, _)| word.starts_with(typed)));
        best.sort_by_key(|&(word, df)| (Reverse(df), word));
        let wanted = BTreeSet::from_iter(best[..100].iter().map(|(word, _)| **word));
        let query = Query::text(typed).as_you_type();
        let hits = index.reader().unwrap().search(query, words.len()).unwrap();
        assert_eq!(
            hits.len() as u32,
            best.iter().map(|(_, df)| *df).sum::<u32>()
        );
        let scored = hits.iter().filter(|hit| hit.score() > 0.0);
        let found = BTreeSet::from_iter(scored.map(|hit| &*words[hit.id()]));
        assert_eq!(found, wanted, "{typed}");
    }
}

#[test]
fn a_first_search_that_goes_by_least_lengths_gives_what_scoring_every_match_does() {
    let mut rng = fastrand::Rng::with_seed(2);
    let folder = tempfile::tempdir().unwrap();
    let index = create(folder.path());
    let mut writer = index.writer_with(WriterOptions::new().threads(1)).unwrap();
    // The lengths then take four bytes each, and so many pages.
    let long = Document::new("long").text("body", "w ".repeat(70_000));
    writer.put(long).unwrap();
    // The matches are the shortest documents, which are met before all the lengths have been read.
    for id in 0..60_000 {
        let mut word = || format!("w{} ", (rng.f32().powi(2) * 20.0) as u32);
        let words = match id % 10 {
            0 => Vec::from_iter((0..=id / 10 % 8).map(|_| word())),
            _ => vec!["x ".repeat(9)],
        };
        let document = Document::new(id.to_string()).text("body", String::from_iter(words));
        writer.put(document).unwrap();
    }
    writer.merge().unwrap();
    index.check().unwrap();
    for _ in 0..20 {
        let [a, b, c] = [(); 3].map(|()| rng.u32(..20));
        for text in [
            format!("w{a} w{b} w{c}"),
            format!("+w{a} w{b}^2 -w{c}"),
            format!("\"w{a} w0\" w{b}"),
            format!("w{a} w{b} w1*"),
        ] {
            let query = Query::parse(&text).unwrap();
            let fresh = Index::open(folder.path()).unwrap().reader().unwrap();
            let k = rng.usize(1..300);
            let top = fresh.search(&query, k).unwrap();
            let all = fresh.search(&query, usize::MAX).unwrap();
            assert_eq!(top, all[..all.len().min(k)], "{text}");
        }
    }
}
