//! Indexes as a later release might write them, and what this one must do with each.

use super::sample;
use crate::commit::manifest::{self, FORMAT_VERSION};
use crate::commit::names::MANIFEST;
use crate::storage::simulated::{Disk, Image};
use crate::{Document, ErrorKind, Index, Result, Settings, repair};

const TAG: &[u8] = b"NEXT";

/// It has no extension of this release's own.
fn original() -> Image {
    let document = |id| Document::new(id).text("body", "fir").number("year", 2026);
    sample::index(Settings::new(), [vec![document("a"), document("b")]])
}

/// What follows the header of the manifest.
fn body(image: &Image) -> &[u8] {
    let (_, bytes) = image.files().find(|(name, _)| *name == MANIFEST).unwrap();
    &bytes[manifest::seal(FORMAT_VERSION, &[]).len()..]
}

fn with_body(body: &[u8]) -> Disk {
    let bytes = manifest::seal(FORMAT_VERSION, body);
    original().with(MANIFEST, Some(bytes)).into()
}

fn with_extension(rule: u32) -> Disk {
    let image = original();
    let before = body(&image).strip_suffix(&0_u64.to_le_bytes()).unwrap();
    let count = 1_u64.to_le_bytes();
    let content = [&3_u64.to_le_bytes()[..], b"abc"].concat();
    let body = [before, &count, TAG, &rule.to_le_bytes(), &content].concat();
    let bytes = manifest::seal(FORMAT_VERSION, &body);
    image.with(MANIFEST, Some(bytes)).into()
}

fn has_extension(disk: &Disk) -> bool {
    let image = disk.image();
    body(&image).windows(TAG.len()).any(|bytes| bytes == TAG)
}

fn read(disk: &Disk) -> Result<()> {
    let index = Index::open_in(disk.storage())?;
    index.check()?;
    assert_eq!(index.reader()?.count("fir")?, 2);
    Ok(())
}

/// The outcome of each way to rewrite the manifest, the writer's last.
fn rewrite(disk: &Disk) -> [Result<(), ErrorKind>; 4] {
    let open = || Index::open_in(disk.storage());
    let other = Index::create_in(Disk::default().storage(), Settings::new()).unwrap();
    let outcomes = [
        repair::backup(disk, Disk::default().storage()),
        repair::salvage(disk, Disk::default().storage(), None).map(drop),
        open().and_then(|index| other.writer()?.merge_from(&[index.reader()?])),
        open().and_then(|index| index.writer()?.commit()),
    ];
    outcomes.map(|outcome| outcome.map_err(|error| error.kind()))
}

#[test]
fn an_extension_of_rule_0_is_ignored_and_left_out_of_the_next_commit() {
    let disk = with_extension(0);
    read(&disk).unwrap();
    assert!(has_extension(&disk));
    assert_eq!(rewrite(&disk), [Ok(()); 4]);
    assert!(!has_extension(&disk));
    read(&disk).unwrap();
}

#[test]
fn an_extension_of_rule_1_lets_the_index_be_read_and_not_rewritten() {
    let disk = with_extension(1);
    let before = disk.image();
    read(&disk).unwrap();
    assert_eq!(rewrite(&disk), [Err(ErrorKind::Unsupported); 4]);
    assert!(disk.image().files().eq(before.files()));
}

#[test]
fn an_extension_of_rule_2_or_more_closes_the_index() {
    for rule in [2, 3, u32::MAX] {
        let disk = with_extension(rule);
        let before = disk.image();
        let error = read(&disk).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Unsupported);
        assert!(error.to_string().contains("a newer release"));
        assert_eq!(rewrite(&disk), [Err(ErrorKind::Unsupported); 4]);
        assert!(disk.image().files().eq(before.files()));
    }
}

#[test]
fn a_salvage_does_not_take_a_manifest_with_a_newer_kind_of_field_for_a_lost_one() {
    let mut body = body(&original()).to_vec();
    let name = body.windows(4).position(|bytes| bytes == b"year").unwrap();
    body[name + 4] = 207;
    assert_eq!(rewrite(&with_body(&body)), [Err(ErrorKind::Unsupported); 4]);
}
