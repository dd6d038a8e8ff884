//! Drives indexes through random histories, and compares every answer with a plain model's.
//!
//! The library's unit tests include this file too, since their build has small thresholds, at which
//! these histories reach the paths for large inputs.
//!
//! `LEXMAP_SEEDS=500 cargo test --release --test model` runs the long form.

mod generate;
mod history;
mod model;
mod pages;
mod released;
mod shortcuts;
mod spellings;

use fastrand::Rng;
use generate::{Language, Ranking};
use history::Subject;
use lexmap::{Hit, Reader};
use model::{Ask, Model, PREFIX_TERMS, Role, TYPED_TERMS};

fn seeds(quick: u64) -> std::ops::Range<u64> {
    0..std::env::var("LEXMAP_SEEDS").map_or(quick, |seeds| seeds.parse().unwrap())
}

/// Compares the count, the whole ranking and a few pages, and gives the whole ranking.
fn compare(
    reader: &Reader,
    model: &Model,
    ask: &Ask,
    ranking: &Ranking,
    rng: &mut Rng,
) -> Vec<Hit> {
    let (query, options) = (ask.query(), ranking.options());
    let wanted = model.scores(ask, ranking);
    let context = format!("{ask:?} {ranking:?}");
    assert_eq!(
        reader.count(&query).unwrap(),
        wanted.len() as u64,
        "{context}"
    );

    // With room for every match nothing is pruned, and the scores can be held against the formula.
    let all = reader
        .search_with(&query, &options.clone().limit(usize::MAX))
        .unwrap();
    assert_eq!(all.len(), wanted.len(), "{context}");
    for hit in &all {
        let (score, magnitude) = wanted[hit.id()];
        assert!(
            (f64::from(hit.score()) - score).abs() <= magnitude * 2e-5,
            "{hit:?} is not {score}: {context}"
        );
    }
    assert!(
        all.is_sorted_by(|a, b| (-a.score(), a.id()) < (-b.score(), b.id())),
        "{context}"
    );

    // Pruning must change no id, no order and no bit of a score.
    for (limit, offset) in [(1, 0), (10, 0), (rng.usize(1..300), rng.usize(..20))] {
        let page = reader
            .search_with(&query, &options.clone().limit(limit).offset(offset))
            .unwrap();
        assert!(
            page.iter().eq(all.iter().skip(offset).take(limit)),
            "{limit} from {offset}: {context}"
        );
    }

    let ids: Vec<String> = (0..5)
        .map(|_| generate::id(rng, model.len() * 2 + 1))
        .chain(all.first().map(|hit| hit.id().into()))
        .collect();
    for (id, score) in ids
        .iter()
        .zip(reader.score_ids(&query, &ids, &options).unwrap())
    {
        assert_eq!(
            score,
            all.iter().find(|hit| hit.id() == id).map(Hit::score),
            "{id}: {context}"
        );
        if let Some(score) = score {
            let explanation = reader.explain(&query, id, &options).unwrap().unwrap();
            let sum: f64 = explanation
                .parts()
                .iter()
                .map(|part| f64::from(part.score()))
                .sum();
            assert_eq!(explanation.score(), score, "{context}");
            assert!(
                (sum - f64::from(score)).abs() <= wanted[&**id].1 * 2e-5,
                "{explanation:?}: {context}"
            );
        }
    }
    all
}

fn compare_documents(reader: &Reader, model: &Model) {
    let mut documents: Vec<_> = reader.documents().map(Result::unwrap).collect();
    documents.sort_by(|a, b| a.id().cmp(b.id()));
    assert!(documents.iter().eq(model.documents()));
    for document in model.documents().step_by(17) {
        assert_eq!(reader.get(document.id()).unwrap().as_ref(), Some(document));
    }
    let stats = reader.stats();
    assert_eq!(
        (stats.documents(), stats.tokens()),
        (model.len() as u64, model.tokens())
    );
}

#[test]
fn every_commit_of_a_random_history_answers_as_the_model_does() {
    for seed in seeds(12) {
        println!("seed {seed}");
        let mut rng = Rng::with_seed(seed);
        let language = Language::new(&mut rng);
        let mut subject = Subject::new(&mut rng);
        for _ in 0..12 {
            subject.change(&language, 400, &mut rng);
            let reader = subject.reader();
            compare_documents(&reader, &subject.committed);
            for _ in 0..12 {
                let model = &subject.committed;
                let ask = language.ask(&mut rng, 400);
                let ranking = Ranking::random(&mut rng);
                let all = compare(&reader, model, &ask, &ranking, &mut rng);
                pages::compare_counts(&reader, model, &ask, &all, &mut rng);
                pages::compare_order(&reader, model, &ask, &ranking, &all, &mut rng);
            }
        }
    }
}

/// Large enough for lists of many blocks, both sparse and dense, and for several windows.
#[test]
fn the_same_documents_give_the_same_bits_however_they_got_there() {
    for seed in seeds(2) {
        println!("seed {seed}");
        let mut rng = Rng::with_seed(seed + 1000);
        let (language, ids) = (Language::new(&mut rng), [20_000, 6000][seed as usize % 2]);
        let mut subject = Subject::new(&mut rng);
        subject.fill(&language, ids, &mut rng);
        (0..4).for_each(|_| subject.change(&language, ids, &mut rng));
        let model = &subject.committed;
        let others = history::rebuilds(model, &mut rng);
        let reader = subject.reader();
        for _ in 0..100 {
            let (ask, ranking) = (language.ask(&mut rng, ids), Ranking::random(&mut rng));
            let all = compare(&reader, model, &ask, &ranking, &mut rng);
            for (other, limit) in others.readers.iter().zip([10, 100, 30]) {
                let hits = other
                    .search_with(ask.query(), &ranking.options().limit(limit))
                    .unwrap();
                assert_eq!(hits, all[..limit.min(all.len())], "{ask:?} {ranking:?}");
                assert_eq!(other.count(ask.query()).unwrap(), all.len() as u64);
            }
            // The model takes long to sort so many matches, so only some queries get this.
            if let Some(other) = [&reader]
                .into_iter()
                .chain(&others.readers)
                .nth(rng.usize(..10))
            {
                pages::compare_counts(other, model, &ask, &all, &mut rng);
                pages::compare_order(other, model, &ask, &ranking, &all, &mut rng);
            }
        }
    }
}

#[test]
fn expansions_past_every_cap_match_and_delete_every_document_that_has_such_a_word() {
    for seed in seeds(1) {
        let mut rng = Rng::with_seed(seed + 2000);
        let (language, ids) = (Language::of_rare_words(), 1500);
        let mut subject = Subject::new(&mut rng);
        subject.fill(&language, ids, &mut rng);
        subject.change(&language, ids, &mut rng);
        let words = |text: &str| Vec::from_iter(text.split(' ').map(str::to_owned));
        for shape in 0..20 {
            let expansion = match shape % 4 {
                0 => Ask::Prefix(words("w"), PREFIX_TERMS),
                1 => Ask::Prefix(words("w2"), TYPED_TERMS),
                2 => Ask::Prefix(words("w1 w"), TYPED_TERMS),
                _ => Ask::Fuzzy("w234".into(), 2),
            };
            let word = Ask::phrase(words("w3"), 0);
            let ask = match shape / 4 {
                0 => expansion,
                1 => Ask::Field("title", expansion.into()),
                2 => Ask::Boolean(vec![(Role::Should, word), (Role::Should, expansion)]),
                3 => Ask::Boolean(vec![(Role::Must, word), (Role::Must, expansion)]),
                _ => Ask::Boolean(vec![
                    (Role::Filter, Ask::Everything),
                    (Role::MustNot, expansion),
                ]),
            };
            let (reader, model) = (subject.reader(), &subject.committed);
            let ranking = Ranking::random(&mut rng);
            let all = compare(&reader, model, &ask, &ranking, &mut rng);
            pages::compare_counts(&reader, model, &ask, &all, &mut rng);
            pages::compare_order(&reader, model, &ask, &ranking, &all, &mut rng);
            // Only a document that has nothing but terms past the cap scores 0.
            let scores = model.scores(&ask, &Ranking::plain());
            assert!(
                shape >= 4 || scores.values().any(|&(score, _)| score == 0.0),
                "{ask:?}"
            );
            subject.try_delete(&ask);
        }
    }
}
