//! What a salvage makes of an index's analyzer and unstored text.

use super::{forge, sample};
use crate::commit::names::{FileKind, MANIFEST};
use crate::storage::simulated::{Disk, Image};
use crate::{Analyzer, Document, ErrorKind, Index, Reader, Result, Settings, repair};

const TEXT: &str = "Running cats were chasing the Häuser of several generous families";

fn index(analyzer: &Analyzer, store: bool) -> Image {
    let settings = Settings::new()
        .analyzer(analyzer.clone())
        .store_documents(store);
    let document = Document::new("a").text("body", TEXT).stored("note", "kept");
    sample::index(settings, [vec![document]])
}

/// The only segment of `image`, as release 0.1 wrote it: with no record of its analyzer.
fn as_released(image: &Image) -> Image {
    let bytes = forge::without_section(forge::segment_of(image), b"ANLZ");
    Image::of([(FileKind::Segment.name(forge::ID), bytes)])
}

/// The new index, and what the report says.
fn salvage(image: Image, given: Option<&Analyzer>) -> Result<(Reader, String)> {
    let dest = Disk::default();
    let report = repair::salvage(&Disk::from(image), dest.storage(), given)?;
    let index = Index::open_in(dest.storage())?;
    index.check()?;
    let [problem] = report.problems() else {
        panic!("{report:?}")
    };
    Ok((index.reader()?, problem.to_string()))
}

fn assert_finds_each_word(reader: &Reader) {
    for word in TEXT.split(' ') {
        assert_eq!(reader.count(word).unwrap(), 1, "{word}");
    }
}

fn first_analyzers() -> [Analyzer; 4] {
    let standard = Analyzer::standard().at_version(1);
    let german = standard.clone().with_language("de").unwrap();
    [standard, german, Analyzer::simple(), Analyzer::whitespace()]
}

#[test]
fn without_a_manifest_the_analyzer_is_the_one_that_the_segments_record() {
    let newest = Analyzer::standard().with_stop_words(["zebra"]);
    for analyzer in first_analyzers().into_iter().chain([newest]) {
        for store in [true, false] {
            let (reader, _) = salvage(index(&analyzer, store).with(MANIFEST, None), None).unwrap();
            assert_eq!(reader.analyzer().spec(), analyzer.spec());
            assert_finds_each_word(&reader);
        }
    }
}

#[test]
fn released_segments_are_indexed_again_or_take_the_analyzer_given() {
    for analyzer in first_analyzers() {
        let (reader, _) = salvage(as_released(&index(&analyzer, true)), None).unwrap();
        assert_eq!(reader.analyzer().spec(), Analyzer::standard().spec());
        assert_finds_each_word(&reader);

        let given = analyzer.at_version(Analyzer::NEWEST_VERSION);
        let (reader, _) = salvage(as_released(&index(&analyzer, false)), Some(&given)).unwrap();
        assert_eq!(reader.analyzer().spec(), analyzer.spec());
        assert_finds_each_word(&reader);
    }
}

#[test]
fn released_terms_are_taken_for_the_standard_analyzers_only_if_they_look_it() {
    let [standard, others @ ..] = first_analyzers();
    let (reader, problem) = salvage(as_released(&index(&standard, false)), None).unwrap();
    assert_eq!(reader.analyzer().spec(), standard.spec());
    assert!(problem.contains("salvage it again"));
    assert_finds_each_word(&reader);
    for analyzer in others {
        let refusal = salvage(as_released(&index(&analyzer, false)), None).unwrap_err();
        assert_eq!(refusal.kind(), ErrorKind::NotStored);
    }
}

#[test]
fn unstored_text_outlasts_the_manifest_and_its_loss_to_damage_is_reported() {
    let document = Document::new("a").unstored_text("body", "oak");
    // Enough that the middle of the file is pages away from the id and the stored document.
    let filler = Vec::from_iter((0..3000).map(|n| format!("w{n}"))).join(" ");
    let image = sample::index(
        Settings::new(),
        [vec![document.unstored_text("body", filler)]],
    );
    let (reader, _) = salvage(image.with(MANIFEST, None), None).unwrap();
    assert_eq!(reader.count("oak").unwrap(), 1);

    let (name, bytes) = image.files().max_by_key(|(_, bytes)| bytes.len()).unwrap();
    let mut bytes = bytes.to_vec();
    let middle = bytes.len() / 2;
    bytes[middle] ^= 1;
    let (reader, problem) = salvage(image.with(name, Some(bytes)), None).unwrap();
    assert!(reader.contains("a").unwrap());
    assert!(
        problem.contains("\"body\", which is not stored"),
        "{problem}"
    );
}

#[test]
fn an_index_with_a_custom_tokenizer_is_salvaged_only_with_it() {
    let whole = Analyzer::custom("whole", |text| vec![(text.to_owned(), 0..text.len())]);
    let disk = Disk::from(index(&whole, true).with(MANIFEST, None));
    let salvage = |given| repair::salvage(&disk, Disk::default().storage(), given);
    assert_eq!(salvage(None).unwrap_err().kind(), ErrorKind::Unsupported);
    assert_eq!(salvage(Some(&whole)).unwrap().recovered(), 1);
}
