//! The forms of inverse document frequency, for BM25 and TF-IDF alike. Logarithms come from libm, so
//! every CPU gives the same bits.

/// How a term's rarity enters its TF-IDF weight, when `df` of the `N` live documents hold it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum IdfForm {
    /// `log((N + 1) / (df + 1)) + 1`
    #[default]
    Smooth,
    /// `log(N / df)`, which is 0 for a term in every document.
    Plain,
    /// `log(N / (1 + df))`, which is negative for a term in every document.
    Shifted,
    /// `log((N − df + 0.5) / (df + 0.5))`, which is negative for a term in most documents.
    Robertson,
    /// `log(1 + (N − df + 0.5) / (df + 0.5))`
    Positive,
    /// `1`
    None,
}

impl IdfForm {
    /// `ln_base` is the natural logarithm of the base of `log`.
    pub(crate) fn of(self, df: u64, documents: u64, ln_base: f64) -> f64 {
        let all = documents.max(df) as f64;
        let df = df as f64;
        let odds = (all - df + 0.5) / (df + 0.5);
        let log = |value| libm::log(value) / ln_base;
        match self {
            Self::Smooth => log((all + 1.0) / (df + 1.0)) + 1.0,
            Self::Plain => log(all / df),
            Self::Shifted => log(all / (1.0 + df)),
            Self::Robertson => log(odds),
            Self::Positive => libm::log1p(odds) / ln_base,
            Self::None => 1.0,
        }
    }
}

/// The form of BM25's inverse document frequency.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Bm25Idf {
    /// `ln(1 + (N − df + 0.5) / (df + 0.5))`, which is always positive.
    #[default]
    Positive,
    /// `ln((N − df + 0.5) / (df + 0.5))`, which is negative for a word in most documents.
    Robertson,
}

impl Bm25Idf {
    pub(crate) fn of(self, df: u64, documents: u64) -> f64 {
        let form = match self {
            Self::Positive => IdfForm::Positive,
            Self::Robertson => IdfForm::Robertson,
        };
        form.of(df, documents, 1.0)
    }
}
