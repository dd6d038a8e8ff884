//! What is worked out once for a snapshot, on first use, and lives as long as its readers.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use super::labels::Labels;
use super::norms::Norms;
use super::weighting::{Damping, Weighting};
use crate::analysis::Segmenter;
use crate::once::{Once, try_lock};

/// A reader keeps the statistics of this many weightings, besides those that handles hold.
const WEIGHTINGS: usize = 4;

#[derive(Default)]
pub(crate) struct Cache {
    /// The last used comes last.
    statistics: Mutex<Vec<Arc<Statistics>>>,
    /// The live documents, in the order of their ids.
    pub(super) order: Once<Vec<u32>>,
    /// Those of the field last asked for.
    pub(super) labels: Mutex<Option<Arc<Labels>>>,
    pub(super) segmenter: Arc<Segmenter>,
}

/// All that depends on both the snapshot and a weighting.
pub(crate) struct Statistics {
    pub weighting: Weighting,
    pub(super) damping: Damping,
    /// The terms that `max_features` keeps.
    pub(super) features: Once<HashSet<Box<str>>>,
    pub(super) norms: Once<Norms>,
    /// The same without the words of a searchable label's field, and from there on of other fields.
    unlabelled: Once<(String, Arc<Statistics>)>,
}

impl Statistics {
    fn new(weighting: Weighting) -> Arc<Self> {
        Arc::new(Self {
            damping: Damping::new(&weighting),
            weighting,
            features: Once::default(),
            norms: Once::default(),
            unlabelled: Once::default(),
        })
    }

    pub(super) fn without(&self, field: &str) -> &Self {
        let new = || (field.to_owned(), Self::new(self.weighting.clone()));
        let (own, next) = self.unlabelled.get_or_init(new);
        if own == field {
            next
        } else {
            next.without(field)
        }
    }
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
        let mut locked = try_lock(&self.statistics);
        let mut unshared = Vec::new();
        let kept = locked.as_deref_mut().unwrap_or(&mut unshared);
        let statistics = match kept.iter().position(|kept| kept.weighting == weighting) {
            Some(index) => kept.remove(index),
            None => Statistics::new(weighting),
        };
        if kept.len() == WEIGHTINGS {
            kept.remove(0);
        }
        kept.push(Arc::clone(&statistics));
        statistics
    }
}
