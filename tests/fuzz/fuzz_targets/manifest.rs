//! Runs [`ecotone_fuzz::manifest`] under libFuzzer.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    ecotone_fuzz::manifest(bytes);
});
