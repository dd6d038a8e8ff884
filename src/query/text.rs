//! Plans the text of one leaf of a query.

use std::collections::BTreeSet;
use std::mem;

use super::expand::{self, MAX_EDITS, Reach};
use super::phrases;
use super::plan::{Boolean, Phrase, Plan, Rest, Vocabulary, Words};
use super::planner::{Planner, Scope};
use super::synonyms::Table;
use super::tree::{Form, Role};
use crate::analysis::{self, Importance, QueryWord, StopWords};
use crate::error::{Error, Result};

/// `with_typos` applies to this many words of a query, so that a pasted page stays quick.
const MAX_CORRECTED: usize = 32;

/// A CJK word of two characters is three terms. Beside words of another script, which are one term
/// each, each of the three counts a third.
const CJK_TERM_WEIGHT: f32 = 1.0 / 3.0;

/// A bigram with a particle in it is seldom a word, and must not outweigh one.
const PARTICLE_BIGRAM_WEIGHT: f32 = 0.5;

/// An ordinary hyphenated word scores by its parts and again as a whole. Each counts half, so that it
/// weighs no more than the same words without the hyphen. A code is meant to weigh more.
const COMPOUND_WEIGHT: f32 = 0.5;

/// Under "all words", a run of CJK characters needs one of this many bigrams in a row. Where its
/// words end is unknown, and a bigram that spans two of them need not be in a document with both.
const BIGRAM_WINDOW: usize = 3;

/// One leaf's text, with what applies to all its words.
#[derive(Clone, Copy)]
struct Leaf<'a> {
    text: &'a str,
    scope: Scope<'a>,
    synonyms: Option<&'a Table>,
}

impl<V: Vocabulary> Planner<'_, V> {
    /// `None` if the text has no words.
    pub fn text(&mut self, text: &str, form: Form, mut scope: Scope) -> Result<Option<Plan>> {
        match form {
            Form::Wildcard => return self.wildcard(text, 0, scope),
            Form::WildPhrase { slop } => return self.wild_phrase(text, slop, scope),
            _ => {}
        }
        let cancellation = self.vocabulary.cancellation();
        let stop_words = match form {
            _ if scope.needs_every_word() => StopWords::KeptWithParticles,
            Form::Plain if scope.needs_all_words() => StopWords::DroppedUnlessDecisive,
            Form::Plain => StopWords::Dropped,
            _ => StopWords::Kept,
        };
        let mut words = (self.analyzer).query_words(text, stop_words, cancellation)?;
        let Some(last) = words.last() else {
            // To pass over what the user meant to require would widen a delete.
            return Ok(scope.needs_every_word().then(Plan::nothing));
        };
        scope.as_you_type &= last.range.end == text.len();
        let synonyms = scope
            .synonyms
            .map(|all| all.table(self.analyzer, cancellation));
        let synonyms = synonyms.transpose()?;
        let leaf = Leaf {
            text,
            scope,
            synonyms: synonyms.as_deref(),
        };
        let completions = leaf.completions(last);
        let plan = match form {
            Form::Plain | Form::Bare => self.separately(&mut words, &leaf)?,
            Form::Operand => match leaf.synonyms_at(&words) {
                Some((length, group)) if length == words.len() => {
                    self.group(&words, group, &leaf)?
                }
                _ if words.len() == 1 => {
                    let mut others = self.respellings(text, &words, scope)?;
                    others.around(0, self.word(&mut words[0], &leaf)?)
                }
                _ => {
                    let plan = self.phrase(&words, 0, completions, scope)?;
                    self.with_respellings(plan, text, &words, scope)?
                }
            },
            Form::Phrase { slop } => self.phrase(&words, slop, completions, scope)?,
            Form::Prefix | Form::Wildcard | Form::WildPhrase { .. } => match &words[..] {
                [word] if !word.is_cjk => {
                    let reach = Reach {
                        completions: expand::PREFIX_TERMS,
                        edits: 0,
                    };
                    self.widened(word, Vec::new(), reach, &leaf)?
                }
                _ => self.phrase(&words, 0, expand::PREFIX_TERMS, scope)?,
            },
            Form::Fuzzy { edits } => self.fuzzy(&words, edits, &leaf)?,
        };
        Ok(Some(plan))
    }

    /// Each word, run of CJK characters or synonym as a clause of its own.
    fn separately(&mut self, words: &mut [QueryWord], leaf: &Leaf) -> Result<Plan> {
        let mut boolean = Boolean::default();
        let role = leaf.scope.role_of_a_word();
        let mut others = self.respellings(leaf.text, words, leaf.scope)?;
        let mut compounds = Vec::new();
        for joined in words
            .chunk_by(|word, _| word.is_joined)
            .filter(|joined| joined.len() > 1)
        {
            let mut scope = leaf.scope;
            if analysis::is_compound(leaf.text, joined) {
                scope.boost *= COMPOUND_WEIGHT;
                compounds.push(joined[0].range.start..joined[joined.len() - 1].range.end);
            }
            // To delete by 10.0.0.1 must spare 10.0.1.0.
            let role = if scope.needs_every_word() {
                role
            } else {
                Role::Should
            };
            boolean.add(role, self.whole(joined, leaf.text, scope)?);
        }
        let is_mixed =
            (words.iter()).any(|word| !word.is_cjk && word.importance == Importance::Required);
        let mut at = 0;
        while let Some(word) = words.get(at) {
            let mut end = at + 1;
            if let Some((length, group)) = leaf.synonyms_at(&words[at..]) {
                end = at + length;
                let plan = others.around(at, self.group(&words[at..end], group, leaf)?);
                self.count_as_word(&words[at..end], &plan);
                boolean.add(role, plan);
            } else if word.importance == Importance::Stop {
                // "the" may be the start of "theory", but must not be needed if it is not.
                if leaf.completions(word) > 0 {
                    boolean.add(Role::Should, self.word(&mut words[at], leaf)?);
                }
            } else if word.is_cjk {
                while words[end - 1].bigram.is_some()
                    && words
                        .get(end)
                        .is_some_and(|next| next.importance != Importance::Stop)
                    && leaf.synonyms_at(&words[end..]).is_none()
                {
                    end += 1;
                }
                let mut scope = leaf.scope;
                if is_mixed && end - at > 1 {
                    scope.boost *= CJK_TERM_WEIGHT;
                }
                self.characters(&words[at..end], scope, &mut boolean)?;
            } else {
                let mut leaf = *leaf;
                let next = compounds.partition_point(|compound| compound.end <= word.range.start);
                if compounds
                    .get(next)
                    .is_some_and(|compound| compound.contains(&word.range.start))
                {
                    leaf.scope.boost *= COMPOUND_WEIGHT;
                }
                let name = self.counted.as_ref().map(|_| word.term.clone());
                let plan = others.around(at, self.word(&mut words[at], &leaf)?);
                if let Some((counted, name)) = self.counted.as_mut().zip(name) {
                    counted.add(name, &plan);
                }
                boolean.add(role, plan);
            }
            at = end;
        }
        Ok(boolean.finish())
    }

    /// Notes that `plan` is one of the words of which some are required.
    fn count_as_word(&mut self, words: &[QueryWord], plan: &Plan) {
        if let Some(counted) = &mut self.counted {
            counted.add(words.iter().map(|word| &*word.term).collect(), plan);
        }
    }

    /// Words that are written as one earn more where a document has them so.
    fn whole(&mut self, joined: &[QueryWord], text: &str, scope: Scope) -> Result<Plan> {
        let mut members = vec![phrases::phrase(joined, 0)];
        members.extend((self.analyzer.closed_compound(text, joined)).map(Phrase::term));
        self.clause(vec![members], scope)
    }

    /// A run of CJK characters scores by each required character and each bigram.
    fn characters(&mut self, run: &[QueryWord], scope: Scope, boolean: &mut Boolean) -> Result<()> {
        let is_required = |word: &QueryWord| word.importance == Importance::Required;
        for word in run.iter().filter(|word| is_required(word)) {
            let plan = self.term(word.term.clone(), scope)?;
            self.count_as_word(std::slice::from_ref(word), &plan);
            boolean.add(scope.role_of_a_word(), plan);
        }
        for stretch in run
            .split(|word| !is_required(word))
            .filter(|_| scope.needs_all_words())
        {
            let bigrams: Vec<_> = phrases::bigrams(stretch).collect();
            for window in bigrams.windows(bigrams.len().clamp(1, BIGRAM_WINDOW)) {
                let mut any = Boolean::default();
                for &bigram in window {
                    any.add(Role::Should, self.term(bigram.clone(), scope)?);
                }
                boolean.add(Role::Filter, any.finish());
            }
        }
        for two in run.windows(2) {
            let mut scope = scope;
            if !two.iter().all(is_required) {
                scope.boost *= PARTICLE_BIGRAM_WEIGHT;
            }
            if let Some(bigram) = &two[0].bigram {
                boolean.add(Role::Should, self.term(bigram.clone(), scope)?);
            }
        }
        Ok(())
    }

    /// May take the word's term.
    fn word(&mut self, word: &mut QueryWord, leaf: &Leaf) -> Result<Plan> {
        let reach = self.reach(word, leaf);
        if reach.is_none() && word.variants.is_empty() && word.parts.is_empty() {
            return self.term(mem::take(&mut word.term), leaf.scope);
        }
        self.widened(word, Vec::new(), reach, leaf)
    }

    /// The synonyms of `words`, above any completions and corrections.
    fn group(&mut self, words: &[QueryWord], synonyms: Vec<Phrase>, leaf: &Leaf) -> Result<Plan> {
        let [word] = words else {
            return self.clause(vec![synonyms], leaf.scope);
        };
        let reach = self.reach(word, leaf);
        self.widened(word, synonyms, reach, leaf)
    }

    /// A word's forms and `synonyms`, above its completions and corrections, each with its own.
    fn widened(
        &mut self,
        word: &QueryWord,
        synonyms: Vec<Phrase>,
        reach: Reach,
        leaf: &Leaf,
    ) -> Result<Plan> {
        let (expanded, mut rest) = self.expand(word, reach)?;
        let mut own = synonyms;
        own.extend(phrases::forms(word));
        let mut tiers = vec![own];
        for terms in expanded {
            let synonyms = (leaf.synonyms.iter())
                .flat_map(|table| terms.iter().flat_map(|term| table.of_term(term)));
            let synonyms: Vec<_> = synonyms.collect();
            tiers.push(
                terms
                    .into_iter()
                    .map(Phrase::term)
                    .chain(synonyms)
                    .collect(),
            );
        }
        if tiers.len() > 1 && !self.occurs(&tiers[0])? {
            tiers.remove(0);
        }
        let mut seen = BTreeSet::new();
        for tier in &mut tiers {
            tier.retain(|member| seen.insert(member.clone()));
        }
        tiers.retain(|tier| !tier.is_empty());
        if let Some(table) = leaf.synonyms.filter(|_| !rest.is_empty()) {
            for term in table.first_terms() {
                if rest.contains(term) && self.vocabulary.live_df(term)? > 0 {
                    rest.phrases.extend(table.of_term(term));
                }
            }
            rest.phrases.sort_unstable();
            rest.phrases.dedup();
        }
        Ok(self.clause(tiers, leaf.scope)?.with_rest(rest))
    }

    /// Whether live documents have all the terms of one of `members`. The first tier sets the idf,
    /// so one that matches nothing must give way.
    fn occurs(&self, members: &[Phrase]) -> Result<bool> {
        for member in members {
            let mut has_all = true;
            for (_, term) in &member.terms {
                has_all = has_all && self.vocabulary.live_df(term)? > 0;
            }
            if has_all {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// A phrase whose last word has up to `completions` other endings.
    pub fn phrase(
        &mut self,
        words: &[QueryWord],
        slop: u32,
        completions: usize,
        scope: Scope,
    ) -> Result<Plan> {
        let phrase = phrases::phrase(words, slop);
        let Some(last) = words.last().filter(|word| completions > 0 && !word.is_cjk) else {
            return self.clause(vec![vec![phrase]], scope);
        };
        let (mut endings, mut rest) = self.expand(
            last,
            Reach {
                completions,
                edits: 0,
            },
        )?;
        if endings.is_empty() || self.vocabulary.live_df(&last.term)? > 0 {
            endings.insert(0, vec![last.term.clone()]);
        }
        // Counted before the copies are made.
        let copies: usize = endings.iter().map(Vec::len).sum();
        self.count(copies * phrase.terms.len())?;
        let ending_in = |term| phrase.ending_in(term);
        let tiers = endings
            .into_iter()
            .map(|terms| terms.into_iter().map(ending_in).collect());
        let plan = scope.clause(tiers.collect());
        rest.phrase = Some(phrase);
        Ok(plan.with_rest(rest))
    }

    /// Every word must match, each within `edits`.
    fn fuzzy(&mut self, words: &[QueryWord], edits: Option<u32>, leaf: &Leaf) -> Result<Plan> {
        if let Some(edits) = edits.filter(|&edits| edits > MAX_EDITS) {
            let message = format!("a fuzzy query takes 0, 1 or 2 edits, not {edits}");
            return Err(Error::invalid(message));
        }
        let mut boolean = Boolean::default();
        for run in words.chunk_by(|word, _| word.bigram.is_some()) {
            let plan = match run {
                [word] if !word.is_cjk => {
                    let edits =
                        edits.unwrap_or_else(|| expand::usual_edits(self.analyzer, &word.spelling));
                    let synonyms = leaf.synonyms_at(run).map(|(_, group)| group);
                    self.widened(
                        word,
                        synonyms.unwrap_or_default(),
                        Reach {
                            completions: 0,
                            edits,
                        },
                        leaf,
                    )?
                }
                _ => self.phrase(run, 0, 0, leaf.scope)?,
            };
            boolean.add(Role::Must, plan);
        }
        Ok(boolean.finish())
    }

    fn reach(&mut self, word: &QueryWord, leaf: &Leaf) -> Reach {
        let mut edits = 0;
        let is_correctable = !word.is_cjk && word.importance == Importance::Required;
        if leaf.scope.typos && is_correctable && self.corrected < MAX_CORRECTED {
            edits = expand::usual_edits(self.analyzer, &word.spelling);
            self.corrected += usize::from(edits > 0);
        }
        Reach {
            completions: leaf.completions(word),
            edits,
        }
    }

    fn term(&mut self, term: String, scope: Scope) -> Result<Plan> {
        self.clause(vec![vec![Phrase::term(term)]], scope)
    }

    pub fn clause(&mut self, tiers: Vec<Vec<Phrase>>, scope: Scope) -> Result<Plan> {
        let members = tiers.iter().flatten();
        self.count(members.map(|member| member.terms.len()).sum())?;
        Ok(scope.clause(tiers))
    }
}

impl Leaf<'_> {
    fn synonyms_at(&self, words: &[QueryWord]) -> Option<(usize, Vec<Phrase>)> {
        self.synonyms?.longest_at(words)
    }

    /// How many completions `word` may have because it is still being typed.
    fn completions(&self, word: &QueryWord) -> usize {
        let is_unfinished =
            self.scope.as_you_type && !word.is_cjk && word.range.end == self.text.len();
        if is_unfinished {
            expand::TYPED_TERMS
        } else {
            0
        }
    }
}

impl Plan {
    pub(super) fn with_rest(mut self, rest: Rest) -> Self {
        if let Self::Words(words) = &mut self {
            words.rest = (!rest.is_empty()).then(|| rest.into());
        }
        self
    }
}

impl Scope<'_> {
    fn clause(&self, tiers: Vec<Vec<Phrase>>) -> Plan {
        Plan::Words(Words {
            tiers,
            rest: None,
            field: self.field.map(|field| field.name.clone()),
            boost: self.boost,
        })
    }
}
