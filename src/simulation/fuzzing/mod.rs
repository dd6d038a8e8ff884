//! The entry points of the targets in `fuzz/`. Each takes any bytes, and panics only on a bug.

mod files;
mod model;
mod operations;
#[cfg(feature = "serde")]
mod requests;
mod text;

use crate::storage::simulated::allocations;

/// A target, and the inputs that it starts from.
pub struct Target {
    run: fn(&[u8]),
    seeds: fn() -> Vec<Vec<u8>>,
}

/// A segment file, whose checksums are put right.
pub const SEGMENT: Target = Target {
    run: files::segment,
    seeds: files::segment_seeds,
};
/// A manifest less its header, beside files that it may name.
pub const MANIFEST: Target = Target {
    run: files::manifest,
    seeds: files::manifest_seeds,
};
/// A deletion file less its checksum.
pub const DELETIONS: Target = Target {
    run: files::deletions,
    seeds: files::deletions_seeds,
};
/// A record of the log: the length of its delta in two bytes, the delta, and its segments.
pub const LOG: Target = Target {
    run: files::log,
    seeds: files::log_seeds,
};
/// A classifier's file less its header.
pub const MODEL: Target = Target {
    run: model::model,
    seeds: model::seeds,
};
/// The text of a query.
pub const QUERY: Target = Target {
    run: text::query,
    seeds: text::query_seeds,
};
/// A byte that picks an analyzer, and a text.
pub const ANALYZER: Target = Target {
    run: text::analyzer,
    seeds: text::analyzer_seeds,
};
/// Changes, failures and crashes, four bytes each.
pub const OPERATIONS: Target = Target {
    run: operations::operations,
    seeds: operations::seeds,
};
/// Lines of JSON requests, with their cursors and records.
#[cfg(feature = "serde")]
pub const REQUESTS: Target = Target {
    run: requests::requests,
    seeds: requests::seeds,
};

/// No input is long enough to justify more. Decoding a manifest may reserve up to this much.
const MAX_ALLOCATED: usize = crate::commit::manifest::MAX_BYTES;

impl Target {
    /// Tries one input.
    pub fn run(&self, input: &[u8]) {
        let largest = allocations::largest_during(|| (self.run)(input));
        assert!(
            largest <= MAX_ALLOCATED,
            "allocated {largest} bytes at once"
        );
    }

    /// Inputs to start from. Files among them come from this build's own writer.
    pub fn seeds(&self) -> Vec<Vec<u8>> {
        (self.seeds)()
    }
}
