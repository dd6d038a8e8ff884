//! The TF-IDF formulas, in arithmetic that gives the same bits on every CPU.
//!
//! A weight is `damped(f) · idf · scale`. The scale is all that a document's terms share: the
//! divisor of a relative frequency, and the norm. It cancels out of every cosine.

use std::str::FromStr;

use crate::error::{Error, Result};
use crate::scoring::IdfForm;

/// How a term's count `f` in a document enters its weight.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TfForm {
    /// `f`
    #[default]
    Raw,
    /// `f / length`, with the document's length in words.
    Relative,
    /// `1`
    Boolean,
    /// `log(1 + f)`
    Log,
    /// `1 + log f`
    Sublinear,
    /// `f / max f`, with the count of the document's commonest term.
    Max,
}

/// What a document's weights are divided by. It changes no cosine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Norm {
    /// Their Euclidean norm, which gives the vector a length of 1.
    #[default]
    L2,
    /// Nothing.
    None,
    /// `(1 − slope) · pivot + slope · norm`, where the pivot is the live documents' mean norm. It
    /// holds less against long documents than `L2` does. See [`Weighting::slope`].
    Pivoted,
}

/// The formula of a term's weight in a document, and which terms have one. The defaults are those
/// of scikit-learn's `TfidfVectorizer`. [`Reader::tfidf`](crate::Reader::tfidf) refuses values that
/// are out of range.
///
/// ```
/// use lexmap::{IdfForm, Norm, TfForm, Weighting};
/// let textbook = Weighting::new().tf(TfForm::Relative).idf(IdfForm::Plain).norm(Norm::None);
/// ```
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Weighting {
    pub(super) tf: TfForm,
    pub(super) idf: IdfForm,
    pub(super) norm: Norm,
    pub(super) slope: f64,
    pub(super) log_base: f64,
    pub(super) min_df: u64,
    pub(super) max_df: f64,
    pub(super) max_features: Option<usize>,
}

/// What a document's scale depends on.
#[derive(Clone, Copy, Default)]
pub(super) struct Size {
    /// In words.
    pub length: u32,
    /// The count of its commonest term, selected or not.
    pub max_count: u32,
    /// The sum of the squares of `damped(f) · idf`, in the order of the terms.
    pub squares: f64,
}

impl Size {
    /// The scale that gives a length of 1, or 0 where all the weights are 0.
    pub fn inverse_norm(&self) -> f64 {
        inverse(self.squares.sqrt())
    }
}

pub(super) fn inverse(value: f64) -> f64 {
    if value > 0.0 { 1.0 / value } else { 0.0 }
}

/// Refuses an option that is out of its range.
pub(super) fn within(name: &str, value: f64, min: f64, max: f64) -> Result<()> {
    if (min..=max).contains(&value) {
        return Ok(());
    }
    Err(Error::invalid(format!(
        "{name} must be from {min} to {max}, not {value}"
    )))
}

/// The value that `name` stands for. `what` completes "… must be one of".
pub(super) fn named<T: Copy>(what: &str, name: &str, values: &[(&str, T)]) -> Result<T> {
    let found = values.iter().find(|(known, _)| *known == name);
    found.map(|&(_, value)| value).ok_or_else(|| {
        let names: Vec<_> = values.iter().map(|(known, _)| *known).collect();
        Error::invalid(format!(
            "{what} must be one of {}, not {name:?}",
            names.join(", ")
        ))
    })
}

/// Reads a variant's name in lower case.
impl FromStr for TfForm {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let forms = [
            ("raw", Self::Raw),
            ("relative", Self::Relative),
            ("boolean", Self::Boolean),
            ("log", Self::Log),
            ("sublinear", Self::Sublinear),
            ("max", Self::Max),
        ];
        named("tf", name, &forms)
    }
}

/// Reads a variant's name in lower case.
impl FromStr for IdfForm {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let forms = [
            ("smooth", Self::Smooth),
            ("plain", Self::Plain),
            ("shifted", Self::Shifted),
            ("robertson", Self::Robertson),
            ("positive", Self::Positive),
            ("none", Self::None),
        ];
        named("idf", name, &forms)
    }
}

/// Reads a variant's name in lower case.
impl FromStr for Norm {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let norms = [
            ("l2", Self::L2),
            ("none", Self::None),
            ("pivoted", Self::Pivoted),
        ];
        named("the norm", name, &norms)
    }
}

impl Default for Weighting {
    fn default() -> Self {
        Self::new()
    }
}

impl Weighting {
    /// Raw counts, smooth idf, the L2 norm, natural logarithms and every term.
    pub fn new() -> Self {
        Self {
            tf: TfForm::Raw,
            idf: IdfForm::Smooth,
            norm: Norm::L2,
            slope: 0.75,
            log_base: std::f64::consts::E,
            min_df: 1,
            max_df: 1.0,
            max_features: None,
        }
    }

    /// The form of the term frequency.
    pub fn tf(self, tf: TfForm) -> Self {
        Self { tf, ..self }
    }

    /// The form of the inverse document frequency.
    pub fn idf(self, idf: IdfForm) -> Self {
        Self { idf, ..self }
    }

    /// The normalisation.
    pub fn norm(self, norm: Norm) -> Self {
        Self { norm, ..self }
    }

    /// The slope of [`Norm::Pivoted`], from 0 to 1; 0.75 by default. At 1 it equals [`Norm::L2`].
    pub fn slope(self, slope: f64) -> Self {
        Self { slope, ..self }
    }

    /// The base of every logarithm, from 2 to 10; e by default.
    pub fn log_base(self, log_base: f64) -> Self {
        Self { log_base, ..self }
    }

    /// Leaves out the terms that are in fewer live documents than this.
    pub fn min_df(self, documents: u64) -> Self {
        Self {
            min_df: documents,
            ..self
        }
    }

    /// Leaves out the terms that are in more than this share of the live documents, from 0 to 1.
    pub fn max_df(self, share: f64) -> Self {
        Self {
            max_df: share,
            ..self
        }
    }

    /// Of the terms within the limits on df, keeps this many, at least 1: those that occur most often
    /// in all, or under [`TfForm::Boolean`] in the most documents. Ties go by the terms' bytes.
    pub fn max_features(self, terms: usize) -> Self {
        Self {
            max_features: Some(terms),
            ..self
        }
    }

    pub(crate) fn validate(&self) -> Result<()> {
        within("the slope", self.slope, 0.0, 1.0)?;
        within("the base of logarithms", self.log_base, 2.0, 10.0)?;
        within("max_df, a share of the documents,", self.max_df, 0.0, 1.0)?;
        match self.max_features {
            Some(0) => Err(Error::invalid("max_features must be at least 1")),
            _ => Ok(()),
        }
    }

    fn log(&self, value: f64) -> f64 {
        libm::log(value) / libm::log(self.log_base)
    }

    /// Positive for any count from 1 up, so a term's weights all have the sign of its idf.
    pub(super) fn damped(&self, count: u32) -> f64 {
        let count = f64::from(count);
        match self.tf {
            TfForm::Raw | TfForm::Relative | TfForm::Max => count,
            TfForm::Boolean => 1.0,
            TfForm::Log => self.log(1.0 + count),
            TfForm::Sublinear => 1.0 + self.log(count),
        }
    }

    /// `df` is at least 1.
    pub(super) fn idf_of(&self, df: u64, documents: u64) -> f64 {
        self.idf.of(df, documents, libm::log(self.log_base))
    }

    pub(super) fn admits(&self, df: u64, documents: u64) -> bool {
        df >= self.min_df.max(1) && df as f64 <= self.max_df * documents.max(1) as f64
    }

    /// Whether the scale of every document is 1.
    pub(super) fn is_unscaled(&self) -> bool {
        self.norm == Norm::None && !matches!(self.tf, TfForm::Relative | TfForm::Max)
    }

    fn tf_scale(&self, size: &Size) -> f64 {
        match self.tf {
            TfForm::Relative => inverse(size.length.into()),
            TfForm::Max => inverse(size.max_count.into()),
            _ => 1.0,
        }
    }

    /// The Euclidean norm of the weights before they are normalised.
    pub(super) fn norm_of(&self, size: &Size) -> f64 {
        self.tf_scale(size) * size.squares.sqrt()
    }

    pub(super) fn scale(&self, size: &Size, pivot: f64) -> f64 {
        match self.norm {
            Norm::L2 => size.inverse_norm(),
            Norm::None => self.tf_scale(size),
            Norm::Pivoted => {
                let divisor = (1.0 - self.slope) * pivot + self.slope * self.norm_of(size);
                self.tf_scale(size) * inverse(divisor)
            }
        }
    }
}

/// [`Weighting::damped`], with the usual counts worked out beforehand.
pub(super) struct Damping {
    weighting: Weighting,
    small: [f64; 256],
}

impl Damping {
    pub fn new(weighting: &Weighting) -> Self {
        let of = |count| match count {
            0 => 0.0,
            _ => weighting.damped(count as u32),
        };
        Self {
            small: std::array::from_fn(of),
            weighting: weighting.clone(),
        }
    }

    /// 0 for a count of 0.
    #[inline]
    pub fn of(&self, count: u32) -> f64 {
        match self.small.get(count as usize) {
            Some(&known) => known,
            None => self.weighting.damped(count),
        }
    }
}
