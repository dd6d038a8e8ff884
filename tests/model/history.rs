//! Applies the same changes to an index and to the model.

use fastrand::Rng;
use lexmap::{
    Analyzer, Document, ErrorKind, FieldKind, Index, Reader, Settings, Value, Writer, WriterOptions,
};
use tempfile::TempDir;

use super::generate::{self, Language, TEXT_FIELDS};
use super::model::{Ask, Model};

pub struct Subject {
    writer: Option<Writer>,
    index: Index,
    reader: Option<Reader>,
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

/// Some fields' new values, and a field to remove.
#[derive(Clone)]
struct Changes(Document, Option<&'static str>);

impl Changes {
    /// Most touch no text.
    fn random(language: &Language, id: String, stretch: f64, rng: &mut Rng) -> Self {
        let mut given = language.document(rng, id, stretch);
        if rng.u8(..4) > 0 {
            given = TEXT_FIELDS.into_iter().fold(given, Document::without);
        }
        let removed = ["tag", "year", "price", "day"].get(rng.usize(..12));
        Self(given, removed.copied())
    }

    fn document(&self) -> Document {
        self.1.into_iter().fold(self.0.clone(), Document::null)
    }

    /// A field with other values has them where its first was, and new fields come last.
    fn apply(&self, old: &Document) -> Document {
        let is_kept =
            |name| self.0.get(name).is_none() || self.0.get_all(name).eq(old.get_all(name));
        let mut updated = Document::new(old.id());
        let new = self.0.fields().filter(|(name, _)| old.get(name).is_none());
        for (name, value) in old
            .fields()
            .chain(new)
            .filter(|(name, _)| self.1 != Some(name))
        {
            if is_kept(name) {
                updated = updated.with(name, value.clone());
            } else if updated.get(name).is_none() {
                for value in self.0.get_all(name) {
                    updated = updated.with(name, value.clone());
                }
            }
        }
        updated
    }
}

fn update(writer: &mut Writer, model: &mut Model, changes: &Changes) {
    let id = changes.0.id();
    let old = model.get(id);
    assert_eq!(writer.get(id).unwrap().as_ref(), old);
    let Some(old) = old else {
        let refusal = writer.update(changes.document()).unwrap_err();
        return assert_eq!(refusal.kind(), ErrorKind::UnknownId);
    };
    model.put(changes.apply(old));
    writer.update(changes.document()).unwrap();
}

fn update_matching(writer: &mut Writer, model: &mut Model, condition: &Ask, changes: &Changes) {
    let ids = model.matching(condition);
    for id in &ids {
        model.put(changes.apply(model.get(id).unwrap()));
    }
    let updated = writer.update_matching(condition.query(), &changes.document());
    assert_eq!(updated.unwrap(), ids.len() as u64);
}

/// Drops a field and declares it again, while the years become keywords and then numbers again.
fn alter(writer: &mut Writer, model: &mut Model, rng: &mut Rng) {
    let droppable = [
        ("tag", FieldKind::Keyword),
        ("day", FieldKind::Date),
        ("title", FieldKind::Text),
    ];
    let (dropped, kind) = droppable[rng.usize(..3)];
    let with_years = |old: &Document, convert: fn(&Value) -> Value| {
        old.fields()
            .fold(Document::new(old.id()), |new, (name, value)| {
                new.with(
                    name,
                    if name == "year" {
                        convert(value)
                    } else {
                        value.clone()
                    },
                )
            })
    };
    let as_keyword = |year: &Value| Value::Keyword(year.as_number().unwrap().to_string());
    let as_number = |year: &Value| year.as_str().unwrap().parse::<i64>().unwrap().into();
    let has = |name| {
        model
            .documents()
            .filter(|old| old.get(name).is_some())
            .count() as u64
    };
    let with_a_year = has("year");

    let kinds = [("year", Some(FieldKind::Keyword)), (dropped, None)];
    writer
        .alter(kinds, |old| Ok(with_years(&old, as_keyword)))
        .unwrap();
    let kinds = [("year", Some(FieldKind::Number)), (dropped, Some(kind))];
    let changed = writer.alter(kinds, |old| Ok(with_years(&old, as_number)));
    assert_eq!(changed.unwrap(), with_a_year);
    for old in Vec::from_iter(model.documents().cloned()) {
        model.put(old.without(dropped));
    }
}

impl Subject {
    pub fn new(rng: &mut Rng) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let index = create(folder.path());
        Self {
            writer: Some(open_writer(&index, rng)),
            reader: Some(index.reader().unwrap()),
            index,
            committed: Model::default(),
            _folder: folder,
        }
    }

    /// The last commit, by a reader that has been refreshed all along.
    pub fn reader(&self) -> Reader {
        self.reader.clone().unwrap()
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

    /// Deletes by `ask`, compares what is left with the model, and takes the delete back.
    pub fn try_delete(&mut self, ask: &Ask) {
        let (writer, mut left) = (self.writer.as_mut().unwrap(), self.committed.clone());
        let deleted = writer.delete_matching(ask.query()).unwrap();
        assert_eq!(deleted, left.delete_matching(ask), "{ask:?}");
        for document in left.documents() {
            assert!(writer.contains(document.id()).unwrap(), "{ask:?}");
        }
        writer.rollback().unwrap();
    }

    /// Makes some changes, and then commits or discards them.
    pub fn change(&mut self, language: &Language, ids: usize, rng: &mut Rng) {
        let (writer, mut pending) = (self.writer.as_mut().unwrap(), self.committed.clone());
        let (stretch, deletes_in_ten) =
            ([0.2, 1.0, 5.0][rng.usize(..3)], [0, 2, 7][rng.usize(..3)]);
        if rng.u8(..4) == 0 {
            let field = ["body", "body", "title", "tag"][rng.usize(..4)];
            writer.index_substrings(field).unwrap();
        }
        let updates_in_ten = [0, 3, 8][rng.usize(..3)];
        for _ in 0..[1, 20, ids.min(3000)][rng.usize(..3)] {
            let id = generate::id(rng, ids);
            if rng.u8(..10) < deletes_in_ten {
                writer.delete(&id).unwrap();
                pending.delete(&id);
            } else if ids < 1000 && rng.u32(..300) == 0 {
                let condition = language.doomed(rng, ids);
                assert_eq!(
                    writer.delete_matching(condition.query()).unwrap(),
                    pending.delete_matching(&condition)
                );
            } else if rng.u8(..10) < updates_in_ten {
                let changes = Changes::random(language, id, stretch, rng);
                if ids < 1000 && rng.u8(..100) == 0 {
                    update_matching(
                        writer,
                        &mut pending,
                        &language.condition(rng, ids),
                        &changes,
                    );
                } else {
                    update(writer, &mut pending, &changes);
                }
            } else {
                let document = language.document(rng, id, stretch);
                writer.put(document.clone()).unwrap();
                pending.put(document);
            }
        }
        if ids < 1000 && rng.u8(..6) == 0 {
            alter(writer, &mut pending, rng);
        }
        match rng.u8(..10) {
            0 => writer.rollback().unwrap(),
            1 => {
                self.writer = None;
                self.writer = Some(open_writer(&self.index, rng));
            }
            ending => {
                match ending {
                    2 if ids < 1000 => writer.merge(),
                    3 if ids < 1000 => writer.purge().map(drop),
                    _ => writer.commit(),
                }
                .unwrap();
                self.committed = pending;
            }
        }
        if rng.u8(..4) == 0 {
            self.writer = None;
            // Windows cannot replace a file that a reader has mapped.
            self.reader.take_if(|_| cfg!(windows));
            super::released::hide_optional_sections(&self.index);
            self.writer = Some(open_writer(&self.index, rng));
        }
        let open = || self.index.reader().unwrap();
        self.reader.get_or_insert_with(open).refresh().unwrap();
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
