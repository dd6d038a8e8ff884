//! Takes one document's score apart.

use super::batch::Batch;
use super::context::SegmentContext;
use super::scorer::{self, BooleanScorer, GroupScorer, NO_MIN_SCORE, Scorer};
use super::weight::{Node, Tree, WordsWeight};
use super::{DocAddress, Search};
use crate::error::{Error, Result};
use crate::query::plan::Phrase;
use crate::segment::DocId;

/// Why a document has its score.
#[derive(Clone, Debug, PartialEq)]
pub struct Explanation {
    score: f32,
    parts: Vec<ScorePart>,
}

/// What one word, phrase or group of alternatives adds to a score. A constant score or a boost by a
/// value is a part too, whose statistics are all 0.
#[derive(Clone, Debug, PartialEq)]
pub struct ScorePart {
    label: String,
    score: f32,
    idf: f32,
    df: u64,
    frequency: f32,
    length: f32,
    average_length: f32,
    boost: f32,
}

impl Explanation {
    /// Exactly the score that a search gives the document.
    pub fn score(&self) -> f32 {
        self.score
    }

    /// The parts of the query that the document holds. Their scores add up to the whole, but for
    /// rounding.
    pub fn parts(&self) -> &[ScorePart] {
        &self.parts
    }
}

impl ScorePart {
    /// A part with no statistics.
    fn bare(label: String, score: f32) -> Self {
        Self {
            label,
            score,
            idf: 0.0,
            df: 0,
            frequency: 0.0,
            length: 0.0,
            average_length: 0.0,
            boost: 1.0,
        }
    }

    /// The terms that the document holds, as the index stores them, for a person to read. It is `…`
    /// for a completion or a correction that matches without being scored.
    pub fn label(&self) -> &str {
        &self.label
    }

    /// What the part adds to the document's score, after any [decay](crate::SearchOptions::decay).
    pub fn score(&self) -> f32 {
        self.score
    }

    /// The inverse document frequency. A phrase has the sum of its words'.
    pub fn idf(&self) -> f32 {
        self.idf
    }

    /// The live documents that hold the term, or a phrase's rarest word.
    pub fn df(&self) -> u64 {
        self.df
    }

    /// Its occurrences in the document, each counted as its field's weight.
    pub fn frequency(&self) -> f32 {
        self.frequency
    }

    /// The document's words, each counted as its field's weight.
    pub fn length(&self) -> f32 {
        self.length
    }

    /// The mean of [`length`](Self::length) over the live documents.
    pub fn average_length(&self) -> f32 {
        self.average_length
    }

    /// The factor that the query puts on it. A word given twice has 2.
    pub fn boost(&self) -> f32 {
        self.boost
    }
}

impl Search<'_> {
    /// `None` if the document does not match.
    pub fn explain(&self, id: &str) -> Result<Option<Explanation>> {
        self.explain_at(self.corpus.find(id)?.ok_or_else(|| Error::unknown_id(id))?)
    }

    pub fn explain_at(&self, address: DocAddress) -> Result<Option<Explanation>> {
        if let Some(ranking) = &self.plans.ranking {
            let Some(score) = self.score_docs(&[Some(address)])?[0] else {
                return Ok(None);
            };
            let parts = ranking.parts(*self, &ranking.sides(*self, &[address])?)?;
            let parts = ["text", "vector"].into_iter().zip(parts.concat());
            let parts =
                parts.filter_map(|(label, part)| Some(ScorePart::bare(label.into(), part? as f32)));
            return Ok(Some(Explanation {
                score,
                parts: parts.collect(),
            }));
        }
        let weights = self.weights()?;
        let Some(weight) = weights
            .iter()
            .find(|weight| weight.has_segment(address.segment))
        else {
            return Ok(None);
        };
        let context = SegmentContext::new(weight, address.segment)?;
        let mut parts = Vec::new();
        let score = tree(&context, &weight.root, address.doc, &mut parts)?;
        let mut factor = [1.0];
        context.fade(&[address.doc], &mut factor)?;
        parts.iter_mut().for_each(|part| part.score *= factor[0]);
        Ok(score.map(|score| Explanation {
            score: score * factor[0],
            parts,
        }))
    }
}

fn score_of(scorer: &mut dyn Scorer, doc: DocId) -> Result<Option<f32>> {
    let mut batch = Batch::new();
    batch.extend(&[doc]);
    Ok((scorer.score(&mut batch, NO_MIN_SCORE)? != 0).then_some(batch.scores[0]))
}

fn tree<'a>(
    context: &'a SegmentContext<'a>,
    node: &'a Tree,
    doc: DocId,
    parts: &mut Vec<ScorePart>,
) -> Result<Option<f32>> {
    let score = BooleanScorer::open(context, node)?
        .map_or(Ok(None), |mut scorer| score_of(&mut scorer, doc))?;
    for (child, _) in node.scored.iter().filter(|_| score.is_some()) {
        match child {
            Node::Words(words) => parts.extend(part(context, words, doc)?),
            Node::Tree(child) => drop(tree(context, child, doc, parts)?),
            Node::Constant(..) => parts.extend(bonus(context, child, "constant".into(), doc)?),
            Node::ValueScore(field, _) => {
                parts.extend(bonus(context, child, format!("ln(1 + {field})"), doc)?);
            }
            Node::Condition(_) | Node::AtLeast(..) => {}
        }
    }
    Ok(score)
}

/// A part that comes from no words, and so has no statistics.
fn bonus<'a>(
    context: &'a SegmentContext<'a>,
    node: &'a Node,
    label: String,
    doc: DocId,
) -> Result<Option<ScorePart>> {
    let Some(mut scorer) = scorer::open(context, node)? else {
        return Ok(None);
    };
    Ok(score_of(&mut *scorer, doc)?.map(|score| ScorePart::bare(label, score)))
}

fn part<'a>(
    context: &'a SegmentContext<'a>,
    weight: &'a WordsWeight,
    doc: DocId,
) -> Result<Option<ScorePart>> {
    let Some(mut scorer) = GroupScorer::open(context, weight)? else {
        return Ok(None);
    };
    let Some(score) = score_of(&mut scorer, doc)? else {
        return Ok(None);
    };
    // The other members may be words of documents that the reader is not to see.
    let (members, frequency) = match scorer.best_tier(doc)? {
        Some((tier, frequency)) => (scorer::held_members(context, weight, tier, doc)?, frequency),
        None => (Vec::new(), 0.0),
    };
    Ok(Some(ScorePart {
        label: label(weight.words.field.as_deref(), &members),
        score,
        idf: weight.idf as f32,
        df: weight.df,
        frequency,
        length: context.weighted_length(doc, &mut Vec::new())?,
        average_length: context.weight.average_length as f32,
        boost: weight.boost as f32,
    }))
}

fn label(field: Option<&str>, members: &[&Phrase]) -> String {
    const SHOWN: usize = 5;
    let shown = members.iter().take(SHOWN).map(|phrase| {
        let terms: Vec<&str> = phrase.terms.iter().map(|(_, term)| &**term).collect();
        match (&terms[..], phrase.slop) {
            ([only], _) => (*only).to_owned(),
            (_, 0) => format!("\"{}\"", terms.join(" ")),
            (_, slop) => format!("\"{}\"~{slop}", terms.join(" ")),
        }
    });
    let shown: Vec<_> = shown
        .chain((members.len() > SHOWN || members.is_empty()).then(|| "…".to_owned()))
        .collect();
    field.map_or_else(String::new, |field| format!("{field}:")) + &shown.join("|")
}
