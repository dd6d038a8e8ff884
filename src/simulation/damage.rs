//! Damages each file in every small way. Each operation must then give the right answer, or an
//! error that names the file.

use std::collections::BTreeMap;

use fastrand::Rng;

use super::sample::{self, Answer};
use super::{forge, size, workloads};
use crate::commit::names::{self, FileKind};
use crate::segment::file::PAGE;
use crate::storage::simulated::{Disk, Image, allocations};
use crate::{Document, Error, ErrorKind, Index, Result, Salvage, Settings, repair};

type Documents = BTreeMap<String, Document>;

fn documents(index: &Index) -> Result<Documents> {
    let reader = index.reader()?;
    let by_id = reader
        .documents()
        .map(|read| read.map(|document| (document.id().to_owned(), document)));
    by_id.collect()
}

/// A sound index, and its right answers.
struct Original {
    image: Image,
    answers: Vec<Answer>,
    documents: Documents,
}

/// Bytes that do not compress, to spread the sections over several pages.
fn padded(document: Document, len: usize) -> Document {
    let mut rng = Rng::with_seed(document.id().parse().unwrap());
    document.bytes("raw", Vec::from_iter((0..len).map(|_| rng.u8(..))))
}

impl Original {
    /// Two segments, of which the first has deletions of both kinds: by a put, and by a delete. It
    /// has an update too.
    fn new(store: bool, first: impl Iterator<Item = Document>) -> Self {
        let commits = [
            first.chain([sample::rich(2)]).collect(),
            (3..6).map(sample::rich).collect(),
        ];
        let disk = Disk::from(sample::index(
            Settings::new().store_documents(store),
            commits,
        ));
        let index = Index::open_in(disk.storage()).unwrap();
        let mut writer = index.writer_with(sample::options()).unwrap();
        writer
            .update(Document::new("6").keyword("tag", "blue"))
            .unwrap();
        writer.delete("1").and_then(|()| writer.commit()).unwrap();
        sample::end_log(&mut writer);
        let answers = sample::answers(&index.reader().unwrap());
        Self {
            image: disk.image(),
            answers: answers.into_iter().map(Result::unwrap).collect(),
            documents: documents(&index).unwrap(),
        }
    }

    fn small() -> Self {
        let first = (0..7).map(sample::rich).chain((7..140).map(sample::dense));
        Self::new(true, first.chain([padded(sample::rich(140), PAGE)]))
    }

    fn large(store: bool) -> Self {
        let first =
            (0..200).map(|n| padded(sample::rich(n).vector("emb", sample::embedding(n)), 300));
        let rest = (200..4600)
            .map(|n| sample::sparse(n).text("title", format!("w{} w{}", n % 700, n % 3)));
        Self::new(store, first.chain(rest))
    }

    fn files(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.image.files().filter(|(name, _)| *name != names::LOCK)
    }

    /// Puts `bytes` in the place of the file `name`, and reads. If `thorough`, it also backs up,
    /// salvages and merges. Gives the number of answers that the damage did not touch.
    fn endure(&self, name: &str, bytes: Option<Vec<u8>>, thorough: bool) -> usize {
        let image = self.image.with(name, bytes);
        let mut unharmed = 0;
        let blames = |error: Error| {
            let names_it = error.path().is_some_and(|path| path.ends_with(name));
            assert!(
                error.kind() == ErrorKind::Damaged && names_it,
                "{name}: {error}"
            );
        };
        let read = |index: &Index| -> Result<usize> {
            let answers = sample::answers(&index.reader()?)
                .into_iter()
                .zip(&self.answers);
            let given =
                answers.filter_map(|(answer, right)| Some((answer.map_err(blames).ok()?, right)));
            let count = given
                .inspect(|(answer, right)| assert_eq!(answer, *right))
                .count();
            let _ = documents(index)
                .map(|read| assert!(read == self.documents))
                .map_err(blames);
            Ok(count)
        };
        let largest = allocations::largest_during(|| {
            blames(
                workloads::open(&image)
                    .and_then(|index| index.check())
                    .unwrap_err(),
            );
            unharmed = workloads::open(&image)
                .and_then(|index| read(&index))
                .map_err(blames)
                .unwrap_or(0);
            if !thorough {
                return;
            }
            let (disk, copy) = (Disk::from(image.clone()), Disk::default());
            match repair::backup(&disk, copy.storage()) {
                // Only what a backup leaves out or makes anew was damaged.
                Ok(()) => {
                    let copy = Index::open_in(copy.storage()).unwrap();
                    assert_eq!(
                        copy.check().and_then(|()| read(&copy)).unwrap(),
                        self.answers.len()
                    );
                }
                Err(error) => {
                    blames(error);
                    assert_eq!(kind_of_opening(&copy), Some(ErrorKind::NotFound));
                }
            }
            self.salvage(&disk, name);
            match Index::open_in(disk.storage())
                .and_then(|index| index.writer()?.merge().map(|()| index))
            {
                // Only what is deleted was damaged.
                Ok(index) => assert_eq!(
                    index.check().and_then(|()| read(&index)).unwrap(),
                    self.answers.len()
                ),
                Err(error) => {
                    blames(error);
                    assert!(
                        disk.image().files().eq(image.files()),
                        "a failed merge changed the index"
                    );
                }
            }
        });
        assert!(largest < 8 << 20, "{name}: allocated {largest} bytes");
        unharmed
    }

    /// The report accounts for every document, and what is recovered is as it was put.
    fn salvage(&self, disk: &Disk, name: &str) -> Salvage {
        let dest = Disk::default();
        let report = repair::salvage(disk, dest.storage(), None).unwrap();
        let index = Index::open_in(dest.storage()).unwrap();
        index.check().unwrap();
        let mut recovered = documents(&index).unwrap();
        assert_eq!(report.recovered(), recovered.len() as u64);
        let [problem] = report.problems() else {
            panic!("{report:?}")
        };
        assert!(problem.path().unwrap().ends_with(name), "{problem}");
        if matches!(FileKind::parse(name), Some((FileKind::Deletions, _))) {
            assert!(recovered.remove("1").is_some() && problem.to_string().contains("are back"));
            let updated = self.documents["6"].clone();
            assert_eq!(
                recovered
                    .insert("6".into(), updated)
                    .unwrap()
                    .get_str("tag"),
                Some("red")
            );
        }
        assert!(
            recovered
                .iter()
                .all(|(id, document)| self.documents.get(id) == Some(document))
        );
        assert_eq!(
            recovered.len() as u64 + report.lost(),
            self.documents.len() as u64
        );
        let is_lost = |id: &String| self.documents.contains_key(id) && !recovered.contains_key(id);
        assert!(
            report.lost_ids().iter().all(is_lost) && report.lost_ids().is_sorted_by(|a, b| a < b)
        );
        if report.lost() == 0 && recovered.len() as u64 == report.recovered() {
            let answers = sample::answers(&index.reader().unwrap());
            assert_eq!(
                Vec::from_iter(answers.into_iter().map(Result::unwrap)),
                self.answers
            );
        }
        report
    }
}

fn kind_of_opening(disk: &Disk) -> Option<ErrorKind> {
    Index::open_in(disk.storage())
        .err()
        .map(|error| error.kind())
}

#[test]
fn a_flipped_bit_in_any_byte_gives_no_wrong_answer() {
    let (original, mut files, mut unharmed) = (Original::small(), 0, 0);
    for (name, bytes) in original.files() {
        for at in 0..bytes.len() {
            for bit in (at..at + size(1, 8)).map(|bit| bit % 8) {
                let mut bytes = bytes.to_vec();
                bytes[at] ^= 1 << bit;
                unharmed += original.endure(name, Some(bytes), files % size(61, 8) == 0);
                files += 1;
            }
        }
    }
    println!("flipped bits: {files} files, and {unharmed} right answers from them");
    assert!(unharmed > 0, "the damage was always met on opening");
}

#[test]
fn a_file_of_another_length_or_a_missing_one_gives_no_wrong_answer() {
    let (original, mut files) = (Original::small(), 0);
    for (name, bytes) in original.files() {
        let cut = (0..bytes.len()).map(|len| Some(bytes[..len].to_vec()));
        let grown = [1, PAGE].map(|more| Some([bytes, &vec![0; more]].concat()));
        let others = original.files().filter(|(other, _)| *other != name);
        let swapped = others.map(|(_, bytes)| Some(bytes.to_vec()));
        for (number, changed) in [None]
            .into_iter()
            .chain(grown)
            .chain(swapped)
            .chain(cut)
            .enumerate()
        {
            original.endure(name, changed, number < 8 || number % size(199, 1) == 0);
            files += 1;
        }
    }
    println!("other lengths: {files} files");
}

#[test]
fn a_garbled_zeroed_or_misplaced_page_gives_no_wrong_answer() {
    let (mut rng, mut files) = (Rng::with_seed(6), 0);
    for original in [Original::large(true), Original::large(false)] {
        let (name, bytes) = original
            .files()
            .max_by_key(|(_, bytes)| bytes.len())
            .unwrap();
        for (page, way) in
            (0..bytes.len() / PAGE).flat_map(|page| (0..3).map(move |way| (page, way)))
        {
            let (mut changed, range) = (bytes.to_vec(), page * PAGE..(page + 1) * PAGE);
            match way {
                0 => rng.fill(&mut changed[range]),
                1 => changed[range].fill(0),
                _ => changed[range].copy_from_slice(&bytes[page.abs_diff(1) * PAGE..][..PAGE]),
            }
            if changed != bytes {
                original.endure(name, Some(changed), files % size(16, 1) == 0);
                files += 1;
            }
        }
    }
    println!("damaged pages: {files} files");
}

#[test]
fn a_damaged_page_costs_a_salvage_only_the_documents_stored_near_it() {
    let original = Original::large(true);
    let (name, bytes) = original
        .files()
        .max_by_key(|(_, bytes)| bytes.len())
        .unwrap();
    let find = |needle: &[u8]| {
        bytes
            .windows(needle.len())
            .position(|window| window == needle)
            .unwrap()
    };
    let salvage = |at: usize| {
        let mut bytes = bytes.to_vec();
        bytes[at] ^= 1;
        original.salvage(&original.image.with(name, Some(bytes)).into(), name)
    };
    let in_postings = salvage(PAGE / 2);
    let in_ids = {
        let segment = forge::open(bytes).unwrap();
        let (id, file) = (segment.id(3000).unwrap(), segment.pages().unverified());
        salvage(id.as_ptr().addr() - file.as_ptr().addr())
    };
    assert_eq!((in_postings.lost(), in_ids.lost()), (0, 0));

    let (_, raw) = original.documents["100"].fields().last().unwrap();
    let in_stored = salvage(find(&raw.as_bytes().unwrap()[..16]));
    // A page lies in at most two blocks, of under 50 such documents each.
    assert!(in_stored.lost_ids().contains(&"100".to_owned()) && in_stored.lost() < 100);
    assert_eq!(in_stored.lost_ids().len() as u64, in_stored.lost());
}
