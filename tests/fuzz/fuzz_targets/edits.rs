//! Runs [`ecotone_fuzz::edits`] under libFuzzer.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    ecotone_fuzz::edits(bytes);
});
