//! The fuzz targets on their seeds and on seeded changes to them, and what fuzzing has found.

use fastrand::Rng;

use super::fuzzing::{ANALYZER, DELETIONS, LOG, MANIFEST, MODEL, OPERATIONS, QUERY, SEGMENT};
use super::{forge, sample, size, workloads};
use crate::segment::patch::Patch;
use crate::segment::{LiveSegment, sections};
use crate::{Document, ErrorKind, Settings};

#[test]
fn the_fuzz_targets_pass_on_their_seeds_with_a_byte_changed() {
    let mut rng = Rng::with_seed(6);
    for (target, rounds) in [
        (SEGMENT, 30),
        (MODEL, 100),
        (MANIFEST, 100),
        (DELETIONS, 40),
        (LOG, 150),
        (QUERY, 40),
        (ANALYZER, 2),
        (OPERATIONS, 2),
    ] {
        for seed in target.seeds() {
            target.run(&seed);
            for _ in 0..rounds * size(1, 20) {
                let mut input = seed.clone();
                input[rng.usize(..seed.len())] ^= 1 << rng.u8(..8);
                target.run(&input);
            }
        }
    }
}

fn sample_segment() -> Vec<u8> {
    forge::segment_of(&sample::index(
        Settings::new(),
        [(0..6).map(sample::rich).collect()],
    ))
}

#[test]
fn the_segment_target_passes_with_any_byte_of_an_fst_forged() {
    let mut rng = Rng::with_seed(7);
    let sound = sample_segment();
    let offsets = forge::fst_offsets(&forge::open(&sound).unwrap());
    assert!(offsets.len() > 100);
    for at in offsets.repeat(size(1, 50)) {
        let mut bytes = sound.clone();
        bytes[at] ^= rng.u8(1..);
        SEGMENT.run(&bytes);
    }
}

#[test]
fn one_documents_pairs_of_characters_do_not_hide_anothers_lost_postings() {
    let chinese = Document::new("zh").text("body", "北京".repeat(20));
    let english = Document::new("en").text("body", "cat cat dog");
    let mut bytes = forge::segment_of(&sample::index(Settings::new(), [vec![chinese, english]]));
    let segment = forge::open(&bytes).unwrap();
    let list = segment.terms().unwrap().get(b"cat").unwrap().unwrap() as usize;
    // After the df, the bound and the widths comes the frequency, less 1.
    assert_eq!(std::mem::replace(&mut bytes[list + 4], 0), 1);
    forge::reseal(&mut bytes).unwrap();
    assert!(fault(&bytes, None).contains("some of its postings are missing"));
}

fn fault(segment: &[u8], deletions: Option<&[u8]>) -> String {
    let index = workloads::open(&forge::index(segment, deletions).unwrap()).unwrap();
    let error = index.check().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Damaged);
    error.to_string()
}

#[test]
fn check_finds_each_kind_of_broken_invariant_under_right_checksums() {
    let sound = sample_segment();
    let mut faults = String::new();
    for (at, bit) in (0..sound.len()).flat_map(|at| [(at, 1), (at, 16)]) {
        let mut bytes = sound.clone();
        bytes[at] ^= bit;
        let opened = forge::reseal(&mut bytes).and_then(|()| forge::open(&bytes));
        if opened.is_some() {
            let index = workloads::open(&forge::index(&bytes, None).unwrap()).unwrap();
            faults.extend(index.check().err().map(|error| error.to_string()));
        }
    }
    for expected in [
        "a score exceeds its bound",
        "a term's positions do not fit",
        "some of its postings are missing",
        "the keyword lists differ",
        "the ids differ from their dictionary",
        "a dictionary is out of order",
        "a dictionary is malformed",
        "the lengths differ from its summary",
        "its fields differ from the index's",
        "an attribute is not of its field's kind",
        "a stored document differs",
        "a field's column is malformed",
        "a field's column differs",
        "its words dictionary is malformed",
        "its analyzer differs",
    ] {
        assert!(faults.contains(expected), "{expected}");
    }
}

#[test]
fn check_finds_a_key_that_a_walk_reaches_and_a_lookup_does_not() {
    let documents = (0..140).map(sample::dense).collect();
    let sound = forge::segment_of(&sample::index(Settings::new(), [documents]));
    for tag in [b"COMM", b"SPEL", b"TRIG"] {
        let forged = with_greater_least_key(&sound, tag);
        assert!(fault(&forged, None).contains("a dictionary is out of order"));
    }
}

#[test]
fn check_covers_the_words_of_release_0_2() {
    let sound = include_bytes!("../../tests/data/v1/sections/a06ec85c51151c6fa5e47269a8e7c628.lxs");
    let check = |bytes: &[u8]| sections::check(&forge::open(bytes).unwrap());
    check(sound).unwrap();
    let error = check(&with_greater_least_key(sound, b"WORD")).unwrap_err();
    assert!(error.to_string().contains("a dictionary is out of order"));
}

fn with_greater_least_key(sound: &[u8], tag: &[u8; 4]) -> Vec<u8> {
    let segment = forge::open(sound).unwrap();
    let span = segment.optional_section(*tag).unwrap().unwrap();
    // A dictionary's table ends with its least key. That of the trigrams lies before their section.
    let table_end = span.at + if tag == b"TRIG" { 0 } else { span.len };
    let mut bytes = sound.to_vec();
    bytes[table_end as usize - 1] += 1;
    forge::reseal(&mut bytes).unwrap();
    bytes
}

#[test]
fn check_finds_an_update_that_removes_a_text_or_a_vector() {
    let bytes = sample_segment();
    for field in ["title", "name", "point"] {
        let changes = Document::new("").null(field);
        for (named, expected) in [
            (Some(field), "an update's fields differ"),
            (None, "an updated document differs"),
        ] {
            let mut segment = LiveSegment::from(forge::open(&bytes).unwrap());
            segment.update(&[2], &Patch::new(&changes, named));
            let (file, _) = segment.changes_file(forge::ID).unwrap();
            assert!(fault(&bytes, Some(&file)).contains(expected), "{field}");
        }
    }
}

#[test]
fn check_finds_deletions_that_miscount_their_tokens() {
    let bytes = sample_segment();
    let segment = LiveSegment::from(forge::open(&bytes).unwrap())
        .without(&[2])
        .unwrap();
    let mut deletions = segment.deletions().unwrap().clone();
    deletions.tokens[0] += 1;
    let (file, _) = segment
        .with_deletions(Some(deletions))
        .changes_file(forge::ID)
        .unwrap();
    assert!(fault(&bytes, Some(&file)).contains(".lxd: the file is damaged: it miscounts"));
}
