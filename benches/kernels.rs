//! Each kernel at every level that this CPU has: `cargo bench --bench kernels`.
//!
//! One iteration is one call, on the next of many random inputs: with a single input the CPU would
//! learn every branch. All inputs fit the second-level cache.

// The kernels are private, so their source is compiled again here.
#[allow(unused)]
#[path = "../src/codec/mod.rs"]
mod codec;

use std::hint::black_box;
use std::time::Duration;

use codec::bitmap::{self, Word};
use codec::bits;
use codec::simd::{LANES, Lanes, Mask, Run, SLACK, Simd};
use criterion::{Criterion, criterion_group, criterion_main};
use fastrand::Rng;

const INPUTS: usize = 256;
const DOCUMENTS: u32 = 1 << 18;

/// Times `kernel` on inputs from `make`, the same ones at each level.
fn compare<I, O>(
    criterion: &mut Criterion,
    name: &str,
    mut make: impl FnMut(&mut Rng) -> I,
    kernel: impl Fn(Simd, &I, &mut Lanes<u32>) -> O,
) {
    let mut rng = Rng::with_seed(1);
    let inputs: Vec<I> = (0..INPUTS).map(|_| make(&mut rng)).collect();
    let mut group = criterion.benchmark_group(name);
    for simd in Simd::available() {
        let (mut next, mut out) = (0, [0; LANES]);
        group.bench_function(format!("{simd:?}"), |bencher| {
            bencher.iter(|| {
                next = (next + 1) % INPUTS;
                kernel(simd, &inputs[next], black_box(&mut out))
            });
        });
    }
    group.finish();
}

/// Values that ascend by `gap` on average.
fn ascending(rng: &mut Rng, gap: u32) -> impl Iterator<Item = u32> {
    (0..).scan(0, move |value, _| {
        *value += rng.u32(1..2 * gap);
        Some(*value)
    })
}

fn batch(rng: &mut Rng, gap: u32) -> Vec<u32> {
    ascending(rng, gap).take(LANES).collect()
}

fn packed(values: &[u32], width: u32) -> Vec<u8> {
    let mut bytes = Vec::new();
    bits::pack(values, width, &mut bytes);
    bytes.extend([0; SLACK]);
    bytes
}

fn bitmap_of(rng: &mut Rng, one_in: u32) -> Vec<Word> {
    let mut words = bitmap::zeroed(DOCUMENTS);
    for bit in (0..DOCUMENTS).filter(|_| rng.u32(..one_in) == 0) {
        bitmap::insert(&mut words, bit);
    }
    words
}

fn blocks(criterion: &mut Criterion) {
    for width in [3, 11] {
        let make = |rng: &mut Rng| packed(&[(); LANES].map(|()| rng.u32(..1 << width)), width);
        let name = format!("unpack {width} bits");
        compare(criterion, &name, make, |simd, bytes, out| {
            simd.unpack(bytes, black_box(width), 1, out);
        });
        let name = format!("unpack_sums {width} bits");
        compare(criterion, &name, make, |simd, bytes, out| {
            simd.unpack_sums(bytes, black_box(width), 1, out);
        });
    }
    for count in [1, 8, 64] {
        let make = |rng: &mut Rng| {
            let block: Lanes<u32> = batch(rng, 4).try_into().unwrap();
            (block, batch(rng, 4 * LANES as u32 / count))
        };
        let name = format!("find about {count}");
        compare(criterion, &name, make, |simd, (block, wanted), ranks| {
            simd.find(block, block[LANES - 1], wanted, 0, ranks)
        });
    }
}

fn bitmaps(criterion: &mut Criterion) {
    let mut rng = Rng::with_seed(2);
    let words = bitmap_of(&mut rng, 4);
    let make = |rng: &mut Rng| batch(rng, 1000);
    compare(criterion, "test_bits", make, |simd, bits, _| {
        simd.test_bits(&words, bits)
    });
    for one_in in [2, 16, 64, 1024] {
        let words = bitmap_of(&mut rng, one_in);
        let make = |rng: &mut Rng| rng.u32(..DOCUMENTS / 2);
        let name = format!("list_bits 1 in {one_in}");
        compare(criterion, &name, make, |simd, &from, out| {
            simd.list_bits(&words, from, DOCUMENTS, out)
        });
    }
    compare(
        criterion,
        "count_ones 512 words",
        |rng| rng.usize(..words.len() - 512),
        |simd, &from, _| simd.count_ones(&words[from..from + 512]),
    );
}

fn batches(criterion: &mut Criterion) {
    let mut column = vec![0; 2 * DOCUMENTS as usize + SLACK];
    Rng::with_seed(3).fill(&mut column);
    let make = |rng: &mut Rng| batch(rng, 1000);
    compare(criterion, "gather", make, |simd, indexes, out| {
        simd.gather(&column, black_box(1), indexes, out);
    });
    for one_in in [2, 16] {
        let make = |rng: &mut Rng| -> Mask {
            let lanes = (0..LANES).filter(|_| rng.u32(..one_in) == 0);
            lanes.map(|lane| 1 << lane).sum()
        };
        let name = format!("compress 1 in {one_in}");
        compare(criterion, &name, make, |simd, &mask, values| {
            simd.compress(values, mask);
        });
    }
    let make = |rng: &mut Rng| (0..rng.usize(96..=LANES)).map(|_| rng.f32()).collect();
    compare(criterion, "at_least", make, |simd, scores: &Vec<f32>, _| {
        simd.at_least(scores, 0.5)
    });
}

fn positions(criterion: &mut Criterion) {
    const WIDTH: u32 = 12;
    let values: Vec<u32> = ascending(&mut Rng::with_seed(4), 16).take(200).collect();
    let bytes = packed(&values, WIDTH);
    for most in [4, 40] {
        let make = |rng: &mut Rng| {
            let runs = [(); LANES].map(|()| Run {
                at: rng.u64(..100) * u64::from(WIDTH),
                count: rng.u32(1..=most),
                width: WIDTH,
            });
            let lanes = 0..LANES as u32;
            let wanted: Vec<_> = lanes.map(|lane| (lane, rng.u32(..2000))).collect();
            (runs, wanted)
        };
        let name = format!("runs_contain up to {most}");
        compare(criterion, &name, make, |simd, (runs, wanted), _| {
            simd.runs_contain(&bytes, runs, wanted, 1)
        });
    }
}

criterion_group! {
    name = kernels;
    config = Criterion::default()
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(1));
    targets = blocks, bitmaps, batches, positions
}
criterion_main!(kernels);
