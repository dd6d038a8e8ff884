//! `lexmap analyze`, and the flags that choose an analyzer.

use std::io::Write;
use std::ops::Range;
use std::path::PathBuf;

use encoding_rs::Encoding;
use lexmap::Analyzer;

use super::open;
use crate::failure::{Failure, Result, contradiction};
use crate::input;
use crate::output::{Out, Safe, Style, json_line, object};

#[derive(Clone, Copy, clap::ValueEnum)]
enum Kind {
    /// Words of any script, normalised and stemmed
    Standard,
    /// Lower-cased runs of letters and digits, with no stemming and no stop words
    Simple,
    /// Tokens as given, for text that is already cut up
    Whitespace,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Analysis")]
pub struct AnalyzerArgs {
    /// How text is cut into terms [default: standard]
    #[arg(long)]
    analyzer: Option<Kind>,
    /// The stemmer and stop words for this language's script, such as de [default: en and ru]
    #[arg(long, value_name = "CODE")]
    language: Option<String>,
    /// Stop words of your own, separated by white space or commas; # starts a comment
    #[arg(long, value_name = "FILE")]
    stop_words: Option<PathBuf>,
}

impl AnalyzerArgs {
    /// `encoding` is that of the stop words' file.
    pub fn analyzer(&self, encoding: Option<&'static Encoding>) -> Result<Analyzer> {
        self.applied_to(Analyzer::standard(), encoding)
    }

    /// `base` as the flags change it. `--analyzer` starts afresh.
    pub fn applied_to(
        &self,
        base: Analyzer,
        encoding: Option<&'static Encoding>,
    ) -> Result<Analyzer> {
        let mut analyzer = match self.analyzer {
            None => base,
            Some(Kind::Standard) => Analyzer::standard(),
            Some(Kind::Simple) => Analyzer::simple(),
            Some(Kind::Whitespace) => Analyzer::whitespace(),
        };
        if let Some(code) = &self.language {
            analyzer = analyzer.with_language(code).map_err(Failure::usage)?;
        }
        if let Some(path) = &self.stop_words {
            analyzer =
                analyzer.with_stop_words(stop_words(&input::read_to_string(path, encoding)?));
        }
        Ok(analyzer)
    }

    /// Refuses a flag whose part of `given`, the flags' own analyzer, differs from the index's.
    pub fn check(&self, given: &Analyzer, kept: &Analyzer) -> Result {
        let flag = if self.analyzer.is_some() && given.name() != kept.name() {
            format!("--analyzer {}", given.name())
        } else if let Some(code) = &self.language
            && given.language() != kept.language()
        {
            format!("--language {code}")
        } else if self.stop_words.is_some() && given.stop_words() != kept.stop_words() {
            return Err(contradiction(
                "--stop-words".into(),
                "other stop words".into(),
            ));
        } else {
            return Ok(());
        };
        Err(contradiction(
            flag,
            format!("the analyzer {}", describe(kept)),
        ))
    }
}

/// Published lists have comments after `#` or, as Snowball's do, after `|`.
fn stop_words(list: &str) -> impl Iterator<Item = &str> {
    let lines = list
        .lines()
        .filter_map(|line| line.split(['#', '|']).next());
    let is_separator = |c: char| c.is_whitespace() || ",;，、；\"[]".contains(c);
    lines.flat_map(move |line| line.split(is_separator))
}

pub fn describe(analyzer: &Analyzer) -> String {
    match analyzer.language() {
        Some(language) => format!("{} ({language})", analyzer.name()),
        None => analyzer.name().to_owned(),
    }
}

/// Only the standard analyzer has more than one version.
pub fn describe_with_version(analyzer: &Analyzer) -> String {
    if analyzer.newest().version() == 1 {
        return describe(analyzer);
    }
    format!("{}, version {}", describe(analyzer), analyzer.version())
}

/// Show the terms that a text is cut into
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  lexmap analyze 'Running 在北京'
  lexmap analyze Häuser --language de
  lexmap analyze INV-204 --index notes.lexmap --json")]
pub struct Args {
    /// The text to analyse
    #[arg(allow_negative_numbers = true)]
    text: String,
    /// Use this index's analyzer
    #[arg(long, conflicts_with_all = ["analyzer", "language", "stop_words"])]
    index: Option<PathBuf>,
    /// The encoding of the --stop-words file, if it has no byte-order mark [default: UTF-8]
    #[arg(long, value_name = "LABEL", value_parser = input::encoding, requires = "stop_words")]
    encoding: Option<&'static Encoding>,
    #[command(flatten)]
    analysis: AnalyzerArgs,
}

impl Args {
    pub fn run(self, out: &mut Out, json: bool) -> Result {
        let analyzer = match &self.index {
            Some(path) => open::index(path)?.analyzer().clone(),
            None => self.analysis.analyzer(self.encoding)?,
        };
        let tokens = analyzer.tokens(&self.text);
        if json {
            let tokens = tokens.map(|token| {
                let Range { start, end } = token.range();
                object!(term: token.term().to_owned(), start: start, end: end)
            });
            return Ok(json_line(out, &object!(tokens: Vec::from_iter(tokens)))?);
        }
        let style = Style::stdout();
        writeln!(out, "{}", style.faint("position  bytes      term"))?;
        for token in tokens {
            let bytes = format!("{:?}", token.range());
            let written = &self.text[token.range()];
            let term = style.strong(Safe(token.term()));
            write!(out, "{:>8}  {bytes:9}  {term}", token.position())?;
            if written != token.term() {
                write!(
                    out,
                    "  {}",
                    style.faint(format_args!("from {}", Safe(written)))
                )?;
            }
            writeln!(out)?;
        }
        Ok(())
    }
}
