//! `lexmap get`, `stats` and `export`: what an index holds.

use std::io::{self, Write};
use std::path::PathBuf;

use indicatif::{DecimalBytes, HumanCount};
use lexmap::FieldKind;

use super::{analyze, open};
use crate::failure::{Failure, Result};
use crate::mapping::Remembered;
use crate::output::{Json, Out, Safe, Style, count, json_fields, paragraph, readable_fields, warn};

/// Print one document; fails if there is none with the id
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  lexmap get shop.lexmap A-1042 --json")]
pub struct Get {
    /// The index's folder
    index: PathBuf,
    /// The document's id, byte for byte
    #[arg(allow_negative_numbers = true)]
    id: String,
}

impl Get {
    pub fn run(self, out: &mut Out, json: bool) -> Result {
        let reader = open::reader(&self.index)?;
        let unknown = || Failure::new(format!("no document has the id \"{}\"", self.id));
        let document = reader.get(&self.id)?.ok_or_else(unknown)?;
        if json {
            write!(out, "{{\"id\":{},\"fields\":{{", Json(document.id()))?;
            json_fields(out, &document, &Remembered::of(&reader)?.literals)?;
            return Ok(writeln!(out, "}}}}")?);
        }
        if !reader.stores_documents() {
            warn("this index keeps only ids (--no-store)");
        }
        let style = Style::stdout();
        writeln!(out, "{}", style.name(Safe(document.id())))?;
        Ok(readable_fields(out, style, &document)?)
    }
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
}

impl Export {
    pub fn run(self, out: &mut Out) -> Result {
        let reader = open::reader(&self.index)?;
        let literals = Remembered::of(&reader)?.literals;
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
            let document = document?;
            let comma = if document.fields().len() > 0 { "," } else { "" };
            write!(out, "{{\"{key}\":{}{comma}", Json(document.id()))?;
            json_fields(out, &document, &literals)?;
            writeln!(out, "}}")?;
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
            return Ok(json_stats(out, &stats)?);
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
            ("analyzer", analyze::describe(reader.analyzer())),
            ("keeps", stored.to_owned()),
        ];
        rows.extend(Remembered::of(&reader)?.id.map(|field| ("id field", field)));
        let style = Style::stdout();
        for (label, value) in rows {
            writeln!(
                out,
                "{} {}",
                style.strong(format!("{label:10}")),
                Safe(&value)
            )?;
        }
        for kind in [
            FieldKind::Text,
            FieldKind::Keyword,
            FieldKind::Number,
            FieldKind::Stored,
        ] {
            let fields = reader.fields().filter(|(_, of)| *of == kind);
            let names: Vec<_> = fields.map(|(name, _)| name).collect();
            if !names.is_empty() {
                writeln!(out, "{}", style.strong(format_args!("{kind} fields")))?;
                paragraph(out, style, 2, &names.join(", "), &[])?;
            }
        }
        Ok(())
    }
}

/// Such as "12 documents, 3.40 kB".
pub fn size(stats: &lexmap::Stats) -> String {
    let documents = count(stats.documents(), "document");
    format!("{documents}, {}", DecimalBytes(stats.bytes()))
}

pub fn json_stats(out: &mut Out, stats: &lexmap::Stats) -> io::Result<()> {
    writeln!(
        out,
        "{{\"documents\":{},\"deleted\":{},\"segments\":{},\"tokens\":{},\"bytes\":{}}}",
        stats.documents(),
        stats.deleted(),
        stats.segments(),
        stats.tokens(),
        stats.bytes()
    )
}
