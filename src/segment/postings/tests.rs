//! Lists of every shape, written and read back.

use std::path::Path;

use fastrand::Rng;

use super::*;
use crate::codec::bitmap;
use crate::codec::simd::{self, LANES, Simd};
use crate::segment::dictionary::{self, Dictionary};
use crate::segment::file::{FileWriter, PagedFile, SharedFile};
use crate::segment::summary::Summary;
use crate::segment::tags;

/// Each posting's document and positions.
type Plain = Vec<(u32, Vec<u32>)>;

fn random_list(rng: &mut Rng, df: usize, documents: u32) -> Plain {
    let (mut docs, reach) = (
        std::collections::BTreeSet::new(),
        (documents >> rng.u32(..4)).max(df as u32),
    );
    while docs.len() < df {
        docs.insert(documents - 1 - rng.u32(..reach));
    }
    let (most, widest) = (1 << rng.u32(..6), 1 << rng.u32(..25));
    let positions = |rng: &mut Rng| {
        let mut next = 0;
        let gaps = (0..rng.u32(1..=most)).map(|_| rng.u32(..widest));
        gaps.map(|gap| {
            next += gap + 1;
            next - 1
        })
        .collect()
    };
    docs.into_iter().map(|doc| (doc, positions(rng))).collect()
}

/// Two writers take turns, as the threads of a merge do. A list's key is its number.
fn write(file: &SharedFile, lists: &[Plain], documents: u32) {
    let summary = Summary::new(documents, Vec::new());
    let mut writers = [(); 2].map(|()| ListWriter::new(&summary, file));
    let half = lists.len().div_ceil(2);
    for first in 0..half {
        let pair = || {
            [first, first + half]
                .into_iter()
                .filter(|&number| number < lists.len())
        };
        writers
            .iter_mut()
            .zip(pair())
            .for_each(|(writer, number)| writer.begin(lists[number].len() as u64));
        for rank in 0..pair().map(|number| lists[number].len()).max().unwrap() {
            for (writer, number) in writers.iter_mut().zip(pair()) {
                if let Some((doc, positions)) = lists[number].get(rank) {
                    let frequencies = &[positions.len() as u32];
                    writer
                        .extend(PostingsChunk {
                            docs: &[*doc],
                            frequencies,
                            lengths: &[doc % 97],
                            positions,
                        })
                        .unwrap();
                }
            }
        }
        writers
            .iter_mut()
            .zip(pair())
            .for_each(|(writer, number)| writer.end(&[number as u8]).unwrap());
    }
    let parts = writers
        .into_iter()
        .flat_map(|writer| writer.finish().unwrap());
    dictionary::write_table(file, tags::TERMS, parts.collect()).unwrap();
}

fn compare(file: &PagedFile, lists: &[Plain], documents: u32, rng: &mut Rng) {
    let dictionary = Dictionary::open(file.pages(), file.section(tags::TERMS).unwrap()).unwrap();
    for (simd, (plain, number)) in
        Simd::available().flat_map(|simd| lists.iter().zip(0..).map(move |list| (simd, list)))
    {
        let list = List::open(
            file.pages(),
            dictionary.get(&[number]).unwrap().unwrap(),
            documents,
        )
        .unwrap();
        let (mut postings, mut positions) =
            (Postings::new(list, simd).unwrap(), Positions::default());
        let (mut range, mut docs) = (0..documents, Vec::new());
        while !range.is_empty() {
            docs.extend_from_slice(postings.next_docs(&mut range, u8::MAX).unwrap());
        }
        assert!(docs.iter().eq(plain.iter().map(|(doc, _)| doc)));

        let mut asked: Vec<u32> = (0..LANES)
            .map(|_| docs[rng.usize(..docs.len())].saturating_sub(rng.u32(..2)))
            .collect();
        asked.sort_unstable();
        asked.dedup();
        let (mut ranks, mut frequencies) = ([0; LANES], [0; LANES]);
        let held = postings.ranks(&asked, simd::Mask::MAX, &mut ranks).unwrap();
        assert_eq!(
            postings.frequencies(&asked, &mut frequencies).unwrap(),
            held
        );
        for (lane, doc) in asked.iter().enumerate() {
            let rank = docs.binary_search(doc).ok();
            assert_eq!(
                (held >> lane & 1 == 1).then_some(ranks[lane] as usize),
                rank
            );
            assert_eq!(
                frequencies[lane] as usize,
                rank.map_or(0, |rank| plain[rank].1.len())
            );
            if let Some(rank) = rank {
                let run = positions.run(&list, simd, rank as u32).unwrap();
                assert_eq!(
                    (0..run.count)
                        .map(|at| run.get(list.bytes(), at))
                        .collect::<Vec<_>>(),
                    plain[rank].1
                );
            }
        }

        let (start, impact) = (
            asked[0] / 64 * 64,
            list.block_impact(rng.usize(..list.blocks())),
        );
        let mut window = bitmap::zeroed(rng.u32(1..9000));
        postings.mark(start, &mut window, impact).unwrap();
        assert!(bitmap::ones(&window).all(|bit| docs.binary_search(&(start + bit)).is_ok()));
        for (rank, doc) in docs
            .iter()
            .enumerate()
            .filter(|(_, doc)| (start..start + window.len() as u32 * 64).contains(doc))
        {
            assert!(
                bitmap::contains(&window, doc - start) || list.block_impact(rank / BLOCK) > impact
            );
        }
    }
}

fn lists_at_block_edges(rng: &mut Rng, documents: u32) -> Vec<Plain> {
    let sizes = [1, 2, 127, 128, 129, 255, 256, 257, 1000, 3000].into_iter();
    sizes
        .filter(|&df| df <= documents)
        .map(|df| random_list(rng, df as usize, documents))
        .collect()
}

#[test]
fn lists_round_trip_at_every_block_edge_density_and_width() {
    let mut rng = Rng::with_seed(7);
    for documents in [1, 128, 129, 3000, 70_000, 1 << 22, 1 << 30].repeat(3) {
        let (lists, mut bytes) = (lists_at_block_edges(&mut rng, documents), Vec::new());
        let file = SharedFile::new(FileWriter::new(&mut bytes, Path::new("segment"), 1));
        write(&file, &lists, documents);
        file.finish().unwrap();
        compare(
            &PagedFile::open(Box::new(bytes), "segment".into()).unwrap(),
            &lists,
            documents,
            &mut rng,
        );
    }
}

/// The file begins with a hole, which takes no room on disk and is never read.
#[test]
#[cfg(all(unix, target_pointer_width = "64"))]
fn offsets_hold_across_and_past_four_gibibytes() {
    use std::io::{Seek, SeekFrom};

    use crate::segment::column::{Column, ColumnWriter};
    use crate::segment::file::PAGE;
    use crate::storage::{Folder, Storage};

    let mut rng = Rng::with_seed(8);
    for skipped in [(1 << 32) / PAGE - 2, (9 << 30) / PAGE] {
        let (folder, lists) = (
            tempfile::tempdir().unwrap(),
            lists_at_block_edges(&mut rng, 70_000),
        );
        let path = folder.path().join("segment");
        let mut out = std::fs::File::create(&path).unwrap();
        out.seek(SeekFrom::Start((skipped * PAGE) as u64)).unwrap();
        let file = SharedFile::new(FileWriter::new(&mut out, &path, 1));
        file.lock().skip_pages(skipped);
        write(&file, &lists, 70_000);
        let mut column = ColumnWriter::default();
        (0..300_u32).for_each(|doc| {
            column
                .push(&mut file.lock(), doc.to_string().as_bytes())
                .unwrap()
        });
        column.finish(&mut file.lock(), tags::IDS).unwrap();
        assert!(file.finish().unwrap().len > 1 << 32);

        let file =
            PagedFile::open(Folder::new(folder.path()).map("segment").unwrap(), path).unwrap();
        compare(&file, &lists, 70_000, &mut rng);
        let column = Column {
            pages: file.pages(),
            table: file.section(tags::IDS).unwrap(),
        };
        assert_eq!(column.get(299).unwrap(), b"299");
    }
}
