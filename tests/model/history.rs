//! Applies the same changes to an index and to the model.

use fastrand::Rng;
use lexmap::{
    Analyzer, Document, ErrorKind, FieldKind, Index, Reader, Settings, Writer, WriterOptions,
};
use tempfile::TempDir;

use crate::generate::{self, Language, TEXT_FIELDS};
use crate::model::Model;

pub struct Subject {
    writer: Option<Writer>,
    index: Index,
    reader: Reader,
    pub committed: Model,
    _folder: TempDir,
}

fn create(path: &std::path::Path) -> Index {
    let index = Index::create_with(path, Settings::new().analyzer(Analyzer::simple())).unwrap();
    let mut writer = index.writer().unwrap();
    let others = [
        ("tag", FieldKind::Keyword),
        ("year", FieldKind::Number),
        ("price", FieldKind::Number),
        ("day", FieldKind::Date),
    ];
    for (name, kind) in TEXT_FIELDS
        .map(|name| (name, FieldKind::Text))
        .into_iter()
        .chain(others)
    {
        writer.declare_field(name, kind).unwrap();
    }
    writer.commit().unwrap();
    index
}

fn open_writer(index: &Index, rng: &mut Rng) -> Writer {
    let memory = [60_000, 1 << 20, 64 << 20][rng.usize(..3)];
    let options = WriterOptions::new()
        .threads(rng.usize(1..4))
        .memory(memory)
        .auto_merge(rng.u8(..4) > 0);
    index.writer_with(options).unwrap()
}

/// The model's document keeps the fields that `changes` lacks, and then gains those that it has.
fn update(writer: &mut Writer, model: &mut Model, changes: Document) {
    let old = model.documents().find(|old| old.id() == changes.id());
    assert_eq!(writer.get(changes.id()).unwrap().as_ref(), old);
    let Some(old) = old else {
        let refusal = writer.update(changes).unwrap_err();
        return assert_eq!(refusal.kind(), ErrorKind::UnknownId);
    };
    let mut updated = Document::new(old.id());
    let kept = old.fields().filter(|(name, _)| changes.get(name).is_none());
    for (name, value) in kept.chain(changes.fields()) {
        updated = updated.with(name, value.clone());
    }
    model.put(updated);
    writer.update(changes).unwrap();
}

impl Subject {
    pub fn new(rng: &mut Rng) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let index = create(folder.path());
        Self {
            writer: Some(open_writer(&index, rng)),
            reader: index.reader().unwrap(),
            index,
            committed: Model::default(),
            _folder: folder,
        }
    }

    /// The last commit, by a reader that has been refreshed all along.
    pub fn reader(&self) -> Reader {
        self.reader.clone()
    }

    /// Commits a document for each id, as one segment.
    pub fn fill(&mut self, language: &Language, ids: usize, rng: &mut Rng) {
        let writer = self.writer.as_mut().unwrap();
        for number in 0..ids {
            let document = language.document(rng, format!("d{number}"), 1.0);
            self.committed.put(document.clone());
            writer.put(document).unwrap();
        }
        writer.merge().unwrap();
    }

    /// Makes some changes, and then commits or discards them.
    pub fn change(&mut self, language: &Language, ids: usize, rng: &mut Rng) {
        let (writer, mut pending) = (self.writer.as_mut().unwrap(), self.committed.clone());
        let (stretch, deletes_in_ten) =
            ([0.2, 1.0, 5.0][rng.usize(..3)], [0, 2, 7][rng.usize(..3)]);
        let updates_in_ten = [0, 0, 3][rng.usize(..3)];
        for _ in 0..[1, 20, ids.min(3000)][rng.usize(..3)] {
            let id = generate::id(rng, ids);
            if rng.u8(..10) < deletes_in_ten {
                writer.delete(&id).unwrap();
                pending.delete(&id);
            } else if ids < 1000 && rng.u32(..300) == 0 {
                let condition = language.condition(rng, ids);
                assert_eq!(
                    writer.delete_matching(condition.query()).unwrap(),
                    pending.delete_matching(&condition)
                );
            } else if rng.u8(..10) < updates_in_ten {
                update(writer, &mut pending, language.document(rng, id, stretch));
            } else {
                let document = language.document(rng, id, stretch);
                writer.put(document.clone()).unwrap();
                pending.put(document);
            }
        }
        match rng.u8(..10) {
            0 => writer.rollback().unwrap(),
            1 => {
                self.writer = None;
                self.writer = Some(open_writer(&self.index, rng));
            }
            ending => {
                if ending == 2 && ids < 1000 {
                    writer.merge()
                } else {
                    writer.commit()
                }
                .unwrap();
                self.committed = pending;
            }
        }
        if rng.u8(..4) == 0 {
            self.writer = None;
            crate::released::hide_optional_sections(self.index.path());
            self.writer = Some(open_writer(&self.index, rng));
        }
        self.reader.refresh().unwrap();
        self.index.check().unwrap();
    }
}

pub struct Rebuilds {
    pub readers: [Reader; 3],
    _folder: TempDir,
}

/// The model's documents in one fresh segment, in a pool of shards, and in those shards merged.
pub fn rebuilds(model: &Model, rng: &mut Rng) -> Rebuilds {
    let folder = tempfile::tempdir().unwrap();
    let mut documents: Vec<_> = model.documents().collect();
    rng.shuffle(&mut documents);
    let build = |name: &str, fill: &dyn Fn(&mut Writer)| {
        let index = create(&folder.path().join(name));
        let mut writer = index.writer().unwrap();
        fill(&mut writer);
        writer.merge().unwrap();
        index.check().unwrap();
        index.reader().unwrap()
    };
    let of = |name, part: &[&Document]| {
        build(name, &|writer| {
            part.iter()
                .for_each(|&document| writer.put(document.clone()).unwrap())
        })
    };
    let (few, most) = documents.split_at(documents.len() / 7);
    let shards = [of("few", few), of("most", most)];
    let merged = build("merged", &|writer| {
        // Each of these is replaced by the shard's document.
        for document in documents.iter().step_by(5) {
            writer
                .put(Document::new(document.id()).text("body", "w1 w2"))
                .unwrap();
        }
        writer.merge_from(&shards).unwrap();
    });
    Rebuilds {
        readers: [
            of("whole", &documents),
            Reader::pool(&shards).unwrap(),
            merged,
        ],
        _folder: folder,
    }
}
