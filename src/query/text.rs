//! Plans the text of one leaf of a query.

use std::mem;

use super::expand::{self, MAX_EDITS, Reach};
use super::plan::{Boolean, Phrase, Plan, Vocabulary, Words};
use super::planner::{Planner, Scope};
use super::tree::{Form, Role};
use super::words::{self, Word};
use crate::error::{Error, Result};

/// `with_typos` applies to this many words of a query, so that a pasted page stays quick.
const MAX_CORRECTED: usize = 32;

impl<V: Vocabulary> Planner<'_, V> {
    /// `None` if the text has no words.
    pub fn text(&mut self, text: &str, form: Form, mut scope: Scope) -> Result<Option<Plan>> {
        let mut words = words::cut(self.analyzer, text, form == Form::Plain);
        let Some(last) = words.last() else {
            return Ok(None);
        };
        scope.as_you_type &= last.range.end == text.len();
        let completions = scope.completions(last, text);
        let plan = match form {
            Form::Plain | Form::Bare => self.separately(text, &mut words, scope)?,
            Form::Operand => match self.synonyms_at(&words, scope) {
                Some((length, group)) if length == words.len() => {
                    self.group(text, &words, group, scope)?
                }
                _ if words.len() == 1 => self.word(text, &mut words[0], scope)?,
                _ => self.phrase(text, &words, 0, completions, scope)?,
            },
            Form::Phrase { slop } => self.phrase(text, &words, slop, completions, scope)?,
            Form::Prefix => self.phrase(text, &words, 0, expand::PREFIX_TERMS, scope)?,
            Form::Fuzzy { edits } => self.fuzzy(text, &words, edits, scope)?,
        };
        Ok(Some(plan))
    }

    /// Each word, run of characters or synonym as a clause of its own.
    fn separately(&mut self, text: &str, words: &mut [Word], scope: Scope) -> Result<Plan> {
        let mut boolean = Boolean::default();
        let role = scope.role_of_a_word();
        if self.analyzer.is_standard() {
            // The parts of a code are often common words, so it earns more where it stands whole.
            for code in words::codes(text, words) {
                let parts = &mut words[code];
                parts.iter_mut().for_each(|word| word.is_stop = false);
                let whole = self.phrase(text, parts, 0, 0, scope)?;
                boolean.add(Role::Should, whole);
            }
        }
        if words.iter().all(|word| word.is_stop) {
            words.iter_mut().for_each(|word| word.is_stop = false);
        }
        match scope.all_words {
            true => boolean.must.reserve(words.len()),
            false => boolean.should.reserve(words.len()),
        }
        let mut at = 0;
        while let Some(word) = words.get(at) {
            let mut end = at + 1;
            if let Some((length, group)) = self.synonyms_at(&words[at..], scope) {
                end = at + length;
                boolean.add(role, self.group(text, &words[at..end], group, scope)?);
            } else if word.is_stop {
                // "the" may be the start of "theory", but must not be needed if it is not.
                if scope.completions(word, text) > 0 {
                    boolean.add(Role::Should, self.word(text, &mut words[at], scope)?);
                }
            } else if word.is_character {
                while words[end - 1].pair.is_some()
                    && words.get(end).is_some_and(|next| !next.is_stop)
                    && self.synonyms_at(&words[end..], scope).is_none()
                {
                    end += 1;
                }
                self.characters(&words[at..end], words.len(), scope, &mut boolean)?;
            } else {
                boolean.add(role, self.word(text, &mut words[at], scope)?);
            }
            at = end;
        }
        Ok(boolean.finish())
    }

    /// A run of characters scores by each character and each pair.
    ///
    /// Where its words end is unknown, and a pair that spans two of them need not be in a document
    /// that has both. So "all words" needs every character, and one of any three pairs in a row.
    fn characters(
        &mut self,
        run: &[Word],
        words_in_text: usize,
        scope: Scope,
        boolean: &mut Boolean,
    ) -> Result<()> {
        for word in run {
            // People put these between the words of a query as they would a space.
            let is_link = words_in_text > 2 && matches!(&*word.term, "的" | "の");
            let role = match is_link && run.len() > 1 {
                true => Role::Should,
                false => scope.role_of_a_word(),
            };
            boolean.add(role, self.term(word.term.clone(), scope)?);
        }
        let mut pairs = Vec::new();
        for pair in words::pairs(run) {
            pairs.push(self.term(pair.clone(), scope)?);
        }
        if scope.all_words && !pairs.is_empty() {
            for window in pairs.windows(pairs.len().min(3)) {
                self.count(window.len())?;
                let any = Boolean {
                    should: window.to_vec(),
                    ..Boolean::default()
                };
                boolean.add(Role::Filter, any.finish());
            }
        }
        boolean.should.append(&mut pairs);
        Ok(())
    }

    /// Takes the word's term.
    fn word(&mut self, text: &str, word: &mut Word, scope: Scope) -> Result<Plan> {
        let reach = self.reach(text, word, scope);
        if reach.is_none() {
            return self.term(mem::take(&mut word.term), scope);
        }
        let tiers = self.expand(&text[word.range.clone()], reach)?;
        self.clause(tiers_of(tiers, Phrase::term), scope)
    }

    fn synonyms_at(&self, words: &[Word], scope: Scope) -> Option<(usize, Vec<Phrase>)> {
        scope.synonyms?.longest_at(self.analyzer, words)
    }

    /// The synonyms of `words`, above any completions and corrections.
    fn group(
        &mut self,
        text: &str,
        words: &[Word],
        all: Vec<Phrase>,
        scope: Scope,
    ) -> Result<Plan> {
        let mut tiers = Vec::new();
        if let [word] = words {
            let reach = self.reach(text, word, scope);
            tiers = tiers_of(self.expand(&text[word.range.clone()], reach)?, Phrase::term);
            for tier in &mut tiers {
                tier.retain(|member| all.binary_search(member).is_err());
            }
            tiers.retain(|tier| !tier.is_empty());
        }
        tiers.insert(0, all);
        self.clause(tiers, scope)
    }

    /// A phrase whose last word has up to `completions` other endings.
    fn phrase(
        &mut self,
        text: &str,
        words: &[Word],
        slop: u32,
        completions: usize,
        scope: Scope,
    ) -> Result<Plan> {
        let phrase = words::phrase(words, slop);
        let Some(last) = words.last().filter(|w| completions > 0 && !w.is_character) else {
            return self.clause(vec![vec![phrase]], scope);
        };
        let reach = Reach {
            completions,
            edits: 0,
        };
        let endings = self.expand(&text[last.range.clone()], reach)?;
        // Counted before the copies are made.
        let copies: usize = endings.iter().map(Vec::len).sum();
        self.count(copies * phrase.terms.len())?;
        let ending_in = |term| {
            let mut member = phrase.clone();
            if let Some((_, last)) = member.terms.last_mut() {
                *last = term;
            }
            member
        };
        Ok(scope.clause(tiers_of(endings, ending_in)))
    }

    /// Every word must match, each within `edits`.
    fn fuzzy(
        &mut self,
        text: &str,
        words: &[Word],
        edits: Option<u32>,
        scope: Scope,
    ) -> Result<Plan> {
        if let Some(edits) = edits.filter(|&edits| edits > MAX_EDITS) {
            let message = format!("a fuzzy query takes 0, 1 or 2 edits, not {edits}");
            return Err(Error::invalid(message));
        }
        let mut boolean = Boolean::default();
        for run in words.chunk_by(|word, _| word.pair.is_some()) {
            let plan = match run {
                [word] if !word.is_character => {
                    let raw = &text[word.range.clone()];
                    let reach = Reach {
                        completions: 0,
                        edits: edits.unwrap_or_else(|| self.usual_edits(raw)),
                    };
                    let tiers = self.expand(raw, reach)?;
                    self.clause(tiers_of(tiers, Phrase::term), scope)?
                }
                _ => self.phrase(text, run, 0, 0, scope)?,
            };
            boolean.add(Role::Must, plan);
        }
        Ok(boolean.finish())
    }

    fn reach(&mut self, text: &str, word: &Word, scope: Scope) -> Reach {
        let mut edits = 0;
        if scope.typos && !word.is_character && !word.is_stop && self.corrected < MAX_CORRECTED {
            edits = self.usual_edits(&text[word.range.clone()]);
            self.corrected += usize::from(edits > 0);
        }
        let completions = scope.completions(word, text);
        Reach { completions, edits }
    }

    fn term(&mut self, term: String, scope: Scope) -> Result<Plan> {
        self.clause(vec![vec![Phrase::term(term)]], scope)
    }

    fn clause(&mut self, tiers: Vec<Vec<Phrase>>, scope: Scope) -> Result<Plan> {
        self.count(
            tiers
                .iter()
                .flatten()
                .map(|member| member.terms.len())
                .sum(),
        )?;
        Ok(scope.clause(tiers))
    }
}

impl Scope<'_> {
    fn clause(&self, tiers: Vec<Vec<Phrase>>) -> Plan {
        Plan::Words(Words {
            tiers,
            field: self.field.map(|field| field.name.clone()),
            boost: self.boost,
        })
    }

    /// How many completions `word` may have because it is still being typed.
    fn completions(&self, word: &Word, text: &str) -> usize {
        match self.as_you_type && !word.is_character && word.range.end == text.len() {
            true => expand::TYPED_TERMS,
            false => 0,
        }
    }
}

fn tiers_of(terms: Vec<Vec<String>>, member: impl Fn(String) -> Phrase) -> Vec<Vec<Phrase>> {
    let tier = |terms: Vec<String>| terms.into_iter().map(&member).collect();
    terms.into_iter().map(tier).collect()
}
