//! Makes segments look as those of release 0.1 do, by the bytes in `docs/format.md`.

use std::fs;

use lexmap::{Index, WriterOptions};

const TRAILER: usize = 32;
const SECTION: usize = 24;

/// Gives each section that may be dropped a tag that nothing knows. No writer may be open.
pub fn hide_optional_sections(index: &Index) {
    // The first of these commits is too large for the log, and so gives every segment a file.
    let mut writer = (index.writer_with(WriterOptions::new().auto_merge(false))).unwrap();
    writer.wait_for_merges().unwrap();
    writer.set_metadata("filler", vec![0; 100_000]).unwrap();
    writer.commit().unwrap();
    writer.remove_metadata("filler").unwrap();
    writer.commit().unwrap();
    drop(writer);
    index.close().unwrap();

    let index = index.path();
    let manifest_path = index.join("lexmap.manifest");
    let mut manifest = fs::read(&manifest_path).unwrap();
    for path in fs::read_dir(index)
        .unwrap()
        .map(|entry| entry.unwrap().path())
    {
        if path.extension().is_none_or(|extension| extension != "lxs") {
            continue;
        }
        let mut bytes = fs::read(&path).unwrap();
        let trailer = bytes.len() - TRAILER;
        let sections = u32::from_le_bytes(*bytes[trailer + 24..].first_chunk().unwrap()) as usize;
        let footer = trailer - sections * SECTION;
        for entry in bytes[footer..trailer].chunks_mut(SECTION) {
            if entry[4..8] == [0; 4] {
                entry[..4].copy_from_slice(b"GONE");
            }
        }
        let (sealed, checksum) = bytes[footer..].split_last_chunk_mut().unwrap();
        *checksum = crc32fast::hash(sealed).to_le_bytes();
        let id = &bytes[trailer..][..16];
        let stamp = manifest
            .windows(16)
            .position(|window| window == id)
            .unwrap();
        manifest[stamp + 24..][..4].copy_from_slice(&bytes[trailer + 28..]);
        // A reader may have the file mapped, so it is replaced and not changed.
        fs::remove_file(&path).unwrap();
        fs::write(&path, bytes).unwrap();
    }
    let checksum = crc32fast::hash(&manifest[12..]);
    manifest[8..12].copy_from_slice(&checksum.to_le_bytes());
    fs::write(manifest_path, manifest).unwrap();
}
