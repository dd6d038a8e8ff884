//! Looks for deleted and replaced data in the decoded files, after a purge and in a backup.

use std::collections::BTreeSet;

use fst::automaton::AlwaysMatch;

use super::{sample, workloads};
use crate::cancel::Cancellation;
use crate::commit::snapshot::Snapshot;
use crate::segment::sections::words;
use crate::segment::{LiveSegment, union};
use crate::storage::simulated::{Disk, Image};
use crate::{Document, Index, Result, Settings, Writer, repair};

/// Each is in no live document. The last two are other spellings of words that are.
const SECRETS: [&str; 9] = [
    "qxdeletedid",
    "qxdeletedtext",
    "qxdeletedkeyword",
    "qxreplacedtext",
    "qxfirstvalue",
    "qxsecondvalue",
    "qxunstored",
    "hunting",
    "pAsSwOrD",
];

/// Everything in the segment, whether it is live or not.
fn decode(segment: &LiveSegment, text: &mut String) -> Result<()> {
    let dictionaries = [
        segment.terms()?,
        segment.keywords()?,
        segment.id_dictionary()?,
    ];
    union::for_each_key(&dictionaries, |key, _| {
        *text += &String::from_utf8_lossy(key);
        Ok(())
    })?;
    let never = Cancellation::default();
    words::for_each_match(
        std::slice::from_ref(segment),
        &AlwaysMatch,
        &never,
        |entry| {
            *text += &entry.spelling();
            Ok(())
        },
    )?;
    for field in 0..segment.summary().fields.len() as u32 {
        for (trigrams, secret) in segment
            .trigrams(field)?
            .iter()
            .flat_map(|each| SECRETS.map(|secret| (each, secret)))
        {
            let mut found = crate::codec::bitmap::zeroed(segment.documents());
            trigrams.find(secret.as_bytes(), None, &mut found, &never.meter())?;
            text.extend(crate::codec::bitmap::ones(&found).map(|_| secret));
        }
    }
    let mut stored = segment.stored();
    for doc in 0..segment.documents() {
        *text += &format!("{:?}", segment.written_document(&mut stored, doc)?);
        segment.attributes(doc, |_, value| *text += &format!("{value:?}"))?;
    }
    Ok(())
}

/// The secrets that the files hold, as they are or once decoded.
fn secrets_in(image: &Image) -> BTreeSet<&'static str> {
    let mut text = String::from_iter(
        image
            .files()
            .map(|(_, bytes)| String::from_utf8_lossy(bytes)),
    );
    let snapshot = Snapshot::load(&Disk::from(image.clone()), None).unwrap();
    for segment in &snapshot.segments {
        decode(segment, &mut text).unwrap();
    }
    SECRETS
        .into_iter()
        .filter(|secret| text.contains(secret))
        .collect()
}

/// Leaves every secret on the disk. `text` adds the text of a document.
fn hide_secrets(writer: &mut Writer, text: fn(Document, &str) -> Document) -> Result<()> {
    let document = |id: &str, body| text(Document::new(id), body);
    writer.declare_field("to", crate::FieldKind::Keyword)?;
    writer.index_substrings("to")?;
    if writer.index().stores_documents() {
        writer.index_substrings("body")?;
    }
    for n in 0..300 {
        writer.put(document(&format!("m{n}"), "Password of the hunted").keyword("to", "all"))?;
    }
    let deleted = document("qxdeletedid", "qxdeletedtext qxunstored hunting pAsSwOrD");
    writer.put(deleted.keyword("to", "qxdeletedkeyword"))?;
    writer.put(document("replaced", "qxreplacedtext"))?;
    writer.put(document("updated", "mail").keyword("to", "qxfirstvalue"))?;
    writer.commit()?;
    writer.update(Document::new("updated").keyword("to", "qxsecondvalue"))?;
    writer.commit()?;
    writer.update(Document::new("updated").keyword("to", "all"))?;
    writer.put(document("replaced", "mail"))?;
    writer.delete("qxdeletedid")?;
    writer.commit()
}

#[test]
fn neither_a_purge_nor_a_backup_leaves_deleted_or_replaced_data() {
    let stored: fn(Document, &str) -> Document = |document, text| document.text("body", text);
    let unstored: fn(Document, &str) -> Document =
        |document, text| document.unstored_text("body", text);
    for (stores, text) in [(true, stored), (true, unstored), (false, stored)] {
        for merges_first in [false, true] {
            let disk = Disk::default();
            let settings = Settings::new().store_documents(stores);
            let index = Index::create_in(disk.storage(), settings).unwrap();
            let mut writer = index.writer_with(sample::options()).unwrap();
            hide_secrets(&mut writer, text).unwrap();
            assert_eq!(secrets_in(&disk.image()), BTreeSet::from(SECRETS));
            if merges_first {
                writer.merge().unwrap();
            }

            let copy = Disk::default();
            repair::backup(&disk, copy.storage()).unwrap();
            writer.purge().unwrap();
            for image in [copy.image(), disk.image()] {
                assert_eq!(secrets_in(&image), BTreeSet::new());
                assert_eq!(workloads::leftovers(&image), 0);
                let index = workloads::open(&image).unwrap();
                index.check().unwrap();
                let reader = index.reader().unwrap();
                assert_eq!(
                    (reader.stats().documents(), reader.stats().deleted()),
                    (302, 0)
                );
                assert_eq!(reader.count(crate::Query::prefix("hunte")).unwrap(), 300);
            }
        }
    }
}

#[test]
fn no_power_cut_after_a_purge_brings_a_secret_back() {
    let disk = Disk::default();
    let index = Index::create_in(disk.storage(), Settings::new()).unwrap();
    let mut writer = index.writer_with(sample::options()).unwrap();
    hide_secrets(&mut writer, |document, text| document.text("body", text)).unwrap();
    writer.purge().unwrap();
    for image in disk.image().after_cuts(4, &mut fastrand::Rng::with_seed(1)) {
        assert_eq!(
            (secrets_in(&image), workloads::leftovers(&image)),
            (BTreeSet::new(), 0)
        );
    }
}

#[test]
fn a_purge_rewrites_only_the_segments_that_hold_such_data() {
    let commits = (0..3).map(|n| Vec::from_iter((n * 5..n * 5 + 5).map(sample::rich)));
    let disk = Disk::from(sample::index(Settings::new(), commits));
    let mut writer = Index::open_in(disk.storage())
        .unwrap()
        .writer_with(sample::options())
        .unwrap();
    writer.delete("1").unwrap();
    writer.update(Document::new("6").number("year", 1)).unwrap();
    assert_eq!([writer.purge().unwrap(), writer.purge().unwrap()], [2, 0]);
}
