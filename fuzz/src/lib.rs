//! What the targets share. Their bodies are in `src/simulation/fuzzing`, where they can reach the
//! library's private parts.

use std::path::Path;
use std::{env, fs};

use lexmap::fuzzing::Target;
use libfuzzer_sys::fuzzer_mutate;

/// Declares the fuzz target for one of `lexmap::fuzzing`'s constants.
#[macro_export]
macro_rules! target {
    ($name:ident) => {
        libfuzzer_sys::fuzz_target!(
            init: $crate::write_seeds(&lexmap::fuzzing::$name),
            |input: &[u8]| lexmap::fuzzing::$name.run(input)
        );
    };
}

/// Writes the target's seeds into the folder that `LEXMAP_SEEDS` names, before libFuzzer reads it.
pub fn write_seeds(target: &Target) {
    if let Some(folder) = env::var_os("LEXMAP_SEEDS") {
        for (number, seed) in target.seeds().iter().enumerate() {
            let path = Path::new(&folder).join(format!("seed-{number}"));
            fs::write(path, seed).expect("the corpus can be written");
        }
    }
}

/// Mostly changes a few bytes and moves none, since one inserted byte spoils every later offset in a
/// file. It favours the two ends, where a segment has its lists and its tables.
pub fn mutate_in_place(data: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    let mut rng = fastrand::Rng::with_seed(seed.into());
    if size == 0 || size > max_size || rng.u8(..32) == 0 {
        return fuzzer_mutate(data, size, max_size);
    }
    let near = rng.usize(..size.min(1024));
    let at = [near, size - 1 - near, rng.usize(..size)][rng.usize(..3)];
    let len = (size - at).min(1 << rng.u8(..5));
    fuzzer_mutate(&mut data[at..at + len], len, len);
    size
}
