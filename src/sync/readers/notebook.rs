//! A Jupyter notebook's prose, code and printed results, in nbformat 3 or 4.

use serde::Deserialize;

use super::content::{Content, plain};
use super::markdown;

#[derive(Deserialize)]
struct Notebook {
    cells: Option<Vec<Cell>>,
    /// Version 3 has its cells here.
    #[serde(default)]
    worksheets: Vec<Notebook>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Cell {
    cell_type: String,
    #[serde(alias = "input")]
    source: Lines,
    outputs: Vec<Output>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Output {
    text: Lines,
    evalue: Lines,
    data: Data,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Data {
    #[serde(rename = "text/plain")]
    plain: Lines,
    #[serde(rename = "text/markdown")]
    markdown: Lines,
}

/// One string, or its lines.
#[derive(Default, Deserialize)]
struct Lines(#[serde(deserialize_with = "crate::records::names")] Vec<String>);

/// The title is the first cell's that has a heading.
pub fn content(json: &str) -> Content {
    let notebook = match serde_json::from_str::<Notebook>(json) {
        Ok(notebook) if notebook.cells.is_some() || !notebook.worksheets.is_empty() => notebook,
        Ok(_) => return Content::of_text(json).flawed("it has no cells, so it is read as text"),
        Err(error) => {
            return Content::of_text(json).flawed(format!(
                "it is no notebook ({error}), so it is read as text"
            ));
        }
    };
    let sheets = notebook.worksheets.into_iter().map(|sheet| sheet.cells);
    let mut title = None;
    let mut parts = Vec::new();
    for cell in sheets.chain([notebook.cells]).flatten().flatten() {
        let source = cell.source.0.concat();
        if cell.cell_type == "markdown" {
            let prose = markdown::content(&source, false);
            title = title.or(prose.title);
            parts.extend(prose.text);
        } else {
            title = title.or_else(|| (cell.cell_type == "heading").then(|| source.clone()));
            parts.push(source);
        }
        for Output { text, evalue, data } in cell.outputs {
            let shown = if data.markdown.0.is_empty() {
                data.plain
            } else {
                data.markdown
            };
            parts.extend(
                [text, evalue, shown].map(|lines| plain(lines.0.concat().into()).into_owned()),
            );
        }
    }
    let parts = parts
        .iter()
        .map(|part| part.trim())
        .filter(|part| !part.is_empty());
    Content::of_text(Vec::from_iter(parts).join("\n\n")).titled(&title.unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_versions_give_their_cells_and_printed_results() {
        for json in [
            r##"{"nbformat": 4, "metadata": {"kernel": "python"}, "cells": [
                {"cell_type": "markdown", "source": "# Pen*gu*ins"},
                {"cell_type": "code", "source": ["a = 1\n", "count(a)"], "outputs": [
                    {"text": ["\u001b[1;31mAdelie\u001b[0m\n"]},
                    {"data": {"image/png": "iVBOR", "text/plain": ["152"]}}]}]}"##,
            r#"{"nbformat": 3, "worksheets": [{"cells": [
                {"cell_type": "heading", "source": ["Penguins"]},
                {"cell_type": "code", "input": ["a = 1\n", "count(a)"], "outputs": [
                    {"text": "Adelie"}, {"png": "iVBOR", "text": ["152"]}]}]}]}"#,
        ] {
            let text = "Penguins\n\na = 1\ncount(a)\n\nAdelie\n\n152";
            assert_eq!(content(json), Content::of_text(text).titled("Penguins"));
        }
    }

    #[test]
    fn a_broken_notebook_is_read_as_text() {
        for json in ["{\"cells\": [\n<<<<<<< HEAD", "{}"] {
            let read = content(json);
            assert_eq!((read.text.as_deref(), read.flaws.len()), (Some(json), 1));
        }
    }
}
