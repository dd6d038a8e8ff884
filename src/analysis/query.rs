//! A query's text as a list of words, one for each position.
//!
//! Nothing here is stored, so these rules may improve without a new version.

use std::borrow::Cow;
use std::ops::Range;

use super::cjk::{self, is_cjk};
use super::class::{is_lower_case, is_upper_case};
use super::language::RUSSIAN;
use super::{Analyzer, compound, russian};
use crate::cancel::Cancellation;
use crate::error::Result;

/// A word takes up to a few microseconds.
const TOKENS_PER_CHECK: u32 = 128;

/// How much a query needs a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Importance {
    Required,
    /// A CJK character that may be a particle. Its bigrams score, and a match does not need it.
    Optional,
    Stop,
}

/// What becomes of a text's stop words.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum StopWords {
    Dropped,
    /// Negations and the like are kept.
    DroppedUnlessDecisive,
    Kept,
    /// Even a CJK particle is required.
    KeptWithParticles,
}

#[derive(Debug)]
pub(crate) struct QueryWord<'a> {
    pub spelling: Cow<'a, str>,
    pub range: Range<usize>,
    pub term: String,
    /// Other terms that documents may have for the word.
    pub variants: Vec<String>,
    /// The terms of two or more parts that together stand for it: those of `HttpServer`.
    pub parts: Vec<String>,
    /// The term of the bigram that this character makes with the next.
    pub bigram: Option<String>,
    pub is_cjk: bool,
    /// Punctuation ties it to the next word, as in `check-in`, `AT&T` or `10.0.0.1`.
    pub is_joined: bool,
    pub importance: Importance,
}

impl Analyzer {
    /// At least one word is required.
    pub(crate) fn query_words<'a>(
        &self,
        text: &'a str,
        stop_words: StopWords,
        cancellation: &Cancellation,
    ) -> Result<Vec<QueryWord<'a>>> {
        let mut words = Vec::<QueryWord>::with_capacity((text.len() / 4).min(64));
        let drops_stop_words = matches!(
            stop_words,
            StopWords::Dropped | StopWords::DroppedUnlessDecisive
        );
        let mut decisive = Vec::new();
        let mut ends_stop_bigram = false;
        for (number, token) in (1..).zip(self.raw_tokens(text)) {
            if number % TOKENS_PER_CHECK == 0 {
                cancellation.check()?;
            }
            let mut term = self.fold(&token.spelling);
            let is_stop = drops_stop_words && self.is_dropped_from_queries(&term);
            if let Some(first) = words.last_mut().filter(|_| token.is_bigram) {
                self.finish_term(&mut term);
                first.bigram = Some(term);
                if is_stop {
                    first.importance = Importance::Stop;
                }
                ends_stop_bigram = is_stop;
                continue;
            }
            if is_stop && stop_words == StopWords::DroppedUnlessDecisive && self.is_decisive(&term)
            {
                decisive.push(words.len());
            }
            let is_stop = is_stop | std::mem::take(&mut ends_stop_bigram);
            let mut word = QueryWord {
                is_cjk: self.is_standard() && is_cjk(&token.spelling),
                spelling: token.spelling,
                range: token.range,
                term,
                variants: Vec::new(),
                parts: Vec::new(),
                bigram: None,
                is_joined: false,
                importance: if is_stop {
                    Importance::Stop
                } else {
                    Importance::Required
                },
            };
            self.stem_query_word(&mut word);
            words.push(word);
        }
        if self.is_standard() {
            keep_joined_words(text, &mut words);
            keep_capitals(text, &mut words);
            let drops_questions = drops_stop_words && self.stop_words().is_none();
            let is_question = excuse_particles(&mut words, drops_questions);
            let is_question =
                is_question || text.trim_end().ends_with(['?', '？', '吗', '嗎', '呢']);
            if drops_questions && is_question && stop_words == StopWords::DroppedUnlessDecisive {
                for_each_run(&mut words, cjk::adverbs_in_run);
            }
        }
        if stop_words == StopWords::KeptWithParticles
            || (words.iter()).all(|word| word.importance != Importance::Required)
        {
            words
                .iter_mut()
                .for_each(|word| word.importance = Importance::Required);
        }
        for at in decisive {
            words[at].importance = Importance::Required;
        }
        Ok(words)
    }

    /// Turns the word's folded form, which `word.term` holds, into all its terms.
    fn stem_query_word(&self, word: &mut QueryWord) {
        if self.version() < 2 || word.is_cjk {
            return self.finish_term(&mut word.term);
        }
        if !word.term.is_ascii()
            && self
                .stemmer_of(&word.term)
                .is_some_and(|language| language.is(&RUSSIAN))
        {
            word.variants = russian::other_stems(&word.term);
        }
        self.finish_term(&mut word.term);
        word.variants.extend(self.unaccented_term(&word.spelling));
        let core = &word.spelling[self.core(&word.spelling)];
        let parts = compound::parts(core);
        if parts.are_whole {
            word.parts.extend(
                parts
                    .ranges
                    .into_iter()
                    .map(|part| self.term_of(&core[part])),
            );
            if word.parts.len() == 1 {
                word.variants.append(&mut word.parts);
            }
        }
        word.variants.retain(|variant| *variant != word.term);
        word.variants.sort_unstable();
        word.variants.dedup();
    }

    /// The term of two words that a dash joins, as some would write them: `wifi` for `wi-fi`.
    pub(crate) fn closed_compound(&self, text: &str, words: &[QueryWord]) -> Option<String> {
        let [first, second] = words else { return None };
        let are_letters = words
            .iter()
            .all(|word| word.spelling.chars().all(char::is_alphabetic));
        (are_letters && is_dash(&text[first.range.end..second.range.start]))
            .then(|| self.closed_up(first, second))
    }
}

/// Whether joined words are prose, such as `check-in`, and not a code or an address.
pub(crate) fn is_compound(text: &str, joined: &[QueryWord]) -> bool {
    let mut joints = joined
        .windows(2)
        .map(|two| &text[two[0].range.end..two[1].range.start]);
    let spellings = || joined.iter().map(|word| &word.spelling);
    joints.all(|joint| is_dash(joint) || matches!(joint, "/" | "."))
        && spellings().any(|spelling| spelling.contains(is_lower_case))
        && !spellings().any(|spelling| spelling.contains(char::is_numeric))
}

/// Word processors and input methods have dashes of their own.
pub(super) fn is_dash(text: &str) -> bool {
    matches!(text, "-" | "\u{2010}" | "\u{2011}" | "–" | "−" | "－")
}

/// The parts of a name, a code or an address are often common words, and none is a stop word.
fn keep_joined_words(text: &str, words: &mut [QueryWord]) {
    for at in 1..words.len() {
        let [first, second] = &mut words[at - 1..=at] else {
            continue;
        };
        if first.is_cjk || second.is_cjk {
            continue;
        }
        first.is_joined = match &text[first.range.end..second.range.start] {
            "" => first.term.ends_with(['+', '#']) || second.term.starts_with('.'),
            "_" | "__" | "::" | "." | "/" | ":" | "&" | "@" | "+" => true,
            "," => [&first.term, &second.term]
                .iter()
                .all(|term| term.bytes().all(|byte| byte.is_ascii_digit())),
            between => is_dash(between),
        };
        if first.is_joined {
            first.importance = Importance::Required;
            second.importance = Importance::Required;
        }
    }
}

/// A capital makes a name of a stop word, as in "vitamin D" or "IT support", unless it is only the
/// start of a sentence or the whole text is in capitals.
fn keep_capitals(text: &str, words: &mut [QueryWord]) {
    if !text.contains(is_upper_case)
        || !text.contains(is_lower_case) && words.iter().all(|word| !word.is_cjk)
    {
        return;
    }
    let mut previous: Option<(usize, Importance)> = None;
    for word in words {
        let starts_sentence = previous.is_none_or(|(end, _)| {
            text[end.min(word.range.start)..word.range.start]
                .contains(['.', '?', '!', '\n', '。', '？', '！'])
        });
        let follows_stop_word = previous.is_some_and(|(_, before)| before == Importance::Stop);
        previous = Some((word.range.end, word.importance));
        let is_name = match &*word.spelling {
            // The pronoun always has its capital: "how do I", but "type I".
            "I" => !starts_sentence && !follows_stop_word,
            spelling if spelling.starts_with("I'") || spelling.starts_with("I’") => false,
            spelling => spelling
                .chars()
                .skip(usize::from(starts_sentence))
                .any(is_upper_case),
        };
        if is_name {
            word.importance = Importance::Required;
        }
    }
}

/// Says whether the words have a question word.
fn excuse_particles(words: &mut [QueryWord], drops_questions: bool) -> bool {
    for_each_run(words, |run| cjk::importance_in_run(run, drops_questions));
    (words.iter()).any(|word| word.is_cjk && word.importance == Importance::Stop)
}

/// Makes each CJK character no more important than `judge` finds it in its run.
fn for_each_run(words: &mut [QueryWord], judge: impl Fn(&[char]) -> Vec<Importance>) {
    for run in words.chunk_by_mut(|word, _| word.bigram.is_some()) {
        if !run[0].is_cjk {
            continue;
        }
        // Not the terms, in which the two kana are one and version 1 keeps Traditional characters.
        let characters = run.iter().filter_map(|word| word.spelling.chars().next());
        let characters: Vec<char> = characters.map(cjk::simplified).collect();
        for (word, found) in run.iter_mut().zip(judge(&characters)) {
            word.importance = word.importance.max(found);
        }
    }
}
