//! Answers as JSON, as a TREC run, and for a person.

use std::io::Write;
use std::ops::Range;

use lexmap::{Document, Explanation, Hit, JsonView, Query, Snippet, Value};

use super::searcher::{Answer, Found, Searcher};
use crate::failure::Result;
use crate::input::same_name;
use crate::output::{Json, JsonFloat, Out, Safe, SafeJson, Style, Trec, comma, paragraph};

/// Characters of a title, or of a document's start, shown with a hit.
const PREVIEW: usize = 150;

pub struct Printer<'a> {
    searcher: &'a Searcher<'a>,
    json: bool,
    /// A batch prints no documents and no snippets.
    batch: bool,
    view: JsonView,
    style: Style,
}

impl<'a> Printer<'a> {
    pub fn new(searcher: &'a Searcher, json: bool) -> Result<Self> {
        Ok(Self {
            searcher,
            json,
            batch: searcher.args.queries.is_some(),
            view: JsonView::new(&searcher.reader)?,
            style: Style::stdout(),
        })
    }

    pub fn print(&self, out: &mut Out, id: &str, answer: &Answer) -> Result {
        let first_rank = self.searcher.args.offset.saturating_add(1);
        match &answer.found {
            _ if self.json => self.json(out, id, answer)?,
            Found::Total(total) if self.batch => writeln!(out, "{}\t{total}", Safe(id))?,
            Found::Total(total) => writeln!(out, "{total}")?,
            Found::Hits(hits) if self.searcher.args.trec => {
                for (hit, rank) in hits.iter().zip(first_rank..) {
                    let (query, document) = (Trec(id), Trec(hit.id()));
                    writeln!(out, "{query} Q0 {document} {rank} {} lexmap", hit.score())?;
                }
            }
            Found::Hits(hits) => {
                if self.batch {
                    writeln!(out, "{}", self.style.strong(Safe(id)))?;
                }
                for (hit, rank) in hits.iter().zip(first_rank..) {
                    self.readable_hit(out, &answer.query, rank, hit)?;
                }
                if hits.is_empty() {
                    writeln!(out, "{}", self.style.faint("No hits."))?;
                }
            }
        }
        Ok(())
    }

    fn details(&self, query: &Query, hit: &Hit) -> Result<(Document, Option<Snippet>)> {
        let reader = &self.searcher.reader;
        let document = reader
            .get(hit.id())?
            .unwrap_or_else(|| Document::new(hit.id()));
        let snippet = reader.snippet(query, &document)?;
        Ok((document, snippet))
    }

    fn explanation(&self, query: &Query, hit: &Hit) -> Result<Option<Explanation>> {
        let Searcher {
            args,
            reader,
            options,
            ..
        } = self.searcher;
        let explain = || reader.explain(query, hit.id(), options);
        Ok(args.explain.then(explain).transpose()?.flatten())
    }

    fn json(&self, out: &mut Out, id: &str, answer: &Answer) -> Result {
        let took = answer.took.as_secs_f64() * 1e6;
        // Built whole, so that a failure part of the way leaves no broken line.
        let mut line = Vec::new();
        write!(line, "{{\"query_id\":{},\"took_us\":{took:.2},", Json(id))?;
        match &answer.found {
            Found::Total(total) => writeln!(line, "\"total\":{total}}}")?,
            Found::Hits(hits) => {
                write!(line, "\"hits\":[")?;
                for (n, hit) in hits.iter().enumerate() {
                    write!(line, "{}", comma(n))?;
                    self.json_hit(&mut line, &answer.query, hit)?;
                }
                writeln!(line, "]}}")?;
            }
        }
        Ok(out.write_all(&line)?)
    }

    fn json_hit(&self, out: &mut Vec<u8>, query: &Query, hit: &Hit) -> Result {
        write!(
            out,
            "{{\"id\":{},\"score\":{}",
            Json(hit.id()),
            JsonFloat(hit.score())
        )?;
        if !self.batch {
            let (document, snippet) = self.details(query, hit)?;
            write!(
                out,
                ",\"fields\":{},\"snippet\":",
                SafeJson(&self.view.fields(&document))
            )?;
            match snippet {
                None => write!(out, "null")?,
                Some(snippet) => {
                    let (field, text) = (Json(snippet.field()), Json(snippet.text()));
                    write!(out, "{{\"field\":{field},\"text\":{text},\"ranges\":[")?;
                    for (n, range) in snippet.ranges().iter().enumerate() {
                        write!(out, "{}[{},{}]", comma(n), range.start, range.end)?;
                    }
                    write!(out, "]}}")?;
                }
            }
        }
        if let Some(explanation) = self.explanation(query, hit)? {
            write!(out, ",\"explain\":[")?;
            for (n, part) in explanation.parts().iter().enumerate() {
                write!(
                    out,
                    "{}{{\"label\":{},\"score\":{},\"idf\":{},\"frequency\":{},\"df\":{},\
                     \"length\":{},\"average_length\":{},\"boost\":{}}}",
                    comma(n),
                    Json(part.label()),
                    JsonFloat(part.score()),
                    JsonFloat(part.idf()),
                    JsonFloat(part.frequency()),
                    part.df(),
                    JsonFloat(part.length()),
                    JsonFloat(part.average_length()),
                    JsonFloat(part.boost()),
                )?;
            }
            write!(out, "]")?;
        }
        Ok(write!(out, "}}")?)
    }

    fn readable_hit(&self, out: &mut Out, query: &Query, rank: usize, hit: &Hit) -> Result {
        let style = self.style;
        let score = style.faint(format!("{:.3}", hit.score()));
        writeln!(out, "{rank:>2}. {}  {score}", style.name(Safe(hit.id())))?;
        let spacious = !self.batch && self.searcher.reader.stores_documents();
        if spacious {
            let (document, snippet) = self.details(query, hit)?;
            self.readable_text(out, &document, snippet)?;
        }
        for part in self
            .explanation(query, hit)?
            .iter()
            .flat_map(Explanation::parts)
        {
            let boost = if part.boost() == 1.0 {
                String::new()
            } else {
                format!(", boost {}", part.boost())
            };
            let inputs = format!(
                "idf {:.3} (df {}), frequency {}, length {} of average {:.1}{boost}",
                part.idf(),
                part.df(),
                part.frequency(),
                part.length(),
                part.average_length(),
            );
            let label = style.strong(Safe(part.label()));
            writeln!(
                out,
                "    {:+.3} {label}  {}",
                part.score(),
                style.faint(inputs)
            )?;
        }
        if spacious {
            writeln!(out)?;
        }
        Ok(())
    }

    /// The title and a passage. The snippet is one of the two, and a field's start is the other.
    fn readable_text(
        &self,
        out: &mut Out,
        document: &Document,
        snippet: Option<Snippet>,
    ) -> Result {
        let texts = || {
            document.fields().filter_map(|(name, value)| match value {
                Value::Text(text) => Some((name, &**text)),
                _ => None,
            })
        };
        let is_title = |name: &str| same_name(name, "title") || same_name(name, "name");
        let title = texts().find(|(name, _)| is_title(name));
        let body = texts().find(|(name, _)| !is_title(name));
        for (in_title, text) in [(true, title), (false, body)] {
            match (&snippet, text) {
                (Some(snippet), _) if is_title(snippet.field()) == in_title => {
                    let ellipsis = |more| if more { "…" } else { "" };
                    let (before, after) = (
                        ellipsis(snippet.has_more_before()),
                        ellipsis(snippet.has_more_after()),
                    );
                    let shift =
                        |mark: &Range<usize>| mark.start + before.len()..mark.end + before.len();
                    let marks: Vec<_> = snippet.ranges().iter().map(shift).collect();
                    let text = format!("{before}{}{after}", snippet.text());
                    paragraph(out, self.style, 4, &text, &marks)?;
                }
                (_, Some((_, text))) => paragraph(out, self.style, 4, &preview(text), &[])?,
                (_, None) => {}
            }
        }
        Ok(())
    }
}

fn preview(text: &str) -> String {
    let Some((end, _)) = text.char_indices().nth(PREVIEW) else {
        return text.to_owned();
    };
    let word_end = text[..end]
        .rfind(char::is_whitespace)
        .filter(|&at| at > end / 2);
    format!("{}…", &text[..word_end.unwrap_or(end)])
}
