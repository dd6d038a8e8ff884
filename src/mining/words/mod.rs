//! Words as a reader knows them, where the index has stems, characters and bigrams.

mod describe;
mod keywords;
mod sentences;
mod summary;

use std::collections::{BTreeMap, HashMap};

use super::Space;

/// A readable word, and how much it tells of a text, a cluster or a class. It has nothing to do
/// with keyword fields.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Keyword {
    pub(super) word: String,
    pub(super) weight: f32,
}

impl Keyword {
    /// The commonest spelling in the text, in lower case unless the analyzer keeps case.
    pub fn word(&self) -> &str {
        &self.word
    }

    /// Higher weights tell more.
    pub fn weight(&self) -> f32 {
        self.weight
    }
}

/// The distinct words of some texts, but for stop words.
struct WordCounts<'a> {
    space: &'a Space<'a>,
    words: Vec<Word>,
    by_terms: HashMap<Vec<String>, usize>,
    /// Each spelling met: its word unless it is left out, and its count.
    spellings: HashMap<String, (Option<usize>, u32)>,
}

struct Word {
    /// One, or each bigram of a CJK word of three or more characters.
    terms: Vec<String>,
    /// Its commonest spelling and its count, once [`WordCounts::finish`] has run.
    spelling: String,
    count: u32,
}

impl<'a> WordCounts<'a> {
    fn new(space: &'a Space<'a>) -> Self {
        Self {
            space,
            words: Vec::new(),
            by_terms: HashMap::new(),
            spellings: HashMap::new(),
        }
    }

    /// Counts the words of `text`, and gives the number of each in order; `None` for one left out.
    fn read(&mut self, text: &str, mut visit: impl FnMut(Option<usize>)) {
        let space = self.space;
        (space.analyzer).for_each_word(text, &space.cache.segmenter, &mut |word| {
            visit(self.count(word))
        });
    }

    fn count(&mut self, written: &str) -> Option<usize> {
        if let Some((word, count)) = self.spellings.get_mut(written) {
            *count = count.saturating_add(1);
            return *word;
        }
        let word = self.terms_of(written).map(|terms| {
            *self.by_terms.entry(terms).or_insert_with_key(|terms| {
                self.words.push(Word {
                    terms: terms.clone(),
                    spelling: String::new(),
                    count: 0,
                });
                self.words.len() - 1
            })
        });
        self.spellings.insert(written.to_owned(), (word, 1));
        word
    }

    fn terms_of(&self, written: &str) -> Option<Vec<String>> {
        let analyzer = self.space.analyzer;
        if analyzer.is_stop_word(written) || !analyzer.is_wordlike(written) {
            return None;
        }
        Some(analyzer.terms_of_word(written)).filter(|terms| !terms.is_empty())
    }

    /// The words, by the numbers that [`read`](Self::read) gave.
    fn finish(mut self) -> Vec<Word> {
        let mut shown = BTreeMap::<(usize, String), u32>::new();
        for (written, (word, count)) in self.spellings {
            let Some(word) = word else { continue };
            let spelling = self.space.analyzer.shown(&written);
            let total = shown.entry((word, spelling)).or_default();
            *total = total.saturating_add(count);
        }
        let mut most = vec![0; self.words.len()];
        for ((number, spelling), count) in shown {
            let word = &mut self.words[number];
            word.count = word.count.saturating_add(count);
            // Of spellings that tie, the shortest is likeliest to be the dictionary's.
            if count > most[number] || count == most[number] && spelling.len() < word.spelling.len()
            {
                (most[number], word.spelling) = (count, spelling);
            }
        }
        self.words
    }
}

/// Keeps the `k` heaviest, in order; ties go by the words' bytes.
fn keep_best(keywords: &mut Vec<Keyword>, k: usize) {
    keywords.sort_by(|a, b| {
        b.weight
            .total_cmp(&a.weight)
            .then_with(|| a.word.cmp(&b.word))
    });
    keywords.truncate(k);
}
