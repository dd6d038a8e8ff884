#![no_main]

lexmap_fuzz::target!(DELETIONS);

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    lexmap_fuzz::mutate_in_place(data, size, max_size, seed)
});
