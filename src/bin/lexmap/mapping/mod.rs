//! Records to documents: which field is the id, and what kind each other field is.

mod args;
mod field;
mod number;
mod remembered;

use std::collections::{BTreeMap, BTreeSet};

use lexmap::{Document, FieldKind};

pub use args::FieldArgs;
pub use remembered::Remembered;

use crate::failure::{Failure, Result};
use crate::input::{CellKind, ID_NAMES, Record, same_name};
use crate::output::{count, quoted, some_of};
use field::{Field, Rules};

/// More names than an index has room for. Names that only ever hold nulls never reach the index,
/// so its own limit does not bound them.
const NAMES: usize = 100_000;

pub struct Mapping {
    id: Option<String>,
    text: Option<BTreeSet<String>>,
    rules: Rules,
    fields: Vec<Field>,
    /// The fields of the index and the flags come first, and match names in any letter case.
    declared: usize,
    /// Each spelling met so far, to its place in `fields`.
    places: BTreeMap<String, usize>,
    /// The places of the fields that records have had, in the order in which they came.
    seen: Vec<usize>,
    textless: u64,
}

impl Mapping {
    /// Joins the flags with the fields that the index has and what it remembers, and refuses a
    /// contradiction. Without `store`, documents leave out the fields that are only stored.
    pub fn new<'a>(
        args: &FieldArgs,
        existing: impl Iterator<Item = (&'a str, FieldKind)>,
        remembered: Remembered,
        store: bool,
    ) -> Result<Self> {
        let mut mapping = Self {
            id: remembered.id.or_else(|| args.id.clone()),
            rules: Rules {
                open: remembered.text.is_none() && args.text.is_empty(),
                store,
                decimal: args.decimal,
            },
            text: remembered.text,
            fields: Vec::new(),
            declared: 0,
            places: BTreeMap::new(),
            seen: Vec::new(),
            textless: 0,
        };
        if let (Some(kept), Some(given)) = (&mapping.id, &args.id)
            && !same_name(kept, given)
        {
            return Err(contradiction(
                format!("--id {given}"),
                format!("--id {kept}"),
            ));
        }
        for (name, kind) in existing {
            let place = mapping.place(name);
            let field = &mut mapping.fields[place];
            (field.kind, field.old) = (Some(kind), true);
            field.literal = remembered.literals.contains(name);
        }
        for (name, kind) in args.kinds() {
            mapping.declared = mapping.fields.len();
            mapping.declare(name, kind)?;
        }
        mapping.declared = mapping.fields.len();
        if !args.text.is_empty() {
            mapping.close_text()?;
        }
        Ok(mapping)
    }

    fn declare(&mut self, name: &str, kind: FieldKind) -> Result {
        let place = self.place(name);
        let field = &mut self.fields[place];
        field.flagged = true;
        match *field.kind.get_or_insert(kind) {
            held if held == kind => Ok(()),
            held if field.old => {
                let kept = format!("\"{}\" as a {held} field", field.name);
                Err(contradiction(format!("--{kind} {name}"), kept))
            }
            held => Err(Failure::usage(format!(
                "--{held} and --{kind} both name \"{name}\""
            ))),
        }
    }

    fn close_text(&mut self) -> Result {
        let texts = || {
            self.fields
                .iter()
                .filter(|f| f.kind == Some(FieldKind::Text))
        };
        let given: BTreeSet<_> = texts()
            .filter(|f| f.flagged)
            .map(|f| f.name.clone())
            .collect();
        let kept = (self.text.take()).unwrap_or_else(|| texts().map(|f| f.name.clone()).collect());
        if kept != given {
            let kept = format!("the searchable fields {}", some_of(kept));
            return Err(contradiction(format!("--text {}", some_of(given)), kept));
        }
        self.text = Some(given);
        Ok(())
    }

    fn place(&mut self, name: &str) -> usize {
        if let Some(&place) = self.places.get(name) {
            return place;
        }
        let mut declared = self.fields[..self.declared].iter();
        let place = declared.position(|field| same_name(&field.name, name));
        let place = place.unwrap_or_else(|| {
            self.fields.push(Field::new(name));
            self.fields.len() - 1
        });
        self.places.insert(name.to_owned(), place);
        place
    }

    /// The fields that flags add to the index, under the names that documents will use.
    pub fn new_fields(&self) -> impl Iterator<Item = (&str, FieldKind)> {
        let new = self.fields[..self.declared]
            .iter()
            .filter(|field| !field.old);
        new.filter_map(|field| Some((&*field.name, field.kind?)))
    }

    /// The document for a record of the file `source`.
    pub fn document(&mut self, source: &str, record: Record) -> Result<Document> {
        let id_place = self.id_place(&record)?;
        let mut document = Document::new(match (id_place, record.row) {
            (Some(place), _) => record.id(place)?.to_owned(),
            (None, Some(row)) => format!("{source}:{row}"),
            (None, None) => source.to_owned(),
        });
        let mut searchable = false;
        for (n, cell) in record.cells.into_iter().enumerate() {
            let place = self.place(&cell.name);
            if self.places.len() > NAMES {
                return Err(Failure::input(format!(
                    "the input has over {NAMES} field names"
                )));
            }
            let field = &mut self.fields[place];
            if !std::mem::replace(&mut field.seen, true) {
                self.seen.push(place);
            }
            // The id is also a field only where it has been given a kind.
            if cell.kind == CellKind::Empty || Some(n) == id_place && place >= self.declared {
                continue;
            }
            if let Some(value) = field.value(cell, self.rules)? {
                searchable |= value.kind() == FieldKind::Text;
                document = document.with(&*field.name, value);
            }
        }
        self.textless += u64::from(!searchable);
        Ok(document)
    }

    fn id_place(&self, record: &Record) -> Result<Option<usize>> {
        match &self.id {
            _ if record.row.is_none() => Ok(None),
            None => Ok(record.find(&ID_NAMES)),
            Some(name) => record.find(&[name]).map(Some).ok_or_else(|| {
                let names = record.names();
                Failure::input(format!(
                    "the record lacks the --id field \"{name}\"; it has {names}"
                ))
            }),
        }
    }

    /// The fields of `kind` that a flag names, but that neither the index nor any record has.
    fn missing(&self, kind: FieldKind) -> Option<String> {
        let absent = |f: &&Field| f.flagged && !f.old && !f.seen && f.kind == Some(kind);
        let names: Vec<_> = self
            .fields
            .iter()
            .filter(absent)
            .map(|f| quoted(&f.name))
            .collect();
        let seen = some_of(self.seen.iter().map(|&place| &self.fields[place].name));
        (!names.is_empty()).then(|| {
            let names = names.join(", ");
            format!("no record has the --{kind} field {names}; the fields found are {seen}")
        })
    }

    /// Refuses a `--text` field that no record has, before it is fixed in the index. While more
    /// records may come, one such field in use is enough.
    pub fn check_text(&self, at_end: bool) -> Result {
        let in_use = |f: &Field| f.seen && f.kind == Some(FieldKind::Text);
        match self.missing(FieldKind::Text) {
            Some(message) if at_end || !self.fields.iter().any(in_use) => {
                Err(Failure::new(message).hint("give --text some of those, or leave it out"))
            }
            _ => Ok(()),
        }
    }

    /// What the user may not have intended, once all records are read.
    pub fn warnings(&self) -> Vec<String> {
        let kinds = [FieldKind::Text, FieldKind::Keyword, FieldKind::Number];
        let mut warnings: Vec<_> = kinds.into_iter().filter_map(|k| self.missing(k)).collect();
        for field in self.fields.iter().filter(|field| field.unsearched > 0) {
            warnings.push(format!(
                "the field \"{}\" is only stored (as when its first value is a number), so {} \
                 cannot be found; to search it, make a new index and name it in --text",
                field.name,
                count(field.unsearched, "string"),
            ));
        }
        for field in self.fields.iter().filter(|field| field.missing > 0) {
            let (name, values) = (&field.name, count(field.missing, "value"));
            warnings.push(format!(
                "the number field \"{name}\" has {values} such as N/A or NaN, read as empty"
            ));
        }
        if self.textless > 0 {
            let documents = count(self.textless, "document");
            warnings.push(format!("{documents} had no searchable field"));
        }
        warnings
    }

    pub fn remembered(&self) -> Remembered {
        let kept_as_string = |f: &&Field| matches!(f.kind, Some(FieldKind::Stored));
        let literals = self
            .fields
            .iter()
            .filter(kept_as_string)
            .filter(|f| f.literal);
        Remembered {
            id: self.id.clone(),
            text: self.text.clone(),
            literals: literals.map(|field| field.name.clone()).collect(),
        }
    }
}

/// The failure for a flag that goes against what the index was made with.
pub fn contradiction(flag: String, kept: String) -> Failure {
    Failure::new(format!("{flag} contradicts the index, which has {kept}"))
        .hint("leave the flag out, or index into a new folder")
}
