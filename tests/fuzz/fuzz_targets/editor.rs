//! Runs [`ecotone_fuzz::editor`] under libFuzzer.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    ecotone_fuzz::editor(bytes);
});
