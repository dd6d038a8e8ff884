//! Random histories and searches, compared with a plain scan of the live documents.

use std::collections::{BTreeMap, HashSet};

use fastrand::Rng;
use lexmap::{
    Document, FieldKind, Index, Metric, Nearest, Query, Reader, SearchOptions, Value, WriterOptions,
};

const WORDS: [&str; 6] = ["oak", "elm", "ash", "fir", "yew", "box"];

struct World {
    random: Rng,
    metric: Metric,
    /// Which kind of data it draws, of those that strain the bounds.
    family: usize,
    shared: Vec<f32>,
    live: BTreeMap<String, Document>,
}

impl World {
    fn vector(&mut self) -> Vec<f32> {
        let (random, size) = (&mut self.random, 10_f32.powi(-12));
        let length = 10_f32.powi(random.i32(-18..18));
        let is_copy = random.usize(..4) == 0;
        let value = |(at, shared): (usize, &f32)| {
            let noise = random.f32() - 0.49;
            match self.family {
                0 => shared + noise / 20.0,
                1 if at == 0 => 1e5 * noise,
                2 if is_copy => *shared,
                2 => shared * (1.0 + noise * 1e-6),
                3 => noise * length,
                4 => 1e4 + noise / 16.0,
                5 => noise * size,
                _ => noise,
            }
        };
        self.shared.iter().enumerate().map(value).collect()
    }

    fn document(&mut self, ids: usize) -> Document {
        let words =
            Vec::from_iter((0..self.random.usize(..6)).map(|_| WORDS[self.random.usize(..6)]));
        let document = Document::new(self.random.usize(..ids).to_string())
            .text("text", words.join(" "))
            .number("part", self.random.u32(..12));
        if self.random.usize(..8) == 0 {
            document
        } else {
            document.vector("v", self.vector())
        }
    }

    fn similarity(&self, query: &[f32], document: &Document) -> Option<f32> {
        let own = document.get("v")?.as_vector()?;
        let sum = |term: fn(f64, f64) -> f64| {
            query
                .iter()
                .zip(own)
                .map(|(&a, &b)| term(a.into(), b.into()))
                .sum::<f64>()
        };
        let similarity = match self.metric {
            Metric::Dot => sum(|a, b| a * b),
            Metric::L2 => -sum(|a, b| (a - b) * (a - b)),
            _ => sum(|a, b| a * b) / (sum(|a, _| a * a).sqrt() * sum(|_, b| b * b).sqrt()),
        };
        Some((similarity as f32).clamp(f32::MIN, f32::MAX))
    }
}

type Ranking = Vec<(String, f32)>;

fn sorted(mut ranking: Ranking) -> Ranking {
    ranking.sort_by(|a, b| b.1.partial_cmp(&a.1).unwrap().then_with(|| a.0.cmp(&b.0)));
    ranking
}

fn found(reader: &Reader, query: &Query, options: &SearchOptions) -> Ranking {
    let hits = reader.search_with(query, options).unwrap();
    hits.iter()
        .map(|hit| (hit.id().to_owned(), hit.score()))
        .collect()
}

/// The formula of `docs/hybrid.md`.
fn fused(words: &Ranking, nearest: &Ranking, weight: f64) -> Ranking {
    let mut scaled = BTreeMap::<&str, Vec<(f64, f64)>>::new();
    for (list, weight, is_text) in [(words, 1.0 - weight, true), (nearest, weight, false)] {
        for (id, score) in list.iter().filter(|_| weight > 0.0) {
            let last = list[list.len().min(100) - 1].1;
            let bottom = if is_text && list.len() < 100 {
                0.0
            } else {
                last
            };
            let [score, top, bottom] = [*score, list[0].1, bottom].map(f64::from);
            let value = match score - bottom {
                above if top > bottom => above / (top - bottom),
                above if above >= 0.0 => 1.0,
                above => above,
            };
            scaled.entry(id).or_default().push((weight, value));
        }
    }
    let score =
        |sides: &[(f64, f64)]| match sides.iter().map(|side| side.1).fold(f64::MIN, f64::max) {
            best if best > 0.0 => sides
                .iter()
                .map(|(weight, value)| weight * value.max(0.0))
                .sum(),
            best => best,
        };
    sorted(
        scaled
            .iter()
            .map(|(id, sides)| ((*id).to_owned(), (score(sides) as f32).max(f32::MIN)))
            .collect(),
    )
}

fn compare(world: &mut World, reader: &Reader) {
    let query = world.vector();
    let parts = [12, 12, 6, 1][world.random.usize(..4)];
    let filter = if parts == 12 {
        Query::everything()
    } else {
        Query::range("part", ..parts)
    };
    let part = |id: &str| {
        world.live[id]
            .get("part")
            .unwrap()
            .as_number()
            .unwrap()
            .as_i64()
            .unwrap()
    };
    let kept = world.live.iter().filter(|(id, _)| part(id) < parts);
    let mut wanted = sorted(
        kept.filter_map(|(id, document)| Some((id.clone(), world.similarity(&query, document)?)))
            .collect(),
    );
    let mut nearest = Nearest::new("v", &query);
    let least = wanted
        .get(wanted.len() / 2)
        .filter(|_| world.random.usize(..4) == 0)
        .map(|entry| entry.1);
    if let Some(least) = least {
        wanted.retain(|entry| entry.1 >= least);
        nearest = nearest.min_similarity(least);
    }
    if world.random.bool() {
        let (text, weight) = (
            WORDS[..world.random.usize(1..3)].join(" "),
            [0.5, 0.5, 0.25, 0.0, 1.0][world.random.usize(..5)],
        );
        let mut words = found(
            reader,
            &Query::text(&text).filter(&filter),
            &SearchOptions::new().limit(usize::MAX),
        );
        let near: HashSet<_> = wanted.iter().map(|entry| &entry.0).collect();
        words.retain(|entry| least.is_none() || near.contains(&entry.0));
        wanted = fused(&words, &wanted, weight.into());
        nearest = nearest.with_words(text).weight(weight);
    }
    let options = SearchOptions::new().nearest(nearest);
    let (limit, offset) = (
        [1, 10, 150][world.random.usize(..3)],
        [0, 0, 7, 120][world.random.usize(..4)],
    );
    let page = Vec::from_iter(wanted.iter().skip(offset).take(limit).cloned());
    assert_eq!(
        found(
            reader,
            &filter,
            &options.clone().limit(limit).offset(offset)
        ),
        page
    );
    assert_eq!(
        reader.count_with(&filter, &options).unwrap(),
        wanted.len() as u64
    );

    let mut groups = HashSet::new();
    let firsts = wanted
        .iter()
        .filter(|entry| groups.insert(part(&entry.0)))
        .take(5);
    assert_eq!(
        found(reader, &filter, &options.clone().group("part").limit(5)),
        Vec::from_iter(firsts.cloned())
    );
    let by_score = options.clone().sort_by_score().limit(4);
    if let Some(cursor) = reader.results(&filter, &by_score).unwrap().next() {
        assert_eq!(
            found(reader, &filter, &by_score.after(cursor)),
            wanted[4..wanted.len().min(8)]
        );
    }
    if let Some((id, score)) = page.last() {
        assert_eq!(
            reader
                .explain(&filter, id, &options)
                .unwrap()
                .unwrap()
                .score(),
            *score
        );
        assert_eq!(
            reader.score_ids(&filter, [id], &options).unwrap(),
            [Some(*score)]
        );
    }
}

#[test]
fn the_top_k_is_that_of_a_plain_scan_however_the_documents_got_there() {
    let seeds = std::env::var("LEXMAP_SEEDS").map_or(21, |seeds| seeds.parse().unwrap());
    for seed in 0..seeds {
        let mut random = Rng::with_seed(seed as u64);
        let shared =
            Vec::from_iter((0..[3, 26, 70, 130][random.usize(..4)]).map(|_| random.f32() + 0.1));
        let metric = [Metric::Cosine, Metric::Dot, Metric::L2][seed % 3];
        let mut world = World {
            random,
            metric,
            family: seed % 7,
            shared,
            live: BTreeMap::new(),
        };
        let index = Index::in_memory().unwrap();
        let mut writer = index
            .writer_with(WriterOptions::new().threads(1 + seed % 2))
            .unwrap();
        writer
            .declare_field("v", FieldKind::vector(metric))
            .unwrap();
        let ids = if seed % 5 == 0 { 3000 } else { 400 };
        for step in 0..5 {
            for _ in 0..[ids, 3, ids / 4, 60, 0][step] {
                let document = world.document(ids);
                world
                    .live
                    .insert(document.id().to_owned(), document.clone());
                writer.put(document).unwrap();
            }
            for _ in 0..step * 4 {
                let id = world.random.usize(..ids).to_string();
                let changes = match world.random.usize(..4) {
                    0 => Document::new(&id).vector("v", world.vector()),
                    1 => Document::new(&id).number("part", world.random.u32(..12)),
                    2 => Document::new(&id).text("text", "oak box"),
                    _ => {
                        world.live.remove(&id);
                        writer.delete(&id).unwrap();
                        continue;
                    }
                };
                if let Some(old) = world.live.remove(&id) {
                    world.live.insert(id, old.updated(changes.clone()));
                    writer.update(changes).unwrap();
                }
            }
            match (step, seed % 2) {
                (4, 0) => writer.merge().unwrap(),
                (4, _) => drop(writer.purge().unwrap()),
                _ => writer.commit().unwrap(),
            }
            let reader = index.reader().unwrap();
            (0..4).for_each(|_| compare(&mut world, &reader));
        }
        index.check().unwrap();
        let reader = index.reader().unwrap();
        for (id, document) in &world.live {
            let vector = reader.get(id).unwrap().unwrap().get("v").cloned();
            assert_eq!(vector, document.get("v").cloned());
        }

        let shards = [0, 1].map(|shard| {
            let index = Index::in_memory().unwrap();
            let mut writer = index.writer().unwrap();
            writer
                .declare_field("v", FieldKind::vector(metric))
                .unwrap();
            world
                .live
                .values()
                .skip(shard)
                .step_by(2)
                .for_each(|document| writer.put(document.clone()).unwrap());
            writer.commit().unwrap();
            index.reader().unwrap()
        });
        (0..3).for_each(|_| compare(&mut world, &Reader::pool(&shards).unwrap()));
    }
}

#[test]
fn a_bad_vector_is_refused_and_changes_nothing() {
    let index = Index::in_memory().unwrap();
    let mut writer = index.writer().unwrap();
    assert!(
        writer
            .put(Document::new("a").vector("v", [0.0; 3]))
            .is_err()
    );
    assert!(
        writer
            .put(Document::new("a").vector("v", vec![1.0; 32_769]))
            .is_err()
    );
    writer
        .put(Document::new("a").vector("v", [1.0, 0.0]))
        .unwrap();
    writer.commit().unwrap();
    for bad in [
        vec![],
        vec![1.0],
        vec![0.0, 0.0],
        vec![1.0, f32::NAN],
        vec![f32::INFINITY, 1.0],
    ] {
        assert!(
            writer
                .put(Document::new("a").vector("v", bad.clone()))
                .is_err()
        );
        let options = SearchOptions::new().nearest(Nearest::new("v", bad));
        assert!(
            index
                .reader()
                .unwrap()
                .search_with(Query::everything(), &options)
                .is_err()
        );
    }
    assert!(
        writer
            .put(
                Document::new("a")
                    .vector("v", [1.0, 1.0])
                    .vector("v", [1.0, 1.0])
            )
            .is_err()
    );
    assert!(
        writer
            .declare_field("v", FieldKind::vector(Metric::L2))
            .is_err()
    );
    assert_eq!(
        writer.get("a").unwrap().unwrap().get("v"),
        Some(&Value::Vector(vec![1.0, 0.0]))
    );
}

#[test]
fn threads_give_the_same_hits() {
    let (index, mut random) = (Index::in_memory().unwrap(), Rng::with_seed(1));
    let mut writer = index.writer().unwrap();
    for n in 0..41_000 {
        let vector = Vec::from_iter((0..26).map(|_| random.f32() - 0.5));
        writer
            .put(Document::from_id(n).number("n", n).vector("v", vector))
            .unwrap();
    }
    writer.commit().unwrap();
    let options = SearchOptions::new()
        .nearest(Nearest::new("v", [1.0; 26]))
        .limit(50);
    for filter in [Query::everything(), Query::range("n", 1000..)] {
        let [one, two] = [1, 2].map(|threads| {
            found(
                &index.reader().unwrap(),
                &filter,
                &options.clone().threads(threads),
            )
        });
        assert_eq!((one.len(), &one), (50, &two));
    }
}
