//! Every level that this CPU has, the portable one too, against answers worked out the slow way.

use fastrand::Rng;

use super::*;
use crate::codec::{bitmap, bits};

fn each_level(rounds: u64, check: impl Fn(Simd, &mut Rng)) {
    for simd in Simd::available() {
        (0..rounds).for_each(|seed| check(simd, &mut Rng::with_seed(seed)));
    }
}

fn mask_of(tests: impl Iterator<Item = bool>) -> Mask {
    tests
        .enumerate()
        .map(|(lane, test)| Mask::from(test) << lane)
        .sum()
}

/// Up to `count` distinct values below `end`, ascending.
fn ascending(rng: &mut Rng, count: usize, end: u32) -> Vec<u32> {
    let mut values: Vec<u32> = (0..count).map(|_| rng.u32(..end)).collect();
    values.sort_unstable();
    values.dedup();
    values
}

/// Sometimes with slack after it, which must change nothing.
fn packed(rng: &mut Rng, values: &[u32], width: u32) -> Vec<u8> {
    let mut bytes = Vec::new();
    bits::pack(values, width, &mut bytes);
    bytes.resize(bytes.len() + rng.usize(..2) * SLACK, 0xff);
    bytes
}

#[test]
fn unpacking_agrees_at_every_width_and_block_edge() {
    each_level(3, |simd, rng| {
        for width in 0..=32 {
            for count in [0, 1, 7, 8, 9, 15, 16, 17, 127, 128, 129, 1000] {
                let values: Vec<u32> = (0..count).map(|_| rng.u64(..1 << width) as u32).collect();
                let (bytes, base) = (packed(rng, &values, width), rng.u32(..));
                let mut out = vec![0; count];
                simd.unpack(&bytes, width, base, &mut out);
                assert!(values.iter().map(|v| v.wrapping_add(base)).eq(out.clone()));
                simd.unpack_sums(&bytes, width, base, &mut out);
                let sums = values.iter().scan(base, |sum, value| {
                    *sum = sum.wrapping_add(*value).wrapping_add(1);
                    Some(*sum)
                });
                assert_eq!(sums.collect::<Vec<_>>(), out, "{simd:?}, width {width}");
            }
        }
    });
}

#[test]
fn find_gives_the_ranks_of_the_values_in_the_block() {
    each_level(600, |simd, rng| {
        let end = 1 << rng.u32(1..12);
        let (held, wanted) = (rng.usize(1..400), rng.usize(..=LANES));
        let (mut held, mut wanted) = (ascending(rng, held, end), ascending(rng, wanted, end + 9));
        // Some cross 2³¹, where a signed comparison goes wrong.
        let start = [0, (1 << 31) - end / 2][rng.usize(..2)];
        (held.iter_mut().chain(&mut wanted)).for_each(|value| *value += start);
        held.truncate(LANES);
        let mut block = [u32::MAX; LANES];
        block[..held.len()].copy_from_slice(&held);
        let (last, mut ranks) = (held[held.len() - 1], vec![0; wanted.len()]);
        let (done, found) = simd.find(&block, last, &wanted, 500, &mut ranks);
        assert_eq!(done, wanted.partition_point(|&value| value <= last));
        assert_eq!(
            found,
            mask_of(wanted.iter().map(|value| held.contains(value)))
        );
        for_each_lane(found, |lane| {
            assert_eq!(held[ranks[lane] as usize - 500], wanted[lane])
        });
    });
}

#[test]
fn find_looks_up_a_whole_block_and_stops_anywhere_in_it() {
    each_level(1, |simd, _| {
        let block: Lanes<u32> = std::array::from_fn(|lane| lane as u32 * 3);
        for len in 1..=LANES {
            let mut ranks = [0; LANES];
            let found = simd.find(&block, block[len - 1], &block, 0, &mut ranks);
            assert_eq!(found, (len, first_lanes(len)), "{simd:?}");
            assert!(ranks[..len].iter().copied().eq(0..len as u32), "{simd:?}");
        }
    });
}

#[test]
fn bits_are_tested_listed_and_counted() {
    each_level(300, |simd, rng| {
        let (end, count) = (1 << rng.u32(1..15), 1 << rng.u32(0..13));
        let set = ascending(rng, count, end);
        let mut words = bitmap::zeroed(end);
        set.iter().for_each(|&bit| bitmap::insert(&mut words, bit));
        assert_eq!(simd.count_ones(&words), set.len() as u64);

        let mut asked: Vec<u32> = (0..rng.usize(..LANES))
            .map(|_| rng.u32(..end + 200))
            .collect();
        asked.push(u32::MAX);
        let held = asked.iter().map(|bit| set.binary_search(bit).is_ok());
        assert_eq!(simd.test_bits(&words, &asked), mask_of(held));

        let range = rng.u32(..end)..rng.u32(..end * 2);
        let (mut listed, mut from, mut out) = (Vec::new(), range.start, [0; LANES]);
        while from < range.end {
            let (len, next) = simd.list_bits(&words, from, range.end, &mut out);
            if next < range.end {
                let next_word = next..range.end.min(next + 64);
                let left_out = set.iter().filter(|bit| next_word.contains(bit)).count();
                assert!(next % 64 == 0 && len + left_out > LANES, "{simd:?}");
            }
            listed.extend_from_slice(&out[..len]);
            from = next;
        }
        assert!(set.iter().filter(|bit| range.contains(bit)).eq(&listed));
    });
}

#[test]
fn gather_reads_columns_of_each_width() {
    each_level(200, |simd, rng| {
        let shift = rng.u32(..3);
        let values = (0..rng.usize(1..300)).map(|_| rng.u64(..1 << (8 << shift)) as u32);
        let values: Vec<u32> = values.collect();
        let column = packed(rng, &values, 8 << shift);
        let count = rng.usize(..=LANES);
        let (indexes, mut out) = (ascending(rng, count, values.len() as u32), [0; LANES]);
        simd.gather(&column, shift, &indexes, &mut out);
        let wanted: Vec<u32> = indexes
            .iter()
            .map(|&index| values[index as usize])
            .collect();
        assert_eq!(out[..indexes.len()], wanted);
        simd.gather(&column, shift, &[u32::MAX, 1 << 30], &mut out);
    });
}

#[test]
fn lanes_are_selected_and_compressed() {
    each_level(300, |simd, rng| {
        let scores: Vec<f32> = (0..rng.usize(..=LANES))
            .map(|_| f32::from(rng.i8(-4..4)) / f32::from(rng.i8(-1..3)))
            .collect();
        let floor = f32::from(rng.i8(-5..5));
        let mask = simd.at_least(&scores, floor);
        assert_eq!(mask, mask_of(scores.iter().map(|&score| score >= floor)));
        let mut lanes: Lanes<u32> = std::array::from_fn(|lane| lane as u32);
        simd.compress(&mut lanes, mask);
        let kept: Vec<u32> = (0..128).filter(|lane| mask >> lane & 1 == 1).collect();
        assert_eq!(lanes[..kept.len()], kept);
    });
}

#[test]
fn runs_are_searched_at_every_width_and_offset() {
    each_level(400, |simd, rng| {
        let (width, count) = (rng.u32(..32), rng.usize(1..300));
        let values = ascending(rng, count, 1 << width);
        let bytes = packed(rng, &values, width);
        let (mut runs, mut wanted, mut held) = ([Run::default(); LANES], Vec::new(), Vec::new());
        for _ in 0..rng.usize(..=LANES) {
            let start = rng.usize(..values.len());
            let part = &values[start..rng.usize(start..=values.len())];
            let value = values[rng.usize(..values.len())] + rng.u32(..4) / 3;
            let (at, count) = (start as u64 * u64::from(width), part.len() as u32);
            runs[LANES - 1 - wanted.len()] = Run { at, count, width };
            wanted.push(((LANES - 1 - wanted.len()) as u32, value.wrapping_sub(3)));
            held.push(part.contains(&value));
        }
        assert_eq!(
            simd.runs_contain(&bytes, &runs, &wanted, 3),
            mask_of(held.into_iter())
        );
    });
}

/// A number of any magnitude, often next to a power of two.
fn wild(rng: &mut Rng) -> u32 {
    let power = 1_u32.unbounded_shl(rng.u32(..=32));
    if rng.bool() {
        power.wrapping_sub(rng.u32(..3))
    } else {
        rng.u32(..) & power.wrapping_sub(1)
    }
}

/// Whatever a forged file may lead to: short bytes, and values out of order or range.
#[test]
fn senseless_input_gives_no_panic_and_no_lane_past_the_batch() {
    each_level(3000, |simd, rng| {
        let mut bytes = vec![0; rng.usize(..600) >> rng.u32(..6)];
        rng.fill(&mut bytes);
        let words = bytes
            .as_chunks()
            .0
            .iter()
            .map(|&word| Word::from_bytes(word));
        let words: Vec<Word> = words.collect();
        let values: Vec<u32> = (0..rng.usize(..=LANES)).map(|_| wild(rng)).collect();
        let (mut out, past) = ([(); LANES].map(|()| wild(rng)), !first_lanes(values.len()));

        let mut ranks = vec![0; rng.usize(..=LANES)];
        let (done, found) = simd.find(&out, wild(rng), &values, wild(rng), &mut ranks);
        assert!(done <= values.len().min(ranks.len()) && found & past == 0);

        let held = values.iter().map(|&bit| bitmap::contains(&words, bit));
        assert_eq!(simd.test_bits(&words, &values), mask_of(held));
        simd.gather(&bytes, rng.u32(..3), &values, &mut out);
        simd.compress(&mut out, rng.u128(..));

        let (from, until) = (wild(rng), wild(rng));
        let (len, next) = simd.list_bits(&words, from, until, &mut out);
        let set = bitmap::ones(&words).filter(|bit| (from..next).contains(bit));
        assert!(set.eq(out[..len].iter().copied()) && (next > from || next == until));

        // Missing bytes read as zeros.
        let width = rng.u32(..=32);
        let read = |index| bits::get(&bytes, index * u64::from(width), width) as u32;
        simd.unpack(&bytes, width, 0, &mut ranks);
        assert!((0..ranks.len() as u64).map(read).eq(ranks.iter().copied()));
        simd.unpack_sums(&bytes, width, wild(rng), &mut ranks);

        let runs = [(); LANES].map(|()| Run {
            at: wild(rng).into(),
            count: wild(rng),
            width: rng.u32(..=32),
        });
        let wanted: Vec<_> = values.iter().map(|&lane| (lane, wild(rng))).collect();
        assert_eq!(simd.runs_contain(&bytes, &runs, &wanted, 1) & past, 0);
    });
}
