//! A substring or a regular expression, compiled, and its search of one value under a deadline.

use std::fmt;

use memchr::memmem::Finder;
use regex_automata::hybrid::dfa::DFA;
use regex_automata::nfa::thompson::{self, WhichCaptures};
use regex_automata::{Input, meta};
use regex_syntax::ParserBuilder;
use regex_syntax::hir::{Hir, HirKind};

use super::literals::{self, Branch};
use crate::cancel::Meter;
use crate::error::{Error, ErrorKind, Result};
use crate::limits;
use crate::once::Once;

/// A literal is looked for in this many bytes at a time.
const LITERAL_WINDOW: usize = 1 << 20;
/// At worst a search takes a step for each state of the expression at each byte. Where a value's bytes
/// times the expression's are more than this, it is searched in steps that can stop.
const MAX_UNCHECKED_WORK: usize = 1 << 30;
/// So many bytes are taken between two looks at the meter.
const STEP: usize = 64;

/// A pattern as it was given.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Source {
    pub text: String,
    pub is_regex: bool,
    pub ignores_case: bool,
    /// It must match within one line, whose ends are its `^` and `$`.
    pub by_line: bool,
}

pub(crate) struct Pattern {
    source: Source,
    hir: Hir,
    engine: Engine,
    /// What an index of substrings can tell of it. `None` if some match needs no literal.
    pub branches: Option<Vec<Branch>>,
}

enum Engine {
    Literal(Box<Finder<'static>>),
    Regex {
        regex: meta::Regex,
        bytes: usize,
        /// For long values. `None` if it cannot be built.
        stepped: Once<Option<DFA>>,
    },
}

impl Source {
    fn parse(&self) -> Result<Hir> {
        limits::check(self.text.len(), limits::QUERY_BYTES, "bytes in a pattern")?;
        if !self.is_regex && !self.ignores_case {
            return Ok(Hir::literal(self.text.as_bytes()));
        }
        // A class of a few bytes, such as `\w`, parses to kilobytes, before any limit on the compiler.
        limits::check(
            self.text.len(),
            limits::REGEX_BYTES,
            "bytes in a regular expression",
        )?;
        let escaped = (!self.is_regex).then(|| regex_syntax::escape(&self.text));
        let mut parser = ParserBuilder::new()
            .case_insensitive(self.ignores_case)
            .build();
        parser
            .parse(escaped.as_ref().unwrap_or(&self.text))
            .map_err(|error| {
                let (fault, span) = match &error {
                    regex_syntax::Error::Parse(error) => {
                        (error.kind().to_string(), Some(error.span()))
                    }
                    regex_syntax::Error::Translate(error) => {
                        (error.kind().to_string(), Some(error.span()))
                    }
                    other => (other.to_string(), None),
                };
                let at = span.map_or(0, |span| span.start.offset);
                Error::invalid(format!(
                    "the regular expression is malformed at byte {at}: {fault}"
                ))
            })
    }

    /// Whether it matches an empty string anywhere or at any word, and so nearly every value.
    pub fn matches_any_value(&self) -> bool {
        fn may_be_empty(hir: &Hir) -> bool {
            match hir.kind() {
                HirKind::Empty | HirKind::Look(_) => true,
                HirKind::Repetition(repeated) => repeated.min == 0 || may_be_empty(&repeated.sub),
                HirKind::Capture(group) => may_be_empty(&group.sub),
                HirKind::Alternation(branches) => branches.iter().any(may_be_empty),
                // `^$` is a real test, and `^.*$` as good as none.
                HirKind::Concat(parts) => {
                    let anchors = parts.iter().filter(|part| {
                        matches!(part.kind(), HirKind::Look(_))
                            && part.properties().look_set().contains_anchor()
                    });
                    let is_open = hir.properties().maximum_len().is_none();
                    parts.iter().all(may_be_empty)
                        && (anchors.count() < 2 || is_open && has_dot(parts))
                }
                HirKind::Literal(_) | HirKind::Class(_) => false,
            }
        }
        fn has_dot(parts: &[Hir]) -> bool {
            let dots = [
                regex_syntax::hir::Dot::AnyChar,
                regex_syntax::hir::Dot::AnyCharExceptLF,
            ]
            .map(Hir::dot);
            (parts.iter()).any(
                |part| matches!(part.kind(), HirKind::Repetition(any) if dots.contains(&any.sub)),
            )
        }
        self.parse().is_ok_and(|hir| may_be_empty(&hir))
    }
}

impl Pattern {
    pub fn new(source: &Source) -> Result<Self> {
        let hir = source.parse()?;
        let engine = match hir.kind() {
            HirKind::Literal(literal) => {
                Engine::Literal(Finder::new(&literal.0).into_owned().into())
            }
            _ => {
                let config = meta::Config::new()
                    .nfa_size_limit(Some(limits::REGEX_MEMORY))
                    .which_captures(WhichCaptures::Implicit);
                let regex = meta::Builder::new().configure(config).build_from_hir(&hir);
                let regex = regex.map_err(|_| {
                    let limit = limits::REGEX_MEMORY >> 20;
                    let message = format!(
                        "the regular expression is too large: it compiles to over {limit} MiB"
                    );
                    Error::new(ErrorKind::LimitExceeded, message)
                })?;
                Engine::Regex {
                    bytes: regex.memory_usage(),
                    regex,
                    stepped: Once::new(),
                }
            }
        };
        Ok(Self {
            source: source.clone(),
            branches: literals::branches(&hir, source.by_line),
            hir,
            engine,
        })
    }

    pub fn memory(&self) -> usize {
        match &self.engine {
            Engine::Literal(finder) => finder.needle().len(),
            Engine::Regex { bytes, .. } => *bytes,
        }
    }

    /// `value` is UTF-8.
    pub fn is_match(&self, value: &[u8], meter: &Meter) -> Result<bool> {
        if !self.source.by_line {
            return self.occurs_in(value, meter);
        }
        for line in lines(value) {
            if self.occurs_in(line, meter)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whatever the lines of `text`.
    pub fn occurs_in(&self, text: &[u8], meter: &Meter) -> Result<bool> {
        match &self.engine {
            Engine::Literal(finder) => {
                for start in (0..text.len()).step_by(LITERAL_WINDOW) {
                    let end = text
                        .len()
                        .min(start + LITERAL_WINDOW + finder.needle().len());
                    meter.spend(8 + (end - start) / 16)?;
                    if finder.find(&text[start..end]).is_some() {
                        return Ok(true);
                    }
                }
                Ok(false)
            }
            Engine::Regex {
                regex,
                bytes,
                stepped,
            } => {
                let work_of_a_byte = 1 + bytes / (64 << 10);
                if text.len().saturating_mul(*bytes) > MAX_UNCHECKED_WORK
                    && let Some(dfa) = stepped.get_or_init(|| lazy_dfa(&self.hir))
                    && let Some(found) =
                        search_in_steps(dfa, text, || meter.spend(STEP * work_of_a_byte))?
                {
                    return Ok(found);
                }
                meter.spend(text.len().saturating_mul(work_of_a_byte).saturating_add(16))?;
                Ok(regex.is_match(text))
            }
        }
    }
}

/// Without their line feeds. A final one starts no line.
pub(crate) fn lines(mut text: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let end = memchr::memchr(b'\n', text).unwrap_or(text.len());
        let line = (!text.is_empty()).then(|| &text[..end]);
        text = text.get(end + 1..).unwrap_or_default();
        line
    })
}

fn lazy_dfa(hir: &Hir) -> Option<DFA> {
    let config = thompson::Config::new().which_captures(WhichCaptures::None);
    let nfa = thompson::Compiler::new()
        .configure(config)
        .build_from_hir(hir)
        .ok()?;
    let config = DFA::config()
        .unicode_word_boundary(true)
        .skip_cache_capacity_check(true);
    DFA::builder().configure(config).build_from_nfa(nfa).ok()
}

/// `None` if the automaton gives up, as it does for a word boundary in text that is not ASCII.
fn search_in_steps(dfa: &DFA, text: &[u8], check: impl Fn() -> Result<()>) -> Result<Option<bool>> {
    let cache = &mut dfa.create_cache();
    let mut state = dfa.start_state_forward(cache, &Input::new(text)).ok();
    for some in text.chunks(STEP) {
        check()?;
        for &byte in some {
            state = state.and_then(|state| dfa.next_state(cache, state, byte).ok());
            match state.filter(|state| !state.is_quit()) {
                None => return Ok(None),
                Some(state) if state.is_match() || state.is_dead() => {
                    return Ok(Some(state.is_match()));
                }
                Some(_) => {}
            }
        }
    }
    let end = state.and_then(|state| dfa.next_eoi_state(cache, state).ok());
    Ok(end.map(|state| state.is_match()))
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.source == other.source
    }
}

impl fmt::Debug for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.source.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn regex(text: &str) -> Source {
        Source {
            text: text.to_owned(),
            is_regex: true,
            ..Source::default()
        }
    }

    #[test]
    fn a_search_in_steps_finds_what_the_whole_search_does() {
        let mut rng = fastrand::Rng::with_seed(1);
        for text in [
            "^a",
            "b$",
            r"(?-u:\b)ab(?-u:\b)",
            "a.*я$",
            "(?m)^b+$",
            "[^a]{3}",
            "",
            "(?s)a.b",
        ] {
            let hir = regex(text).parse().unwrap();
            let (dfa, whole) = (lazy_dfa(&hir).unwrap(), meta::Regex::new(text).unwrap());
            for _ in 0..100 {
                let value = String::from_iter(
                    (0..rng.usize(..9)).map(|_| ['a', 'b', 'я', ' ', '\n'][rng.usize(..5)]),
                );
                let found = search_in_steps(&dfa, value.as_bytes(), || Ok(())).unwrap();
                assert_eq!(found, Some(whole.is_match(&value)), "{text} in {value:?}");
            }
        }
    }

    #[test]
    fn a_pattern_that_tests_nothing_is_told_from_one_that_does() {
        let at_words = [r"\b", r"\b(a|)\b"];
        for text in ["", "a|", ".*", "^", "(a)?$", "^.*$", "(?s)^.*"]
            .into_iter()
            .chain(at_words)
        {
            assert!(regex(text).matches_any_value(), "{text}");
        }
        for text in ["a", "^$", r"^\s*$", r"\ba\b", ".", "a+|b"] {
            assert!(!regex(text).matches_any_value(), "{text}");
        }
    }
}
