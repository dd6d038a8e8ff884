//! The TF-IDF jobs that answer for one document or one text.

use std::path::PathBuf;

use super::Cancel;
use super::answer::{Answer, Weighted};
use crate::api::Reader;
use crate::error::{Error, Result};
use crate::mining::{Classifier, Prediction, Subject};
use crate::request::json::Members;
use crate::request::{Filter, Request, Response};

pub(super) const JOBS: [&str; 5] = ["keywords", "summarize", "vectors", "similar", "classify"];
const WEIGHTING: [&str; 8] = [
    "tf",
    "idf",
    "norm",
    "slope",
    "log_base",
    "min_df",
    "max_df",
    "max_features",
];
const FILTERS: [&str; 4] = ["filter", "filter_any", "has", "lacks"];

pub(super) fn run(
    job: &str,
    mut members: Members,
    reader: &Reader,
    cancel: Cancel,
) -> Result<Answer> {
    let (id, text) = (
        members.take::<String>("document")?,
        members.take::<String>("text")?,
    );
    let subject = match (&id, &text) {
        (Some(id), None) => Subject::Id(id),
        (None, Some(text)) => Subject::Text(text),
        _ => {
            return Err(Error::invalid(
                "give either a `document`, which is an id, or a `text`",
            ));
        }
    };
    let mut label = None;
    if job == "classify" {
        if let Some((model, text)) = members
            .take::<PathBuf>("model")?
            .map(|model| (model, text.as_deref()))
        {
            members.end()?;
            let text = text.ok_or_else(|| Error::invalid("a `model` classifies a `text`"))?;
            return Ok(verdict(&Classifier::open(model)?.classify(text)));
        }
        label = Some(members.require::<String>("label")?);
    }
    let k = members.take::<usize>("k")?;
    let is_known =
        |key: &str| WEIGHTING.contains(&key) || job == "similar" && FILTERS.contains(&key);
    let (known, unknown) = members.0.into_iter().partition(|(key, _)| is_known(key));
    Members(unknown).end()?;
    let request = Request {
        scorer: Some("tfidf".into()),
        ..Members(known).rest()?
    };
    let tfidf = reader.tfidf(request.weighting()?.unwrap_or_default())?;
    let tfidf = cancel
        .cloned()
        .into_iter()
        .fold(tfidf, |tfidf, flag| tfidf.cancel_flag(flag));
    Ok(match (job, label) {
        (_, Some(label)) => verdict(&tfidf.classify(subject, &label, k.unwrap_or(5))?),
        ("keywords", _) => {
            let keywords = tfidf.keywords(subject, k.unwrap_or(10))?;
            let keywords = keywords.iter().map(|keyword| Weighted {
                word: keyword.word().into(),
                weight: keyword.weight(),
            });
            Answer::Keywords {
                keywords: keywords.collect(),
            }
        }
        ("summarize", _) => Answer::Summary {
            sentences: tfidf.summarize(subject, k.unwrap_or(3))?,
        },
        ("vectors", _) => {
            let vector = tfidf.vector(subject)?;
            Answer::Vector {
                weights: vector
                    .iter()
                    .map(|(term, weight)| (term.into(), weight))
                    .collect(),
            }
        }
        _ => {
            let filter = Filter::all(request.filters()).query(reader)?;
            let hits = tfidf.similar_matching(subject, filter, k.unwrap_or(10))?;
            Answer::Search(Box::new(Response::of_hits(reader, hits)?))
        }
    })
}

fn verdict(prediction: &Prediction) -> Answer {
    Answer::Verdict {
        label: prediction.label().into(),
        score: prediction.score(),
    }
}
