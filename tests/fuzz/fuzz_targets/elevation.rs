//! Runs [`ecotone_fuzz::elevation`] under libFuzzer.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    ecotone_fuzz::elevation(bytes);
});
