use std::path::{Path, PathBuf};

use super::*;
use crate::segment::file::{FileWriter, PagedFile, SharedFile};
use crate::segment::tags;

struct Written(PagedFile, u32);

impl Written {
    fn new(documents: usize, write: impl FnOnce(&SharedFile)) -> Self {
        let mut bytes = Vec::new();
        let file = SharedFile::new(FileWriter::new(&mut bytes, Path::new(""), 1));
        write(&file);
        file.finish().unwrap();
        let file = PagedFile::open(Box::new(bytes), PathBuf::new());
        Self(file.unwrap(), documents as u32)
    }

    /// Each record with its run.
    fn flushed(records: &[(u32, Vec<u8>)]) -> Self {
        Self::new(records.len(), |file| {
            let (mut packer, mut writer) = (Packer::default(), StoredWriter::default());
            let full = records
                .iter()
                .map(|(run, record)| packer.push(*run, record));
            for batch in Vec::from_iter(full.flatten())
                .iter()
                .chain([&packer.take()])
            {
                writer.push(&mut file.lock(), batch).unwrap();
            }
            writer.finish(&mut file.lock()).unwrap();
        })
    }

    /// Also gives how many live records were packed again.
    fn merged(sources: &[&Self], is_live: impl Fn(u32) -> bool) -> (Self, usize) {
        let live = |source: &&Self| (0..source.1).filter(|&doc| is_live(doc)).count();
        let mut repacked = 0;
        let merged = Self::new(sources.iter().map(live).sum(), |file| {
            let mut merger = StoredMerger::new(file);
            for source in sources {
                let appended = merger.append(source.stored(), &is_live, |merger, stored, doc| {
                    if is_live(doc) {
                        repacked += 1;
                        merger.push(stored.record(doc)?)?;
                    }
                    Ok(())
                });
                appended.unwrap();
            }
            merger.finish().unwrap();
        });
        (merged, repacked)
    }

    fn stored(&self) -> Stored<'_> {
        let table = self.0.section(tags::STORED).unwrap();
        Stored::new(self.0.pages(), table, false, self.1)
    }

    /// Read in order, and checked against reading each alone.
    fn records(&self) -> Vec<Vec<u8>> {
        let mut stored = self.stored();
        Vec::from_iter((0..self.1).map(|doc| {
            let record = stored.record(doc).unwrap().to_vec();
            assert_eq!(self.stored().record(doc).unwrap(), record);
            record
        }))
    }

    fn bytes(&self) -> &[u8] {
        self.0.pages().unverified()
    }
}

fn random_records(count: usize, random: &mut fastrand::Rng) -> Vec<(u32, Vec<u8>)> {
    let record = |_| {
        let most = [1, 10, 10, 100, 100, 4000][random.usize(..5) + usize::from(random.u8(..) < 30)];
        let words = (0..random.usize(..most)).map(|_| format!("word{} ", random.u8(..)));
        let text = String::from_iter(words);
        (random.u32(..4), text.into_bytes())
    };
    (0..count).map(record).collect()
}

#[test]
fn records_come_back_by_run_and_survive_merges() {
    let mut random = fastrand::Rng::with_seed(1);
    for count in [1, 2, 40, 1500] {
        let mut records = random_records(count, &mut random);
        let flushed = Written::flushed(&records);
        records.sort_by_key(|&(run, _)| run);
        let records = Vec::from_iter(records.into_iter().map(|(_, record)| record));
        assert_eq!(flushed.records(), records);
        for deleted_one_in in [2, 700, u32::MAX] {
            let is_live = |doc: u32| doc % deleted_one_in != deleted_one_in - 1;
            let (merged, repacked) = Written::merged(&[&flushed, &flushed], is_live);
            let live = records.iter().zip(0..).filter(|&(_, doc)| is_live(doc));
            let wanted = live.clone().chain(live).map(|(record, _)| record);
            assert!(merged.records().iter().eq(wanted));
            if count == 1500 && deleted_one_in > 2 {
                assert!(repacked < count, "{repacked}");
            }
        }
    }
}

#[test]
fn a_merge_leaves_no_text_of_a_deleted_document_in_a_dictionary() {
    let mut random = fastrand::Rng::with_seed(2);
    let record = |n: u32| {
        let text = String::from_iter((0..300).map(|_| random.alphanumeric()));
        (n % 3, text.into_bytes())
    };
    let flushed = Written::flushed(&Vec::from_iter((0..600).map(record)));
    let mut sampled = 0;
    for (record, deleted) in flushed.records().iter().zip(0..).take(40) {
        // Such text does not compress, so it lies in the file as it is.
        let holds = |bytes: &[u8]| {
            let parts = std::collections::HashSet::<&[u8]>::from_iter(record.windows(12));
            bytes.windows(12).any(|part| parts.contains(part))
        };
        let stored = flushed.stored();
        let dictionary = stored.block(0).unwrap().dictionary;
        if holds(stored.pages.get(dictionary.at, dictionary.len).unwrap()) {
            sampled += 1;
            let (merged, repacked) = Written::merged(&[&flushed], |doc| doc != deleted);
            assert!(!holds(merged.bytes()) && repacked < 599);
        }
    }
    assert!(sampled > 0);
}

#[test]
fn a_block_that_is_longer_than_its_frames_is_damaged() {
    let written = Written::new(1, |file| {
        let (mut packer, mut writer) = (Packer::default(), StoredWriter::default());
        assert!(packer.push(0, b"a record").is_none());
        let mut batch = packer.take();
        batch.blocks[0].bytes.push(0);
        writer.push(&mut file.lock(), &batch).unwrap();
        writer.finish(&mut file.lock()).unwrap();
    });
    let error = written.stored().record(0).unwrap_err();
    assert_eq!(error.kind(), crate::ErrorKind::Damaged);
}
