#![no_main]
libfuzzer_sys::fuzz_target!(|input: &[u8]| af_fuzz::session_file(input));
