use fastrand::Rng;
use fst::automaton::{AlwaysMatch, Str};
use fst::{Automaton, IntoStreamer};
use levenshtein_automata::LevenshteinAutomatonBuilder;

use super::*;

type Entries = Vec<(Vec<u8>, u64)>;

/// Few letters give long shared runs, and many give nodes with a table, up to all 256 transitions.
fn key(letters: u16, rng: &mut Rng) -> Vec<u8> {
    let letter = |rng: &mut Rng| b'a'.wrapping_add(rng.u16(..letters) as u8);
    (0..rng.usize(..9)).map(|_| letter(rng)).collect()
}

fn random_map(letters: u16, keys: usize, rng: &mut Rng) -> fst::Map<Vec<u8>> {
    let value_bits = rng.u32(..=64);
    let entry = |_| {
        (
            key(letters, rng),
            rng.u64(..).unbounded_shr(64 - value_bits),
        )
    };
    let sorted: std::collections::BTreeMap<_, _> = (0..keys).map(entry).collect();
    fst::Map::from_iter(sorted).unwrap()
}

fn list(fst: Fst, automaton: &impl Automaton, from: &[u8]) -> Result<Entries, Malformed> {
    let mut walk = Walk::new(automaton);
    walk.start(fst, from)?;
    let mut entries = Vec::new();
    while let Some(value) = walk.next()? {
        entries.push((walk.key().to_vec(), value));
    }
    Ok(entries)
}

fn compare_walk(twin: &fst::Map<Vec<u8>>, automaton: &impl Automaton, from: &[u8]) {
    let fst = Fst::new(twin.as_fst().as_bytes()).unwrap();
    let mut expected = twin.search(automaton).into_stream().into_byte_vec();
    assert!(sift(fst, automaton).unwrap().iter().rev().eq(&expected));
    expected.retain(|(key, _)| **key >= *from);
    assert_eq!(list(fst, automaton, from), Ok(expected));
}

#[test]
fn lookups_and_walks_agree_with_the_fst_crate() {
    let mut rng = Rng::with_seed(1);
    let levenshtein = LevenshteinAutomatonBuilder::new(1, true);
    for letters in [1, 2, 9, 26, 32, 33, 63, 64, 255, 256] {
        for keys in [0, 1, 7, 300, 4000] {
            let twin = random_map(letters, keys, &mut rng);
            let fst = Fst::new(twin.as_fst().as_bytes()).unwrap();
            let present = twin.stream().into_byte_keys();
            let others: Vec<_> = (0..500).map(|_| key(letters.max(3), &mut rng)).collect();
            for key in present.iter().chain(&others) {
                assert_eq!(fst.get(key), Ok(twin.get(key)));
            }
            let starts = [Some(&Vec::new()), rng.choice(&present), others.first()]
                .map(Option::<&Vec<u8>>::cloned);
            for from in starts.iter().flatten() {
                compare_walk(&twin, &AlwaysMatch, from);
                compare_walk(&twin, &Str::new("b").starts_with(), from);
                compare_walk(&twin, &levenshtein.build_dfa("abca"), from);
            }
        }
    }
}

#[test]
fn the_fst_crate_reads_a_trie_as_the_map_that_it_was_built_from() {
    let mut rng = Rng::with_seed(3);
    for letters in [1, 2, 26, 32, 33, 63, 64, 255, 256] {
        for keys in [0, 1, 2, 7, 300, 4000] {
            let entries = random_map(letters, keys, &mut rng).stream().into_byte_vec();
            let mut builder = TrieBuilder::new();
            for (key, value) in &entries {
                assert!(builder.insert(key, *value));
                assert!(!builder.insert(key, 0) && !builder.insert(&entries[0].0, 0));
            }
            let trie = fst::Map::new(builder.finish()).unwrap();
            assert_eq!(trie.len(), entries.len());
            assert_eq!(trie.stream().into_byte_vec(), entries);
            let fst = Fst::new(trie.as_fst().as_bytes()).unwrap();
            for (key, value) in &entries {
                assert_eq!(trie.get(key), Some(*value));
                assert_eq!(fst.get(key), Ok(Some(*value)));
            }
            compare_walk(&trie, &AlwaysMatch, b"");
        }
    }
}

#[test]
fn any_change_to_the_bytes_gives_some_answer_or_an_error() {
    let mut rng = Rng::with_seed(2);
    let mut errors = 0;
    for letters in [2, 26, 256] {
        let sound = random_map(letters, 60, &mut rng).into_fst().into_inner();
        for _ in 0..3000 {
            let mut bytes = sound.clone();
            for _ in 0..rng.u8(1..5) {
                bytes[rng.usize(..sound.len())] = rng.u8(..);
            }
            let key = key(letters, &mut rng);
            let read =
                Fst::new(&bytes).and_then(|fst| fst.get(&key).and(list(fst, &AlwaysMatch, &key)));
            let sifted = Fst::new(&bytes).and_then(|fst| sift(fst, &AlwaysMatch));
            errors += usize::from(read.is_err() && sifted.is_err());
        }
    }
    assert!(errors > 0);
}

/// An FST whose root is the last of `nodes`.
fn forged(nodes: &[u8]) -> Vec<u8> {
    let root = (HEADER_BYTES + nodes.len() - 1) as u64;
    [
        &VERSION.to_le_bytes()[..],
        &[0; 8],
        nodes,
        &[0; 8],
        &root.to_le_bytes(),
        &[0; 4],
    ]
    .concat()
}

#[test]
fn a_transition_cannot_lead_back_to_its_own_node() {
    // A distance of -9, the sizes, and one transition on `t`.
    let bytes = forged(&[&(-9_i64).to_le_bytes()[..], &[0x80, 0b1000_0001]].concat());
    let fst = Fst::new(&bytes).unwrap();
    assert_eq!(fst.get(b"tt"), Err(Malformed));
    assert_eq!(list(fst, &AlwaysMatch, b""), Err(Malformed));
}

#[test]
fn more_keys_than_a_writer_puts_in_one_fst_are_an_error() {
    // Each node leads to the one before it on both `a` and `b`, which doubles the keys.
    let doubling = |levels: usize| {
        let node = |distance: u8| [distance, distance, b'b', b'a', 0x10, 2];
        forged(&[&node(0)[..], &node(1).repeat(levels - 1)].concat())
    };
    let few = doubling(3);
    assert_eq!(
        list(Fst::new(&few).unwrap(), &AlwaysMatch, b"")
            .unwrap()
            .len(),
        8
    );
    let endless = doubling(100);
    let fst = Fst::new(&endless).unwrap();
    assert_eq!(list(fst, &AlwaysMatch, b""), Err(Malformed));
    assert_eq!(sift(fst, &AlwaysMatch), Err(Malformed));
    // No key is accepted, and no branch can be left out.
    assert_eq!(
        list(fst, &fst::automaton::Subsequence::new("c"), b""),
        Err(Malformed)
    );
}
