//! Runs [`ecotone_fuzz::chunk`] under libFuzzer.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    ecotone_fuzz::chunk(bytes);
});
