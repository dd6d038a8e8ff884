use fastrand::Rng;

use super::*;
use crate::codec::simd::LANES;

/// Vectors of one of the kinds that strain a bound.
fn family(kind: usize, dimension: usize, random: &mut Rng) -> Vec<Vec<f32>> {
    let shared = Vec::from_iter((0..dimension).map(|_| random.f32() - 0.5));
    let size = [1e-40, 1e-22, 1e-14, 1e-7, 1e7, 1e14, 1e19, 3e38][random.usize(..8)];
    let vector = |_| {
        let own = 10_f32.powi(random.i32(-20..20));
        let value = |(at, shared): (usize, &f32)| {
            let noise = random.f32() - 0.5;
            match kind {
                0 => noise,
                1 => shared + noise / 10.0,
                2 if at == 0 => 1e4 * (1.0 + noise),
                3 => shared * (1.0 + noise * 1e-6),
                4 => noise * own,
                5 => 1e4 + noise / 64.0,
                6 => noise * size,
                7 => (noise * 2.1).trunc(),
                8 => *shared,
                _ => noise,
            }
        };
        shared.iter().enumerate().map(value).collect()
    };
    (0..24).map(vector).collect()
}

fn stored(vector: &[f32]) -> Vec<F32> {
    vector.iter().copied().map(F32::new).collect()
}

/// Each vector's similarity to `query`, and its bound.
fn scored(target: &Target, vectors: &[Vec<f32>], centre: &[f32]) -> Option<Vec<(f32, f32)>> {
    let (simd, point) = (Simd::detect(), stored(centre));
    let centre = Centre::new(&point, simd);
    let mut bytes = Vec::new();
    vectors
        .iter()
        .for_each(|vector| centre.encode(&stored(vector), &mut bytes));
    let rows = Vec::from_iter(bytes.chunks(row_bytes(point.len())));
    assert!(
        rows.iter()
            .zip(vectors)
            .all(|(row, vector)| centre.describes(row, &stored(vector)))
    );
    let probe = Probe::new(target, &centre)?;
    let (mut tile, mut dots) = (Tile::new(), [[0; LANES]]);
    tile.load(&rows[..]);
    simd.code_dots::<4, 1>(&rows[..], [&probe.weights], &mut dots);
    let similarities = vectors
        .iter()
        .map(|vector| target.similarity(&stored(vector), simd));
    Some(
        similarities
            .zip(probe.bounds(&tile, &dots[0], simd))
            .collect(),
    )
}

#[test]
fn no_similarity_exceeds_its_bound() {
    let (mut random, mut compared) = (Rng::with_seed(23), 0);
    for round in 0..540 {
        let dimension = [1, 2, 17, 64, 100][random.usize(..5)];
        let vectors = family(round % 9, dimension, &mut random);
        let others = family(random.usize(..9), dimension, &mut random);
        let query = [&vectors[0], &vectors[1], &others[0]][random.usize(..3)].clone();
        let centre = [&vectors[0], &vectors[2], &others[1], &vec![0.0; dimension]]
            [random.usize(..4)]
        .clone();
        let target = Target::new(Metric::ALL[round / 9 % 3], query.into());
        for (similarity, bound) in scored(&target, &vectors, &centre).unwrap_or_default() {
            assert!(similarity <= bound, "round {round}: {similarity} > {bound}");
            compared += usize::from(bound.is_finite());
        }
    }
    assert!(compared > 8000, "{compared}");
}

#[test]
fn a_bound_is_close_for_ordinary_vectors_and_far_from_the_origin() {
    let mut random = Rng::with_seed(1);
    let vectors = family(0, 384, &mut random);
    let target = Target::new(Metric::Cosine, vectors[0].clone().into());
    for (similarity, bound) in scored(&target, &vectors, &[0.0; 384]).unwrap() {
        assert!(bound - similarity < 0.1, "{similarity} {bound}");
    }
    let vectors = family(5, 384, &mut random);
    let target = Target::new(Metric::L2, vectors[0].clone().into());
    for (similarity, bound) in &scored(&target, &vectors, &[1e4; 384]).unwrap()[1..] {
        assert!(
            bound - similarity < similarity.abs() / 5.0,
            "{similarity} {bound}"
        );
    }
}

#[test]
fn every_level_gives_the_same_bits_and_the_plain_similarity() {
    let mut random = Rng::with_seed(2);
    for (dimension, metric) in [3, 16, 77, 384]
        .into_iter()
        .flat_map(|n| Metric::ALL.map(|metric| (n, metric)))
    {
        let vectors = family(0, dimension, &mut random);
        let (a, b) = (&vectors[0], &vectors[1]);
        let sum = |term: fn(f64, f64) -> f64| {
            a.iter()
                .zip(b)
                .map(|(&a, &b)| term(a.into(), b.into()))
                .sum::<f64>()
        };
        let plain = match metric {
            Metric::Dot => sum(|a, b| a * b),
            Metric::L2 => -sum(|a, b| (a - b) * (a - b)),
            Metric::Cosine => sum(|a, b| a * b) / (sum(|a, _| a * a) * sum(|_, b| b * b)).sqrt(),
        };
        let target = Target::new(metric, a.clone().into());
        for simd in Simd::available() {
            assert_eq!(target.similarity(&stored(b), simd), plain as f32);
        }
    }
}
