//! `lexmap get`, `stats` and `export`: what an index holds.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;

use indicatif::{DecimalBytes, HumanCount};
use lexmap::{FieldKind, JsonView, Reader};

use super::{analyze, open};
use crate::failure::{Failure, Result};
use crate::output::{Out, Safe, Style, count, json_line, paragraph, readable_fields, warn};

/// Print one document; fails if there is none with the id
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  lexmap get shop.lexmap A-1042 --json")]
pub struct Get {
    /// The index's folder
    index: PathBuf,
    /// The document's id, byte for byte
    #[arg(allow_negative_numbers = true)]
    id: String,
    /// Print the record as it was given, with its nesting, lists, nulls and types
    #[arg(long)]
    source: bool,
}

impl Get {
    pub fn run(self, out: &mut Out, json: bool) -> Result {
        let reader = open::reader(&self.index)?;
        let unknown = || Failure::new(format!("no document has the id \"{}\"", self.id));
        let document = reader.get(&self.id)?.ok_or_else(unknown)?;
        let view = JsonView::new(&reader)?;
        if self.source {
            check_stores(&reader)?;
            return Ok(json_line(out, &view.source(&document))?);
        }
        if json {
            return Ok(json_line(out, &view.entry(&document, false))?);
        }
        if !reader.stores_documents() {
            warn("this index keeps only ids (--no-store)");
        }
        let style = Style::stdout();
        writeln!(out, "{}", style.name(Safe(document.id())))?;
        Ok(readable_fields(out, style, &document)?)
    }
}

fn check_stores(reader: &Reader) -> Result {
    if reader.stores_documents() {
        return Ok(());
    }
    Err(Failure::new(
        "this index keeps only ids (--no-store), so it has no records to give",
    ))
}

/// Print every document as JSON Lines that `lexmap index` reads back
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  lexmap export notes.lexmap > notes.jsonl
  lexmap export notes.lexmap | lexmap index german.lexmap - --language de")]
pub struct Export {
    /// The index's folder
    index: PathBuf,
    /// Print the records as they were given, with their nesting, lists, nulls and types
    #[arg(long)]
    source: bool,
}

impl Export {
    pub fn run(self, out: &mut Out) -> Result {
        let reader = open::reader(&self.index)?;
        let view = JsonView::new(&reader)?;
        for (name, _) in reader
            .fields()
            .filter(|(_, kind)| *kind == FieldKind::UnstoredText)
        {
            warn(format!(
                "the field \"{name}\" is not stored, so the export lacks it"
            ));
        }
        if self.source {
            check_stores(&reader)?;
            for document in reader.documents() {
                json_line(out, &view.source_with_id(&document?))?;
            }
            return Ok(());
        }
        if !reader.stores_documents() {
            warn("this index keeps only ids (--no-store)");
        }
        let mut key = "id".to_owned();
        while reader.field_kind(&key).is_some() {
            key.insert(0, '_');
        }
        if key != "id" {
            warn(format!(
                "a field is called \"id\", so read these back with --id {key}"
            ));
        }
        for document in reader.documents() {
            json_line(out, &view.fields_with_id(&document?, &key))?;
        }
        Ok(())
    }
}

/// Print an index's size, settings and fields
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  lexmap stats notes.lexmap --json")]
pub struct Stats {
    /// The index's folder
    index: PathBuf,
}

impl Stats {
    pub fn run(self, out: &mut Out, json: bool) -> Result {
        let reader = open::reader(&self.index)?;
        let stats = reader.stats();
        if json {
            return Ok(json_line(out, &stats)?);
        }
        let stored = if reader.stores_documents() {
            "whole documents"
        } else {
            "only ids"
        };
        let mut rows = vec![
            ("documents", HumanCount(stats.documents()).to_string()),
            ("deleted", HumanCount(stats.deleted()).to_string()),
            ("segments", stats.segments().to_string()),
            ("tokens", HumanCount(stats.tokens()).to_string()),
            ("size", DecimalBytes(stats.bytes()).to_string()),
            (
                "analyzer",
                analyze::describe_with_version(reader.analyzer()),
            ),
            ("keeps", stored.to_owned()),
        ];
        let view = JsonView::new(&reader)?;
        rows.extend(view.id_field().map(|field| ("id field", field.to_owned())));
        let item = |(key, text)| format!("{key}={}", String::from_utf8_lossy(text));
        rows.extend(stats.metadata().map(|pair| ("metadata", item(pair))));
        let style = Style::stdout();
        for (label, value) in rows {
            writeln!(
                out,
                "{} {}",
                style.strong(format!("{label:10}")),
                Safe(&value)
            )?;
        }
        let mut by_kind = BTreeMap::<_, Vec<_>>::new();
        for (name, kind) in reader.fields() {
            let size = match kind {
                FieldKind::Vector {
                    dimension: Some(size),
                    ..
                } => format!(" ({size})"),
                _ => String::new(),
            };
            by_kind
                .entry((!kind.is_text(), kind.to_string()))
                .or_default()
                .push(format!("{name}{size}"));
        }
        for ((_, kind), names) in by_kind {
            writeln!(out, "{}", style.strong(format_args!("{kind} fields")))?;
            paragraph(out, style, 2, &names.join(", "), &[])?;
        }
        Ok(())
    }
}

/// Such as "12 documents, 3.40 kB".
pub fn size(stats: &lexmap::Stats) -> String {
    let documents = count(stats.documents(), "document");
    format!("{documents}, {}", DecimalBytes(stats.bytes()))
}
