//! The checked-in index of format 2 that has what only large ones have: lengths and slots of four
//! bytes, a dense list of over 65,536 documents, and trigrams in several chunks. Its chunks were cut
//! at 2 KiB, and its files are gzipped, to keep it small.
//!
//! Document `n`, of 65,600, has the id `n` and the numbers `n` and `m`, which is `n % 300`. If `n % 8`
//! is 7, its `body` is "eighth". If `n % 200` is 0, its `code` is "E-n-FAILED". Document 7 has a second
//! `body`: "long" 70,000 times, and then "end".

use std::fs::{self, File};
use std::io;

use flate2::read::GzDecoder;
use lexmap::{Index, Request};
use serde_json::{Value, json};

use super::fixture;

fn unpacked() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for entry in fs::read_dir(fixture("v2/wide")).unwrap() {
        let path = entry.unwrap().path();
        let mut file = File::create(folder.path().join(path.file_stem().unwrap())).unwrap();
        io::copy(&mut GzDecoder::new(File::open(&path).unwrap()), &mut file).unwrap();
    }
    folder
}

fn assert_finds(index: &Index, mut search: Value, expected: impl IntoIterator<Item = u32>) {
    search["k"] = json!(10_000);
    let request = Request::from_json(search.to_string()).unwrap();
    let response = json!(request.run(&index.reader().unwrap()).unwrap());
    let hits = response["hits"].as_array().unwrap().iter();
    let found = hits.map(|hit| hit["id"].as_str().unwrap().parse::<u32>().unwrap());
    assert_eq!(Vec::from_iter(found), Vec::from_iter(expected), "{search}");
}

fn assert_answers(index: &Index) {
    index.check().unwrap();
    let eighths = (7..65_600).step_by(8);
    assert_finds(index, json!({"text": "eighth", "sort": "n"}), eighths);
    // The long document has the lower score, though its id comes first.
    let pair = json!({"text": "eighth", "filter": {"n": [7, 71]}});
    assert_finds(index, pair, [71, 7]);
    assert_finds(index, json!({"text": "\"long end\"", "syntax": true}), [7]);
    let last = json!({"filter": {"n": {">": 65_530}, "m": {"<": 140}}, "sort": "m:desc"});
    assert_finds(index, last, (65_531..65_540).rev());
    let coded = json!({"filter": {"code": {"contains": "000-FAIL"}}, "sort": "n"});
    assert_finds(index, coded, (1000..65_600).step_by(1000));
}

#[test]
fn it_gives_the_answers_of_its_documents_before_a_merge_and_after() {
    let folder = unpacked();
    let index = Index::open(&folder).unwrap();
    assert_answers(&index);
    let mut writer = index.writer().unwrap();
    writer.delete("1").unwrap();
    writer.merge().unwrap();
    assert_answers(&index);
}
