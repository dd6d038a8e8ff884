//! Flushed, merged and rebuilt columns against the values that were put.

use std::path::{Path, PathBuf};

use super::*;
use crate::codec::simd::{LANES, Simd};
use crate::document::{FieldKind, Number};
use crate::segment::column::ColumnWriter;
use crate::segment::file::{FileWriter, IfUnknown, SharedFile};
use crate::segment::records::{self, ValueRef};
use crate::segment::sections::{Flush, Merge};
use crate::segment::source::Source;
use crate::segment::summary::{Field, Summary};
use crate::segment::{LiveSegment, Segment, lengths, tags};

const KEYWORDS: [&str; 6] = ["", "a", "long keyword 1", "long keyword 2", "long", "ключ"];
const KINDS: [FieldKind; 3] = [FieldKind::Keyword, FieldKind::Number, FieldKind::Number];

/// Each document's fields and values.
type Documents = Vec<Vec<(u32, ValueRef<'static>)>>;

fn generate(rng: &mut fastrand::Rng) -> Documents {
    let most_values = rng.usize(1..4);
    let one_in = 1 << rng.u32(..7);
    let value = |rng: &mut fastrand::Rng, field| {
        let edge = 1_i64 << 53;
        let odd: [Number; 7] = [
            (edge + 1).into(),
            (edge as f64).into(),
            edge.into(),
            u64::MAX.into(),
            i64::MIN.into(),
            (-0.0).into(),
            2.5.into(),
        ];
        match field {
            0 => ValueRef::Keyword(KEYWORDS[rng.usize(..KEYWORDS.len())]),
            1 => ValueRef::Number(rng.i64(-300..300).into()),
            _ => ValueRef::Number(odd[rng.usize(..odd.len())]),
        }
    };
    let mut documents = vec![Vec::new(); rng.usize(1..700)];
    for (values, field) in (0..documents.len()).flat_map(|doc| [(doc, 0), (doc, 1), (doc, 2)]) {
        if rng.u32(..one_in) == 0 {
            for _ in 0..rng.usize(1..=most_values) {
                documents[values].push((field, value(rng, field)));
            }
        }
    }
    documents
}

/// A segment that has nothing but attributes, and whatever `more` writes.
fn segment(
    documents: &Documents,
    more: impl FnOnce(&Flush, &SharedFile),
) -> crate::Result<Segment> {
    let fields = (0..).zip(KINDS).map(|(number, kind)| Field {
        name: format!("f{number}"),
        kind,
        tokens: 0,
    });
    let summary = Summary::new(documents.len() as u32, fields.collect());
    let encode = |values: &Vec<(u32, ValueRef)>| {
        let mut out = Vec::new();
        for &(field, value) in values {
            records::encode_attribute(field, value, &mut out);
        }
        out
    };
    let attributes: Vec<_> = documents.iter().map(encode).collect();
    let mut bytes = Vec::new();
    let shared = SharedFile::new(FileWriter::new(&mut bytes, Path::new(""), 1));
    let input = Flush {
        substring_fields: &[],
        strings: &|_, _, _| {},
        twin_keys: None,
        analyzer: &crate::Analyzer::simple(),
        words: &|_| Ok(()),
        vectors: &|_, _| None,
        summary: &summary,
        lengths: &[],
        layouts: &|_| &[],
        field_terms: &|_, _| Ok(()),
        attributes: &|doc| &attributes[doc as usize],
    };
    more(&input, &shared);
    {
        let file = &mut shared.lock();
        let mut column = ColumnWriter::default();
        for record in &attributes {
            column.push(file, record)?;
        }
        column.finish(file, tags::ATTRIBUTES)?;
        lengths::write_lengths(file, 0, documents.iter().map(|_| 0))?;
        file.section(tags::SUMMARY, &[&summary.encode()])?;
        // The first section with a tag is the one that counts.
        for tag in tags::REQUIRED {
            file.section(tag, &[])?;
        }
    }
    shared.finish()?;
    Segment::open(Box::new(bytes), PathBuf::new())
}

fn assert_holds(segment: &Segment, documents: &Documents) {
    if segment.optional_section(TAG).unwrap().is_some() {
        check::check(segment).unwrap();
    }
    let all: Vec<u32> = (0..segment.documents()).collect();
    for field in 0..KINDS.len() as u32 {
        let mut found = vec![Vec::new(); documents.len()];
        let column = segment.doc_values(field).unwrap();
        for (column, docs) in column
            .iter()
            .flat_map(|c| all.chunks(LANES).map(move |d| (c, d)))
        {
            let visit = |lane: usize, ordinal| {
                found[docs[lane] as usize].push(column.value(ordinal).unwrap());
            };
            column
                .for_each_ordinal(Simd::detect(), docs, visit)
                .unwrap();
        }
        for (values, found) in documents.iter().zip(found) {
            let own = values.iter().filter(|(own, _)| *own == field);
            let mut wanted: Vec<_> = own.filter_map(|&(_, value)| DocValue::of(value)).collect();
            wanted.sort();
            assert_eq!(found, wanted);
        }
    }
}

#[test]
fn flushed_and_merged_columns_hold_the_live_values() {
    let mut rng = fastrand::Rng::with_seed(7);
    for _ in 0..60 {
        let mut segments = Vec::new();
        let mut live = Documents::new();
        for _ in 0..rng.usize(1..4) {
            let documents = generate(&mut rng);
            let is_old = rng.bool();
            let flushed = segment(&documents, |input, file| {
                if !is_old {
                    flush::flush(input, file).unwrap();
                }
            });
            let flushed = flushed.unwrap();
            if !is_old {
                assert_holds(&flushed, &documents);
            }
            let deleted_in_8 = rng.u32(..8);
            let deleted = (1..flushed.documents()).filter(|_| rng.u32(..8) < deleted_in_8);
            let deleted: Vec<u32> = deleted.collect();
            let mut deletions = crate::segment::deletions::Deletions::none(&flushed);
            deletions.count = deleted.len() as u32;
            crate::codec::bitmap::insert_ascending(&mut deletions.words, &deleted, 0);
            let flushed = LiveSegment::from(flushed).with_deletions(Some(deletions));
            let first_doc = live.len() as u32;
            live.extend(
                flushed
                    .live_docs()
                    .map(|doc| documents[doc as usize].clone()),
            );
            segments.push((flushed, first_doc));
        }
        let source = |(segment, first_doc)| Source::new(segment, first_doc, vec![0, 1, 2]).unwrap();
        let sources: Vec<_> = segments
            .iter()
            .map(|(s, first)| source((s, *first)))
            .collect();
        let merged = segment(&live, |input, file| {
            let input = Merge {
                substring_fields: &[],
                summary: input.summary,
                sources: &sources,
            };
            merge::merge(&input, file).unwrap();
        });
        assert_holds(&merged.unwrap(), &live);
    }
}

#[test]
fn a_column_that_differs_from_the_attributes_fails_the_check() {
    let documents = vec![vec![(1, ValueRef::Number(5.into()))]];
    // Field 1 has the integer 6.
    const OTHER: &[u8] = &[1, 4, 6, 0, 0, 0, 0, 0, 0, 0];
    let forged = segment(&documents, |input, file| {
        let input = Flush {
            substring_fields: &[],
            strings: &|_, _, _| {},
            attributes: &|_| OTHER,
            ..*input
        };
        flush::flush(&input, file).unwrap();
    });
    assert!(check::check(&forged.unwrap()).is_err());
}

#[test]
fn a_section_of_a_later_release_is_treated_as_it_asks() {
    let open = |rule| {
        let opened = segment(&vec![Vec::new()], |_, file| {
            let mut file = file.lock();
            let start = file.write(b"unknown").unwrap().at;
            file.end_section(*b"NEXT", rule, start);
        });
        let writable = opened.map(|segment| segment.check_writable().map_err(|e| e.kind()));
        writable.map_err(|error| error.kind())
    };
    let unsupported = crate::ErrorKind::Unsupported;
    assert_eq!(open(IfUnknown::Drop), Ok(Ok(())));
    assert_eq!(open(IfUnknown::RefuseToWrite), Ok(Err(unsupported)));
    assert_eq!(open(IfUnknown::RefuseToRead), Err(unsupported));
}
