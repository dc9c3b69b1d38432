//! Runs [`ecotone_fuzz::pipeline`] under libFuzzer.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    ecotone_fuzz::pipeline(bytes);
});
