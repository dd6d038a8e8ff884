//! TF-IDF the plain way, from the texts: every vector in full, and every pair compared.

use std::collections::BTreeMap;

use fastrand::Rng;
use lexmap::{Document, IdfForm, Norm, TfForm, Weighting};

pub type Weights = BTreeMap<String, f64>;

#[derive(Debug)]
pub struct Formula {
    tf: TfForm,
    idf: IdfForm,
    norm: Norm,
    slope: f64,
    base: f64,
    min_df: u64,
    max_df: f64,
    max_features: usize,
}

impl Formula {
    /// Any 36 numbers in a row give every pair of a tf and an idf.
    pub fn numbered(n: usize, random: &mut Rng) -> Self {
        use {IdfForm as I, TfForm as T};
        let selects = random.u32(..3) == 0;
        Self {
            tf: [
                T::Raw,
                T::Relative,
                T::Boolean,
                T::Log,
                T::Sublinear,
                T::Max,
            ][(n + n / 6) % 6],
            idf: [
                I::Smooth,
                I::Plain,
                I::Shifted,
                I::Robertson,
                I::Positive,
                I::None,
            ][n % 6],
            norm: [Norm::L2, Norm::None, Norm::Pivoted][random.usize(..3)],
            slope: random.f64(),
            base: [std::f64::consts::E, 2.0, 10.0][random.usize(..3)],
            min_df: if selects { random.u64(1..4) } else { 1 },
            max_df: if selects && random.bool() { 0.4 } else { 1.0 },
            max_features: if selects {
                random.usize(5..60)
            } else {
                usize::MAX
            },
        }
    }

    pub fn weighting(&self) -> Weighting {
        let weighting = Weighting::new()
            .tf(self.tf)
            .idf(self.idf)
            .norm(self.norm)
            .slope(self.slope);
        let weighting = weighting
            .log_base(self.base)
            .min_df(self.min_df)
            .max_df(self.max_df);
        match self.max_features {
            usize::MAX => weighting,
            most => weighting.max_features(most),
        }
    }

    fn idf(&self, df: f64, all: f64) -> f64 {
        match self.idf {
            IdfForm::Smooth => ((all + 1.0) / (df + 1.0)).log(self.base) + 1.0,
            IdfForm::Plain => (all / df).log(self.base),
            IdfForm::Shifted => (all / (1.0 + df)).log(self.base),
            IdfForm::Robertson => ((all - df + 0.5) / (df + 0.5)).log(self.base),
            IdfForm::Positive => (1.0 + (all - df + 0.5) / (df + 0.5)).log(self.base),
            _ => 1.0,
        }
    }

    fn tf(&self, count: f64, counts: &Weights) -> f64 {
        match self.tf {
            TfForm::Raw => count,
            TfForm::Relative => count / counts.values().sum::<f64>(),
            TfForm::Boolean => 1.0,
            TfForm::Log => (1.0 + count).log(self.base),
            TfForm::Sublinear => 1.0 + count.log(self.base),
            _ => count / counts.values().copied().fold(0.0, f64::max),
        }
    }

    fn idfs(&self, counts: &[Weights]) -> Weights {
        let (all, mut terms) = (counts.len() as f64, BTreeMap::<&str, (f64, f64)>::new());
        for (term, count) in counts.iter().flatten() {
            let (df, total) = terms.entry(term).or_default();
            *df += 1.0;
            *total += if self.tf == TfForm::Boolean {
                1.0
            } else {
                *count
            };
        }
        let mut terms: Vec<_> = terms.into_iter().collect();
        terms.retain(|(_, (df, _))| *df >= self.min_df as f64 && *df <= self.max_df * all);
        terms.sort_by(|(_, (_, a)), (_, (_, b))| b.total_cmp(a));
        terms.truncate(self.max_features);
        terms
            .into_iter()
            .map(|(term, (df, _))| (term.to_owned(), self.idf(df, all)))
            .collect()
    }

    /// The vector of each document, by id.
    pub fn vectors(&self, documents: &[Document]) -> BTreeMap<String, Weights> {
        let count = |document: &Document| {
            let mut counts = Weights::new();
            for word in document
                .get("text")
                .unwrap()
                .as_str()
                .unwrap()
                .split_whitespace()
            {
                *counts.entry(word.to_owned()).or_default() += 1.0;
            }
            counts
        };
        let counts: Vec<_> = documents.iter().map(count).collect();
        let idfs = self.idfs(&counts);
        let weigh = |counts: &Weights| -> Weights {
            let weight = |(term, &count): (&String, _)| {
                Some((term.clone(), self.tf(count, counts) * idfs.get(term)?))
            };
            counts.iter().filter_map(weight).collect()
        };
        let mut vectors: Vec<_> = counts.iter().map(weigh).collect();
        let pivot = vectors.iter().map(length).sum::<f64>() / vectors.len() as f64;
        for vector in &mut vectors {
            let divisor = match self.norm {
                Norm::L2 => length(vector),
                Norm::Pivoted => (1.0 - self.slope) * pivot + self.slope * length(vector),
                _ => 1.0,
            };
            vector
                .values_mut()
                .filter(|weight| **weight != 0.0)
                .for_each(|weight| *weight /= divisor);
        }
        documents
            .iter()
            .map(|document| document.id().to_owned())
            .zip(vectors)
            .collect()
    }
}

fn length(vector: &Weights) -> f64 {
    vector
        .values()
        .map(|weight| weight * weight)
        .sum::<f64>()
        .sqrt()
}

pub fn cosine(a: &Weights, b: &Weights) -> f64 {
    let dot: f64 = a
        .iter()
        .filter_map(|(term, weight)| Some(weight * b.get(term)?))
        .sum();
    if dot == 0.0 {
        0.0
    } else {
        dot / length(a) / length(b)
    }
}
