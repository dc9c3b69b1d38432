//! Runs [`ecotone_fuzz::formula`] under libFuzzer.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    ecotone_fuzz::formula(bytes);
});
