//! Forged files. Nothing may panic or hang on one, and one that passes `check` must behave in
//! every way like an index that the writer made.

use std::path::Path;
use std::sync::LazyLock;

use crate::codec::simd::Simd;
use crate::commit::log::Log;
use crate::commit::manifest::{self, FORMAT_VERSION, Manifest};
use crate::commit::names::{self, FileKind};
use crate::commit::outline::Outline;
use crate::segment::patch::Patch;
use crate::segment::postings::{BLOCK, Postings};
use crate::segment::{LiveSegment, Segment, union};
use crate::simulation::{forge, sample};
use crate::storage::simulated::{Disk, Image};
use crate::{Analyzer, Document, ErrorKind, Index, Result, Settings, repair};

/// The maker of the documents, their number, and whether they are stored.
type Shape = (fn(u32) -> Document, u32, bool);

static SEGMENTS: LazyLock<[Vec<u8>; 5]> = LazyLock::new(|| {
    let shapes: [Shape; 5] = [
        (sample::rich, 6, true),
        (sample::rich, 6, false),
        (sample::dense, 140, true),
        (sample::dense, 300, false),
        (sample::sparse, 4400, false),
    ];
    shapes.map(|(document, count, store)| {
        let documents = (0..count).map(document).collect();
        forge::segment_of(&sample::index(
            Settings::new().store_documents(store),
            [documents],
        ))
    })
});

pub(super) fn segment_seeds() -> Vec<Vec<u8>> {
    let first_version = Settings::new().analyzer(Analyzer::standard().at_version(1));
    let image = sample::index(first_version, [(0..6).map(sample::rich).collect()]);
    // Searches and merges have other paths for a segment with no columns.
    let columnless = forge::without_section(forge::segment_of(&image), b"DOCV");
    SEGMENTS.iter().cloned().chain([columnless]).collect()
}

pub(super) fn segment(input: &[u8]) {
    let mut bytes = input.to_vec();
    let Some(segment) = forge::reseal(&mut bytes).and_then(|()| forge::open(&bytes)) else {
        return;
    };
    let _ = seek(&segment);
    let image = forge::index(&bytes, None).unwrap();
    // Checking and merging thousands of documents would take nearly all of the time.
    if segment.documents() <= 1000 {
        return exercise(image);
    }
    let index = Index::open_in(Disk::from(image).storage());
    if let Ok(reader) = index.and_then(|index| index.reader()) {
        sample::answers(&reader);
    }
}

/// Probes every list forwards and back, as no one query does.
fn seek(segment: &Segment) -> Result<()> {
    let stride = segment.documents().div_ceil(40) as usize;
    let docs: Vec<u32> = (0..segment.documents()).step_by(stride).collect();
    union::for_each_key(&[segment.terms()?, segment.keywords()?], |_, holders| {
        let _ = segment.list_at(holders[0].value).and_then(|list| {
            let mut postings = Postings::new(list, Simd::detect())?;
            let mut probes = docs.rchunks(16).chain(docs.chunks(16));
            probes.try_for_each(|docs| postings.frequencies(docs, &mut [0; BLOCK]).map(drop))
        });
        Ok(())
    })
}

/// The segment of 140 documents, with a file of deletions and updates for it.
static DELETED: LazyLock<(&[u8], Vec<u8>)> = LazyLock::new(|| {
    let whole = LiveSegment::from(forge::open(&SEGMENTS[2]).unwrap());
    let mut segment = whole.without(&[1, 7, 64, 139]).unwrap();
    let flags = Document::new("")
        .keyword("tag", "red")
        .boolean("sold", true)
        .stored("note", "x");
    let others = Document::new("")
        .date("day", sample::day(30))
        .number("year", 1995)
        .null("tag");
    segment.update(&[0, 7, 130], &Patch::new(&flags, ["note", "sold", "tag"]));
    segment.update(&[2, 130], &Patch::new(&others, ["day", "tag", "year"]));
    (&SEGMENTS[2], segment.changes_file(forge::ID).unwrap().0)
});

pub(super) fn deletions_seeds() -> Vec<Vec<u8>> {
    vec![DELETED.1[..DELETED.1.len() - 4].to_vec()]
}

pub(super) fn deletions(input: &[u8]) {
    let bytes = [input, &crc32fast::hash(input).to_le_bytes()].concat();
    if let Some(image) = forge::index(DELETED.0, Some(&bytes)) {
        exercise(image);
    }
}

static INDEX: LazyLock<Image> = LazyLock::new(|| {
    let segment = LiveSegment::from(forge::open(&SEGMENTS[0]).unwrap())
        .without(&[5])
        .unwrap();
    let (deletions, _) = segment.changes_file(forge::ID).unwrap();
    forge::index(&SEGMENTS[0], Some(&deletions)).unwrap()
});

pub(super) fn manifest_seeds() -> Vec<Vec<u8>> {
    let (_, bytes) = INDEX
        .files()
        .find(|(name, _)| *name == names::MANIFEST)
        .unwrap();
    let mut manifest = Manifest::decode(bytes, Path::new("")).unwrap();
    manifest.metadata.insert("log".into(), vec![1, 2]);
    let german = Analyzer::standard().with_language("de").unwrap();
    let analyzers = [
        Analyzer::standard(),
        Analyzer::simple(),
        german.with_stop_words(["elm"]),
    ];
    let header = manifest::seal(FORMAT_VERSION, &[]).len();
    Vec::from(analyzers.map(|analyzer| {
        manifest.analyzer = analyzer.spec();
        manifest.encode().unwrap().split_off(header)
    }))
}

pub(super) fn manifest(input: &[u8]) {
    assert!(Manifest::decode(input, Path::new("")).is_err() || input.starts_with(b"lexmap"));
    exercise(INDEX.with(names::MANIFEST, Some(manifest::seal(FORMAT_VERSION, input))));
}

/// An index whose log has a record, the place after that, and a second record as an input.
static LOGGED: LazyLock<(Image, Log, Vec<u8>)> = LazyLock::new(|| {
    let commits = [0..6, 6..8, 8..9].map(|ids| ids.map(sample::rich).collect());
    let image = sample::index(Settings::new(), commits);
    let end_of_log = |disk: &Disk| {
        let mut outline = Outline::read(disk).unwrap();
        outline.follow_log(disk).unwrap();
        outline.log.unwrap()
    };
    let disk = Disk::from(image.clone());
    let place = end_of_log(&disk);
    let index = Index::open_in(disk.storage()).unwrap();
    let mut writer = index.writer_with(sample::options()).unwrap();
    writer.put(sample::rich(8).keyword("new", "field")).unwrap();
    writer
        .update(Document::new("6").keyword("tag", "blue"))
        .unwrap();
    writer.set_metadata("key", "value").unwrap();
    writer.delete("1").and_then(|()| writer.commit()).unwrap();

    let record = place.peek().unwrap().unwrap();
    let (after, name) = (disk.image(), FileKind::Log.name(place.file().id));
    let (_, bytes) = after.files().find(|(other, _)| *other == name).unwrap();
    let len = (record.delta.len() as u16).to_le_bytes();
    let seed = [&len, &record.delta[..], &bytes[record.segments]].concat();
    (image, place, seed)
});

pub(super) fn log_seeds() -> Vec<Vec<u8>> {
    vec![LOGGED.2.clone()]
}

pub(super) fn log(input: &[u8]) {
    let (image, place, _) = &*LOGGED;
    let parts = input.split_first_chunk();
    let parts =
        parts.and_then(|(len, rest)| rest.split_at_checked(u16::from_le_bytes(*len).into()));
    let Some(record) = parts.and_then(|(delta, segments)| place.encode(delta, &[segments])) else {
        return;
    };
    let name = FileKind::Log.name(place.file().id);
    let mut bytes = image
        .files()
        .find(|(other, _)| *other == name)
        .unwrap()
        .1
        .to_vec();
    bytes[place.end()..][..record.len()].copy_from_slice(&record);
    exercise(image.with(&name, Some(bytes)));
}

/// Checks, searches, salvages, deletes from and merges the index.
fn exercise(image: Image) {
    let disk = Disk::from(image);
    let Ok(index) = Index::open_in(disk.storage()) else {
        return;
    };
    let is_sound = index.check().is_ok();
    if !is_sound {
        let dest = Disk::default();
        match repair::salvage(&disk, dest.storage(), None) {
            Ok(_) => repair::check(&dest).unwrap(),
            Err(error) => assert_eq!(error.kind(), ErrorKind::Unsupported, "{error}"),
        }
    }
    let answers = || -> Result<Vec<_>> {
        let answers = sample::answers(&index.reader()?).into_iter();
        let kinds: Vec<_> = answers
            .map(|answer| answer.map_err(|error| error.kind()))
            .collect();
        assert!(
            !is_sound || !kinds.contains(&Err(ErrorKind::Damaged)),
            "check missed damage"
        );
        Ok(kinds)
    };
    let change = || -> Result<()> {
        answers()?;
        let mut writer = index.writer_with(sample::options())?;
        ["1", "130"]
            .into_iter()
            .try_for_each(|id| writer.delete(id))?;
        writer.commit()?;
        let before = answers()?;
        writer.merge()?;
        if is_sound {
            assert_eq!(before, answers()?, "a merge changed an answer");
            index.check()?;
        }
        Ok(())
    };
    if let Err(error) = change() {
        assert!(
            !is_sound || error.kind() == ErrorKind::Unsupported,
            "check missed: {error}"
        );
    }
}
