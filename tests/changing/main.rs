//! Changes to documents that are already in an index: updates of their values, and of their fields.

mod alter;
mod values;

use lexmap::{Index, JsonView, Mapper, Mapping, Query, Settings, Writer};
use serde_json::value::RawValue;

fn raw(json: &str) -> &RawValue {
    serde_json::from_str(json).unwrap()
}

/// An index of JSON records, with its writer.
struct Records {
    writer: Writer,
}

impl Records {
    fn new(mapping: Mapping, records: &[&str]) -> Self {
        Self::with(Settings::new(), mapping, records)
    }

    fn with(settings: Settings, mapping: Mapping, records: &[&str]) -> Self {
        let writer = Index::in_memory_with(settings).unwrap().writer().unwrap();
        let mut index = Self { writer };
        index.put_as(mapping, records);
        index
    }

    fn mapper(&mut self) -> Mapper {
        Mapper::new(&mut self.writer, Mapping::new()).unwrap()
    }

    fn put(&mut self, records: &[&str]) {
        self.put_as(Mapping::new(), records);
    }

    fn put_as(&mut self, mapping: Mapping, records: &[&str]) {
        let mut mapper = Mapper::new(&mut self.writer, mapping).unwrap();
        for record in records {
            mapper.put(&mut self.writer, &raw(record)).unwrap();
        }
        self.commit();
    }

    fn update(&mut self, changes: &str) -> lexmap::Result<()> {
        self.mapper().update(&mut self.writer, &raw(changes))?;
        self.commit();
        Ok(())
    }

    fn commit(&mut self) {
        self.writer.commit().unwrap();
        self.writer.index().check().unwrap();
    }

    fn merge(&mut self) {
        self.writer.merge().unwrap();
        self.writer.index().check().unwrap();
    }

    fn reader(&self) -> lexmap::Reader {
        self.writer.index().reader().unwrap()
    }

    fn source(&self, id: &str) -> String {
        let reader = self.reader();
        let (view, document) = (
            JsonView::new(&reader).unwrap(),
            reader.get(id).unwrap().unwrap(),
        );
        serde_json::to_string(&view.source(&document)).unwrap()
    }

    /// The ids of the matches, in order, with a space between two.
    fn ids(&self, query: impl Into<Query>) -> String {
        let hits = self.reader().search(query.into(), 1000).unwrap();
        let mut ids = Vec::from_iter(hits.iter().map(|hit| hit.id()));
        ids.sort_unstable();
        ids.join(" ")
    }
}
