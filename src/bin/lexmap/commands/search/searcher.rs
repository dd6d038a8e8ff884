//! From the flags and a query's text to its answer.

use std::path::Path;
use std::time::{Duration, Instant};

use lexmap::{FieldKind, Hit, Query, Reader, SearchOptions, Synonyms, TfIdf};

use super::args::{Args, Scorer};
use crate::commands::filter::find_field;
use crate::commands::open;
use crate::failure::{Failure, Result};
use crate::input;
use crate::output::{Safe, count, quoted, some_of, warn, width};
use crate::tfidf::weighting::{Idf, WeightingArgs};

pub struct Searcher<'a> {
    pub args: &'a Args,
    pub reader: Reader,
    pub options: SearchOptions,
    tfidf: Option<TfIdf>,
    filter: Option<Query>,
    synonyms: Option<Synonyms>,
}

pub struct Answer {
    pub query: Query,
    /// From the query's text to the hits with their ids.
    pub took: Duration,
    pub found: Found,
}

pub enum Found {
    Hits(Vec<Hit>),
    Total(u64),
}

impl<'a> Searcher<'a> {
    pub fn open(args: &'a Args) -> Result<Self> {
        let reader = open::pool(&args.index, &args.with)?;
        let synonyms = args.synonyms.as_ref();
        let synonyms = synonyms.map(|path| read_synonyms(path, args));
        Ok(Self {
            args,
            tfidf: tfidf(args, &reader)?,
            options: options(args, &reader)?,
            filter: args.filters.query(&reader)?,
            synonyms: synonyms.transpose()?,
            reader,
        })
    }

    pub fn answer(&self, text: &str) -> Result<Answer> {
        let start = Instant::now();
        let query = self.query(text)?;
        let timed = self.args.timeout.map(|milliseconds| {
            (self.options.clone()).deadline(start + Duration::from_millis(milliseconds.into()))
        });
        let options = timed.as_ref().unwrap_or(&self.options);
        let found = match &self.tfidf {
            _ if self.args.count => self.reader.count_with(&query, options).map(Found::Total),
            Some(tfidf) => tfidf.search(&query, options).map(Found::Hits),
            None => self.reader.search_with(&query, options).map(Found::Hits),
        };
        let took = start.elapsed();
        // A field that the index lacks is a syntax error that only the search can find.
        let found = found.map_err(|error| point_at(text, error))?;
        Ok(Answer { query, took, found })
    }

    fn query(&self, text: &str) -> Result<Query> {
        let args = self.args;
        let mut query = match &self.filter {
            Some(filter) if args.queries.is_none() && text.trim().is_empty() => {
                return Ok(filter.clone());
            }
            _ if args.syntax => Query::parse(text).map_err(|error| point_at(text, error))?,
            _ => Query::text(text),
        };
        if args.all {
            query = query.all_words();
        }
        if args.prefix {
            query = query.as_you_type();
        }
        if args.fuzzy {
            query = query.with_typos();
        }
        if let Some(synonyms) = &self.synonyms {
            query = query.synonyms(synonyms);
        }
        if let Some(filter) = &self.filter {
            query = query.filter(filter);
        }
        Ok(query)
    }
}

fn read_synonyms(path: &Path, args: &Args) -> Result<Synonyms> {
    let text = input::read_to_string(path, args.input.encoding)?;
    let is_lone = |line: &str| {
        let is_remark = line.trim_start().starts_with('#');
        !is_remark && line.contains(char::is_alphanumeric) && Synonyms::parse(line).is_empty()
    };
    let mut lone = (1..).zip(text.lines()).filter(|(_, line)| is_lone(line));
    if let Some((number, line)) = lone.next() {
        let (path, line) = (path.display(), quoted(line));
        let lines = count(1 + lone.count() as u64, "such line");
        warn(format!(
            "{path}, line {number}: {line} has no synonym ({lines}); put commas between them"
        ));
    }
    let synonyms = Synonyms::parse(&text);
    if synonyms.is_empty() {
        warn(format!("{} has no synonyms", path.display()));
    }
    Ok(synonyms)
}

/// The handle for `--scorer tfidf`. It refuses the flags of the scorer that is not in use.
fn tfidf(args: &Args, reader: &Reader) -> Result<Option<TfIdf>> {
    let ranking = &args.ranking;
    if let Scorer::Bm25 = ranking.scorer {
        let mut others = ranking.weighting.clone();
        others
            .idf
            .take_if(|idf| matches!(idf, Idf::Positive | Idf::Robertson));
        return match others == WeightingArgs::default() {
            true => Ok(None),
            false => Err(Failure::usage(
                "the weighting flags need --scorer tfidf; bm25 takes only --idf positive or robertson",
            )),
        };
    }
    if ranking.k1.is_some() || ranking.b.is_some() || !ranking.weight.is_empty() || args.explain {
        return Err(
            Failure::usage("--k1, --b, --weight and --explain go with --scorer bm25")
                .hint("`lexmap vectors INDEX ID` prints the weights that tfidf adds up"),
        );
    }
    Ok(Some(reader.tfidf(ranking.weighting.weighting()?)?))
}

fn options(args: &Args, reader: &Reader) -> Result<SearchOptions> {
    let ranking = &args.ranking;
    let mut options = SearchOptions::new().limit(args.k).offset(args.offset);
    if let Some(k1) = ranking.k1 {
        options = options.k1(k1);
    }
    if let Some(b) = ranking.b {
        options = options.b(b);
    }
    if let Some(Idf::Robertson) = ranking.weighting.idf {
        options = options.idf(lexmap::Bm25Idf::Robertson);
    }
    for (field, weight) in &ranking.weight {
        let Some((name, FieldKind::Text)) = find_field(reader, field) else {
            let texts = reader.fields().filter(|(_, kind)| *kind == FieldKind::Text);
            let names = some_of(texts.map(|(name, _)| name));
            return Err(
                Failure::new(format!("--weight: the index has no text field \"{field}\""))
                    .hint(format!("its text fields are: {names}")),
            );
        };
        options = options.weight(name, *weight);
    }
    Ok(options)
}

/// Adds the text around a syntax error, with a caret under its place.
fn point_at(text: &str, error: lexmap::Error) -> Failure {
    const CONTEXT: usize = 36;
    let Some((before, after)) = error.offset().and_then(|at| text.split_at_checked(at)) else {
        return error.into();
    };
    let before = &before[before.ceil_char_boundary(before.len().saturating_sub(CONTEXT))..];
    let after = &after[..after.floor_char_boundary(CONTEXT)];
    let indent = Safe(before).to_string().chars().map(width).sum();
    Failure::from(error)
        .hint(format!("{before}{after}"))
        .hint(format!("{:indent$}^", ""))
}
