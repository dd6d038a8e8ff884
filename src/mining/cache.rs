//! What is worked out once for a snapshot, on first use, and lives as long as its readers.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, OnceLock};

use super::labels::Labels;
use super::norms::Norms;
use super::weighting::{Damping, Weighting};
use crate::analysis::Segmenter;
use crate::error::Result;
use crate::pool::lock;

/// A reader keeps the statistics of this many weightings, besides those that handles hold.
const WEIGHTINGS: usize = 4;

#[derive(Default)]
pub(crate) struct Cache {
    /// The last used comes last.
    statistics: Mutex<Vec<Arc<Statistics>>>,
    /// The live documents, in the order of their ids.
    pub(super) order: Lazy<Vec<u32>>,
    /// Those of the field last asked for.
    pub(super) labels: Mutex<Option<Arc<Labels>>>,
    pub(super) segmenter: Arc<Segmenter>,
}

/// All that depends on both the snapshot and a weighting.
pub(crate) struct Statistics {
    pub weighting: Weighting,
    pub(super) damping: Damping,
    /// The terms that `max_features` keeps.
    pub(super) features: Lazy<HashSet<Box<str>>>,
    pub(super) norms: Lazy<Norms>,
}

impl Cache {
    /// The cache for a later snapshot, which keeps what depends on no document.
    pub fn successor(&self) -> Self {
        Self {
            segmenter: Arc::clone(&self.segmenter),
            ..Self::default()
        }
    }

    pub fn statistics(&self, weighting: Weighting) -> Arc<Statistics> {
        let mut kept = lock(&self.statistics);
        let statistics = match kept.iter().position(|kept| kept.weighting == weighting) {
            Some(index) => kept.remove(index),
            None => Arc::new(Statistics {
                damping: Damping::new(&weighting),
                weighting,
                features: Lazy::default(),
                norms: Lazy::default(),
            }),
        };
        if kept.len() == WEIGHTINGS {
            kept.remove(0);
        }
        kept.push(Arc::clone(&statistics));
        statistics
    }
}

/// A value that one thread makes while the others wait. After a failure the next caller tries again.
pub(super) struct Lazy<T> {
    value: OnceLock<T>,
    making: Mutex<()>,
}

impl<T> Default for Lazy<T> {
    fn default() -> Self {
        Self {
            value: OnceLock::new(),
            making: Mutex::new(()),
        }
    }
}

impl<T> Lazy<T> {
    pub fn get(&self, make: impl FnOnce() -> Result<T>) -> Result<&T> {
        if let Some(value) = self.value.get() {
            return Ok(value);
        }
        let _making = lock(&self.making);
        match self.value.get() {
            Some(value) => Ok(value),
            None => make().map(|value| self.value.get_or_init(|| value)),
        }
    }
}
