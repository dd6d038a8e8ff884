//! The flags that choose the TF-IDF formula.

use std::num::NonZero;
use std::ops::RangeInclusive;

use lexmap::{IdfForm, TfForm, Weighting};
use serde::Serialize;

use crate::failure::{Failure, Result};

#[derive(Clone, Default, PartialEq, clap::Args, Serialize)]
#[command(next_help_heading = "TF-IDF weighting")]
pub struct WeightingArgs {
    /// The form of a term's count f in a document [default: raw]
    #[arg(long, value_name = "FORM")]
    tf: Option<Tf>,
    /// The form of idf, for a term in df of the N documents [default: smooth]
    #[arg(long, value_name = "FORM")]
    pub idf: Option<Idf>,
    /// What a document's weights are divided by [default: l2]
    #[arg(long)]
    norm: Option<Norm>,
    /// The slope of --norm pivoted, from 0 to 1 [default: 0.75]
    #[arg(long, value_parser = within(0.0..=1.0), allow_negative_numbers = true)]
    slope: Option<f64>,
    /// The base of logarithms [default: e]
    #[arg(long, value_name = "BASE")]
    log_base: Option<Base>,
    /// Leave out the terms that are in fewer than N documents
    #[arg(long, value_name = "N")]
    min_df: Option<u64>,
    /// Leave out the terms that are in more than this share of the documents, from 0 to 1
    #[arg(long, value_name = "FRACTION", value_parser = within(0.0..=1.0), allow_negative_numbers = true)]
    max_df: Option<f64>,
    /// Of the other terms, keep the N that occur most often
    #[arg(long, value_name = "N")]
    max_features: Option<NonZero<usize>>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
enum Tf {
    /// f
    Raw,
    /// f / length
    Relative,
    /// 1
    Boolean,
    /// log(1 + f)
    Log,
    /// 1 + log f
    Sublinear,
    /// f / max f
    Max,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Idf {
    /// log((N + 1) / (df + 1)) + 1
    Smooth,
    /// log(N / df)
    Plain,
    /// log(N / (1 + df))
    Shifted,
    /// log((N - df + 0.5) / (df + 0.5))
    Robertson,
    /// log(1 + (N - df + 0.5) / (df + 0.5))
    Positive,
    /// 1
    None,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
enum Norm {
    /// Their Euclidean norm
    L2,
    /// Nothing
    None,
    /// (1 - slope) * the mean norm + slope * their norm
    Pivoted,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum, Serialize)]
#[serde(into = "f64")]
enum Base {
    E,
    #[value(name = "2")]
    Two,
    #[value(name = "10")]
    Ten,
}

impl From<Base> for f64 {
    fn from(base: Base) -> Self {
        match base {
            Base::E => std::f64::consts::E,
            Base::Two => 2.0,
            Base::Ten => 10.0,
        }
    }
}

/// Parses a number in `range`.
pub fn within(range: RangeInclusive<f64>) -> impl Fn(&str) -> Result<f64, String> + Clone {
    move |text| {
        let number = text
            .trim()
            .parse()
            .ok()
            .filter(|number| range.contains(number));
        number.ok_or_else(|| format!("give a number from {} to {}", range.start(), range.end()))
    }
}

impl WeightingArgs {
    pub fn weighting(&self) -> Result<Weighting> {
        let mut weighting = Weighting::new()
            .tf(match self.tf.unwrap_or(Tf::Raw) {
                Tf::Raw => TfForm::Raw,
                Tf::Relative => TfForm::Relative,
                Tf::Boolean => TfForm::Boolean,
                Tf::Log => TfForm::Log,
                Tf::Sublinear => TfForm::Sublinear,
                Tf::Max => TfForm::Max,
            })
            .idf(match self.idf.unwrap_or(Idf::Smooth) {
                Idf::Smooth => IdfForm::Smooth,
                Idf::Plain => IdfForm::Plain,
                Idf::Shifted => IdfForm::Shifted,
                Idf::Robertson => IdfForm::Robertson,
                Idf::Positive => IdfForm::Positive,
                Idf::None => IdfForm::None,
            })
            .norm(match self.norm.unwrap_or(Norm::L2) {
                Norm::L2 => lexmap::Norm::L2,
                Norm::None => lexmap::Norm::None,
                Norm::Pivoted => lexmap::Norm::Pivoted,
            })
            .log_base(self.log_base.unwrap_or(Base::E).into())
            .min_df(self.min_df.unwrap_or(1))
            .max_df(self.max_df.unwrap_or(1.0));
        if let Some(slope) = self.slope {
            if self.norm != Some(Norm::Pivoted) {
                return Err(Failure::usage("--slope goes with --norm pivoted"));
            }
            weighting = weighting.slope(slope);
        }
        if let Some(terms) = self.max_features {
            weighting = weighting.max_features(terms.get());
        }
        Ok(weighting)
    }
}
