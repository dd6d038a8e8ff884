//! Simulation tests of the whole engine on a simulated disk: power cuts, failing I/O, damage and fuzzing.
//! `docs/durability.md` says what each shows, and how to run its long form.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

#[cfg(test)]
mod damage;
#[cfg(test)]
mod erasure;
#[cfg(test)]
mod failures;
mod forge;
#[cfg(test)]
mod forgeries;
pub mod fuzzing;
#[cfg(test)]
mod growth;
#[cfg(test)]
mod log;
#[cfg(test)]
mod merges;
mod model;
#[cfg(test)]
mod power;
#[cfg(test)]
mod salvages;
mod sample;
mod session;
#[cfg(test)]
mod workloads;

/// Picks the size of a test: `long` if `LEXMAP_LONG` is set.
#[cfg(test)]
fn size<T>(quick: T, long: T) -> T {
    if std::env::var_os("LEXMAP_LONG").is_some() {
        long
    } else {
        quick
    }
}
